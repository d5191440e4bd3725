//! Runs the alpha test on a row of texels.

use crate::simd::{Simd, Task};

/// Sets a bit for each texel whose alpha is at least `min_alpha`.
pub(super) struct Threshold<'a> {
    /// The slice starts at the row's first texel, and may extend past its last.
    pub(super) row: &'a [u8],
    pub(super) width: usize,
    pub(super) stride: usize,
    pub(super) min_alpha: u8,
    pub(super) words: &'a mut [u64],
}

impl Threshold<'_> {
    fn finish_from(self, first: usize) {
        for (i, word) in self.words.iter_mut().enumerate().skip(first) {
            let texels = i * 64..self.width.min(i * 64 + 64);
            *word = texels.rfold(0, |bits, x| bits << 1 | u64::from(self.row[x * self.stride] >= self.min_alpha));
        }
    }
}

impl Task for Threshold<'_> {
    type Output = ();

    fn scalar(self) {
        self.finish_from(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        if !matches!(self.stride, 1 | 4) {
            return self.scalar();
        }
        let min_alpha = simd.splat(i32::from_le_bytes([self.min_alpha; 4]));
        let mut done = 0;
        for (word, texels) in self.words.iter_mut().zip(self.row.chunks_exact(64 * self.stride)) {
            *word = 0;
            for (part, bytes) in texels.chunks_exact(S::BYTES * self.stride).enumerate() {
                let mut alphas = simd.load(bytes);
                if self.stride == 4 {
                    let b = &bytes[S::BYTES..];
                    let c = &bytes[2 * S::BYTES..];
                    let d = &bytes[3 * S::BYTES..];
                    alphas = simd.split_bytes([alphas, simd.load(b), simd.load(c), simd.load(d)])[0];
                }
                *word |= u64::from(simd.bitmask(simd.equal_u8(simd.min_u8(alphas, min_alpha), min_alpha)))
                    << (part * S::BYTES);
            }
            done += 1;
        }
        self.finish_from(done);
    }
}
