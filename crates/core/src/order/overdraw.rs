//! An order that draws likely occluders first, from whichever side the mesh is seen.
//!
//! After Sander, Nehab and Barczak, "Fast Triangle Reordering for Vertex Locality and Reduced Overdraw" (2007): cut a
//! cache-ordered list into clusters, and draw first those that lie furthest out and face outwards.

use std::ops::Range;

use rayon::prelude::*;

use crate::fifo::{DEFAULT_FIFO_SIZE, Fifo};
use crate::mesh::{self, Triangle, cross, dot, subtract};

/// The threshold that gives up at most 5% of the vertex cache's efficiency.
pub const DEFAULT_OVERDRAW_THRESHOLD: f32 = 1.05;

/// Reorders triangles that are already ordered for the vertex cache so that fewer hidden pixels are shaded.
///
/// The misses in a cache of [`DEFAULT_FIFO_SIZE`] vertices grow by a factor of at most `threshold`. A threshold
/// below 1 counts as 1.
///
/// # Panics
/// If `indices` is not a triangle list over `positions`.
pub fn for_overdraw(indices: &mut [u32], positions: &[[f32; 3]], threshold: f32) {
    let triangles = mesh::triangles_mut(indices);
    let mut cache = Fifo::new(positions.len(), DEFAULT_FIFO_SIZE);
    let misses: Vec<u8> = triangles.iter().map(|&triangle| cache.draw(triangle) as u8).collect();
    let slack = f64::from(threshold.max(1.0)) - 1.0;
    let limit = misses.iter().map(|&misses| f64::from(misses)).sum::<f64>() * (1.0 + slack);

    // Clusters are costed from an empty cache. In a FIFO a warm start can be worse, so the result is checked.
    for share in [1.0, 0.8, 0.4] {
        let clusters = cut(triangles, &misses, 1.0 + slack * share, &mut cache);
        let sorted = occluders_first(triangles, clusters, positions);
        cache.flush();
        if sorted.iter().map(|&triangle| cache.draw(triangle)).sum::<usize>() as f64 <= limit {
            return triangles.copy_from_slice(&sorted);
        }
    }
}

/// Cuts wherever the misses saved up so far pay for starting again with an empty cache.
fn cut(triangles: &[Triangle], misses_before: &[u8], threshold: f64, cache: &mut Fifo) -> Vec<Range<usize>> {
    let mut clusters = Vec::new();
    let (mut start, mut savings) = (0, 0.0);
    cache.flush();
    for (at, (&triangle, &before)) in triangles.iter().zip(misses_before).enumerate() {
        // The vertices in use at a cut are loaded twice; there are none where the list started afresh anyway.
        let price = if before == 3 { 0.0 } else { DEFAULT_FIFO_SIZE as f64 / 2.0 };
        if at > start && savings >= price {
            clusters.push(start..at);
            start = at;
            cache.flush();
        }
        savings += f64::from(before) * threshold - cache.draw(triangle) as f64;
    }
    clusters.push(start..triangles.len());
    clusters
}

fn occluders_first(triangles: &[Triangle], clusters: Vec<Range<usize>>, positions: &[[f32; 3]]) -> Vec<Triangle> {
    let measure = |cluster: Range<usize>| (Moments::of(&triangles[cluster.clone()], positions), cluster);
    let clusters: Vec<_> = clusters.into_par_iter().with_min_len(1024).map(measure).collect();
    let middle = clusters.iter().fold(Moments::default(), |sum, (moments, _)| sum.plus(moments)).centroid();
    let mut ranked: Vec<_> = clusters.into_iter().map(|(moments, range)| (moments.reach(middle), range)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().flat_map(|(_, range)| &triangles[range]).copied().collect()
}

/// Sums over triangles, weighted by their area.
#[derive(Default)]
struct Moments {
    area: f32,
    position: [f32; 3],
    normal: [f32; 3],
}

impl Moments {
    fn of(triangles: &[Triangle], positions: &[[f32; 3]]) -> Self {
        triangles.iter().fold(Self::default(), |sum, triangle| {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
            let normal = cross(subtract(b, a), subtract(c, a));
            let area = dot(normal, normal).sqrt();
            let position = mesh::centroid([a, b, c]).map(|value| value * area);
            if area.is_finite() { sum.plus(&Self { area, position, normal }) } else { sum }
        })
    }

    fn plus(self, other: &Self) -> Self {
        let add = |a: [f32; 3], b: [f32; 3]| [0, 1, 2].map(|axis| a[axis] + b[axis]);
        Self {
            area: self.area + other.area,
            position: add(self.position, other.position),
            normal: add(self.normal, other.normal),
        }
    }

    fn centroid(&self) -> [f32; 3] {
        self.position.map(|value| value / self.area)
    }

    /// How far in front of `middle` the surface lies, along its own normal.
    fn reach(&self, middle: [f32; 3]) -> f32 {
        let reach = dot(subtract(self.centroid(), middle), self.normal) / dot(self.normal, self.normal).sqrt();
        // The sign of a NaN differs between processors, and would show in the order.
        if reach.is_nan() { 0.0 } else { reach }
    }
}
