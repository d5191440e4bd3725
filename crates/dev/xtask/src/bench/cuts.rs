//! What the cuts through a graph of clusters cost, and how far they truly are from the source.

use glam::{Vec2, Vec3};
use gltfpack_testkit::{Spot, Surface};

use super::measure::Pair;
use super::model::Mesh;

const SAMPLES: usize = 20_000;
/// The share of the source's triangles that each cut may have.
const SHARES: [f64; 7] = [0.7, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01];
/// Is added to every distance, as a share of the mesh. Below it, a ratio is noise.
const FLOOR: f64 = 1e-5;

/// A cluster of either side. It is drawn while the error that is allowed lies in `errors`.
pub(crate) struct Cluster {
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(crate) errors: std::ops::Range<f32>,
}

/// Distances are shares of the mesh.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    pub(crate) triangles: f64,
    pub(crate) stated: f64,
    pub(crate) rms: f64,
    pub(crate) max: f64,
    /// The rms deviation of UVs, in which torn seams show.
    pub(crate) uv: f64,
}

pub(crate) fn surface<'a>(triangles: impl Iterator<Item = &'a [u32; 3]>, mesh: &Mesh) -> Surface {
    let spot = |vertex: u32| Spot {
        position: Vec3::from(mesh.positions[vertex as usize]).as_dvec3(),
        uv: Vec2::from(mesh.uvs[vertex as usize]).as_dvec2(),
        ..Spot::default()
    };
    Surface::new(triangles.map(|triangle| triangle.map(spot)).collect(), SAMPLES)
}

/// Cuts with one limit on the error for the whole mesh, from fine to coarse. The first is the source.
pub(crate) fn measure(clusters: &[Cluster], mesh: &Mesh, source: &Surface) -> Vec<Cut> {
    let drawn = |limit: f32| clusters.iter().filter(move |cluster| cluster.errors.contains(&limit));
    let count = |limit: f32| drawn(limit).map(|cluster| cluster.triangles.len()).sum::<usize>() as f64;
    let mut errors: Vec<f32> = clusters.iter().map(|cluster| cluster.errors.start).collect();
    errors.sort_by(f32::total_cmp);
    let all = count(errors[0]);
    let least_for = |share: f64| errors[errors.partition_point(|&at| count(at) > all * share).min(errors.len() - 1)];
    let mut limits = SHARES.map(least_for).to_vec();
    limits.dedup();
    let cut = |limit: f32| {
        let deviation = source.deviation(&surface(drawn(limit).flat_map(|cluster| &cluster.triangles), mesh));
        let [stated, rms, max] =
            [limit.max(0.0).into(), deviation.rms, deviation.max].map(|length: f64| length / source.extent() + FLOOR);
        Cut { triangles: count(limit), stated, rms, max, uv: deviation.uv + FLOOR }
    };
    [Cut { triangles: all, stated: FLOOR, rms: FLOOR, max: FLOOR, uv: FLOOR }]
        .into_iter()
        .chain(limits.into_iter().map(cut))
        .collect()
}

/// The triangles that each side needs for each distance that the peer's cuts have.
pub(crate) fn at_equal(distance: fn(&Cut) -> f64, ours: &[Cut], peer: &[Cut]) -> Vec<Pair> {
    let needed = |cuts: &[Cut], limit: f64| {
        let within = cuts.iter().take_while(|cut| distance(cut) <= limit).count();
        let fine = &cuts[within - 1];
        cuts.get(within).map_or(fine.triangles, |coarse| {
            let progress = (limit / distance(fine)).log(distance(coarse) / distance(fine));
            fine.triangles * (coarse.triangles / fine.triangles).powf(progress)
        })
    };
    peer[1..]
        .iter()
        .map(distance)
        .filter(|&limit| limit > FLOOR)
        .map(|limit| Pair { ours: needed(ours, limit), peer: needed(peer, limit) })
        .collect()
}
