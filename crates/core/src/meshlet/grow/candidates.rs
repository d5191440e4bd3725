//! The live triangles that are adjacent to a growing meshlet. All of them are evaluated at every step, four at a time.

use std::hint::select_unpredictable;

use glam::Vec4;

use super::cost::ShapeCost;
use super::surface::Face;

const ABSENT: u16 = u16::MAX;
/// This limit bounds the time of a step. An ordinary meshlet of 256 vertices has fewer than half as many candidates.
const CAPACITY: usize = 512;

/// A quad holds the centres, normals and biases of four triangles.
type Quad = [[f32; 4]; 7];
const BIAS: usize = 6;

pub(super) struct Candidates {
    triangles: [u32; CAPACITY],
    /// Lanes past the last triangle have an infinite bias.
    quads: Box<[Quad; CAPACITY / 4]>,
    count: usize,
    /// This holds the slot of each triangle of the submesh.
    slots: Vec<u16>,
}

impl Candidates {
    pub(super) fn new(triangle_count: usize) -> Self {
        let mut quads: Box<[Quad; _]> = bytemuck::zeroed_box();
        quads.iter_mut().for_each(|quad| quad[BIAS] = [f32::INFINITY; 4]);
        Self { triangles: [0; _], quads, count: 0, slots: vec![ABSENT; triangle_count] }
    }

    pub(super) fn triangles(&self) -> &[u32] {
        &self.triangles[..self.count]
    }

    #[inline]
    fn cell(&mut self, slot: usize, row: usize) -> &mut f32 {
        &mut self.quads[slot % CAPACITY / 4][row][slot % 4]
    }

    /// Adds a triangle or updates its bias, which is the part of its cost that does not depend on the meshlet's shape.
    #[inline]
    pub(super) fn insert(&mut self, triangle: u32, Face { centre, normal, .. }: &Face, bias: f32) {
        let slot = &mut self.slots[triangle as usize];
        let i = select_unpredictable(*slot == ABSENT, self.count, usize::from(*slot));
        if i < CAPACITY {
            *slot = i as u16;
            self.triangles[i] = triangle;
            self.count += usize::from(i == self.count);
            for (row, value) in
                [centre.x, centre.y, centre.z, normal.x, normal.y, normal.z, bias].into_iter().enumerate()
            {
                *self.cell(i, row) = value;
            }
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, triangle: u32) {
        let slot = self.slots[triangle as usize];
        if slot == ABSENT {
            return;
        }
        self.count -= 1;
        let i = usize::from(slot);
        let last = self.count;
        self.triangles[i] = self.triangles[last];
        self.slots[self.triangles[last] as usize] = slot;
        self.slots[triangle as usize] = ABSENT;
        (0..=BIAS).for_each(|row| *self.cell(i, row) = *self.cell(last, row));
        *self.cell(last, BIAS) = f32::INFINITY;
    }

    /// Excludes triangles from selection until they are inserted again.
    pub(super) fn exclude(&mut self, is_excluded: impl Fn(u32) -> bool) {
        for i in 0..self.count {
            *self.cell(i, BIAS) += select_unpredictable(is_excluded(self.triangles[i]), f32::INFINITY, 0.0);
        }
    }

    pub(super) fn clear(&mut self) {
        for i in 0..std::mem::take(&mut self.count) {
            self.slots[self.triangles[i] as usize] = ABSENT;
            *self.cell(i, BIAS) = f32::INFINITY;
        }
    }

    #[inline]
    pub(super) fn cheapest(&self, shape_cost: &ShapeCost) -> Option<u32> {
        let mut min_cost = Vec4::INFINITY;
        let mut best_quads = Vec4::ZERO;
        for (quad_index, quad) in self.quads[..self.count.div_ceil(4)].iter().enumerate() {
            let row = |row: usize| Vec4::from(quad[row]);
            let costs = row(BIAS) + shape_cost.costs([row(0), row(1), row(2)], [row(3), row(4), row(5)]);
            best_quads = Vec4::select(costs.cmplt(min_cost), bytemuck::cast([quad_index as u32; 4]), best_quads);
            min_cost = min_cost.min(costs);
        }
        let lane = min_cost.cmpeq(Vec4::splat(min_cost.min_element())).bitmask().trailing_zeros() as usize % 4;
        let best_quad = best_quads.to_array()[lane].to_bits() as usize;
        (min_cost.min_element() < f32::INFINITY).then(|| self.triangles[best_quad * 4 + lane])
    }
}
