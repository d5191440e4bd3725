//! Tests the filters against meshoptimizer, and against the values that they encode.

use bytemuck::{Pod, cast_slice};
use fastrand::Rng;
use gltfpack_core::filter::{self, ExponentMode, Snorm, Unorm};
use gltfpack_peer as peer;

use crate::samples;

const COUNT: usize = 2003;
const MODES: [ExponentMode; 4] =
    [ExponentMode::Separate, ExponentMode::SharedVector, ExponentMode::SharedComponent, ExponentMode::Clamped];

type Encoder<T> = fn(&mut [[T; 4]], &[[f32; 4]], u32);

/// A filter of four components.
struct Filter<T> {
    encode: Encoder<T>,
    decode: fn(&mut [[T; 4]]),
}

impl<T: Pod + Into<f32>> Filter<T> {
    fn encoded(&self, source: &[[f32; 4]], bits: u32) -> Vec<[T; 4]> {
        let mut encoded = vec![[T::zeroed(); 4]; source.len()];
        (self.encode)(&mut encoded, source, bits);
        encoded
    }

    fn decoded(&self, encoded: &[[T; 4]]) -> Vec<[f32; 4]> {
        let mut decoded = encoded.to_vec();
        (self.decode)(&mut decoded);
        decoded.into_iter().map(|element| element.map(T::into)).collect()
    }

    /// Checks that both decoders read both encoders within the one unit that the specification allows, and that our
    /// encoder is as accurate as meshoptimizer's. Returns our worst `distance`. `one` is the integer for 1.0.
    fn cross_check(&self, peer: &Self, source: &[[f32; 4]], bits: u32, one: T, distance: Distance) -> f32 {
        let [ours, peers] = [self, peer].map(|side| {
            let encoded = side.encoded(source, bits);
            let decoded = self.decoded(&encoded);
            for (&ours, peers) in decoded.iter().zip(peer.decoded(&encoded)) {
                assert!(largest_difference(ours, peers) <= 1.0, "{ours:?} against {peers:?} at {bits} bits");
            }
            let errors = decoded
                .iter()
                .zip(source)
                .map(|(actual, &expected)| distance(actual.map(|x| x / one.into()), expected));
            errors.collect::<Vec<f32>>()
        });
        let total = ours.iter().sum::<f32>();
        let peers_total = peers.iter().sum::<f32>();
        assert!(total <= 1.01 * peers_total, "an error of {total} against {peers_total} at {bits} bits");
        ours.into_iter().fold(0.0, f32::max)
    }
}

type Distance = fn([f32; 4], [f32; 4]) -> f32;

fn largest_difference(a: [f32; 4], b: [f32; 4]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

/// Returns the quantization step of an unsigned component of `bits` bits.
fn step(bits: u32) -> f32 {
    1.0 / ((1 << bits) - 1) as f32
}

fn octahedral<T: Snorm>() -> Filter<T> {
    Filter { encode: filter::encode_octahedral, decode: filter::decode_octahedral }
}

const QUATERNION: Filter<i16> = Filter { encode: filter::encode_quaternion, decode: filter::decode_quaternion };

fn color<T: Unorm>() -> Filter<T> {
    Filter { encode: filter::encode_color, decode: filter::decode_color }
}

#[test]
fn unit_vectors_round_trip() {
    fn check<T: Snorm + Into<f32> + meshopt::FilterComponent>(width: u32, one: T) {
        let peer = Filter { encode: peer::encode_octahedral, decode: meshopt::decode_filter_oct };
        for bits in 2..=width {
            let vectors = samples::unit_vectors(&mut Rng::with_seed(bits.into()), COUNT, 3);
            let error = octahedral().cross_check(&peer, &vectors, bits, one, largest_difference);
            // Half a step on both axes is 1.23 steps on a face, which comes as near to the centre as 0.577.
            assert!(error <= 2.13 * step(bits - 1) + step(width - 1) / 2.0, "{error} at {bits} bits");
        }
    }
    check(8, i8::MAX);
    check(16, i16::MAX);
}

#[test]
fn rotations_round_trip() {
    let peer = Filter { encode: peer::encode_quaternion, decode: meshopt::decode_filter_quat };
    let either_sign: Distance = |a, b| largest_difference(a, b).min(largest_difference(a, b.map(|x| -x)));
    for bits in 4..=16 {
        let rotations = samples::unit_vectors(&mut Rng::with_seed(bits.into()), COUNT, 4);
        let error = QUATERNION.cross_check(&peer, &rotations, bits, i16::MAX, either_sign);
        // The omitted component can accumulate the errors of the other three, which are 0.35 steps each.
        assert!(error <= 1.2 * step(bits - 1) + step(15) / 2.0, "{error} at {bits} bits");
    }
}

#[test]
fn colors_round_trip() {
    fn check<T: Unorm + Into<f32> + meshopt::FilterComponent>(width: u32, one: T) {
        let peer = Filter { encode: peer::encode_color, decode: meshopt::decode_filter_color };
        for bits in 2..=width {
            let mut rng = Rng::with_seed(bits.into());
            let mut component = |()| (rng.f32() * 1.5 - 0.25).clamp(0.0, 1.0);
            let colors: Vec<_> = (0..COUNT).map(|_| [(); 4].map(&mut component)).collect();
            let error = color().cross_check(&peer, &colors, bits, one, largest_difference);
            assert!(error <= 1.51 * step(bits) + step(width) / 2.0, "{error} at {bits} bits");
        }
    }
    check(8, u8::MAX);
    check(16, u16::MAX);
}

#[test]
fn greys_stay_grey_and_opaque_stays_opaque() {
    let greys: Vec<_> = (0..=255).map(|grey| grey as f32 / 255.0).map(|grey| [grey, grey, grey, 1.0]).collect();
    for bits in 2..=8 {
        for [red, green, blue, alpha] in color::<u8>().decoded(&color().encoded(&greys, bits)) {
            assert_eq!([green, blue, alpha], [red, red, 255.0]);
        }
    }
}

#[test]
fn any_floats_give_elements_that_the_specification_allows() {
    samples::for_seeds(30, |rng| {
        let floats = samples::any_floats(rng, 4 * COUNT);
        let vectors = floats.as_chunks().0;
        let bits = rng.u32(4..=16);
        let one = (1 << (bits - 1)) - 1;
        let widened = |encoded: Vec<[i16; 4]>| encoded.into_iter().map(|element| element.map(i32::from));

        for [x, y, z, _] in widened(octahedral().encoded(vectors, bits)) {
            assert!(x.abs() <= one && y.abs() <= one && z == one);
        }
        for [x, y, z, tag] in widened(QUATERNION.encoded(vectors, bits)) {
            assert!(x.abs() <= one && y.abs() <= one && z.abs() <= one && tag | 3 == one);
        }
        for [y, co, cg, alpha] in color::<u16>().encoded(vectors, bits) {
            let y = i32::from(y);
            let co = i32::from(co as i16);
            let cg = i32::from(cg as i16);
            assert!(co.abs() <= one && cg.abs() <= one && alpha >> (bits - 1) == 1);
            assert!([y, y + co - cg, y + cg, y - co - cg].iter().all(|value| (0..1 << bits).contains(value)));
        }
        for mode in MODES {
            let mut words = vec![0; floats.len()];
            filter::encode_exponential(&mut words, &floats, 4, bits + 8, mode);
            assert!(words.iter().all(|&word| exponent(word).abs() <= 100));
        }
    });
}

#[test]
fn zero_and_nan_vectors_decode_to_positive_z() {
    let decoded = octahedral::<i8>().decoded(&octahedral().encoded(&[[0.0; 4], [-0.0; 4], [f32::NAN; 4]], 8));
    assert_eq!(decoded, [[0.0, 0.0, 127.0, 0.0]; 3]);
}

fn exponent(word: u32) -> i32 {
    word as i32 >> 24
}

/// Decodes with both our decoder and meshoptimizer's, which must agree exactly.
fn decode_exponential(words: &[u32]) -> Vec<f32> {
    let mut ours = words.to_vec();
    let mut peers = words.to_vec();
    filter::decode_exponential(&mut ours);
    peer::decode_exponential(&mut peers);
    assert!(ours == peers);
    cast_slice(&ours).to_vec()
}

#[test]
fn floats_round_trip_with_the_exponents_of_meshoptimizer() {
    samples::for_seeds(300, |rng| {
        let components = if rng.bool() { rng.usize(1..=4) } else { rng.usize(1..=64) };
        let bits = rng.u32(1..=24);
        let len = components * samples::count(rng);
        let scale = rng.i32(-40..40);
        let value = |_| if rng.u8(..20) == 0 { 0.0 } else { (rng.f32() - 0.5) * 2f32.powi(scale + rng.i32(-4..4)) };
        let values: Vec<f32> = (0..len).map(value).collect();

        for mode in MODES {
            let mut ours = vec![0; len];
            let mut peers = vec![0; len];
            filter::encode_exponential(&mut ours, &values, components, bits, mode);
            peer::encode_exponential(&mut peers, &values, components, bits, mode);
            decode_exponential(&peers);
            for (index, decoded) in decode_exponential(&ours).into_iter().enumerate() {
                let value = values[index];
                let step = 2f32.powi(exponent(peers[index]));
                // At 24 bits, a mantissa that rounds up to 2^23 is clamped to one less.
                let tolerance = if bits == 24 { step } else { step / 2.0 };
                assert!((decoded - value).abs() <= tolerance, "{value} became {decoded}: {bits} bits, {mode:?}");
                assert!(decoded == 0.0 || exponent(ours[index]) == exponent(peers[index]), "{value}, {mode:?}");
            }
        }
    });
}

#[test]
fn a_zero_takes_the_exponent_of_the_vector_before() {
    let mut values = vec![0.0; 3000];
    values[..2].copy_from_slice(&[100.0, 0.01]);
    let mut words = vec![0; values.len()];
    filter::encode_exponential(&mut words, &values, 2, 12, ExponentMode::Separate);
    assert!(words.as_chunks().0.iter().all(|vector| vector.map(exponent) == [-4, -17]));
}

#[test]
fn a_fixed_exponent_rounds_to_its_grid_and_saturates() {
    let mut words = [0; 5];
    filter::encode_exponential_fixed(&mut words, &[0.3, -7.4, f32::NAN, 1e20, f32::NEG_INFINITY], -2);
    assert_eq!(words.map(exponent), [-2; 5]);
    assert_eq!(decode_exponential(&words), [0.25, -7.5, 0.0, 8_388_607.0 / 4.0, -8_388_607.0 / 4.0]);
}
