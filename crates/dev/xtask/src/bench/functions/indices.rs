//! Benchmarks strips and derived index buffers.

use gltfpack_core::strip::{self, Join, Options};
use gltfpack_core::{VertexStream, indices, order};

use super::{Meshes, edited_indices, map_meshes};
use crate::bench::measure::cache_misses;
use crate::bench::model::Mesh;
use crate::bench::scoreboard::{Metrics, Scoreboard, counts, measure_both};

pub(super) fn strips(scoreboard: &mut Scoreboard, models: &Meshes) {
    let metrics = |mesh: &Mesh, ours: Vec<u32>, peer: Vec<u32>, join: Join| -> Metrics {
        let misses = |buffer: &[u32]| cache_misses(&strip::to_list(buffer, join), mesh.positions.len());
        vec![counts("length", ours.len(), peer.len()), measure_both("ACMR", &ours[..], &peer, misses)]
    };
    let ours = |list: &[u32], mesh: &Mesh, join| strip::from_list(list, mesh.positions.len(), &Options::new(join));
    let peer = |list: &[u32], mesh: &Mesh, restart| meshopt::stripify(list, mesh.positions.len(), restart).unwrap();
    let peer_order =
        map_meshes(models, |mesh| (mesh.clone(), meshopt::optimize_vertex_cache(&mesh.indices, mesh.positions.len())));
    for (name, join, restart) in [("restarts", Join::Restart, u32::MAX), ("degenerate joins", Join::Degenerate, 0)] {
        scoreboard.time_and_score(
            &format!("Strips with {name}"),
            models,
            |mesh| ours(&mesh.indices, mesh, join),
            |mesh| peer(&mesh.indices, mesh, restart),
            |mesh, ours, peer| metrics(mesh, ours, peer, join),
        );
        scoreboard.time_and_score(
            &format!("Strips with {name}, from the peer's order"),
            &peer_order,
            |(mesh, list)| ours(list, mesh, join),
            |(mesh, list)| peer(list, mesh, restart),
            |(mesh, _), ours, peer| metrics(mesh, ours, peer, join),
        );
    }
    scoreboard.time_and_score(
        "Strips after each side's order for them",
        models,
        |mesh| {
            ours(
                &edited_indices(mesh, |buffer| order::for_compression(buffer, VertexStream::new(&mesh.positions))),
                mesh,
                Join::Restart,
            )
        },
        |mesh| peer(&meshopt::optimize_vertex_cache_strip(&mesh.indices, mesh.positions.len()), mesh, u32::MAX),
        |mesh, ours, peer| metrics(mesh, ours, peer, Join::Restart),
    );
    scoreboard.time(
        "Strips to lists",
        &map_meshes(models, |mesh| peer(&mesh.indices, mesh, u32::MAX)),
        |buffer| strip::to_list(buffer, Join::Restart),
        |buffer| meshopt::unstripify(buffer, u32::MAX),
    );
}

pub(super) fn derived(scoreboard: &mut Scoreboard, models: &Meshes) {
    scoreboard.time(
        "Shadow indices",
        models,
        |mesh| indices::shadow(&mesh.indices, &[VertexStream::new(&mesh.positions)]),
        |mesh| meshopt::generate_shadow_indices(&mesh.indices, &mesh.peer_view()),
    );
    scoreboard.time(
        "Shadow indices, several streams",
        models,
        |mesh| indices::shadow(&mesh.indices, &mesh.streams()),
        |mesh| meshopt::generate_shadow_indices_multi(&mesh.indices, mesh.positions.len(), &mesh.peer_streams()),
    );
    scoreboard.time(
        "Adjacency indices",
        models,
        |mesh| indices::adjacency(&mesh.indices, &mesh.positions),
        |mesh| meshopt::generate_adjacency_indices(&mesh.indices, &mesh.peer_view()),
    );
    scoreboard.time(
        "Tessellation indices",
        models,
        |mesh| indices::tessellation(&mesh.indices, &mesh.positions),
        |mesh| meshopt::generate_tessellation_indices(&mesh.indices, &mesh.peer_view()),
    );
    scoreboard.time_and_score(
        "Provoking indices",
        models,
        |mesh| indices::provoking(&mesh.indices, mesh.positions.len()),
        |mesh| meshopt::generate_provoking_indices(&mesh.indices, mesh.positions.len()),
        |mesh, ours, (peer, reorder)| {
            let misses = |buffer: &[u32]| cache_misses(buffer, mesh.indices.len());
            vec![
                counts("vertices", ours.reorder.len(), reorder.len()),
                measure_both("ACMR", &ours.indices[..], &peer, misses),
            ]
        },
    );
}
