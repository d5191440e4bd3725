//! Estimates the size of an island after both codecs and a general-purpose compressor, in quarters of a bit.

use super::marks::Marks;
use crate::VertexStream;
use crate::corners::{CornerTable, next, previous};
use crate::opposite_edges::OppositeEdges;

/// The edge FIFO of the triangle codec holds the edges of this many triangles.
const RECENT_TRIANGLES: usize = 7;
/// A code can refer to a vertex below this age in the vertex FIFO.
const RECENT_VERTICES: u32 = 13;
/// A triangle shares its edge with a recent triangle other than the last.
const OLDER_EDGE: u64 = 18;
/// A vertex is in the FIFO. The first cost is for the latest two, which are the usual ones.
const RECENT_VERTEX: [u64; 2] = [5, 11];
/// A vertex is next to the last one that was not in the FIFO.
const CONSECUTIVE_INDEX: u64 = 4;
const EXPLICIT_INDEX: u64 = 51;

/// The cost of each byte delta. It grows with the logarithm, up to eight bits.
const DELTA_COSTS: [u8; 256] = {
    let mut costs = [0; 256];
    let mut delta = 0;
    while delta < 256 {
        let levels = 1 + 10 * (delta as i8).unsigned_abs() as u64;
        costs[delta] = if levels < 256 { levels.pow(4).ilog2() as u8 } else { 32 };
        delta += 1;
    }
    costs
};

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub(super) cost: u64,
    last_vertex: Option<u32>,
}

/// The place of a vertex in fetch order, and the time at which it last entered the FIFO.
#[derive(Clone, Copy, Default)]
struct Use {
    index: u32,
    time: u32,
}

pub(super) struct CostModel<'a> {
    opposites: &'a OppositeEdges,
    /// The vertices are interleaved, without the bytes that are the same in all of them.
    vertices: Vec<u8>,
    stride: usize,
    uses: Marks<Use>,
    /// The islands so far end with this vertex.
    last_vertex: Option<u32>,
}

impl<'a> CostModel<'a> {
    pub(super) fn new(opposites: &'a OppositeEdges, streams: &[VertexStream], vertex_count: usize) -> Self {
        let all = || 0..vertex_count as u32;
        let mut planes = Vec::from_iter(streams.iter().flat_map(|it| (0..it.size()).map(move |byte| (it, byte))));
        planes.retain(|&(stream, byte)| all().any(|vertex| stream.get(vertex)[byte] != stream.get(0)[byte]));
        let bytes = |vertex: u32| planes.iter().map(move |&(stream, byte)| stream.get(vertex)[byte]);
        let vertices = all().flat_map(bytes).collect();
        Self { opposites, vertices, stride: planes.len(), uses: Marks::new(vertex_count), last_vertex: None }
    }

    #[inline]
    fn delta_cost(&self, from: Option<u32>, to: u32) -> u64 {
        let [from, to] =
            [from.unwrap_or(to), to].map(|vertex| &self.vertices[vertex as usize * self.stride..][..self.stride]);
        from.iter().zip(to).map(|(from, to)| u64::from(DELTA_COSTS[usize::from(to.wrapping_sub(*from))])).sum()
    }

    /// Returns the cost of starting the next island with a vertex.
    pub(super) fn next_vertex_cost(&self, vertex: u32) -> u64 {
        self.delta_cost(self.last_vertex, vertex)
    }

    /// Makes the next island follow the one that was estimated.
    pub(super) fn accept(&mut self, estimate: Estimate) {
        self.last_vertex = estimate.last_vertex;
    }

    /// Estimates an island whose triangles are entered through these edges.
    pub(super) fn estimate(&mut self, corners: &CornerTable, entries: &[u32]) -> Estimate {
        self.uses.clear();
        let mut estimate = Estimate { cost: 0, last_vertex: self.last_vertex };
        let [mut count, mut time, mut last_index] = [0; 3];
        for (position, &entry) in entries.iter().enumerate() {
            let neighbour = self.opposites.opposite(entry) / 4;
            let age = entries[..position].iter().rev().take(RECENT_TRIANGLES).position(|other| other / 4 == neighbour);
            estimate.cost += if age > Some(0) { OLDER_EDGE } else { 0 };
            for &corner in &[entry, next(entry), previous(entry)][if age.is_some() { 2 } else { 0 }..] {
                let vertex = corners.vertex(corner);
                let index = match self.uses.get(vertex) {
                    None => {
                        estimate.cost += self.delta_cost(estimate.last_vertex.replace(vertex), vertex);
                        count += 1;
                        count
                    }
                    Some(used) if time - used.time < RECENT_VERTICES => {
                        estimate.cost += RECENT_VERTEX[usize::from(time - used.time > 2)];
                        continue;
                    }
                    Some(Use { index, .. }) => {
                        let is_consecutive = age.is_some() && index.abs_diff(last_index) == 1;
                        estimate.cost += if is_consecutive { CONSECUTIVE_INDEX } else { EXPLICIT_INDEX };
                        last_index = index;
                        index
                    }
                };
                time += 1;
                self.uses.set(vertex, Use { index, time });
            }
        }
        estimate
    }
}
