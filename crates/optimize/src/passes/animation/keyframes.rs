//! Decodes the keyframes of an animation sampler, so that they can be evaluated and compared.

use std::borrow::Cow;

use glam::{DVec4, Vec4};
use gltfpack_document::{AnimationSampler, Interpolation, Property};

/// The decoded keyframes of one animation sampler.
pub(super) struct Keyframes<'a> {
    pub(super) property: &'a Property,
    pub(super) interpolation: Interpolation,
    /// The keyframe times in seconds, which are strictly increasing.
    pub(super) times: Cow<'a, [f32]>,
    values: Cow<'a, [f32]>,
    /// The number of components in one value.
    pub(super) width: usize,
}

impl<'a> Keyframes<'a> {
    /// Decodes a sampler. Returns `None` if its times are out of order, since viewers disagree on how to play that.
    pub(super) fn new(sampler: &'a AnimationSampler, property: &'a Property) -> Option<Self> {
        let times = sampler.times.values();
        let values = sampler.values.values();
        let interpolation = sampler.interpolation;
        let width = values.len() / times.len() / interpolation.values_per_key();
        times.is_sorted_by(|a, b| a < b).then_some(Self { property, interpolation, times, values, width })
    }

    pub(super) fn len(&self) -> usize {
        self.times.len()
    }

    /// Returns the value of a keyframe, without its tangents.
    pub(super) fn key(&self, key: usize) -> &[f32] {
        let per_key = self.interpolation.values_per_key();
        &self.values[(key * per_key + per_key / 2) * self.width..][..self.width]
    }

    pub(super) fn distance(&self, expected: &[f32], actual: &[f32]) -> f64 {
        distance(self.property, expected, actual)
    }

    /// Returns how far the sampler moves from its first value.
    pub(super) fn amplitude(&self) -> f64 {
        let at_keys = (0..self.len()).map(|key| self.distance(self.key(key), self.key(0))).fold(0.0, f64::max);
        if self.interpolation != Interpolation::CubicSpline {
            return at_keys;
        }
        let tangents = self.values.chunks_exact(self.width).enumerate().filter(|(index, _)| index % 3 != 1);
        let steepest =
            tangents.flat_map(|(_, tangent)| tangent).fold(0f32, |steepest, slope| steepest.max(slope.abs()));
        at_keys.max(f64::from(steepest) * self.longest_interval())
    }

    pub(super) fn longest_interval(&self) -> f64 {
        self.times.array_windows().map(|[from, to]| f64::from(to - from)).fold(0.0, f64::max)
    }

    /// Returns the largest distance between consecutive keyframes.
    pub(super) fn longest_step(&self) -> f64 {
        (1..self.len()).map(|key| self.distance(self.key(key - 1), self.key(key))).fold(0.0, f64::max)
    }

    /// Writes the value at `time`, interpolated between two keyframes that need not be adjacent.
    pub(super) fn interpolate(&self, (from, to): (usize, usize), time: f32, value: &mut [f32]) {
        let start = f64::from(self.times[from]);
        let end = f64::from(self.times[to]);
        let a = self.key(from);
        let b = self.key(to);
        let t = (f64::from(time) - start) / (end - start);
        if from == to || t >= 1.0 {
            value.copy_from_slice(b);
        } else if a == b || t <= 0.0 || self.interpolation == Interpolation::Step {
            value.copy_from_slice(a);
        } else if *self.property == Property::Rotation {
            slerp(normalized(a), normalized(b), t).as_vec4().write_to_slice(value);
        } else {
            let lerp = |(&a, &b): (&f32, &f32)| (f64::from(a) + (f64::from(b) - f64::from(a)) * t) as f32;
            value.iter_mut().zip(a.iter().zip(b).map(lerp)).for_each(|(value, blended)| *value = blended);
        }
    }

    /// Returns the concatenated values at increasing `times`. A cubic spline is exact only at its keyframes.
    pub(super) fn sample(&self, times: &[f32]) -> Vec<f32> {
        let mut values = vec![0.0; times.len() * self.width];
        let mut next = 0;
        for (value, &time) in values.chunks_exact_mut(self.width).zip(times) {
            next += self.times[next..].iter().take_while(|&&key| key <= time).count();
            self.interpolate((next.saturating_sub(1), next.min(self.len() - 1)), time, value);
        }
        values
    }

    /// Returns the same motion with keyframes at other times.
    pub(super) fn resampled(&self, times: Vec<f32>) -> Self {
        Self { values: self.sample(&times).into(), times: times.into(), ..*self }
    }

    /// Returns the largest distance from `other` at any of these keyframes.
    pub(super) fn error_of(&self, other: &Self) -> f64 {
        let actual = other.sample(&self.times);
        let errors =
            actual.chunks_exact(self.width).enumerate().map(|(key, actual)| self.distance(self.key(key), actual));
        errors.fold(0.0, f64::max)
    }
}

/// Returns how far `actual` is from `expected`, as a length, an angle in radians or the largest change of a component.
/// A scale of zero hides a node, so it is infinitely far from any other scale.
pub(super) fn distance(property: &Property, expected: &[f32], actual: &[f32]) -> f64 {
    let changes = expected.iter().zip(actual).map(|(&a, &b)| (f64::from(a) - f64::from(b)).abs());
    match property {
        _ if expected == actual => 0.0,
        Property::Translation => changes.map(|change| change * change).sum::<f64>().sqrt(),
        Property::Rotation => {
            // The angle comes from the chord, since the arc cosine of a dot product is imprecise for small angles.
            let a = normalized(expected);
            let b = normalized(actual);
            4.0 * arc_sine(a.distance_squared(b).min(a.distance_squared(-b)).sqrt() / 2.0)
        }
        Property::Scale if expected.iter().zip(actual).any(|(&a, &b)| (a == 0.0) != (b == 0.0)) => f64::INFINITY,
        _ => changes.fold(0.0, f64::max),
    }
}

/// Returns the arc sine. Nearly all angles here are small, and for those the series is accurate to twelve digits.
fn arc_sine(sine: f64) -> f64 {
    let square = sine * sine;
    if sine < 0.05 {
        sine * (1.0 + square * (1.0 / 6.0 + square * (3.0 / 40.0 + square * (15.0 / 336.0))))
    } else {
        libm::asin(sine)
    }
}

/// Normalizes a quaternion, since the stored ones are rounded.
pub(super) fn normalized(quaternion: &[f32]) -> DVec4 {
    Vec4::from_slice(quaternion).as_dvec4().normalize_or(DVec4::W)
}

/// Interpolates unit quaternions along the shorter arc.
fn slerp(from: DVec4, to: DVec4, t: f64) -> DVec4 {
    /// Closer than this cosine, a chord is as exact as the arc in floats.
    const STRAIGHT: f64 = 1.0 - 1e-6;
    let (to, cosine) = if from.dot(to) < 0.0 { (-to, -from.dot(to)) } else { (to, from.dot(to)) };
    if cosine > STRAIGHT {
        return from.lerp(to, t).normalize();
    }
    let angle = libm::acos(cosine);
    (from * libm::sin((1.0 - t) * angle) + to * libm::sin(t * angle)) / (1.0 - cosine * cosine).sqrt()
}
