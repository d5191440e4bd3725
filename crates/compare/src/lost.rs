//! What one document has and another lacks, besides geometry.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use gltfpack_document::extensions::{self, CLUSTER_LOD, MESHLETS};
use gltfpack_document::{Animation, Document, Hierarchy, Id, Meta, Node};
use serde::{Deserialize, Serialize};

/// What the second model of a comparison lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lost {
    /// How many.
    pub scenes: usize,
    /// Of `cameras`, `default scene`, `morph targets` and `skins`, those of which nothing is left.
    pub features: Vec<String>,
    /// Each by its name, or its place if it has none.
    pub animations: Vec<String>,
    /// Those that a scene shows. Extensions that only say how data is stored do not count.
    pub extensions: Vec<String>,
    /// Each with its kind, as in `node: wheel`.
    pub names: Vec<String>,
}

impl Lost {
    pub(crate) fn between(before: &Document, after: &Document) -> Self {
        let missing = |of: fn(&Document) -> BTreeSet<String>| of(before).difference(&of(after)).cloned().collect();
        let mut features: Vec<String> = missing(shown_features);
        let default_scene = |document: &Document| document.scene.map_or(0, Id::index);
        features.extend((default_scene(before) != default_scene(after)).then(|| "default scene".to_owned()));
        let unpaired = paired_clips(before, after).into_iter().filter(|(.., new)| new.is_none());
        Self {
            scenes: before.scenes.len().saturating_sub(after.scenes.len().max(1)),
            features,
            animations: unpaired.map(|(label, ..)| label).collect(),
            extensions: missing(shown_extensions),
            names: missing(names),
        }
    }
}

/// Each animation of `before` with its label, and the one of `after` that has its name. Namesakes pair up in order.
pub(crate) fn paired_clips<'a>(
    before: &'a Document,
    after: &'a Document,
) -> Vec<(String, &'a Animation, Option<&'a Animation>)> {
    let name = |clip: &'a Animation| clip.meta.name.as_deref().filter(|name| !name.is_empty());
    let mut namesakes: HashMap<_, VecDeque<_>> = HashMap::default();
    after.animations.iter().for_each(|clip| namesakes.entry(name(clip)).or_default().push_back(clip));
    let pair = before.animations.entries().map(|(id, clip)| {
        let label = name(clip).map_or_else(|| id.to_string(), str::to_owned);
        (label, clip, namesakes.get_mut(&name(clip)).and_then(VecDeque::pop_front))
    });
    pair.collect()
}

fn names(document: &Document) -> BTreeSet<String> {
    let kinds: [(&str, Vec<&Meta>); 6] = [
        ("scene", document.scenes.iter().map(|scene| &scene.meta).collect()),
        ("node", document.nodes.iter().map(|node| &node.meta).collect()),
        ("mesh", document.meshes.iter().map(|mesh| &mesh.meta).collect()),
        ("material", document.materials.iter().map(|material| &material.meta).collect()),
        ("skin", document.skins.iter().map(|skin| &skin.meta).collect()),
        ("camera", document.cameras.iter().map(|camera| &camera.meta).collect()),
    ];
    let named =
        kinds.iter().flat_map(|(kind, all)| all.iter().filter_map(move |meta| Some((kind, meta.name.as_ref()?))));
    named.filter(|(_, name)| !name.is_empty()).map(|(kind, name)| format!("{kind}: {name}")).collect()
}

fn shown_nodes(document: &Document) -> Vec<&Node> {
    let mut is_root = vec![document.scenes.is_empty(); document.nodes.len()];
    document.scenes.iter().flat_map(|scene| &scene.nodes).for_each(|node| is_root[node.index()] = true);
    let is_shown = Hierarchy::new(&document.nodes).inherit(false, |node, above| *above || is_root[node.index()]);
    document.nodes.iter().zip(is_shown).filter_map(|(node, is_shown)| is_shown.then_some(node)).collect()
}

/// What code can put to use, although no pose may show it.
fn shown_features(document: &Document) -> BTreeSet<String> {
    let of_node = |node: &Node| {
        let geometries =
            || node.mesh.iter().flat_map(|&mesh| &document.meshes[mesh].primitives).map(|own| &own.geometry);
        [
            node.camera.map(|_| "cameras"),
            geometries().any(|geometry| !geometry.targets.is_empty()).then_some("morph targets"),
            (node.skin.is_some() && geometries().any(|geometry| geometry.is_bound())).then_some("skins"),
        ]
    };
    BTreeSet::from_iter(shown_nodes(document).into_iter().flat_map(of_node).flatten())
        .into_iter()
        .map(str::to_owned)
        .collect()
}

fn shown_extensions(document: &Document) -> BTreeSet<String> {
    let shown = shown_nodes(document);
    let nodes = || shown.iter();

    let mut metas: Vec<&Meta> = nodes().map(|node| &node.meta).collect();
    let mut has_clusters = [false; 2];
    for mesh in BTreeSet::from_iter(nodes().filter_map(|node| node.mesh)).into_iter().map(|id| &document.meshes[id]) {
        metas.push(&mesh.meta);
        for primitive in &mesh.primitives {
            metas.push(&primitive.meta);
            metas.extend(primitive.materials().into_iter().map(|material| &document.materials[material].meta));
            if let Some(clusters) = &primitive.geometry.clusters {
                has_clusters = [true, has_clusters[1] || clusters.lod().is_some()];
            }
        }
    }
    metas.extend(document.scenes.iter().map(|scene| &scene.meta));

    let mut found: BTreeSet<&str> = metas.iter().flat_map(|meta| meta.extensions.keys()).map(String::as_str).collect();
    // At the root, a known extension is only a list for objects to link to.
    found.extend(document.meta.extensions.keys().map(String::as_str).filter(|name| extensions::find(name).is_none()));
    found.extend([MESHLETS, CLUSTER_LOD].into_iter().zip(has_clusters).filter_map(|(name, has)| has.then_some(name)));
    found.into_iter().map(str::to_owned).collect()
}
