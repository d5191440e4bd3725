//! What every meshlet builder promises.

mod shapes;

use fastrand::Rng;
use gltfpack_core::meshlet::{self, Flexible, Limits, Meshlets, Spatial};
use shapes::{Shape, on_any_threads};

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

    /// Each builder, with options that are often at an end of their range.
    fn random(rng: &mut Rng) -> [Self; 4] {
        let mut within = |low: usize, high: usize| {
            [low, high, rng.usize(low..=high), rng.usize(low..=high.min(low + 20))][rng.usize(..4)]
        };
        let limits = Limits { vertices: within(3, 256), triangles: within(1, 512) };
        let min_triangles = within(1, limits.triangles);
        let [cone_weight, split_factor, fill_weight] = [100, 400, 400].map(|most| within(0, most) as f32 / 100.0);
        [
            Self::Scan(limits),
            Self::Greedy(limits, cone_weight),
            Self::Flexible(Flexible { limits, min_triangles, cone_weight, split_factor }),
            Self::Spatial(Spatial { limits, min_triangles, fill_weight }),
        ]
    }

    /// Builds, and checks all that holds for any mesh.
    fn build(self, Shape { indices, positions }: &Shape) -> Meshlets {
        let (meshlets, limits, least) = match self {
            Self::Scan(limits) => (meshlet::scan(indices, limits), limits, limits.triangles),
            Self::Greedy(limits, cone) => (meshlet::greedy(indices, positions, limits, cone), limits, limits.triangles),
            Self::Flexible(with) => (meshlet::flexible(indices, positions, &with), with.limits, with.min_triangles),
            Self::Spatial(with) => (meshlet::spatial(indices, positions, &with), with.limits, with.min_triangles),
        };
        let bound = meshlet::count_bound(indices.len() / 3, Limits { triangles: least, ..limits });
        assert!(meshlets.len() <= bound, "{} meshlets are over {bound} with {self:?}", meshlets.len());
        let mut rebuilt = Meshlets::default();
        for meshlet in meshlets.iter() {
            assert!(meshlet.vertices.len() <= limits.vertices, "{self:?}");
            assert!((1..=limits.triangles).contains(&meshlet.triangles.len()), "{self:?}");
            rebuilt.push_indices(&meshlet.corners().flatten().collect::<Vec<_>>());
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
        for shape in [Shape::tangle(&mut rng), torus.faceted(), torus.shuffled(&mut rng)] {
            Builder::random(&mut rng).into_iter().for_each(|builder| drop(builder.build(&shape)));
        }
    }
}

#[test]
fn hostile_meshes_take_no_longer() {
    for shape in Shape::hostile(70_000) {
        Builder::defaults().into_iter().for_each(|builder| drop(builder.build(&shape)));
    }
}

#[test]
fn a_large_mesh_gives_the_same_on_any_threads() {
    let shape = Shape::torus(370, &mut Rng::with_seed(2));
    for builder in Builder::defaults() {
        on_any_threads(|| builder.build(&shape));
    }
}
