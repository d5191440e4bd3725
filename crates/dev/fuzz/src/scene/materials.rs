//! Generates materials with their textures.

use gltfpack_testkit::pictures::{embedded, paint, png_file};
use serde_json::{Value, json};

use super::Random;

const TEXTURES: usize = 2;

/// Returns a sketch with materials, textures, samplers and images.
pub(super) fn generate(random: &mut Random) -> Value {
    let mut materials = Vec::from_iter((0..1 + random.below(3)).map(|index| material(random, index)));
    if random.chance(0.2) {
        materials.push(materials[0].clone());
    }
    let sampler = |random: &mut Random| json!({ "wrapS": random.pick(&[10497, 33648]), "wrapT": random.pick(&[10497, 33071, 33648]) });
    json!({
        "materials": materials,
        "textures": Vec::from_iter((0..2 * TEXTURES).map(|at| json!({ "source": at, "sampler": random.below(2) }))),
        "samplers": [sampler(random), sampler(random)],
        "images": Vec::from_iter((0..2 * TEXTURES).map(|_| image(random))),
    })
}

/// Returns an image that is smooth, so that UV quantization does not show, and that can pass for a normal map.
fn image(random: &mut Random) -> Value {
    let [width, height] = [(); 2].map(|()| random.pick(&[1, 4, 6, 8]));
    let is_flat = random.chance(0.2);
    let base = [0, 0, 90].map(|bias| (100 + bias + random.below(30)) as u32);
    let has_alpha = random.chance(0.3);
    embedded(&png_file(&paint(width, height, |x, y| {
        let [x, y] = if is_flat { [0, 0] } else { [x, y] };
        [base[0] + 5 * x, base[1] + 5 * y, base[2], if has_alpha { 250 - 30 * x } else { 255 }].map(|value| value as u8)
    })))
}

/// The first textures hold colours and the others hold data, since three.js draws a texture wrongly if it is both.
fn texture_info(random: &mut Random, is_color: bool) -> Value {
    let mut texture_info = json!({ "index": random.below(TEXTURES) + if is_color { 0 } else { TEXTURES } });
    random.maybe_set(0.2, &mut texture_info, "texCoord", |_| 1.into());
    random.maybe_extend(0.3, &mut texture_info, "KHR_texture_transform", |random| {
        let mut transform = json!({ "offset": [random.between(-1.0, 1.0), 0.25] });
        random.maybe_set(0.5, &mut transform, "scale", |random| json!([random.between(0.5, 2.0), -1.5]));
        random.maybe_set(0.5, &mut transform, "rotation", |random| random.between(0.0, 3.0).into());
        random.maybe_set(0.2, &mut transform, "texCoord", |random| random.below(2).into());
        transform
    });
    texture_info
}

fn material(random: &mut Random, index: usize) -> Value {
    let mut material = random.object(format!("paint{index}"));
    let color = random.vector(0.3, 1.0).extend(random.pick(&[1.0, 0.7])).to_array();
    let mut pbr = json!({ "baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": random.between(0.6, 1.0) });
    random.maybe_set(0.5, &mut pbr, "baseColorTexture", |random| texture_info(random, true));
    random.maybe_set(0.15, &mut pbr, "metallicRoughnessTexture", |random| texture_info(random, false));
    material["pbrMetallicRoughness"] = pbr;
    random.maybe_set(0.2, &mut material, "normalTexture", |random| texture_info(random, false));
    random.maybe_set(0.1, &mut material, "occlusionTexture", |random| texture_info(random, false));
    random.maybe_set(0.1, &mut material, "emissiveFactor", |random| json!(random.vector(0.0, 0.3).to_array()));
    random.maybe_set(0.1, &mut material, "emissiveTexture", |random| texture_info(random, true));
    random.maybe_set(0.3, &mut material, "alphaMode", |random| random.pick(&["MASK", "BLEND"]).into());
    random.maybe_set(0.5, &mut material, "doubleSided", |_| true.into());
    match random.below(12) {
        0 => material["extensions"]["KHR_materials_unlit"] = json!({}),
        1 => material["extensions"]["KHR_materials_volume"] = json!({ "thicknessFactor": 0.2 }),
        2 => {
            material["extensions"]["KHR_materials_specular"] = json!({ "specularTexture": texture_info(random, false) })
        }
        3 => material["extensions"]["KHR_materials_sheen"] = json!({ "sheenColorTexture": texture_info(random, true) }),
        4 => material["extensions"]["KHR_materials_clearcoat"] = json!({ "clearcoatFactor": 0.2 }),
        _ => {}
    }
    material
}
