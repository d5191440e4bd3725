//! Builds quantized and filtered streams.

use bytemuck::Pod;
use gltfpack_core::filter;
use gltfpack_document::{AccessorType, Bytes, Component, Filter, Format, Stream};
use rayon::prelude::*;

/// One parallel task converts this many elements.
pub(super) const CHUNK_SIZE: usize = 1 << 15;

/// The exponential filter supports exponents up to this magnitude.
const MAX_EXPONENT: i32 = 100;
const MAX_MANTISSA: f64 = ((1 << 23) - 1) as f64;

/// Returns the stream that results from applying `convert` to each element of `source`, in parallel.
pub(super) fn convert<T: Pod + Send>(source: &Stream, format: Format, convert: impl Fn(&[f32]) -> T + Sync) -> Stream {
    let values = source.values();
    let width = source.format().accessor_type.width();
    Stream::build(format, source.count(), |elements: &mut [T]| {
        elements.par_chunks_mut(CHUNK_SIZE).zip(values.par_chunks(CHUNK_SIZE * width)).for_each(
            |(elements, values)| {
                elements
                    .iter_mut()
                    .zip(values.chunks_exact(width))
                    .for_each(|(element, value)| *element = convert(value));
            },
        );
    })
}

/// Returns the stream that results from widening each element of `source` to four components and passing it to a
/// meshopt filter's encoder.
pub(super) fn through_filter<T: Pod + Send>(
    source: &Stream,
    format: Format,
    widen: impl Fn(&[f32]) -> [f32; 4] + Sync,
    encode: impl Fn(&mut [[T; 4]], &[[f32; 4]]) + Sync,
) -> Stream
where
    [T; 4]: Pod,
{
    let values = source.values();
    let width = source.format().accessor_type.width();
    Stream::build(format, source.count(), |elements: &mut [[T; 4]]| {
        elements.par_chunks_mut(CHUNK_SIZE).zip(values.par_chunks(CHUNK_SIZE * width)).for_each(
            |(elements, values)| {
                encode(elements, &values.chunks_exact(width).map(&widen).collect::<Vec<_>>());
            },
        );
    })
}

/// Returns the exponent of the largest power of two that is at most `step`.
pub(crate) fn exponent_below(step: f64) -> i32 {
    let biased = (step.to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32 & 0x7ff;
    (biased - (f64::MAX_EXP - 1)).clamp(-MAX_EXPONENT, MAX_EXPONENT)
}

/// Rounds floats to multiples of `2^exponent`, so that they need no dequantization transform. Equal values stay equal
/// in all streams with that exponent, and they compress almost as well as integers.
pub(crate) fn with_exponent(source: &Stream, exponent: i32) -> Stream {
    let values = source.values();
    let accessor_type = source.format().accessor_type;
    let step = 2f64.powi(exponent);
    let largest = values.iter().fold(0f32, |largest, value| largest.max(value.abs()));
    if f64::from(largest) / step > MAX_MANTISSA {
        let rounded: Vec<f32> = values.iter().map(|&value| ((f64::from(value) / step).round() * step) as f32).collect();
        return Stream::from_floats(accessor_type, &rounded);
    }
    let words = Stream::build(Format::float(AccessorType::Scalar), values.len(), |words: &mut [u32]| {
        let runs = words.par_chunks_mut(CHUNK_SIZE).zip(values.par_chunks(CHUNK_SIZE));
        runs.for_each(|(words, values)| filter::encode_exponential_fixed(words, values, exponent));
    });
    exponential(accessor_type, words.bytes().clone())
}

fn exponential(accessor_type: AccessorType, words: Bytes) -> Stream {
    Stream::new(Format::float(accessor_type), accessor_type.width() * 4, words).filtered(Filter::Exponential)
}

/// Rounds each float to a multiple of its own power of two, which `exponent` chooses from its index and value. The
/// exponent is raised where the mantissa would overflow.
pub(crate) fn with_exponents(
    accessor_type: AccessorType,
    values: &[f32],
    exponent: impl Fn(usize, f32) -> i32,
) -> Stream {
    let raised = |(index, &value): (usize, &f32)| {
        exponent(index, value).clamp(exponent_below(f64::from(value.abs()) / MAX_MANTISSA * 2.0), MAX_EXPONENT)
    };
    let exponents: Vec<i32> = values.iter().enumerate().map(raised).collect();
    let mut words = vec![0; values.len()];
    let mut start = 0;
    for run in exponents.chunk_by(PartialEq::eq) {
        filter::encode_exponential_fixed(&mut words[start..][..run.len()], &values[start..][..run.len()], run[0]);
        start += run.len();
    }
    exponential(accessor_type, bytemuck::cast_slice(&words).into())
}

/// Encodes vectors whose components share an exponent, with `bits` of mantissa for the largest component.
pub(crate) fn with_mantissa_bits(accessor_type: AccessorType, values: &[f32], bits: u32) -> Stream {
    let mut words = vec![0; values.len()];
    filter::encode_exponential(
        &mut words,
        values,
        accessor_type.width(),
        bits.clamp(1, 24),
        filter::ExponentMode::SharedVector,
    );
    exponential(accessor_type, bytemuck::cast_slice(&words).into())
}

/// Encodes unit quaternions with the quaternion filter.
pub(crate) fn rotations(quaternions: &[[f32; 4]], bits: u32) -> Stream {
    let encode = |elements: &mut [[i16; 4]]| filter::encode_quaternion(elements, quaternions, bits.clamp(4, 16));
    Stream::build(Format::normalized(Component::I16, AccessorType::Vec4), quaternions.len(), encode)
        .filtered(Filter::Quaternion)
}
