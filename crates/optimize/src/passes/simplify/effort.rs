//! Going on to cruder means when a target must be met.

use gltfpack_core::simplify::{self, Limit, Options, Simplified, Simplifier, Step};

use super::whole::{Seams, Whole};
use super::{Effort, SimplifyOptions};

impl SimplifyOptions {
    pub(super) fn least_effort(&self) -> Effort {
        if self.permissive { Effort::Permissive } else { Effort::Careful }
    }
}

impl Effort {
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

    fn allow(self, simplifier: &mut Simplifier, limit: Limit) {
        simplifier.allow(Some(limit).filter(|_| self < Self::Sloppy), self > Self::Careful);
    }

    /// The triangles to start from, and what each error would save of them.
    pub(super) fn steps(self, whole: &Whole, options: Options, limit: Limit) -> (usize, Vec<Step>) {
        let mut simplifier = Simplifier::new(&whole.indices, &whole.vertices(self.seams()), &options);
        self.allow(&mut simplifier, limit);
        (simplifier.triangle_count(), simplifier.steps())
    }
}

/// One level to be made.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    pub(super) size: Size,
    pub(super) limit: Limit,
    /// The least that is taken.
    pub(super) effort: Effort,
}

/// How many triangles a level is to have.
#[derive(Clone, Copy)]
pub(super) enum Size {
    Exactly(usize),
    /// Of those of the finest level, or for that one of the source.
    Share(f32),
    /// As few as the limit allows, so it cannot fall short.
    Least,
}

impl Size {
    /// The count that is wanted, and the target for the triangles that are not `held`. Those give up at most half of
    /// their own share to make up for the held ones, or a hidden prop could cost the whole body.
    fn of(self, all: usize, held: usize) -> [usize; 2] {
        let (wanted, least) = match self {
            Self::Exactly(count) => (count, 1),
            Self::Least => (0, 1),
            Self::Share(share) => (part(all, share), part(all - held, share / 2.0).max(1)),
        };
        [wanted, wanted.saturating_sub(held).max(least)]
    }
}

/// At least one, if there is any.
pub(super) fn part(count: usize, share: f32) -> usize {
    // A tenth of 3200 is 320, whichever way the float rounds.
    ((count as f64 * f64::from(share) * (1.0 + f64::from(f32::EPSILON))) as usize).max(1).min(count)
}

pub(super) struct Level {
    pub(super) simplified: Simplified,
    pub(super) wanted: usize,
    pub(super) effort: Effort,
}

/// Makes each level from the one before it. One that falls short is made again with more effort, if it is `forced`.
/// The source had `source_count` triangles before it was tidied.
pub(super) fn make_levels(
    whole: &Whole,
    source_count: usize,
    options: Options,
    wishes: &[Wish],
    forced: bool,
) -> Vec<Level> {
    let mut levels = Vec::<Level>::new();
    let mut effort = Effort::Careful;
    let mut run = None;
    while let Some(wish) = wishes.get(levels.len()) {
        effort = effort.max(wish.effort);
        let (indices, finer_error) = levels
            .last()
            .map_or((&whole.indices, 0.0), |Level { simplified, .. }| (&simplified.indices, simplified.error));
        // A new start knows nothing of the source, so the errors add up.
        let (simplifier, earlier_error) = run.get_or_insert_with(|| {
            let seams = wishes.iter().map(|wish| wish.effort).fold(effort, Ord::max).seams();
            (Simplifier::new(indices, &whole.vertices(seams), &options), finer_error)
        });
        effort.allow(simplifier, wish.limit);
        let all =
            levels.first().map_or(source_count, |finest| finest.simplified.indices.len() / 3 + whole.held_count());
        let [mut wanted, target] = wish.size.of(all, whole.held_count());
        let mut level = simplifier.reduce(target);
        if matches!(wish.size, Size::Least) {
            wanted = level.indices.len() / 3 + whole.held_count();
            level.obstacle = None;
        }
        if level.obstacle.is_some() {
            match effort.next() {
                Some(next) if forced => {
                    effort = next;
                    run = None;
                    continue;
                }
                None if !options.lock_border => level = fuse(whole, level, target),
                _ => {}
            }
        }
        level.error = (level.error + *earlier_error).max(finer_error);
        levels.push(Level { simplified: level, wanted, effort });
    }
    levels
}

/// The last resort. It knows nothing of borders, so it is not for those who lock them.
fn fuse(whole: &Whole, stuck: Simplified, target: usize) -> Simplified {
    let mut fused = simplify::sloppy(&stuck.indices, &whole.vertices(Effort::Sloppy.seams()), target, None);
    fused.error += stuck.error;
    if fused.indices.len() < stuck.indices.len() { fused } else { stuck }
}
