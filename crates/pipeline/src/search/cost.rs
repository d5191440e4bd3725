//! What a choice costs, and the prices that make those costs comparable.

use std::iter::Sum;
use std::ops::Add;

use gltfpack_compare::Distortion;

/// The error in a region counts twice where it is this many times the error of the whole model. That keeps a label or a
/// face from paying for the rest.
const TOLERATED_CONCENTRATION: f64 = 5.0;

/// The costs of one choice, or of all choices together.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    pub(super) bytes: f64,
    pub(super) gpu_memory: f64,
    pub(super) distortion: Distortion,
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            gpu_memory: self.gpu_memory + other.gpu_memory,
            distortion: self.distortion + other.distortion,
        }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Self::add)
    }
}

/// The Lagrange multipliers of a search, in units of squared error.
///
/// If every image and every mesh takes its cheapest choice at the same prices, no other set of choices has less error in
/// as few bytes. See Shoham and Gersho, "Efficient Bit Allocation for an Arbitrary Set of Quantizers", 1988.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prices {
    pub(super) byte: f64,
    /// The price of a byte of GPU memory is zero while the textures fit their budget.
    pub(super) gpu_byte: f64,
    /// The mean squared error that the whole model is expected to have.
    pub(super) typical_error: f64,
}

impl Prices {
    /// Returns the weighted error, with a penalty where it is concentrated.
    pub(super) fn of_error(self, distortion: Distortion) -> f64 {
        distortion.weighted + self.penalty() * distortion.concentration
    }

    /// Returns the price of the concentration of errors.
    pub(super) fn penalty(self) -> f64 {
        (TOLERATED_CONCENTRATION * self.typical_error).recip()
    }

    pub(super) fn of(self, cost: Cost) -> f64 {
        self.of_error(cost.distortion) + self.byte * cost.bytes + self.gpu_byte * cost.gpu_memory
    }

    /// Returns the first of the cheapest `choices`.
    pub(super) fn cheapest<T>(self, choices: impl IntoIterator<Item = T>, cost: impl Fn(&T) -> Cost) -> Option<T> {
        let priced = choices.into_iter().map(|choice| (self.of(cost(&choice)), choice));
        priced.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, choice)| choice)
    }
}

/// Returns the boundary in `range` between the values that pass `test`, which come first, and the others. It bisects on a
/// logarithmic scale, and returns both sides of the boundary.
pub(super) fn boundary(mut range: [f64; 2], test: impl Fn(f64) -> bool) -> [f64; 2] {
    const PRECISION: f64 = 1.002;
    while range[1] > range[0] * PRECISION {
        let middle = (range[0] * range[1]).sqrt();
        range[usize::from(!test(middle))] = middle;
    }
    range
}
