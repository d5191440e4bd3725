//! Copies the islands of a page into its images, and makes the material that samples them.

use glam::{IVec2, UVec2, Vec2, Vec4};
use gltfpack_document::extensions::{EMISSIVE_STRENGTH, TextureClass};
use gltfpack_document::{AlphaMode, Material, Result, Sampler, UvTransform, number, shortest_single};
use gltfpack_texture::{Codec, Pixels, decode, fill_gaps, shrink};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::layout::{Layout, Map, Shape};
use super::look::{Input, common_min_filter};
use super::members::Member;
use crate::analysis::{filtered, image_error};
use crate::options::{AtlasPage, Filters, Islands, NewImage, TextureOptions};
use crate::passes::textures::to_texel;

pub(super) fn page(layout: &Layout, options: &TextureOptions) -> Result<AtlasPage> {
    let Layout { members, size, shape, .. } = layout;
    let look = &members[0].look;
    // The merged material has the largest factors, and the texels make up for those of each member.
    let is_mapped = |input: usize| layout.maps.iter().any(|map| map.inputs.contains(&input));
    let peak = |input: usize| members.iter().map(|member| member.look.inputs[input].factor).fold(Vec4::ZERO, Vec4::max);
    let peaks = Vec::from_iter((0..look.inputs.len()).map(|input| {
        let has_factors = look.inputs[input].slot.channel_groups.iter().all(|group| group.factor.is_some());
        if has_factors || !is_mapped(input) { peak(input) } else { Vec4::ONE }
    }));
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
    let mut canvas = Canvas::new(map);
    for &input in &map.inputs {
        let painter = |member: usize| {
            let size = UVec2::from(layout.islands[member].texels) / map.reduction;
            Painter::new(&layout.members[member].look.inputs[input], size, peaks[input], look.remainder.alpha_mode())
        };
        if let Some(background) = map.background {
            canvas.clear(&painter(background)?);
        }
        for (member, islands) in layout.islands.iter().enumerate() {
            canvas.copy(&painter(member)?, islands);
        }
    }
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

/// One input of one member, decoded.
struct Painter<'a> {
    input: &'a Input,
    pixels: Option<Pixels>,
    /// This is the member's factor, relative to that of the merged material.
    factor: Vec4,
    channels: [bool; 4],
}

impl<'a> Painter<'a> {
    /// An image that is larger than `max_size` is shrunk to it.
    fn new(input: &'a Input, max_size: UVec2, peak: Vec4, alpha_mode: AlphaMode) -> Result<Self> {
        let pixels = input.image.as_ref().map(|image| -> Result<Pixels> {
            let pixels = decode(&image.bytes).map_err(|error| image_error(&image.description, error))?;
            let size = UVec2::from(pixels.size()).min(max_size).max(UVec2::ONE).to_array();
            Ok(if size == pixels.size() { pixels } else { shrink(&pixels, size, &image.usage, 0.0) })
        });
        let mut channels =
            [0, 1, 2, 3].map(|channel| input.slot.channel_groups.iter().any(|group| group.channels.contains(&channel)));
        channels[3] &= !input.slot.is_opacity || alpha_mode != AlphaMode::Opaque;
        Ok(Self { input, pixels: pixels.transpose()?, factor: input.factor_relative_to(peak), channels })
    }

    /// Writes the channels of the input. `locate` takes the size of its image, and returns the position in that.
    fn paint(&self, texel: &mut [u8; 4], locate: impl Fn(Vec2) -> Vec2) {
        let Input { slot, image, amount, .. } = self.input;
        let value = self.pixels.as_ref().zip(image.as_ref()).map_or(Vec4::ONE, |(pixels, image)| {
            let value = filtered(pixels, locate(UVec2::from(pixels.size()).as_vec2()), &image.usage);
            match slot.class {
                _ if *amount == 1.0 => value,
                TextureClass::Normal => {
                    let normal = value.truncate() * 2.0 - 1.0;
                    let scaled = (normal * *amount).with_z(normal.z);
                    // Viewers normalize after filtering, so a short normal stays short, and the mip levels stay the same.
                    (scaled.clamp_length_max(1.0) * 0.5 + 0.5).extend(1.0)
                }
                _ => 1.0 + (value - 1.0) * *amount,
            }
        });
        let bytes = to_texel(value * self.factor, slot.class);
        (0..4).filter(|&channel| self.channels[channel]).for_each(|channel| texel[channel] = bytes[channel]);
    }
}

struct Canvas<'a> {
    map: &'a Map,
    texels: Vec<[u8; 4]>,
    is_covered: Vec<bool>,
}

impl<'a> Canvas<'a> {
    fn new(map: &'a Map) -> Self {
        let count = map.size().element_product() as usize;
        Self { map, texels: vec![[u8::MAX; 4]; count], is_covered: vec![map.background.is_some(); count] }
    }

    fn clear(&mut self, painter: &Painter) {
        self.texels.iter_mut().for_each(|texel| painter.paint(texel, |_| Vec2::ZERO));
    }

    /// Copies the cells of some islands. A texel of the source that has the size of one here is copied unfiltered.
    fn copy(&mut self, painter: &Painter, islands: &Islands) {
        let reduction = self.map.reduction as i32;
        let side = islands.cell as i32 / reduction;
        let size = self.map.size().as_ivec2();
        let first = self.map.window[0].as_ivec2() / reduction;
        let texels = UVec2::from(islands.texels).as_vec2() / reduction as f32;
        let mut rows = vec![Vec::new(); (size.y / side) as usize];
        for (row, cells, island) in &islands.runs {
            let shift = islands.offsets[*island] * side - first;
            let columns = (cells.start * side + shift.x).max(0)..(cells.end * side + shift.x).min(size.x);
            rows.get_mut((row + shift.y / side) as usize)
                .into_iter()
                .for_each(|runs| runs.push((columns.clone(), shift)));
        }
        let band = (size.x * side) as usize;
        let bands = self.texels.par_chunks_mut(band).zip(self.is_covered.par_chunks_mut(band)).zip(rows).enumerate();
        bands.for_each(|(band, ((bytes, is_covered), runs))| {
            for (y, (columns, shift)) in runs.iter().flat_map(|run| (0..side).map(move |y| (y, run))) {
                for x in columns.clone() {
                    let centre = (IVec2::new(x, band as i32 * side + y) - *shift).as_vec2() + 0.5;
                    let at = (y * size.x + x) as usize;
                    painter.paint(&mut bytes[at], |own| centre * (own / texels));
                    is_covered[at] = true;
                }
            }
        });
    }
}
