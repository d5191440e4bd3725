//! Counts the distinct vertices of some triangles.

use std::mem::replace;

use crate::mesh::Triangle;
use crate::meshlet::pieces::Piece;

pub(super) struct Census<'a> {
    triangles: &'a [Triangle],
    /// For each vertex, the last count that met it.
    stamps: Vec<u32>,
    stamp: u32,
}

impl<'a> Census<'a> {
    pub(super) fn new(piece: &'a Piece) -> Self {
        Self { triangles: &piece.triangles, stamps: vec![0; piece.positions.len()], stamp: 0 }
    }

    pub(super) fn total(&mut self, row: &[u32]) -> u32 {
        self.running_totals(row.iter()).last().unwrap_or(0)
    }

    /// Lists the vertices below and above each cut through a row, from the cut before its first triangle.
    pub(super) fn beside_cuts(&mut self, row: &[u32], counts: &mut Vec<[u32; 2]>) {
        counts.push([0; 2]);
        counts.extend(self.running_totals(row.iter()).map(|below| [below, 0]));
        let above = self.running_totals(row.iter().rev());
        counts[..row.len()].iter_mut().rev().zip(above).for_each(|(sides, above)| sides[1] = above);
    }

    #[inline]
    fn running_totals<'r>(&mut self, row: impl Iterator<Item = &'r u32>) -> impl Iterator<Item = u32> {
        self.stamp += 1;
        let triangles = self.triangles;
        let stamps = &mut self.stamps[..];
        let stamp = self.stamp;
        let mut total = 0;
        row.map(move |&triangle| {
            for vertex in triangles[triangle as usize] {
                total += u32::from(replace(&mut stamps[vertex as usize], stamp) != stamp);
            }
            total
        })
    }
}
