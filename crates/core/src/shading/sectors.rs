//! Dividing the corners around each vertex into runs that shade alike.

use glam::Vec3A;

use crate::corners::{Corners, next, previous};
use crate::mesh::{NONE, Triangle};
use crate::twins::Twins;

/// What a triangle adds to the sectors that it is in.
pub(super) trait Face {
    /// A face that is not sound joins whichever sector reaches it first, and adds nothing to it.
    fn is_sound(&self) -> bool;

    /// For one of its three corners.
    fn share(&self, corner: usize) -> Vec3A;
}

pub(super) struct Sector {
    /// Of the shares of its corners.
    pub(super) sum: Vec3A,
    pub(super) vertex: u32,
    /// Its first. It is sound unless none at the vertex is.
    pub(super) face: u32,
}

impl Sector {
    /// Dividing, unlike multiplying by an inverse, gives an axis exactly.
    #[inline]
    pub(super) fn direction(&self) -> Option<Vec3A> {
        Some(self.sum / self.sum.length()).filter(|unit| unit.is_normalized())
    }
}

/// The sectors, and the number of each corner's. They grow across the edges that `triangles` share, wherever the last
/// sound face `joins` the next.
pub(super) fn divide<F: Face>(
    triangles: &[Triangle],
    vertex_count: usize,
    faces: &[F],
    joins: impl Fn(&F, &F) -> bool,
) -> (Vec<Sector>, Vec<Triangle>) {
    let twins = Twins::new(&Corners::new(triangles), vertex_count);
    let mut sectors = Vec::with_capacity(vertex_count);
    let mut numbers = vec![[NONE; 3]; triangles.len()];
    // The first sector at a vertex also serves the corners that none reaches.
    let mut firsts = vec![NONE; vertex_count];
    for (face, seed) in faces.iter().enumerate().filter(|(_, face)| face.is_sound()) {
        for place in 0..3 {
            if numbers[face][place] != NONE {
                continue;
            }
            let number = sectors.len() as u32;
            let vertex = triangles[face][place];
            let mut sum = seed.share(place);
            numbers[face][place] = number;
            for is_backwards in [false, true] {
                let mut corner = (face * 4 + place) as u32;
                let mut last = seed;
                loop {
                    corner = if is_backwards { twins.across(previous(corner)) } else { next(twins.across(corner)) };
                    let at = corner as usize / 4;
                    let place = corner as usize % 4;
                    let Some(face) = faces.get(at).filter(|_| numbers[at][place] == NONE) else { break };
                    if face.is_sound() {
                        if !joins(last, face) {
                            break;
                        }
                        sum = sum + face.share(place);
                        last = face;
                    }
                    numbers[at][place] = number;
                }
            }
            firsts[vertex as usize] = firsts[vertex as usize].min(number);
            sectors.push(Sector { sum, vertex, face: face as u32 });
        }
    }
    for face in (0..faces.len()).filter(|&face| !faces[face].is_sound()) {
        for (number, vertex) in numbers[face].iter_mut().zip(triangles[face]).filter(|(number, _)| **number == NONE) {
            if firsts[vertex as usize] == NONE {
                firsts[vertex as usize] = sectors.len() as u32;
                sectors.push(Sector { sum: Vec3A::ZERO, vertex, face: face as u32 });
            }
            *number = firsts[vertex as usize];
        }
    }
    (sectors, numbers)
}
