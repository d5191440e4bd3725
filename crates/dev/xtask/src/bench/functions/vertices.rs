//! Benchmarks welding, ordering and analysis.

use gltfpack_core::analyze::{self, CacheModel};
use gltfpack_core::codec::vertex::{self, Effort, Version};
use gltfpack_core::{VertexStream, order, weld};

use super::{Meshes, edited_indices, map_meshes};
use crate::bench::measure::cache_misses;
use crate::bench::model::Mesh;
use crate::bench::scoreboard::{Scoreboard, counts, measure_both};

pub(super) fn welding(scoreboard: &mut Scoreboard, models: &Meshes) {
    scoreboard.time(
        "Weld one stream",
        models,
        |mesh| weld::exact(&[VertexStream::new(&mesh.positions)]),
        |mesh| meshopt::generate_vertex_remap(&mesh.positions, None),
    );
    scoreboard.time(
        "Weld several streams",
        models,
        |mesh| weld::exact(&mesh.streams()),
        |mesh| meshopt::generate_vertex_remap_multi(mesh.positions.len(), &mesh.peer_streams(), None),
    );
    let same_uv = |mesh: &Mesh, a: u32, b: u32| mesh.uvs.get(a as usize) == mesh.uvs.get(b as usize);
    scoreboard.time(
        "Weld by a callback",
        models,
        |mesh| weld::within(&mesh.positions, 0.0, |a, b| same_uv(mesh, a, b)),
        |mesh| meshopt::generate_vertex_remap_custom(&mesh.peer_view(), None, |a, b| same_uv(mesh, a, b)),
    );
    scoreboard.time(
        "Leaders by position",
        models,
        |mesh| weld::leaders_by_position(&mesh.positions),
        |mesh| meshopt::generate_position_remap(&mesh.peer_view()),
    );
    scoreboard.time(
        "Redundant triangles",
        models,
        |mesh| {
            edited_indices(mesh, |indices| {
                weld::remove_redundant_triangles(indices, &[VertexStream::new(&mesh.positions)])
            })
        },
        |mesh| meshopt::filter_index_buffer(&mesh.indices, &mesh.positions),
    );
    scoreboard.time(
        "Redundant triangles, several streams",
        models,
        |mesh| edited_indices(mesh, |indices| weld::remove_redundant_triangles(indices, &mesh.streams())),
        |mesh| meshopt::filter_index_buffer_multi(&mesh.indices, mesh.positions.len(), &mesh.peer_streams()),
    );
    let remaps = map_meshes(models, |mesh| (mesh.clone(), weld::by_position(&mesh.positions)));
    scoreboard.time(
        "Remap vertices",
        &remaps,
        |(mesh, remap)| remap.apply_to_vertices(&mesh.positions),
        |(mesh, remap)| meshopt::remap_vertex_buffer(&mesh.positions, remap.vertex_count(), remap.table()),
    );
    scoreboard.time(
        "Remap indices",
        &remaps,
        |(mesh, remap)| edited_indices(mesh, |indices| remap.apply_to_indices(indices)),
        |(mesh, remap)| meshopt::remap_index_buffer(Some(&mesh.indices), mesh.positions.len(), remap.table()),
    );
}

pub(super) fn ordering(scoreboard: &mut Scoreboard, models: &Meshes) {
    scoreboard.time(
        "Fetch order",
        models,
        |mesh| {
            order::for_vertex_fetch(&mut mesh.indices.clone(), mesh.positions.len()).apply_to_vertices(&mesh.positions)
        },
        |mesh| meshopt::optimize_vertex_fetch(&mut mesh.indices.clone(), &mesh.positions),
    );
    scoreboard.time(
        "Fetch order, as a table",
        models,
        |mesh| order::for_vertex_fetch(&mut mesh.indices.clone(), mesh.positions.len()),
        |mesh| {
            let table = meshopt::optimize_vertex_fetch_remap(&mesh.indices, mesh.positions.len());
            meshopt::remap_index_buffer(Some(&mesh.indices), mesh.positions.len(), &table)
        },
    );
    let misses = |mesh: &Mesh, ours: &[u32], peer: &[u32]| {
        measure_both("ACMR", ours, peer, |indices| cache_misses(indices, mesh.positions.len()))
    };
    scoreboard.time_and_score(
        "Overdraw order",
        models,
        |mesh| edited_indices(mesh, |indices| order::for_overdraw(indices, &mesh.positions, 1.05)),
        |mesh| edited_indices(mesh, |indices| meshopt::optimize_overdraw_in_place(indices, &mesh.peer_view(), 1.05)),
        |mesh, ours, peer| {
            let shaded = |indices: &[u32]| meshopt::analyze_overdraw(indices, &mesh.peer_view()).pixels_shaded.into();
            vec![measure_both("shaded", &ours[..], &peer, shaded), misses(mesh, &ours, &peer)]
        },
    );
    scoreboard.time_and_score(
        "Spatial order of points",
        models,
        |mesh| order::points_spatially(&mesh.positions),
        |mesh| meshopt::spatial_sort_remap(&mesh.peer_view()),
        |mesh, ours, peer| {
            let positions = mesh.quantized().positions;
            let size = |table: &[u32]| {
                let sorted = meshopt::remap_vertex_buffer(&positions, positions.len(), table);
                vertex::encode(bytemuck::cast_slice(&sorted), 8, Version::V1, Effort::Default).len()
            };
            vec![counts("encoded", size(ours.table()), size(&peer))]
        },
    );
    scoreboard.time_and_score(
        "Spatial order of triangles",
        models,
        |mesh| edited_indices(mesh, |indices| order::triangles_spatially(indices, &mesh.positions)),
        |mesh| meshopt::spatial_sort_triangles(&mesh.indices, &mesh.peer_view()),
        |mesh, ours, peer| vec![misses(mesh, &ours, &peer)],
    );
}

pub(super) fn analysis(scoreboard: &mut Scoreboard, models: &Meshes) {
    scoreboard.time(
        "Cache analysis",
        models,
        |mesh| analyze::vertex_cache(&mesh.indices, mesh.positions.len(), &CacheModel::fifo(16)),
        |mesh| cache_misses(&mesh.indices, mesh.positions.len()),
    );
    scoreboard.time(
        "Fetch analysis",
        models,
        |mesh| analyze::vertex_fetch(&mesh.indices, mesh.positions.len(), 32),
        |mesh| meshopt::analyze_vertex_fetch(&mesh.indices, mesh.positions.len(), 32),
    );
    scoreboard.time(
        "Overdraw analysis",
        models,
        |mesh| analyze::overdraw(&mesh.indices, &mesh.positions),
        |mesh| meshopt::analyze_overdraw(&mesh.indices, &mesh.peer_view()),
    );
    scoreboard.time(
        "Coverage analysis",
        models,
        |mesh| analyze::coverage(&mesh.indices, &mesh.positions),
        |mesh| meshopt::analyze_coverage(&mesh.indices, &mesh.peer_view()),
    );
}
