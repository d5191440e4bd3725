//! The header's tables of materials and textures.
//!
//! TGX lights and multiplies display values directly, so colours are sRGB. It does not apply a material's colour to its
//! texture, so the texture is tinted here.

use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;
use gltfpack_document::{Error, Result};
use gltfpack_texture::{Pixels, linear_from_srgb, srgb_from_linear};

use super::materials::{Phong, PhongMaterial};
use super::palette;
use super::surfaces::Surface;
use crate::Report;
use crate::passes::textures::DecodedTexture;

const MAX_MATERIALS: usize = 256;

#[derive(Default)]
pub(super) struct MaterialTable {
    /// Each entry has the name of the first source material that maps to it.
    pub(super) materials: Vec<(Material, Option<String>)>,
    pub(super) textures: Vec<Texture>,
    /// The key is the address of the source's pixels and the tint, and the value is an index into `textures`.
    tinted: HashMap<(*const Pixels, [u8; 3]), usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Material {
    pub(super) texture: Option<usize>,
    /// TGX draws this colour when texturing is off.
    pub(super) color: [u8; 3],
    pub(super) phong: Phong,
    pub(super) emission: Option<Emission>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Emission {
    pub(super) color: [u8; 3],
    /// The strength is stored as the bits of an `f32`, so that it can be hashed.
    pub(super) strength: u32,
    pub(super) texture: Option<usize>,
}

pub(super) struct Texture {
    pub(super) name: Option<String>,
    /// The pixels are not yet rounded to RGB565. The first row is at `v = 0`, in TGX as in glTF.
    pub(super) pixels: Pixels,
    mean: [u8; 3],
}

/// Builds the tables, and returns the material index of each surface. Surfaces that use the palette get UVs into it.
pub(super) fn assign(
    surfaces: &mut [Surface],
    materials: &[PhongMaterial],
    merges_colors: bool,
    report: &mut Report,
) -> Result<(MaterialTable, Vec<u8>)> {
    let mut table = MaterialTable::default();
    let varies = |surface: &Surface| surface.triangles.iter().any(|other| other.color != surface.triangles[0].color);
    for surface in surfaces.iter().filter(|surface| !surface.is_back && varies(surface)) {
        let (code, consequence) = match surface.has_uvs {
            true => ("header-tint", "a textured material is tinted by their mean"),
            false => ("header-colors", "each triangle takes their mean from a small texture"),
        };
        report.notes.add(code, format_args!("a TGX mesh has no vertex colours, so {consequence}"));
    }
    let in_palette: Vec<bool> =
        surfaces.iter().map(|surface| !surface.has_uvs && (merges_colors || varies(surface))).collect();
    let palette_surfaces =
        surfaces.iter_mut().zip(&in_palette).filter_map(|(surface, &is_in)| is_in.then_some(surface));
    let palette = palette::build(palette_surfaces.collect(), |source, color| flat_color(&materials[source], color))
        .map(|pixels| table.add(Some("palette".to_owned()), pixels));

    let mut indices = HashMap::default();
    let mut surface_materials = Vec::new();
    for (surface, in_palette) in surfaces.iter().zip(in_palette) {
        let source = &materials[surface.material];
        let sum: glam::DVec3 = surface.triangles.iter().map(|triangle| triangle.color.as_dvec3()).sum();
        let vertex_color = (sum / surface.triangles.len() as f64).as_vec3();
        let tinted = source.texture.as_ref().map(|texture| table.tint(texture, source.color * vertex_color));
        let texture = if in_palette { palette } else { tinted };
        let color = texture.map_or_else(|| flat_color(source, vertex_color), |texture| table.textures[texture].mean);
        let material = Material { texture, color, phong: source.phong, emission: table.emission(source, report) };
        surface_materials.push(*indices.entry(material).or_insert_with(|| {
            table.materials.push((material, source.name.clone()));
            (table.materials.len() - 1) as u8
        }));
    }
    if table.materials.len() > MAX_MATERIALS {
        return Err(Error::limit(format_args!(
            "it has {} different materials, and a TGX mesh holds {MAX_MATERIALS}; --palette merges those that differ \
             only in colour, and --triangle-budget N may drop the smallest parts",
            table.materials.len()
        )));
    }
    Ok((table, surface_materials))
}

/// Returns the colour of an untextured surface. It includes constant emission, since TGX does not draw emission and a
/// lamp would be black.
fn flat_color(source: &PhongMaterial, vertex_color: Vec3) -> [u8; 3] {
    let emission =
        source.emissive_color * if source.emissive_texture.is_none() { source.emissive_strength } else { 0.0 };
    let color = source.color * vertex_color + emission;
    srgb(color / color.max_element().max(1.0))
}

fn srgb(linear: Vec3) -> [u8; 3] {
    linear.to_array().map(srgb_from_linear)
}

impl MaterialTable {
    fn emission(&mut self, source: &PhongMaterial, report: &mut Report) -> Option<Emission> {
        if source.emissive_color * source.emissive_strength == Vec3::ZERO {
            return None;
        }
        let count_before = self.textures.len();
        let texture = source.emissive_texture.as_ref().map(|texture| self.tint(texture, Vec3::ONE));
        if self.textures[count_before..].iter().any(|new| new.pixels.texels().len() > 1) {
            let advice = "--texture-rule emissiveTexture=limit=1 saves its flash";
            let text = format_args!("TGX stores an emissive texture but does not draw it; {advice}");
            report.notes.add("header-emissive", text);
        }
        Some(Emission { color: srgb(source.emissive_color), strength: source.emissive_strength.to_bits(), texture })
    }

    fn tint(&mut self, source: &DecodedTexture, tint: Vec3) -> usize {
        let key = (Arc::as_ptr(&source.pixels), srgb(tint));
        if let Some(&index) = self.tinted.get(&key) {
            return index;
        }
        let [red, green, blue] = tint.to_array().map(|factor| -> [u8; 256] {
            std::array::from_fn(|byte| srgb_from_linear(linear_from_srgb(byte as u8) as f32 * factor))
        });
        let texels = source.pixels.texels().iter().map(|texel| texel.map(usize::from));
        let texels = texels.map(|[r, g, b, _]| [red[r], green[g], blue[b], u8::MAX]).collect();
        let index = self.add(source.name.clone(), Pixels::new(source.pixels.size(), texels));
        self.tinted.insert(key, index);
        index
    }

    fn add(&mut self, name: Option<String>, pixels: Pixels) -> usize {
        let sum = |channel: usize| pixels.texels().iter().map(|texel| u64::from(texel[channel])).sum::<u64>();
        let mean = [0, 1, 2].map(|channel| (sum(channel) / pixels.texels().len() as u64) as u8);
        self.textures.push(Texture { name, pixels, mean });
        self.textures.len() - 1
    }
}

/// Rounds a colour to RGB565, with red in the highest bits.
pub(super) fn to_rgb565([red, green, blue, _]: [u8; 4]) -> u16 {
    let quantize = |byte: u8, max: u16| (u16::from(byte) * max + 127) / 255;
    quantize(red, 31) << 11 | quantize(green, 63) << 5 | quantize(blue, 31)
}

pub(super) fn from_rgb565(color: u16) -> [u8; 4] {
    let expand = |value: u16, max: u16| (((value & max) * 255 + max / 2) / max) as u8;
    [expand(color >> 11, 31), expand(color >> 5, 63), expand(color, 31), u8::MAX]
}
