//! Building quantized streams.

use bytemuck::Pod;
use gltfpack_core::filter;
use gltfpack_document::{AccessorType, Bytes, Component, Filter, Format, Stream};
use rayon::prelude::*;

/// The elements that one task converts.
pub(super) const RUN: usize = 1 << 15;

/// The range of the exponential filter.
const MAX_EXPONENT: i32 = 100;
const MAX_MANTISSA: f64 = ((1 << 23) - 1) as f64;

/// A stream of `convert` applied to each element of `source`. Large ones are converted on all cores.
pub(super) fn convert<T: Pod + Send>(source: &Stream, format: Format, convert: impl Fn(&[f32]) -> T + Sync) -> Stream {
    let values = source.values();
    let width = source.format().accessor_type.width();
    Stream::build(format, source.count(), |elements: &mut [T]| {
        elements.par_chunks_mut(RUN).zip(values.par_chunks(RUN * width)).for_each(|(elements, values)| {
            elements.iter_mut().zip(values.chunks_exact(width)).for_each(|(element, value)| *element = convert(value));
        });
    })
}

/// A stream of the elements of `source`, widened to four components by `widen` and passed to a filter's encoder.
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
        elements.par_chunks_mut(RUN).zip(values.par_chunks(RUN * width)).for_each(|(elements, values)| {
            encode(elements, &values.chunks_exact(width).map(&widen).collect::<Vec<_>>());
        });
    })
}

/// The exponent of the largest power of two that is at most `step`.
pub(crate) fn exponent_below(step: f64) -> i32 {
    let biased = (step.to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32 & 0x7ff;
    (biased - (f64::MAX_EXP - 1)).clamp(-MAX_EXPONENT, MAX_EXPONENT)
}

/// Floats that keep their real values, rounded to multiples of `2^exponent`. Equal values stay equal in all streams
/// with that exponent, and compress almost as well as integers.
pub(crate) fn on_lattice(source: &Stream, exponent: i32) -> Stream {
    let values = source.values();
    let accessor_type = source.format().accessor_type;
    let step = 2f64.powi(exponent);
    let largest = values.iter().fold(0f32, |largest, value| largest.max(value.abs()));
    if f64::from(largest) / step > MAX_MANTISSA {
        let rounded: Vec<f32> = values.iter().map(|&value| ((f64::from(value) / step).round() * step) as f32).collect();
        return Stream::from_floats(accessor_type, &rounded);
    }
    let words = Stream::build(Format::float(AccessorType::Scalar), values.len(), |words: &mut [u32]| {
        let runs = words.par_chunks_mut(RUN).zip(values.par_chunks(RUN));
        runs.for_each(|(words, values)| filter::encode_exponential_fixed(words, values, exponent));
    });
    exponential(accessor_type, words.bytes().clone())
}

fn exponential(accessor_type: AccessorType, words: Bytes) -> Stream {
    Stream::new(Format::float(accessor_type), accessor_type.width() * 4, words).filtered(Filter::Exponential)
}

/// Floats that are each rounded to a multiple of their own power of two, which `exponent` gives for their position and
/// value. It is raised where a mantissa would overflow.
pub(crate) fn on_lattices(accessor_type: AccessorType, values: &[f32], exponent: impl Fn(usize, f32) -> i32) -> Stream {
    let raised = |(at, &value): (usize, &f32)| {
        exponent(at, value).clamp(exponent_below(f64::from(value.abs()) / MAX_MANTISSA * 2.0), MAX_EXPONENT)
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

/// Vectors whose components share an exponent, with `bits` for the largest.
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

/// Unit quaternions through their filter.
pub(crate) fn rotations(quaternions: &[[f32; 4]], bits: u32) -> Stream {
    let encode = |elements: &mut [[i16; 4]]| filter::encode_quaternion(elements, quaternions, bits.clamp(4, 16));
    Stream::build(Format::normalized(Component::I16, AccessorType::Vec4), quaternions.len(), encode)
        .filtered(Filter::Quaternion)
}
