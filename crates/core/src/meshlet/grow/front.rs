//! The open triangles that touch a growing meshlet. All are priced at every step, four at a time.

use std::hint::select_unpredictable;

use glam::Vec4;

use super::price::Pull;
use super::surface::Facet;

const ABSENT: u16 = u16::MAX;
/// Bounds the time of a step. An ordinary meshlet of 256 vertices has under half as many.
const CAPACITY: usize = 512;

/// A centre, a normal and a bias, for each of four triangles.
type Quad = [[f32; 4]; 7];
const BIAS: usize = 6;

pub(super) struct Front {
    triangles: [u32; CAPACITY],
    /// Lanes past the last triangle have an infinite bias.
    quads: Box<[Quad; CAPACITY / 4]>,
    count: usize,
    /// For each triangle of the piece.
    slots: Vec<u16>,
}

impl Front {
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

    /// Adds a triangle, or changes its bias: the part of its price that does not depend on the meshlet's shape.
    #[inline]
    pub(super) fn offer(&mut self, triangle: u32, Facet { centre, normal, .. }: &Facet, bias: f32) {
        let slot = &mut self.slots[triangle as usize];
        let at = select_unpredictable(*slot == ABSENT, self.count, usize::from(*slot));
        if at < CAPACITY {
            *slot = at as u16;
            self.triangles[at] = triangle;
            self.count += usize::from(at == self.count);
            for (row, value) in
                [centre.x, centre.y, centre.z, normal.x, normal.y, normal.z, bias].into_iter().enumerate()
            {
                *self.cell(at, row) = value;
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
        let at = usize::from(slot);
        let last = self.count;
        self.triangles[at] = self.triangles[last];
        self.slots[self.triangles[last] as usize] = slot;
        self.slots[triangle as usize] = ABSENT;
        (0..=BIAS).for_each(|row| *self.cell(at, row) = *self.cell(last, row));
        *self.cell(last, BIAS) = f32::INFINITY;
    }

    /// Takes triangles out of the running until they are offered again.
    pub(super) fn bar(&mut self, is_barred: impl Fn(u32) -> bool) {
        for at in 0..self.count {
            *self.cell(at, BIAS) += select_unpredictable(is_barred(self.triangles[at]), f32::INFINITY, 0.0);
        }
    }

    pub(super) fn clear(&mut self) {
        for at in 0..std::mem::take(&mut self.count) {
            self.slots[self.triangles[at] as usize] = ABSENT;
            *self.cell(at, BIAS) = f32::INFINITY;
        }
    }

    #[inline]
    pub(super) fn cheapest(&self, pull: &Pull) -> Option<u32> {
        let mut least = Vec4::INFINITY;
        let mut holders = Vec4::ZERO;
        for (number, quad) in self.quads[..self.count.div_ceil(4)].iter().enumerate() {
            let row = |row: usize| Vec4::from(quad[row]);
            let prices = row(BIAS) + pull.prices([row(0), row(1), row(2)], [row(3), row(4), row(5)]);
            holders = Vec4::select(prices.cmplt(least), bytemuck::cast([number as u32; 4]), holders);
            least = least.min(prices);
        }
        let lane = least.cmpeq(Vec4::splat(least.min_element())).bitmask().trailing_zeros() as usize % 4;
        let holder = holders.to_array()[lane].to_bits() as usize;
        (least.min_element() < f32::INFINITY).then(|| self.triangles[holder * 4 + lane])
    }
}
