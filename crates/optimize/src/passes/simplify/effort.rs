//! Building levels of detail, with more aggressive modes where a target must be met.

use gltfpack_core::simplify::{self, Limit, Options, Simplified, Simplifier, Step};

use super::merged_mesh::{MergedMesh, Seams};
use crate::{SimplifyEffort, SimplifyOptions};

impl SimplifyOptions {
    pub(super) fn initial_effort(&self) -> SimplifyEffort {
        if self.permissive { SimplifyEffort::Permissive } else { SimplifyEffort::Careful }
    }
}

impl SimplifyEffort {
    pub(super) fn next(self) -> Option<Self> {
        match self {
            Self::Careful => Some(Self::Permissive),
            Self::Permissive => Some(Self::Sloppy),
            Self::Sloppy => None,
        }
    }

    fn seams(self) -> Option<Seams> {
        match self {
            Self::Careful => None,
            Self::Permissive => Some(Seams::Mapping),
            Self::Sloppy => Some(Seams::Materials),
        }
    }

    fn configure(self, simplifier: &mut Simplifier, limit: Limit) {
        simplifier.allow(Some(limit).filter(|_| self < Self::Sloppy), self > Self::Careful);
    }

    /// Returns the initial triangle count, and the number of triangles that each increase of the error removes.
    pub(super) fn steps(self, merged: &MergedMesh, options: Options, limit: Limit) -> (usize, Vec<Step>) {
        let mut simplifier = Simplifier::new(&merged.indices, &merged.vertices(self.seams()), &options);
        self.configure(&mut simplifier, limit);
        (simplifier.triangle_count(), simplifier.steps())
    }
}

/// The target for one level of detail.
#[derive(Clone, Copy)]
pub(super) struct LodTarget {
    pub(super) triangles: TriangleTarget,
    pub(super) limit: Limit,
    /// Simplification starts at this effort.
    pub(super) effort: SimplifyEffort,
}

/// The number of triangles that a level should have.
#[derive(Clone, Copy)]
pub(super) enum TriangleTarget {
    Count(usize),
    /// The ratio is of the finest level's triangles. For the finest level itself, it is of the source's.
    Ratio(f32),
    /// The level has as few triangles as the error limit allows, so it cannot miss its target.
    Minimum,
}

impl TriangleTarget {
    /// Returns the requested total, and the target for the triangles that are not `fixed`.
    ///
    /// Those lose at most half of their own quota to make up for the fixed ones. Otherwise a hidden prop could use up
    /// the triangles of the whole body.
    fn resolve(self, total: usize, fixed: usize) -> [usize; 2] {
        let (requested, minimum) = match self {
            Self::Count(count) => (count, 1),
            Self::Minimum => (0, 1),
            Self::Ratio(ratio) => (scale_count(total, ratio), scale_count(total - fixed, ratio / 2.0).max(1)),
        };
        [requested, requested.saturating_sub(fixed).max(minimum)]
    }
}

/// Returns `ratio` of `count`, rounded down, but at least one unless `count` is zero.
pub(super) fn scale_count(count: usize, ratio: f32) -> usize {
    // The epsilon makes a tenth of 3200 come to 320, whichever way the ratio was rounded.
    ((count as f64 * f64::from(ratio) * (1.0 + f64::from(f32::EPSILON))) as usize).max(1).min(count)
}

pub(super) struct Lod {
    pub(super) simplified: Simplified,
    pub(super) requested: usize,
    pub(super) effort: SimplifyEffort,
}

/// Simplifies each level from the one before it. With `escalates`, a level that misses its target is simplified again
/// at a higher effort. `source_count` is the number of triangles before any were cleaned up.
pub(super) fn build_levels(
    merged: &MergedMesh,
    source_count: usize,
    options: Options,
    lod_targets: &[LodTarget],
    escalates: bool,
) -> Vec<Lod> {
    let mut levels = Vec::<Lod>::new();
    let mut effort = SimplifyEffort::Careful;
    let mut current = None;
    while let Some(lod) = lod_targets.get(levels.len()) {
        effort = effort.max(lod.effort);
        let (indices, finer_error) = levels
            .last()
            .map_or((&merged.indices, 0.0), |Lod { simplified, .. }| (&simplified.indices, simplified.error));
        // A new simplifier has no quadrics of the source, so its error adds to that of the finer level.
        let (simplifier, earlier_error) = current.get_or_insert_with(|| {
            let seams = lod_targets.iter().map(|lod| lod.effort).fold(effort, Ord::max).seams();
            (Simplifier::new(indices, &merged.vertices(seams), &options), finer_error)
        });
        effort.configure(simplifier, lod.limit);
        let total = levels
            .first()
            .map_or(source_count, |finest| finest.simplified.indices.len() / 3 + merged.fixed_triangle_count());
        let [mut requested, target] = lod.triangles.resolve(total, merged.fixed_triangle_count());
        let mut level = simplifier.reduce(target);
        if matches!(lod.triangles, TriangleTarget::Minimum) {
            requested = level.indices.len() / 3 + merged.fixed_triangle_count();
            level.obstacle = None;
        }
        if level.obstacle.is_some() {
            match effort.next() {
                Some(next) if escalates => {
                    effort = next;
                    current = None;
                    continue;
                }
                None if !options.lock_border => level = cluster_vertices(merged, level, target),
                _ => {}
            }
        }
        level.error = (level.error + *earlier_error).max(finer_error);
        levels.push(Lod { simplified: level, requested, effort });
    }
    levels
}

/// Simplifies by vertex clustering, as a last resort. Clustering ignores borders, so it is skipped where they are
/// locked.
fn cluster_vertices(merged: &MergedMesh, stalled: Simplified, target: usize) -> Simplified {
    let mut clustered =
        simplify::sloppy(&stalled.indices, &merged.vertices(SimplifyEffort::Sloppy.seams()), target, None);
    clustered.error += stalled.error;
    if clustered.indices.len() < stalled.indices.len() { clustered } else { stalled }
}
