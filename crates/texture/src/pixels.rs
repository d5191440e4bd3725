//! A decoded image in memory.

use std::ops::Range;

use crate::Importance;

/// The PSNR, in decibels, that [`Pixels::psnr`] returns for identical images, because a report cannot hold infinity. No
/// other result is higher.
pub const EXACT_PSNR: f64 = 100.0;

/// An 8-bit RGBA image with at least one texel, stored row by row from the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pixels {
    size: [u32; 2],
    texels: Vec<[u8; 4]>,
}

impl Pixels {
    /// Creates an image of `size`, which is its width and height in texels.
    ///
    /// # Panics
    ///
    /// Panics if the width or the height is zero, or if the number of texels is not their product.
    pub fn new(size: [u32; 2], texels: Vec<[u8; 4]>) -> Self {
        assert!(!texels.is_empty() && texels.len() == size[0] as usize * size[1] as usize, "texels for {size:?}");
        Self { size, texels }
    }

    /// Returns the width and the height in texels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Returns the texels, row by row from the top.
    pub fn texels(&self) -> &[[u8; 4]] {
        &self.texels
    }

    /// Returns the minimum and the maximum of each channel.
    pub fn bounds(&self) -> [[u8; 4]; 2] {
        // The compiler vectorizes this loop over sixteen texels at a time.
        let (chunks, rest) = self.bytes().as_chunks::<64>();
        let mut min = [u8::MAX; 64];
        let mut max = [0; 64];
        for chunk in chunks.iter().map(|chunk| &chunk[..]).chain([rest]) {
            for ((min, max), &value) in min.iter_mut().zip(&mut max).zip(chunk) {
                *min = value.min(*min);
                *max = value.max(*max);
            }
        }
        let reduce = |lanes: [u8; 64], combine: fn(u8, u8) -> u8| {
            std::array::from_fn(|channel| lanes[channel..].iter().step_by(4).copied().fold(lanes[channel], combine))
        };
        [reduce(min, u8::min), reduce(max, u8::max)]
    }

    /// Returns the peak signal-to-noise ratio against `other`, in decibels, over the RGBA `channels` that are set.
    ///
    /// # Panics
    ///
    /// Panics if the two images differ in size.
    pub fn psnr(&self, other: &Self, channels: [bool; 4]) -> f64 {
        self.sampled_psnr(other, channels, &Importance::default())
    }

    /// Returns the [`Pixels::psnr`] of the texels that `importance` calls sampled, which all count alike.
    pub(crate) fn sampled_psnr(&self, other: &Self, channels: [bool; 4], importance: &Importance) -> f64 {
        assert_eq!(self.size, other.size);
        let mask = importance.sampled(self.size);
        let mut squared_errors = [0u64; 4];
        let mut count = 0;
        for ((a, b), _) in self.texels.iter().zip(&other.texels).zip(mask.flags()).filter(|(_, counts)| **counts) {
            count += 1;
            (0..4).for_each(|i| squared_errors[i] += u64::from(a[i].abs_diff(b[i])).pow(2));
        }
        let counted: Vec<u64> = (0..4).filter(|&i| channels[i]).map(|i| squared_errors[i]).collect();
        let mean = counted.iter().sum::<u64>() as f64 / (counted.len() * count) as f64;
        (10.0 * libm::log10(255.0 * 255.0 / mean)).min(EXACT_PSNR)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.texels.as_flattened()
    }

    pub(crate) fn row(&self, y: usize) -> &[[u8; 4]] {
        &self.texels[y * self.size[0] as usize..][..self.size[0] as usize]
    }

    /// Returns a copy of some rows.
    pub(crate) fn rows(&self, rows: Range<usize>) -> Self {
        let width = self.size[0] as usize;
        Self::new([self.size[0], rows.len() as u32], self.texels[rows.start * width..rows.end * width].to_vec())
    }

    pub(crate) fn texels_mut(&mut self) -> &mut [[u8; 4]] {
        &mut self.texels
    }

    pub(crate) fn is_opaque(&self) -> bool {
        // Without an early exit, the compiler vectorizes this.
        let common_bits = self.texels.iter().fold(u32::MAX, |bits, &texel| bits & u32::from_ne_bytes(texel));
        common_bits.to_ne_bytes()[3] == u8::MAX
    }

    /// Returns the texel at `x` and `y` of the bilinear enlargement to twice the size. Edges are clamped.
    #[inline]
    pub(crate) fn doubled_at(&self, x: usize, y: usize) -> [u8; 4] {
        let nearest_two = |position: usize, side: u32| {
            [position / 2, if position.is_multiple_of(2) { (position / 2).saturating_sub(1) } else { position / 2 + 1 }]
                .map(|texel| texel.min(side as usize - 1))
        };
        let [near, far] = nearest_two(x, self.size[0]);
        let [near_row, far_row] = nearest_two(y, self.size[1]).map(|y| [self.row(y)[near], self.row(y)[far]]);
        let mix = |[near, far]: [[u8; 4]; 2]| 3 * widened(near) + widened(far);
        narrowed((3 * mix(near_row) + mix(far_row) + widened([8; 4])) >> 4)
    }

    pub(crate) fn flip(&mut self) {
        let mut rows = self.texels.chunks_exact_mut(self.size[0] as usize);
        while let (Some(top), Some(bottom)) = (rows.next(), rows.next_back()) {
            top.swap_with_slice(bottom);
        }
    }

    /// Returns whether at most `limit` texels differ from both their left and their upper neighbour. A lossless codec
    /// spends nearly all its bytes on such texels.
    pub fn has_at_most_details(&self, limit: usize) -> bool {
        let mut count = 0;
        self.details_by_row().all(|details| {
            count += details;
            count <= limit
        })
    }

    /// Counts the texels of each row that differ from both their left and their upper neighbour.
    pub(crate) fn details_by_row(&self) -> impl Iterator<Item = usize> {
        (0..self.size[1] as usize).map(|y| {
            let above = y.checked_sub(1).map(|y| self.row(y));
            let changes = (1..).zip(self.row(y).array_windows()).filter(|(_, [left, texel])| left != texel);
            changes.filter(|&(x, [_, texel])| above.is_none_or(|above| above[x] != *texel)).count()
        })
    }

    /// Returns whether the image has at most `limit` distinct RGBA values.
    pub fn has_at_most_colors(&self, limit: usize) -> bool {
        let mut seen = Vec::new();
        self.texels.chunk_by(|a, b| a == b).all(|run| {
            let color = u32::from_ne_bytes(run[0]);
            if let Err(position) = seen.binary_search(&color) {
                seen.insert(position, color);
            }
            seen.len() <= limit
        })
    }
}

/// Gives each channel 16 bits of a word, so that one operation sums all four.
#[inline]
fn widened(texel: [u8; 4]) -> u64 {
    let word = u64::from(u32::from_ne_bytes(texel));
    (word | word << 24) & 0x00ff_00ff_00ff_00ff
}

/// Returns the low byte of each channel of a [`widened`] texel.
#[inline]
fn narrowed(channels: u64) -> [u8; 4] {
    let bytes = channels & 0x00ff_00ff_00ff_00ff;
    ((bytes | bytes >> 24) as u32).to_ne_bytes()
}

/// Returns the rounded mean of four texels.
#[inline]
pub(crate) fn mean_of_four(texels: [[u8; 4]; 4]) -> [u8; 4] {
    narrowed((texels.into_iter().map(widened).sum::<u64>() + widened([2; 4])) >> 2)
}
