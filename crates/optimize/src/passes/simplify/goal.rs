//! How far one mesh is to go, and how far it may.

use gltfpack_core::simplify::Limit;

use super::effort::{Size, Wish};
use super::job::Job;
use super::{Effort, SimplifyOptions};

/// A mesh that is small in its scene may lose up to this share, while that is within the default for the scene.
const SMALL_MESH_ERROR: f32 = 0.02;
/// A level of detail is only seen from where its error is small, so it may go much further.
const LEVEL_ERROR: f32 = 0.1;

/// What the finest level is to be.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub(super) size: Size,
    /// About that of the triangles which stay.
    pub(super) share: f32,
    pub(super) share_of_points: f32,
    pub(super) limit: Limit,
    pub(super) effort: Effort,
}

impl Goal {
    pub(super) fn of_ratio(job: &Job, share: f32, scene_size: f64, options: &SimplifyOptions) -> Self {
        let default = || {
            (SimplifyOptions::DEFAULT_ERROR * (scene_size / job.size.max(f64::MIN_POSITIVE)) as f32)
                .clamp(SimplifyOptions::DEFAULT_ERROR, SMALL_MESH_ERROR)
        };
        let limit = Limit::Relative(job.ruling.error.or(options.error).unwrap_or_else(default));
        Self { size: Size::Share(share), share, share_of_points: share, limit, effort: options.least_effort() }
    }

    pub(super) fn to_error(job: &Job, options: &SimplifyOptions) -> Self {
        let limit = Limit::Relative(job.ruling.error.or(options.error).unwrap_or(SimplifyOptions::INVISIBLE_ERROR));
        Self { size: Size::Least, share: 1.0, share_of_points: 1.0, limit, effort: options.least_effort() }
    }

    /// With all its triangles, until they are shared out.
    pub(super) fn under_budget(
        job: &Job,
        share: f32,
        effort: Effort,
        scene_size: f64,
        options: &SimplifyOptions,
    ) -> Self {
        let in_world = f64::from(options.error.unwrap_or(SimplifyOptions::DEFAULT_ERROR)) * scene_size;
        let limit = job.ruling.error.map_or(Limit::Absolute((in_world / job.scale) as f32), Limit::Relative);
        let holds_limit = job.ruling.error.is_some() && !options.at_any_cost;
        let effort = if holds_limit { effort.min(Effort::Permissive) } else { effort };
        Self { size: Size::Exactly(job.triangle_count()), share, share_of_points: 1.0, limit, effort }
    }

    /// For each level, from the finest on. Coarser ones are permissive: where seams held them, whole parts would go
    /// to make up for it.
    pub(super) fn wishes(&self, job: &Job, options: &SimplifyOptions) -> Vec<Wish> {
        let limit = Limit::Relative(job.ruling.error.or(options.error).unwrap_or(LEVEL_ERROR));
        let coarser = |&share: &f32| Wish { size: Size::Share(share), limit, effort: Effort::Permissive };
        let finest = Wish { size: self.size, limit: self.limit, effort: self.effort };
        [finest].into_iter().chain(job.levels.iter().map(coarser)).collect()
    }
}
