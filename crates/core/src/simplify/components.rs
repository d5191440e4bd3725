//! The connected components of a surface, and their sizes.

use glam::Vec3A;

use super::metric::Metric;
use super::surface::{SIDE, Surface};
use super::{Limit, VertexFlags};
use crate::bounding_cube::BoundingCube;
use crate::groups::Groups;
use crate::mesh::{self, Triangle};
use crate::{Index, Vectors, index, weld};

/// Removes the connected components whose radius is within `limit`, and changes nothing else.
///
/// ```
/// use gltfpack_core::simplify::{self, Limit};
///
/// let positions = [1.0, 0.001].map(|size| [[size, 0.0, 0.0], [0.0, size, 0.0], [0.0, 0.0, size]]).concat();
/// assert_eq!(simplify::prune(&[0u32, 1, 2, 3, 4, 5], &positions, Limit::Relative(0.01)), [0, 1, 2]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn prune<'a, I: Index>(indices: &[I], positions: impl Into<Vectors<'a, 3>>, limit: Limit) -> Vec<I> {
    index::narrow(large_components(mesh::triangles(&index::widen(indices)), positions.into(), limit))
}

fn large_components(triangles: &[Triangle], positions: Vectors<3>, limit: Limit) -> Vec<u32> {
    let cube = BoundingCube::around(positions);
    let points: Vec<Vec3A> = positions.iter().map(|position| cube.locate(position, SIDE)).collect();
    let (labels, list) = measure(weld::leaders_by_position(positions), triangles.iter().copied(), &points);
    let limit = (Limit::relative(Some(limit), cube.side) * SIDE).powi(2);
    let mut kept = triangles.to_vec();
    kept.retain(|triangle| list[labels[triangle[0] as usize] as usize].error > limit);
    kept.into_flattened()
}

pub(super) struct Components {
    pub(super) list: Vec<Component>,
    /// This lists the triangles of each component.
    pub(super) triangles: Groups,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Component {
    /// The error of removing a component is its squared radius around the centre of its bounding box.
    pub(super) error: f32,
    /// This is its [`Metric::error_factor`], with the importance of its most important point.
    pub(super) importance: f32,
    pub(super) is_locked: bool,
}

impl Components {
    pub(super) fn of(surface: &Surface, metric: &Metric) -> Self {
        let triangles = surface.triangles.iter().map(|&triangle| surface.points_of(triangle));
        let (labels, mut list) = measure((0..surface.positions.len() as u32).collect(), triangles, &surface.positions);
        let mut areas = vec![0.0; list.len()];
        for ((flags, &label), point) in surface.flags.iter().zip(&labels).zip(0..) {
            areas[label as usize] += metric.regions[point as usize].area();
            let component = &mut list[label as usize];
            component.importance = component.importance.max(metric.squared_importance(point));
            component.is_locked |= flags.has(VertexFlags::LOCK | VertexFlags::SHARED | VertexFlags::UNDONE);
        }
        for (component, area) in list.iter_mut().zip(areas).filter(|_| !surface.importance.is_empty()) {
            component.importance *= f32::sqrt(area);
        }
        let owners = surface.triangles.iter().map(|triangle| labels[surface.points[triangle[0] as usize] as usize]);
        Self { triangles: Groups::new(owners.zip(0..), list.len()), list }
    }
}

/// Returns the component of each point, and the components. In `parents`, each point refers to itself or to a lower
/// point that it is already joined to.
fn measure(
    mut parents: Vec<u32>,
    triangles: impl Iterator<Item = Triangle>,
    points: &[Vec3A],
) -> (Vec<u32>, Vec<Component>) {
    for triangle in triangles {
        let roots = triangle.map(|point| root(&mut parents, point));
        roots.iter().for_each(|&root| parents[root as usize] = roots[0].min(roots[1]).min(roots[2]));
    }
    let mut labels = parents;
    let mut boxes = Vec::<[Vec3A; 2]>::new();
    for (point, &position) in points.iter().enumerate() {
        if labels[point] as usize == point {
            labels[point] = boxes.len() as u32;
            boxes.push([position; 2]);
        } else {
            labels[point] = labels[labels[point] as usize];
        }
        let [low, high] = &mut boxes[labels[point] as usize];
        *low = low.min(position);
        *high = high.max(position);
    }
    let mut list = vec![Component::default(); boxes.len()];
    for (position, &label) in points.iter().zip(&labels) {
        let component = &mut list[label as usize];
        let [low, high] = boxes[label as usize];
        component.error = component.error.max(position.distance_squared(low.midpoint(high)));
    }
    (labels, list)
}

fn root(parents: &mut [u32], mut point: u32) -> u32 {
    while parents[point as usize] != point {
        parents[point as usize] = parents[parents[point as usize] as usize];
        point = parents[point as usize];
    }
    point
}
