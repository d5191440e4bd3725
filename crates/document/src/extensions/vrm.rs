//! VRM avatars: version 0, which is one extension, and the `VRMC_` extensions of version 1.
//!
//! Exporters write -1 for an absent link, so all links here are optional.

use serde_json::{Value, json};

use super::row::*;
use crate::{Document, Hierarchy, JsonMap, Kind, Material, Pin, json};

const VERSION_0: &str = "VRM";
const PROPERTIES: &str = "materialProperties";
const SPRING_ROOTS: &str = "secondaryAnimation/boneGroups/*/bones/*";
/// This shader name means that the material is rendered from its glTF properties.
const GLTF_SHADER: &str = "VRM_USE_GLTFSHADER";
/// Expressions find a mesh through any node that draws it, so its primitives may still be merged.
const NAMED: Pin = Pin::IDENTITY.union(Pin::NAME);

const fn bone(path: &'static str) -> LinkRule {
    optional_link(path, Kind::Node).pinning(DISTINCT)
}

pub(super) const AVATAR_0: Extension = row(VERSION_0)
    .links(&[
        optional_link("meta/texture", Kind::Texture),
        bone("humanoid/humanBones/*/node"),
        bone("firstPerson/firstPersonBone"),
        optional_link("firstPerson/meshAnnotations/*/mesh", Kind::Mesh).pinning(NAMED),
        optional_link("blendShapeMaster/blendShapeGroups/*/binds/*/mesh", Kind::Mesh).pinning(NAMED),
        bone(SPRING_ROOTS),
        bone("secondaryAnimation/boneGroups/*/center"),
        bone("secondaryAnimation/colliderGroups/*/node"),
    ])
    .pins_elsewhere(spring_chains);

/// One of VRM 0's `materialProperties`, which a document holds as an extension of the material that it describes.
/// Expressions find materials by name, and can replace their texture transforms.
pub(super) const MATERIAL_0: Extension = material("VRM.materialProperties", &[])
    .textures(&[
        color("textureProperties/_MainTex", &[without_factor(RGBA, None)]),
        color("textureProperties/_ShadeTexture", &[without_factor(RGB, None)]),
        color("textureProperties/_EmissionMap", &[without_factor(RGB, None)]),
        color("textureProperties/_RimTexture", &[without_factor(RGB, None)]),
        matcap("textureProperties/_SphereAdd"),
        normal("textureProperties/_BumpMap"),
        // Viewers disagree on the channels of these masks.
        data("textureProperties/_ReceiveShadowTexture", &[without_factor(RGBA, None)]),
        data("textureProperties/_ShadingGradeTexture", &[without_factor(RGB, None)]),
        data("textureProperties/_OutlineWidthTexture", &[without_factor(RGB, None)]),
        data("textureProperties/_UvAnimMaskTexture", &[without_factor(RGB, None)]),
    ])
    // The textures of other shaders stay plain indices.
    .links(&[optional_link("textureProperties/*", Kind::Texture).pinning(Pin::VALUES)])
    .shading(Shading::Toon)
    .pins(Pin::NAME_AND_EXTRAS.union(Pin::UV_SPACE))
    .pins_by_content(shader_pins);

pub(super) const AVATAR: Extension = row("VRMC_vrm")
    .links(&[
        optional_link("meta/thumbnailImage", Kind::Image),
        bone("humanoid/humanBones/*/node"),
        optional_link("firstPerson/meshAnnotations/*/node", Kind::Node).pinning(WITH_MESH),
        optional_link("expressions/*/*/morphTargetBinds/*/node", Kind::Node).pinning(WITH_MESH),
        optional_link("expressions/*/*/materialColorBinds/*/material", Kind::Material).pinning(DISTINCT),
        optional_link("expressions/*/*/textureTransformBinds/*/material", Kind::Material)
            .pinning(DISTINCT.union(Pin::UV_SPACE)),
    ])
    .dictionaries(&["expressions/custom"]);

/// MToon scrolls and rotates UVs itself, and some viewers use one texture transform for all of its slots.
pub(super) const MTOON: Extension = material("VRMC_materials_mtoon", &[])
    .textures(&[
        color("shadeMultiplyTexture", &[without_factor(RGB, None)]),
        data("shadingShiftTexture", &[without_factor(R, None)]),
        matcap("matcapTexture"),
        color("rimMultiplyTexture", &[without_factor(RGB, None)]),
        data("outlineWidthMultiplyTexture", &[without_factor(G, None)]),
        data("uvAnimationMaskTexture", &[without_factor(B, None)]),
    ])
    .shading(Shading::Toon)
    .pins(Pin::UV_SPACE)
    .pins_by_content(|mtoon| outline_pins(mtoon.get("outlineWidthMode").is_some_and(|mode| mode != "none")));

pub(super) const SPRING_BONES: Extension = row("VRMC_springBone").links(&[
    bone("colliders/*/node"),
    bone("springs/*/joints/*/node"),
    bone("springs/*/center"),
]);

pub(super) const CONSTRAINT: Extension =
    row("VRMC_node_constraint").links(&[bone("constraint/*/source")]).pins(DISTINCT);

/// The translation of an expression's node is a weight, so a world-space tolerance does not apply to its keyframes.
pub(super) const ANIMATION: Extension = row("VRMC_vrm_animation")
    .links(&[bone("humanoid/humanBones/*/node"), bone("expressions/*/*/node"), bone("lookAt/node")])
    .dictionaries(&["expressions/custom"])
    .pins_elsewhere(|document| document.animations.ids().map(|clip| (clip.into(), Pin::DATA)).collect());

/// An outline is the mesh pushed out along its normals, and viewers disagree on how a scale changes that distance.
fn outline_pins(has_outline: bool) -> Pin {
    if has_outline { Pin::MESH_SPACE } else { Pin::empty() }
}

/// A shader that VRM does not define may read any attribute.
fn shader_pins(properties: &JsonMap) -> Pin {
    let shader = properties.get("shader").and_then(Value::as_str).unwrap_or(GLTF_SHADER);
    let outline_mode = properties.get("floatProperties").and_then(|floats| floats["_OutlineWidthMode"].as_f64());
    let attributes = if shader == GLTF_SHADER || shader.starts_with("VRM/") { Pin::empty() } else { Pin::ATTRIBUTES };
    attributes | outline_pins(outline_mode.is_some_and(|mode| mode != 0.0))
}

/// In VRM 0, every node below the root of a spring is simulated and points at its first child. So none may be removed,
/// and none may get a new child for its mesh.
fn spring_chains(document: &Document) -> Pins {
    let mut is_root = vec![false; document.nodes.len()];
    if let Some(Value::Object(avatar)) = document.meta.extensions.get(VERSION_0) {
        json::select(avatar, SPRING_ROOTS, &mut |root| {
            json::as_index(root).into_iter().for_each(|root| is_root[root as usize] = true);
        });
    }
    let is_simulated = Hierarchy::new(&document.nodes).inherit(false, |node, above| *above || is_root[node.index()]);
    document.nodes.ids().filter(|node| is_simulated[node.index()]).map(|node| (node.into(), WITH_MESH)).collect()
}

/// Returns VRM 0's `materialProperties`, which are indexed like the materials.
fn property_list(document: &mut Document) -> Option<&mut Vec<Value>> {
    document.meta.extensions.0.as_mut()?.get_mut(VERSION_0)?.get_mut(PROPERTIES)?.as_array_mut()
}

fn texture_properties(properties: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    properties.get_mut("textureProperties").and_then(Value::as_object_mut).into_iter().flatten()
}

/// Moves each of VRM 0's `materialProperties` onto its material, with a texture info in each known slot. Passes can
/// then treat them as any material extension.
pub(crate) fn distribute_material_properties(document: &mut Document) {
    let Some(list) = property_list(document).map(std::mem::take) else { return };
    let texture_count = document.textures.len();
    for (material, mut properties) in document.materials.iter_mut().zip(list) {
        for (name, texture) in texture_properties(&mut properties) {
            let is_slot = MATERIAL_0.textures.iter().any(|slot| slot.name() == name);
            if is_slot && json::as_index(texture).is_some_and(|index| (index as usize) < texture_count) {
                *texture = json!({ "index": texture.take() });
            }
        }
        material.meta.extensions.insert(MATERIAL_0.name.to_owned(), properties);
    }
}

/// Reverses [`distribute_material_properties`] for the remaining materials.
pub(crate) fn gather_material_properties(document: &mut Document) {
    let take = |material: &mut Material| material.meta.extensions.0.as_mut()?.shift_remove(MATERIAL_0.name);
    let taken: Vec<Option<Value>> = document.materials.iter_mut().map(take).collect();
    if taken.iter().all(Option::is_none) {
        return;
    }
    let restore = |(properties, material): (Option<Value>, &Material)| {
        let mut properties = properties.unwrap_or_else(|| plain_properties(material));
        for (_, texture) in texture_properties(&mut properties).filter(|(_, texture)| texture.is_object()) {
            *texture = texture["index"].take();
        }
        properties
    };
    let gathered = taken.into_iter().zip(document.materials.iter()).map(restore).collect();
    if let Some(list) = property_list(document) {
        *list = gathered;
    }
}

fn plain_properties(material: &Material) -> Value {
    json!({
        "name": material.meta.name.as_deref().unwrap_or_default(),
        "shader": GLTF_SHADER,
        "floatProperties": {},
        "vectorProperties": {},
        "textureProperties": {},
        "keywordMap": {},
        "tagMap": {},
    })
}

/// Returns whether a document is an avatar of either version.
pub(crate) fn is_avatar(document: &Document) -> bool {
    [AVATAR_0.name, AVATAR.name].iter().any(|name| document.meta.extensions.contains_key(*name))
}
