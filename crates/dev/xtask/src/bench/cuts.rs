//! Measures the triangle counts of cuts through a cluster hierarchy, and their true distances from the source.

use glam::{Vec2, Vec3};
use gltfpack_testkit::{Surface, SurfacePoint};

use super::measure::Pair;
use super::model::Mesh;

const SAMPLES: usize = 20_000;
/// Each cut may have this ratio of the source's triangles.
const TRIANGLE_RATIOS: [f64; 7] = [0.7, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01];
/// This ratio of the mesh's extent is added to every distance, since ratios of smaller distances are noise.
const NOISE_FLOOR: f64 = 1e-5;

/// A cluster of either side. It is drawn while the allowed error lies in `errors`.
pub(crate) struct Cluster {
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(crate) errors: std::ops::Range<f32>,
}

/// The size and the errors of one cut. Distances are ratios of the mesh's extent.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    pub(crate) triangles: f64,
    pub(crate) stated: f64,
    pub(crate) rms: f64,
    pub(crate) max: f64,
    /// The rms deviation of UVs, which reveals torn seams.
    pub(crate) uv: f64,
}

pub(crate) fn surface<'a>(triangles: impl Iterator<Item = &'a [u32; 3]>, mesh: &Mesh) -> Surface {
    let surface_point = |vertex: u32| SurfacePoint {
        position: Vec3::from(mesh.positions[vertex as usize]).as_dvec3(),
        uv: Vec2::from(mesh.uvs[vertex as usize]).as_dvec2(),
        ..SurfacePoint::default()
    };
    Surface::new(triangles.map(|triangle| triangle.map(surface_point)).collect(), SAMPLES)
}

/// Measures cuts with one error limit for the whole mesh, from fine to coarse. The first cut is the source.
pub(crate) fn measure(clusters: &[Cluster], mesh: &Mesh, source: &Surface) -> Vec<Cut> {
    let drawn = |limit: f32| clusters.iter().filter(move |cluster| cluster.errors.contains(&limit));
    let count = |limit: f32| drawn(limit).map(|cluster| cluster.triangles.len()).sum::<usize>() as f64;
    let mut errors: Vec<f32> = clusters.iter().map(|cluster| cluster.errors.start).collect();
    errors.sort_by(f32::total_cmp);
    let total = count(errors[0]);
    let min_error_for =
        |fraction: f64| errors[errors.partition_point(|&at| count(at) > total * fraction).min(errors.len() - 1)];
    let mut limits = TRIANGLE_RATIOS.map(min_error_for).to_vec();
    limits.dedup();
    let cut = |limit: f32| {
        let deviation = source.deviation(&surface(drawn(limit).flat_map(|cluster| &cluster.triangles), mesh));
        let [stated, rms, max] = [limit.max(0.0).into(), deviation.rms, deviation.max]
            .map(|length: f64| length / source.extent() + NOISE_FLOOR);
        Cut { triangles: count(limit), stated, rms, max, uv: deviation.uv + NOISE_FLOOR }
    };
    [Cut { triangles: total, stated: NOISE_FLOOR, rms: NOISE_FLOOR, max: NOISE_FLOOR, uv: NOISE_FLOOR }]
        .into_iter()
        .chain(limits.into_iter().map(cut))
        .collect()
}

/// Returns the triangles that each side needs to reach each distance that the peer's cuts have.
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
        .filter(|&limit| limit > NOISE_FLOOR)
        .map(|limit| Pair { ours: needed(ours, limit), peer: needed(peer, limit) })
        .collect()
}
