//! What a header holds, and what it needs.

use gltfpack_texture::Pixels;
use serde::{Deserialize, Serialize};

use super::paint::{Texture, from_rgb565, to_rgb565};
use super::{Model, names};
use crate::{ImageReport, Report, Statistics};

const MESHLET_SIZE: usize = 24;
/// Few boards have room for more.
const AMPLE_TEXTURES: u64 = 2 << 20;

/// A C++ header for the TGX library.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HeaderReport {
    /// The identifier of its `tgx::Mesh3Dv2`.
    pub symbol: String,
    /// How many it has.
    pub meshlets: usize,
    /// How many of those have a cone by which TGX can cull them.
    pub cones: usize,
    /// How many it has.
    pub triangles: u64,
    /// The bytes of flash for the meshlets and their payloads.
    pub geometry_size: u64,
    /// The bytes of flash for the texels.
    pub texture_size: u64,
    /// The flags of `tgx::Shader` that a renderer has to load for it, besides a projection and a z-buffer.
    pub shaders: Vec<String>,
}

/// Also fills in the parts of `report` that every output has.
pub(super) fn describe(model: &Model, name: &str, with_images: bool, report: &mut Report) -> HeaderReport {
    let Model { meshlets, paints, .. } = model;
    let header = HeaderReport {
        symbol: names::prefix(name) + "_mesh",
        meshlets: meshlets.len(),
        cones: meshlets.iter().filter(|meshlet| meshlet.bounds.can_cull()).count(),
        triangles: meshlets.iter().map(|meshlet| meshlet.triangle_count as u64).sum(),
        geometry_size: meshlets.iter().map(|meshlet| (MESHLET_SIZE + 4 * meshlet.payload.len()) as u64).sum(),
        texture_size: paints.textures.iter().map(size).sum(),
        shaders: shaders(model),
    };
    report.output = Statistics {
        meshes: 1,
        materials: paints.materials.len(),
        textures: paints.textures.len(),
        vertices: meshlets.iter().map(|meshlet| usize::from(meshlet.counts[0])).sum(),
        meshlets: meshlets.len(),
        draw_calls: 1,
        instances: 1,
        triangles: header.triangles,
        ..Statistics::default()
    };
    report.images = paints.textures.iter().enumerate().filter(|_| with_images).map(image).collect();
    if header.texture_size > AMPLE_TEXTURES {
        let megabytes = header.texture_size as f64 / 1e6;
        let text = format_args!("the textures take {megabytes:.1} MB of flash; -tl 256 makes them smaller");
        report.notes.add("header-textures", text);
    }
    header
}

fn shaders(Model { meshlets, paints, tiles, .. }: &Model) -> Vec<String> {
    let any_material = |is_textured: bool| paints.materials.iter().any(|(own, _)| own.texture.is_some() == is_textured);
    let needs = [
        (meshlets.iter().any(|meshlet| meshlet.counts[1] > 0), "SHADER_GOURAUD"),
        (meshlets.iter().any(|meshlet| meshlet.counts[1] == 0), "SHADER_FLAT"),
        (any_material(true), "SHADER_TEXTURE"),
        (any_material(true), "SHADER_TEXTURE_BILINEAR"),
        (any_material(false), "SHADER_NOTEXTURE"),
        (any_material(true), if *tiles { "SHADER_TEXTURE_WRAP_POW2" } else { "SHADER_TEXTURE_CLAMP" }),
    ];
    needs.into_iter().filter_map(|(is_needed, flag)| is_needed.then_some(flag.to_owned())).collect()
}

fn size(texture: &Texture) -> u64 {
    2 * texture.pixels.texels().len() as u64
}

fn image((index, texture): (usize, &Texture)) -> ImageReport {
    let pixels = &texture.pixels;
    let bytes = size(texture);
    let stored = pixels.texels().iter().map(|&texel| from_rgb565(to_rgb565(texel))).collect();
    let psnr = pixels.psnr(&Pixels::new(pixels.size(), stored), [true, true, true, false]);
    let [width, height] = pixels.size();
    let name = texture.name.clone();
    ImageReport { index, name, format: "rgb565".to_owned(), width, height, bytes, gpu_memory: bytes, psnr }
}
