//! Materials with their textures.

use gltfpack_testkit::pictures::{embedded, paint, png_file};
use serde_json::{Value, json};

use super::Dice;

const TEXTURES: usize = 2;

/// A sketch with the lists that materials need.
pub(super) fn random(dice: &mut Dice) -> Value {
    let mut materials = Vec::from_iter((0..1 + dice.below(3)).map(|index| material(dice, index)));
    if dice.chance(0.2) {
        materials.push(materials[0].clone());
    }
    let sampler =
        |dice: &mut Dice| json!({ "wrapS": dice.pick(&[10497, 33648]), "wrapT": dice.pick(&[10497, 33071, 33648]) });
    json!({
        "materials": materials,
        "textures": Vec::from_iter((0..2 * TEXTURES).map(|at| json!({ "source": at, "sampler": dice.below(2) }))),
        "samplers": [sampler(dice), sampler(dice)],
        "images": Vec::from_iter((0..2 * TEXTURES).map(|_| image(dice))),
    })
}

/// Smooth, so that rounded UVs do not show, and near enough to a normal map.
fn image(dice: &mut Dice) -> Value {
    let [width, height] = [(); 2].map(|()| dice.pick(&[1, 4, 6, 8]));
    let is_flat = dice.chance(0.2);
    let base = [0, 0, 90].map(|more| (100 + more + dice.below(30)) as u32);
    let has_alpha = dice.chance(0.3);
    embedded(&png_file(&paint(width, height, |x, y| {
        let (x, y) = if is_flat { (0, 0) } else { (x, y) };
        [base[0] + 5 * x, base[1] + 5 * y, base[2], if has_alpha { 250 - 30 * x } else { 255 }].map(|value| value as u8)
    })))
}

/// The first textures hold colours and the others data, since three.js draws one that is both wrongly.
fn info(dice: &mut Dice, is_color: bool) -> Value {
    let mut info = json!({ "index": dice.below(TEXTURES) + if is_color { 0 } else { TEXTURES } });
    dice.perhaps(0.2, &mut info, "texCoord", |_| 1.into());
    dice.extend(0.3, &mut info, "KHR_texture_transform", |dice| {
        let mut transform = json!({ "offset": [dice.between(-1.0, 1.0), 0.25] });
        dice.perhaps(0.5, &mut transform, "scale", |dice| json!([dice.between(0.5, 2.0), -1.5]));
        dice.perhaps(0.5, &mut transform, "rotation", |dice| dice.between(0.0, 3.0).into());
        dice.perhaps(0.2, &mut transform, "texCoord", |dice| dice.below(2).into());
        transform
    });
    info
}

fn material(dice: &mut Dice, index: usize) -> Value {
    let mut material = dice.object(format!("paint{index}"));
    let color = dice.vector(0.3, 1.0).extend(dice.pick(&[1.0, 0.7])).to_array();
    let mut core = json!({ "baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": dice.between(0.6, 1.0) });
    dice.perhaps(0.5, &mut core, "baseColorTexture", |dice| info(dice, true));
    dice.perhaps(0.15, &mut core, "metallicRoughnessTexture", |dice| info(dice, false));
    material["pbrMetallicRoughness"] = core;
    dice.perhaps(0.2, &mut material, "normalTexture", |dice| info(dice, false));
    dice.perhaps(0.1, &mut material, "occlusionTexture", |dice| info(dice, false));
    dice.perhaps(0.1, &mut material, "emissiveFactor", |dice| json!(dice.vector(0.0, 0.3).to_array()));
    dice.perhaps(0.1, &mut material, "emissiveTexture", |dice| info(dice, true));
    dice.perhaps(0.3, &mut material, "alphaMode", |dice| dice.pick(&["MASK", "BLEND"]).into());
    dice.perhaps(0.5, &mut material, "doubleSided", |_| true.into());
    match dice.below(12) {
        0 => material["extensions"]["KHR_materials_unlit"] = json!({}),
        1 => material["extensions"]["KHR_materials_volume"] = json!({ "thicknessFactor": 0.2 }),
        2 => material["extensions"]["KHR_materials_specular"] = json!({ "specularTexture": info(dice, false) }),
        3 => material["extensions"]["KHR_materials_sheen"] = json!({ "sheenColorTexture": info(dice, true) }),
        4 => material["extensions"]["KHR_materials_clearcoat"] = json!({ "clearcoatFactor": 0.2 }),
        _ => {}
    }
    material
}
