//! What one document has and another lacks, besides geometry.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use gltfpack_document::extensions::{CLUSTER_LOD, EXTRA_INDICES, MESHLETS, OPACITY_MAPS};
use gltfpack_document::{Animation, Document, Hierarchy, Id, Mesh, Meta, Node};
use serde::{Deserialize, Serialize};

/// At the root, these extensions are only lists for objects to link to.
const ROOT_LISTS: [&str; 4] =
    ["KHR_lights_punctual", "KHR_materials_variants", "EXT_lights_ies", "EXT_lights_image_based"];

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
    /// The extensions, custom attributes and buffer views whose stored values have changed.
    #[serde(default)]
    pub values: Vec<String>,
}

impl Lost {
    pub(crate) fn between(before: &Document, after: &Document) -> Self {
        let missing = |of: fn(&Document) -> BTreeSet<String>| of(before).difference(&of(after)).cloned().collect();
        let mut features: Vec<String> = missing(shown_features);
        let default_scene = |document: &Document| document.scene.map_or(0, Id::index);
        features.extend((default_scene(before) != default_scene(after)).then(|| "default scene".to_owned()));
        // The skins of a file without meshes are for those of another file.
        features.extend(
            (before.meshes.is_empty() && after.skins.is_empty() && !before.skins.is_empty())
                .then(|| "skins".to_owned()),
        );
        let unpaired = paired_clips(before, after).into_iter().filter(|(.., new)| new.is_none());
        Self {
            scenes: before.scenes.len().saturating_sub(after.scenes.len().max(1)),
            features,
            animations: unpaired.map(|(label, ..)| label).collect(),
            extensions: missing(shown_extensions),
            names: missing(names),
            values: Vec::new(),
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

/// Whether each node is in a scene. A file without scenes shows all its nodes.
pub(crate) fn is_shown(document: &Document) -> Vec<bool> {
    let mut is_root = vec![document.scenes.is_empty(); document.nodes.len()];
    document.scenes.iter().flat_map(|scene| &scene.nodes).for_each(|node| is_root[node.index()] = true);
    Hierarchy::new(&document.nodes).inherit(false, |node, above| *above || is_root[node.index()])
}

pub(crate) fn shown_nodes(document: &Document) -> Vec<&Node> {
    document.nodes.iter().zip(is_shown(document)).filter_map(|(node, is_shown)| is_shown.then_some(node)).collect()
}

pub(crate) fn shown_meshes(document: &Document) -> BTreeSet<Id<Mesh>> {
    shown_nodes(document).into_iter().filter_map(|node| node.mesh).collect()
}

/// What code can put to use, although no pose may show it.
fn shown_features(document: &Document) -> BTreeSet<String> {
    let of_node = |node: &Node| {
        let geometries =
            || node.mesh.iter().flat_map(|&mesh| &document.meshes[mesh].primitives).map(|own| &own.geometry);
        [
            node.camera.map(|_| "cameras"),
            geometries().any(|geometry| !geometry.targets.is_empty()).then_some("morph targets"),
            (node.skin.is_some() && geometries().any(|geometry| geometry.is_skinned())).then_some("skins"),
        ]
    };
    BTreeSet::from_iter(shown_nodes(document).into_iter().flat_map(of_node).flatten())
        .into_iter()
        .map(str::to_owned)
        .collect()
}

fn shown_extensions(document: &Document) -> BTreeSet<String> {
    let mut metas: Vec<&Meta> = shown_nodes(document).into_iter().map(|node| &node.meta).collect();
    let mut found = BTreeSet::new();
    for mesh in shown_meshes(document).into_iter().map(|id| &document.meshes[id]) {
        metas.push(&mesh.meta);
        for primitive in &mesh.primitives {
            metas.push(&primitive.meta);
            metas.extend(primitive.materials().into_iter().map(|material| &document.materials[material].meta));
            let geometry = &primitive.geometry;
            let derived = [
                geometry.clusters.as_ref().map(|_| MESHLETS),
                geometry.clusters.as_ref().and_then(|clusters| clusters.lod()).map(|_| CLUSTER_LOD),
                geometry.extra_indices.as_ref().map(|_| EXTRA_INDICES),
                geometry.opacity_maps.as_ref().map(|_| OPACITY_MAPS),
            ];
            found.extend(derived.into_iter().flatten());
        }
    }
    metas.extend(document.scenes.iter().map(|scene| &scene.meta));

    found.extend(metas.iter().flat_map(|meta| meta.extensions.keys()).map(String::as_str));
    found.extend(document.meta.extensions.keys().map(String::as_str).filter(|name| !ROOT_LISTS.contains(name)));
    found.into_iter().map(str::to_owned).collect()
}
