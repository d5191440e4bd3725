//! An alpha channel, sampled as a GPU samples it.
//!
//! Positions are in texels, with texel centres at integer coordinates.

use std::ops::Range;

use glam::{DVec2, IVec2, Vec2};

use super::coverage::Coverage;
use super::threshold::Threshold;
use crate::simd;

/// The wrap mode, which decides what is sampled beyond the edge of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// The texture repeats.
    #[default]
    Repeat,
    /// The texture repeats with every other copy mirrored.
    Mirror,
    /// The edge texels extend outwards.
    Clamp,
}

impl Wrap {
    fn texel(self, coordinate: i32, size: i32) -> usize {
        (match self {
            Self::Repeat => coordinate.rem_euclid(size),
            Self::Mirror => coordinate.rem_euclid(2 * size).min((-1 - coordinate).rem_euclid(2 * size)),
            Self::Clamp => coordinate.clamp(0, size - 1),
        }) as usize
    }

    /// Returns the texels from `low` to `high` inclusive as two ranges, of which the second may be empty.
    fn texels(self, low: i32, high: i32, size: i32) -> [Range<usize>; 2] {
        let [first, last] = [low, high].map(|coordinate| self.texel(coordinate, size));
        let end = size as usize;
        let tile = low.div_euclid(size);
        let tiles = high.div_euclid(size) - low.div_euclid(size);
        match (self, tiles) {
            (Self::Clamp, _) | (_, 0) => [first.min(last)..first.max(last) + 1, 0..0],
            (Self::Repeat, 1) => [first..end, 0..last + 1],
            (Self::Mirror, 1) if tile % 2 == 0 => [first.min(last)..end, 0..0],
            (Self::Mirror, 1) => [0..first.max(last) + 1, 0..0],
            _ => [0..end, 0..0],
        }
    }
}

/// The largest mip level of an alpha channel, together with its alpha test. By default it repeats and is filtered
/// bilinearly. Creating one reads every texel, so reuse it for all meshes that sample it.
#[derive(Clone, Debug)]
pub struct AlphaTexture<'a> {
    bytes: &'a [u8],
    size: IVec2,
    /// These are the byte strides between texels and between rows.
    steps: [usize; 2],
    /// The cutoff is scaled to the 0 to 255 range of a texel.
    cutoff: f32,
    wrap: [Wrap; 2],
    pub(super) is_nearest: bool,
    coverage: Coverage,
}

impl<'a> AlphaTexture<'a> {
    /// The largest width or height of a texture, in texels.
    pub const MAX_SIDE: u32 = 1 << 16;

    /// Creates a texture from one byte per texel, row by row. A point is opaque if its alpha, from 0 to 1, is at least
    /// `cutoff`.
    ///
    /// # Panics
    /// Panics in the same cases as [`strided`](Self::strided).
    pub fn new(alphas: &'a [u8], size: [u32; 2], cutoff: f32) -> Self {
        Self::strided(alphas, size, 1, size[0] as usize, cutoff)
    }

    /// Creates a texture from the alpha channel of RGBA texels.
    ///
    /// # Panics
    /// Panics in the same cases as [`strided`](Self::strided).
    pub fn from_rgba(texels: &'a [[u8; 4]], size: [u32; 2], cutoff: f32) -> Self {
        Self::strided(texels.as_flattened().get(3..).unwrap_or_default(), size, 4, size[0] as usize * 4, cutoff)
    }

    /// Creates a texture from alpha values that are `stride` bytes apart, in rows that are `pitch` bytes apart.
    ///
    /// # Panics
    /// Panics if a side is not from 1 to [`MAX_SIDE`](Self::MAX_SIDE), `stride` is zero, `bytes` is too short, or
    /// `cutoff` is NaN.
    pub fn strided(bytes: &'a [u8], size: [u32; 2], stride: usize, pitch: usize, cutoff: f32) -> Self {
        assert!(size.iter().all(|side| (1..=Self::MAX_SIDE).contains(side)), "a side has 1 to 65,536 texels");
        let [width, height] = size.map(|side| side as usize);
        let last = (width - 1).saturating_mul(stride).saturating_add((height - 1).saturating_mul(pitch));
        assert!(stride > 0 && last < bytes.len(), "the bytes must hold every texel");
        assert!(!cutoff.is_nan(), "the cutoff must be a number");
        let cutoff = (cutoff * 255.0).clamp(-1.0, 256.0);
        let test_row = |y: usize, words: &mut [u64]| {
            if cutoff <= 255.0 {
                simd::run(Threshold { row: &bytes[y * pitch..], width, stride, min_alpha: cutoff.ceil() as u8, words });
            }
        };
        let coverage = Coverage::new([width, height], test_row);
        let size = IVec2::new(width as i32, height as i32);
        Self { bytes, size, steps: [stride, pitch], cutoff, wrap: [Wrap::Repeat; 2], is_nearest: false, coverage }
    }

    /// Sets the wrap modes along `u` and `v`.
    #[must_use]
    pub fn with_wrap(self, wrap: [Wrap; 2]) -> Self {
        Self { wrap, ..self }
    }

    /// Selects nearest-texel filtering instead of bilinear filtering.
    #[must_use]
    pub fn with_nearest_filter(self) -> Self {
        Self { is_nearest: true, ..self }
    }

    /// Returns the width and height in texels.
    pub fn size(&self) -> [u32; 2] {
        self.size.as_uvec2().into()
    }

    /// Converts UVs to texel positions, shifted by whole periods to where floats are precise.
    pub(super) fn texel_positions(&self, uvs: [[f32; 2]; 3]) -> [Vec2; 3] {
        let periods = |axis: usize| if self.wrap[axis] == Wrap::Clamp { 0 } else { uvs[0][axis] as i32 & !1 };
        let origin = DVec2::new(periods(0).into(), periods(1).into());
        uvs.map(|uv| ((Vec2::from(uv).as_dvec2() - origin) * self.size.as_dvec2() - 0.5).as_vec2())
    }

    /// Returns the coverage flags of the texels from `low` to `high` inclusive.
    #[inline]
    pub(super) fn coverage(&self, low: IVec2, high: IVec2) -> u8 {
        if (low.x | low.y) >= 0 && high.cmplt(self.size).all() {
            return self.coverage.within(low.x as usize..high.x as usize + 1, low.y as usize..high.y as usize + 1);
        }
        self.wrapped_coverage(low, high)
    }

    fn wrapped_coverage(&self, low: IVec2, high: IVec2) -> u8 {
        let [columns, rows] = [0, 1].map(|axis| self.wrap[axis].texels(low[axis], high[axis], self.size[axis]));
        let mut flags = 0;
        for xs in columns.into_iter().filter(|xs| !xs.is_empty()) {
            rows.iter()
                .filter(|ys| !ys.is_empty())
                .for_each(|ys| flags |= self.coverage.within(xs.clone(), ys.clone()));
        }
        flags
    }

    /// Returns the alpha minus the cutoff of the 2×2 texels at `low`, row by row.
    #[inline(always)]
    pub(super) fn cell(&self, low: IVec2) -> [f32; 4] {
        let [[left, right], [top, bottom]] = match (low.x | low.y) >= 0 && (low + 1).cmplt(self.size).all() {
            true => [low.x, low.y].map(|coordinate| [coordinate as usize, coordinate as usize + 1]),
            false => [0, 1].map(|axis| [0, 1].map(|step| self.wrap[axis].texel(low[axis] + step, self.size[axis]))),
        };
        let excess = |x: usize, y: usize| f32::from(self.bytes[x * self.steps[0] + y * self.steps[1]]) - self.cutoff;
        [excess(left, top), excess(right, top), excess(left, bottom), excess(right, bottom)]
    }

    /// Returns the distance from the cutoff to the nearer end of the alpha range.
    pub(super) fn cutoff_margin(&self) -> f32 {
        self.cutoff.min(255.0 - self.cutoff).max(0.0)
    }

    /// Returns the filtered alpha minus the cutoff.
    #[inline(always)]
    pub(super) fn sample(&self, position: Vec2) -> f32 {
        if self.is_nearest {
            return self.cell(floor(position + 0.5))[0];
        }
        let low = floor(position);
        bilinear(self.cell(low), position - low.as_vec2())
    }
}

#[inline]
pub(super) fn bilinear([a, b, c, d]: [f32; 4], fraction: Vec2) -> f32 {
    let top = a + (b - a) * fraction.x;
    let bottom = c + (d - c) * fraction.x;
    top + (bottom - top) * fraction.y
}

/// Rounds down without a call into the maths library, which older x86 processors would need.
#[inline]
pub(super) fn floor(position: Vec2) -> IVec2 {
    let truncated = position.as_ivec2();
    truncated - IVec2::from(truncated.as_vec2().cmpgt(position))
}
