//! How fine a grid a primitive needs for each of its parts to keep its shape.

use glam::Vec3;
use gltfpack_core::weld;
use gltfpack_document::{Geometry, Mode, Stream};

use super::parts::Parts;
use crate::analysis;
use crate::support::Bounds;

/// A primitive with fewer steps than this across it is visibly coarse.
const STEPS_PER_PRIMITIVE: f64 = 64.0;
/// The same for one of several parts. Simple parts need fewer: see [`Part::coarsest_step`].
const STEPS_PER_PART: f64 = 16.0;
/// A part that is this much smaller than its primitive is rounding noise of the exporter.
const NOISE: f64 = 1e-6;

/// The largest step that leaves every connected part of a primitive recognizable. Any answer from `step` up only
/// says that `step` is fine enough.
pub(super) fn coarsest_step(geometry: &Geometry, parts: &Parts, bounds: &Bounds, step: f64) -> f64 {
    // A primitive that is a point at rest may have its shape in a morph target.
    let size = if bounds.extent() > 0.0 { bounds.extent() } else { analysis::morph_bounds(geometry).extent() };
    let whole = if size > 0.0 { size / STEPS_PER_PRIMITIVE } else { f64::INFINITY };
    let triangles = Parts::elements(geometry);
    let Some(positions) = geometry
        .positions()
        .filter(|_| geometry.mode == Mode::Triangles && !triangles.is_empty())
        .map(Stream::vectors::<3>)
    else {
        return whole;
    };
    let finest = |parts: &Parts| {
        let measured = measure(parts, &triangles, &positions, step).into_iter();
        measured.filter_map(|part| part.coarsest_step(bounds.extent() * NOISE)).fold(whole, f64::min)
    };
    if finest(parts) >= step {
        return step;
    }
    // What looks like a small part may be a piece of a large one, cut off by a seam. That is dearer to find out.
    let places = weld::by_position(&positions);
    let first_at_place = places.apply_to_vertices(&Vec::from_iter(0..positions.len() as u32));
    finest(&parts.joined((0..).zip(places.table()).map(|(vertex, &place)| [vertex, first_at_place[place as usize]])))
}

#[derive(Clone)]
struct Part {
    min: Vec3,
    max: Vec3,
    /// These two are summed only until the part is known to be large enough.
    area: f64,
    triangles: u32,
}

impl Part {
    fn length(&self) -> f64 {
        (self.max - self.min).max_element().into()
    }

    /// Area over length is the girth of a pole however it is turned, and about the size of anything else.
    fn coarsest_step(&self, noise: f64) -> Option<f64> {
        let size = self.length().min(self.area / self.length());
        (self.area > 0.0 && size > noise).then(|| size / f64::from(self.triangles).sqrt().min(STEPS_PER_PART))
    }
}

fn measure(connected: &Parts, triangles: &[[u32; 3]], positions: &[[f32; 3]], step: f64) -> Vec<Part> {
    let count = connected.count();
    let mut parts = vec![Part { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY, area: 0.0, triangles: 0 }; count];
    for (number, own) in connected.runs(positions) {
        let part = &mut parts[number as usize];
        let Bounds { min, max } = Bounds::of(own);
        (part.min, part.max) = (part.min.min(min.as_vec3()), part.max.max(max.as_vec3()));
    }
    let enough: Vec<f64> = parts.iter().map(|part| part.length() * step * STEPS_PER_PART).collect();
    let mut too_small = count;
    for triangle in triangles {
        let number = connected.of_vertex(triangle[0]) as usize;
        if parts[number].area <= enough[number] {
            let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]).as_dvec3());
            parts[number].area += (b - a).cross(c - a).length() / 2.0;
            parts[number].triangles += 1;
            too_small -= usize::from(parts[number].area > enough[number]);
            if too_small == 0 {
                break;
            }
        }
    }
    parts
}
