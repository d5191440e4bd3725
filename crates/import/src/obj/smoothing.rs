//! Normals for the faces that have none.
//!
//! The faces of one smoothing group share a normal wherever they share a vertex, across objects and materials. Each
//! face counts by its angle at the vertex, so the result does not depend on how a surface is divided into polygons.

use foldhash::HashMap;
use glam::{DVec3, Vec3};

use super::elements::{ABSENT, Elements};
use super::outline::FLAT;

/// A sum of normals this short means that the two sides of a thin surface have cancelled out.
const CANCELLED: f32 = 1e-5;

/// This is what one face adds to the normal of one of its corners.
pub(super) struct Contribution {
    /// This is an index into the corners of its run.
    pub(super) corner: u32,
    pub(super) group: u32,
    pub(super) normal: Vec3,
}

/// Returns the angle of a polygon at a corner, or 0 beside an edge of no length.
pub(super) fn angle(points: &[DVec3], corner: usize) -> f32 {
    let towards = |step: usize| (points[(corner + step) % points.len()] - points[corner]).normalize_or_zero().as_vec3();
    // `angle_between` is a polynomial, which every system rounds alike.
    let angle = towards(1).angle_between(towards(points.len() - 1));
    if angle.is_nan() { 0.0 } else { angle }
}

/// The generated normals are numbered after those of the file.
pub(super) struct GeneratedNormals {
    first_index: u32,
    sums: Vec<Vec3>,
    /// This has the first group at each position, and its normal. Most positions have no other.
    first_groups: Vec<[u32; 2]>,
    further_groups: HashMap<[u32; 2], u32>,
}

impl GeneratedNormals {
    pub(super) fn new(position_count: usize, normal_count: usize) -> Self {
        let first_groups = vec![[FLAT; 2]; position_count];
        Self { first_index: normal_count as u32, sums: Vec::new(), first_groups, further_groups: HashMap::default() }
    }

    /// Gives a normal to the corners of a run that lack one, and returns whether any is in a smoothing group. The sums
    /// are taken in the order of the file, so they do not depend on the thread count.
    pub(super) fn add(&mut self, run: &mut Elements) -> bool {
        let mut last_flat = None;
        for &Contribution { corner, group, normal } in &run.contributions {
            let corner = &mut run.corners[corner as usize];
            let next = self.sums.len() as u32;
            let index = match self.first_groups[corner[0] as usize] {
                _ if group == FLAT => last_flat.filter(|&index| self.sums[index as usize] == normal).unwrap_or(next),
                [FLAT, _] => {
                    self.first_groups[corner[0] as usize] = [group, next];
                    next
                }
                [first, index] if first == group => index,
                _ => *self.further_groups.entry([corner[0], group]).or_insert(next),
            };
            match self.sums.get_mut(index as usize) {
                None => self.sums.push(normal),
                Some(sum) if group != FLAT => *sum += normal,
                Some(_) => {}
            }
            last_flat = if group == FLAT { Some(index) } else { last_flat };
            corner[2] = self.first_index + index;
        }
        run.contributions.iter().any(|contribution| contribution.group != FLAT)
    }

    /// Returns the generated normal with an index, which is zero if its faces have cancelled out.
    pub(super) fn get(&self, index: u32) -> Option<Vec3> {
        let sum = *self.sums.get(index.checked_sub(self.first_index).filter(|_| index != ABSENT)? as usize)?;
        Some(if sum.length_squared() > CANCELLED * CANCELLED { sum } else { Vec3::ZERO })
    }
}
