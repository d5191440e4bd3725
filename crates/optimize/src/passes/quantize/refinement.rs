//! Fractions of a step for some of the positions of a grid. The primitives that hold them are stored as floats.

use foldhash::HashMap;
use glam::DVec3;
use gltfpack_document::{AccessorType, Stream};

use super::encode::{exponent_below, on_lattices};
use super::layers::Layer;

/// The bits that floats have below those of a grid of 14 bits.
const MAX_EXTRA_BITS: u8 = 10;

/// The bits that positions have below the step of their grid. They go by the position and not by the vertex, so that
/// what touches a refined part stays closed.
#[derive(Clone, Default)]
pub(super) struct Refinement {
    bits: HashMap<[u32; 3], [u8; 3]>,
    most_bits: u8,
}

impl Refinement {
    /// Adds the corners of a layer, which is on a grid of that `step`.
    pub(super) fn add(&mut self, layer: &Layer, step: f64) {
        let bits =
            (layer.step / step).to_array().map(|ratio| (-exponent_below(ratio)).clamp(0, MAX_EXTRA_BITS.into()) as u8);
        self.most_bits = bits.into_iter().fold(self.most_bits, u8::max);
        for corner in layer.corners {
            let own = self.bits.entry(key(corner)).or_default();
            *own = [0, 1, 2].map(|axis| own[axis].max(bits[axis]));
        }
    }

    /// The finest fraction of `step` that a position has.
    pub(super) fn finest(&self, step: f64) -> f64 {
        step / f64::from(1 << self.most_bits)
    }

    /// Returns the further bits of each coordinate, if any has some.
    pub(super) fn extra_bits(&self, positions: &Stream) -> Option<Vec<u8>> {
        if self.bits.is_empty() {
            return None;
        }
        let of_position = |&position: &[f32; 3]| self.bits.get(&key(position)).copied().unwrap_or_default();
        let all = Vec::from_iter(positions.vectors().iter().flat_map(of_position));
        all.iter().any(|&bits| bits > 0).then_some(all)
    }
}

/// Adding zero makes the two zeros one.
fn key(position: [f32; 3]) -> [u32; 3] {
    position.map(|value| (value + 0.0).to_bits())
}

/// Rounds each coordinate to its fraction of `step`, and stores its offset from `origin` in lengths of `unit`.
pub(super) fn round(source: &Stream, extra_bits: &[u8], origin: DVec3, step: f64, unit: f64) -> Stream {
    let rounded = |(at, (&value, &bits)): (usize, (&f32, &u8))| {
        let fractions = f64::from(1 << bits);
        let steps = ((f64::from(value) - origin[at % 3]) * step.recip() * fractions + 0.5).floor() / fractions;
        (steps * (step / unit)) as f32
    };
    let values = Vec::from_iter(source.values().iter().zip(extra_bits).enumerate().map(rounded));
    let exponent = exponent_below(step / unit);
    if 2f64.powi(exponent) != step / unit {
        return Stream::from_floats(AccessorType::Vec3, &values);
    }
    // The codec works on bytes. With the fractions in a byte of their own, whole steps cost what integers do.
    on_lattices(AccessorType::Vec3, &values, |at, _| exponent - i32::from(extra_bits[at].max(8)))
}

/// Whether a stored coordinate could be a refined one on a grid of integers.
pub(super) fn could_hold(value: f32) -> bool {
    (0.0..=f32::from(u16::MAX)).contains(&value) && (value * f32::from(1u16 << MAX_EXTRA_BITS)).fract() == 0.0
}
