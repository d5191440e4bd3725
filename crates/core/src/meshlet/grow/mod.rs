//! Builds meshlets greedily, by growing one after another over the surface.

mod builder;
mod candidates;
mod cost;
mod kd_tree;
mod seeds;
mod surface;

use self::builder::MeshletBuilder;
use super::{Limits, Meshlets, submeshes};
use crate::{Index, Vectors, index};

/// A cone weight that improves cone culling at little cost in meshlet size. It is the value that meshoptimizer
/// suggests.
pub const DEFAULT_CONE_WEIGHT: f32 = 0.25;

/// The options of [`flexible`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flexible {
    /// The vertex and triangle limits of each meshlet.
    pub limits: Limits,
    /// A meshlet with fewer triangles than this is never ended early to stay compact. The range is from 1 to the
    /// triangle limit.
    pub min_triangles: usize,
    /// The weight of narrow normal cones against compactness, from 0 to 1, as in [`greedy`].
    pub cone_weight: f32,
    /// A meshlet ends rather than jump a gap of this factor times the expected radius of a full meshlet, or any long
    /// gap once it is nearly full. With zero, it always jumps.
    pub split_factor: f32,
}

impl Default for Flexible {
    fn default() -> Self {
        Self { limits: Limits::default(), min_triangles: 40, cone_weight: DEFAULT_CONE_WEIGHT, split_factor: 2.0 }
    }
}

/// Builds full, round meshlets that share few vertices, for mesh shaders.
///
/// `cone_weight` ranges from 0 to 1. Higher values give narrower normal cones, at some cost in vertices and roundness.
///
/// ```
/// use gltfpack_core::meshlet::{self, DEFAULT_CONE_WEIGHT, Limits};
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// let meshlets = meshlet::greedy(&indices, &positions, Limits::default(), DEFAULT_CONE_WEIGHT);
/// assert_eq!((meshlets.len(), meshlets.get(0).vertices.len()), (1, 4));
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`, or an option is out of range.
pub fn greedy<'a>(
    indices: &[impl Index],
    positions: impl Into<Vectors<'a, 3>>,
    limits: Limits,
    cone_weight: f32,
) -> Meshlets {
    let min_triangles = limits.guaranteed_triangles();
    flexible(indices, positions, &Flexible { limits, min_triangles, cone_weight, split_factor: f32::INFINITY })
}

/// Builds meshlets like [`greedy`], but lets a meshlet stay small to stay compact, which suits levels of detail.
///
/// ```
/// use gltfpack_core::meshlet::{self, Flexible};
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// let meshlets = meshlet::flexible(&indices, &positions, &Flexible { min_triangles: 16, ..Flexible::default() });
/// assert_eq!(meshlets.len(), 1);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`, or an option is out of range.
pub fn flexible<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>, options: &Flexible) -> Meshlets {
    grow(&index::widen(indices), &positions.into().packed(), options)
}

fn grow(indices: &[u32], positions: &[[f32; 3]], options: &Flexible) -> Meshlets {
    options.limits.check_minimum(options.min_triangles);
    assert!((0.0..=1.0).contains(&options.cone_weight), "a cone weight is from 0 to 1, not {}", options.cone_weight);
    assert!(options.split_factor >= 0.0, "a split factor is 0 or more, not {}", options.split_factor);
    submeshes::build(indices, positions, |submesh| MeshletBuilder::new(submesh, options).run())
}
