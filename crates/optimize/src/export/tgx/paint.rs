//! The header's materials and textures.
//!
//! TGX lights and multiplies the values that go to the display, so colours are sRGB. It does not apply a material's
//! colour to its texture, so the texture is tinted here.

use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;
use gltfpack_document::{Error, Result};
use gltfpack_texture::{Pixels, linear_from_srgb, srgb_from_linear};

use super::looks::{Look, Phong};
use super::palette;
use super::surfaces::Surface;
use crate::Report;
use crate::passes::textures::Decoded;

const MAX_MATERIALS: usize = 256;

#[derive(Default)]
pub(super) struct Paints {
    /// Each with the name of the first material that it stands for.
    pub(super) materials: Vec<(Material, Option<String>)>,
    pub(super) textures: Vec<Texture>,
    /// By the address of the source's pixels and the tint.
    tinted: HashMap<(*const Pixels, [u8; 3]), usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Material {
    pub(super) texture: Option<usize>,
    /// What is drawn without the texture.
    pub(super) color: [u8; 3],
    pub(super) phong: Phong,
    pub(super) emission: Option<Emission>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Emission {
    pub(super) color: [u8; 3],
    /// The bits of a float.
    pub(super) strength: u32,
    pub(super) texture: Option<usize>,
}

pub(super) struct Texture {
    pub(super) name: Option<String>,
    /// Before they are rounded to RGB565. TGX finds the first row at `v = 0`, as glTF does.
    pub(super) pixels: Pixels,
    mean: [u8; 3],
}

/// Also returns the material of each surface. Those that take their colours from the palette get UVs.
pub(super) fn assign(
    surfaces: &mut [Surface],
    looks: &[Look],
    merges_colors: bool,
    report: &mut Report,
) -> Result<(Paints, Vec<u8>)> {
    let mut paints = Paints::default();
    let varies = |surface: &Surface| surface.triangles.iter().any(|other| other.color != surface.triangles[0].color);
    for surface in surfaces.iter().filter(|surface| !surface.is_back && varies(surface)) {
        let (code, fate) = match surface.has_uvs {
            true => ("header-tint", "a textured material is tinted by their mean"),
            false => ("header-colors", "each triangle takes their mean from a small texture"),
        };
        report.notes.add(code, format_args!("a TGX mesh has no vertex colours, so {fate}"));
    }
    let in_palette: Vec<bool> =
        surfaces.iter().map(|surface| !surface.has_uvs && (merges_colors || varies(surface))).collect();
    let painted = surfaces.iter_mut().zip(&in_palette).filter_map(|(surface, &is_in)| is_in.then_some(surface));
    let palette = palette::paint(painted.collect(), |look, color| flat_color(&looks[look], color))
        .map(|pixels| paints.add(Some("palette".to_owned()), pixels));

    let mut numbers = HashMap::default();
    let mut of_surfaces = Vec::new();
    for (surface, in_palette) in surfaces.iter().zip(in_palette) {
        let look = &looks[surface.look];
        let sum: glam::DVec3 = surface.triangles.iter().map(|triangle| triangle.color.as_dvec3()).sum();
        let vertex_color = (sum / surface.triangles.len() as f64).as_vec3();
        let own = look.texture.as_ref().map(|texture| paints.tint(texture, look.color * vertex_color));
        let texture = if in_palette { palette } else { own };
        let color = texture.map_or_else(|| flat_color(look, vertex_color), |texture| paints.textures[texture].mean);
        let material = Material { texture, color, phong: look.phong, emission: paints.emission(look, report) };
        of_surfaces.push(*numbers.entry(material).or_insert_with(|| {
            paints.materials.push((material, look.name.clone()));
            (paints.materials.len() - 1) as u8
        }));
    }
    if paints.materials.len() > MAX_MATERIALS {
        return Err(Error::input(format_args!(
            "it has {} different materials, and a TGX mesh holds {MAX_MATERIALS}; --palette merges those that differ \
             only in colour, and --triangle-budget N may drop the smallest parts",
            paints.materials.len()
        )));
    }
    Ok((paints, of_surfaces))
}

/// TGX stores emission but does not draw it. Where that is possible it is added, or a lamp would be black.
fn flat_color(look: &Look, vertex_color: Vec3) -> [u8; 3] {
    let glow = look.emissive_color * if look.emissive_texture.is_none() { look.emissive_strength } else { 0.0 };
    let color = look.color * vertex_color + glow;
    srgb(color / color.max_element().max(1.0))
}

fn srgb(linear: Vec3) -> [u8; 3] {
    linear.to_array().map(srgb_from_linear)
}

impl Paints {
    fn emission(&mut self, look: &Look, report: &mut Report) -> Option<Emission> {
        if look.emissive_color * look.emissive_strength == Vec3::ZERO {
            return None;
        }
        let known = self.textures.len();
        let texture = look.emissive_texture.as_ref().map(|texture| self.tint(texture, Vec3::ONE));
        if self.textures[known..].iter().any(|new| new.pixels.texels().len() > 1) {
            let advice = "--texture-rule emissiveTexture=limit=1 saves its flash";
            let text = format_args!("TGX stores an emissive texture but does not draw it; {advice}");
            report.notes.add("header-emissive", text);
        }
        Some(Emission { color: srgb(look.emissive_color), strength: look.emissive_strength.to_bits(), texture })
    }

    fn tint(&mut self, source: &Decoded, tint: Vec3) -> usize {
        let key = (Arc::as_ptr(&source.pixels), srgb(tint));
        if let Some(&known) = self.tinted.get(&key) {
            return known;
        }
        let [red, green, blue] = tint.to_array().map(|factor| -> [u8; 256] {
            std::array::from_fn(|byte| srgb_from_linear(linear_from_srgb(byte as u8) as f32 * factor))
        });
        let texels = source.pixels.texels().iter().map(|texel| texel.map(usize::from));
        let texels = texels.map(|[r, g, b, _]| [red[r], green[g], blue[b], u8::MAX]).collect();
        let number = self.add(source.name.clone(), Pixels::new(source.pixels.size(), texels));
        self.tinted.insert(key, number);
        number
    }

    fn add(&mut self, name: Option<String>, pixels: Pixels) -> usize {
        let sum = |channel: usize| pixels.texels().iter().map(|texel| u64::from(texel[channel])).sum::<u64>();
        let mean = [0, 1, 2].map(|channel| (sum(channel) / pixels.texels().len() as u64) as u8);
        self.textures.push(Texture { name, pixels, mean });
        self.textures.len() - 1
    }
}

/// The nearest colour with five bits of red, which are the highest, six of green and five of blue.
pub(super) fn to_rgb565([red, green, blue, _]: [u8; 4]) -> u16 {
    let narrow = |byte: u8, most: u16| (u16::from(byte) * most + 127) / 255;
    narrow(red, 31) << 11 | narrow(green, 63) << 5 | narrow(blue, 31)
}

pub(super) fn from_rgb565(color: u16) -> [u8; 4] {
    let widen = |value: u16, most: u16| (((value & most) * 255 + most / 2) / most) as u8;
    [widen(color >> 11, 31), widen(color >> 5, 63), widen(color, 31), u8::MAX]
}
