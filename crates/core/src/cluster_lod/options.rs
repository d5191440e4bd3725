//! How to build the levels.

use crate::Vectors;
use crate::meshlet::{self, Flexible, Limits, Meshlets, Spatial};
use crate::simplify::Regularize;

/// Start from [`raster`](Self::raster) or [`ray_tracing`](Self::ray_tracing).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Of each cluster.
    pub limits: Limits,
    /// What cuts triangles into clusters.
    pub builder: Builder,
    /// The clusters to aim for in a group. It may get a third more.
    pub group_size: usize,
    /// Puts the groups of each level along a space-filling curve, so that those in view are close in memory.
    pub sort_groups: bool,
    /// Gives each cluster bounds of its own. Otherwise it has those of the group that it was made from.
    pub tight_bounds: bool,
    /// The most children of a node. At least 2.
    pub hierarchy_width: usize,

    /// The share of a group's triangles to keep. Above 0.
    pub ratio: f32,
    /// A group that keeps a greater share is stuck, and is drawn as it is from any distance. From `ratio` to below 1.
    pub stuck_ratio: f32,
    /// When to collapse across the seams that are not [protected](crate::simplify::VertexFlags::PROTECT).
    pub permissive: Permissive,
    /// A stuck group keeps only its locks and the seams between [groups of
    /// vertices](crate::simplify::Vertices::with_groups): it collapses across protected seams if it may be permissive, and
    /// else goes to [`sloppy`](crate::simplify::sloppy) simplification. Protected seams then hold up to an error of a
    /// third of the group's mean edge, and a group that gives them up has at least that error.
    pub sloppy_fallback: bool,
    /// Keeps every vertex of the mesh's own open borders, so that it meets its neighbours at any level.
    pub lock_border: bool,
    /// Favours triangles of even size, which deform better.
    pub regularize: Regularize,

    /// A group's error is at least this many times the greatest that it inherits. At least 1.
    pub error_growth: f32,
    /// How much of the lesser of a group's own error and the inherited one is added to the greater: from 0, which
    /// trusts that they are in different places, to 1, which does not.
    pub error_sum: f32,
    /// Multiplies the error of a group that took the sloppy fallback, which looks worse than it measures. At least 1.
    pub sloppy_error_factor: f32,
    /// A group's own error is at most this many times its longest edge, so that triangles that are smaller than a pixel
    /// go, whatever that does to their attributes.
    pub edge_error_limit: Option<f32>,
}

/// One of the builders in [`meshlet`], with its settings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the builders' own options")]
pub enum Builder {
    /// For rasterization, with the fewest clusters.
    Greedy { cone_weight: f32 },
    /// For rasterization, with compact clusters.
    Flexible { min_triangles: usize, cone_weight: f32, split_factor: f32 },
    /// For ray tracing.
    Spatial { min_triangles: usize, fill_weight: f32 },
    /// For triangles that are in a good order already.
    Scan,
}

/// When to simplify in [permissive](crate::simplify::Options::permissive) mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permissive {
    /// A faceted mesh gets stuck.
    Never,
    /// Only for a group that would be stuck otherwise.
    Fallback,
    /// Gives the fewest triangles for an error, if the attributes that differ across seams have weights.
    Always,
}

impl Options {
    /// For mesh shaders: full, round clusters without a cone weight, in groups of 16 that are halved, and stuck above
    /// 0.85. It is always permissive, has the sloppy fallback, and adds half of the lesser error.
    pub fn raster(limits: Limits) -> Self {
        let min_triangles = limits.triangles.div_ceil(3);
        Self {
            limits,
            builder: Builder::Flexible { min_triangles, cone_weight: 0.0, split_factor: 2.0 },
            group_size: 16,
            sort_groups: false,
            tight_bounds: false,
            hierarchy_width: 8,
            ratio: 0.5,
            stuck_ratio: 0.85,
            permissive: Permissive::Always,
            sloppy_fallback: true,
            lock_border: false,
            regularize: Regularize::Off,
            error_growth: 1.0,
            error_sum: 0.5,
            sloppy_error_factor: 1.0,
            edge_error_limit: None,
        }
    }

    /// For acceleration structures: clusters whose boxes have little surface.
    pub fn ray_tracing(limits: Limits) -> Self {
        let builder = Builder::Spatial { min_triangles: limits.triangles.div_ceil(4), fill_weight: 0.5 };
        Self { builder, ..Self::raster(limits) }
    }

    pub(super) fn check(&self) {
        self.limits.check();
        assert!(self.group_size > 0, "a group needs room for a cluster");
        assert!(self.hierarchy_width >= 2, "a node needs room for two children");
        let are_in_order = 0.0 < self.ratio && self.ratio <= self.stuck_ratio && self.stuck_ratio < 1.0;
        assert!(are_in_order, "the ratios must be in the order 0 < ratio <= stuck_ratio < 1");
        let is_factor = |factor: f32| (1.0..=f32::MAX).contains(&factor);
        assert!(is_factor(self.error_growth) && is_factor(self.sloppy_error_factor), "an error must not shrink");
        assert!((0.0..=1.0).contains(&self.error_sum), "error_sum must be from 0 to 1");
        assert!(self.edge_error_limit.is_none_or(|limit| limit > 0.0), "edge_error_limit must be above 0");
    }

    pub(super) fn meshlets(&self, indices: &[u32], positions: Vectors<3>) -> Meshlets {
        let limits = self.limits;
        match self.builder {
            Builder::Greedy { cone_weight } => meshlet::greedy(indices, positions, limits, cone_weight),
            Builder::Flexible { min_triangles, cone_weight, split_factor } => {
                meshlet::flexible(indices, positions, &Flexible { limits, min_triangles, cone_weight, split_factor })
            }
            Builder::Spatial { min_triangles, fill_weight } => {
                meshlet::spatial(indices, positions, &Spatial { limits, min_triangles, fill_weight })
            }
            Builder::Scan => meshlet::scan(indices, limits),
        }
    }

    /// The error of a group, from that of simplifying it and the greatest of the groups that it was made from.
    pub(super) fn accumulate(&self, own: f32, inherited: f32) -> f32 {
        (own.max(inherited) + self.error_sum * own.min(inherited)).max(inherited * self.error_growth)
    }
}
