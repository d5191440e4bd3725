//! The connected pieces of a surface, and how far each reaches.

use glam::Vec3A;

use super::VertexFlags;
use super::surface::Surface;
use crate::groups::Groups;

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
        // Each point leads to a lower one of its component, or to itself.
        let mut parents: Vec<u32> = (0..surface.positions.len() as u32).collect();
        for &triangle in &surface.triangles {
            let roots = surface.points_of(triangle).map(|point| root(&mut parents, point));
            roots.iter().for_each(|&root| parents[root as usize] = roots[0].min(roots[1]).min(roots[2]));
        }
        let (mut numbers, mut boxes) = (parents, Vec::<[Vec3A; 2]>::new());
        for (point, &position) in surface.positions.iter().enumerate() {
            if numbers[point] as usize == point {
                numbers[point] = boxes.len() as u32;
                boxes.push([position; 2]);
            } else {
                numbers[point] = numbers[numbers[point] as usize];
            }
            let [low, high] = &mut boxes[numbers[point] as usize];
            (*low, *high) = (low.min(position), high.max(position));
        }
        let mut all = vec![Component::default(); boxes.len()];
        for ((position, flags), &number) in surface.positions.iter().zip(&surface.flags).zip(&numbers) {
            let (own, [low, high]) = (&mut all[number as usize], boxes[number as usize]);
            own.error = own.error.max(position.distance_squared(low.midpoint(high)));
            own.is_locked |= flags.has(VertexFlags::LOCK | VertexFlags::SHARED);
        }
        let owners = surface.triangles.iter().map(|triangle| numbers[surface.points[triangle[0] as usize] as usize]);
        Self { triangles: Groups::new(owners.zip(0..), all.len()), all }
    }
}

fn root(parents: &mut [u32], mut point: u32) -> u32 {
    while parents[point as usize] != point {
        parents[point as usize] = parents[parents[point as usize] as usize];
        point = parents[point as usize];
    }
    point
}
