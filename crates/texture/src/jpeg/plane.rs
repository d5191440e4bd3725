//! The samples of one component.

use std::array::from_fn;

use rayon::prelude::*;

use super::dct::Samples;

/// Samples, row by row. They are level-shifted, so a decoder clamps them to [`Plane::RANGE`].
pub(super) struct Plane {
    pub(super) size: [usize; 2],
    pub(super) samples: Vec<f32>,
}

impl Plane {
    pub(super) const RANGE: [f32; 2] = [-128.0, 127.0];

    /// Creates a plane in parallel. `fill` is given the index and the samples of each strip of `height` rows.
    pub(super) fn from_strips(size: [usize; 2], height: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Self {
        let mut samples = vec![0.0; size[0] * size[1]];
        samples.par_chunks_mut(height * size[0]).enumerate().for_each(|(index, strip)| fill(index, strip));
        Self { size, samples }
    }

    /// Returns the number of columns and rows of blocks.
    pub(super) fn blocks(&self) -> [usize; 2] {
        self.size.map(|side| side.div_ceil(8))
    }

    /// Returns a row. The last one repeats below the plane.
    pub(super) fn row(&self, y: usize) -> &[f32] {
        &self.samples[y.min(self.size[1] - 1) * self.size[0]..][..self.size[0]]
    }

    /// Adds `factor` times the difference between `decoded` and `wanted`.
    pub(super) fn add_error(&mut self, factor: f32, decoded: &Self, wanted: &Self) {
        self.samples.par_chunks_mut(self.size[0]).enumerate().for_each(|(y, row)| {
            let errors = decoded.row(y).iter().zip(wanted.row(y)).map(|(decoded, wanted)| decoded - wanted);
            row.iter_mut().zip(errors).for_each(|(sample, error)| *sample += factor * error);
        });
    }

    /// Returns the block in a column and a row of blocks.
    pub(super) fn block(&self, [column, row]: [usize; 2]) -> Samples {
        read_block(&self.samples[8 * row * self.size[0]..], self.size[0], column)
    }
}

/// Returns a block from the first eight rows of `strip`. The last sample of a row or a column repeats to fill it.
pub(super) fn read_block(strip: &[f32], width: usize, column: usize) -> Samples {
    let mut block = [[0.0; 8]; 8];
    let mut start = 0;
    for samples in &mut block {
        let row = &strip[start + 8 * column..start + width];
        *samples = row.first_chunk().copied().unwrap_or_else(|| from_fn(|x| row[x.min(row.len() - 1)]));
        start = (start + width).min(strip.len() - width);
    }
    block
}

/// Writes the part of a block that lies within `strip`.
pub(super) fn write_block(strip: &mut [f32], width: usize, column: usize, block: &Samples) {
    for (y, samples) in block.iter().enumerate() {
        let Some(row) = strip.get_mut(y * width + 8 * column..(y + 1) * width) else { break };
        match row.first_chunk_mut() {
            Some(whole) => *whole = *samples,
            None => row.copy_from_slice(&samples[..row.len()]),
        }
    }
}
