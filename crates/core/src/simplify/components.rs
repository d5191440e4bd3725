//! The connected pieces of a surface, and how far each reaches.

use glam::Vec3A;

use super::surface::{SIDE, Surface};
use super::{Limit, VertexFlags};
use crate::groups::Groups;
use crate::mesh::{self, Cube, Triangle};
use crate::{Index, Vectors, index, weld};

/// Removes the connected pieces whose radius is within `limit`, and changes nothing else.
///
/// ```
/// use gltfpack_core::simplify::{self, Limit};
///
/// let positions = [1.0, 0.001].map(|size| [[size, 0.0, 0.0], [0.0, size, 0.0], [0.0, 0.0, size]]).concat();
/// assert_eq!(simplify::prune(&[0u32, 1, 2, 3, 4, 5], &positions, Limit::Relative(0.01)), [0, 1, 2]);
/// ```
///
/// # Panics
/// If `indices` is not a triangle list over `positions`.
pub fn prune<'a, I: Index>(indices: &[I], positions: impl Into<Vectors<'a, 3>>, limit: Limit) -> Vec<I> {
    index::narrow(large_pieces(mesh::triangles(&index::widen(indices)), positions.into(), limit))
}

fn large_pieces(triangles: &[Triangle], positions: Vectors<3>, limit: Limit) -> Vec<u32> {
    let cube = Cube::around(positions);
    let points: Vec<Vec3A> = positions.iter().map(|position| cube.locate(position, SIDE)).collect();
    let (numbers, all) = measure(weld::leaders_by_position(positions), triangles.iter().copied(), &points);
    let limit = (Limit::relative(Some(limit), cube.side) * SIDE).powi(2);
    let mut kept = triangles.to_vec();
    kept.retain(|triangle| all[numbers[triangle[0] as usize] as usize].error > limit);
    kept.into_flattened()
}

pub(super) struct Components {
    pub(super) all: Vec<Component>,
    /// The triangles of each, by number.
    pub(super) triangles: Groups,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Component {
    /// Of removing it: its squared radius around the middle of its box.
    pub(super) error: f32,
    pub(super) is_locked: bool,
}

impl Components {
    pub(super) fn of(surface: &Surface) -> Self {
        let triangles = surface.triangles.iter().map(|&triangle| surface.points_of(triangle));
        let (numbers, mut all) = measure((0..surface.positions.len() as u32).collect(), triangles, &surface.positions);
        for (flags, &number) in surface.flags.iter().zip(&numbers) {
            all[number as usize].is_locked |= flags.has(VertexFlags::LOCK | VertexFlags::SHARED | VertexFlags::HELD);
        }
        let owners = surface.triangles.iter().map(|triangle| numbers[surface.points[triangle[0] as usize] as usize]);
        Self { triangles: Groups::new(owners.zip(0..), all.len()), all }
    }
}

/// The number of each point's component, and those. In `parents`, each point leads to itself or to a lower one that it
/// is joined to from the start.
fn measure(
    mut parents: Vec<u32>,
    triangles: impl Iterator<Item = Triangle>,
    points: &[Vec3A],
) -> (Vec<u32>, Vec<Component>) {
    for triangle in triangles {
        let roots = triangle.map(|point| root(&mut parents, point));
        roots.iter().for_each(|&root| parents[root as usize] = roots[0].min(roots[1]).min(roots[2]));
    }
    let mut numbers = parents;
    let mut boxes = Vec::<[Vec3A; 2]>::new();
    for (point, &position) in points.iter().enumerate() {
        if numbers[point] as usize == point {
            numbers[point] = boxes.len() as u32;
            boxes.push([position; 2]);
        } else {
            numbers[point] = numbers[numbers[point] as usize];
        }
        let [low, high] = &mut boxes[numbers[point] as usize];
        *low = low.min(position);
        *high = high.max(position);
    }
    let mut all = vec![Component::default(); boxes.len()];
    for (position, &number) in points.iter().zip(&numbers) {
        let own = &mut all[number as usize];
        let [low, high] = boxes[number as usize];
        own.error = own.error.max(position.distance_squared(low.midpoint(high)));
    }
    (numbers, all)
}

fn root(parents: &mut [u32], mut point: u32) -> u32 {
    while parents[point as usize] != point {
        parents[point as usize] = parents[parents[point as usize] as usize];
        point = parents[point as usize];
    }
    point
}
