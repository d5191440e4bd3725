//! Counts the distinct vertices of some triangles.

use std::mem::replace;

use crate::mesh::Triangle;
use crate::meshlet::submeshes::Submesh;

pub(super) struct VertexCounter<'a> {
    triangles: &'a [Triangle],
    /// Each vertex has the stamp of the last count that included it.
    stamps: Vec<u32>,
    stamp: u32,
}

impl<'a> VertexCounter<'a> {
    pub(super) fn new(submesh: &'a Submesh) -> Self {
        Self { triangles: &submesh.triangles, stamps: vec![0; submesh.positions.len()], stamp: 0 }
    }

    pub(super) fn total(&mut self, order: &[u32]) -> u32 {
        self.running_totals(order.iter()).last().unwrap_or(0)
    }

    /// Lists the number of vertices below and above each split of `order`, beginning with the split before its first
    /// triangle.
    pub(super) fn count_at_splits(&mut self, order: &[u32], counts: &mut Vec<[u32; 2]>) {
        counts.push([0; 2]);
        counts.extend(self.running_totals(order.iter()).map(|below| [below, 0]));
        let above = self.running_totals(order.iter().rev());
        counts[..order.len()].iter_mut().rev().zip(above).for_each(|(sides, above)| sides[1] = above);
    }

    #[inline]
    fn running_totals<'r>(&mut self, order: impl Iterator<Item = &'r u32>) -> impl Iterator<Item = u32> {
        self.stamp += 1;
        let triangles = self.triangles;
        let stamps = &mut self.stamps[..];
        let stamp = self.stamp;
        let mut total = 0;
        order.map(move |&triangle| {
            for vertex in triangles[triangle as usize] {
                total += u32::from(replace(&mut stamps[vertex as usize], stamp) != stamp);
            }
            total
        })
    }
}
