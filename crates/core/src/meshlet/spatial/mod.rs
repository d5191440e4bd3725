//! Meshlets as the leaves of a bounding volume hierarchy.

mod aabb;
mod census;
mod cost;
mod splitter;
mod sweep;

use self::splitter::Splitter;
use super::{Limits, Meshlets, pieces};
use crate::{Index, Vectors, index};

/// The options of [`spatial`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spatial {
    /// The most that a meshlet holds.
    pub limits: Limits,
    /// From 1 to the limit on triangles. No more than a third of the limit on vertices counts, since only so many
    /// triangles always fit. A meshlet has fewer only where the limits leave no choice.
    pub min_triangles: usize,
    /// Zero or more. More gives fewer and fuller meshlets, at some cost in surface area.
    pub fill_weight: f32,
}

impl Default for Spatial {
    fn default() -> Self {
        Self { limits: Limits { vertices: 64, triangles: 64 }, min_triangles: 16, fill_weight: 0.5 }
    }
}

/// Meshlets whose boxes few rays hit, by the surface area heuristic (MacDonald and Booth, 1990).
///
/// ```
/// use gltfpack_core::meshlet::{self, Spatial};
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// assert_eq!(meshlet::spatial(&indices, &positions, &Spatial::default()).len(), 1);
/// ```
///
/// # Panics
/// If `indices` is not a triangle list over `positions`, or an option is out of range.
pub fn spatial<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>, options: &Spatial) -> Meshlets {
    split(&index::widen(indices), &positions.into().packed(), options)
}

fn split(indices: &[u32], positions: &[[f32; 3]], options: &Spatial) -> Meshlets {
    options.limits.check_minimum(options.min_triangles);
    let weight = options.fill_weight;
    assert!(weight >= 0.0 && weight.is_finite(), "a fill weight is 0 or more, not {weight}");
    let least = Limits { triangles: options.min_triangles, ..options.limits };
    pieces::build(indices, positions, |piece| {
        let meshlets = Splitter::new(piece, options, 1).run();
        if meshlets.len() <= piece.triangles.len().div_ceil(least.sure_triangles()) {
            return meshlets;
        }
        // Cuts at multiples of a size that always fits leave at most one meshlet below that size.
        Splitter::new(piece, options, least.sure_triangles()).run()
    })
}
