//! Orders triangles so that likely occluders are drawn first, from whichever side the mesh is seen.
//!
//! The method follows Sander, Nehab and Barczak, "Fast Triangle Reordering for Vertex Locality and Reduced Overdraw"
//! (2007). It splits a cache-optimized list into clusters, and draws first those that lie furthest out and face
//! outwards.

use std::ops::Range;

use glam::Vec3A;

use crate::fifo::{DEFAULT_FIFO_SIZE, Fifo};
use crate::mesh::{self, Triangle};
use crate::parallel::*;
use crate::unfused::Unfused;
use crate::{Index, Vectors, index};

/// A threshold for [`for_overdraw`] that allows 5% more vertex cache misses. It is the value that meshoptimizer
/// suggests.
pub const DEFAULT_OVERDRAW_THRESHOLD: f32 = 1.05;

/// Reorders triangles that are already ordered for the vertex cache so that fewer hidden pixels are shaded.
///
/// The misses in a cache of [`DEFAULT_FIFO_SIZE`] vertices grow by a factor of at most `threshold`. A threshold
/// below 1 counts as 1.
///
/// ```
/// use gltfpack_core::order::{DEFAULT_OVERDRAW_THRESHOLD, for_overdraw};
///
/// // The second triangle hides the first.
/// let positions = [0.0, 1.0].map(|z| [[0.0, 0.0, z], [1.0, 0.0, z], [0.0, 1.0, z]]).concat();
/// let mut indices: [u32; 6] = [0, 1, 2, 3, 4, 5];
/// for_overdraw(&mut indices, &positions, DEFAULT_OVERDRAW_THRESHOLD);
/// assert_eq!(indices, [3, 4, 5, 0, 1, 2]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn for_overdraw<'a>(indices: &mut [impl Index], positions: impl Into<Vectors<'a, 3>>, threshold: f32) {
    index::edit(indices, |indices| order(mesh::triangles_mut(indices), &positions.into().packed(), threshold));
}

fn order(triangles: &mut [Triangle], positions: &[[f32; 3]], threshold: f32) {
    let mut caches = [(); 2].map(|()| Fifo::new(positions.len(), DEFAULT_FIFO_SIZE));
    let slack = f64::from(threshold.max(1.0)) - 1.0;
    // Clusters are costed from an empty cache. A FIFO can do worse when it starts full, so the result is checked.
    for fraction in [0.95, 0.7, 0.35] {
        let (clusters, misses) = split_clusters(triangles, 1.0 + slack * fraction, &mut caches);
        let sorted = occluders_first(triangles, clusters, positions);
        caches.iter_mut().for_each(Fifo::flush);
        if sorted.iter().map(|&triangle| caches[0].draw(triangle)).sum::<usize>() as f64
            <= misses as f64 * (1.0 + slack)
        {
            return triangles.copy_from_slice(&sorted);
        }
    }
}

/// Ends a cluster wherever the misses saved so far pay for restarting with an empty cache. Also returns the misses of
/// the unsplit list.
fn split_clusters(
    triangles: &[Triangle],
    threshold: f64,
    [continuous, restarted]: &mut [Fifo; 2],
) -> (Vec<Range<usize>>, usize) {
    // Savings are in units of 1/65,536 of a miss.
    let allowance = (threshold.min(3.0) * 65_536.0) as i64;
    let mut clusters = Vec::new();
    let mut start = 0;
    let mut savings = 0;
    let mut misses = 0;
    continuous.flush();
    for (i, &triangle) in triangles.iter().enumerate() {
        let before = continuous.draw(triangle);
        // The vertices in use at a split are loaded twice. There are none where all three vertices missed anyway.
        let cost = i64::from(before != 3) * ((DEFAULT_FIFO_SIZE as i64) << 15);
        if savings >= cost && i > start {
            clusters.push(start..i);
            start = i;
            restarted.flush();
        }
        savings += before as i64 * allowance - ((restarted.draw(triangle) as i64) << 16);
        misses += before;
    }
    clusters.push(start..triangles.len());
    (clusters, misses)
}

fn occluders_first(triangles: &[Triangle], clusters: Vec<Range<usize>>, positions: &[[f32; 3]]) -> Vec<Triangle> {
    let measure = |cluster: Range<usize>| (Moments::of(&triangles[cluster.clone()], positions), cluster);
    let clusters: Vec<_> = clusters.into_par_iter().with_min_len(1024).map(measure).collect();
    let middle = clusters.iter().fold(Moments::default(), |sum, (moments, _)| sum.plus(moments)).centroid();
    let mut ranked: Vec<_> =
        clusters.into_iter().map(|(moments, range)| (moments.occlusion_potential(middle), range)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut sorted = Vec::with_capacity(triangles.len());
    ranked.into_iter().for_each(|(_, range)| sorted.extend_from_slice(&triangles[range]));
    sorted
}

/// Sums over triangles, weighted by their area.
#[derive(Default)]
struct Moments {
    area: f32,
    position: Vec3A,
    normal: Vec3A,
}

impl Moments {
    fn of(triangles: &[Triangle], positions: &[[f32; 3]]) -> Self {
        // Every third triangle of a large cluster gives its position and normal well enough.
        let step = if triangles.len() >= 48 { 3 } else { 1 };
        triangles.iter().step_by(step).fold(Self::default(), |sum, triangle| {
            let [a, b, c] = triangle.map(|vertex| Vec3A::from(positions[vertex as usize]));
            let normal = (b - a).unfused_cross(c - a) * step as f32;
            let area = normal.length();
            if area.is_finite() { sum.plus(&Self { area, position: (a + b + c) * area, normal }) } else { sum }
        })
    }

    fn plus(self, other: &Self) -> Self {
        Self {
            area: self.area + other.area,
            position: self.position + other.position,
            normal: self.normal + other.normal,
        }
    }

    fn centroid(&self) -> Vec3A {
        self.position / (3.0 * self.area)
    }

    /// Returns how far the cluster lies in front of `middle`, along its own normal.
    fn occlusion_potential(&self, middle: Vec3A) -> f32 {
        let occlusion_potential = (self.centroid() - middle).dot(self.normal) / self.normal.length();
        // The sign of a NaN differs between processors, and would affect the order.
        if occlusion_potential.is_nan() { 0.0 } else { occlusion_potential }
    }
}
