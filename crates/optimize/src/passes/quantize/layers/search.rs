//! Tests a triangle against all geometry that is drawn near it.

use glam::{DAffine3, DVec3, Vec3A};
use gltfpack_document::{Document, Hierarchy, Id, Mesh};
use rayon::prelude::*;

use super::clearance::{Probe, Proximity, SAFE_GAP_IN_STEPS, padded_bounds};
use super::surface::{Element, Surface};
use crate::analysis;
use crate::support::{Aabb, Bounds, Bvh};

/// Beyond this many instances, only the first of each mesh is searched.
const MAX_INSTANCES: usize = 1 << 15;
/// The search for one triangle may visit the first number of BVH nodes, or the second once the allowance is spent.
const SEARCH_BUDGETS: [usize; 2] = [2048, 32];
/// All searches together may compare the first number of triangles, plus the second for each search.
const ALLOWANCE: [i64; 2] = [1 << 24, 64];
/// The allowance is checked after this many searches.
const BATCH_LEN: usize = 2048;
/// A connected component is tested against itself only in a primitive of at most this many triangles. In a larger one,
/// such as a scan, the test would be slow and find only noise.
pub(super) const MAX_SELF_TEST_TRIANGLES: usize = 1 << 16;

/// One triangle of one mesh instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct InstanceElement {
    pub(super) instance: usize,
    pub(super) element: Element,
}

/// A triangle in or next to an overlap, with the finer step that it needs, if any.
pub(super) struct Hit {
    pub(super) drawn: InstanceElement,
    pub(super) step: Option<DVec3>,
}

/// A mesh with one of the transforms that it is drawn with.
pub(super) struct Instance {
    pub(super) mesh: Id<Mesh>,
    pub(super) is_first: bool,
    /// The world transform, which is zero for a mesh that no scene draws.
    to_world: DAffine3,
}

impl Instance {
    pub(super) fn all(document: &Document) -> Vec<Self> {
        let hierarchy = Hierarchy::new(&document.nodes);
        let world = hierarchy.world_matrices(&document.nodes);
        let shown = analysis::shown(document, &hierarchy);
        let mut is_drawn = vec![false; document.meshes.len()];
        let mut instances = Vec::new();
        for (id, node) in document.nodes.entries().filter(|(id, _)| shown[id.index()]) {
            let Some(mesh) = node.mesh.filter(|mesh| instances.len() < MAX_INSTANCES || !is_drawn[mesh.index()]) else {
                continue;
            };
            analysis::for_each_copy(document, id, &world, |matrix| {
                let is_first = !is_drawn[mesh.index()];
                if (is_first || instances.len() < MAX_INSTANCES)
                    && matrix.is_finite()
                    && matrix.determinant().is_normal()
                {
                    instances.push(Self { mesh, to_world: DAffine3::from_mat4(matrix), is_first });
                    is_drawn[mesh.index()] = true;
                }
            });
        }
        // A level of detail or a hidden mesh has no position relative to the others, but it can still overlap itself.
        let unplaced = document.meshes.ids().filter(|mesh| !is_drawn[mesh.index()]);
        instances.extend(unplaced.map(|mesh| Self { mesh, to_world: DAffine3::ZERO, is_first: true }));
        instances
    }

    fn is_placed(&self) -> bool {
        self.to_world != DAffine3::ZERO
    }
}

pub(super) struct Search<'a> {
    instances: &'a [Instance],
    surfaces: &'a [Surface<'a>],
    /// The BVH of the instances. It is relative to `origin`, since `f32` is too coarse for a georeferenced scene.
    bvh: Bvh<usize>,
    origin: DVec3,
    /// This many more triangles may be compared. It runs out only where thousands of them lie in one place.
    allowance: i64,
}

impl<'a> Search<'a> {
    pub(super) fn new(instances: &'a [Instance], surfaces: &'a [Surface], bounds: &[Bounds]) -> Self {
        let in_world = |instance: &Instance| {
            let Bounds { min, max } = bounds[instance.mesh.index()];
            let margin = SAFE_GAP_IN_STEPS * surfaces[instance.mesh.index()].precision();
            Bounds { min: min - margin, max: max + margin }.transformed(&instance.to_world.into())
        };
        let placed = instances.par_iter().enumerate().filter(|(_, instance)| instance.is_placed());
        let boxes: Vec<(Bounds, usize)> = placed.map(|(index, instance)| (in_world(instance), index)).collect();
        let origin = boxes.iter().map(|&(bounds, _)| bounds).collect::<Bounds>().centre();
        let entry = |(Bounds { min, max }, index)| {
            (Aabb { min: (min - origin).as_vec3a(), max: (max - origin).as_vec3a() }, index)
        };
        Self {
            instances,
            surfaces,
            bvh: Bvh::new(&Vec::from_iter(boxes.into_iter().map(entry))),
            origin,
            allowance: ALLOWANCE[0],
        }
    }

    /// Visits the hits of each triangle of `pending`.
    pub(super) fn near_any(&mut self, pending: &[InstanceElement], mut visit: impl FnMut(Hit)) {
        for batch in pending.chunks(BATCH_LEN) {
            let budget = SEARCH_BUDGETS[usize::from(self.allowance < 0)];
            let results: Vec<_> = batch.par_iter().with_min_len(64).map(|&drawn| self.near(drawn, budget)).collect();
            for (hits, compared) in results {
                hits.into_iter().for_each(&mut visit);
                self.allowance += ALLOWANCE[1] - compared;
            }
        }
    }

    /// Returns the triangles that lie close to `drawn`, and the number that were compared with it. If there are any, the
    /// result includes `drawn` and its neighbours.
    fn near(&self, drawn: InstanceElement, budget: usize) -> (Vec<Hit>, i64) {
        let source = &self.instances[drawn.instance];
        let mut hits = Vec::new();
        let mut source_step = None;
        let mut compared = 0;
        let mut test = |instance: usize, to_other: DAffine3| {
            compared += self.visit_close(drawn, instance, &to_other, budget, |element, Proximity { steps }| {
                source_step = source_step.into_iter().chain(steps[0]).reduce(DVec3::min);
                hits.push(Hit { drawn: InstanceElement { instance, element }, step: steps[1] });
            });
        };
        if source.is_first {
            test(drawn.instance, DAffine3::IDENTITY);
        }
        if source.is_placed() && self.instances.len() > 1 {
            let surface = &self.surfaces[source.mesh.index()];
            let in_world = |corner: Vec3A| source.to_world.transform_point3(corner.as_dvec3()) - self.origin;
            let margin = SAFE_GAP_IN_STEPS * surface.precision() * analysis::largest_scale(&source.to_world.into());
            let query = padded_bounds(surface.corners(drawn.element).map(in_world), margin);
            self.bvh.visit_overlapping(&query, budget / 8, |instance| {
                if instance != drawn.instance {
                    test(instance, self.instances[instance].to_world.inverse() * source.to_world);
                }
            });
        }
        if !hits.is_empty() {
            hits.push(Hit { drawn, step: source_step });
            self.surfaces[source.mesh.index()].visit_neighbours(drawn.element, budget, |element| {
                compared += 1;
                hits.push(Hit { drawn: InstanceElement { element, ..drawn }, step: None });
            });
        }
        (hits, compared)
    }

    /// Visits the triangles of one instance that lie close to `drawn`, and returns the number that were compared with it.
    fn visit_close(
        &self,
        drawn: InstanceElement,
        instance: usize,
        to_instance: &DAffine3,
        budget: usize,
        mut visit: impl FnMut(Element, Proximity),
    ) -> i64 {
        let [surface, target] =
            [drawn.instance, instance].map(|index| &self.surfaces[self.instances[index].mesh.index()]);
        let Some(probe) = Probe::new(surface, drawn.element, to_instance) else { return 0 };
        let list = &surface.lists[drawn.element.primitive as usize];
        let vertices = list.triangles[drawn.element.index as usize];
        let mut compared = 0;
        target.visit_near(&probe.bounds(target), budget, |element, corners| {
            compared += 1;
            let is_same_primitive = instance == drawn.instance && element.primitive == drawn.element.primitive;
            let other_vertices = is_same_primitive.then(|| list.triangles[element.index as usize]);
            let is_same_component =
                |others: [u32; 3]| list.components.of_vertex(others[0]) == list.components.of_vertex(vertices[0]);
            let is_adjacent =
                || other_vertices.is_some_and(|others| others.iter().any(|vertex| vertices.contains(vertex)));
            if !(list.triangles.len() > MAX_SELF_TEST_TRIANGLES && other_vertices.is_some_and(is_same_component))
                && probe.may_lie_over(corners, is_adjacent)
                && let Some(proximity) = probe.proximity(&target.triangle(element), target)
            {
                visit(element, proximity);
            }
        });
        compared
    }
}
