//! The options for building levels, which follow the settings of meshoptimizer's `clusterlod.h`.

use crate::Vectors;
use crate::meshlet::{self, Flexible, Limits, Meshlets, Spatial};
use crate::simplify::Regularize;

/// The options of [`build`](super::build). Start from [`raster`](Self::raster) or [`ray_tracing`](Self::ray_tracing).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The vertex and triangle limits of each cluster.
    pub limits: Limits,
    /// The meshlet builder that splits triangles into clusters.
    pub builder: Builder,
    /// The target number of clusters in a group. A group may get up to a third more.
    pub group_size: usize,
    /// Sorts the groups of each level along a space-filling curve, so that the groups in view are close in memory.
    pub sort_groups: bool,
    /// Computes culling bounds for each cluster. Otherwise a cluster has the bounds of the group that it was made from.
    pub tight_bounds: bool,
    /// The largest number of children of a hierarchy node. It must be at least 2.
    pub hierarchy_width: usize,

    /// The target ratio of a group's triangles to keep. It must be above 0.
    pub ratio: f32,
    /// A group that keeps more than this ratio of its triangles is stuck, and is drawn unsimplified at any distance.
    /// The value must be at least `ratio` and below 1.
    pub stuck_ratio: f32,
    /// Chooses when edges may collapse across seams that are not [protected](crate::simplify::VertexFlags::PROTECT).
    pub permissive: Permissive,
    /// Retries a stuck group, keeping only its locks and the seams between [groups of
    /// vertices](crate::simplify::Vertices::with_groups). The retry collapses across protected seams if permissive mode
    /// is allowed, and otherwise uses [`sloppy`](crate::simplify::sloppy) simplification.
    ///
    /// Protected seams then hold up to an error of a third of the group's mean edge length, and a group that gives them
    /// up has at least that error.
    pub sloppy_fallback: bool,
    /// Keeps every vertex on the mesh's open borders, so that the mesh meets its neighbours at any level.
    pub lock_border: bool,
    /// Favours triangles of even size, which deform better.
    pub regularize: Regularize,

    /// A group's error is at least this factor times the largest error that it inherits. The factor must be at least 1.
    pub error_growth: f32,
    /// The fraction of the smaller of a group's simplification error and its inherited error that is added to the
    /// larger. A value of 0 assumes that the two occur in different places, and 1 assumes that they add up.
    pub error_sum: f32,
    /// The factor for the error of a group that used the sloppy fallback, which looks worse than it measures. It must
    /// be at least 1.
    pub sloppy_error_factor: f32,
    /// Limits a group's simplification error to this factor times its longest edge, so that subpixel triangles are
    /// removed whatever that does to their attributes.
    pub edge_error_limit: Option<f32>,
}

/// One of the builders in [`meshlet`], with its options.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the builders document these options")]
pub enum Builder {
    /// [`meshlet::greedy`] gives the fewest clusters, for rasterization.
    Greedy { cone_weight: f32 },
    /// [`meshlet::flexible`] gives compact clusters, for rasterization.
    Flexible { min_triangles: usize, cone_weight: f32, split_factor: f32 },
    /// [`meshlet::spatial`] gives clusters for ray tracing.
    Spatial { min_triangles: usize, fill_weight: f32 },
    /// [`meshlet::scan`] suits triangles that are already in a good order.
    Scan,
}

/// The choice of when to simplify in [permissive](crate::simplify::Options::permissive) mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permissive {
    /// Permissive mode is never used, so a faceted mesh gets stuck.
    Never,
    /// Permissive mode is used only for a group that would otherwise be stuck.
    Fallback,
    /// Permissive mode is always used. This gives the fewest triangles for an error, provided that the attributes that
    /// differ across seams have weights.
    Always,
}

impl Options {
    /// Returns options for mesh shaders. Clusters are full and round, with no cone weight. Groups of 16 clusters are
    /// halved, and are stuck above a ratio of 0.85. Simplification is always permissive, has the sloppy fallback, and
    /// uses an `error_sum` of 0.5.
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

    /// Returns options for ray tracing, which give clusters whose bounding boxes have little surface area.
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

    /// Combines a group's simplification error with the largest error of the groups that it was made from.
    pub(super) fn accumulate(&self, error: f32, inherited: f32) -> f32 {
        (error.max(inherited) + self.error_sum * error.min(inherited)).max(inherited * self.error_growth)
    }
}
