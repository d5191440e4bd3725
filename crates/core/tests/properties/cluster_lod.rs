//! Tests continuous levels of detail. [`checked`] verifies all invariants of every DAG that is built here.

use std::collections::BTreeSet;

use fastrand::Rng;
use glam::Vec3;
use gltfpack_core::cluster_lod::{self, Builder, ClusterLod, Options, Permissive};
use gltfpack_core::lod::Camera;
use gltfpack_core::meshlet::{self, Flexible, Limits, Spatial};
use gltfpack_core::simplify::{Regularize, VertexFlags, Vertices};
use gltfpack_core::weld;

use crate::graphs::{checked, open_edges, triangles, within};
use crate::shapes::{Shape, on_1_and_5_threads};

/// Small clusters give a small mesh many levels.
const LIMITS: Limits = Limits { vertices: 32, triangles: 32 };

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::raster(LIMITS);
    change(&mut options);
    options
}

fn torus(side: u32) -> Shape {
    Shape::torus(side, &mut Rng::with_seed(1))
}

fn build_positions_only(shape: &Shape, options: &Options) -> ClusterLod {
    checked(shape, &Vertices::new(&shape.positions), options)
}

fn coarsest(lod: &ClusterLod) -> Vec<[u32; 3]> {
    within(lod, f32::INFINITY)
}

fn finite_errors(lod: &ClusterLod) -> impl Iterator<Item = f32> {
    lod.groups.iter().map(|group| group.error).filter(|&error| error < f32::MAX)
}

fn random_options(rng: &mut Rng) -> Options {
    let limits = Limits { vertices: rng.usize(3..40), triangles: rng.usize(1..40) };
    let mut options = if rng.bool() { Options::raster(limits) } else { Options::ray_tracing(limits) };
    options.builder = rng.choice([options.builder, Builder::Greedy { cone_weight: 0.5 }, Builder::Scan]).unwrap();
    options.group_size = rng.usize(1..20);
    options.hierarchy_width = rng.usize(2..10);
    options.sort_groups = rng.bool();
    options.tight_bounds = rng.bool();
    options.sloppy_fallback = rng.bool();
    options.lock_border = rng.bool();
    options.permissive = rng.choice([Permissive::Never, Permissive::Fallback, Permissive::Always]).unwrap();
    options.ratio = 0.1 + rng.f32() * 0.7;
    options.error_sum = rng.f32();
    options.edge_error_limit = rng.bool().then_some(0.1);
    options
}

#[test]
fn a_closed_mesh_ends_in_one_cluster() {
    for shape in [torus(48), torus(48).shuffled(&mut Rng::with_seed(2)), torus(32).faceted()] {
        for options in [Options::raster(LIMITS), Options::ray_tracing(LIMITS), Options::raster(Limits::MAX)] {
            let lod = build_positions_only(&shape, &options);
            assert!(coarsest(&lod).len() <= options.limits.triangles, "{} are left", coarsest(&lod).len());
        }
    }
}

#[test]
fn invariants_hold_for_any_options_and_mesh() {
    let mut rng = Rng::with_seed(3);
    for round in 0..240 {
        let mut shape = if round % 4 == 0 { torus(rng.u32(3..20)) } else { Shape::random_soup(&mut rng) };
        if round % 4 == 1 {
            // With both windings of each triangle, a random soup is closed.
            shape.indices.extend(shape.indices.clone().iter().rev());
        }
        shape = if rng.bool() { shape.faceted() } else { shape };
        if let Some(position) = shape.positions.first_mut().filter(|_| round % 5 == 0) {
            position[1] = rng.choice([f32::NAN, f32::INFINITY, f32::MAX, 1e20]).unwrap();
        }
        let each = shape.positions.iter();
        let flag = |roll: usize| *[VertexFlags::LOCK, VertexFlags::PROTECT].get(roll).unwrap_or(&VertexFlags::NONE);
        let flags: Vec<VertexFlags> = each.clone().map(|_| flag(rng.usize(..30))).collect();
        let groups: Vec<u32> = each.clone().map(|_| u32::from(rng.u32(..30) == 0)).collect();
        let shades: Vec<f32> = each.map(|_| rng.f32()).collect();
        let vertices = Vertices::new(&shape.positions).with_attributes(&shades, &[1.0]);
        checked(&shape, &vertices.with_flags(&flags).with_groups(&groups), &random_options(&mut rng));
    }
}

#[test]
fn pathological_shapes_finish() {
    for shape in Shape::pathological(10_000) {
        build_positions_only(&shape, &Options::raster(Limits::default()));
    }
    assert_eq!(cluster_lod::build(&[0u32; 0], &Vertices::new(&[]), &options(|_| {})), ClusterLod::default());
}

#[test]
fn threads_do_not_change_the_result() {
    let shape = torus(130);
    let options = options(|options| options.sort_groups = true);
    on_1_and_5_threads(|| cluster_lod::build(&shape.indices, &Vertices::new(&shape.positions), &options));
}

#[test]
fn errors_estimate_the_distance_of_a_cut_from_the_surface() {
    let shape = torus(120);
    let lod = build_positions_only(&shape, &Options::raster(Limits::default()));
    for error in [0.01, 0.03, 0.1] {
        let distance = |triangle: &[u32; 3]| {
            let centre =
                triangle.iter().map(|&vertex| Vec3::from(shape.positions[vertex as usize])).sum::<Vec3>() / 3.0;
            ((centre.truncate().length() - 2.0).hypot(centre.z) - 1.0).abs()
        };
        let largest = within(&lod, error).iter().map(distance).fold(0.0, f32::max);
        assert!((error / 4.0..error * 1.5).contains(&largest), "{largest} for {error}");
    }
}

#[test]
fn a_cut_is_finer_near_the_camera() {
    let shape = torus(120);
    let lod = build_positions_only(&shape, &options(|_| {}));
    let cut = triangles(&lod, &lod.cut(&Camera::perspective([3.2, 0.0, 0.0], 1.0, 0.01, 500.0), 2.0));
    let near = cut.iter().filter(|triangle| shape.positions[triangle[0] as usize][0] > 0.0).count();
    assert!(near > cut.len() * 6 / 10 && cut.len() < shape.indices.len() / 3, "{near} of {}", cut.len());
}

#[test]
fn each_fallback_simplifies_a_faceted_mesh() {
    let shape = torus(32).faceted();
    let with = |permissive, sloppy, factor| {
        let set = |options: &mut Options| {
            options.permissive = permissive;
            options.sloppy_fallback = sloppy;
            options.sloppy_error_factor = factor;
        };
        build_positions_only(&shape, &options(set))
    };
    assert_eq!(with(Permissive::Never, false, 1.0).level_count, 1);
    let [permissive, sloppy] = [with(Permissive::Fallback, false, 1.0), with(Permissive::Never, true, 1.0)];
    assert!(coarsest(&permissive).len() < 100 && coarsest(&sloppy).len() < 100);
    assert_eq!(with(Permissive::Never, true, 4.0).groups[0].error, sloppy.groups[0].error * 4.0);
}

#[test]
fn locked_vertices_are_in_every_cut() {
    for (shape, falls_back) in [(torus(32), false), (torus(32).faceted(), false), (torus(32).faceted(), true)] {
        let flag = |vertex| if vertex % 97 == 5 { VertexFlags::LOCK } else { VertexFlags::NONE };
        let flags: Vec<VertexFlags> = (0..shape.positions.len()).map(flag).collect();
        let options = options(|options| options.sloppy_fallback = falls_back);
        let lod = checked(&shape, &Vertices::new(&shape.positions).with_flags(&flags), &options);
        let points = weld::by_position(&shape.positions);
        let remaining: BTreeSet<u32> =
            coarsest(&lod).as_flattened().iter().map(|&vertex| points.table()[vertex as usize]).collect();
        assert!(
            remaining.len() < 300 && points.table().iter().skip(5).step_by(97).all(|point| remaining.contains(point))
        );
    }
}

#[test]
fn protected_seams_and_group_seams_are_preserved() {
    // The upper half gets vertices of its own.
    let mut shape = torus(40);
    let count = shape.positions.len();
    shape.positions.extend_from_within(..);
    shape.indices[..40 * 20 * 6].iter_mut().for_each(|index| *index += count as u32);
    let halves: Vec<u32> = (0..count * 2).map(|vertex| (vertex / count) as u32).collect();
    let flags = vec![VertexFlags::PROTECT; count * 2];
    let vertices = Vertices::new(&shape.positions);
    let holds = |vertices: Vertices, falls_back: bool| {
        let lod = checked(&shape, &vertices, &options(|options| options.sloppy_fallback = falls_back));
        let is_in_one_half =
            |triangle: &[u32; 3]| triangle.map(|vertex| halves[vertex as usize]) == [halves[triangle[0] as usize]; 3];
        lod.level_count > 4 && coarsest(&lod).iter().all(is_in_one_half)
    };
    assert!(holds(vertices.with_flags(&flags), false) && !holds(vertices, false));
    assert!(holds(vertices.with_groups(&halves), false) && holds(vertices.with_groups(&halves), true));
}

#[test]
fn breaking_protected_seams_raises_the_error_less_than_sloppy() {
    let shape = torus(64).faceted();
    let flags = vec![VertexFlags::PROTECT; shape.positions.len()];
    let protected = |options| checked(&shape, &Vertices::new(&shape.positions).with_flags(&flags), &options);
    assert_eq!(protected(options(|options| options.sloppy_fallback = false)).level_count, 1);
    let free = build_positions_only(&shape, &options(|_| {}));
    let broken = protected(options(|_| {}));
    let sloppy = protected(options(|options| options.permissive = Permissive::Never));
    assert!(coarsest(&broken).len() <= LIMITS.triangles);
    assert!(free.groups[0].error < broken.groups[0].error && broken.groups[0].error < sloppy.groups[0].error);
}

#[test]
fn an_open_border_stays_only_if_it_is_locked() {
    let mut shape = torus(40);
    shape.indices.truncate(40 * 25 * 6);
    for (shape, permissive) in [(shape.faceted(), Permissive::Never), (shape, Permissive::Always)] {
        let [free, locked] = [false, true].map(|lock| {
            let lod = build_positions_only(
                &shape,
                &options(|options| {
                    options.lock_border = lock;
                    options.permissive = permissive;
                }),
            );
            open_edges(&coarsest(&lod), weld::by_position(&shape.positions).table()).len()
        });
        assert!(free < 40 && locked == 80, "{free} and {locked} edges");
    }
}

#[test]
fn attributes_raise_errors_up_to_the_edge_error_limit() {
    let shape = torus(40);
    let mut rng = Rng::with_seed(4);
    let noise: Vec<f32> = shape.positions.iter().map(|_| rng.f32()).collect();
    let first_error = |weight: f32, limit: Option<f32>| {
        let options = options(|options| options.edge_error_limit = limit);
        checked(&shape, &Vertices::new(&shape.positions).with_attributes(&noise, &[weight]), &options).groups[0].error
    };
    assert!(first_error(0.0, None) < 0.1 && first_error(100.0, None) > 1.0);
    // The longest edges are from 0.2 to 0.5.
    assert!((0.2..0.5).contains(&first_error(100.0, Some(1.0))));
}

#[test]
fn errors_accumulate_as_asked() {
    let shape = torus(48);
    let with = |sum, growth| {
        build_positions_only(
            &shape,
            &options(|options| {
                options.error_sum = sum;
                options.error_growth = growth;
            }),
        )
    };
    let smallest = with(0.0, 1.0);
    let summed = with(1.0, 1.0);
    let grown = with(0.0, 5.0);
    assert!(smallest.meshlets == summed.meshlets && smallest.meshlets == grown.meshlets);
    for ((smallest, summed), group) in finite_errors(&smallest).zip(finite_errors(&summed)).zip(&smallest.groups) {
        assert_eq!(summed > smallest, group.level > 0);
    }
    let error = |group: u32| grown.groups[group as usize].error;
    assert!(
        grown
            .clusters
            .iter()
            .all(|cluster| cluster.refined.is_none_or(|below| error(cluster.group) >= error(below) * 5.0))
    );
}

#[test]
fn the_other_options_have_their_effects() {
    let shape = torus(64);
    let with = |change: fn(&mut Options)| build_positions_only(&shape, &options(change));
    let default = with(|_| {});
    assert!(with(|options| options.ratio = 0.25).level_count < default.level_count);
    assert!(with(|options| options.group_size = 6).groups.len() > default.groups.len() * 2);
    assert!(with(|options| options.hierarchy_width = 2).nodes.len() > default.nodes.len());
    assert!(with(|options| options.regularize = Regularize::Full).meshlets != default.meshlets);

    let radii = |lod: &ClusterLod| lod.clusters.iter().map(|cluster| cluster.bounds.radius).sum::<f32>();
    assert!(radii(&with(|options| options.tight_bounds = true)) < radii(&default) * 0.9);

    let flags = Vec::from_iter(
        (0..shape.positions.len()).map(|at| [VertexFlags::LOCK, VertexFlags::NONE][usize::from(at % 3 == 0)]),
    );
    let levels = |stuck_ratio| {
        let options = options(|options| options.stuck_ratio = stuck_ratio);
        checked(&shape, &Vertices::new(&shape.positions).with_flags(&flags), &options).level_count
    };
    assert!(levels(0.5) == 1 && levels(0.9) > 1);
}

#[test]
fn each_builder_makes_the_first_level() {
    let shape = torus(30);
    let limits = LIMITS;
    let Shape { indices, positions } = &shape;
    let min_triangles = 9;
    let cone_weight = 0.7;
    let split_factor = 0.3;
    let fill_weight = 0.1;
    let flexible = Flexible { limits, min_triangles, cone_weight, split_factor };
    let spatial = Spatial { limits, min_triangles, fill_weight };
    for (builder, meshlets) in [
        (Builder::Greedy { cone_weight }, meshlet::greedy(indices, positions, limits, cone_weight)),
        (
            Builder::Flexible { min_triangles, cone_weight, split_factor },
            meshlet::flexible(indices, positions, &flexible),
        ),
        (Builder::Spatial { min_triangles, fill_weight }, meshlet::spatial(indices, positions, &spatial)),
        (Builder::Scan, meshlet::scan(indices, limits)),
    ] {
        let lod = build_positions_only(&shape, &options(|options| options.builder = builder));
        assert!(lod.meshlets.iter().take(meshlets.len()).all(|meshlet| meshlets.iter().any(|other| other == meshlet)));
    }
}

#[test]
fn sorted_groups_are_spatially_coherent() {
    // The islands are in a random order, and each becomes a group.
    let mut offsets: Vec<u32> = (0..200).collect();
    Rng::with_seed(5).shuffle(&mut offsets);
    let island = torus(4);
    let mut shape = Shape { positions: Vec::new(), indices: Vec::new() };
    for offset in offsets {
        shape.indices.extend(island.indices.iter().map(|index| index + shape.positions.len() as u32));
        shape.positions.extend(island.positions.iter().map(|&[x, y, z]| [x + offset as f32 * 10.0, y, z]));
    }
    let [unsorted, sorted] = [false, true].map(|sort| {
        let lod = build_positions_only(
            &shape,
            &options(|options| {
                options.builder = Builder::Scan;
                options.group_size = 1;
                options.sort_groups = sort;
            }),
        );
        lod.groups[..200]
            .windows(2)
            .map(|pair| (pair[0].bounds.centre[0] - pair[1].bounds.centre[0]).abs())
            .sum::<f32>()
    });
    assert!(sorted * 10.0 < unsorted, "{sorted} against {unsorted}");
}

#[test]
fn invalid_options_panic() {
    let mistakes: [fn(&mut Options); 5] = [
        |options| options.group_size = 0,
        |options| options.hierarchy_width = 1,
        |options| options.ratio = 0.9,
        |options| options.error_growth = 0.5,
        |options| options.error_sum = 2.0,
    ];
    for mistake in mistakes {
        assert!(std::panic::catch_unwind(|| build_positions_only(&torus(8), &options(mistake))).is_err());
    }
}
