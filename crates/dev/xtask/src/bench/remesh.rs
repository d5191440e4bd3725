//! Benchmarks voxel remeshing against the `meshopt` crate.

use glam::Vec3;
use gltfpack_core::remesh::{self, Options};
use gltfpack_testkit::{Surface, SurfacePoint};
use meshopt::RemeshOptions;

use super::model::{Mesh, Model};
use super::scoreboard::{Scoreboard, counts, measure_both};

const MIN_TRIANGLES: usize = 1000;
const SAMPLES: usize = 4000;
/// This ratio of the mesh's extent is added to both sides' distances, since ratios of smaller distances are noise.
const NOISE_FLOOR: f64 = 1e-5;
const MAX_TRIANGLES: usize = 4_000_000;
/// The peer's resolution includes an empty border, so it needs this many more voxels to get the size of ours.
const PEER_BORDER: u32 = 2;

pub(crate) fn run(models: &[Model], repeat: usize) {
    let large = models.iter().map(Model::largest).filter(|mesh| mesh.indices.len() / 3 >= MIN_TRIANGLES);
    let meshes: Vec<Vec<(&Mesh, Surface)>> =
        large.map(|mesh| vec![(mesh, surface(&mesh.indices, &mesh.positions))]).collect();
    let mut scoreboard = Scoreboard::new(repeat);
    let modes = [
        ("Solid", RemeshOptions::None),
        ("Solid, the peer solving", RemeshOptions::Solve),
        ("Hollow, the peer solving", RemeshOptions::Shell | RemeshOptions::Solve),
    ];
    for (resolution, (name, mode)) in [30, 126].into_iter().flat_map(|resolution| modes.map(|mode| (resolution, mode)))
    {
        let mut options = Options::new(resolution);
        options.hollow = mode.contains(RemeshOptions::Shell);
        scoreboard.time_and_score(
            &format!("{name}, {resolution} voxels"),
            &meshes,
            |(mesh, _)| remesh::surface(&mesh.indices, &mesh.positions, &options),
            |(mesh, _)| {
                gltfpack_peer::remesh(
                    &mesh.indices,
                    &mesh.positions,
                    resolution + PEER_BORDER,
                    mode.bits(),
                    MAX_TRIANGLES,
                )
            },
            |(_, source), ours, corners| {
                let remeshed = surface(&ours.indices, &ours.positions);
                let peer = surface(&Vec::from_iter(0..corners.len() as u32), &corners);
                vec![
                    counts("triangles", ours.indices.len(), corners.len()),
                    measure_both("distance", &remeshed, &peer, |new| distance(source, new)),
                ]
            },
        );
    }
    scoreboard.print(&format!("Remeshing on one thread, over the largest mesh of {} models", meshes.len()));
}

pub(crate) fn surface(indices: &[u32], positions: &[[f32; 3]]) -> Surface {
    let surface_point = |vertex: u32| SurfacePoint {
        position: Vec3::from(positions[vertex as usize]).as_dvec3(),
        ..SurfacePoint::default()
    };
    Surface::new(indices.as_chunks().0.iter().map(|triangle| triangle.map(surface_point)).collect(), SAMPLES)
}

/// Returns the rms distance in both directions, as a ratio of the source's extent.
pub(crate) fn distance(source: &Surface, other: &Surface) -> f64 {
    source.deviation(other).rms / source.extent() + NOISE_FLOOR
}
