//! The order inside a meshlet, and the meshlet codec.

mod samples;
mod shapes;

use fastrand::Rng;
use gltfpack_core::meshlet::{self, Limits, MAX_REORDER_LEVEL, Meshlet, Meshlets};
use samples::for_seeds;
use shapes::{Shape, canonical, on_any_threads};

/// Meshlets of every size, from surfaces and from what is far from one.
fn any_meshlets(rng: &mut Rng) -> Meshlets {
    let torus = Shape::torus(rng.u32(2..20), rng);
    let shapes = [Shape::tangle(rng), torus.faceted(), torus.clone().shuffled(rng), torus];
    let mut all = Meshlets::default();
    for shape in shapes.into_iter().chain(Shape::hostile(rng.u32(1..600))) {
        let any = Limits { vertices: rng.usize(3..=256), triangles: rng.usize(1..=512) };
        all.append(meshlet::scan(&shape.indices, [any, Limits::default(), Limits::MAX][rng.usize(..3)]));
    }
    all
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}

#[test]
fn reordering_keeps_vertices_triangles_and_windings() {
    for_seeds(30, |rng| {
        let (source, level) = (any_meshlets(rng), rng.u32(1..=MAX_REORDER_LEVEL));
        for (level, form) in [(0, std::convert::identity as fn(_) -> _), (level, canonical)] {
            let mut ordered = source.clone();
            ordered.reorder(level);
            assert_eq!(ordered.spans, source.spans);
            for (before, after) in source.iter().zip(ordered.iter()) {
                assert_eq!(sorted(before.vertices), sorted(after.vertices));
                assert_eq!(sorted(before.corners().map(form)), sorted(after.corners().map(form)));
            }
        }
    });
}

#[test]
fn unused_vertices_go_last() {
    let (mut vertices, mut triangles) = ([10, 11, 12, 13, 14], [[4, 1, 3]]);
    meshlet::reorder(&mut vertices, &mut triangles, 0);
    assert_eq!((vertices, triangles), ([14, 11, 13, 10, 12], [[0, 1, 2]]));

    meshlet::reorder(&mut vertices, &mut [], 3);
    assert_eq!(vertices, [14, 11, 13, 10, 12]);
}

#[test]
fn a_list_is_reordered_as_each_meshlet_is_on_any_threads() {
    let shape = Shape::torus(100, &mut Rng::with_seed(1));
    let source = meshlet::scan(&shape.indices, Limits { vertices: 24, triangles: 20 });
    let ordered = on_any_threads(|| {
        let mut meshlets = source.clone();
        meshlets.reorder(3);
        meshlets
    });
    for (before, after) in source.iter().zip(ordered.iter()) {
        let (mut vertices, mut triangles) = (before.vertices.to_vec(), before.triangles.to_vec());
        meshlet::reorder(&mut vertices, &mut triangles, 3);
        assert_eq!(Meshlet { vertices: &vertices, triangles: &triangles }, after);
    }
}
