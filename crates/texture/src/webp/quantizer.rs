//! Chooses the quantizer steps (sections 9.6 and 14.1) and the loop filter's level for a weight.

use std::array::from_fn;

use super::color::ColorMetric;
use super::tables::{AC_STEPS, DC_STEPS};
use super::weights::Weights;
use crate::basis::lanes::log2;

/// For each [`Kind`], the best step times the square root of its weight. At high rates theory gives 2.94, and these
/// gave the least cost on colour, normal and roughness textures.
const STEP_FACTORS: [f32; 6] = [3.0, 3.45, 3.0, 3.0, 3.3, 4.0];
/// The loop filter's level for each unit of luma's AC step. A stronger filter removes more detail than error.
const FILTER_PER_STEP: f32 = 0.17;

/// The steps of a block's DC coefficient and of its AC coefficients.
#[derive(Clone, Copy)]
pub(super) struct Steps([f32; 2]);

impl Steps {
    #[inline(always)]
    pub(super) fn at(self, position: usize) -> f32 {
        self.0[position.min(1)]
    }
}

/// The six kinds of coefficient that have their own step, in the order of the frame header.
#[derive(Clone, Copy)]
enum Kind {
    LumaAc,
    LumaDc,
    Y2Dc,
    Y2Ac,
    ChromaDc,
    ChromaAc,
}

impl Kind {
    const WITH_DELTA: [Self; 5] = [Self::LumaDc, Self::Y2Dc, Self::Y2Ac, Self::ChromaDc, Self::ChromaAc];

    fn step(self, index: i32) -> f32 {
        let index = index.clamp(0, 127) as usize;
        let (dc, ac) = (DC_STEPS[index], AC_STEPS[index]);
        f32::from(match self {
            Self::LumaAc | Self::ChromaAc => ac,
            Self::LumaDc => dc,
            Self::Y2Dc => 2 * dc,
            Self::Y2Ac => (ac * 155 / 100).max(8),
            Self::ChromaDc => dc.min(132),
        })
    }

    /// Returns the index whose step is nearest to two to the power of `octave`.
    fn index(self, octave: f32) -> i32 {
        (0..127).find(|&index| log2(self.step(index) * self.step(index + 1)) >= 2.0 * octave).unwrap_or(127)
    }
}

/// The best step for each kind of coefficient in a block of weight 1, as a base-2 logarithm.
pub(super) struct IdealSteps([f32; 6]);

impl IdealSteps {
    /// `detail` is the mean over the macroblocks of a measure that runs from 0, if they are flat, to 2.
    pub(super) fn new(metric: &ColorMetric, weights: &Weights, detail: f32) -> Self {
        let [u, v] = metric.chroma;
        // The two planes share their steps, and the heavier one has more levels.
        let chroma = (u * u + v * v) / (u + v).max(1e-6);
        let weights = [
            metric.luma * typical_ac(&weights.luma_frequencies),
            metric.luma * weights.luma_frequencies[0],
            metric.luma * weights.y2_frequencies[0],
            metric.luma * typical_ac(&weights.y2_frequencies),
            chroma * weights.chroma_frequencies[0],
            chroma * typical_ac(&weights.chroma_frequencies),
        ];
        let mut octaves = from_fn(|kind| log2(STEP_FACTORS[kind]) - 0.5 * log2(weights[kind].max(1e-9)));
        // In a smooth image each level predicts many blocks that have none, so finer steps pay.
        for kind in [Kind::LumaAc, Kind::ChromaDc] {
            octaves[kind as usize] += 0.12 * log2(2.0 * detail + 0.1);
        }
        Self(octaves)
    }

    /// Returns the range of shifts, in octaves, outside which the format has no other steps to offer.
    pub(super) fn shifts(&self) -> [f32; 2] {
        let shift = |kind: Kind, index: i32| log2(kind.step(index)) - self.0[kind as usize];
        // The largest delta makes chroma's finest step about two octaves coarser than luma's.
        let finest = shift(Kind::LumaAc, 0);
        [shift(Kind::ChromaAc, 0).clamp(finest - 2.0, finest), shift(Kind::LumaAc, 127) + 1.0]
    }

    fn index(&self, kind: Kind, shift: f32) -> i32 {
        kind.index(self.0[kind as usize] + shift)
    }

    /// Returns the differences from the index of luma AC that suit the other kinds at a `shift`. All segments share
    /// them.
    pub(super) fn deltas(&self, shift: f32) -> [i8; 5] {
        let base = self.index(Kind::LumaAc, shift);
        Kind::WITH_DELTA.map(|kind| (self.index(kind, shift) - base).clamp(-15, 15) as i8)
    }

    /// Returns the quantizer of a segment with a `shift`, in an image whose segments have a `mean` shift.
    pub(super) fn quantizer(&self, shift: f32, mean: f32, deltas: [i8; 5]) -> Quantizer {
        let index = self.index(Kind::LumaAc, shift);
        let [luma_dc, y2_dc, y2_ac, chroma_dc, chroma_ac] =
            from_fn(|at| Kind::WITH_DELTA[at].step(index + i32::from(deltas[at])));
        // A macroblock's filter also changes its neighbours, so a coarse segment must not get a strong one.
        let filtered_step = Kind::LumaAc.step(self.index(Kind::LumaAc, shift.min(mean + 0.5)));
        Quantizer {
            index: index as u8,
            filter_level: (FILTER_PER_STEP * filtered_step) as u8,
            luma: Steps([luma_dc, Kind::LumaAc.step(index)]),
            y2: Steps([y2_dc, y2_ac]),
            chroma: Steps([chroma_dc, chroma_ac]),
        }
    }
}

/// Returns the mean weight of the AC coefficients that get levels. Low and heavy frequencies get the most.
fn typical_ac(frequencies: &[f32; 16]) -> f32 {
    let share = |index: usize| frequencies[index] / ((index % 4).pow(2) + (index / 4).pow(2)) as f32;
    (1..16).map(|index| share(index) * frequencies[index]).sum::<f32>() / (1..16).map(share).sum::<f32>().max(1e-9)
}

/// The settings of one segment.
#[derive(Clone, Copy)]
pub(super) struct Quantizer {
    pub(super) index: u8,
    pub(super) filter_level: u8,
    pub(super) luma: Steps,
    pub(super) y2: Steps,
    pub(super) chroma: Steps,
}
