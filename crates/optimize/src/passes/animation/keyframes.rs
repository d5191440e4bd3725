//! Decodes the keyframes of an animation sampler, so that they can be evaluated and compared.

use std::borrow::Cow;

use glam::Vec4;
use gltfpack_document::{AnimationSampler, Interpolation, Property};

use super::metric::{Metric, larger};

/// The decoded keyframes of one animation sampler.
pub(super) struct Keyframes<'a> {
    pub(super) metric: Metric,
    pub(super) interpolation: Interpolation,
    /// The keyframe times in seconds, which are strictly increasing.
    pub(super) times: Cow<'a, [f32]>,
    /// Each value is padded to whole vectors. Tangents are left out, and rotations are normalized.
    values: Vec<Vec4>,
    /// The number of components in one value.
    pub(super) width: usize,
    /// The largest component of any tangent.
    steepest: f32,
}

impl<'a> Keyframes<'a> {
    /// Decodes a sampler. Returns `None` if its times are out of order, since viewers disagree on how to play that.
    pub(super) fn new(sampler: &'a AnimationSampler, property: &Property) -> Option<Self> {
        let (times, stored) = (sampler.times.values(), sampler.values.values());
        let (metric, interpolation) = (Metric::of(property), sampler.interpolation);
        let per_key = interpolation.values_per_key();
        let width = stored.len() / times.len() / per_key;
        let mut values = Vec::with_capacity(times.len() * width.div_ceil(4));
        let mut steepest = 0f32;
        for key in stored.chunks_exact((width * per_key).max(1)) {
            let (incoming, rest) = key.split_at(per_key / 2 * width);
            let (value, outgoing) = rest.split_at(width);
            value.chunks(4).for_each(|components| values.push(metric.decode(components)));
            steepest = incoming.iter().chain(outgoing).fold(steepest, |steepest, slope| steepest.max(slope.abs()));
        }
        times.is_sorted_by(|a, b| a < b).then_some(Self { metric, interpolation, times, values, width, steepest })
    }

    pub(super) fn len(&self) -> usize {
        self.times.len()
    }

    #[inline(always)]
    pub(super) fn key(&self, key: usize) -> &[Vec4] {
        let vectors = self.width.div_ceil(4);
        &self.values[key * vectors..][..vectors]
    }

    /// Returns the components of all values, without the padding.
    pub(super) fn components(&self) -> impl Iterator<Item = f32> {
        (0..self.len()).flat_map(|key| self.key(key).iter().flat_map(Vec4::to_array).take(self.width))
    }

    /// Returns the [error](Metric::error) between two keyframes.
    #[inline(always)]
    pub(super) fn change(&self, from: usize, to: usize) -> f32 {
        let pairs = self.key(from).iter().zip(self.key(to));
        pairs.fold(0.0, |worst, (&from, &to)| larger(worst, self.metric.error(from, to)))
    }

    /// Returns how far the sampler moves from its first value.
    pub(super) fn amplitude(&self) -> f64 {
        let at_keys = self.metric.distance((1..self.len()).map(|key| self.change(key, 0)).fold(0.0, larger));
        if self.steepest > 0.0 {
            at_keys.max(f64::from(self.steepest) * longest_interval(&self.times))
        } else {
            at_keys
        }
    }

    /// Returns the largest distance between consecutive keyframes.
    pub(super) fn longest_step(&self) -> f64 {
        self.metric.distance((1..self.len()).map(|key| self.change(key - 1, key)).fold(0.0, larger))
    }

    /// Returns the value at `time`, interpolated between two keyframes that need not be adjacent.
    #[inline(always)]
    fn interpolate(&self, (from, to): (usize, usize), time: f32) -> impl Iterator<Item = Vec4> {
        let t = (time - self.times[from]) / (self.times[to] - self.times[from]);
        let holds = t <= 0.0 || self.interpolation == Interpolation::Step;
        self.key(from).iter().zip(self.key(to)).map(move |(&a, &b)| match from == to || t >= 1.0 {
            true => b,
            false if holds || a == b => a,
            false => self.metric.interpolate(a, b, t),
        })
    }

    /// Returns the error at one keyframe of `source`, if it is interpolated between two of these keyframes.
    #[inline(always)]
    pub(super) fn error_at(&self, span: (usize, usize), source: &Self, key: usize) -> f32 {
        let pairs = source.key(key).iter().zip(self.interpolate(span, source.times[key]));
        pairs.fold(0.0, |worst, (&expected, actual)| larger(worst, self.metric.error(expected, actual)))
    }

    /// Returns the two keyframes around each of some increasing `times`.
    fn spans(&self, times: &[f32]) -> impl Iterator<Item = (usize, usize)> {
        times.iter().scan(0, |next, &time| {
            *next += self.times[*next..].iter().take_while(|&&key| key <= time).count();
            Some((next.saturating_sub(1), (*next).min(self.len() - 1)))
        })
    }

    /// Returns the same motion with keyframes at other times. A cubic spline is exact only at its keyframes.
    pub(super) fn resampled(&self, times: Vec<f32>) -> Self {
        let mut values = Vec::with_capacity(times.len() * self.width.div_ceil(4));
        self.spans(&times).zip(&times).for_each(|(span, &time)| values.extend(self.interpolate(span, time)));
        Self { values, times: times.into(), ..*self }
    }

    /// Returns the largest distance from `other` at any of these keyframes, unless that exceeds `limit`.
    pub(super) fn distance_within(&self, other: &Self, limit: f64) -> Option<f64> {
        let mut errors = other.spans(&self.times).enumerate().map(|(key, span)| other.error_at(span, self, key));
        let max_error = self.metric.error_for(limit);
        let worst = errors.try_fold(0.0, |worst, error| (error <= max_error).then_some(larger(worst, error)));
        worst.map(|error| self.metric.distance(error))
    }
}

pub(super) fn longest_interval(times: &[f32]) -> f64 {
    times.array_windows().map(|[from, to]| f64::from(to - from)).fold(0.0, f64::max)
}
