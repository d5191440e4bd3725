//! Describing a header's contents, and the shaders that it needs.

use gltfpack_texture::Pixels;

use super::material_table::{Texture, from_rgb565, to_rgb565};
use super::{Model, names};
use crate::{HeaderReport, ImageReport, Report, Statistics};

const MESHLET_SIZE: usize = 24;
/// Textures of more bytes get a note, since few boards have that much flash memory.
const LARGE_TEXTURE_SIZE: u64 = 2 << 20;

/// Describes the header, and adds its images and notes to `report`.
pub(super) fn describe(
    model: &Model,
    name: &str,
    with_images: bool,
    report: &mut Report,
) -> (HeaderReport, Statistics) {
    let Model { meshlets, table, .. } = model;
    let header = HeaderReport {
        symbol: names::prefix(name) + "_mesh",
        meshlets: meshlets.len(),
        cones: meshlets.iter().filter(|meshlet| meshlet.bounds.can_cull()).count(),
        triangles: meshlets.iter().map(|meshlet| meshlet.triangle_count as u64).sum(),
        geometry_size: meshlets.iter().map(|meshlet| (MESHLET_SIZE + 4 * meshlet.payload.len()) as u64).sum(),
        texture_size: table.textures.iter().map(size).sum(),
        shaders: shaders(model),
    };
    let statistics = Statistics {
        meshes: 1,
        materials: table.materials.len(),
        textures: table.textures.len(),
        vertices: meshlets.iter().map(|meshlet| usize::from(meshlet.counts[0])).sum(),
        meshlets: meshlets.len(),
        draw_calls: 1,
        instances: 1,
        triangles: header.triangles,
        ..Statistics::default()
    };
    report.images = table.textures.iter().enumerate().filter(|_| with_images).map(image).collect();
    if header.texture_size > LARGE_TEXTURE_SIZE {
        let megabytes = header.texture_size as f64 / 1e6;
        let text = format_args!("the textures take {megabytes:.1} MB of flash; -tl 256 makes them smaller");
        report.notes.add("header-textures", text);
    }
    (header, statistics)
}

fn shaders(Model { meshlets, table, needs_wrapping, .. }: &Model) -> Vec<String> {
    let any_material =
        |is_textured: bool| table.materials.iter().any(|(material, _)| material.texture.is_some() == is_textured);
    let needs = [
        (meshlets.iter().any(|meshlet| meshlet.counts[1] > 0), "SHADER_GOURAUD"),
        (meshlets.iter().any(|meshlet| meshlet.counts[1] == 0), "SHADER_FLAT"),
        (any_material(true), "SHADER_TEXTURE"),
        (any_material(true), "SHADER_TEXTURE_BILINEAR"),
        (any_material(false), "SHADER_NOTEXTURE"),
        (any_material(true), if *needs_wrapping { "SHADER_TEXTURE_WRAP_POW2" } else { "SHADER_TEXTURE_CLAMP" }),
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
