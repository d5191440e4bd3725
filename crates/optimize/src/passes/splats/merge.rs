//! Reduces a field by merging pairs of neighbours into splats with the same moments.
//!
//! This is the reduction of a Gaussian mixture. The cost of a pair is Runnalls' bound on the divergence that merging it
//! causes, plus a term for its colours. Dropping splats instead would open holes.

use glam::{DMat3, DMat4, DVec3, Vec3};
use gltfpack_core::order;
use gltfpack_document::{Attribute, Geometry, Stream, Trs, splats};
use rayon::prelude::*;

use super::field::{self, Shape};

/// A splat may merge with this many that follow it along a space-filling curve.
const NEIGHBOURS: usize = 8;
/// A round merges at most one pair for this many splats, so that costly pairs wait until the cheap ones are gone.
const SPLATS_PER_PAIR: usize = 4;
/// A variance of the colour costs this many times as much as a divergence of the shape.
const COLOR_COST: f64 = 20.0;
/// This ratio of the total variance is added along each axis, since the volume of a flat splat says nothing of its look.
const THICKENING: f64 = 0.03;
const CHUNK: usize = 1 << 10;

#[derive(Clone, Copy)]
struct Gaussian {
    mean: DVec3,
    covariance: DMat3,
    /// This is the opacity times the squared radius, which is in proportion to the light that the splat stops.
    mass: f64,
    /// The weight says how much an error in the splat shows.
    weight: f64,
    color: Vec3,

    entropy: f64,
}

/// Returns the logarithm of a splat's volume.
fn entropy(covariance: DMat3) -> f64 {
    let thickness = THICKENING * covariance.diagonal().element_sum() + f64::from(f32::MIN_POSITIVE);
    libm::log((covariance + DMat3::IDENTITY * thickness).determinant()) / 2.0
}

impl Gaussian {
    fn new(position: [f32; 3], shape: &Shape, color: [f32; 3]) -> Self {
        let axes = DMat3::from_quat(shape.rotation.as_dquat()) * DMat3::from_diagonal(shape.scale.as_dvec3());
        let covariance = axes * axes.transpose();
        let (opacity, radius) = (f64::from(shape.opacity), f64::from(shape.radius()));
        Self {
            mean: Vec3::from(position).as_dvec3(),
            covariance,
            mass: (opacity * radius * radius).max(f64::MIN_POSITIVE),
            weight: opacity * radius.sqrt(),
            color: Vec3::from(color) * splats::HARMONIC_0,
            entropy: entropy(covariance),
        }
    }

    /// Returns the other's share of the mass of both.
    fn share_of(&self, other: &Self) -> f64 {
        other.mass / (self.mass + other.mass)
    }

    /// Returns the mean and the covariance of both together.
    fn moments_with(&self, other: &Self) -> (DVec3, DMat3) {
        let (share, offset) = (self.share_of(other), other.mean - self.mean);
        let spread = DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z);
        let covariance = self.covariance * (1.0 - share) + other.covariance * share + spread * (share * (1.0 - share));
        (self.mean + offset * share, covariance)
    }

    fn cost_with(&self, other: &Self) -> f32 {
        let share = self.share_of(other);
        let divergence = entropy(self.moments_with(other).1) - self.entropy * (1.0 - share) - other.entropy * share;
        let color_variance = share * (1.0 - share) * f64::from(self.color.distance_squared(other.color));
        ((self.weight + other.weight) * (divergence + COLOR_COST * color_variance)) as f32
    }

    fn merged_with(&self, other: &Self) -> (Vec3, Shape) {
        let (mean, covariance) = self.moments_with(other);
        // The singular values of a covariance are its variances. The decomposition expects values of about 1.
        let unit = covariance.diagonal().element_sum().max(f32::MIN_POSITIVE.into());
        let (Trs { rotation, scale, .. }, _) = Trs::split(&DMat4::from_mat3(covariance / unit));
        let shape = Shape::new((scale.abs() * unit).map(f64::sqrt).as_vec3(), rotation.as_quat(), 1.0);
        let opacity = ((self.mass + other.mass) / f64::from(shape.radius()).powi(2)).min(1.0) as f32;
        (mean.as_vec3(), Shape { opacity, ..shape })
    }
}

/// Merges splats until `ratio` of them remain, and returns the number that are gone.
pub(super) fn keep_ratio(geometry: &mut Geometry, ratio: f32) -> usize {
    let count = geometry.vertex_count();
    let target = ((count as f64 * f64::from(ratio)).round() as usize).max(1);
    while geometry.vertex_count() > target {
        let most = geometry.vertex_count().div_ceil(SPLATS_PER_PAIR);
        merge_pairs(geometry, most.min(geometry.vertex_count() - target));
    }
    count - geometry.vertex_count()
}

/// Merges at least one pair, and at most `max_pairs`. Attributes that cannot be blended come from the heavier splat.
fn merge_pairs(geometry: &mut Geometry, max_pairs: usize) {
    let harmonics = field::harmonics(geometry);
    let mut shapes = field::shapes(geometry);
    let mut positions = geometry.attributes[&Attribute::Position].vectors::<3>().into_owned();
    let colors = geometry.attributes[&harmonics[0]].vectors::<3>();

    let gaussian = |splat: usize| Gaussian::new(positions[splat], &shapes[splat], colors[splat]);
    let gaussians: Vec<Gaussian> = (0..shapes.len()).into_par_iter().with_min_len(CHUNK).map(gaussian).collect();
    let pairs = cheapest_pairs(&gaussians, order::points_spatially(&positions).sources(), max_pairs);

    let merged: Vec<_> = pairs
        .par_iter()
        .with_min_len(CHUNK)
        .map(|&[kept, gone]| gaussians[kept].merged_with(&gaussians[gone]))
        .collect();
    let mut is_kept = vec![true; shapes.len()];
    for (&[kept, gone], (position, shape)) in pairs.iter().zip(merged) {
        (positions[kept], shapes[kept], is_kept[gone]) = (position.into(), shape, false);
    }
    let replaced = [
        (Attribute::Position, Stream::from_vectors(positions)),
        (splats::rotation(), Stream::from_vectors(shapes.iter().map(|shape| shape.rotation.to_array()).collect())),
        (splats::scale(), Stream::from_vectors(shapes.iter().map(|shape| shape.scale.to_array()).collect())),
        (splats::opacity(), Stream::from_vectors(shapes.iter().map(|shape| [shape.opacity]).collect())),
    ];
    for (attribute, stream) in replaced {
        geometry.attributes.entry(attribute).and_modify(|old| old.set(stream));
    }
    geometry.attributes.par_iter_mut().filter(|(attribute, _)| harmonics.contains(attribute)).for_each(
        |(_, stream)| {
            stream.edit_values(|values| {
                let colors = values.as_chunks_mut::<3>().0;
                for &[kept, gone] in &pairs {
                    let share = gaussians[kept].share_of(&gaussians[gone]) as f32;
                    colors[kept] = Vec3::from(colors[kept]).lerp(colors[gone].into(), share).into();
                }
            });
        },
    );
    field::select(geometry, &Vec::from_iter((0..is_kept.len() as u32).filter(|&splat| is_kept[splat as usize])));
}

/// Returns pairs that share no splat, each with its heavier splat first. `curve` has the splats in spatial order.
fn cheapest_pairs(gaussians: &[Gaussian], curve: &[u32], max_pairs: usize) -> Vec<[usize; 2]> {
    let cheapest_after = |at: usize| {
        let cost =
            |&other: &u32| (gaussians[curve[at] as usize].cost_with(&gaussians[other as usize]), [curve[at], other]);
        curve[at + 1..].iter().take(NEIGHBOURS).map(cost).min_by(|a, b| a.0.total_cmp(&b.0))
    };
    let mut candidates: Vec<_> =
        (0..curve.len()).into_par_iter().with_min_len(CHUNK).filter_map(cheapest_after).collect();
    candidates.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut is_taken = vec![false; curve.len()];
    let take = |(_, pair): (f32, [u32; 2])| {
        let [a, b] = Some(pair.map(|splat| splat as usize)).filter(|&[a, b]| !is_taken[a] && !is_taken[b])?;
        (is_taken[a], is_taken[b]) = (true, true);
        Some(if gaussians[a].mass >= gaussians[b].mass { [a, b] } else { [b, a] })
    };
    candidates.into_iter().filter_map(take).take(max_pairs).collect()
}
