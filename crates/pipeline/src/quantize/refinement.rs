//! Fractions of a step for some of the positions of a grid. The primitives that hold them are stored as floats.

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use gltfpack_document::{Shape, Stream};

use super::encode::{exponent_below, on_lattices};
use super::layers::Layer;

/// The bits that floats have below those of a grid of 14 bits.
const MAX_EXTRA_BITS: u8 = 10;

/// The bits that positions have below the step of their grid. They go by the position and not by the vertex, so that
/// what touches a refined part stays closed.
#[derive(Clone, Default)]
pub(super) struct Refinement {
    bits: HashMap<[u32; 3], u8>,
    most_bits: u8,
}

impl Refinement {
    /// Adds the corners of a layer, which is on a grid of that `step`.
    pub(super) fn add(&mut self, layer: &Layer, step: f64) {
        let bits = (-exponent_below(layer.step / step)).clamp(1, MAX_EXTRA_BITS.into()) as u8;
        self.most_bits = self.most_bits.max(bits);
        for corner in layer.corners {
            self.bits.entry(key(corner)).and_modify(|own| *own = bits.max(*own)).or_insert(bits);
        }
    }

    /// The finest fraction of `step` that a position has.
    pub(super) fn finest(&self, step: f64) -> f64 {
        step / f64::from(1 << self.most_bits)
    }

    /// Returns the further bits of each position, if any has some.
    pub(super) fn extra_bits(&self, positions: &Stream) -> Option<Vec<u8>> {
        if self.bits.is_empty() {
            return None;
        }
        let of_position = |&position: &[f32; 3]| self.bits.get(&key(position)).copied().unwrap_or(0);
        Some(Vec::from_iter(positions.vectors().iter().map(of_position))).filter(|all| all.iter().any(|&bits| bits > 0))
    }
}

/// Adding zero makes the two zeros one.
fn key(position: [f32; 3]) -> [u32; 3] {
    position.map(|value| (value + 0.0).to_bits())
}

/// Rounds each vector to its fraction of `step`, and stores its offset from `origin` in lengths of `unit`.
pub(super) fn round(source: &Stream, extra_bits: &[u8], origin: DVec3, step: f64, unit: f64) -> Stream {
    let rounded = |(&vector, &bits): (&[f32; 3], &u8)| {
        let fractions = f64::from(1 << bits);
        let steps = ((Vec3::from(vector).as_dvec3() - origin) * step.recip() * fractions + 0.5).floor() / fractions;
        (steps * (step / unit)).as_vec3().to_array()
    };
    let values = Vec::from_iter(source.vectors().iter().zip(extra_bits).flat_map(rounded));
    let exponent = exponent_below(step / unit);
    if 2f64.powi(exponent) != step / unit {
        return Stream::from_floats(Shape::Vec3, &values);
    }
    // The codec works on bytes. With the fractions in a byte of their own, whole steps cost what integers do.
    on_lattices(Shape::Vec3, &values, |at, _| exponent - i32::from(extra_bits[at / 3].max(8)))
}

/// Whether a stored coordinate could be a refined one on a grid of integers.
pub(super) fn could_hold(value: f32) -> bool {
    (0.0..=f32::from(u16::MAX)).contains(&value) && (value * f32::from(1u16 << MAX_EXTRA_BITS)).fract() == 0.0
}
