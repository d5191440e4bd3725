//! Benchmarks normals and tangents, the simplifiers that ignore topology, and functions on small clusters.

use glam::Vec3;
use gltfpack_core::bounds::{Cone, Sphere};
use gltfpack_core::meshlet::{self, Limits, Meshlets};
use gltfpack_core::simplify::{self, Limit, Vertices};
use gltfpack_core::{partition, shading};
use meshopt::{PositionDataAdapter, TangentOptions};

use super::{Meshes, filter_meshes, map_meshes};
use crate::bench::model::Mesh;
use crate::bench::remesh::{distance, surface};
use crate::bench::scoreboard::{Scoreboard, counts, measure_both};

pub(super) fn shading(scoreboard: &mut Scoreboard, models: &Meshes) {
    for (name, passes) in [("Normals", 0), ("Normals, smoothed twice", 2)] {
        scoreboard.time(
            name,
            models,
            |mesh| shading::normals(&mesh.indices, &mesh.positions, 1.0, passes),
            |mesh| meshopt::generate_normals(Some(&mesh.indices), &mesh.peer_view(), 1.0, passes as f32),
        );
    }
    scoreboard.time(
        "Tangents",
        &filter_meshes(models, |mesh| !mesh.normals.is_empty() && !mesh.uvs.is_empty()),
        |Mesh { indices, positions, normals, uvs }| shading::tangents(indices, positions, normals, uvs),
        |Mesh { indices, positions, normals, uvs }| {
            meshopt::generate_tangents(Some(indices), positions, normals, uvs, TangentOptions::Compatible)
        },
    );
}

pub(super) fn simplification(scoreboard: &mut Scoreboard, models: &Meshes) {
    let large = filter_meshes(models, |mesh| mesh.indices.len() >= 6000);
    let run_peer = |mesh: &Mesh| {
        meshopt::simplify_sloppy(&mesh.indices, &mesh.peer_view(), mesh.indices.len() / 30 * 3, 1.0, None)
    };
    scoreboard.time_and_score(
        "Sloppy simplification to 10%",
        &large,
        |mesh| simplify::sloppy(&mesh.indices, &Vertices::new(&mesh.positions), mesh.indices.len() / 30, None).indices,
        run_peer,
        |mesh, ours, peer| {
            let source = surface(&mesh.indices, &mesh.positions);
            let distance = |indices: &[u32]| distance(&source, &surface(indices, &mesh.positions));
            vec![counts("triangles", ours.len(), peer.len()), measure_both("distance", &ours[..], &peer, distance)]
        },
    );
    scoreboard.time_and_score(
        "Pruning",
        models,
        |mesh| simplify::prune(&mesh.indices, &mesh.positions, Limit::Relative(0.01)),
        |mesh| meshopt::simplify_prune(&mesh.indices, &mesh.peer_view(), 0.01),
        |_, ours, peer| vec![counts("triangles", ours.len(), peer.len())],
    );
    let run_peer = |mesh: &Mesh| meshopt::simplify_points(&mesh.peer_view(), None, 0.0, mesh.positions.len() / 10);
    // The peer stops short of its target, so we aim for the count that it reaches.
    scoreboard.time_and_score(
        "Thinning points to 10%",
        &map_meshes(&large, |mesh| (mesh.clone(), run_peer(mesh).len())),
        |(mesh, count)| simplify::points::<u32>(&Vertices::new(&mesh.positions), *count).indices,
        |(mesh, _)| run_peer(mesh),
        |(mesh, _), ours, peer| {
            vec![measure_both("distance", &ours[..], &peer, |kept| distance_to_kept(&mesh.positions, kept))]
        },
    );
    scoreboard.time(
        "Scale",
        models,
        |mesh| simplify::scale(&mesh.positions),
        |mesh| meshopt::simplify_scale(&mesh.peer_view()),
    );
}

/// Returns the rms distance from a sample of the points to the nearest kept point.
fn distance_to_kept(positions: &[[f32; 3]], kept: &[u32]) -> f64 {
    let nearest = |&point: &[f32; 3]| {
        let squares = kept.iter().map(|&other| Vec3::from(positions[other as usize]).distance_squared(point.into()));
        f64::from(squares.fold(f32::MAX, f32::min))
    };
    let sample = positions.iter().step_by(positions.len().div_ceil(2000));
    (sample.clone().map(nearest).sum::<f64>() / sample.len() as f64).sqrt()
}

pub(super) fn clusters(scoreboard: &mut Scoreboard, models: &Meshes) {
    let total_radius = |mesh: &Mesh, order: &[u32]| {
        let radius = |run: &[u32]| f64::from(Sphere::around_triangles(run, &mesh.positions).radius);
        order.chunks(256).map(radius).sum()
    };
    scoreboard.time_and_score(
        "Clusters of points",
        models,
        |mesh| partition::points(&mesh.positions, 256),
        |mesh| meshopt::spatial_cluster_points(&mesh.peer_view(), 256),
        |mesh, ours, peer| vec![measure_both("radius", ours.sources(), &peer, |order| total_radius(mesh, order))],
    );
    scoreboard.time_and_score(
        "Sphere around points",
        models,
        |mesh| Sphere::around_points(&mesh.positions).radius,
        |mesh| {
            let data = bytemuck::cast_slice(&mesh.positions);
            let position_count = mesh.positions.len();
            let points = PositionDataAdapter { data, position_count, position_stride: 12, position_offset: 0 };
            meshopt::compute_sphere_bounds(points, None).radius
        },
        |_, ours, peer| vec![measure_both("radius", &ours, &peer, |&radius| radius.into())],
    );
    let lists = map_meshes(models, |mesh| {
        let meshlets = meshlet::scan(&mesh.indices, Limits::default());
        (mesh.clone(), meshlets.iter().map(|meshlet| meshlet.corners().flatten().collect()).collect::<Vec<Vec<u32>>>())
    });
    let bounds = |list: &[u32], mesh: &Mesh| {
        let sphere = Sphere::around_triangles(list, &mesh.positions);
        (sphere, Cone::around_triangles(list, &mesh.positions, sphere))
    };
    scoreboard.time_and_score(
        "Bounds of clusters",
        &lists,
        |(mesh, lists)| Vec::from_iter(lists.iter().map(|list| bounds(list, mesh))),
        |(mesh, lists)| {
            Vec::from_iter(lists.iter().map(|list| meshopt::compute_cluster_bounds(list, &mesh.peer_view())))
        },
        |_, ours, peer| {
            let radii: [f32; 2] =
                [ours.iter().map(|bounds| bounds.0.radius).sum(), peer.iter().map(|bounds| bounds.radius).sum()];
            vec![measure_both("radius", &radii[0], &radii[1], |&sum| sum.into())]
        },
    );
    scoreboard.time(
        "Local indices of clusters",
        &lists,
        |(_, lists)| {
            let mut meshlets = Meshlets::default();
            meshlets.push_clusters(&Vec::from_iter(lists.iter().map(Vec::as_slice)));
            meshlets
        },
        |(_, lists)| Vec::from_iter(lists.iter().map(|list| meshopt::extract_meshlet_indices(list))),
    );
}
