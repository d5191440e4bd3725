//! Finds the quantization step that each connected component of a primitive needs to keep its shape.

use glam::Vec3;
use gltfpack_core::weld;
use gltfpack_document::{Geometry, Mode, Stream};

use super::components::Components;
use crate::analysis;
use crate::support::Bounds;

/// A primitive with fewer steps than this across its extent is visibly coarse.
const STEPS_PER_PRIMITIVE: f64 = 64.0;
/// A connected component needs this many steps across it. Simple ones need fewer: see [`ComponentSize::coarsest_step`].
const STEPS_PER_COMPONENT: f64 = 16.0;
/// A component smaller than this ratio of its primitive is rounding noise from the exporter.
const NOISE: f64 = 1e-6;

/// Returns the largest step that leaves every connected component of a primitive recognizable. A result of `step` or
/// more means only that `step` is fine enough.
pub(super) fn coarsest_step(geometry: &Geometry, components: &Components, bounds: &Bounds, step: f64) -> f64 {
    // A primitive that is a single point at rest may get its shape from a morph target.
    let size = if bounds.extent() > 0.0 { bounds.extent() } else { analysis::morph_bounds(geometry).extent() };
    let primitive_step = if size > 0.0 { size / STEPS_PER_PRIMITIVE } else { f64::INFINITY };
    let triangles = Components::elements(geometry);
    let Some(positions) = geometry
        .positions()
        .filter(|_| geometry.mode == Mode::Triangles && !triangles.is_empty())
        .map(Stream::vectors::<3>)
    else {
        return primitive_step;
    };
    let finest = |components: &Components| {
        let measured = measure(components, &triangles, &positions, step).into_iter();
        measured.filter_map(|component| component.coarsest_step(bounds.extent() * NOISE)).fold(primitive_step, f64::min)
    };
    if finest(components) >= step {
        return step;
    }
    // A small component may be part of a large one that a seam cuts off. Welding finds that out, but it is slower.
    let welded = weld::by_position(&positions);
    let first_at_position = welded.apply_to_vertices(&Vec::from_iter(0..positions.len() as u32));
    finest(
        &components.joined(
            (0..).zip(welded.table()).map(|(vertex, &position)| [vertex, first_at_position[position as usize]]),
        ),
    )
}

#[derive(Clone)]
struct ComponentSize {
    min: Vec3,
    max: Vec3,
    /// The area and the triangle count are accumulated only until the component is known to be large enough.
    area: f64,
    triangles: u32,
}

impl ComponentSize {
    fn length(&self) -> f64 {
        (self.max - self.min).max_element().into()
    }

    /// Returns the largest step for this component. Area divided by length is the girth of a thin pole in any
    /// orientation, and about the size of any other shape.
    fn coarsest_step(&self, noise: f64) -> Option<f64> {
        let size = self.length().min(self.area / self.length());
        (self.area > 0.0 && size > noise).then(|| size / f64::from(self.triangles).sqrt().min(STEPS_PER_COMPONENT))
    }
}

fn measure(connected: &Components, triangles: &[[u32; 3]], positions: &[[f32; 3]], step: f64) -> Vec<ComponentSize> {
    let count = connected.count();
    let mut components =
        vec![ComponentSize { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY, area: 0.0, triangles: 0 }; count];
    for (index, run) in connected.runs(positions) {
        let component = &mut components[index as usize];
        let Bounds { min, max } = Bounds::of(run);
        component.min = component.min.min(min.as_vec3());
        component.max = component.max.max(max.as_vec3());
    }
    let sufficient_area: Vec<f64> =
        components.iter().map(|component| component.length() * step * STEPS_PER_COMPONENT).collect();
    let mut too_small = count;
    for triangle in triangles {
        let index = connected.of_vertex(triangle[0]) as usize;
        if components[index].area <= sufficient_area[index] {
            let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]).as_dvec3());
            components[index].area += (b - a).cross(c - a).length() / 2.0;
            components[index].triangles += 1;
            too_small -= usize::from(components[index].area > sufficient_area[index]);
            if too_small == 0 {
                break;
            }
        }
    }
    components
}
