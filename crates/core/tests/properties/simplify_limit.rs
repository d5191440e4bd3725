//! Tests that the simplifier's limit holds for the true distance, in both directions, on meshes with defects.

use fastrand::Rng;
use glam::{DVec3, Vec3};
use gltfpack_core::simplify::{Limit, Options, Simplified, Simplifier, Vertices, simplify};

use crate::shapes::{Shape, on_1_and_5_threads};

type TrianglePositions = [DVec3; 3];

fn corners(positions: &[[f32; 3]], indices: &[u32]) -> Vec<TrianglePositions> {
    let position = |vertex: u32| Vec3::from(positions[vertex as usize]).as_dvec3();
    indices.as_chunks().0.iter().map(|triangle| triangle.map(position)).collect()
}

/// Returns roughly the smallest height of a triangle.
fn height(&[a, b, c]: &TrianglePositions) -> f64 {
    (b - a).cross(c - a).length() / a.distance(b).max(a.distance(c))
}

fn distance(point: DVec3, &[a, b, c]: &TrianglePositions) -> f64 {
    let normal = (b - a).cross(c - a).normalize();
    let edges = [(a, b), (b, c), (c, a)];
    if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0) {
        return (point - a).dot(normal).abs();
    }
    let from_edge = |(from, to): (DVec3, DVec3)| {
        point.distance(from.lerp(to, ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0)))
    };
    edges.map(from_edge).into_iter().fold(f64::INFINITY, f64::min)
}

/// Returns a point on a triangle of `from` that is more than `tolerance` away from all of `to`. It tests a grid of
/// points on each triangle.
fn distant_point(from: &[TrianglePositions], to: &[TrianglePositions], tolerance: f64) -> Option<DVec3> {
    const STEPS: u32 = 6;
    let bounds = |&[a, b, c]: &TrianglePositions| [a.min(b).min(c), a.max(b).max(c)];
    let drawn = Vec::from_iter(to.iter().filter(|other| height(other) > 1e-7).map(|other| (other, bounds(other))));
    // A line draws nothing, even if rounding has given it some area.
    from.iter().filter(|triangle| height(triangle) > 1e-6 && !to.contains(triangle)).find_map(
        |triangle @ &[a, b, c]| {
            let [low, high] = bounds(triangle);
            let is_near = |[start, end]: [DVec3; 2]| (start - high).max(low - end).max_element() <= tolerance;
            let near = Vec::from_iter(drawn.iter().filter(|(_, other)| is_near(*other)));
            let steps = (0..=STEPS).flat_map(|u| (0..=STEPS - u).map(move |v| [u, v].map(f64::from)));
            let mut points = steps.map(|[u, v]| a + ((b - a) * u + (c - a) * v) / f64::from(STEPS));
            points.find(|&point| near.iter().all(|(other, _)| distance(point, other) > tolerance))
        },
    )
}

/// Returns the first point that violates the `limit`, and whether it is on the source.
fn violation(shape: &Shape, result: &Simplified, limit: f32) -> Option<(DVec3, bool)> {
    let mut positions = shape.positions.clone();
    result.moved.vertices.iter().zip(&result.moved.positions).for_each(|(&at, &new)| positions[at as usize] = new);
    let source = corners(&shape.positions, &shape.indices);
    let simplified = corners(&positions, &result.indices);
    let tolerance = f64::from((limit + 2e-6) * result.scale);
    let from_source = distant_point(&source, &simplified, tolerance).map(|point| (point, true));
    from_source.or_else(|| distant_point(&simplified, &source, tolerance).map(|point| (point, false)))
}

/// Returns an open sheet that is flat, creased or hilly, or a closed torus.
fn regular_shape(rng: &mut Rng) -> Shape {
    let side = rng.u32(2..12);
    let torus = Shape::torus(side, rng);
    let height: fn(f32, f32) -> f32 = match rng.u8(..5) {
        0 => return torus,
        1 => |x, y| 0.05 * (x * 9.0).sin() * (y * 7.0).cos(),
        2 => |x, _| (x - 0.5).abs(),
        _ => |_, _| 0.0,
    };
    let point = |vertex: u32| {
        let [x, y] = [vertex % (side + 1), vertex / (side + 1)].map(|step| step as f32 / side as f32);
        [x, y, height(x, y)]
    };
    Shape { positions: (0..(side + 1).pow(2)).map(point).collect(), ..torus }
}

/// Adds a defect to one triangle, of a kind that exporters produce.
fn add_defect(shape: &mut Shape, rng: &mut Rng) {
    let at = rng.usize(..shape.indices.len() / 3) * 3;
    shape.indices[at..at + 3].rotate_left(rng.usize(..3));
    let [a, b, c] = [0, 1, 2].map(|corner| shape.indices[at + corner]);
    let [pa, pb, pc] = [a, b, c].map(|vertex| Vec3::from(shape.positions[vertex as usize]));
    let normal = (pb - pa).cross(pc - pa).normalize_or(Vec3::Z);
    let new = shape.positions.len() as u32;
    let split = [a, new, c, new, b, c];
    let (points, triangles, replaces): (&[Vec3], &[u32], bool) = match rng.u8(..11) {
        // These are a T-junction, first open and then closed by a degenerate triangle.
        0 => (&[pa.midpoint(pb)], &split, true),
        1 => (&[pa.midpoint(pb)], &[a, new, c, new, b, c, a, b, new], true),
        // This degenerate triangle extends past a corner.
        2 => (&[pb + (pb - pa)], &[b, a, new], false),
        // These are a duplicate, a back face, and a face that is folded back onto its neighbour.
        3 => (&[], &[a, b, c], false),
        4 => (&[], &[c, b, a], false),
        5 => (&[pa.midpoint(pb).lerp(pc, 1.5)], &[b, a, new], false),
        // This fin makes an edge non-manifold.
        6 => (&[pa.midpoint(pb) + normal * 0.2], &[a, b, new], false),
        // These are a sliver in the surface, and a spike.
        7 => (&[pa.midpoint(pb).lerp(pc, 1e-4)], &[a, new, c, new, b, c, a, b, new], true),
        8 => (&[pa.lerp(pb, 1e-3), pa + normal * 0.3], &[a, new, new + 1], false),
        // These are a tiny isolated triangle, and a hole.
        9 => (&[Vec3::ZERO, Vec3::X, Vec3::Y].map(|to| pa + normal * 0.2 + to * 5e-5), &[new, new + 1, new + 2], false),
        _ => (&[], &[], shape.indices.len() > 3),
    };
    shape.positions.extend(points.iter().map(Vec3::to_array));
    shape.indices.splice(at..at + if replaces { 3 } else { 0 }, triangles.iter().copied());
}

fn defective_shape(rng: &mut Rng) -> Shape {
    let mut shape = regular_shape(rng);
    (0..rng.u32(..24)).for_each(|_| add_defect(&mut shape, rng));
    if rng.u8(..4) == 0 { shape.faceted() } else { shape }
}

#[test]
fn defective_meshes_stay_within_the_limit_in_both_directions() {
    let [mut before, mut after, mut estimated, mut misled] = [0; 4];
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let shape = if seed % 10 == 0 { Shape::random_soup(rng) } else { defective_shape(rng) };
        let limit = [1e-4, 1e-4, 2e-3, 0.03][rng.usize(..4)];
        let mut options = Options::default();
        options.limit = Some(Limit::Relative(limit));
        [options.permissive, options.prune, options.update, options.sparse] = [(); 4].map(|()| rng.bool());
        let result = simplify(&shape.indices, &Vertices::new(&shape.positions), 0, &options);
        assert_eq!(violation(&shape, &result, limit), None, "seed {seed}");

        options.estimate_only = true;
        let unchecked = simplify(&shape.indices, &Vertices::new(&shape.positions), 0, &options);
        misled += usize::from(violation(&shape, &unchecked, limit).is_some());
        before += shape.indices.len();
        after += result.indices.len();
        estimated += unchecked.indices.len();
    }
    assert!(misled > 50, "only {misled} of the meshes mislead the estimate");
    assert!(10 * (before - after) > 9 * (before - estimated), "{before} to {after}, and {estimated} by the estimate");
}

#[test]
fn each_level_of_a_chain_holds_its_own_limit() {
    for seed in 0..60 {
        let shape = defective_shape(&mut Rng::with_seed(seed));
        let mut simplifier = Simplifier::new(&shape.indices, &Vertices::new(&shape.positions), &Options::default());
        for limit in [0.0, 1e-3, 0.02, 0.1] {
            simplifier.allow(Some(Limit::Relative(limit)), true);
            assert_eq!(violation(&shape, &simplifier.reduce(0), limit), None, "seed {seed} at {limit}");
        }
    }
}

#[test]
fn a_corner_does_not_slide_along_a_triangle_without_area() {
    // The corner at the origin of a square is also the middle of two lines.
    let positions = [[0, 0], [1, 0], [1, 1], [0, 1], [-1, 0], [0, -1]].map(|[x, y]| [x as f32, y as f32, 0.0]);
    let shape = Shape { positions: positions.into(), indices: vec![0, 1, 2, 0, 2, 3, 1, 0, 4, 0, 3, 5] };
    let area = |[a, b, c]: TrianglePositions| (b - a).cross(c - a).length() / 2.0;
    for estimate_only in [false, true] {
        let mut options = Options::default();
        options.limit = Some(Limit::Relative(1e-4));
        options.estimate_only = estimate_only;
        let result = simplify(&shape.indices, &Vertices::new(&shape.positions), 0, &options);
        assert_eq!(corners(&shape.positions, &result.indices).into_iter().map(area).sum::<f64>(), 1.0);
    }
}

#[test]
fn a_patch_with_two_sides_keeps_both() {
    const SIDE: u32 = 8;
    let positions =
        Vec::from_iter((0..(SIDE + 1).pow(2)).map(|at| [at % (SIDE + 1), at / (SIDE + 1), 0].map(|step| step as f32)));
    let cell = |at: u32| [0, 1, SIDE + 2, 0, SIDE + 2, SIDE + 1].map(|step| at + at / SIDE + step);
    let front = Vec::from_iter((0..SIDE * SIDE).flat_map(cell));
    let areas = |indices: &[u32]| {
        let signed = Vec::from_iter(corners(&positions, indices).into_iter().map(|[a, b, c]| (b - a).cross(c - a).z));
        [1.0, -1.0].map(|side| signed.iter().map(|area| (area * side).max(0.0)).sum::<f64>())
    };
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let first = 3 * rng.usize(..100);
        let back = front[first..first + 3 * rng.usize(1..28)].iter().rev();
        let indices = Vec::from_iter(front.iter().chain(back).copied());
        let mut options = Options::default();
        options.limit = Some(Limit::Relative(0.005));
        let result = simplify(&indices, &Vertices::new(&positions), 0, &options);
        assert_eq!(areas(&result.indices), areas(&indices), "seed {seed}");
        assert!(result.indices.len() < indices.len() / 2, "seed {seed}");
    }
}

#[test]
fn a_large_mesh_with_defects_meets_its_target_within_the_limit() {
    let rng = &mut Rng::with_seed(3);
    let mut shape = Shape::torus(270, rng);
    (0..200).for_each(|_| add_defect(&mut shape, rng));
    let mut options = Options::default();
    options.limit = Some(Limit::Relative(0.002));
    options.prune = true;
    let result = on_1_and_5_threads(|| simplify(&shape.indices, &Vertices::new(&shape.positions), 6000, &options));
    assert!(result.obstacle.is_none() && result.indices.len() > 3 * 5900, "{}", result.indices.len() / 3);
    // Each defect added vertices, and only the triangles at those are at risk.
    let at_risk = shape.indices.chunks(3).filter(|triangle| triangle.iter().any(|&vertex| vertex >= 271 * 271));
    let at_risk = corners(&shape.positions, &Vec::from_iter(at_risk.flatten().copied()));
    let tolerance = f64::from(0.002 * result.scale) * 1.001;
    assert_eq!(distant_point(&at_risk, &corners(&shape.positions, &result.indices), tolerance), None);
}

#[test]
fn a_mesh_with_triangles_far_smaller_than_the_limit_stays_within_it() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let mut shape = Shape::torus(90, rng);
        (0..rng.u32(..24)).for_each(|_| add_defect(&mut shape, rng));
        let limit = 0.1;
        let mut options = Options::default();
        options.limit = Some(Limit::Relative(limit));
        [options.prune, options.update] = [(); 2].map(|()| rng.bool());
        let target = [0, 100][seed as usize % 2];
        let result = simplify(&shape.indices, &Vertices::new(&shape.positions), target, &options);
        assert_eq!(violation(&shape, &result, limit), None, "seed {seed}");
        assert!(result.indices.len() < 3 * 200, "seed {seed}: {}", result.indices.len() / 3);
    }
}

#[test]
fn many_small_components_are_thinned_and_not_all_removed() {
    let rng = &mut Rng::with_seed(4);
    let leaf = |_| {
        let stem = Vec3::new(rng.f32(), rng.f32(), 0.0);
        [Vec3::ZERO, Vec3::X, Vec3::Z].map(|corner| (stem + corner * 0.005).to_array())
    };
    let shape = Shape { positions: (0..3000).flat_map(leaf).collect(), indices: (0..9000).collect() };
    let mut options = Options::default();
    options.limit = Some(Limit::Relative(0.05));
    options.prune = true;
    let result = simplify(&shape.indices, &Vertices::new(&shape.positions), 0, &options);
    assert_eq!(violation(&shape, &result, 0.05), None);
    assert!(result.indices.len() < 3 * 600, "{}", result.indices.len() / 3);
}
