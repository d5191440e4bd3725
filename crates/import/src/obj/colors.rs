//! The vertex colours of an OBJ.

use rayon::prelude::*;

use super::definitions::Vertices;
use crate::geometry::CHUNK;
use crate::geometry::colors::{are_bytes, from_bytes, linear_from_srgb};

/// Marks a vertex without a colour. It is not NaN, which a file may hold and which is repaired with a warning.
pub(super) const NO_COLOR: [f32; 4] = [f32::MIN; 4];

/// This holds ZBrush's `#MRGB` comments. A block has a mask, red, green and blue byte for each preceding vertex.
#[derive(Default)]
pub(super) struct Polypaint {
    /// Each block is paired with the number of vertices that precede it in the file.
    blocks: Vec<(usize, Vec<[u8; 3]>)>,
}

impl Polypaint {
    /// Reads the digits of one comment.
    pub(super) fn read(&mut self, digits: &str, vertices_before: usize) {
        let color = |digits: &[u8; 8]| {
            let [_mask, rgb @ ..] = u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?.to_be_bytes();
            Some(rgb)
        };
        let groups = digits.split_ascii_whitespace().flat_map(|word| word.as_bytes().as_chunks().0);
        self.extend(vertices_before, groups.map_while(color).collect());
    }

    /// Adds the comments of the next piece of the file.
    pub(super) fn append(&mut self, later: Self) {
        later.blocks.into_iter().for_each(|(vertices_before, colors)| self.extend(vertices_before, colors));
    }

    fn extend(&mut self, vertices_before: usize, colors: Vec<[u8; 3]>) {
        match self.blocks.last_mut() {
            Some((last, block)) if *last == vertices_before => block.extend(colors),
            _ if colors.is_empty() => {}
            _ => self.blocks.push((vertices_before, colors)),
        }
    }
}

/// Gives each vertex its colour in linear light, if any vertex has one. A vertex without a colour is white.
pub(super) fn finish(vertices: &mut Vertices, polypaint: Polypaint) {
    let colors = &mut vertices.colors;
    scale_bytes(colors);
    for (vertices_before, block) in polypaint.blocks {
        colors.resize(vertices.positions.len(), NO_COLOR);
        let first = vertices_before.saturating_sub(block.len());
        for (color, [red, green, blue]) in colors[first..].iter_mut().zip(block) {
            *color = from_bytes([red, green, blue, u8::MAX]);
        }
    }
    colors.par_iter_mut().with_min_len(CHUNK).for_each(|color| {
        *color = if *color == NO_COLOR { [1.0; 4] } else { linear_from_srgb(*color) };
    });
}

fn scale_bytes(colors: &mut [[f32; 4]]) {
    let are_bytes = are_bytes(colors.iter().filter(|&&color| color != NO_COLOR));
    for color in colors.iter_mut().filter(|color| are_bytes && **color != NO_COLOR) {
        let scaled = if color[3] > 1.0 { 4 } else { 3 };
        color[..scaled].iter_mut().for_each(|value| *value /= 255.0);
    }
}
