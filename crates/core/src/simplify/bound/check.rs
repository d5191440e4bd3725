//! Finds where a simplified mesh and its source are too far apart.

use glam::Vec3A;

use super::bvh::{Bvh, Face, TrianglePositions};
use super::cover::Cover;
use super::hierarchy::Hierarchy;
use super::sample;
use crate::chunks::CHUNK;
use crate::mesh::Triangle;
use crate::order;
use crate::parallel::*;

/// One parallel task verifies this many triangles.
const TASK_LEN: usize = 256;
/// A subset is tried only if the source has at least this many times as many triangles.
const SAMPLE_GAIN: usize = 4;

/// A simplified mesh, described by what became of the points and triangles of its source. The *image* of a source
/// triangle is the triangle that it became.
pub(super) struct State {
    pub(super) roots: Vec<u32>,
    /// These are the source triangles that have an image.
    pub(super) remaining: Vec<u32>,
    /// This holds the offset of each point, or is empty if none has moved.
    pub(super) offsets: Vec<Vec3A>,
}

impl State {
    pub(super) fn of(hierarchy: &Hierarchy) -> Self {
        let roots = hierarchy.roots();
        let triangles = &hierarchy.source.triangles;
        let remaining =
            matching(triangles.len(), |&triangle| hierarchy.image(triangles[triangle as usize], &roots).is_some());
        Self { roots, remaining, offsets: Vec::new() }
    }

    /// Returns the points of a source triangle's image, or `None` if the triangle was removed.
    #[inline]
    pub(super) fn image(&self, hierarchy: &Hierarchy, triangle: u32) -> Option<Triangle> {
        hierarchy.image(hierarchy.source.triangles[triangle as usize], &self.roots)
    }

    #[inline]
    fn position(&self, hierarchy: &Hierarchy, point: u32) -> Vec3A {
        hierarchy.source.position(point) + self.offsets.get(point as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn corners(&self, hierarchy: &Hierarchy, triangle: u32) -> Option<TrianglePositions> {
        Some(self.image(hierarchy, triangle)?.map(|point| self.position(hierarchy, point)))
    }
}

/// The source triangles that are not yet known to be within the tolerance, for each direction of the distance.
#[derive(Default)]
pub(super) struct Unverified {
    /// Part of each of these triangles may be far from the simplified mesh.
    pub(super) from_source: Vec<u32>,
    /// Part of the image of each of these triangles may be far from the source.
    pub(super) to_source: Vec<u32>,
}

impl Unverified {
    pub(super) fn all(hierarchy: &Hierarchy, state: &State) -> Self {
        Self { from_source: (0..hierarchy.source.triangles.len() as u32).collect(), to_source: state.remaining.clone() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.from_source.is_empty() && self.to_source.is_empty()
    }
}

pub(super) struct Checker {
    pub(super) tolerance: f32,
    /// This is built when a triangle first needs it. A dense mesh that stays well within its limit never does.
    source: Option<Source>,
}

struct Source {
    bvh: Bvh,
    /// This holds each triangle's slot in the BVH.
    slots: Vec<u32>,
}

impl Checker {
    pub(super) fn new() -> Self {
        Self { tolerance: 0.0, source: None }
    }

    /// Returns the triangles of `unverified` that cannot be shown to be within the tolerance.
    pub(super) fn check(&mut self, hierarchy: &Hierarchy, state: &State, unverified: Unverified) -> Unverified {
        let mut unverified = self.without_small_moves(hierarchy, state, unverified);
        if self.source.is_none() {
            self.verify_with_subsets(hierarchy, state, &mut unverified);
        }
        if unverified.is_empty() {
            return unverified;
        }
        let Unverified { mut from_source, mut to_source } = unverified;
        let tolerance = self.tolerance;
        let Source { bvh: source, slots } = self.source(hierarchy);
        // In the order of the Morton curve, each search starts near its result.
        from_source.sort_unstable_by_key(|&triangle| slots[triangle as usize]);
        to_source.sort_unstable_by_key(|&triangle| slots[triangle as usize]);
        // An image lies about where its source triangle did, so the same order serves both meshes.
        let images =
            source.triangles.iter().filter_map(|&(triangle, _)| Some((triangle, state.corners(hierarchy, triangle)?)));
        let simplified = Bvh::new(if from_source.is_empty() { Vec::new() } else { images.collect() });
        Unverified {
            from_source: failing(&simplified, tolerance, &from_source, &|triangle| {
                Some(source_corners(hierarchy, triangle))
            }),
            to_source: failing(source, tolerance, &to_source, &|triangle| state.corners(hierarchy, triangle)),
        }
    }

    /// Verifies the triangles that are within the tolerance of a subset of the other mesh, and therefore of that mesh.
    fn verify_with_subsets(&self, hierarchy: &Hierarchy, state: &State, unverified: &mut Unverified) {
        let count = hierarchy.source.triangles.len();
        let source = |triangle: u32| Some(source_corners(hierarchy, triangle));
        let image = |triangle: u32| state.corners(hierarchy, triangle);
        let max_count = count / SAMPLE_GAIN;
        if !unverified.to_source.is_empty() {
            let Some(sample) = sample::of(count, &source, self.tolerance, max_count) else { return };
            unverified.to_source = failing(&sample, self.tolerance, &unverified.to_source, &image);
        }
        // If a triangle is still unverified, the whole source is needed anyway.
        if unverified.to_source.is_empty() && !unverified.from_source.is_empty() {
            let remaining = |triangle: u32| image(state.remaining[triangle as usize]);
            let Some(sample) = sample::of(state.remaining.len(), &remaining, self.tolerance, max_count) else { return };
            unverified.from_source = failing(&sample, self.tolerance, &unverified.from_source, &source);
        }
    }

    /// Verifies the triangles whose corners moved so little that no search is needed.
    fn without_small_moves(&self, hierarchy: &Hierarchy, state: &State, unverified: Unverified) -> Unverified {
        let tolerance = self.tolerance * self.tolerance;
        let mut is_visible = vec![false; state.roots.len()];
        for image in state.remaining.iter().filter_map(|&triangle| state.image(hierarchy, triangle)) {
            let has_new_point = image.iter().any(|&point| !is_visible[point as usize]);
            if has_new_point && Face::of(&image.map(|point| state.position(hierarchy, point))).is_some() {
                image.iter().for_each(|&point| is_visible[point as usize] = true);
            }
        }
        // A triangle and its image are within the tolerance of each other if their corners are, and both have an area.
        let follows = |original: &TrianglePositions, image: &TrianglePositions, visible: &TrianglePositions| {
            original == image
                || (0..3).all(|i| original[i].distance_squared(image[i]) <= tolerance) && Face::of(visible).is_some()
        };
        let may_be_far_from_result = |&triangle: &u32| {
            let original = source_corners(hierarchy, triangle);
            let is_near_root = |point: u32| {
                let root = state.roots[point as usize];
                let is_near = |corner: &Vec3A| corner.distance_squared(state.position(hierarchy, root)) <= tolerance;
                is_visible.get(root as usize) == Some(&true) && original.iter().all(is_near)
            };
            !hierarchy.source.points_of(hierarchy.source.triangles[triangle as usize]).into_iter().any(is_near_root)
                && !state.corners(hierarchy, triangle).is_some_and(|image| follows(&original, &image, &image))
        };
        let may_be_far_from_source = |&triangle: &u32| {
            state.corners(hierarchy, triangle).is_some_and(|image| {
                let original = source_corners(hierarchy, triangle);
                !follows(&original, &image, &original)
            })
        };
        Unverified {
            from_source: filtered(&unverified.from_source, may_be_far_from_result),
            to_source: filtered(&unverified.to_source, may_be_far_from_source),
        }
    }

    /// Returns the triangles that `failed`, and those that the change from `old` to `new` may affect.
    pub(super) fn after_change(
        &mut self,
        hierarchy: &Hierarchy,
        [old, new]: [&State; 2],
        failed: Unverified,
    ) -> Unverified {
        let count = hierarchy.source.triangles.len();
        let Some(source) = &self.source else { return Unverified::all(hierarchy, new) };
        let changed = matching(count, |&triangle| old.corners(hierarchy, triangle) != new.corners(hierarchy, triangle));
        if changed.len() >= count / 4 {
            return Unverified::all(hierarchy, new);
        }
        let mut is_near = vec![false; count];
        failed.from_source.iter().for_each(|&triangle| is_near[triangle as usize] = true);
        let mut visits = 0;
        for corners in changed.iter().filter_map(|&triangle| old.corners(hierarchy, triangle)) {
            for triangle in source.bvh.near(&corners, self.tolerance * self.tolerance) {
                is_near[triangle as usize] = true;
                visits += 1;
            }
            // The boxes of long slivers overlap, and listing the contents of each would take quadratic time.
            if visits > 32 * count {
                is_near.fill(true);
                break;
            }
        }
        let mut to_source = [changed, failed.to_source].concat();
        to_source.sort_unstable();
        to_source.dedup();
        Unverified {
            from_source: (0..count as u32).filter(|&triangle| is_near[triangle as usize]).collect(),
            to_source,
        }
    }

    fn source(&mut self, hierarchy: &Hierarchy) -> &Source {
        self.source.get_or_insert_with(|| {
            let centre = |triangle: u32| source_corners(hierarchy, triangle).iter().sum::<Vec3A>().to_array();
            let centres: Vec<_> = (0..hierarchy.source.triangles.len() as u32).into_par_iter().map(centre).collect();
            let curve = order::points_spatially(&centres);
            let bvh = Bvh::new(
                curve.sources().par_iter().map(|&triangle| (triangle, source_corners(hierarchy, triangle))).collect(),
            );
            Source { bvh, slots: curve.into_table() }
        })
    }
}

#[inline]
pub(super) fn source_corners(hierarchy: &Hierarchy, triangle: u32) -> TrianglePositions {
    let source = &hierarchy.source;
    source.points_of(source.triangles[triangle as usize]).map(|point| source.position(point))
}

/// Returns the triangles of `unverified` whose `corners` cannot be shown to be within the tolerance of a mesh.
fn failing(
    mesh: &Bvh,
    tolerance: f32,
    unverified: &[u32],
    corners: &(dyn Fn(u32) -> Option<TrianglePositions> + Sync),
) -> Vec<u32> {
    let of_task = |task: &[u32]| {
        let mut cover = Cover::new(mesh, tolerance);
        Vec::from_iter(
            task.iter()
                .copied()
                .filter(|&triangle| corners(triangle).is_some_and(|positions| !cover.covers(&positions))),
        )
    };
    unverified.par_chunks(TASK_LEN).with_max_len(1).map(of_task).collect::<Vec<_>>().concat()
}

/// Returns the indices below `count` that pass a test.
fn matching(count: usize, test: impl Fn(&u32) -> bool + Sync) -> Vec<u32> {
    let process_chunk =
        |chunk: usize| Vec::from_iter((chunk * CHUNK..count).take(CHUNK).map(|i| i as u32).filter(&test));
    (0..count.div_ceil(CHUNK)).into_par_iter().map(process_chunk).collect::<Vec<_>>().concat()
}

fn filtered(items: &[u32], test: impl Fn(&u32) -> bool + Sync) -> Vec<u32> {
    items
        .par_chunks(CHUNK)
        .map(|chunk| Vec::from_iter(chunk.iter().copied().filter(&test)))
        .collect::<Vec<_>>()
        .concat()
}
