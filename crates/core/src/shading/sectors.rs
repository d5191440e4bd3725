//! Divides the corners around each vertex into sectors that share a normal or a tangent.

use glam::Vec3A;

use crate::corners::{CornerTable, next, previous};
use crate::mesh::{NONE, Triangle};
use crate::opposite_edges::OppositeEdges;

/// A triangle's contribution to the sectors of its corners.
pub(super) trait Face {
    /// Returns whether the face is usable. An invalid face joins whichever sector reaches it first, and contributes
    /// nothing.
    fn is_valid(&self) -> bool;

    /// Returns the contribution of one of the three corners.
    fn contribution(&self, corner: usize) -> Vec3A;
}

pub(super) struct Sector {
    /// This is the sum of the contributions of the sector's corners.
    pub(super) sum: Vec3A,
    pub(super) vertex: u32,
    /// This is the sector's first face, which is valid unless no face at the vertex is.
    pub(super) face: u32,
}

impl Sector {
    /// Normalizes the sum. Dividing, unlike multiplying by an inverse, gives an axis exactly.
    #[inline]
    pub(super) fn direction(&self) -> Option<Vec3A> {
        Some(self.sum / self.sum.length()).filter(|unit| unit.is_normalized())
    }
}

/// Returns the sectors and the sector of each corner. A sector grows across shared edges wherever its last valid face
/// `joins` the next one.
pub(super) fn divide<F: Face>(
    triangles: &[Triangle],
    vertex_count: usize,
    faces: &[F],
    joins: impl Fn(&F, &F) -> bool,
) -> (Vec<Sector>, Vec<Triangle>) {
    let opposites = OppositeEdges::new(&CornerTable::new(triangles), vertex_count);
    let mut sectors = Vec::with_capacity(vertex_count);
    let mut corner_sectors = vec![[NONE; 3]; triangles.len()];
    // The first sector at a vertex also serves the corners that no sector reaches.
    let mut first_sectors = vec![NONE; vertex_count];
    for (face, seed) in faces.iter().enumerate().filter(|(_, face)| face.is_valid()) {
        for slot in 0..3 {
            if corner_sectors[face][slot] != NONE {
                continue;
            }
            let number = sectors.len() as u32;
            let vertex = triangles[face][slot];
            let mut sum = seed.contribution(slot);
            corner_sectors[face][slot] = number;
            for is_backwards in [false, true] {
                let mut corner = (face * 4 + slot) as u32;
                let mut last = seed;
                loop {
                    corner = if is_backwards {
                        opposites.opposite(previous(corner))
                    } else {
                        next(opposites.opposite(corner))
                    };
                    let neighbour = corner as usize / 4;
                    let slot = corner as usize % 4;
                    let Some(face) = faces.get(neighbour).filter(|_| corner_sectors[neighbour][slot] == NONE) else {
                        break;
                    };
                    if face.is_valid() {
                        if !joins(last, face) {
                            break;
                        }
                        sum += face.contribution(slot);
                        last = face;
                    }
                    corner_sectors[neighbour][slot] = number;
                }
            }
            first_sectors[vertex as usize] = first_sectors[vertex as usize].min(number);
            sectors.push(Sector { sum, vertex, face: face as u32 });
        }
    }
    for face in (0..faces.len()).filter(|&face| !faces[face].is_valid()) {
        for (number, vertex) in
            corner_sectors[face].iter_mut().zip(triangles[face]).filter(|(number, _)| **number == NONE)
        {
            if first_sectors[vertex as usize] == NONE {
                first_sectors[vertex as usize] = sectors.len() as u32;
                sectors.push(Sector { sum: Vec3A::ZERO, vertex, face: face as u32 });
            }
            *number = first_sectors[vertex as usize];
        }
    }
    (sectors, corner_sectors)
}
