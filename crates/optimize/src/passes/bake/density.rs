//! Gives more texels to the charts that have more detail, and fewer to those that are covered.

use glam::{DMat4, Vec3};
use gltfpack_core::atlas::Chart;
use gltfpack_document::Document;
use rayon::prelude::*;

use super::projection::{Projection, Sample};
use super::{Level, Target};
use crate::analysis::{Occluders, hemisphere, triangle_points};

/// About this many probes are spread over all charts, and each triangle gets at least one.
const PROBES: f64 = 30_000.0;
/// A probe compares two points that are this many texels apart, if all charts had one density.
const PROBE_LENGTH: f32 = 2.0;
/// A chart's density is within this range of that of a chart with the mean detail.
const DENSITIES: [f64; 2] = [0.5, 1.5];
/// Only a surface within this ratio of the size of its mesh covers a chart.
const COVER_DISTANCE: f32 = 0.15;
/// A chart that is wholly covered counts as this much visible.
const MIN_VISIBILITY: f64 = 0.02;

/// The means of the probes on one chart.
#[derive(Clone, Copy, Default)]
struct Detail {
    /// This is the squared difference between the two ends of a probe.
    energy: f64,
    visibility: f64,
}

/// Scales the charts of each target.
///
/// The squared error of a chart is its energy over its squared density. For a fixed number of texels, their sum is least
/// if the density follows the fourth root of the energy.
pub(super) fn scale_by_detail(document: &Document, targets: &[Target], level: &Level, charts: &mut [Vec<Chart>]) {
    let total: f64 = charts.iter().flatten().map(Chart::area).sum();
    let measure = |(target, charts): (&Target, &Vec<Chart>)| {
        let projection = Projection::new(&target.geometry, &level.sources[&target.mesh]);
        let occluders = Occluders::of(document, [(&target.geometry, &target.primitive, &DMat4::IDENTITY)].into_iter());
        let area: f32 =
            (0..projection.target.triangle_count()).map(|it| projection.target.area_vector(it).length()).sum();
        let share = (charts.iter().map(Chart::area).sum::<f64>() / total) as f32;
        let prober = Prober {
            projection,
            occluders,
            texel: (area / share).sqrt() / level.side as f32,
            per_area: share * PROBES as f32 / area,
        };
        charts.par_iter().map(|chart| prober.measure(chart)).collect::<Vec<_>>()
    };
    let details: Vec<Detail> = targets.par_iter().zip(&*charts).flat_map(measure).collect();
    let energies = charts.iter().flatten().zip(&details).map(|(chart, detail)| chart.area() * detail.energy);
    let mean = energies.sum::<f64>() / total;
    for (chart, Detail { energy, visibility }) in charts.iter_mut().flatten().zip(details) {
        let relative = if mean > 0.0 { (energy / mean).sqrt().sqrt().clamp(DENSITIES[0], DENSITIES[1]) } else { 1.0 };
        chart.scale((relative * visibility.max(MIN_VISIBILITY).sqrt().sqrt()) as f32);
    }
}

struct Prober<'a> {
    projection: Projection<'a>,
    occluders: Occluders,
    /// This is the side of a texel, in the units of the mesh.
    texel: f32,
    per_area: f32,
}

impl Prober<'_> {
    fn measure(&self, chart: &Chart) -> Detail {
        let Self { projection, occluders, texel, .. } = self;
        let materials = projection.source.materials(None);
        let mut sums = Detail::default();
        let mut count = 0.0;
        for &triangle in &chart.triangles {
            let area = projection.target.area_vector(triangle).length();
            let probes = ((area * self.per_area) as usize).min(PROBES as usize) + 1;
            let normal = projection.target.area_vector(triangle).normalize_or(Vec3::Z);
            let ends = triangle_points(triangle).zip(triangle_points(!triangle));
            for ((start, toward), direction) in ends.zip(hemisphere(normal, triangle)).take(probes) {
                let [from, to] = [start, toward].map(|weights| projection.target.point(triangle, weights).position());
                let end = Vec3::from(start).lerp(toward.into(), (PROBE_LENGTH * texel / from.distance(to)).min(1.0));
                let [Some(a), Some(b)] =
                    [start, end.into()].map(|at| projection.sample(triangle, at, texel * texel, &materials))
                else {
                    continue;
                };
                let is_seen =
                    |side: f32| occluders.show(from, normal * side, direction * side, COVER_DISTANCE * occluders.size);
                sums.visibility += f64::from(is_seen(1.0) || a.material.is_double_sided && is_seen(-1.0));
                sums.energy += f64::from(difference(&a, &b));
                count += 1.0;
            }
        }
        // A chart with few probes is taken to be partly visible.
        Detail { energy: sums.energy / f64::max(count, 1.0), visibility: (sums.visibility + 0.5) / (count + 1.0) }
    }
}

fn difference(a: &Sample, b: &Sample) -> f32 {
    let perceived =
        |sample: &Sample| (sample.color() + sample.emission().extend(0.0)).map(|value| value.clamp(0.0, 1.0).sqrt());
    let shading = a.normal().distance_squared(b.normal()) + a.finish().distance_squared(b.finish());
    // One sharp edge must not outweigh all the other probes.
    let difference = perceived(a) - perceived(b);
    ((difference * difference).element_sum() + 0.25 * shading).min(0.25)
}
