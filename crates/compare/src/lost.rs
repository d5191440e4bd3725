//! Finds what one document has and another lacks, apart from geometry.

use std::collections::BTreeSet;

use gltfpack_document::extensions::{CLUSTER_LOD, EXTRA_INDICES, MESHLETS, OPACITY_MAPS};
use gltfpack_document::{Document, Id, Meta, Node};
use serde::{Deserialize, Serialize};

use crate::inventory::{paired_clips, shown_meshes, shown_nodes};

/// At the root, these extensions only hold lists that other objects refer to.
const ROOT_LISTS: [&str; 4] =
    ["KHR_lights_punctual", "KHR_materials_variants", "EXT_lights_ies", "EXT_lights_image_based"];

/// The things that the first model of a comparison has and the second lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lost {
    /// The number of scenes that are lost.
    pub scenes: usize,
    /// The features of which nothing is left, out of `cameras`, `default scene`, `morph targets` and `skins`.
    pub features: Vec<String>,
    /// The name of each lost animation, or its JSON pointer if it has no name.
    pub animations: Vec<String>,
    /// The lost extensions, out of those that a scene uses. Extensions that only say how data is stored do not count.
    pub extensions: Vec<String>,
    /// The lost names, each with the kind of its object, as in `node: wheel`.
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
        // A file without meshes holds skins for the meshes of another file.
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
        kinds.iter().flat_map(|(kind, metas)| metas.iter().filter_map(move |meta| Some((kind, meta.name.as_ref()?))));
    named.filter(|(_, name)| !name.is_empty()).map(|(kind, name)| format!("{kind}: {name}")).collect()
}

/// Returns the features that an application can use even if no pose shows them.
fn shown_features(document: &Document) -> BTreeSet<String> {
    let of_node = |node: &Node| {
        let geometries = || {
            node.mesh.iter().flat_map(|&mesh| &document.meshes[mesh].primitives).map(|primitive| &primitive.geometry)
        };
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
    let mut names = BTreeSet::new();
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
            names.extend(derived.into_iter().flatten());
        }
    }
    metas.extend(document.scenes.iter().map(|scene| &scene.meta));

    names.extend(metas.iter().flat_map(|meta| meta.extensions.keys()).map(String::as_str));
    names.extend(document.meta.extensions.keys().map(String::as_str).filter(|name| !ROOT_LISTS.contains(name)));
    names.into_iter().map(str::to_owned).collect()
}
