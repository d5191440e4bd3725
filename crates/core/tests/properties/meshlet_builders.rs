//! Tests the guarantees of every meshlet builder.

use std::collections::HashSet;

use fastrand::Rng;
use gltfpack_core::meshlet::{self, Flexible, Limits, Meshlet, Meshlets, Spatial};

use crate::shapes::{Shape, on_1_and_5_threads};

#[derive(Clone, Copy, Debug)]
enum Builder {
    Scan(Limits),
    Greedy(Limits, f32),
    Flexible(Flexible),
    Spatial(Spatial),
}

impl Builder {
    fn defaults() -> [Self; 4] {
        [
            Self::Scan(Limits::default()),
            Self::Greedy(Limits::default(), meshlet::DEFAULT_CONE_WEIGHT),
            Self::Flexible(Flexible::default()),
            Self::Spatial(Spatial::default()),
        ]
    }

    /// Returns each builder with random options, which are often at an end of their range.
    fn random(rng: &mut Rng) -> [Self; 4] {
        let mut within = |low: usize, high: usize| {
            [low, high, rng.usize(low..=high), rng.usize(low..=high.min(low + 20))][rng.usize(..4)]
        };
        let limits = Limits { vertices: within(3, 256), triangles: within(1, 512) };
        let min_triangles = within(1, limits.triangles);
        let [cone_weight, split_factor, fill_weight] = [100, 400, 400].map(|max| within(0, max) as f32 / 100.0);
        [
            Self::Scan(limits),
            Self::Greedy(limits, cone_weight),
            Self::Flexible(Flexible { limits, min_triangles, cone_weight, split_factor }),
            Self::Spatial(Spatial { limits, min_triangles, fill_weight }),
        ]
    }

    /// Builds meshlets, and checks the invariants that hold for any mesh.
    fn build(self, Shape { indices, positions }: &Shape) -> Meshlets {
        let (meshlets, limits, min_triangles) = match self {
            Self::Scan(limits) => (meshlet::scan(indices, limits), limits, limits.triangles),
            Self::Greedy(limits, cone) => (meshlet::greedy(indices, positions, limits, cone), limits, limits.triangles),
            Self::Flexible(options) => {
                (meshlet::flexible(indices, positions, &options), options.limits, options.min_triangles)
            }
            Self::Spatial(options) => {
                (meshlet::spatial(indices, positions, &options), options.limits, options.min_triangles)
            }
        };
        let bound = meshlet::count_bound(indices.len() / 3, Limits { triangles: min_triangles, ..limits });
        assert!(meshlets.len() <= bound, "{} meshlets are over {bound} with {self:?}", meshlets.len());
        let mut rebuilt = Meshlets::default();
        for meshlet in meshlets.iter() {
            assert!(meshlet.vertices.len() <= limits.vertices, "{self:?}");
            assert!((1..=limits.triangles).contains(&meshlet.triangles.len()), "{self:?}");
            rebuilt.push_clusters(&[&meshlet.corners().flatten().collect::<Vec<_>>()]);
        }
        assert!(rebuilt == meshlets, "not packed, with each vertex once and in the order of use, with {self:?}");
        let mut sides = [corners(&meshlets), indices.as_chunks().0.to_vec()];
        sides.iter_mut().for_each(|triangles| triangles.sort_unstable());
        assert!(sides[0] == sides[1], "other triangles with {self:?}");
        meshlets
    }
}

fn corners(meshlets: &Meshlets) -> Vec<[u32; 3]> {
    meshlets.iter().flat_map(|meshlet| meshlet.corners()).collect()
}

#[test]
fn any_options_hold_on_any_mesh() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..200 {
        let torus = Shape::torus(rng.u32(1..24), &mut rng);
        for shape in [Shape::random_soup(&mut rng), torus.faceted(), torus.shuffled(&mut rng)] {
            Builder::random(&mut rng).into_iter().for_each(|builder| drop(builder.build(&shape)));
        }
    }
}

#[test]
fn pathological_meshes_finish() {
    for shape in Shape::pathological(70_000) {
        Builder::defaults().into_iter().for_each(|builder| drop(builder.build(&shape)));
    }
}

#[test]
fn a_large_mesh_gives_the_same_result_on_any_thread_count() {
    let shape = Shape::torus(370, &mut Rng::with_seed(2));
    for builder in Builder::defaults() {
        on_1_and_5_threads(|| builder.build(&shape));
    }
}

#[test]
fn an_empty_mesh_has_no_meshlets() {
    for builder in Builder::defaults() {
        assert!(builder.build(&Shape { positions: Vec::new(), indices: Vec::new() }).is_empty());
    }
}

#[test]
fn any_floats_are_accepted_as_positions() {
    let mut rng = Rng::with_seed(3);
    let odd = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, 1e-44, -0.0, 1e20];
    for rarity in [1, 2, 10, 1000].repeat(8) {
        let mut shape = Shape::torus(20, &mut rng);
        let kinds = &odd[rng.usize(..odd.len())..];
        for value in shape.positions.as_flattened_mut() {
            *value = if rng.u32(..rarity) == 0 { kinds[rng.usize(..kinds.len())] } else { *value };
        }
        Builder::random(&mut rng).into_iter().for_each(|builder| drop(builder.build(&shape)));
    }
}

#[test]
fn scan_keeps_the_order() {
    let mut rng = Rng::with_seed(4);
    let shape = Shape::torus(40, &mut rng).shuffled(&mut rng);
    assert_eq!(corners(&Builder::Scan(Limits::default()).build(&shape)).as_flattened(), shape.indices);
}

#[test]
fn pushed_indices_are_numbered_by_first_use() {
    let mut meshlets = Meshlets::default();
    meshlets.push_clusters(&[&[7, u32::MAX, 0, 0, 7, 7][..]]);
    assert_eq!(meshlets.get(0), Meshlet { vertices: &[7, u32::MAX, 0], triangles: &[[0, 1, 2], [2, 0, 0]] });

    let mut rng = Rng::with_seed(5);
    for number in 1..200 {
        let vertices: Vec<u32> = (0..256).map(|_| rng.u32(..) >> (number % 32)).collect();
        let indices: Vec<u32> = (0..512 * 3).map(|_| vertices[rng.usize(..256)]).collect();
        meshlets.push_clusters(&[&indices]);
        let mut seen = HashSet::new();
        assert!(meshlets.get(number).vertices.iter().eq(indices.iter().filter(|&&vertex| seen.insert(vertex))));
        assert!(meshlets.get(number).corners().flatten().eq(indices));
    }
}

#[test]
#[should_panic(expected = "at most 256 vertices")]
fn pushed_indices_must_fit() {
    Meshlets::default().push_clusters(&[&Vec::from_iter(0u32..258)[..]]);
}

#[test]
fn options_out_of_range_are_refused() {
    let flexible = Flexible::default();
    let spatial = Spatial::default();
    let shape = Shape::torus(2, &mut Rng::with_seed(6));
    for builder in [
        Builder::Scan(Limits { vertices: 2, triangles: 1 }),
        Builder::Greedy(Limits { vertices: 257, triangles: 1 }, 0.0),
        Builder::Greedy(Limits { vertices: 64, triangles: 513 }, 0.0),
        Builder::Greedy(Limits::default(), f32::NAN),
        Builder::Flexible(Flexible { min_triangles: 125, ..flexible }),
        Builder::Flexible(Flexible { split_factor: -1.0, ..flexible }),
        Builder::Spatial(Spatial { min_triangles: 65, ..spatial }),
        Builder::Spatial(Spatial { fill_weight: f32::INFINITY, ..spatial }),
    ] {
        assert!(std::panic::catch_unwind(|| builder.build(&shape)).is_err(), "{builder:?}");
    }
}

fn mean(meshlets: &Meshlets, metric: impl Fn(Meshlet) -> f32) -> f32 {
    meshlets.iter().map(metric).sum::<f32>() / meshlets.len() as f32
}

fn mean_radius(meshlets: &Meshlets, shape: &Shape) -> f32 {
    mean(meshlets, |meshlet| meshlet.sphere(&shape.positions).radius)
}

#[test]
fn meshlets_are_as_few_and_as_compact_as_meshoptimizers() {
    let mut rng = Rng::with_seed(7);
    let torus = Shape::torus(100, &mut rng);
    for shape in [torus.faceted().shuffled(&mut rng), torus.shuffled(&mut rng)] {
        let indices = &shape.indices;
        let view = &shape.meshopt_view();
        let peers = [
            meshopt::build_meshlets(indices, view, 64, 124, 0.25),
            meshopt::build_meshlets_flex(indices, view, 64, 40, 124, 0.25, 2.0),
            meshopt::build_meshlets_spatial(indices, view, 64, 16, 64, 0.5),
        ];
        for (builder, peer) in Builder::defaults()[1..].iter().zip(peers) {
            let ours = builder.build(&shape);
            let mut theirs = Meshlets::default();
            for meshlet in peer.iter() {
                theirs.push(Meshlet { vertices: meshlet.vertices, triangles: meshlet.triangles.as_chunks().0 });
            }
            let metrics = |meshlets: &Meshlets| {
                [meshlets.len() as f32, meshlets.vertices.len() as f32, mean_radius(meshlets, &shape)]
            };
            let ours = metrics(&ours);
            let theirs = metrics(&theirs);
            assert!((0..3).all(|at| ours[at] <= theirs[at] * 1.03), "{ours:?} beside {theirs:?} with {builder:?}");
        }
    }
}

#[test]
fn the_cone_weight_narrows_cones() {
    let shape = Shape::torus(60, &mut Rng::with_seed(8));
    let [without, with] = [0.0, 1.0].map(|weight| {
        let cutoff = |meshlet: Meshlet| meshlet.cone(&shape.positions, meshlet.sphere(&shape.positions)).cutoff();
        mean(&Builder::Greedy(Limits::default(), weight).build(&shape), cutoff)
    });
    assert!(with < without * 0.97, "{with} beside {without}");
}

/// Returns ten distant parts, each with 50 triangles and 36 vertices.
fn ten_far_parts() -> Shape {
    let part = Shape::torus(5, &mut Rng::with_seed(9));
    let mut shape = Shape { positions: Vec::new(), indices: Vec::new() };
    for number in 0..10 {
        shape.indices.extend(part.indices.iter().map(|index| index + shape.positions.len() as u32));
        shape.positions.extend(part.positions.iter().map(|&[x, y, z]| [x + 100.0 * number as f32, y, z]));
    }
    shape
}

#[test]
fn the_split_factor_keeps_far_parts_apart() {
    let shape = ten_far_parts();
    let count = |min_triangles, split_factor| {
        let limits = Limits { vertices: 256, triangles: 100 };
        Builder::Flexible(Flexible { limits, min_triangles, split_factor, cone_weight: 0.0 }).build(&shape).len()
    };
    assert_eq!([count(50, 2.0), count(51, 2.0), count(50, 0.0), count(50, 1000.0)], [10, 5, 5, 5]);
}

#[test]
fn a_nearly_full_meshlet_does_not_jump_far() {
    let shape = ten_far_parts();
    let count = |triangles| Builder::Greedy(Limits { vertices: 120, triangles }, 0.0).build(&shape).len();
    assert_eq!([count(60), count(100)], [10, 5]);
}

#[test]
fn the_fill_weight_gives_fewer_meshlets_and_the_minimum_holds() {
    let shape = Shape::torus(70, &mut Rng::with_seed(10));
    let [loose, full] = [0.0, 2.0].map(|fill_weight| {
        let meshlets = Builder::Spatial(Spatial { fill_weight, ..Spatial::default() }).build(&shape);
        assert!(meshlets.iter().all(|meshlet| meshlet.triangles.len() >= 16));
        meshlets.len()
    });
    assert!(full * 10 < loose * 9, "{full} beside {loose}");
}

#[test]
fn unused_vertices_change_nothing() {
    let shape = Shape::torus(30, &mut Rng::with_seed(11));
    let mut sparse = shape.clone();
    sparse.positions.resize(1 << 20, [1e9; 3]);
    for builder in Builder::defaults() {
        assert!(builder.build(&shape) == builder.build(&sparse), "{builder:?}");
    }
}
