//! Tests the reordering inside a meshlet, and the meshlet codec.

use bytemuck::cast_slice;
use fastrand::Rng;
use gltfpack_core::Index;
use gltfpack_core::codec::{DecodeError, meshlet as codec};
use gltfpack_core::meshlet::{self, Limits, MAX_REORDER_LEVEL, Meshlet, Meshlets};
use gltfpack_core::order;
use gltfpack_peer as peer;

use crate::samples::{self, for_seeds};
use crate::shapes::{Shape, canonical, on_1_and_5_threads};

/// Returns meshlets of every size, from regular surfaces and from random soups.
fn any_meshlets(rng: &mut Rng) -> Meshlets {
    let torus = Shape::torus(rng.u32(2..20), rng);
    let shapes = [Shape::random_soup(rng), torus.faceted(), torus.clone().shuffled(rng), torus];
    let mut meshlets = Meshlets::default();
    for shape in shapes.into_iter().chain(Shape::pathological(rng.u32(1..600))) {
        let any = Limits { vertices: rng.usize(3..=256), triangles: rng.usize(1..=512) };
        meshlets.append(meshlet::scan(&shape.indices, [any, Limits::default(), Limits::MAX][rng.usize(..3)]));
    }
    meshlets
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}

#[test]
fn reordering_keeps_vertices_triangles_and_windings() {
    for_seeds(30, |rng| {
        let source = any_meshlets(rng);
        let level = rng.u32(1..=MAX_REORDER_LEVEL);
        for (level, form) in [(0, std::convert::identity as fn(_) -> _), (level, canonical)] {
            let mut ordered = source.clone();
            ordered.reorder(level);
            assert_eq!(ordered.spans, source.spans);
            for (before, after) in source.iter().zip(ordered.iter()) {
                assert_eq!(sorted(before.vertices), sorted(after.vertices));
                assert_eq!(sorted(before.corners().map(form)), sorted(after.corners().map(form)));
                // Each triangle's new vertices are the next in the list.
                after.triangles.iter().fold(0, |used, triangle| {
                    let mut new = sorted(triangle.map(usize::from));
                    new.dedup();
                    new.retain(|&corner| corner >= used);
                    assert!(new.iter().copied().eq(used..used + new.len()));
                    used + new.len()
                });
            }
        }
    });
}

#[test]
fn unused_vertices_go_last() {
    let mut vertices = [10, 11, 12, 13, 14];
    let mut triangles = [[4, 1, 3]];
    meshlet::reorder(&mut vertices, &mut triangles, 0);
    assert_eq!((vertices, triangles), ([14, 11, 13, 10, 12], [[0, 1, 2]]));

    meshlet::reorder(&mut vertices, &mut [], 3);
    assert_eq!(vertices, [14, 11, 13, 10, 12]);
}

#[test]
fn reordering_a_list_matches_reordering_each_meshlet() {
    let shape = Shape::torus(100, &mut Rng::with_seed(1));
    let source = meshlet::scan(&shape.indices, Limits { vertices: 24, triangles: 20 });
    let ordered = on_1_and_5_threads(|| {
        let mut meshlets = source.clone();
        meshlets.reorder(3);
        meshlets
    });
    for (before, after) in source.iter().zip(ordered.iter()) {
        let mut vertices = before.vertices.to_vec();
        let mut triangles = before.triangles.to_vec();
        meshlet::reorder(&mut vertices, &mut triangles, 3);
        assert_eq!(Meshlet { vertices: &vertices, triangles: &triangles }, after);
    }
}

#[test]
fn each_level_encodes_smaller_than_the_previous_one_and_than_meshoptimizer() {
    let mut shape = Shape::torus(80, &mut Rng::with_seed(2));
    order::for_vertex_cache(&mut shape.indices, shape.positions.len());
    shape.positions =
        order::for_vertex_fetch(&mut shape.indices, shape.positions.len()).apply_to_vertices(&shape.positions);
    let source = meshlet::greedy(&shape.indices, &shape.positions, Limits::default(), 0.25);
    let size = |meshlets: &Meshlets| {
        meshlets.iter().map(|meshlet| codec::encode(meshlet.vertices, meshlet.triangles).len()).sum()
    };

    let mut before: usize = size(&source);
    for level in 0..=MAX_REORDER_LEVEL {
        let peer_size = |meshlet: Meshlet| {
            let mut vertices = meshlet.vertices.to_vec();
            let mut triangles = meshlet.triangles.to_vec();
            meshopt::optimize_meshlet_level(&mut vertices, triangles.as_flattened_mut(), level as u8);
            peer::encode_meshlet(&vertices, &triangles).len()
        };
        let mut ordered = source.clone();
        ordered.reorder(level);
        let ours = size(&ordered);
        let peers = source.iter().map(peer_size).sum();
        assert!(ours < before && ours < peers, "level {level}: {ours} after {before}, and the peer has {peers}");
        before = ours;
    }
}

#[test]
#[should_panic = "a corner is not in the meshlet"]
fn reordering_refuses_a_corner_past_the_vertices() {
    meshlet::reorder(&mut [7, 8, 9], &mut [[0, 1, 3]], 0);
}

/// Calls `case` with meshlets as built, as reordered, and made of random bytes.
fn for_meshlets(seeds: u64, mut case: impl FnMut(&mut Rng, &[u32], &[[u8; 3]])) {
    for_seeds(seeds, |rng| {
        let mut meshlets = any_meshlets(rng);
        if rng.bool() {
            meshlets.reorder(rng.u32(..4));
        }
        for meshlet in meshlets.iter().take(100) {
            let vertices = if rng.u8(..4) == 0 { &[] } else { meshlet.vertices };
            case(rng, vertices, meshlet.triangles);
        }
        for _ in 0..20 {
            let (vertices, triangles) = samples::meshlet(rng);
            case(rng, &vertices, &triangles);
        }
    });
}

type Decoded = (Vec<u32>, Vec<[u8; 3]>);

fn widened<I: Index, T: codec::Triangle>(vertices: &[I], triangles: &[T]) -> Decoded {
    let corners = |triangle: &T| {
        let (corners, padding) = bytemuck::bytes_of(triangle).split_first_chunk().unwrap();
        assert!(padding.iter().all(|&byte| byte == 0));
        *corners
    };
    (vertices.iter().map(|&vertex| vertex.into()).collect(), triangles.iter().map(corners).collect())
}

fn decode_as<I: Index, T: codec::Triangle>(encoded: &[u8], counts: [usize; 2]) -> Result<Decoded, DecodeError> {
    let mut vertices = vec![I::zeroed(); counts[0]];
    let mut triangles = vec![T::zeroed(); counts[1]];
    bytemuck::cast_slice_mut(&mut triangles).fill(0xaa_u8);
    codec::decode(&mut vertices, &mut triangles, encoded).map(|()| widened(&vertices, &triangles))
}

fn peer_decode_as<I: Index, T: codec::Triangle>(encoded: &[u8], counts: [usize; 2]) -> Result<Decoded, DecodeError> {
    let mut vertices = [0; _];
    let mut triangles = [0; _];
    peer::decode_meshlet::<I, T>((&mut vertices, counts[0]), (&mut triangles, counts[1]), encoded);
    let triangles = &cast_slice::<u32, u8>(&triangles)[..counts[1] * size_of::<T>()];
    Ok(widened::<I, T>(&cast_slice(&vertices)[..counts[0]], cast_slice(triangles)))
}

/// Decodes to all four combinations of output types, and returns the result that they must agree on.
macro_rules! in_every_form {
    ($decode:ident($encoded:expr, $counts:expr)) => {{
        let encoded = $encoded;
        let counts = $counts;
        let wide = $decode::<u32, u32>(encoded, counts);
        let narrow =
            wide.clone().map(|(vertices, triangles)| (vertices.iter().map(|v| v & 0xffff).collect(), triangles));
        assert_eq!($decode::<u32, [u8; 3]>(encoded, counts), wide);
        assert_eq!($decode::<u16, u32>(encoded, counts), narrow);
        assert_eq!($decode::<u16, [u8; 3]>(encoded, counts), narrow);
        wide
    }};
}

#[test]
fn meshlets_round_trip_with_their_order_and_winding() {
    for_meshlets(30, |_, vertices, triangles| {
        let encoded = codec::encode(vertices, triangles);
        assert!(encoded.len() <= codec::encoded_size_bound(vertices.len(), triangles.len()));
        let decoded = in_every_form!(decode_as(&encoded, [vertices.len(), triangles.len()])).unwrap();
        let form = |triangle: &[u8; 3]| canonical(triangle.map(u32::from));
        assert_eq!(decoded.0, vertices);
        assert!(decoded.1.iter().map(form).eq(triangles.iter().map(form)));
    });
}

#[test]
fn streams_are_compatible_with_meshoptimizer() {
    for_meshlets(30, |_, vertices, triangles| {
        let triangles = &triangles[..triangles.len().min(peer::MESHLET_TRIANGLES)];
        let counts = [vertices.len(), triangles.len()];
        for encoded in [codec::encode(vertices, triangles), peer::encode_meshlet(vertices, triangles)] {
            assert_eq!(in_every_form!(decode_as(&encoded, counts)), in_every_form!(peer_decode_as(&encoded, counts)));
        }
    });
}

#[test]
fn the_type_of_the_references_does_not_change_the_stream() {
    let triangles = [[0, 1, 2], [2, 1, 3]];
    assert_eq!(codec::encode(&[7u16, 65535, 0, 1], &triangles), codec::encode(&[7u32, 65535, 0, 1], &triangles));
}

#[test]
fn the_bound_is_reached() {
    let vertices: Vec<u32> = (1..=256).map(|vertex| vertex << 30).collect();
    let encoded = codec::encode(&vertices, &[[1, 2, 3], [4, 5, 6], [7, 8, 9], [10, 11, 12]].repeat(128));
    assert_eq!(encoded.len(), codec::encoded_size_bound(256, 512));
}

#[test]
fn short_and_damaged_streams_give_an_error_or_a_result() {
    let mut errors = Vec::new();
    for_meshlets(10, |rng, vertices, triangles| {
        let encoded = codec::encode(vertices, triangles);
        let counts = [vertices.len(), triangles.len()];
        assert_eq!(decode_as::<u32, u32>(&encoded[..rng.usize(..16)], counts), Err(DecodeError::Truncated));
        let cut = encoded[..rng.usize(..encoded.len())].to_vec();
        let noise = (0..rng.usize(..2000)).map(|_| rng.u8(..)).collect();
        for bytes in [cut, samples::damaged(rng, &encoded), noise] {
            errors.extend(in_every_form!(decode_as(&bytes, counts)).err());
        }
        errors.extend(in_every_form!(decode_as(&encoded, [rng.usize(..300), rng.usize(..600)])).err());
    });
    for error in [DecodeError::Truncated, DecodeError::TrailingBytes, DecodeError::Malformed] {
        assert!(errors.contains(&error));
    }
}

#[test]
fn a_byte_more_or_less_before_the_tail_is_an_error() {
    let encoded = codec::encode(&[5u32, 9, 700], &[[0, 1, 2]]);
    assert_eq!(decode_as::<u32, u32>(&[&encoded[..4], &encoded[5..]].concat(), [3, 1]), Err(DecodeError::Truncated));
    assert_eq!(decode_as::<u32, u32>(&[&[0], &encoded[..]].concat(), [3, 1]), Err(DecodeError::TrailingBytes));
}
