//! Strips, and further index buffers.

use gltfpack_core::strip::{self, Join, Options};
use gltfpack_core::{VertexStream, indices, order};

use super::{Meshes, changed, each};
use crate::bench::contest::{Contests, Figures, both, counts};
use crate::bench::measure::cache_misses;
use crate::bench::model::Mesh;

pub(super) fn strips(contests: &mut Contests, models: &Meshes) {
    let figures = |mesh: &Mesh, ours: Vec<u32>, peer: Vec<u32>, join: Join| -> Figures {
        let misses = |all: &[u32]| cache_misses(&strip::to_list(all, join), mesh.positions.len());
        vec![counts("length", ours.len(), peer.len()), both("ACMR", &ours[..], &peer, misses)]
    };
    let ours = |list: &[u32], mesh: &Mesh, join| strip::from_list(list, mesh.positions.len(), &Options::new(join));
    let peer = |list: &[u32], mesh: &Mesh, restart| meshopt::stripify(list, mesh.positions.len(), restart).unwrap();
    let peer_order =
        each(models, |mesh| (mesh.clone(), meshopt::optimize_vertex_cache(&mesh.indices, mesh.positions.len())));
    for (name, join, restart) in [("restarts", Join::Restart, u32::MAX), ("degenerate joins", Join::Degenerate, 0)] {
        contests.judge(
            &format!("Strips with {name}"),
            models,
            |mesh| ours(&mesh.indices, mesh, join),
            |mesh| peer(&mesh.indices, mesh, restart),
            |mesh, ours, peer| figures(mesh, ours, peer, join),
        );
        contests.judge(
            &format!("Strips with {name}, from the peer's order"),
            &peer_order,
            |(mesh, list)| ours(list, mesh, join),
            |(mesh, list)| peer(list, mesh, restart),
            |(mesh, _), ours, peer| figures(mesh, ours, peer, join),
        );
    }
    contests.judge(
        "Strips after each side's order for them",
        models,
        |mesh| {
            ours(
                &changed(mesh, |all| order::for_compression(all, VertexStream::new(&mesh.positions))),
                mesh,
                Join::Restart,
            )
        },
        |mesh| peer(&meshopt::optimize_vertex_cache_strip(&mesh.indices, mesh.positions.len()), mesh, u32::MAX),
        |mesh, ours, peer| figures(mesh, ours, peer, Join::Restart),
    );
    contests.time(
        "Strips to lists",
        &each(models, |mesh| peer(&mesh.indices, mesh, u32::MAX)),
        |all| strip::to_list(all, Join::Restart),
        |all| meshopt::unstripify(all, u32::MAX),
    );
}

pub(super) fn further(contests: &mut Contests, models: &Meshes) {
    contests.time(
        "Shadow indices",
        models,
        |mesh| indices::shadow(&mesh.indices, &[VertexStream::new(&mesh.positions)]),
        |mesh| meshopt::generate_shadow_indices(&mesh.indices, &mesh.peer_view()),
    );
    contests.time(
        "Shadow indices, several streams",
        models,
        |mesh| indices::shadow(&mesh.indices, &mesh.streams()),
        |mesh| meshopt::generate_shadow_indices_multi(&mesh.indices, mesh.positions.len(), &mesh.peer_streams()),
    );
    contests.time(
        "Adjacency indices",
        models,
        |mesh| indices::adjacency(&mesh.indices, &mesh.positions),
        |mesh| meshopt::generate_adjacency_indices(&mesh.indices, &mesh.peer_view()),
    );
    contests.time(
        "Tessellation indices",
        models,
        |mesh| indices::tessellation(&mesh.indices, &mesh.positions),
        |mesh| meshopt::generate_tessellation_indices(&mesh.indices, &mesh.peer_view()),
    );
    contests.judge(
        "Provoking indices",
        models,
        |mesh| indices::provoking(&mesh.indices, mesh.positions.len()),
        |mesh| meshopt::generate_provoking_indices(&mesh.indices, mesh.positions.len()),
        |mesh, ours, (peer, reorder)| {
            let misses = |all: &[u32]| cache_misses(all, mesh.indices.len());
            vec![counts("vertices", ours.reorder.len(), reorder.len()), both("ACMR", &ours.indices[..], &peer, misses)]
        },
    );
}
