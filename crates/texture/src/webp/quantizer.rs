//! Chooses the quantizer steps (sections 9.6 and 14.1) and the loop filter's level for a weight.

use super::color::ColorMetric;
use super::tables::{AC_STEPS, DC_STEPS};
use super::weights::Weights;
use crate::basis::lanes::log2;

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
        let distance = |index: &i32| (log2(self.step(*index)) - octave).abs();
        (0..128).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }
}

/// The best step for each kind of coefficient in a block of weight 1, as a base-2 logarithm.
pub(super) struct IdealSteps([f32; 6]);

impl IdealSteps {
    pub(super) fn new(metric: &ColorMetric, weights: &Weights) -> Self {
        let [u, v] = metric.chroma;
        // The two planes share their steps, and the heavier one has more levels.
        let chroma = (u * u + v * v) / (u + v).max(1e-6);
        let octave = |factor: f32, weight: f32| log2(factor) - 0.5 * log2(weight.max(1e-9));
        let all = (3.0_f32);
        Self([
            octave(all * (1.0_f32), metric.luma * typical_ac(&weights.luma_frequencies)),
            octave(all * (1.0_f32), metric.luma * weights.luma_frequencies[0]),
            octave(all * (1.0_f32), metric.luma * weights.y2_frequencies[0]),
            octave(all * (1.0_f32), metric.luma * typical_ac(&weights.y2_frequencies)),
            octave(all * (1.0_f32), chroma * weights.chroma_frequencies[0]),
            octave(all * (1.0_f32), chroma * typical_ac(&weights.chroma_frequencies)),
        ])
    }

    /// Returns the octaves by which the steps for a block of this `weight` are larger, as far as the format has them.
    pub(super) fn shift(&self, weight: f32) -> f32 {
        let [finest, coarsest] = [0, 127].map(|index| log2(Kind::LumaAc.step(index)) - self.0[0]);
        (-0.5 * log2(weight.max(1e-12))).clamp(finest, coarsest + 1.0)
    }

    /// Returns the differences from the index of luma AC that suit the other kinds at a `shift`. All segments share
    /// them.
    pub(super) fn deltas(&self, shift: f32) -> [i8; 5] {
        let index = |kind: Kind| kind.index(self.0[kind as usize] + shift);
        Kind::WITH_DELTA.map(|kind| (index(kind) - index(Kind::LumaAc)).clamp(-15, 15) as i8)
    }

    pub(super) fn quantizer(&self, shift: f32, deltas: [i8; 5]) -> Quantizer {
        let index = Kind::LumaAc.index(self.0[0] + shift);
        let step = |kind: Kind| kind.step(index + (kind as usize).checked_sub(1).map_or(0, |at| deltas[at].into()));
        Quantizer {
            index: index as u8,
            filter_level: ((0.15_f32) * step(Kind::LumaAc) + (0.0_f32) + (0.0_f32) * step(Kind::LumaAc).sqrt())
                .clamp(0.0, 63.0) as u8,
            luma: Steps([step(Kind::LumaDc), step(Kind::LumaAc)]),
            y2: Steps([step(Kind::Y2Dc), step(Kind::Y2Ac)]),
            chroma: Steps([step(Kind::ChromaDc), step(Kind::ChromaAc)]),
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
