//! Tests the quantization of single numbers.

use fastrand::Rng;
use gltfpack_core::quantize::{from_half, reduce_mantissa, snorm, to_half, unorm};

#[test]
fn normalized_integers_reach_their_ends_and_clamp() {
    let values = [f32::NEG_INFINITY, -1.0, 0.0, f32::NAN, 1.0, 7.0];
    for bits in 1..=32 {
        let unsigned = u32::MAX >> (32 - bits);
        let signed = i32::MAX >> (32 - bits);
        assert_eq!(values.map(|value| unorm(value, bits)), [0, 0, 0, 0, unsigned, unsigned]);
        assert_eq!(values.map(|value| snorm(value, bits)), [-signed, -signed, 0, 0, signed, signed]);
    }
}

#[test]
fn normalized_integers_are_the_nearest() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..100_000 {
        let value = rng.f32();
        let bits = rng.u32(1..=24);
        let scaled = |bits: u32| (f64::from(value) * f64::from((1 << bits) - 1)).round();
        assert_eq!(f64::from(unorm(value, bits)), scaled(bits));
        assert_eq!(f64::from(snorm(value, bits)), scaled(bits - 1));
        assert_eq!(snorm(-value, bits), -snorm(value, bits));
    }
}

#[test]
fn every_half_has_its_ieee_value_and_round_trips() {
    for half in 0..0x7c00 {
        let exponent = i32::from(half >> 10);
        let mantissa = f32::from(half & 0x3ff) / 1024.0;
        let value = (mantissa + exponent.min(1) as f32) * 2f32.powi(exponent.max(1) - 15);
        assert_eq!([from_half(half), from_half(half | 0x8000)].map(f32::to_bits), [value, -value].map(f32::to_bits));
        assert_eq!([to_half(value), to_half(-value)], [half, half | 0x8000]);
    }
    assert_eq!([65_520.0, f32::MAX, f32::NEG_INFINITY].map(to_half), [0x7c00, 0x7c00, 0xfc00]);
    assert_eq!(from_half(0xfc00), f32::NEG_INFINITY);
    assert!(from_half(to_half(f32::NAN)).is_nan());
}

#[test]
fn halves_round_to_the_nearest_with_ties_to_even() {
    for below in 0..0x7bff {
        let middle = from_half(below).midpoint(from_half(below + 1));
        assert_eq!([middle.next_down(), middle, middle.next_up()].map(to_half), [below, below + below % 2, below + 1]);
    }
}

#[test]
fn a_reduced_mantissa_is_the_nearest() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..100_000 {
        let exponent = rng.i32(-100..100);
        let bits = rng.u32(..=23);
        let value = (1.0 + rng.f32()) * 2f32.powi(exponent) * if rng.bool() { 1.0 } else { -1.0 };
        let reduced = reduce_mantissa(value, bits);
        assert!(reduced.to_bits().trailing_zeros() >= 23 - bits);
        assert!((reduced - value).abs() <= 2f32.powi(exponent - bits as i32 - 1), "{value} at {bits} bits");
    }
}

#[test]
fn a_reduced_mantissa_keeps_finite_infinite_and_nan_values() {
    assert!(reduce_mantissa(f32::MAX, 3).is_finite());
    assert!(reduce_mantissa(f32::from_bits(0x7f80_0001), 3).is_nan());
    assert_eq!(reduce_mantissa(f32::NEG_INFINITY, 3), f32::NEG_INFINITY);
}

#[test]
fn the_position_exponent_is_the_smallest_that_fits() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..20_000 {
        let extent = 2f32.powi(rng.i32(-20..30));
        let size = 2f32.powi(rng.i32(-20..20));
        let bits = rng.u32(2..=24);
        let min_exponent = rng.i32(-30..0);
        let low = [(); 3].map(|()| (rng.f32() - 0.5) * extent);
        let high = low.map(|low| low + rng.f32() * size);
        let fits = |exponent: i32| {
            let steps = |value: f32| (f64::from(value) / 2f64.powi(exponent)).round();
            let is_short = |axis: usize| steps(high[axis]) - steps(low[axis]) < f64::from(1 << bits);
            (0..3).all(is_short) && low.iter().chain(&high).all(|&value| steps(value).abs() < f64::from(1 << 23))
        };
        let exponent = gltfpack_core::quantize::position_exponent(low, high, min_exponent, bits);
        assert!(exponent >= min_exponent && fits(exponent) && (exponent - 2 < min_exponent || !fits(exponent - 2)));
        assert!(exponent <= meshopt::compute_position_exponent(low, high, min_exponent, bits as i32));
    }
}
