//! Approximates a specular colour by metalness, for viewers that have only core materials.

use glam::Vec3;
use gltfpack_document::{Document, Id, JsonMap, Material, Result};
use gltfpack_texture::{linear_from_srgb, srgb_from_linear};

use super::images::{Images, unorm};
use super::{Source, factor, with_texture};

/// A dielectric of core glTF reflects this ratio of the light that hits it head-on.
const DIELECTRIC_F0: f32 = 0.04;

/// Returns the base colour and the metalness that reflect most like a diffuse and a specular colour.
///
/// With metalness `m`, a base colour `c` has the albedo `c (1 - m) (1 - F0)` and the reflectance `F0 (1 - m) + c m`.
/// Eliminating `c` leaves a quadratic equation for `m`, which is solved for the brightness.
fn solve(diffuse: Vec3, specular: Vec3) -> (Vec3, f32) {
    let dielectric_part = diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC_F0);
    let brightness = |color: Vec3| color.dot(Vec3::new(0.2126, 0.7152, 0.0722));
    let linear = brightness(dielectric_part) + brightness(specular) - 2.0 * DIELECTRIC_F0;
    let constant = DIELECTRIC_F0 - brightness(specular);
    if constant >= 0.0 {
        return (dielectric_part, 0.0);
    }
    let root = (linear * linear - 4.0 * DIELECTRIC_F0 * constant).sqrt();
    let metalness = ((root - linear) / (2.0 * DIELECTRIC_F0)).min(1.0);
    let metallic_part = specular - DIELECTRIC_F0 * (1.0 - metalness);
    (dielectric_part + metallic_part.max(Vec3::ZERO), metalness)
}

/// Returns `pbrMetallicRoughness` for a material, or `None` if its two textures are mapped differently.
pub(super) fn workflow(
    document: &mut Document,
    id: Id<Material>,
    source: &Source,
    images: &mut Images,
) -> Result<Option<JsonMap>> {
    let is_dielectric = source.specular_texture.is_none() && source.specular.max_element() <= DIELECTRIC_F0;
    let textures = [source.diffuse_texture, source.specular_texture];
    let Some(first) = textures.into_iter().flatten().next().filter(|_| !is_dielectric) else {
        let (color, metalness) = solve(source.diffuse.truncate(), source.specular);
        let mut workflow = source.renamed(super::DIFFUSE_KEYS);
        workflow.insert("baseColorFactor".to_owned(), color.extend(source.diffuse.w).to_array().map(factor).into());
        workflow.insert("metallicFactor".to_owned(), factor(metalness));
        workflow.insert("roughnessFactor".to_owned(), factor(1.0 - source.glossiness));
        return Ok(Some(workflow));
    };
    let last = source.specular_texture.unwrap_or(first);
    if (first.uv_set, first.transform) != (last.uv_set, last.transform) {
        return Ok(None);
    }

    let sources = [&images.decode(document, id, &first)?, &images.decode(document, id, &last)?];
    let to_linear: [f32; 256] = std::array::from_fn(|byte| linear_from_srgb(byte as u8) as f32);
    let factors = [source.diffuse, source.specular.extend(source.glossiness)];
    let shade = |texels: [[u8; 4]; 2]| {
        let [diffuse, specular] = [0, 1].map(|index| {
            let [red, green, blue, alpha] = textures[index].map_or([u8::MAX; 4], |_| texels[index]);
            let color = Vec3::from([red, green, blue].map(|byte| to_linear[usize::from(byte)]));
            color.extend(f32::from(alpha) / 255.0) * factors[index]
        });
        let (color, metalness) = solve(diffuse.truncate(), specular.truncate());
        (color.extend(diffuse.w), metalness, 1.0 - specular.w)
    };
    let base_color = |texels| {
        let [red, green, blue, alpha] = shade(texels).0.to_array();
        [srgb_from_linear(red), srgb_from_linear(green), srgb_from_linear(blue), unorm(alpha)]
    };
    let metallic_roughness = |texels| {
        let (_, metalness, roughness) = shade(texels);
        [u8::MAX, unorm(roughness), unorm(metalness), u8::MAX]
    };
    // With one texture, both sources are its image, so the key also says which slots have one.
    let slots = textures.map(|texture| f32::from(texture.is_some()));
    let key = &Vec::from_iter(factors.iter().flat_map(|factor| factor.to_array()).chain(slots));
    let derived = [
        ("baseColorTexture", images.derive(document, "color", key, sources, &first, base_color)?),
        ("metallicRoughnessTexture", images.derive(document, "metal-rough", key, sources, &first, metallic_roughness)?),
    ];
    let info = &source.json[first.slot.name()];
    Ok(Some(
        derived.into_iter().map(|(slot, texture)| (slot.to_owned(), with_texture(info, texture.index()))).collect(),
    ))
}

#[test]
fn recovers_the_metalness_that_two_colors_came_from() {
    let color = Vec3::new(0.8, 0.8, 0.8);
    for metalness in [0.0, 0.3, 1.0] {
        let specular = Vec3::splat(DIELECTRIC_F0).lerp(color, metalness);
        let diffuse = color * (1.0 - metalness) * (1.0 - DIELECTRIC_F0) / (1.0 - specular.max_element());
        let solved = solve(diffuse, specular);
        assert!(solved.0.abs_diff_eq(color, 1e-4) && (solved.1 - metalness).abs() < 1e-4, "{solved:?}");
    }
}
