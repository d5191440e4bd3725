//! Finding where a simplified mesh and its source are too far apart.

use glam::Vec3A;

use super::bvh::{Bvh, Corners, Face};
use super::cover::Cover;
use super::hierarchy::Hierarchy;
use super::sample;
use crate::mesh::Triangle;
use crate::order;
use crate::parallel::*;
use crate::runs::RUN;

/// The triangles that one task proves.
const TASK: usize = 256;
/// A sample is tried only if the source has so many times its triangles.
const SAMPLE_GAIN: usize = 4;

/// A simplified mesh, by what has become of the points and the triangles of its source.
pub(super) struct State {
    pub(super) roots: Vec<u32>,
    /// The source triangles that have an image.
    pub(super) left: Vec<u32>,
    /// For each point, or empty if none has moved.
    pub(super) offsets: Vec<Vec3A>,
}

impl State {
    pub(super) fn of(hierarchy: &Hierarchy) -> Self {
        let roots = hierarchy.roots();
        let triangles = &hierarchy.source.triangles;
        let left = matching(triangles.len(), |&at| hierarchy.image(triangles[at as usize], &roots).is_some());
        Self { roots, left, offsets: Vec::new() }
    }

    /// The points of what a source triangle has become, unless it is gone.
    #[inline]
    pub(super) fn image(&self, hierarchy: &Hierarchy, triangle: u32) -> Option<Triangle> {
        hierarchy.image(hierarchy.source.triangles[triangle as usize], &self.roots)
    }

    #[inline]
    fn position(&self, hierarchy: &Hierarchy, point: u32) -> Vec3A {
        hierarchy.source.position(point) + self.offsets.get(point as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn corners(&self, hierarchy: &Hierarchy, triangle: u32) -> Option<Corners> {
        Some(self.image(hierarchy, triangle)?.map(|point| self.position(hierarchy, point)))
    }
}

/// Source triangles, by their numbers, for each direction of the distance.
#[derive(Default)]
pub(super) struct Suspects {
    /// A part of them may be far from the simplified mesh.
    pub(super) lost: Vec<u32>,
    /// A part of their image may be far from the source.
    pub(super) strayed: Vec<u32>,
}

impl Suspects {
    pub(super) fn all(hierarchy: &Hierarchy, state: &State) -> Self {
        Self { lost: (0..hierarchy.source.triangles.len() as u32).collect(), strayed: state.left.clone() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lost.is_empty() && self.strayed.is_empty()
    }
}

pub(super) struct Checker {
    pub(super) reach: f32,
    /// It is built when a triangle first needs it. A dense mesh that stays well within its limit never does.
    source: Option<Source>,
}

struct Source {
    bvh: Bvh,
    /// For each triangle, its place in the hierarchy of boxes.
    places: Vec<u32>,
}

impl Checker {
    pub(super) fn new() -> Self {
        Self { reach: 0.0, source: None }
    }

    /// The `suspects` that cannot be shown to be within reach.
    pub(super) fn check(&mut self, hierarchy: &Hierarchy, state: &State, suspects: Suspects) -> Suspects {
        let mut suspects = self.without_small_moves(hierarchy, state, suspects);
        if self.source.is_none() {
            self.clear_by_samples(hierarchy, state, &mut suspects);
        }
        if suspects.is_empty() {
            return suspects;
        }
        let Suspects { mut lost, mut strayed } = suspects;
        let reach = self.reach;
        let Source { bvh: source, places } = self.source(hierarchy);
        // Along the curve, each search starts near its goal.
        lost.sort_unstable_by_key(|&at| places[at as usize]);
        strayed.sort_unstable_by_key(|&at| places[at as usize]);
        // An image lies about where its source did, so the order serves both.
        let images = source.triangles.iter().filter_map(|&(at, _)| Some((at, state.corners(hierarchy, at)?)));
        let simplified = Bvh::new(if lost.is_empty() { Vec::new() } else { images.collect() });
        Suspects {
            lost: failing(&simplified, reach, &lost, &|at| Some(source_corners(hierarchy, at))),
            strayed: failing(source, reach, &strayed, &|at| state.corners(hierarchy, at)),
        }
    }

    /// Clears the triangles that are within reach of a sample of the other mesh, and so of that mesh.
    fn clear_by_samples(&self, hierarchy: &Hierarchy, state: &State, suspects: &mut Suspects) {
        let count = hierarchy.source.triangles.len();
        let source = |at: u32| Some(source_corners(hierarchy, at));
        let image = |at: u32| state.corners(hierarchy, at);
        let most = count / SAMPLE_GAIN;
        if !suspects.strayed.is_empty() {
            let Some(sample) = sample::of(count, &source, self.reach, most) else { return };
            suspects.strayed = failing(&sample, self.reach, &suspects.strayed, &image);
        }
        // If a suspect is left, all of the source is needed anyway.
        if suspects.strayed.is_empty() && !suspects.lost.is_empty() {
            let left = |at: u32| image(state.left[at as usize]);
            let Some(sample) = sample::of(state.left.len(), &left, self.reach, most) else { return };
            suspects.lost = failing(&sample, self.reach, &suspects.lost, &source);
        }
    }

    /// Clears the triangles whose corners have moved so little that no search is needed.
    fn without_small_moves(&self, hierarchy: &Hierarchy, state: &State, suspects: Suspects) -> Suspects {
        let reach = self.reach * self.reach;
        let mut is_drawn = vec![false; state.roots.len()];
        for image in state.left.iter().filter_map(|&at| state.image(hierarchy, at)) {
            let has_new_point = image.iter().any(|&point| !is_drawn[point as usize]);
            if has_new_point && Face::of(&image.map(|point| state.position(hierarchy, point))).is_some() {
                image.iter().for_each(|&point| is_drawn[point as usize] = true);
            }
        }
        // A triangle and its image are within reach of each other if their corners are, and both have an area.
        let follows = |own: &Corners, image: &Corners, drawn: &Corners| {
            own == image || (0..3).all(|at| own[at].distance_squared(image[at]) <= reach) && Face::of(drawn).is_some()
        };
        let may_be_lost = |&at: &u32| {
            let own = source_corners(hierarchy, at);
            let is_near_root = |point: u32| {
                let root = state.roots[point as usize];
                let is_near = |corner: &Vec3A| corner.distance_squared(state.position(hierarchy, root)) <= reach;
                is_drawn.get(root as usize) == Some(&true) && own.iter().all(is_near)
            };
            !hierarchy.source.points_of(hierarchy.source.triangles[at as usize]).into_iter().any(is_near_root)
                && !state.corners(hierarchy, at).is_some_and(|image| follows(&own, &image, &image))
        };
        let may_stray = |&at: &u32| {
            state.corners(hierarchy, at).is_some_and(|image| {
                let own = source_corners(hierarchy, at);
                !follows(&own, &image, &own)
            })
        };
        Suspects { lost: filtered(&suspects.lost, may_be_lost), strayed: filtered(&suspects.strayed, may_stray) }
    }

    /// The triangles that `failed`, and those for which the change from `old` to `new` may matter.
    pub(super) fn after_change(
        &mut self,
        hierarchy: &Hierarchy,
        [old, new]: [&State; 2],
        failed: Suspects,
    ) -> Suspects {
        let count = hierarchy.source.triangles.len();
        let Some(source) = &self.source else { return Suspects::all(hierarchy, new) };
        let changed = matching(count, |&at| old.corners(hierarchy, at) != new.corners(hierarchy, at));
        if changed.len() >= count / 4 {
            return Suspects::all(hierarchy, new);
        }
        let mut is_near = vec![false; count];
        failed.lost.iter().for_each(|&at| is_near[at as usize] = true);
        let mut visits = 0;
        for corners in changed.iter().filter_map(|&at| old.corners(hierarchy, at)) {
            for at in source.bvh.near(&corners, self.reach * self.reach) {
                is_near[at as usize] = true;
                visits += 1;
            }
            // The boxes of long slivers overlap, and listing what is in each would be quadratic.
            if visits > 32 * count {
                is_near.fill(true);
                break;
            }
        }
        let mut strayed = [changed, failed.strayed].concat();
        strayed.sort_unstable();
        strayed.dedup();
        Suspects { lost: (0..count as u32).filter(|&at| is_near[at as usize]).collect(), strayed }
    }

    fn source(&mut self, hierarchy: &Hierarchy) -> &Source {
        self.source.get_or_insert_with(|| {
            let centre = |at: u32| source_corners(hierarchy, at).iter().sum::<Vec3A>().to_array();
            let centres: Vec<_> = (0..hierarchy.source.triangles.len() as u32).into_par_iter().map(centre).collect();
            let curve = order::points_spatially(&centres);
            let bvh = Bvh::new(curve.sources().par_iter().map(|&at| (at, source_corners(hierarchy, at))).collect());
            Source { bvh, places: curve.into_table() }
        })
    }
}

#[inline]
pub(super) fn source_corners(hierarchy: &Hierarchy, triangle: u32) -> Corners {
    let source = &hierarchy.source;
    source.points_of(source.triangles[triangle as usize]).map(|point| source.position(point))
}

/// The `suspects` whose `corners` cannot be shown to be within reach of a mesh.
fn failing(mesh: &Bvh, reach: f32, suspects: &[u32], corners: &(dyn Fn(u32) -> Option<Corners> + Sync)) -> Vec<u32> {
    let of_task = |task: &[u32]| {
        let mut cover = Cover::new(mesh, reach);
        Vec::from_iter(task.iter().copied().filter(|&at| corners(at).is_some_and(|own| !cover.holds(&own))))
    };
    suspects.par_chunks(TASK).with_max_len(1).map(of_task).collect::<Vec<_>>().concat()
}

/// The numbers below `count` that pass a test.
fn matching(count: usize, test: impl Fn(&u32) -> bool + Sync) -> Vec<u32> {
    let of_run = |run: usize| Vec::from_iter((run * RUN..count).take(RUN).map(|at| at as u32).filter(&test));
    (0..count.div_ceil(RUN)).into_par_iter().map(of_run).collect::<Vec<_>>().concat()
}

fn filtered(items: &[u32], test: impl Fn(&u32) -> bool + Sync) -> Vec<u32> {
    items.par_chunks(RUN).map(|run| Vec::from_iter(run.iter().copied().filter(&test))).collect::<Vec<_>>().concat()
}
