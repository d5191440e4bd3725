//! An alpha channel, and how a GPU samples it.
//!
//! Places are in texels, with the centres of texels at whole numbers.

use std::ops::Range;

use glam::{DVec2, IVec2, Vec2};

use super::sides::Sides;
use super::threshold::Threshold;
use crate::simd;

/// What lies beyond the edge of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// Its mirror image.
    Mirror,
    /// The texels of the edge.
    Clamp,
}

impl Wrap {
    fn texel(self, at: i32, size: i32) -> usize {
        (match self {
            Self::Repeat => at.rem_euclid(size),
            Self::Mirror => at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size)),
            Self::Clamp => at.clamp(0, size - 1),
        }) as usize
    }

    /// The texels from `low` to `high` inclusive, as two ranges of which the second may be empty.
    fn texels(self, low: i32, high: i32, size: i32) -> [Range<usize>; 2] {
        let [first, last] = [low, high].map(|at| self.texel(at, size));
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

/// The largest mip level of an alpha channel, with its alpha test. It repeats and is filtered bilinearly unless told
/// otherwise. Making one reads every texel, so keep it for all the meshes that use it.
#[derive(Clone, Debug)]
pub struct AlphaTexture<'a> {
    bytes: &'a [u8],
    size: IVec2,
    /// The bytes from one texel to the next, and from one row to the next.
    steps: [usize; 2],
    /// On the scale of a texel.
    cutoff: f32,
    wrap: [Wrap; 2],
    pub(super) is_nearest: bool,
    sides: Sides,
}

impl<'a> AlphaTexture<'a> {
    /// The most texels in a row or a column.
    pub const MAX_SIDE: u32 = 1 << 16;

    /// From a byte for each texel, row by row. A place is opaque where its alpha, from 0 to 1, is at least `cutoff`.
    ///
    /// # Panics
    /// As [`strided`](Self::strided) does.
    pub fn new(alphas: &'a [u8], size: [u32; 2], cutoff: f32) -> Self {
        Self::strided(alphas, size, 1, size[0] as usize, cutoff)
    }

    /// From the last channel of each texel.
    ///
    /// # Panics
    /// As [`strided`](Self::strided) does.
    pub fn from_rgba(texels: &'a [[u8; 4]], size: [u32; 2], cutoff: f32) -> Self {
        Self::strided(texels.as_flattened().get(3..).unwrap_or_default(), size, 4, size[0] as usize * 4, cutoff)
    }

    /// From bytes that are `stride` apart, in rows that are `pitch` apart.
    ///
    /// # Panics
    /// If a side is not from 1 to [`MAX_SIDE`](Self::MAX_SIDE), `stride` is zero, `bytes` is too short, or `cutoff` is
    /// NaN.
    pub fn strided(bytes: &'a [u8], size: [u32; 2], stride: usize, pitch: usize, cutoff: f32) -> Self {
        assert!(size.iter().all(|side| (1..=Self::MAX_SIDE).contains(side)), "a side has 1 to 65,536 texels");
        let [width, height] = size.map(|side| side as usize);
        let last = (width - 1).saturating_mul(stride).saturating_add((height - 1).saturating_mul(pitch));
        assert!(stride > 0 && last < bytes.len(), "the bytes must hold every texel");
        assert!(!cutoff.is_nan(), "the cutoff must be a number");
        let cutoff = (cutoff * 255.0).clamp(-1.0, 256.0);
        let test_row = |y: usize, words: &mut [u64]| {
            if cutoff <= 255.0 {
                simd::run(Threshold { row: &bytes[y * pitch..], width, stride, least: cutoff.ceil() as u8, words });
            }
        };
        let sides = Sides::new([width, height], test_row);
        let size = IVec2::new(width as i32, height as i32);
        Self { bytes, size, steps: [stride, pitch], cutoff, wrap: [Wrap::Repeat; 2], is_nearest: false, sides }
    }

    /// Sets what lies beyond the edges, along `u` and along `v`.
    #[must_use]
    pub fn with_wrap(self, wrap: [Wrap; 2]) -> Self {
        Self { wrap, ..self }
    }

    /// Samples the nearest texel alone.
    #[must_use]
    pub fn with_nearest_filter(self) -> Self {
        Self { is_nearest: true, ..self }
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        self.size.as_uvec2().into()
    }

    /// The places of some UVs, moved by whole periods to where floats are precise.
    pub(super) fn places(&self, uvs: [[f32; 2]; 3]) -> [Vec2; 3] {
        let periods = |axis: usize| if self.wrap[axis] == Wrap::Clamp { 0 } else { uvs[0][axis] as i32 & !1 };
        let origin = DVec2::new(periods(0).into(), periods(1).into());
        uvs.map(|uv| ((Vec2::from(uv).as_dvec2() - origin) * self.size.as_dvec2() - 0.5).as_vec2())
    }

    /// The sides of the cutoff that the texels from `low` to `high` inclusive are on.
    #[inline]
    pub(super) fn sides(&self, low: IVec2, high: IVec2) -> u8 {
        if (low.x | low.y) >= 0 && high.cmplt(self.size).all() {
            return self.sides.within(low.x as usize..high.x as usize + 1, low.y as usize..high.y as usize + 1);
        }
        self.wrapped_sides(low, high)
    }

    fn wrapped_sides(&self, low: IVec2, high: IVec2) -> u8 {
        let [columns, rows] = [0, 1].map(|axis| self.wrap[axis].texels(low[axis], high[axis], self.size[axis]));
        let mut found = 0;
        for xs in columns.into_iter().filter(|xs| !xs.is_empty()) {
            rows.iter().filter(|ys| !ys.is_empty()).for_each(|ys| found |= self.sides.within(xs.clone(), ys.clone()));
        }
        found
    }

    /// How far the four texels from `low` are above the cutoff, row by row.
    #[inline(always)]
    pub(super) fn cell(&self, low: IVec2) -> [f32; 4] {
        let [[left, right], [top, bottom]] = match (low.x | low.y) >= 0 && (low + 1).cmplt(self.size).all() {
            true => [low.x, low.y].map(|at| [at as usize, at as usize + 1]),
            false => [0, 1].map(|axis| [0, 1].map(|step| self.wrap[axis].texel(low[axis] + step, self.size[axis]))),
        };
        let excess = |x: usize, y: usize| f32::from(self.bytes[x * self.steps[0] + y * self.steps[1]]) - self.cutoff;
        [excess(left, top), excess(right, top), excess(left, bottom), excess(right, bottom)]
    }

    /// The most that alpha can be from the cutoff on both sides.
    pub(super) fn leeway(&self) -> f32 {
        self.cutoff.min(255.0 - self.cutoff).max(0.0)
    }

    /// How far the filtered alpha is above the cutoff.
    #[inline(always)]
    pub(super) fn sample(&self, place: Vec2) -> f32 {
        if self.is_nearest {
            return self.cell(floor(place + 0.5))[0];
        }
        let low = floor(place);
        bilinear(self.cell(low), place - low.as_vec2())
    }
}

#[inline]
pub(super) fn bilinear([a, b, c, d]: [f32; 4], at: Vec2) -> f32 {
    let top = a + (b - a) * at.x;
    let bottom = c + (d - c) * at.x;
    top + (bottom - top) * at.y
}

/// Without a call into the maths library, which older x86 processors would need.
#[inline]
pub(super) fn floor(place: Vec2) -> IVec2 {
    let whole = place.as_ivec2();
    whole - IVec2::from(whole.as_vec2().cmpgt(place))
}
