//! Compares and interpolates the values of an animated property, four components at a time.

use std::f64::consts::PI;

use glam::{Vec2, Vec4};
use gltfpack_document::{Property, lerp};

/// The kind of distance between two values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Metric {
    Length,
    /// The distance is the angle between two rotations, in radians.
    Angle,
    /// This is like `Components`. But a scale of zero hides a node, so it is infinitely far from any other.
    Scale,
    /// The distance is the largest change of a component.
    Components,
}

impl Metric {
    pub(super) fn of(property: &Property) -> Self {
        match property {
            Property::Translation => Self::Length,
            Property::Rotation => Self::Angle,
            Property::Scale => Self::Scale,
            Property::Weights | Property::Other(_) => Self::Components,
        }
    }

    /// Pads up to four components with zeros. It normalizes a quaternion, since the stored ones are rounded.
    #[inline(always)]
    pub(super) fn decode(self, components: &[f32]) -> Vec4 {
        let vector = Vec4::from_array(std::array::from_fn(|lane| components.get(lane).copied().unwrap_or(0.0)));
        match dot(vector, vector) {
            _ if self != Self::Angle => vector,
            squared if squared.is_normal() => vector / squared.sqrt(),
            _ => Vec4::W,
        }
    }

    /// Returns a number that grows with the distance, and needs no root and no trigonometry.
    #[inline(always)]
    pub(super) fn error(self, expected: Vec4, actual: Vec4) -> f32 {
        let change = actual - expected;
        match self {
            Self::Length => dot(change, change),
            // The chord is precise for small angles, unlike the arc cosine of a dot product.
            Self::Angle => -larger(-dot(change, change), -dot(actual + expected, actual + expected)),
            Self::Scale if expected.cmpeq(Vec4::ZERO) != actual.cmpeq(Vec4::ZERO) => f32::INFINITY,
            Self::Scale | Self::Components => change.abs().max_element(),
        }
    }

    /// Converts an [error](Self::error) to a distance.
    pub(super) fn distance(self, error: f32) -> f64 {
        let error = f64::from(error);
        match self {
            Self::Length => error.sqrt(),
            Self::Angle => 4.0 * libm::asin(error.sqrt() / 2.0),
            Self::Scale | Self::Components => error,
        }
    }

    /// Converts a distance to an [error](Self::error).
    pub(super) fn error_for(self, distance: f64) -> f32 {
        let error = match self {
            Self::Length => distance * distance,
            Self::Angle => (2.0 * libm::sin(distance.min(PI) / 4.0)).powi(2),
            Self::Scale | Self::Components => distance,
        };
        error as f32
    }

    /// Returns how far `actual` is from `expected`.
    pub(super) fn between(self, expected: &[f32], actual: &[f32]) -> f64 {
        let pairs = expected.chunks(4).zip(actual.chunks(4));
        self.distance(pairs.map(|(a, b)| self.error(self.decode(a), self.decode(b))).fold(0.0, larger))
    }

    #[inline(always)]
    pub(super) fn interpolate(self, from: Vec4, to: Vec4, t: f32) -> Vec4 {
        if self == Self::Angle { slerp(from, to, t) } else { lerp(from, to, t) }
    }
}

/// Returns the larger number in one instruction, which `f32::max` cannot because of its rule for NaN.
#[inline(always)]
pub(super) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Sums in one order on every machine, which glam's does not.
#[inline(always)]
pub(super) fn dot(a: Vec4, b: Vec4) -> f32 {
    let [x, y, z, w] = (a * b).to_array();
    (x + z) + (y + w)
}

/// Interpolates unit quaternions along the shorter arc. The weights are a series in the cosine, of which close keyframes
/// need two terms (Eberly, "A Fast and Accurate Algorithm for Computing SLERP", 2011).
#[inline(always)]
fn slerp(from: Vec4, to: Vec4, t: f32) -> Vec4 {
    /// At a half turn each term is half of the one before it.
    const MAX_TERMS: u8 = 24;
    let cosine = dot(from, to);
    let mut term = Vec2::new(1.0 - t, t);
    let (squares, mut weights) = (term * term, term);
    for i in (1..MAX_TERMS).map(f32::from) {
        term *= (squares - i * i) * ((cosine.abs() - 1.0) / (i * (2.0 * i + 1.0)));
        weights += term;
        if (term.x + term.y) * (1.0 - cosine.abs()) < f32::EPSILON {
            break;
        }
    }
    from * weights.x + to * weights.y.copysign(cosine)
}

#[test]
fn slerp_turns_at_a_constant_speed() {
    let turn = |angle: f32| Vec4::from(glam::Quat::from_rotation_y(angle));
    for angle in [1e-4, 0.02, 0.5, 1.5, 3.0] {
        for (t, sign) in [(0.1, 1.0), (0.5, -1.0), (0.8, 1.0)] {
            let error = Metric::Angle.error(turn(angle * t), slerp(turn(0.0), turn(angle) * sign, t));
            assert!(Metric::Angle.distance(error) < 2e-6, "{angle} at {t}");
        }
    }
}
