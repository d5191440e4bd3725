//! Going on to cruder means when a target must be met.

use gltfpack_core::simplify::{self, Limit, Options, Simplified, Simplifier, Step};
use serde::Serialize;

use super::whole::{Seams, Whole};

/// What simplification may do to a model. Each allows all that those before it do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effort {
    /// Every seam holds.
    #[default]
    Careful,
    /// The seams of normals and colours may move.
    Permissive,
    /// There is no limit on the error, textures may tear, and at last parts may fuse.
    Sloppy,
}

impl Effort {
    pub(super) fn next(self) -> Option<Self> {
        match self {
            Self::Careful => Some(Self::Permissive),
            Self::Permissive => Some(Self::Sloppy),
            Self::Sloppy => None,
        }
    }

    fn start<'a>(self, whole: &'a Whole, indices: &[u32], mut options: Options) -> Simplifier<'a> {
        options.permissive = self > Self::Careful;
        let vertices = match self {
            Self::Careful => whole.vertices(),
            Self::Permissive => whole.vertices_holding(Seams::Mapping),
            Self::Sloppy => whole.vertices_holding(Seams::Materials),
        };
        Simplifier::new(indices, &vertices, &options)
    }

    /// The triangles to start from, and what each error would save of them.
    pub(super) fn steps(self, whole: &Whole, options: Options, limit: Limit) -> (usize, Vec<Step>) {
        let mut simplifier = self.start(whole, &whole.indices, options);
        simplifier.set_limit(Some(limit).filter(|_| self < Self::Sloppy));
        (simplifier.triangle_count(), simplifier.steps())
    }
}

/// One level to be made.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    /// Without the folded ones.
    pub(super) triangles: usize,
    pub(super) limit: Limit,
}

/// Makes each level from the one before it, with as little effort as `efforts` allows.
pub(super) fn make_levels(
    whole: &Whole,
    options: Options,
    wishes: &[Wish],
    [least, most]: [Effort; 2],
) -> Vec<(Simplified, Effort)> {
    let mut levels: Vec<(Simplified, Effort)> = Vec::new();
    for effort in std::iter::successors(Some(least), |effort| effort.next()) {
        if levels.len() == wishes.len() {
            break;
        }
        // A new start knows nothing of the source, so the errors add up.
        let (indices, earlier) = levels.last().map_or((&whole.indices, 0.0), |(last, _)| (&last.indices, last.error));
        let mut simplifier = effort.start(whole, indices, options);
        for wish in &wishes[levels.len()..] {
            simplifier.set_limit(Some(wish.limit).filter(|_| effort < Effort::Sloppy));
            let mut level = simplifier.reduce(wish.triangles);
            if level.obstacle.is_some() && effort < most {
                break;
            } else if level.obstacle.is_some() && effort == Effort::Sloppy && !options.lock_border {
                level = fuse(whole, level, wish.triangles);
            }
            level.error = (level.error + earlier).max(levels.last().map_or(0.0, |(finer, _)| finer.error));
            levels.push((level, effort));
        }
    }
    levels
}

/// The last resort. It knows nothing of borders, so it is not for those who lock them.
fn fuse(whole: &Whole, stuck: Simplified, target: usize) -> Simplified {
    let mut fused = simplify::sloppy(&stuck.indices, &whole.vertices_holding(Seams::Materials), target, None);
    fused.error += stuck.error;
    if fused.indices.len() < stuck.indices.len() { fused } else { stuck }
}
