//! Moves the remaining vertices to where they fit the source best.

use glam::Vec3A;

use super::bound::Bound;
use super::collapse_distance::keeps_orientation;
use super::metric::Metric;
use super::surface::{SIDE, Surface, lanes};
use super::{Moved, VertexFlags, Vertices};
use crate::groups::Groups;
use crate::quadric::Quadric;
use crate::unfused::Unfused;

/// This regularization holds a point in the directions in which its surface is flat.
const REGULARIZATION: f32 = 0.003;
/// A seam that shifts gives a strip the wrong attributes, so its points move only if the error falls to this ratio.
const SEAM_GAIN: f32 = 0.5;

pub(super) fn moved(
    surface: &Surface,
    metric: &Metric,
    bound: Option<&mut Bound>,
    source: &Vertices,
    scale: f32,
) -> Moved {
    let wedges = surface.used_wedges();
    let mut offsets = offsets(surface, metric, &wedges);
    if let Some(bound) = bound {
        bound.restrict_offsets(surface, &mut offsets);
    }

    let lanes = lanes(source.weights);
    let mut moved = Moved::default();
    for &wedge in wedges.values() {
        let point = surface.points[wedge as usize] as usize;
        let vertex = surface.vertices[wedge as usize];
        if surface.flags[point].has(VertexFlags::LOCK) {
            continue;
        }
        let old = Vec3A::from(source.positions.get(vertex));
        let start = moved.attributes.len();
        moved.vertices.push(vertex);
        moved
            .positions
            .push(Some(old + offsets[point] * (scale / SIDE)).filter(|new| new.is_finite()).unwrap_or(old).into());
        moved.attributes.extend(source.attributes(vertex).iter().copied().map(f32::from_ne_bytes));
        if lanes.is_empty() {
            continue;
        }
        let changes = metric.wedge(surface, wedge).changes(offsets[point]);
        for (&lane, change) in lanes.iter().zip(changes).filter(|(_, change)| change.is_finite()) {
            moved.attributes[start + lane] += change / source.weights[lane];
        }
    }
    moved
}

/// Returns the offset of each point. Points move one after another, so that no triangle flips.
fn offsets(surface: &Surface, metric: &Metric, wedges: &Groups) -> Vec<Vec3A> {
    let count = surface.positions.len();
    let corners = surface.triangles.iter().map(|&triangle| surface.points_of(triangle));
    let opposite_edges = Groups::new(corners.flat_map(|[a, b, c]| [(a, [b, c]), (b, [c, a]), (c, [a, b])]), count);
    let mut offsets = vec![Vec3A::ZERO; count];
    for point in (0..count as u32).filter(|&point| !opposite_edges[point].is_empty()) {
        if surface.flags[point as usize].has(VertexFlags::LOCK) {
            continue;
        }
        let distance = metric.distance(point);
        let is_worthwhile =
            |&offset: &Vec3A| wedges[point].len() == 1 || distance.at(offset) <= SEAM_GAIN * distance.at(Vec3A::ZERO);
        let Some(offset) = (distance + Quadric::point(REGULARIZATION)).minimum().filter(is_worthwhile) else {
            continue;
        };
        let origin = surface.position(point);
        let flips_nothing = |offset: &Vec3A| {
            opposite_edges[point].iter().all(|edge| {
                let [a, b] = edge.map(|end| surface.position(end) - origin);
                let [new_a, new_b] = [a + offsets[edge[0] as usize] - offset, b + offsets[edge[1] as usize] - offset];
                keeps_orientation(a.unfused_cross(b), new_a.unfused_cross(new_b))
            })
        };
        offsets[point as usize] = [offset, offset / 2.0].into_iter().find(flips_nothing).unwrap_or_default();
    }
    offsets
}
