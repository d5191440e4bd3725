//! Makes the images of a page, and the material that samples them.

use glam::{UVec2, Vec4};
use gltfpack_document::extensions::EMISSIVE_STRENGTH;
use gltfpack_document::{Material, Result, Sampler, UvTransform, number, shortest_single};
use gltfpack_texture::{Codec, Pixels, fill_gaps};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::canvas::Canvas;
use super::layout::{Layout, Map, Shape};
use super::look::{Input, common_min_filter};
use super::members::Member;
use crate::options::{AtlasPage, Filters, NewImage, TextureOptions};

pub(super) fn page(layout: &Layout, options: &TextureOptions) -> Result<AtlasPage> {
    let Layout { members, size, shape, .. } = layout;
    let peaks = layout.peaks();
    let images = layout.maps.par_iter().map(|map| image(layout, map, &peaks, options)).collect::<Result<_>>()?;

    // Viewers scale the tangents that they derive by the shape of the image, so another shape needs stored ones.
    let changes_shape = |member: &&Member| *shape != Shape::Square && member.look.has_normal_texture();
    let has_tangents = members.iter().any(|member| member.has_tangents || changes_shape(member));
    Ok(AtlasPage {
        material: material(layout, &peaks),
        images,
        size: (*size).into(),
        filters: filters(members),
        has_normals: has_tangents || members.iter().any(|member| member.has_normals),
        has_tangents,
        color_width: members.iter().map(|member| member.color_width).max().unwrap_or(0),
    })
}

fn filters(members: &[&Member]) -> Filters {
    let minification = common_min_filter(members.iter().filter_map(|member| member.look.min_filter));
    Filters {
        magnification: if members[0].look.is_pixelated { Sampler::NEAREST } else { Sampler::LINEAR },
        minification: minification.unwrap_or(Sampler::LINEAR_MIPMAP_LINEAR),
    }
}

fn material(layout: &Layout, peaks: &[Vec4]) -> Material {
    let look = &layout.members[0].look;
    let mut material = look.remainder.clone();
    for (input, (Input { slot, .. }, &peak)) in look.inputs.iter().zip(peaks).enumerate() {
        let strength = if slot.path == "emissiveTexture" { peak.max_element().max(1.0) } else { 1.0 };
        if strength > 1.0 {
            material
                .meta
                .extensions
                .insert(EMISSIVE_STRENGTH.to_owned(), json!({ "emissiveStrength": shortest_single(strength) }));
        }
        let Some(parent) = material.slot_parent_mut(slot) else { continue };
        for (channels, (key, default)) in
            slot.channel_groups.iter().filter_map(|group| Some((group.channels.clone(), group.factor?)))
        {
            let values = Vec::from_iter(channels.map(|channel| shortest_single(peak[channel] / strength)));
            let json = if let [only] = values[..] {
                number(only)
            } else {
                Value::from_iter(values.iter().copied().map(number))
            };
            parent.extend(values.iter().any(|&value| value != default).then(|| (key.to_owned(), json)));
        }
        let image = layout.maps.iter().position(|map| map.inputs.contains(&input));
        parent.extend(image.map(|index| (slot.name().to_owned(), json!({ "index": index }))));
    }
    material.edit_textures(|info| {
        let [start, end] = layout.maps[info.texture.index()].window.map(|corner| corner.as_dvec2());
        info.transform = UvTransform {
            offset: (0.0 - start) / (end - start),
            rotation: 0.0,
            scale: layout.size.as_dvec2() / (end - start),
        };
    });
    material
}

fn image(layout: &Layout, map: &Map, peaks: &[Vec4], options: &TextureOptions) -> Result<NewImage> {
    let look = &layout.members[0].look;
    let canvas = Canvas::paint(layout, map, peaks)?;
    let mut pixels = Pixels::new(map.size().into(), canvas.texels);
    fill_gaps(&mut pixels, canvas.is_covered);

    // The image is lossy only if all its sources are, and then it gets the codec of the largest.
    let sources =
        layout.members.iter().flat_map(|member| map.inputs.iter().flat_map(|&input| &member.look.inputs[input].image));
    let by_size = sources.map(|image| {
        (image.header.codec.is_lossless(), UVec2::from(image.header.size).element_product(), image.header.codec)
    });
    let codec =
        by_size.max_by_key(|&(is_lossless, texels, _)| (is_lossless, texels)).map_or(Codec::Png, |(.., codec)| codec);
    let slot = look.inputs[map.inputs[0]].slot;
    NewImage::new(&pixels, slot.class, codec, options)
}
