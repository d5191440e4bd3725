//! Vertex colours, which an OBJ stores as sRGB and glTF as linear light.

use rayon::prelude::*;

use super::statements::Vertices;

/// Marks a vertex without a colour. It is not NaN, which a file may hold and which is repaired with a warning.
pub(super) const NO_COLOR: [f32; 4] = [f32::MIN; 4];
/// A channel this large shows that colours range from 0 to 255, and not from 0 to 1.
const MIN_BYTE_SCALE_PEAK: f32 = 16.0;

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
            *color = [red, green, blue, u8::MAX].map(|byte| f32::from(byte) / 255.0);
        }
    }
    colors.par_iter_mut().with_min_len(1 << 12).for_each(|color| match *color {
        NO_COLOR => *color = [1.0; 4],
        _ => color[..3].iter_mut().for_each(|value| *value = linear_from_srgb(*value)),
    });
}

/// Scanners often write colours from 0 to 255.
fn scale_bytes(colors: &mut [[f32; 4]]) {
    let given = || colors.iter().filter(|&&color| color != NO_COLOR);
    let channels = || given().flat_map(|color| &color[..3]).copied().filter(|value| value.is_finite());
    let peak = channels().fold(0.0, f32::max);
    let are_bytes =
        peak > 1.0 && peak <= 255.0 && (peak >= MIN_BYTE_SCALE_PEAK || channels().all(|value| value.fract() == 0.0));
    for color in colors.iter_mut().filter(|color| are_bytes && **color != NO_COLOR) {
        let scaled = if color[3] > 1.0 { 4 } else { 3 };
        color[..scaled].iter_mut().for_each(|value| *value /= 255.0);
    }
}

/// The power is correctly rounded, so the result is the same on any system.
fn linear_from_srgb(value: f32) -> f32 {
    if value > 0.04045 { pxfm::f_powf(((f64::from(value) + 0.055) / 1.055) as f32, 2.4) } else { value / 12.92 }
}
