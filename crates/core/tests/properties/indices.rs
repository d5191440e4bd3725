//! Tests strips and the extra index buffers.

use fastrand::Rng;
use gltfpack_core::strip::{self, Join, Options};
use gltfpack_core::{VertexStream, indices, order};

use crate::shapes::{Shape, canonical};

fn shapes() -> impl Iterator<Item = Shape> {
    let mut rng = Rng::with_seed(3);
    let torus = Shape::torus(70, &mut rng);
    let regular = [torus.faceted(), torus.clone().shuffled(&mut rng), torus, Shape::of(0, [].into_iter())];
    regular.into_iter().chain(Shape::pathological(300)).chain((0..300).map(move |_| Shape::random_soup(&mut rng)))
}

fn drawn(indices: &[u32]) -> Vec<[u32; 3]> {
    indices.as_chunks().0.iter().filter(|[a, b, c]| a != b && b != c && c != a).copied().map(canonical).collect()
}

#[test]
fn a_strip_draws_the_triangles_of_its_list_within_the_lookahead() {
    for (shape, lookahead) in shapes().zip([0, 7, 255, 1, 7].into_iter().cycle()) {
        for (join, restart) in [(Join::Restart, u32::MAX), (Join::Degenerate, 0)] {
            let mut options = Options::new(join);
            options.lookahead = lookahead;
            let strip = strip::from_list(&shape.indices, shape.positions.len(), &options);
            assert!(strip.len() <= strip::strip_len_bound(shape.indices.len()));
            let list = strip::to_list(&strip, join);
            assert!(list.len() <= strip::list_len_bound(strip.len()));
            assert!(strip.is_empty() || list == meshopt::unstripify(&strip, restart).unwrap());

            let mut waiting = std::collections::VecDeque::from(drawn(&shape.indices));
            for triangle in drawn(&list) {
                let slot = waiting.iter().take(usize::from(lookahead) + 1).position(|&other| other == triangle);
                waiting.remove(slot.expect("a triangle is new, or too early"));
            }
            assert!(waiting.is_empty());
        }
    }
}

#[test]
fn strips_convert_to_the_same_lists_as_in_meshoptimizer() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let strip: Vec<u32> = (0..rng.usize(3..60)).map(|_| rng.u32(0..9).wrapping_sub(1)).collect();
        assert_eq!(strip::to_list(&strip, Join::Restart), meshopt::unstripify(&strip, u32::MAX).unwrap());
        assert_eq!(strip::to_list(&strip, Join::Degenerate), meshopt::unstripify(&strip, 0).unwrap());
    }
}

#[test]
fn strips_are_as_short_as_meshoptimizers() {
    let mut shape = Shape::torus(100, &mut Rng::with_seed(2));
    let count = shape.positions.len();
    order::for_vertex_cache(&mut shape.indices, count);
    for (join, restart) in [(Join::Restart, u32::MAX), (Join::Degenerate, 0)] {
        let ours = strip::from_list(&shape.indices, count, &Options::new(join));
        let peer = meshopt::stripify(&shape.indices, count, restart);
        assert!(ours.len() as f64 <= peer.unwrap().len() as f64 * 1.02, "{join:?}");
    }
}

#[test]
#[should_panic(expected = "restarts a strip")]
fn the_restart_value_as_a_vertex_panics() {
    let list = [0, 1, u16::MAX];
    assert_eq!(strip::from_list(&list, 1 << 16, &Options::new(Join::Degenerate)), list);
    strip::from_list(&list, 1 << 16, &Options::new(Join::Restart));
}

#[test]
fn shadow_adjacency_and_tessellation_indices_match_meshoptimizer() {
    for shape in shapes().filter(|shape| !shape.indices.is_empty()) {
        let Shape { indices: list, positions } = &shape;
        let view = shape.meshopt_view();
        assert_eq!(
            indices::shadow(list, &[VertexStream::new(positions)]),
            meshopt::generate_shadow_indices(list, &view)
        );
        assert_eq!(indices::adjacency(list, positions), meshopt::generate_adjacency_indices(list, &view));
        assert_eq!(indices::tessellation(list, positions), meshopt::generate_tessellation_indices(list, &view));

        let joints: Vec<u32> = (0..positions.len() as u32).map(|vertex| vertex % 2).collect();
        let streams = [meshopt::VertexStream::new(positions.as_ptr()), meshopt::VertexStream::new(joints.as_ptr())];
        let peer = meshopt::generate_shadow_indices_multi(list, positions.len(), &streams);
        assert_eq!(indices::shadow(list, &[VertexStream::new(positions), VertexStream::new(&joints)]), peer);
    }
}

#[test]
fn neighbours_are_found_across_seams() {
    let Shape { indices: list, positions } = Shape::torus(9, &mut Rng::with_seed(4)).faceted();
    let position_of = |vertex: u32| positions[vertex as usize];
    for patch in indices::adjacency(&list, &positions).chunks(6) {
        assert!(
            [1, 3, 5].iter().all(|&beyond| [0, 2, 4]
                .iter()
                .all(|&corner| position_of(patch[beyond]) != position_of(patch[corner])))
        );
    }
    for patch in indices::tessellation(&list, &positions).chunks(12) {
        let expected = [0, 1, 2, 0, 1, 1, 2, 2, 0, 0, 1, 2].map(|corner| position_of(patch[corner]));
        assert!(patch.iter().map(|&vertex| position_of(vertex)).eq(expected));
        assert!(patch[3..9].iter().all(|vertex| !patch[..3].contains(vertex)));
    }
}

#[test]
fn the_provoking_vertex_is_the_triangle_index() {
    for Shape { indices: list, positions } in shapes() {
        let result = indices::provoking(&list, positions.len());
        assert_eq!(result.indices.len(), list.len());
        for (number, (new, old)) in result.indices.as_chunks::<3>().0.iter().zip(list.as_chunks().0).enumerate() {
            assert_eq!(new[0] as usize, number);
            assert_eq!(canonical(new.map(|at| result.reorder[at as usize])), canonical(*old));
        }
        let (starting, rest) = result.reorder.split_at(list.len() / 3);
        let starting: std::collections::HashSet<_> = starting.iter().collect();
        assert!(rest.iter().all(|vertex| !starting.contains(vertex)) && rest.len() <= positions.len());
        if list.len() > 3000 {
            let (_, peer) = meshopt::generate_provoking_indices(&list, positions.len());
            assert!(result.reorder.len() as f64 <= peer.len() as f64 * 1.02);
        }
    }
}

#[test]
fn pathological_shapes_take_linear_time() {
    for Shape { indices: list, positions } in Shape::pathological(300_000) {
        let strip = strip::from_list(&list, positions.len(), &Options::new(Join::Restart));
        assert!(strip.len() <= strip::strip_len_bound(list.len()));
        assert_eq!(indices::tessellation(&list, &positions).len(), list.len() * 4);
        assert_eq!(indices::provoking(&list, positions.len()).indices.len(), list.len());
    }
}
