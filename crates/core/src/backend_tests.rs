//! Checks that this processor's vector kernels give the same bytes as the scalar ones, on valid and on damaged input.

#[allow(dead_code, reason = "the property tests use the rest")]
#[path = "../tests/properties/samples.rs"]
mod samples;

use bytemuck::{Pod, cast_slice_mut};
use fastrand::Rng;

use crate::Index;
use crate::codec::meshlet;
use crate::codec::vertex::{self, Effort, Version};
use crate::filter::{self, ExponentMode};
use crate::simd::SCALAR_ONLY;

/// Runs `work` on the scalar and on the vector backend, checks that the results are equal, and returns one of them.
#[track_caller]
fn on_both_backends<T: PartialEq>(work: impl Fn() -> T) -> T {
    let [scalar, vector] = [true, false].map(|scalar_only| {
        SCALAR_ONLY.set(scalar_only);
        work()
    });
    assert!(scalar == vector, "the backends disagree");
    vector
}

#[test]
fn vertex_kernels_agree() {
    samples::for_seeds(4, |rng| {
        for stride in samples::strides() {
            let count = samples::count(rng);
            let vertices = samples::vertices(rng, count, stride);
            let decode = |encoded: &[u8]| {
                let mut decoded = vec![0; vertices.len()];
                vertex::decode(&mut decoded, stride, encoded).map(|()| decoded)
            };
            let efforts = [Effort::Fastest, Effort::Fast, Effort::Default, Effort::Best];
            for (version, effort) in efforts.map(|e| (Version::V1, e)).into_iter().chain([(Version::V0, Effort::Best)])
            {
                let encoded = on_both_backends(|| vertex::encode(&vertices, stride, version, effort));
                assert!(on_both_backends(|| decode(&encoded)).as_ref() == Ok(&vertices));

                let damaged = samples::damaged(rng, &encoded);
                on_both_backends(|| decode(&damaged)).ok();
            }
        }
    });
}

#[test]
fn meshlet_kernels_agree() {
    fn check<I: Index + PartialEq, T: meshlet::Triangle + PartialEq>(encoded: &[u8], counts: [usize; 2]) -> bool {
        let decode = || {
            let mut vertices = vec![I::zeroed(); counts[0]];
            let mut triangles = vec![T::zeroed(); counts[1]];
            meshlet::decode(&mut vertices, &mut triangles, encoded).map(|()| (vertices, triangles))
        };
        on_both_backends(decode).is_ok()
    }

    samples::for_seeds(2000, |rng| {
        let (vertices, triangles) = samples::meshlet(rng);
        let encoded = meshlet::encode(&vertices, &triangles);
        let counts = [vertices.len(), triangles.len()];
        for check in [check::<u16, [u8; 3]>, check::<u16, u32>, check::<u32, [u8; 3]>, check::<u32, u32>] {
            assert!(check(&encoded, counts));
            check(&samples::damaged(rng, &encoded), counts);
        }
    });
}

/// Checks a filter's encoder on `source`, and its decoder on both the encoded result and random bits.
#[track_caller]
fn check_filter<S, T: Pod + PartialEq>(
    rng: &mut Rng,
    source: &[S],
    encode: impl Fn(&mut [T], &[S]),
    decode: fn(&mut [T]),
) {
    let blank = vec![T::zeroed(); source.len()];
    let changed = |data: &[T], change: &dyn Fn(&mut [T])| {
        let mut data = data.to_vec();
        change(&mut data);
        data
    };
    let encoded = on_both_backends(|| changed(&blank, &|data| encode(data, source)));

    let mut noise = blank;
    cast_slice_mut(&mut noise).fill_with(|| [0, 0x80, 0xff, rng.u8(..), rng.u8(..)][rng.usize(..5)]);
    for data in [encoded, noise] {
        on_both_backends(|| changed(&data, &decode));
    }
}

#[test]
fn filter_kernels_agree() {
    samples::for_seeds(300, |rng| {
        let count = samples::count(rng);
        let floats = samples::any_floats(rng, 4 * count);
        let vectors = floats.as_chunks().0;

        let narrow = rng.u32(2..=8);
        let wide = rng.u32(4..=16);
        check_filter(
            rng,
            vectors,
            |to, from| filter::encode_octahedral::<i8>(to, from, narrow),
            filter::decode_octahedral,
        );
        check_filter(
            rng,
            vectors,
            |to, from| filter::encode_octahedral::<i16>(to, from, wide),
            filter::decode_octahedral,
        );
        check_filter(rng, vectors, |to, from| filter::encode_quaternion(to, from, wide), filter::decode_quaternion);
        check_filter(rng, vectors, |to, from| filter::encode_color::<u8>(to, from, narrow), filter::decode_color);
        check_filter(rng, vectors, |to, from| filter::encode_color::<u16>(to, from, wide), filter::decode_color);

        let components = rng.usize(1..=4);
        let bits = rng.u32(1..=24);
        let exponent = rng.i32(-100..=100);
        let floats = &floats[..components * count];
        let decode = filter::decode_exponential;
        check_filter(rng, floats, |to, from| filter::encode_exponential_fixed(to, from, exponent), decode);
        use ExponentMode::{Clamped, Separate, SharedComponent, SharedVector};
        for mode in [Separate, SharedVector, SharedComponent, Clamped] {
            check_filter(rng, floats, |to, from| filter::encode_exponential(to, from, components, bits, mode), decode);
        }
    });
}
