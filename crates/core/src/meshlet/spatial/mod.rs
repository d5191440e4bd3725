//! Builds meshlets as the leaves of a bounding volume hierarchy.

mod aabb;
mod cost;
mod splitter;
mod sweep;
mod vertex_counter;

use self::splitter::Splitter;
use super::{Limits, Meshlets, submeshes};
use crate::{Index, Vectors, index};

/// The options of [`spatial`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spatial {
    /// The vertex and triangle limits of each meshlet.
    pub limits: Limits,
    /// The smallest number of triangles in a meshlet, from 1 to the triangle limit. It is capped at a third of the
    /// vertex limit, because only that many triangles always fit. A meshlet has fewer only where the limits leave no
    /// choice.
    pub min_triangles: usize,
    /// The weight of full meshlets against surface area, which is zero or more. Higher values give fewer and fuller
    /// meshlets.
    pub fill_weight: f32,
}

impl Default for Spatial {
    fn default() -> Self {
        Self { limits: Limits { vertices: 64, triangles: 64 }, min_triangles: 16, fill_weight: 0.5 }
    }
}

/// Builds meshlets for ray tracing, whose bounding boxes are hit by few rays. It uses the surface area heuristic of
/// MacDonald and Booth, "Heuristics for Ray Tracing Using Space Subdivision" (1990).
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
/// Panics if `indices` is not a triangle list over `positions`, or an option is out of range.
pub fn spatial<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>, options: &Spatial) -> Meshlets {
    split(&index::widen(indices), &positions.into().packed(), options)
}

fn split(indices: &[u32], positions: &[[f32; 3]], options: &Spatial) -> Meshlets {
    options.limits.check_minimum(options.min_triangles);
    let weight = options.fill_weight;
    assert!(weight >= 0.0 && weight.is_finite(), "a fill weight is 0 or more, not {weight}");
    let minimum = Limits { triangles: options.min_triangles, ..options.limits };
    submeshes::build(indices, positions, |submesh| {
        let meshlets = Splitter::new(submesh, options, 1).run();
        if meshlets.len() <= submesh.triangles.len().div_ceil(minimum.guaranteed_triangles()) {
            return meshlets;
        }
        // Splitting at multiples of a size that always fits leaves at most one meshlet below that size.
        Splitter::new(submesh, options, minimum.guaranteed_triangles()).run()
    })
}
