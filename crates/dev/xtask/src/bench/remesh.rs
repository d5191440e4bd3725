//! Voxel remeshing beside the `meshopt` crate's.

use glam::Vec3;
use gltfpack_core::remesh::{self, Options};
use gltfpack_testkit::{Spot, Surface};
use meshopt::RemeshOptions;

use super::contest::{Contests, both, counts};
use super::model::{Mesh, Model};

const MIN_TRIANGLES: usize = 1000;
const SAMPLES: usize = 4000;
/// Is added to both sides' distances, as a share of the mesh. Below it, a ratio is noise.
const FLOOR: f64 = 1e-5;
const MOST_TRIANGLES: usize = 4_000_000;
/// The peer counts the empty layer around its grid, so its voxels are as large as ours at this many more.
const PEER_BORDER: u32 = 2;

pub(crate) fn run(models: &[Model], repeat: usize) {
    let large = models.iter().map(Model::largest).filter(|mesh| mesh.indices.len() / 3 >= MIN_TRIANGLES);
    let meshes: Vec<Vec<(&Mesh, Surface)>> =
        large.map(|mesh| vec![(mesh, surface(&mesh.indices, &mesh.positions))]).collect();
    let mut contests = Contests::new(repeat);
    let modes = [
        ("Solid", RemeshOptions::None),
        ("Solid, the peer solving", RemeshOptions::Solve),
        ("Hollow, the peer solving", RemeshOptions::Shell | RemeshOptions::Solve),
    ];
    for (resolution, (name, mode)) in [30, 126].into_iter().flat_map(|resolution| modes.map(|mode| (resolution, mode)))
    {
        let mut options = Options::new(resolution);
        options.hollow = mode.contains(RemeshOptions::Shell);
        contests.judge(
            &format!("{name}, {resolution} voxels"),
            &meshes,
            |(mesh, _)| remesh::surface(&mesh.indices, &mesh.positions, &options),
            |(mesh, _)| {
                gltfpack_peer::remesh(
                    &mesh.indices,
                    &mesh.positions,
                    resolution + PEER_BORDER,
                    mode.bits(),
                    MOST_TRIANGLES,
                )
            },
            |(_, source), ours, corners| {
                let own = surface(&ours.indices, &ours.positions);
                let peer = surface(&Vec::from_iter(0..corners.len() as u32), &corners);
                vec![
                    counts("triangles", ours.indices.len(), corners.len()),
                    both("distance", &own, &peer, |new| distance(source, new)),
                ]
            },
        );
    }
    contests.print(&format!("Remeshing on one thread, over the largest mesh of {} models", meshes.len()));
}

pub(crate) fn surface(indices: &[u32], positions: &[[f32; 3]]) -> Surface {
    let spot = |vertex: u32| Spot { position: Vec3::from(positions[vertex as usize]).as_dvec3(), ..Spot::default() };
    Surface::new(indices.as_chunks().0.iter().map(|triangle| triangle.map(spot)).collect(), SAMPLES)
}

/// In both directions, as a root mean square and a share of the source.
pub(crate) fn distance(source: &Surface, other: &Surface) -> f64 {
    source.deviation(other).rms / source.extent() + FLOOR
}
