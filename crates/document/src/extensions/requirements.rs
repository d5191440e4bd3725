//! What extensions require of a document, where that depends on more than their name.

use serde_json::Value;

use super::STRUCTURAL_METADATA;
use super::row::{DISTINCT, Pins, SAMPLED};
use crate::{Attribute, Document, Id, JsonMap, Owner, Pin, json};

/// Without an attribute or a texture, the id of a feature is the index of its vertex.
pub(super) fn feature_ids(extension: &JsonMap) -> Pin {
    let mut pins = Pin::empty();
    json::select(extension, "featureIds/*", &mut |set| match (set.get("attribute"), set.get("texture")) {
        (_, Some(_)) => pins |= SAMPLED,
        (None, None) => pins |= Pin::ORDER,
        (Some(_), None) => {}
    });
    pins
}

/// Pins the primitives whose metadata is in a core attribute, such as `COLOR_0`. Custom attributes are never quantized.
pub(super) fn property_attributes(document: &Document) -> Pins {
    let is_core = |name: &str| !matches!(Attribute::parse(name), Attribute::Custom(_));
    let reads_core = |set: &Value| {
        let properties = set["properties"].as_object().into_iter().flat_map(JsonMap::values);
        properties.filter_map(|property| property["attribute"].as_str()).any(is_core)
    };
    let reads_core: Vec<bool> = property_attributes_of(&document.meta.extensions).iter().map(reads_core).collect();
    let mut pins = Pins::new();
    for (id, mesh) in document.meshes.entries() {
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            let mut sets = property_attributes_of(&primitive.meta.extensions).iter().filter_map(json::as_index);
            if sets.any(|set| reads_core.get(set as usize) == Some(&true)) {
                pins.push((Owner::Primitive(id, index), Pin::VALUES | Pin::MESH_SPACE));
            }
        }
    }
    pins
}

fn property_attributes_of(extensions: &JsonMap) -> &[Value] {
    let list = extensions.get(STRUCTURAL_METADATA).and_then(|json| json["propertyAttributes"].as_array());
    list.map_or(&[], Vec::as_slice)
}

/// Returns whether node 0 is the only root of the only scene, and has no transform.
pub(super) fn has_single_root(document: &Document) -> bool {
    matches!(&*document.scenes, [scene] if scene.nodes == [Id::new(0)])
        && document.nodes.first().is_some_and(|root| root.transform.matrix() == glam::DMat4::IDENTITY)
}

/// Pins the root. Compaction preserves the order of nodes, so it remains node 0.
pub(super) fn single_root(document: &Document) -> Pins {
    document.nodes.ids().take(1).map(|root| (root.into(), DISTINCT)).collect()
}

/// Pins every node, so that each keeps its index.
pub(super) fn all_nodes(document: &Document) -> Pins {
    document.nodes.ids().map(|node| (node.into(), Pin::IDENTITY)).collect()
}

/// Pins every image, so that each keeps its index and its bytes.
pub(super) fn all_images(document: &Document) -> Pins {
    document.images.ids().map(|image| (image.into(), Pin::IDENTITY | Pin::VALUES)).collect()
}

/// Pins every mesh, so that its triangles and their corners keep their order.
pub(super) fn triangle_order(document: &Document) -> Pins {
    document.meshes.ids().map(|mesh| (mesh.into(), Pin::ORDER)).collect()
}
