//! The exponential filter stores a float as a signed 8-bit exponent above a signed 24-bit mantissa.

use super::snorm_one;
use super::transform::{Transform, convert, in_place};
use crate::simd::{Float, Int, Lanes};

const MANTISSA_BITS: u32 = 24;
const MANTISSA_MASK: u32 = (1 << MANTISSA_BITS) - 1;
const MAX_EXPONENT: i32 = 100;
/// The vertex codec's largest stride allows this many floats in a vector.
const MAX_COMPONENTS: usize = 64;
/// This many values are processed at a time, so that a second pass finds them in the L1 cache.
const BATCH: usize = 512;

/// The choice of which values share an exponent. Sharing compresses better, but costs the smaller values precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExponentMode {
    /// Every value has its own exponent.
    Separate,
    /// The components of a vector share one exponent.
    SharedVector,
    /// Each component has one exponent for all the vectors of a call.
    SharedComponent,
    /// Every value has its own exponent, except that all magnitudes below 1 share one.
    Clamped,
}

/// Encodes `values`, which are vectors of `components` floats, with mantissas of `bits` bits including the sign.
///
/// ```
/// use gltfpack_core::filter::{self, ExponentMode};
///
/// let mut words = [0; 3];
/// filter::encode_exponential(&mut words, &[100.0, 2.2, -0.1], 3, 8, ExponentMode::SharedVector);
/// filter::decode_exponential(&mut words);
/// assert_eq!(words.map(f32::from_bits), [100.0, 2.0, 0.0]);
/// ```
///
/// # Panics
///
/// Panics if the slices differ in length or do not hold whole vectors, `components` is not in `1..=64`, or `bits` is
/// not in `1..=24`.
pub fn encode_exponential(destination: &mut [u32], values: &[f32], components: usize, bits: u32, mode: ExponentMode) {
    assert!((1..=MANTISSA_BITS).contains(&bits), "the exponential filter takes 1 to 24 bits");
    assert!((1..=MAX_COMPONENTS).contains(&components), "a vector has 1 to 64 components");
    assert!(values.len().is_multiple_of(components), "the values must be whole vectors");
    assert_eq!(destination.len(), values.len(), "the destination must be as long as the source");

    let precision = Precision { bits };
    match mode {
        ExponentMode::Separate => encode_separate(destination, values, components, precision),
        ExponentMode::SharedVector => encode_shared_vector(destination, values, components, precision),
        ExponentMode::SharedComponent => encode_shared_component(destination, values, components, precision),
        ExponentMode::Clamped => convert(EncodeSeparate { precision, min_magnitude: 0.5 }, destination, values),
    }
}

/// Encodes every value as a multiple of `2^exponent`. The mantissa saturates at `±(2^23 - 1)`.
///
/// ```
/// use gltfpack_core::filter;
///
/// let mut words = [0; 2];
/// filter::encode_exponential_fixed(&mut words, &[0.3, 7.9], -2);
/// filter::decode_exponential(&mut words);
/// assert_eq!(words.map(f32::from_bits), [0.25, 8.0]);
/// ```
///
/// # Panics
///
/// Panics if the slices differ in length, or `exponent` is not in `-100..=100`.
pub fn encode_exponential_fixed(destination: &mut [u32], values: &[f32], exponent: i32) {
    assert!((-MAX_EXPONENT..=MAX_EXPONENT).contains(&exponent), "the exponent must be in -100..=100");
    convert(EncodeFixed { exponent }, destination, values);
}

/// Decodes the output of [`encode_exponential`] or [`encode_exponential_fixed`] in place into the bits of floats.
///
/// ```
/// use gltfpack_core::filter;
///
/// let mut words = [2 << 24 | 3];
/// filter::decode_exponential(&mut words);
/// assert_eq!(f32::from_bits(words[0]), 12.0);
/// ```
pub fn decode_exponential(data: &mut [u32]) {
    in_place(Decode, data);
}

fn encode_separate(destination: &mut [u32], values: &[f32], components: usize, precision: Precision) {
    let batch = BATCH / components * components;
    for start in (0..values.len()).step_by(batch) {
        let end = values.len().min(start + batch);
        convert(EncodeSeparate { precision, min_magnitude: 0.0 }, &mut destination[start..end], &values[start..end]);

        // A zero can have any exponent, and that of the previous vector costs the vertex codec nothing.
        if destination[start..end].iter().fold(false, |has_zero, word| has_zero | (word & MANTISSA_MASK == 0)) {
            for index in start.max(components)..end {
                let word = destination[index];
                let before = destination[index - components];
                destination[index] = if word & MANTISSA_MASK == 0 { before & !MANTISSA_MASK } else { word };
            }
        }
    }
}

fn encode_shared_vector(destination: &mut [u32], values: &[f32], components: usize, precision: Precision) {
    let batch = BATCH / components * components;
    let mut pairs = [[0.0; 2]; BATCH];
    for (destination, values) in destination.chunks_mut(batch).zip(values.chunks(batch)) {
        for (pairs, vector) in pairs.chunks_exact_mut(components).zip(values.chunks_exact(components)) {
            let largest = vector.iter().copied().fold(0.0, larger_magnitude);
            for (pair, &value) in pairs.iter_mut().zip(vector) {
                *pair = [value, largest];
            }
        }
        convert(EncodeShared(precision), destination, &pairs[..values.len()]);
    }
}

fn encode_shared_component(destination: &mut [u32], values: &[f32], components: usize, precision: Precision) {
    // Folding whole batches first makes the long loop independent of the number of components.
    let batch = BATCH / components * components;
    let mut largest = [0.0; BATCH];
    for values in values.chunks(batch) {
        for (largest, &value) in largest.iter_mut().zip(values) {
            *largest = larger_magnitude(*largest, value);
        }
    }

    let mut pairs = [[0.0; 2]; BATCH];
    let used = batch.min(values.len());
    for component in 0..components {
        let lanes = (component..used).step_by(components);
        let largest = lanes.clone().map(|lane| largest[lane]).fold(0.0, larger_magnitude);
        lanes.for_each(|lane| pairs[lane][1] = largest);
    }

    for (destination, values) in destination.chunks_mut(batch).zip(values.chunks(batch)) {
        for (pair, &value) in pairs.iter_mut().zip(values) {
            *pair = [value, pair[1]];
        }
        convert(EncodeShared(precision), destination, &pairs[..values.len()]);
    }
}

/// Returns the larger of `magnitude` and the magnitude of `value`, ignoring a NaN in `value`.
fn larger_magnitude(magnitude: f32, value: f32) -> f32 {
    if value.abs() > magnitude { value.abs() } else { magnitude }
}

#[derive(Clone, Copy)]
struct Precision {
    bits: u32,
}

impl Precision {
    /// Returns the smallest exponent at which `magnitude` fits the mantissa before rounding.
    #[inline(always)]
    fn exponent_for<L: Lanes>(self, magnitude: Float<L>) -> Int<L> {
        let bits_before_point = (magnitude.to_bits() >> 23) - 126;
        (bits_before_point - (self.bits as i32 - 1)).clamp(-MAX_EXPONENT, MAX_EXPONENT)
    }
}

#[inline(always)]
fn power_of_two<L: Lanes>(exponent: Int<L>) -> Float<L> {
    Float::from_bits((exponent + 127) << 23)
}

#[inline(always)]
fn encode<L: Lanes>(value: Int<L>, exponent: Int<L>) -> [Int<L>; 1] {
    let scaled = Float::from_bits(value) * power_of_two(exponent.splat(0) - exponent);
    let mantissa = scaled.limit(snorm_one(MANTISSA_BITS) as f32).round();
    [exponent << MANTISSA_BITS | mantissa & MANTISSA_MASK as i32]
}

/// Takes the exponent from the value itself.
#[derive(Clone, Copy)]
struct EncodeSeparate {
    precision: Precision,
    min_magnitude: f32,
}

impl Transform<1, 1> for EncodeSeparate {
    #[inline(always)]
    fn apply<L: Lanes>(self, [value]: [Int<L>; 1]) -> [Int<L>; 1] {
        encode(value, self.precision.exponent_for(Float::from_bits(value).abs().max(self.min_magnitude)))
    }
}

/// Takes the exponent from a magnitude that comes with the value.
#[derive(Clone, Copy)]
struct EncodeShared(Precision);

impl Transform<2, 1> for EncodeShared {
    #[inline(always)]
    fn apply<L: Lanes>(self, [value, magnitude]: [Int<L>; 2]) -> [Int<L>; 1] {
        encode(value, self.0.exponent_for(Float::from_bits(magnitude)))
    }
}

#[derive(Clone, Copy)]
struct EncodeFixed {
    exponent: i32,
}

impl Transform<1, 1> for EncodeFixed {
    #[inline(always)]
    fn apply<L: Lanes>(self, [value]: [Int<L>; 1]) -> [Int<L>; 1] {
        encode(value, value.splat(self.exponent))
    }
}

#[derive(Clone, Copy)]
struct Decode;

impl Transform<1, 1> for Decode {
    #[inline(always)]
    fn apply<L: Lanes>(self, [word]: [Int<L>; 1]) -> [Int<L>; 1] {
        // The invalid exponent -128 would wrap to infinity and produce NaNs, whose bits depend on the processor.
        let exponent = (word >> MANTISSA_BITS).max(-127);
        [(word.signed_field(0, MANTISSA_BITS).to_float() * power_of_two(exponent)).to_bits()]
    }
}
