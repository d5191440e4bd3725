//! Testing a triangle against all that is drawn near it.

use glam::{DAffine3, DVec3, Vec3A};
use gltfpack_document::{Document, Hierarchy, Id, Mesh};
use rayon::prelude::*;

use super::clearance::{Probe, Proximity, REACH_IN_STEPS, around};
use super::surface::{Element, Surface};
use crate::analysis;
use crate::support::{Aabb, Bounds, Bvh};

/// Beyond this many copies, only the first of each mesh is searched.
const MAX_COPIES: usize = 1 << 15;
/// The nodes of a hierarchy that the search for one triangle may enter.
const SEARCH_BUDGET: usize = 2048;
/// A part is tested against itself only in a primitive of at most this many triangles. In a larger one, such as a scan,
/// that would take long and find only noise.
pub(super) const MAX_FOLDED_TRIANGLES: usize = 1 << 16;

/// A triangle of an instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Drawn {
    pub(super) instance: usize,
    pub(super) element: Element,
}

/// A triangle in or next to an overlap, with the finer step that it needs, if any.
pub(super) struct Finding {
    pub(super) drawn: Drawn,
    pub(super) step: Option<DVec3>,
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
        let shown = analysis::shown(document, &hierarchy);
        let mut is_drawn = vec![false; document.meshes.len()];
        let mut instances = Vec::new();
        for (id, node) in document.nodes.entries().filter(|(id, _)| shown[id.index()]) {
            let Some(mesh) = node.mesh.filter(|mesh| instances.len() < MAX_COPIES || !is_drawn[mesh.index()]) else {
                continue;
            };
            analysis::for_each_copy(document, id, &world, |matrix| {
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
    instances: &'a [Instance],
    surfaces: &'a [Surface<'a>],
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
        let placed = instances.par_iter().enumerate().filter(|(_, instance)| instance.is_placed());
        let boxes: Vec<(Bounds, usize)> = placed.map(|(index, instance)| (in_world(instance), index)).collect();
        let origin = boxes.iter().map(|&(bounds, _)| bounds).collect::<Bounds>().centre();
        let entry = |(Bounds { min, max }, index)| {
            (Aabb { min: (min - origin).as_vec3a(), max: (max - origin).as_vec3a() }, index)
        };
        Self { instances, surfaces, hierarchy: Bvh::new(&Vec::from_iter(boxes.into_iter().map(entry))), origin }
    }

    /// Returns the triangles that lie close to `drawn`. If there are any, it adds `drawn` itself and its neighbours.
    pub(super) fn near(&self, drawn: Drawn) -> Vec<Finding> {
        let own = &self.instances[drawn.instance];
        let mut findings = Vec::new();
        let mut own_step = None;
        let mut test = |instance: usize, to_other: DAffine3| {
            self.visit_close(drawn, instance, &to_other, |element, Proximity { steps }| {
                own_step = own_step.into_iter().chain(steps[0]).reduce(DVec3::min);
                findings.push(Finding { drawn: Drawn { instance, element }, step: steps[1] });
            });
        };
        if own.is_first {
            test(drawn.instance, DAffine3::IDENTITY);
        }
        if own.is_placed() && self.instances.len() > 1 {
            let surface = &self.surfaces[own.mesh.index()];
            let in_world = |corner: Vec3A| own.to_world.transform_point3(corner.as_dvec3()) - self.origin;
            let reach = REACH_IN_STEPS * surface.precision() * analysis::largest_scale(&own.to_world.into());
            let query = around(surface.corners(drawn.element).map(in_world), reach);
            self.hierarchy.visit_overlapping(&query, SEARCH_BUDGET / 8, |instance| {
                if instance != drawn.instance {
                    test(instance, self.instances[instance].to_world.inverse() * own.to_world);
                }
            });
        }
        if !findings.is_empty() {
            findings.push(Finding { drawn, step: own_step });
            self.surfaces[own.mesh.index()].visit_neighbours(drawn.element, SEARCH_BUDGET, |element| {
                findings.push(Finding { drawn: Drawn { element, ..drawn }, step: None });
            });
        }
        findings
    }

    /// Visits the triangles of one instance that lie close to `drawn`.
    fn visit_close(
        &self,
        drawn: Drawn,
        instance: usize,
        to_instance: &DAffine3,
        mut visit: impl FnMut(Element, Proximity),
    ) {
        let [surface, target] =
            [drawn.instance, instance].map(|index| &self.surfaces[self.instances[index].mesh.index()]);
        let Some(probe) = Probe::new(surface, drawn.element, to_instance) else { return };
        let list = &surface.lists[drawn.element.primitive as usize];
        let vertices = list.triangles[drawn.element.index as usize];
        target.visit_near(&probe.bounds(target), SEARCH_BUDGET, |element, corners| {
            let is_own = instance == drawn.instance && element.primitive == drawn.element.primitive;
            let own = is_own.then(|| list.triangles[element.index as usize]);
            let is_same_part = |others: [u32; 3]| list.parts.of_vertex(others[0]) == list.parts.of_vertex(vertices[0]);
            let is_adjacent = || own.is_some_and(|others| others.iter().any(|vertex| vertices.contains(vertex)));
            if !(list.triangles.len() > MAX_FOLDED_TRIANGLES && own.is_some_and(is_same_part))
                && probe.may_lie_over(corners, is_adjacent)
                && let Some(proximity) = probe.proximity(&target.triangle(element), target)
            {
                visit(element, proximity);
            }
        });
    }
}
