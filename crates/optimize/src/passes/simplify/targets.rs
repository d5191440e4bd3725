//! The triangle target and the error limit of one mesh.

use gltfpack_core::simplify::Limit;
use gltfpack_document::{Geometry, Mode};

use super::effort::{LodTarget, TriangleTarget};
use super::job::Job;
use crate::{SimplifyEffort, SimplifyOptions};

/// A mesh that is small in its scene may have up to this relative error, as long as that is within the scene's default.
const SMALL_MESH_ERROR: f32 = 0.02;
/// A coarser level is only seen from a distance at which its error is small, so its relative error limit is far higher.
const LEVEL_ERROR: f32 = 0.1;
/// A search typically keeps about this ratio of the triangles.
const SEARCHED_RATIO: f32 = 0.5;

/// The target for the finest level of a mesh.
#[derive(Clone, Copy)]
pub(super) struct MeshTarget {
    pub(super) triangles: TriangleTarget,
    /// This is the approximate ratio of triangles that will remain, which sets the attribute weights.
    pub(super) ratio: f32,
    pub(super) point_ratio: f32,
    pub(super) limit: Limit,
    pub(super) effort: SimplifyEffort,
}

impl MeshTarget {
    pub(super) fn for_ratio(job: &Job, ratio: f32, options: &SimplifyOptions) -> Self {
        let default = || {
            (SimplifyOptions::DEFAULT_ERROR * (job.scene_size / job.size.max(f64::MIN_POSITIVE)) as f32)
                .clamp(SimplifyOptions::DEFAULT_ERROR, SMALL_MESH_ERROR)
        };
        let limit = Limit::Relative(job.rule.error.or(options.error).unwrap_or_else(default));
        Self {
            triangles: TriangleTarget::Ratio(ratio),
            ratio,
            point_ratio: ratio,
            limit,
            effort: options.initial_effort(),
        }
    }

    pub(super) fn for_error(job: &Job, options: &SimplifyOptions) -> Self {
        let limit = Limit::Relative(job.rule.error.or(options.error).unwrap_or(SimplifyOptions::INVISIBLE_ERROR));
        Self {
            triangles: TriangleTarget::Minimum,
            ratio: 1.0,
            point_ratio: 1.0,
            limit,
            effort: options.initial_effort(),
        }
    }

    /// Returns the target for the error that a search has chosen, within any limit that the options set.
    pub(super) fn for_search(job: &Job, options: &SimplifyOptions) -> Self {
        let limit = job.rule.error.or(options.error).map_or(f64::INFINITY, |error| f64::from(error) * job.size);
        let error = job.rule.tuning.error.map_or(0.0, f64::from).min(limit);
        // A cloud is taken for a surface, whose points are thinned until they lie about the error apart.
        let points =
            job.geometries.iter().filter(|it| it.mode == Mode::Points).map(Geometry::vertex_count).sum::<usize>();
        let points_per_error = points as f64 * (error / job.size.max(f64::MIN_POSITIVE)).powi(2);
        Self {
            triangles: TriangleTarget::Minimum,
            ratio: SEARCHED_RATIO,
            point_ratio: points_per_error.max(1.0).recip() as f32,
            limit: Limit::Absolute((error / job.scale) as f32),
            effort: options.initial_effort(),
        }
    }

    /// Returns a target that keeps all triangles. The budget lowers the count once it has been distributed.
    pub(super) fn for_budget(job: &Job, ratio: f32, effort: SimplifyEffort, options: &SimplifyOptions) -> Self {
        let world_error = f64::from(options.error.unwrap_or(SimplifyOptions::DEFAULT_ERROR)) * job.scene_size;
        let limit = job.rule.error.map_or(Limit::Absolute((world_error / job.scale) as f32), Limit::Relative);
        let has_fixed_limit = job.rule.error.is_some() && !options.at_any_cost;
        let effort = if has_fixed_limit { effort.min(SimplifyEffort::Permissive) } else { effort };
        Self { triangles: TriangleTarget::Count(job.triangle_count()), ratio, point_ratio: 1.0, limit, effort }
    }

    /// Returns the target of each level, finest first. The coarser levels are permissive, since otherwise whole parts
    /// would be removed to make up for the triangles that seams preserve.
    pub(super) fn lod_targets(&self, job: &Job, options: &SimplifyOptions) -> Vec<LodTarget> {
        let limit = Limit::Relative(job.rule.error.or(options.error).unwrap_or(LEVEL_ERROR));
        let coarser = |&ratio: &f32| LodTarget {
            triangles: TriangleTarget::Ratio(ratio),
            limit,
            effort: SimplifyEffort::Permissive,
        };
        let finest = LodTarget { triangles: self.triangles, limit: self.limit, effort: self.effort };
        [finest].into_iter().chain(job.levels.iter().map(coarser)).collect()
    }
}
