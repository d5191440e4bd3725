//! Tests the vertex codec against meshoptimizer and the specification.

use fastrand::Rng;
use gltfpack_core::codec::DecodeError;
use gltfpack_core::codec::vertex::{self, Effort, Version};
use gltfpack_peer as peer;

use crate::samples;
use crate::shapes;

const SETTINGS: [(Version, Effort); 5] = [
    (Version::V0, Effort::Default),
    (Version::V1, Effort::Fastest),
    (Version::V1, Effort::Fast),
    (Version::V1, Effort::Default),
    (Version::V1, Effort::Best),
];

/// Checks that we and meshoptimizer decode each other's stream, and returns our size and meshoptimizer's.
fn cross_check(vertices: &[u8], stride: usize, (version, effort): (Version, Effort)) -> [usize; 2] {
    let ours = vertex::encode(vertices, stride, version, effort);
    let peers = peer::encode_vertices(vertices, stride, version, effort);
    assert_eq!(ours[0], peers[0], "the header");
    assert!(ours.len() <= vertex::encoded_size_bound(vertices.len() / stride, stride));

    let mut decoded = vec![0xaa; vertices.len()];
    peer::decode_vertices(&mut decoded, stride, &ours);
    assert!(decoded == vertices, "the peer reads other vertices: stride {stride}, {version:?}, {effort:?}");
    for encoded in [&ours, &peers] {
        decoded.fill(0x55);
        vertex::decode(&mut decoded, stride, encoded).unwrap();
        assert!(decoded == vertices, "we read other vertices: stride {stride}, {version:?}, {effort:?}");
    }
    [ours.len(), peers.len()]
}

#[test]
fn streams_are_compatible_with_meshoptimizer_and_no_larger() {
    samples::for_seeds(12, |rng| {
        for stride in samples::strides() {
            let count = samples::count(rng);
            let vertices = samples::vertices(rng, count, stride);
            for setting in SETTINGS {
                let [ours, peers] = cross_check(&vertices, stride, setting);
                assert!(ours <= peers, "{ours} bytes against {peers}: {count} of stride {stride}, {setting:?}");
            }
        }
    });
}

#[test]
fn noise_stays_within_the_bound() {
    samples::for_seeds(2, |rng| {
        for stride in samples::strides() {
            let mut noise = vec![0; samples::count(rng) * stride];
            rng.fill(&mut noise);
            for setting in SETTINGS {
                cross_check(&noise, stride, setting);
            }
        }
    });
}

#[test]
fn large_buffers_give_the_same_bytes_on_any_threads() {
    for (count, stride) in [(32_768, 4), (32_769, 4), (100_000, 12), (9_000, 256)] {
        let vertices = samples::vertices(&mut Rng::with_seed(1), count, stride);
        for (version, effort) in SETTINGS {
            shapes::on_1_and_5_threads(|| vertex::encode(&vertices, stride, version, effort));
            cross_check(&vertices, stride, (version, effort));
        }
    }
}

#[test]
fn each_effort_gives_a_smaller_stream() {
    let vertices = samples::vertices(&mut Rng::with_seed(1), 1000, 256);
    let sizes = SETTINGS.map(|(version, effort)| vertex::encode(&vertices, 256, version, effort).len());
    assert!(sizes[1..].is_sorted_by(|lower, higher| lower > higher), "{sizes:?}");
}

#[test]
fn the_group_in_the_specification_decodes() {
    let group = [0x17, 0x5f, 0xf0, 0xbc, 0x77, 0xa9, 0x21, 0x00, 0x34, 0xb5];
    let stream = [&[0xa0, 0b10][..], &group, &[0; 3], &[0; 32]].concat();
    let mut decoded = [[0u8; 4]; 16];
    vertex::decode(decoded.as_flattened_mut(), 4, &stream).unwrap();

    let mut previous = 0;
    let deltas = decoded.map(|[byte, ..]| byte.wrapping_sub(std::mem::replace(&mut previous, byte)) as i8);
    assert_eq!(deltas, [-1, -4, -3, 26, -91, 0, -6, 6, -4, -4, 5, -5, 1, -1, 0, 0]);
}

/// Neither encoder writes a rotation above 7.
#[test]
fn every_channel_mode_decodes_as_in_meshoptimizer_or_is_rejected() {
    let vertices = samples::vertices(&mut Rng::with_seed(2), 300, 8);
    let mut stream = vertex::encode(&vertices, 8, Version::V1, Effort::Fast);
    let mut ours = vertices.clone();
    let mut peers = vertices;
    for mode in 0..=255 {
        *stream.last_mut().unwrap() = mode;
        let result = vertex::decode(&mut ours, 8, &stream);
        if mode < 2 || mode & 15 == 2 {
            peer::decode_vertices(&mut peers, 8, &stream);
            assert!(result.is_ok() && ours == peers, "mode {mode:#x}");
        } else {
            assert_eq!(result, Err(DecodeError::Malformed), "mode {mode:#x}");
        }
    }
}

#[test]
fn invalid_arguments_and_headers_give_specific_errors() {
    let mut stream = vertex::encode(&[7; 48], 12, Version::V1, Effort::Default);
    for stride in [0, 2, 6, 260] {
        assert_eq!(vertex::decode(&mut [0; 48], stride, &stream), Err(DecodeError::InvalidStride));
    }
    assert_eq!(vertex::decode(&mut [0; 47], 12, &stream), Err(DecodeError::InvalidLength));
    stream[0] = 0xa2;
    assert_eq!(vertex::decode(&mut [0; 48], 12, &stream), Err(DecodeError::UnknownHeader));
}

#[test]
fn loose_streams_are_valid_and_grow_with_min_saving() {
    samples::for_seeds(4, |rng| {
        for stride in samples::strides() {
            let count = samples::count(rng);
            let vertices = samples::vertices(rng, count, stride);
            for (version, effort) in [SETTINGS[0], SETTINGS[4]] {
                let streams =
                    [0.0, 0.45, 1.0].map(|saving| vertex::encode_loosely(&vertices, stride, version, effort, saving));
                assert!(
                    streams.is_sorted_by_key(Vec::len) && streams[2].len() <= vertex::encoded_size_bound(count, stride)
                );
                for encoded in streams {
                    let mut decoded = vec![0xaa; vertices.len()];
                    peer::decode_vertices(&mut decoded, stride, &encoded);
                    assert!(decoded == vertices, "stride {stride}, {version:?}");
                }
            }
        }
    });
}
