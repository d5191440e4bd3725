//! The open triangles that touch a growing meshlet. All are priced at every step, four at a time.

use glam::{Vec3, Vec4};

use super::surface::Facet;

const ABSENT: u16 = u16::MAX;
/// Bounds the time of a step. An ordinary meshlet of 256 vertices has under half as many.
const CAPACITY: usize = 512;

pub(super) struct Front {
    triangles: Vec<u32>,
    /// Lanes past the last triangle have an infinite bias.
    quads: Vec<Quad>,
    /// For each triangle of the piece.
    slots: Vec<u16>,
}

#[derive(Clone, Copy)]
struct Quad {
    centres: [Vec4; 3],
    normals: [Vec4; 3],
    /// The part of the price that does not depend on the meshlet's shape.
    biases: Vec4,
}

impl Quad {
    const EMPTY: Self = Self { centres: [Vec4::ZERO; 3], normals: [Vec4::ZERO; 3], biases: Vec4::INFINITY };
}

/// The part of the price that does.
pub(super) struct Pull {
    pub(super) centre: Vec3,
    /// The price of a unit of distance from the centre.
    pub(super) per_distance: f32,
    /// Its dot product with a normal comes off the price.
    pub(super) axis: Vec3,
}

impl Front {
    pub(super) fn new(triangle_count: usize) -> Self {
        let quads = vec![Quad::EMPTY; triangle_count.min(CAPACITY).div_ceil(4)];
        Self { triangles: Vec::new(), quads, slots: vec![ABSENT; triangle_count] }
    }

    /// Adds a triangle, or changes its bias.
    #[inline]
    pub(super) fn offer(&mut self, triangle: u32, facet: &Facet, bias: f32) {
        let slot = &mut self.slots[triangle as usize];
        if *slot == ABSENT {
            let at = self.triangles.len();
            if at == CAPACITY {
                return;
            }
            *slot = at as u16;
            self.triangles.push(triangle);
            for axis in 0..3 {
                self.quads[at / 4].centres[axis].as_mut()[at % 4] = facet.centre[axis];
                self.quads[at / 4].normals[axis].as_mut()[at % 4] = facet.normal[axis];
            }
        }
        self.quads[usize::from(*slot) / 4].biases.as_mut()[usize::from(*slot) % 4] = bias;
    }

    #[inline]
    pub(super) fn remove(&mut self, triangle: u32) {
        let slot = self.slots[triangle as usize];
        if slot == ABSENT {
            return;
        }
        let (at, last) = (usize::from(slot), self.triangles.len() - 1);
        self.slots[self.triangles[last] as usize] = slot;
        self.slots[triangle as usize] = ABSENT;
        self.triangles.swap_remove(at);
        for axis in 0..3 {
            self.quads[at / 4].centres[axis].as_mut()[at % 4] = self.quads[last / 4].centres[axis].as_ref()[last % 4];
            self.quads[at / 4].normals[axis].as_mut()[at % 4] = self.quads[last / 4].normals[axis].as_ref()[last % 4];
        }
        self.quads[at / 4].biases.as_mut()[at % 4] = self.quads[last / 4].biases.as_ref()[last % 4];
        self.quads[last / 4].biases.as_mut()[last % 4] = f32::INFINITY;
    }

    pub(super) fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        for at in (0..self.triangles.len()).rev() {
            if !keep(self.triangles[at]) {
                self.remove(self.triangles[at]);
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.quads[..self.triangles.len().div_ceil(4)].iter_mut().for_each(|quad| quad.biases = Vec4::INFINITY);
        self.triangles.drain(..).for_each(|triangle| self.slots[triangle as usize] = ABSENT);
    }

    #[inline]
    pub(super) fn cheapest(&self, pull: &Pull) -> Option<u32> {
        let (mut least, mut holders) = (Vec4::INFINITY, Vec4::ZERO);
        for (number, quad) in self.quads[..self.triangles.len().div_ceil(4)].iter().enumerate() {
            let [x, y, z] = [0, 1, 2].map(|axis| quad.centres[axis] - pull.centre[axis]);
            let [a, b, c] = [0, 1, 2].map(|axis| quad.normals[axis] * pull.axis[axis]);
            let prices = quad.biases + (x * x + y * y + z * z).sqrt() * pull.per_distance - (a + b + c);
            holders = Vec4::select(prices.cmplt(least), bytemuck::cast([number as u32; 4]), holders);
            least = least.min(prices);
        }
        let lane = least.cmpeq(Vec4::splat(least.min_element())).bitmask().trailing_zeros() as usize % 4;
        self.triangles.get(holders.as_ref()[lane].to_bits() as usize * 4 + lane).copied()
    }
}
