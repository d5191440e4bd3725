//! Copies the islands of a page into one of its images.

use glam::{IVec2, UVec2, Vec2, Vec4};
use gltfpack_document::extensions::TextureClass;
use gltfpack_document::{AlphaMode, Result};
use gltfpack_texture::{Pixels, decode, shrink};
use rayon::prelude::*;

use super::layout::{Layout, Map};
use super::look::Input;
use crate::analysis::{filtered, image_error};
use crate::options::Islands;
use crate::passes::textures::to_texel;

/// The texels of one image, of which only some belong to an island.
pub(super) struct Canvas<'a> {
    map: &'a Map,
    pub(super) texels: Vec<[u8; 4]>,
    pub(super) is_covered: Vec<bool>,
}

impl<'a> Canvas<'a> {
    /// Paints an image of a material with these [`Layout::peaks`].
    pub(super) fn paint(layout: &Layout, map: &'a Map, peaks: &[Vec4]) -> Result<Self> {
        let count = map.size().element_product() as usize;
        let mut canvas =
            Self { map, texels: vec![[u8::MAX; 4]; count], is_covered: vec![map.background.is_some(); count] };
        let alpha_mode = layout.members[0].look.remainder.alpha_mode();
        for &input in &map.inputs {
            let painter = |member: usize| {
                let size = UVec2::from(layout.islands[member].texels) / map.reduction;
                Painter::new(&layout.members[member].look.inputs[input], size, peaks[input], alpha_mode)
            };
            if let Some(background) = map.background {
                canvas.clear(&painter(background)?);
            }
            for (member, islands) in layout.islands.iter().enumerate() {
                canvas.copy(&painter(member)?, islands);
            }
        }
        Ok(canvas)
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
