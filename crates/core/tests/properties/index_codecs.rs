//! Tests the triangle and sequence codecs against meshoptimizer and the specification.

use fastrand::Rng;
use gltfpack_core::codec::triangles::{self, Version};
use gltfpack_core::codec::{DecodeError, sequence};
use gltfpack_core::order;
use gltfpack_peer as peer;

use crate::samples;
use crate::shapes::{self, Shape};

const VERSIONS: [Version; 2] = [Version::V0, Version::V1];

fn narrowed(indices: &[u32]) -> Vec<u16> {
    indices.iter().map(|&index| index as u16).collect()
}

fn canonical(indices: &[u32]) -> Vec<[u32; 3]> {
    indices.as_chunks().0.iter().copied().map(shapes::canonical).collect()
}

/// Checks that we and meshoptimizer decode each other's stream, and returns our size and meshoptimizer's.
fn cross_check_triangles(indices: &[u32], version: Version) -> [usize; 2] {
    let streams = [triangles::encode(indices, version), peer::encode_triangles(indices, version)];
    assert_eq!(streams[0][0], streams[1][0], "the header");
    streams.map(|encoded| {
        let mut ours = vec![1; indices.len()];
        let mut peers = vec![2; indices.len()];
        let mut narrow = vec![3; indices.len()];
        triangles::decode(&mut ours, &encoded).unwrap();
        triangles::decode(&mut narrow, &encoded).unwrap();
        peer::decode_triangles(&mut peers, &encoded);
        assert_eq!(ours, peers);
        assert_eq!(narrowed(&ours), narrow);
        assert_eq!(canonical(&ours), canonical(indices));
        encoded.len()
    })
}

fn cross_check_sequence(indices: &[u32]) -> [usize; 2] {
    [sequence::encode(indices), peer::encode_sequence(indices)].map(|encoded| {
        let mut decoded = vec![1; indices.len()];
        peer::decode_sequence(&mut decoded, &encoded);
        assert_eq!(decoded, indices);
        let mut decoded = vec![2; indices.len()];
        let mut narrow = vec![3; indices.len()];
        sequence::decode(&mut decoded, &encoded).unwrap();
        sequence::decode(&mut narrow, &encoded).unwrap();
        assert_eq!((decoded.as_slice(), narrow), (indices, narrowed(indices)));
        encoded.len()
    })
}

/// Returns a vertex count up to `2^bits` that is at or just above a power of two, where the size bounds are tightest.
fn vertex_count(rng: &mut Rng, bits: u32) -> u32 {
    ((1u64 << rng.u32(..=bits)) + rng.u64(..2)).min(((1u64 << bits) - 1).max(1)) as u32
}

#[test]
fn triangle_streams_are_compatible_with_meshoptimizer() {
    samples::for_seeds(1500, |rng| {
        let count = 3 * samples::count(rng);
        let limit = vertex_count(rng, 32);
        let indices = samples::indices(rng, count, limit);
        for version in VERSIONS {
            let [size, _] = cross_check_triangles(&indices, version);
            assert!(size <= triangles::encoded_size_bound(count, limit as usize));
        }
    });
}

#[test]
fn sequence_streams_are_compatible_with_meshoptimizer() {
    samples::for_seeds(1500, |rng| {
        let count = samples::count(rng);
        let limit = vertex_count(rng, 30);
        let [size, _] = cross_check_sequence(&samples::indices(rng, count, limit));
        assert!(size <= sequence::encoded_size_bound(count, limit as usize));
    });
}

#[test]
fn streams_do_not_depend_on_the_index_type() {
    let indices = samples::indices(&mut Rng::with_seed(1), 3000, 1 << 16);
    assert_eq!(sequence::encode(&indices), sequence::encode(&narrowed(&indices)));
    assert_eq!(triangles::encode(&indices, Version::V1), triangles::encode(&narrowed(&indices), Version::V1));
}

/// meshoptimizer uses the largest index to mark empty FIFO entries, so it writes an invalid stream for this input.
#[test]
fn the_largest_index_round_trips() {
    let indices = [u32::MAX, u32::MAX, u32::MAX, 0, u32::MAX, 1 << 31];
    let mut decoded = [0; 6];
    triangles::decode(&mut decoded, &triangles::encode(&indices, Version::V1)).unwrap();
    assert_eq!(canonical(&decoded), canonical(&indices));
}

fn ordered_torus(rng: &mut Rng) -> Vec<u32> {
    let Shape { positions, mut indices } = Shape::torus(rng.u32(3..60), rng).shuffled(rng);
    order::for_vertex_cache(&mut indices, positions.len());
    order::for_vertex_fetch(&mut indices, positions.len());
    indices
}

#[test]
fn ordered_meshes_encode_no_larger_than_with_meshoptimizer() {
    samples::for_seeds(20, |rng| {
        let indices = ordered_torus(rng);
        let sizes = VERSIONS.map(|version| cross_check_triangles(&indices, version));
        for [ours, peers] in sizes.into_iter().chain([cross_check_sequence(&indices)]) {
            assert!(ours <= peers, "{ours} bytes against {peers}");
        }
    });
}

#[test]
fn concatenated_meshes_cost_no_more_than_apart() {
    samples::for_seeds(20, |rng| {
        let meshes = [(); 5].map(|()| ordered_torus(rng));
        let apart: usize = meshes.iter().map(|mesh| triangles::encode(mesh, Version::V1).len()).sum();
        let [together, _] = cross_check_triangles(&meshes.concat(), Version::V1);
        assert!(together <= apart, "{together} bytes against {apart}");
    });
}

#[test]
fn malformed_triangle_streams_are_rejected() {
    let decode = |body: &[u8], table: [u8; 16]| triangles::decode(&mut [0u32; 3], &[body, &table].concat());
    let table_with = |slot: usize, pair| std::array::from_fn(|index| if index == slot { pair } else { 0 });
    assert_eq!(decode(&[0xe1, 0xf0], [0; 16]), Ok(()));
    assert_eq!(decode(&[0xe2, 0xf0], [0; 16]), Err(DecodeError::UnknownHeader));
    assert_eq!(triangles::decode(&mut [0u32; 4], &[0xe1; 30]), Err(DecodeError::InvalidLength));

    for (flaw, body, table) in [
        ("an edge that was never pushed", &[0xe1, 0x00][..], [0; 16]),
        ("a vertex that was never pushed", &[0xe1, 0xfe, 0x10], [0; 16]),
        ("a number of six bytes", &[0xe1, 0xfe, 0x0f, 0x80, 0x80, 0x80, 0x80, 0x80, 0], [0; 16]),
        ("an explicit vertex in the table", &[0xe1, 0xf0], table_with(3, 0x1f)),
        ("a table that does not end in zeros", &[0xe1, 0xf0], table_with(15, 1)),
    ] {
        assert_eq!(decode(body, table), Err(DecodeError::Malformed), "{flaw}");
    }
}

#[test]
fn malformed_sequences_are_rejected() {
    let decode = |body: &[u8]| sequence::decode(&mut [0u32], &[body, &[0; 4]].concat());
    assert_eq!(decode(&[0xd1, 0]), Ok(()));
    assert_eq!(decode(&[0xd2, 0]), Err(DecodeError::UnknownHeader));
    assert_eq!(decode(&[0xd1, 0x80, 0x80, 0x80, 0x80, 0x80, 0]), Err(DecodeError::Malformed));
}

#[test]
fn long_lists_are_encoded_in_chunks_that_form_one_stream() {
    const SIDE: u32 = 300;
    let quad = |at: u32| [0, 1, SIDE + 1, SIDE + 1, 1, SIDE + 2].map(|step| at + at / SIDE + step);
    let rows = Vec::from_iter((0..SIDE * SIDE).flat_map(quad));
    let mut ordered = rows.clone();
    let positions = Vec::from_iter(0..(SIDE + 1) * (SIDE + 1));
    order::for_compression(&mut ordered, gltfpack_core::VertexStream::new(&positions));
    order::for_vertex_fetch(&mut ordered, positions.len());
    // The next index can be predicted in the first list, even across restarts, but not in the others.
    for indices in [ordered.repeat(2), rows.repeat(2), [&rows[..], &ordered[..]].concat()] {
        for version in VERSIONS {
            let [ours, peers] = cross_check_triangles(&indices, version);
            assert!(ours <= peers + peers / 100, "{ours} bytes against {peers}");
        }
    }
}
