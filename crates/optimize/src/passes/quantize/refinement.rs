//! Refines some positions of a grid to fractions of a step. The primitives that hold them are stored as floats.

use foldhash::HashMap;
use glam::DVec3;
use gltfpack_document::{AccessorType, Stream};

use super::encode::{exponent_below, with_exponents};
use super::layers::Layer;
use crate::support::{PositionKey, position_key};

/// An `f32` has this many bits of precision below those of a 14-bit grid.
const MAX_EXTRA_BITS: u8 = 10;

/// The fractional bits that positions have below the step of their grid. They are keyed by position and not by vertex,
/// so that no crack opens next to a refined triangle.
#[derive(Clone, Default)]
pub(super) struct Refinement {
    bits: HashMap<PositionKey, [u8; 3]>,
    max_bits: u8,
}

impl Refinement {
    /// Adds the corners of a triangle whose grid has the given `step`.
    pub(super) fn add(&mut self, layer: &Layer, step: f64) {
        let bits =
            (layer.step / step).to_array().map(|ratio| (-exponent_below(ratio)).clamp(0, MAX_EXTRA_BITS.into()) as u8);
        self.max_bits = bits.into_iter().fold(self.max_bits, u8::max);
        for corner in layer.corners {
            let stored = self.bits.entry(position_key(corner)).or_default();
            *stored = [0, 1, 2].map(|axis| stored[axis].max(bits[axis]));
        }
    }

    /// Returns the finest fraction of `step` that any position uses.
    pub(super) fn finest(&self, step: f64) -> f64 {
        step / f64::from(1 << self.max_bits)
    }

    /// Returns the fractional bits of each coordinate, or `None` if no coordinate has any.
    pub(super) fn extra_bits(&self, positions: &Stream) -> Option<Vec<u8>> {
        if self.bits.is_empty() {
            return None;
        }
        let of_position = |&position: &[f32; 3]| self.bits.get(&position_key(position)).copied().unwrap_or_default();
        let per_coordinate = Vec::from_iter(positions.vectors().iter().flat_map(of_position));
        per_coordinate.iter().any(|&bits| bits > 0).then_some(per_coordinate)
    }
}

/// Rounds each coordinate to its fraction of `step`, and stores its offset from `origin` in multiples of `unit`.
pub(super) fn round(source: &Stream, extra_bits: &[u8], origin: DVec3, step: f64, unit: f64) -> Stream {
    let rounded = |(index, (&value, &bits)): (usize, (&f32, &u8))| {
        let fractions = f64::from(1 << bits);
        let steps = ((f64::from(value) - origin[index % 3]) * step.recip() * fractions + 0.5).floor() / fractions;
        (steps * (step / unit)) as f32
    };
    let values = Vec::from_iter(source.values().iter().zip(extra_bits).enumerate().map(rounded));
    let exponent = exponent_below(step / unit);
    if 2f64.powi(exponent) != step / unit {
        return Stream::from_floats(AccessorType::Vec3, &values);
    }
    // The codec works on bytes. With the fraction in a byte of its own, whole steps cost as little as integers do.
    with_exponents(AccessorType::Vec3, &values, |index, _| exponent - i32::from(extra_bits[index].max(8)))
}

/// Returns whether a stored coordinate could be a refined position on an integer grid.
pub(super) fn could_be_refined(value: f32) -> bool {
    (0.0..=f32::from(u16::MAX)).contains(&value) && (value * f32::from(1u16 << MAX_EXTRA_BITS)).fract() == 0.0
}
