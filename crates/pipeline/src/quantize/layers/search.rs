//! Testing a sample against all that is drawn near it.

use glam::{DAffine3, DVec3};
use gltfpack_document::{Document, Hierarchy, Id, Mesh};

use super::clearance::{Probe, REACH_IN_STEPS};
use super::samples::Sample;
use super::surface::{Surface, Triangle};
use crate::scene;
use crate::support::{Aabb, Bounds, Bvh};

/// Beyond this many copies, only the first of each mesh is searched.
const MAX_COPIES: usize = 1 << 17;
/// The nodes of a hierarchy that one sample may enter.
const SEARCH_BUDGET: usize = 256;

/// A triangle that needs a finer step.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub(super) mesh: Id<Mesh>,
    pub(super) primitive: usize,
    pub(super) triangle: u32,
    pub(super) step: f64,
}

/// A mesh at one of the places where it is drawn.
pub(super) struct Instance {
    pub(super) mesh: Id<Mesh>,
    pub(super) is_first: bool,
    /// It is zero for a mesh that no scene draws.
    to_world: DAffine3,
}

impl Instance {
    pub(super) fn all(document: &Document) -> Vec<Self> {
        let hierarchy = Hierarchy::new(&document.nodes);
        let world = hierarchy.world_matrices(&document.nodes);
        let shown = scene::shown(document, &hierarchy);
        let mut is_drawn = vec![false; document.meshes.len()];
        let mut instances = Vec::new();
        for (id, node) in document.nodes.entries().filter(|(id, _)| shown[id.index()]) {
            let Some(mesh) = node.mesh.filter(|mesh| instances.len() < MAX_COPIES || !is_drawn[mesh.index()]) else {
                continue;
            };
            scene::for_each_copy(document, id, &world, |matrix| {
                let is_first = !is_drawn[mesh.index()];
                if (is_first || instances.len() < MAX_COPIES) && matrix.is_finite() && matrix.determinant().is_normal()
                {
                    instances.push(Self { mesh, to_world: DAffine3::from_mat4(matrix), is_first });
                    is_drawn[mesh.index()] = true;
                }
            });
        }
        // A level of detail or a hidden mesh has no place among the others, but it has layers of its own.
        let unplaced = document.meshes.ids().filter(|mesh| !is_drawn[mesh.index()]);
        instances.extend(unplaced.map(|mesh| Self { mesh, to_world: DAffine3::ZERO, is_first: true }));
        instances
    }

    fn is_placed(&self) -> bool {
        self.to_world != DAffine3::ZERO
    }
}

pub(super) struct Search<'a> {
    pub(super) instances: &'a [Instance],
    pub(super) surfaces: &'a [Surface<'a>],
    /// The hierarchy of the instances, relative to `origin`, since floats could not hold a georeferenced scene.
    hierarchy: Bvh<usize>,
    origin: DVec3,
}

impl<'a> Search<'a> {
    pub(super) fn new(instances: &'a [Instance], surfaces: &'a [Surface], bounds: &[Bounds]) -> Self {
        let in_world = |instance: &Instance| {
            let Bounds { min, max } = bounds[instance.mesh.index()];
            let reach = REACH_IN_STEPS * surfaces[instance.mesh.index()].precision();
            Bounds { min: min - reach, max: max + reach }.transformed(&instance.to_world.into())
        };
        let placed = || instances.iter().enumerate().filter(|(_, instance)| instance.is_placed());
        let origin = placed().map(|(_, instance)| in_world(instance)).collect::<Bounds>().centre();
        let entry = |(index, instance)| {
            let Bounds { min, max } = in_world(instance);
            (Aabb { min: (min - origin).as_vec3a(), max: (max - origin).as_vec3a() }, index)
        };
        Self { instances, surfaces, hierarchy: Bvh::new(&Vec::from_iter(placed().map(entry))), origin }
    }

    /// Tests a sample of the instance at `index`.
    pub(super) fn conflicts_at(&self, index: usize, sample: &Sample) -> Vec<Conflict> {
        let own = &self.instances[index];
        let surface = &self.surfaces[own.mesh.index()];
        let mut conflicts = Vec::new();
        let mut test = |other: &Instance, to_other: DAffine3, is_same: bool| {
            let target = &self.surfaces[other.mesh.index()];
            let Some(probe) = Probe::new(surface, sample, &to_other) else { return };
            target.visit_near(&probe.bounds(target), SEARCH_BUDGET, |triangle| {
                if is_same && (triangle.primitive, triangle.part) == (probe.triangle.primitive, probe.triangle.part) {
                    return;
                }
                let Some(steps) = probe.steps_to_stay_apart(&triangle, target) else { return };
                let pair = [(own.mesh, &probe.triangle), (other.mesh, &triangle)];
                for ((mesh, &Triangle { primitive, index, .. }), step) in pair.into_iter().zip(steps) {
                    conflicts.extend(step.map(|step| Conflict { mesh, primitive, triangle: index, step }));
                }
            });
        };
        if own.is_first {
            test(own, DAffine3::IDENTITY, true);
        }
        if own.is_placed() && self.instances.len() > 1 {
            let point = (own.to_world.transform_point3(sample.point) - self.origin).as_vec3a();
            let reach = REACH_IN_STEPS * surface.precision() * scene::largest_scale(&own.to_world.into());
            let query = Aabb::at(point).padded(reach as f32 + point.abs().max_element() * 2.0 * f32::EPSILON);
            self.hierarchy.visit_overlapping(&query, SEARCH_BUDGET, |found| {
                let other = &self.instances[found];
                if found != index {
                    test(other, other.to_world.inverse() * own.to_world, false);
                }
            });
        }
        conflicts
    }
}
