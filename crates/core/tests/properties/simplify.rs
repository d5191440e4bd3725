//! Tests the simplifiers.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use glam::{Vec2, Vec3};
use gltfpack_core::lod::{Camera, Sphere};
use gltfpack_core::simplify::*;
use gltfpack_core::weld;

use crate::shapes::{Shape, on_1_and_5_threads};

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

fn torus(side: u32) -> Shape {
    let Shape { positions, mut indices } = Shape::torus(side, &mut Rng::with_seed(1));
    let remap = weld::by_position(&positions);
    remap.apply_to_indices(&mut indices);
    Shape { positions: remap.apply_to_vertices(&positions), indices }
}

/// Returns the unit square in `side` by `side` quads, with the given heights.
fn terrain(side: u32, height: impl Fn(Vec2) -> f32) -> Shape {
    let point = |vertex: u32| Vec2::new((vertex % (side + 1)) as f32, (vertex / (side + 1)) as f32) / side as f32;
    let positions = (0..(side + 1).pow(2)).map(|vertex| point(vertex).extend(height(point(vertex))).into()).collect();
    Shape { positions, ..Shape::torus(side, &mut Rng::with_seed(1)) }
}

fn hills(point: Vec2) -> f32 {
    0.05 * (point.x * 14.0).sin() * (point.y * 9.0).cos()
}

fn simplify_positions(shape: &Shape, target: usize, options: &Options) -> Simplified {
    simplify(&shape.indices, &Vertices::new(&shape.positions), target, options)
}

fn corners<'a>(positions: &'a [[f32; 3]], indices: &'a [u32]) -> impl Iterator<Item = [Vec3; 3]> + 'a {
    indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|vertex| positions[vertex as usize].into()))
}

fn normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

fn distance_to_torus(point: Vec3) -> f32 {
    (point.distance(point.with_z(0.0).normalize() * 2.0) - 1.0).abs()
}

/// Returns the distance from each triangle's centroid to the torus.
fn distances_to_torus(positions: &[[f32; 3]], indices: &[u32]) -> Vec<f32> {
    corners(positions, indices).map(|[a, b, c]| distance_to_torus((a + b + c) / 3.0)).collect()
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

/// Counts the border edges between distinct positions.
fn open_edges(positions: &[[f32; 3]], indices: &[u32]) -> usize {
    let points = weld::by_position(positions);
    let mut flows = BTreeMap::new();
    for [a, b, c] in
        indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|vertex| points.table()[vertex as usize]))
    {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *flows.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
        }
    }
    flows.values().filter(|&&flow| flow != 0).count()
}

fn used(result: &Simplified) -> BTreeSet<u32> {
    result.indices.iter().copied().collect()
}

#[test]
fn a_closed_surface_stays_closed_and_near_its_error() {
    let shape = torus(100);
    for target in [10_000, 2000, 200] {
        let result = simplify_positions(&shape, target, &Options::default());
        assert_eq!((result.indices.len() / 3, result.obstacle, result.scale), (target, None, 6.0));
        assert_eq!(open_edges(&shape.positions, &result.indices), 0);
        let worst = distances_to_torus(&shape.positions, &result.indices).into_iter().fold(0.0, f32::max);
        assert!((0.5..2.5).contains(&(worst / result.absolute_error())), "{worst} against {}", result.absolute_error());
    }
}

#[test]
fn no_triangle_flips_and_the_border_is_preserved() {
    let shape = terrain(60, hills);
    for (target, update) in [(3000, false), (300, false), (30, false), (300, true)] {
        let result = simplify_positions(&shape, target, &options(|to| to.update = update));
        let mut positions = shape.positions.clone();
        result.moved.vertices.iter().zip(&result.moved.positions).for_each(|(&at, &new)| positions[at as usize] = new);
        let projected_areas: Vec<f32> =
            corners(&positions, &result.indices).map(|triangle| normal(triangle).z).collect();
        assert!(
            projected_areas.iter().all(|&area| area > -1e-4)
                && (projected_areas.iter().sum::<f32>() - 1.0).abs() < 0.01,
            "{target}"
        );
    }
}

#[test]
fn limits_are_relative_or_absolute() {
    let shape = torus(60);
    let [relative, absolute] = [Limit::Relative(0.005), Limit::Absolute(0.03)]
        .map(|limit| simplify_positions(&shape, 0, &options(|to| to.limit = Some(limit))));
    assert_eq!((&relative.indices, relative.obstacle), (&absolute.indices, Some(Obstacle::Limit)));
    assert!((0.004..=0.005).contains(&relative.error));
}

#[test]
fn the_result_does_not_depend_on_scale() {
    let shape = torus(30);
    for scale in [2f32.powi(-60), 2f32.powi(60)] {
        let scaled = Shape {
            positions: shape.positions.iter().map(|point| point.map(|value| value * scale)).collect(),
            ..shape.clone()
        };
        assert_eq!(
            simplify_positions(&scaled, 100, &Options::default()).indices,
            simplify_positions(&shape, 100, &Options::default()).indices
        );
    }
}

#[test]
fn seams_stay_closed_and_no_triangle_spans_one() {
    let side = 40;
    let shape = Shape::torus(40, &mut Rng::with_seed(1));
    let result = simplify_positions(&shape, 300, &Options::default());
    assert_eq!((result.indices.len(), open_edges(&shape.positions, &result.indices)), (900, 0));
    for [a, b, c] in result.indices.as_chunks().0.iter().map(|triangle| triangle.map(|vertex| vertex % (side + 1))) {
        assert!(a.max(b).max(c) - a.min(b).min(c) < side / 2);
    }
}

#[test]
fn attributes_keep_a_line_on_a_flat_surface() {
    let shape = terrain(32, |_| 0.0);
    let shades: Vec<f32> = shape.positions.iter().map(|point| f32::from(point[0] == 0.5)).collect();
    let flags = Vec::from_iter(
        (0..33 * 33).map(|at| if [0, 32, 1056, 1088].contains(&at) { VertexFlags::LOCK } else { VertexFlags::NONE }),
    );
    let run = |weight: f32, target: usize, clamps: bool| {
        let weights = [weight];
        let settings = options(|to| to.clamp_attribute_error = clamps);
        simplify(
            &shape.indices,
            &Vertices::new(&shape.positions).with_attributes(&shades, &weights).with_flags(&flags),
            target,
            &settings,
        )
    };
    let on_line =
        |result: &Simplified| used(result).into_iter().filter(|&vertex| shades[vertex as usize] > 0.0).count();
    assert!(on_line(&run(1.0, 8, false)) == 2 && run(1.0, 8, false).error < 1e-3 && on_line(&run(0.0, 2, false)) == 0);
    let [free, clamped] = [false, true].map(|clamps| run(1000.0, 2, clamps).error);
    assert!(free > 10.0 && clamped < 2.0, "{free} {clamped}");
}

#[test]
fn the_uv_weight_follows_density() {
    let shape = terrain(8, |_| 0.0);
    let weight = |scale: f32| {
        uv_weight(
            &shape.indices,
            &Vec::from_iter(shape.positions.iter().map(|position| [position[0] * scale, position[1] * scale])),
            16,
        )
    };
    assert_eq!([1.0, 4.0, 0.0].map(weight), [4.0, 1.0, 0.0]);
}

#[test]
fn permissive_mode_simplifies_a_faceted_mesh_except_protected_seams() {
    let shape = torus(30).faceted();
    let normals: Vec<f32> = corners(&shape.positions, &shape.indices)
        .flat_map(|triangle| normal(triangle).normalize().to_array().repeat(3))
        .collect();
    let vertices = Vertices::new(&shape.positions).with_attributes(&normals, &[0.5; 3]);
    let run = |vertices: &Vertices, permissive: bool| {
        simplify(&shape.indices, vertices, 300, &options(|to| to.permissive = permissive))
    };
    assert_eq!(
        (run(&vertices, false).indices.len(), run(&vertices, false).obstacle),
        (shape.indices.len(), Some(Obstacle::Seams))
    );
    let free = run(&vertices, true);
    assert_eq!((free.indices.len(), open_edges(&shape.positions, &free.indices)), (900, 0));
    let flags = vec![VertexFlags::PROTECT; shape.positions.len()];
    assert_eq!(run(&vertices.with_flags(&flags), true).indices.len(), shape.indices.len());

    let groups: Vec<u32> = (0..shape.indices.len()).map(|vertex| u32::from(vertex < shape.indices.len() / 2)).collect();
    let grouped = run(&vertices.with_groups(&groups), true);
    assert_eq!((grouped.indices.len(), open_edges(&shape.positions, &grouped.indices)), (900, 0));
    assert!(
        grouped
            .indices
            .chunks(3)
            .all(|triangle| triangle.iter().all(|&at| groups[at as usize] == groups[triangle[0] as usize]))
    );
}

#[test]
fn locked_vertices_remain_and_priority_vertices_remain_longer() {
    let shape = torus(40);
    let chosen: BTreeSet<u32> = (0..1600).step_by(37).collect();
    let kept = |flag: VertexFlags, target: usize| {
        let flags =
            Vec::from_iter((0..1600).map(|vertex| if chosen.contains(&vertex) { flag } else { VertexFlags::NONE }));
        let result =
            simplify(&shape.indices, &Vertices::new(&shape.positions).with_flags(&flags), target, &Options::default());
        used(&result).intersection(&chosen).count()
    };
    assert_eq!(kept(VertexFlags::LOCK, 150), chosen.len());
    assert!(kept(VertexFlags::PRIORITY, 600) > 2 * kept(VertexFlags::NONE, 600));

    let sheet = terrain(20, hills);
    let result = simplify_positions(
        &sheet,
        0,
        &options(|to| {
            to.lock_border = true;
            to.update = true;
        }),
    );
    assert_eq!((open_edges(&sheet.positions, &result.indices), result.obstacle), (80, Some(Obstacle::Locks)));
    assert!(
        result
            .moved
            .vertices
            .iter()
            .all(|&at| sheet.positions[at as usize][..2].iter().all(|value| value.fract() != 0.0))
    );
}

#[test]
fn updated_vertices_fit_better_and_their_attributes_follow() {
    let shape = torus(80);
    let vertices = Vertices::new(&shape.positions).with_attributes(shape.positions.as_flattened(), &[0.01, 0.0, 0.01]);
    let result = simplify(&shape.indices, &vertices, 500, &options(|to| to.update = true));
    let mut positions = shape.positions.clone();
    for ((&vertex, &new), values) in
        result.moved.vertices.iter().zip(&result.moved.positions).zip(result.moved.attributes.chunks(3))
    {
        assert!(values[1] == positions[vertex as usize][1] && (values[0] - new[0]).abs() < 0.1);
        positions[vertex as usize] = new;
    }
    assert!(
        mean(&distances_to_torus(&positions, &result.indices))
            < 0.7 * mean(&distances_to_torus(&shape.positions, &result.indices))
    );
}

#[test]
fn a_seam_is_moved_only_for_a_clear_gain() {
    let moved_ratio = |shape: Shape| {
        let moved = simplify_positions(
            &shape,
            1500,
            &options(|to| {
                to.update = true;
                to.permissive = true;
            }),
        )
        .moved;
        let pairs = moved.vertices.iter().zip(&moved.positions);
        pairs.filter(|&(&vertex, new)| shape.positions[vertex as usize] != *new).count() as f32
            / moved.vertices.len() as f32
    };
    let smooth = moved_ratio(torus(30));
    let faceted = moved_ratio(torus(30).faceted());
    assert!(faceted > 0.0 && faceted < 0.8 * smooth, "{faceted} and {smooth}");
}

#[test]
fn a_sparse_subset_has_its_own_scale() {
    let small = torus(20);
    let mut positions = vec![[1e6; 3]; 1000];
    positions.extend(&small.positions);
    let indices: Vec<u32> = small.indices.iter().map(|index| index + 1000).collect();
    let result = simplify(&indices, &Vertices::new(&positions), 200, &options(|to| to.sparse = true));
    assert_eq!((result.scale, result.indices.len()), (6.0, 600));
    assert!(result.indices.iter().all(|&index| index >= 1000));
}

#[test]
fn pruning_removes_small_components() {
    let mut shape = torus(10);
    let whole = shape.indices.clone();
    // No collapse could remove this tiny faceted component.
    let tiny = torus(4).faceted();
    shape.indices.extend(tiny.indices.iter().map(|index| index + 100));
    shape.positions.extend(tiny.positions.iter().map(|point| point.map(|value| value / 500.0)));
    assert_eq!(prune(&shape.indices, &shape.positions, Limit::Relative(0.01)), whole);
    assert_eq!(prune(&shape.indices, &shape.positions, Limit::Absolute(0.001)), shape.indices);
    assert_eq!(simplify_positions(&shape, 200, &options(|to| to.prune = true)).indices, whole);
    assert!(used(&simplify_positions(&shape, 200, &Options::default())).contains(&100));
}

#[test]
fn regularizing_evens_out_triangles() {
    let shape = terrain(50, |point| if point.x < 0.5 { 0.0 } else { hills(point) * (point.x - 0.5) });
    let largest = |regularize: Regularize| {
        let result = simplify_positions(&shape, 500, &options(|to| to.regularize = regularize));
        corners(&shape.positions, &result.indices).map(|triangle| normal(triangle).length()).fold(0.0, f32::max)
    };
    let [off, light, full] = [Regularize::Off, Regularize::Light, Regularize::Full].map(largest);
    assert!(off > 2.0 * light && light > full, "{off} {light} {full}");
}

#[test]
fn folds_can_be_preserved_as_borders() {
    // This leaf has a wavy rim, whose vertices its two sides share.
    let mut leaf = terrain(30, |_| 0.0);
    leaf.positions.iter_mut().for_each(|point| point[1] *= 0.2 + (point[0] * 3.0).sin());
    let inner = |vertex: u32| [vertex % 31, vertex / 31].iter().all(|step| step % 30 != 0);
    let back: Vec<u32> =
        leaf.indices.iter().rev().map(|&vertex| vertex + if inner(vertex) { 961 } else { 0 }).collect();
    leaf.positions.extend(leaf.positions.clone().into_iter().map(|[x, y, _]| [x, y, -1e-4]));
    leaf.indices.extend(back);
    let drift = |preserves: bool, limit: f32| {
        // Measuring the distance would preserve the rim too, and hide the effect of the option.
        let mut settings = options(|to| to.preserve_folds = preserves);
        settings.limit = Some(Limit::Absolute(limit));
        settings.estimate_only = true;
        let result = simplify_positions(&leaf, 0, &settings);
        let from_edge = |point: Vec3, (a, b): (Vec3, Vec3)| {
            point.distance(a.lerp(b, ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0)))
        };
        let edges = || corners(&leaf.positions, &result.indices).flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]);
        mean(&Vec::from_iter(
            leaf.positions[930..961]
                .iter()
                .map(|&point| edges().map(|edge| from_edge(point.into(), edge)).fold(1.0, f32::min)),
        ))
    };
    // So few vertices are left that the ratio at any one limit is mostly chance.
    let limits = (0..20).map(|step| 0.001 * 1.2f32.powi(step));
    let ratio = mean(&Vec::from_iter(limits.map(|limit| (drift(true, limit) / drift(false, limit)).ln()))).exp();
    assert!(ratio < 0.95, "{ratio}");
}

#[test]
fn a_chain_is_nested_and_agrees_with_its_steps() {
    let shape = torus(50);
    let start = || Simplifier::new(&shape.indices, &Vertices::new(&shape.positions), &Options::default());
    let mut simplifier = start();
    let steps = start().steps();
    let [fine, coarse] = [2000, 400].map(|target| simplifier.reduce(target));
    assert!(used(&coarse).is_subset(&used(&fine)) && fine.error < coarse.error);
    let saved: u32 = steps.iter().filter(|step| step.error <= coarse.absolute_error()).map(|step| step.triangles).sum();
    assert!((200..=500).contains(&(5000 - saved)), "{saved}");
}

#[test]
fn partitioning_a_large_mesh_does_not_raise_the_error() {
    let shape = torus(400).shuffled(&mut Rng::with_seed(5));
    let vertices = Vertices::new(&shape.positions).with_attributes(shape.positions.as_flattened(), &[0.1; 3]);
    let result = on_1_and_5_threads(|| simplify(&shape.indices, &vertices, 8000, &Options::default()));
    assert_eq!((result.indices.len(), open_edges(&shape.positions, &result.indices)), (24_000, 0));
    // In this order no partition is compact, so the mesh is simplified as a whole.
    let whole = simplify(&shape.indices, &vertices, 8000, &options(|to| to.keep_order = true));
    let [staged, whole] = [&result, &whole].map(|result| mean(&distances_to_torus(&shape.positions, &result.indices)));
    assert!(staged < 1.03 * whole, "{staged} against {whole}");
}

#[test]
fn sloppy_simplification_meets_any_target() {
    let shape = torus(40).faceted();
    let vertices = Vertices::new(&shape.positions);
    for target in [1500, 500, 200] {
        let result = sloppy(&shape.indices, &vertices, target, None);
        assert!(
            (target * 2..=target * 3).contains(&result.indices.len()) && result.obstacle.is_none(),
            "{}",
            result.indices.len()
        );
        assert!(
            distances_to_torus(&shape.positions, &result.indices)
                .into_iter()
                .all(|distance| distance <= result.absolute_error())
        );
    }
    let limited = sloppy(&shape.indices, &vertices, 10, Some(Limit::Relative(0.1)));
    assert!(limited.error <= 0.1 && limited.obstacle == Some(Obstacle::Limit));
}

#[test]
fn a_point_cloud_is_simplified_evenly_and_keeps_typical_colours() {
    let rng = &mut Rng::with_seed(7);
    // Nine in ten points are in the left half, and one in five is a red outlier.
    let positions: Vec<[f32; 3]> =
        (0..50_000).map(|at| [rng.f32() / 2.0 + if at % 10 == 0 { 0.5 } else { 0.0 }, rng.f32(), 0.0]).collect();
    let colors: Vec<f32> = positions.iter().map(|_| f32::from(rng.u8(..5) == 0)).collect();
    let result = on_1_and_5_threads(|| points::<u32>(&Vertices::new(&positions).with_attributes(&colors, &[1.0]), 500));
    let count = |test: &dyn Fn(usize) -> bool| result.indices.iter().filter(|&&at| test(at as usize)).count();
    assert!(used(&result).len() == 500 && result.error < 0.09);
    assert!((230..270).contains(&count(&|at| positions[at][0] > 0.5)) && count(&|at| colors[at] > 0.0) < 15);
    assert_eq!([0, 60_000].map(|target| points::<u32>(&Vertices::new(&positions), target).indices.len()), [1, 50_000]);
}

#[test]
fn an_error_shrinks_with_distance() {
    let camera = Camera::perspective([0.0; 3], 90f32.to_radians(), 0.5, 1000.0);
    let at = |distance: f32| Sphere { centre: [0.0, distance, 0.0], radius: 1.0 };
    assert_eq!([101.0, 11.0, 0.0].map(|distance| camera.pixels(1.0, at(distance)).round()), [5.0, 50.0, 1000.0]);
    assert_eq!(Camera::orthographic(10.0, 1000.0).pixels(0.5, at(77.0)), 50.0);
}

#[test]
fn any_mesh_gives_a_valid_result() {
    let rng = &mut Rng::with_seed(9);
    let soups: Vec<Shape> = (0..1500).map(|_| Shape::random_soup(rng)).collect();
    for Shape { mut positions, indices } in soups.into_iter().chain(Shape::pathological(140_000)) {
        let odd = [0.0, 1.0, 1e-40, 3e38, -3e38, f32::NAN, f32::INFINITY];
        let is_finite = rng.u8(..4) > 0;
        let value = |rng: &mut Rng| odd[rng.usize(..if is_finite { 5 } else { 7 })];
        positions[0][0] = value(rng);
        let values: Vec<f32> = positions.iter().flat_map(|_| [rng.f32(), value(rng)]).collect();
        let groups: Vec<u32> = positions.iter().map(|_| rng.u32(..2)).collect();
        let vertices = Vertices::new(&positions).with_attributes(&values, &[1.0, 2.0]).with_groups(&groups);
        let settings = options(|to| {
            [to.permissive, to.update, to.lock_border, to.sparse, to.prune, to.preserve_folds] =
                [(); 6].map(|()| rng.bool());
        });
        let target = rng.usize(..=indices.len() / 3);
        for result in [simplify(&indices, &vertices, target, &settings), sloppy(&indices, &vertices, target, None)] {
            assert!(result.error.is_finite() && result.indices.iter().all(|&index| (index as usize) < positions.len()));
            assert_eq!(result.obstacle.is_some(), result.indices.len() / 3 > target);
            let moved = result.moved.positions.as_flattened().iter().chain(&result.moved.attributes);
            assert!(!is_finite || moved.clone().all(|value| value.is_finite()));
        }
        assert!(!points::<u32>(&vertices, target).error.is_nan());
    }
    assert!(simplify(&[0u32; 0], &Vertices::new(&[]), 0, &Options::default()).indices.is_empty());
    assert!(
        points::<u32>(&Vertices::new(&[]), 5).indices.is_empty()
            && prune(&[0u32; 0], &[], Limit::Relative(1.0)).is_empty()
    );
}
