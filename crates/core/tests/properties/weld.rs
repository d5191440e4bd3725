//! Tests welding and remapping against naive implementations.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use fastrand::Rng;
use gltfpack_core::{Remap, VertexStream, order, weld};

use crate::shapes::{Shape, canonical, on_1_and_5_threads};

/// These counts lie on both sides of the size at which work is split.
const COUNTS: [usize; 7] = [0, 1, 2, 100, 65_536, 65_537, 150_000];

fn number_by_first_use<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<u32> {
    let mut numbers = HashMap::new();
    keys.map(|key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    })
    .collect()
}

#[test]
fn exact_merges_what_is_equal_in_every_stream() {
    let mut rng = Rng::with_seed(1);
    for count in COUNTS {
        let wide: Vec<[u32; 2]> = (0..count).map(|_| [rng.u32(..3), rng.u32(..=count as u32 / 20)]).collect();
        let padded: Vec<[u8; 4]> = (0..count).map(|_| [rng.u8(..2), 7, rng.u8(..2), rng.u8(..)]).collect();
        let streams = [VertexStream::new(&wide), VertexStream::strided(padded.as_flattened(), 3, 4)];
        let expected = number_by_first_use((0..count).map(|vertex| (wide[vertex], &padded[vertex][..3])));
        assert_eq!(on_1_and_5_threads(|| weld::exact(&streams)).table(), expected);
    }
}

#[test]
fn only_the_weld_by_position_takes_both_zeros_as_equal() {
    let positions = [[0.0, 1.0, 2.0], [-0.0, 1.0, 2.0], [0.0, 1.0, 3.0]];
    assert_eq!(weld::by_position(&positions).table(), [0, 0, 1]);
    assert!(!weld::by_position(&positions).is_identity());
    assert!(weld::exact(&[VertexStream::new(&positions)]).is_identity());
}

#[test]
fn a_weld_within_a_tolerance_takes_the_first_kept_vertex() {
    let mut rng = Rng::with_seed(2);
    for tolerance in [0.0, 1e-30, 0.05, 0.125, 0.4, 100.0] {
        let mut positions: Vec<_> = (0..1500).map(|_| [(); 3].map(|()| f32::from(rng.i8(-8..8)) / 8.0)).collect();
        positions.extend([[f32::NAN; 3], [f32::INFINITY; 3], [f32::INFINITY; 3], [f32::MAX; 3], [-0.0; 3]]);
        let same = |a: u32, b: u32| a % 2 == b % 2;
        let mut kept: Vec<u32> = Vec::new();
        let expected = number_by_first_use((0..positions.len() as u32).map(|vertex| {
            let offset = |other: u32, axis: usize| positions[other as usize][axis] - positions[vertex as usize][axis];
            let distance = |other: u32| offset(other, 0).hypot(offset(other, 1)).hypot(offset(other, 2));
            let target = kept.iter().copied().find(|&other| distance(other) <= tolerance && same(other, vertex));
            kept.extend(target.is_none().then_some(vertex));
            target.unwrap_or(vertex)
        }));
        assert_eq!(weld::within(&positions, tolerance, same).table(), expected, "tolerance {tolerance}");
    }
}

#[test]
fn many_vertices_at_one_position_are_welded_in_linear_time() {
    let positions = vec![[1.0; 3]; 200_000];
    assert_eq!(weld::exact(&[VertexStream::new(&positions)]).vertex_count(), 1);
    assert_eq!(weld::within(&positions, 0.1, |_, _| true).vertex_count(), 1);
    assert!(weld::within(&positions[..50_000], 0.1, |_, _| false).is_identity());
}

#[test]
fn a_remap_gives_each_vertex_the_value_of_its_first_member() {
    let mut rng = Rng::with_seed(3);
    for (count, size) in [(0, 4), (50, 1), (50, 8), (50, 12), (50, 16), (200_000, 4), (200_000, 6)] {
        let keys: Vec<u32> = (0..count).map(|_| rng.u32(..count)).collect();
        let mut source = vec![0; keys.len() * size];
        rng.fill(&mut source);
        let mut seen = HashSet::new();
        let first_uses = source.chunks(size).zip(&keys).filter(|&(_, key)| seen.insert(key));
        let expected: Vec<u8> = first_uses.flat_map(|(value, _)| value).copied().collect();

        let remap = weld::exact(&[VertexStream::new(&keys)]);
        let mut remapped = vec![0; remap.vertex_count() * size];
        remap.apply_to_bytes(&mut remapped, &source, size);
        assert_eq!(remapped, expected);

        let mut indices: Vec<u32> = (0..count).collect();
        let welded = remap.apply_to_vertices(&keys);
        remap.apply_to_indices(&mut indices);
        assert!(indices.iter().map(|&index| welded[index as usize]).eq(keys));
    }
}

#[test]
#[should_panic(expected = "the remap drops")]
fn an_index_of_a_dropped_vertex_is_refused() {
    let remap = order::for_vertex_fetch(&mut [1u32], 2);
    assert_eq!(remap.table(), [Remap::UNUSED, 0]);
    remap.apply_to_indices(&mut [0u32]);
}

fn random_triangles(count: usize, rng: &mut Rng) -> Shape {
    let vertex_count = 3 + (count as f32).cbrt() as u32;
    Shape::of(vertex_count, (0..count).map(|_| [(); 3].map(|()| rng.u32(..vertex_count))))
}

fn filtered(indices: &[u32], keep: impl FnMut(&[u32; 3]) -> bool) -> Vec<u32> {
    indices.as_chunks().0.iter().copied().filter(keep).flatten().collect()
}

#[test]
fn degenerate_triangles_are_removed_and_the_rest_keep_their_order() {
    let mut rng = Rng::with_seed(4);
    for count in COUNTS {
        let Shape { positions, indices } = random_triangles(count, &mut rng);
        let xs: Vec<f32> = positions.iter().map(|position| position[0]).collect();
        let joints: Vec<u8> = positions.iter().map(|_| rng.u8(..2)).collect();
        let key = |vertex: u32| (xs[vertex as usize], joints[vertex as usize]);

        let mut by_index = indices.clone();
        weld::remove_degenerate_triangles(&mut by_index, &[]);
        assert_eq!(by_index, filtered(&indices, |[a, b, c]| a != b && b != c && c != a));

        let mut by_key = indices.clone();
        weld::remove_degenerate_triangles(&mut by_key, &[VertexStream::new(&xs), VertexStream::new(&joints)]);
        assert_eq!(by_key, filtered(&indices, |&[a, b, c]| key(a) != key(b) && key(b) != key(c) && key(c) != key(a)));
    }
}

#[test]
fn duplicate_triangles_are_removed_but_opposite_windings_are_kept() {
    let mut rng = Rng::with_seed(5);
    for shape in COUNTS.map(|count| random_triangles(count, &mut rng)).into_iter().chain(Shape::pathological(70_000)) {
        let mut seen = HashSet::new();
        let expected = filtered(&shape.indices, |&triangle| seen.insert(canonical(triangle)));
        let mut indices = shape.indices;
        weld::remove_duplicate_triangles(&mut indices, shape.positions.len());
        assert_eq!(indices, expected);
    }
}

#[test]
fn position_remaps_redundant_triangles_and_callback_welds_match_meshoptimizer() {
    let mut rng = Rng::with_seed(9);
    for shape in (0..300).map(|_| Shape::random_soup(&mut rng)) {
        assert_eq!(
            weld::leaders_by_position(&shape.positions),
            meshopt::generate_position_remap(&shape.meshopt_view())
        );
        let mut indices = shape.indices.clone();
        weld::remove_redundant_triangles(&mut indices, &[VertexStream::new(&shape.positions)]);
        assert_eq!(indices, meshopt::filter_index_buffer(&shape.indices, &shape.positions));
        let (_, peer) = meshopt::generate_vertex_remap_custom(&shape.meshopt_view(), None, |a, b| a % 3 == b % 3);
        assert_eq!(weld::within(&shape.positions, 0.0, |a, b| a % 3 == b % 3).table(), peer);
        assert_eq!(gltfpack_core::simplify::scale(&shape.positions), meshopt::simplify_scale(&shape.meshopt_view()));
    }
}
