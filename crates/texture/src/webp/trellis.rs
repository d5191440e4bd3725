//! Chooses the levels of sixteen blocks at once, for the least sum of distortion and bits.
//!
//! A token's bits depend only on whether the magnitude before it was 0, 1 or more. These are the three states of a
//! Viterbi search along the scan.
//!
//! - Wen, Luttrell and Villasenor, "Trellis-based R-D optimal quantization in H.263+", 2000.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::lanes::{Blocks, Floats, Ints, array_of, lookup, mask, splat};
use super::quantizer::Steps;
use super::rates::{BYTE_UNIT, PositionRates, Rates};
use super::tables::ZIGZAG;
use super::tokens::{Contexts, Levels};

const MAX_MAGNITUDE: f32 = 2047.0;
/// A level never pays for its token if it removes less distortion than this, in bits.
const MIN_GAIN: f32 = 3.0;
/// A block is likely to get a level if one removes more distortion than this.
const LIKELY_GAIN: f32 = 5.5;

/// Everything but the coefficients that decides the levels of sixteen blocks.
#[derive(Clone, Copy)]
pub(super) struct Trellis<'a, S: Simd> {
    pub(super) steps: Steps,
    /// The bits that a squared error of 1 is worth in each block's DC coefficient and in its AC coefficients.
    pub(super) weights: [Floats<S>; 2],
    /// The factor on the weight of each coefficient, row by row.
    pub(super) frequencies: &'a [f32; 16],
    pub(super) rates: &'a Rates,
    pub(super) layout: Layout,
}

/// How the blocks in the lanes lie next to each other.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The blocks form squares with this side, row by row.
    side: u32,
    /// The contexts that the blocks get from outside their square.
    outer: Contexts,
}

impl Layout {
    /// The lanes are alternatives for one block, whose neighbours above and to the left may have levels.
    pub(super) fn alternatives([above, left]: [bool; 2]) -> Self {
        Self { side: 1, outer: Contexts { above: u16::MAX * u16::from(above), left: u16::MAX * u16::from(left) } }
    }

    /// The lanes are the subblocks of a macroblock's luma. The arguments say which subblocks of its neighbours have
    /// levels.
    pub(super) fn luma([above, left]: [u16; 2]) -> Self {
        Self { side: 4, outer: Contexts { above: above >> 12, left: left >> 3 & 0x1111 } }
    }

    /// The lanes are four alternatives for the subblocks of a chroma plane.
    pub(super) fn chroma([above, left]: [u16; 2]) -> Self {
        Self { side: 2, outer: Contexts { above: (above >> 2) * 0x1111, left: (left >> 1 & 5) * 0x1111 } }
    }

    /// Returns the contexts if the blocks in `coded` have levels.
    #[inline(always)]
    pub(super) fn contexts(self, coded: u16) -> Contexts {
        let (has_above, has_left) = match self.side {
            1 => (0, 0),
            2 => (0xcccc, 0xaaaa),
            _ => (0xfff0, 0xeeee),
        };
        Contexts {
            above: self.outer.above | coded << self.side & has_above,
            left: self.outer.left | coded << 1 & has_left,
        }
    }
}

/// The chosen levels of sixteen blocks.
#[derive(Clone, Copy)]
pub(super) struct Quantized<S: Simd> {
    /// The levels times their steps, row by row.
    pub(super) coefficients: Blocks<S>,
    /// The sum of each block's distortion and bits.
    pub(super) cost: Floats<S>,
    /// The distortion that each block would have without levels.
    pub(super) cost_if_skipped: Floats<S>,
    /// Each block that has a level has its bit set.
    pub(super) coded: u16,
}

impl<S: Simd> Quantized<S> {
    /// Returns the levels of the block in a `lane`, which was quantized with `steps`.
    #[inline(always)]
    pub(super) fn levels(&self, lane: usize, steps: Steps) -> Levels {
        if self.coded >> lane & 1 == 0 {
            return [0; 16];
        }
        let coefficients = array_of!(position in 16 => self.coefficients[ZIGZAG[position]][lane]);
        let steps = array_of!(position in 16 => steps.at(position));
        let simd = self.cost.simd;
        let levels: Ints<S> = (Floats::load_array(simd, coefficients) / Floats::load_array(simd, steps)).to_int();
        array_of!(position in 16 => levels[position] as i16)
    }
}

/// The best way to reach a state. Its cost leaves out the distortion that a block without levels has.
#[derive(Clone, Copy)]
struct Path<S: Simd> {
    cost: Floats<S>,
    /// Each position has two bits for its state.
    states: Ints<S>,
}

impl<S: Simd> Path<S> {
    #[inline(always)]
    fn plus(self, cost: impl SimdInto<Floats<S>, S>) -> Self {
        Self { cost: self.cost + cost.simd_into(self.cost.simd), ..self }
    }

    #[inline(always)]
    fn entering(self, state: i32, position: usize) -> Self {
        Self { states: self.states | state << (2 * position), ..self }
    }

    #[inline(always)]
    fn state(self, position: usize) -> Ints<S> {
        (self.states >> (2 * position as u32)) & 3
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self {
            cost: self.cost.min(other.cost),
            states: other.cost.simd_lt(self.cost).select(other.states, self.states),
        }
    }

    #[inline(always)]
    fn best<T: SimdInto<Floats<S>, S> + Copy>(paths: &[Self; 3], bits: [T; 3]) -> Self {
        paths[0].plus(bits[0]).or(paths[1].plus(bits[1])).or(paths[2].plus(bits[2]))
    }
}

/// A coefficient of each block, measured in its quantizer step.
#[derive(Clone, Copy)]
struct Scaled<S: Simd> {
    magnitude: Floats<S>,
    /// The bits that an error of one step is worth.
    weight: Floats<S>,
}

impl<S: Simd> Scaled<S> {
    /// Returns the distortion with a `level`, less the distortion with the level zero.
    #[inline(always)]
    fn change(self, level: Floats<S>) -> Floats<S> {
        self.weight * level * (level - self.magnitude - self.magnitude)
    }

    /// Returns the best level of two or more, and the path that ends with it.
    #[inline(always)]
    fn large_level(self, paths: &[Path<S>; 3], rates: &PositionRates) -> (Floats<S>, Path<S>) {
        let below = self.magnitude.max(2.0).min(MAX_MAGNITUDE).floor();
        let increment = lookup(&rates.increments, below.min(15.0).to_int()) * BYTE_UNIT;
        let rounds_up = (self.weight * (self.magnitude - below - 0.5) * 2.0).simd_gt(increment);
        let level = rounds_up.select(below + 1.0, below);
        let entry = level.min(15.0).to_int();
        let bits = array_of!(context in 3 => lookup(&rates.magnitudes[context], entry) * BYTE_UNIT);
        // Beyond the tables, each doubling takes about two bits. A float's bits are a rough logarithm.
        let octaves: Floats<S> = (level.max(15.0).bitcast::<Ints<S>>() - 15f32.to_bits() as i32).to_float();
        (level, Path::best(paths, bits).plus(octaves * (2.0 / (1 << 23) as f32) + self.change(level)))
    }
}

impl<S: Simd> Trellis<'_, S> {
    #[inline(always)]
    pub(super) fn quantize(&self, coefficients: &Blocks<S>) -> Quantized<S> {
        quantize(self.weights[0].simd, self, coefficients)
    }

    /// Returns a rough cost of each block, which is good enough to rule out prediction modes.
    #[inline(always)]
    pub(super) fn estimate(&self, coefficients: &Blocks<S>) -> Floats<S> {
        let mut total = splat(self.weights[0].simd, 0.0);
        for position in self.rates.first..16 {
            let Scaled { magnitude, weight } = self.scaled(coefficients, position);
            // A coefficient is either dropped, or coded in a number of bits that grows slowly.
            total += (weight * magnitude * magnitude).min(magnitude.sqrt() * 4.0 + 2.0);
        }
        total
    }

    /// Returns the best path from each lane's `context` that stops at or before the position `end`. `large_levels`
    /// receives the level that state 2 stands for at each coefficient.
    #[inline(always)]
    fn search(&self, coefficients: &Blocks<S>, context: Ints<S>, end: usize, large_levels: &mut Blocks<S>) -> Path<S> {
        let (simd, rates) = (context.simd, self.rates);
        let unreachable = Path { cost: splat(simd, f32::INFINITY), states: Ints::splat(simd, 0) };
        let mut paths = array_of!(state in 3 => Path {
            cost: context.simd_eq(state as i32).select(splat(simd, 0.0), unreachable.cost),
            ..unreachable
        });
        let mut best = Path::best(&paths, rates.ends[rates.first]);
        for position in rates.first..end {
            let scaled = self.scaled(coefficients, position);
            let (tokens, ends) = (&rates.positions[position], rates.ends[position + 1]);
            let one = Path::best(&paths, tokens.one).plus(scaled.change(splat(simd, 1.0))).entering(1, position);
            best = best.or(one.plus(ends[1]));
            let mut large = unreachable;
            if scaled.magnitude.simd_gt(1.5).any_true() {
                (large_levels[ZIGZAG[position]], large) = scaled.large_level(&paths, tokens);
                large = large.entering(2, position);
                best = best.or(large.plus(ends[2]));
            }
            paths = [Path::best(&paths, tokens.zero), one, large];
        }
        best
    }

    #[inline(always)]
    fn scaled(&self, coefficients: &Blocks<S>, position: usize) -> Scaled<S> {
        let (index, step) = (ZIGZAG[position], self.steps.at(position));
        let weight = self.weights[position.min(1)] * (self.frequencies[index] * step * step);
        Scaled { magnitude: coefficients[index].abs() * (1.0 / step), weight }
    }
}

#[simd]
fn quantize<S: Simd>(simd: S, trellis: &Trellis<S>, coefficients: &Blocks<S>) -> Quantized<S> {
    let Trellis { steps, rates, layout, .. } = *trellis;
    let zero = splat(simd, 0.0);

    // The search stops after the last coefficient that could pay for its token.
    let mut end = rates.first;
    let mut cost_if_skipped = zero;
    let mut best_gain = zero;
    for position in rates.first..16 {
        let Scaled { magnitude, weight } = trellis.scaled(coefficients, position);
        let distortion = weight * magnitude * magnitude;
        let shortfall = (-magnitude + 1.0).max(0.0);
        let gain = distortion - weight * shortfall * shortfall;
        end = if gain.simd_gt(MIN_GAIN).any_true() { position + 1 } else { end };
        best_gain = best_gain.max(gain);
        cost_if_skipped += distortion;
    }

    // A block's context depends on other lanes. It is guessed here, and the cost is corrected below.
    let guess = context_lanes(simd, layout.contexts(best_gain.simd_gt(LIKELY_GAIN).to_bitmask() as u16));
    let mut chosen = [zero; 16];
    let best = trellis.search(coefficients, guess, end, &mut chosen);
    for (position, index) in (rates.first..end).map(|position| (position, ZIGZAG[position])) {
        let state = best.state(position);
        let level = state.simd_eq(2).select(chosen[index], state.to_float());
        chosen[index] = (level * steps.at(position)).copysign(coefficients[index]);
    }

    let is_empty = best.states.simd_eq(0);
    let coded = !is_empty.to_bitmask() as u16;
    let opening = is_empty.select(Ints::splat(simd, 0), best.state(rates.first) + 1);
    let actual = context_lanes(simd, layout.contexts(coded));
    let correction = lookup(&rates.openings, (actual << 2) + opening) - lookup(&rates.openings, (guess << 2) + opening);
    Quantized {
        coefficients: chosen,
        cost: cost_if_skipped + best.cost + correction * BYTE_UNIT,
        cost_if_skipped,
        coded,
    }
}

#[inline(always)]
fn context_lanes<S: Simd>(simd: S, contexts: Contexts) -> Ints<S> {
    let (one, zero) = (Ints::splat(simd, 1), Ints::splat(simd, 0));
    mask(simd, contexts.above).select(one, zero) + mask(simd, contexts.left).select(one, zero)
}
