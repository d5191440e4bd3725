//! The triangles around each point, kept up to date as edges collapse.

use smallvec::SmallVec;

use super::surface::Surface;
use crate::mesh::{NONE, Triangle};
use crate::simd::prefetch;

/// A list of corners for each point. The cost of a collapse does not depend on the valence of its target.
pub(super) struct Fans {
    faces: Vec<Face>,
    lists: Vec<List>,
    pub(super) triangle_count: usize,
}

/// A face's first point becomes [`NONE`] when it is removed. A list drops the face's corner when it runs out of room.
type Face = [Endpoint; 3];

/// The corners of one point. The list fills one cache line and has all faces at hand, so that they load in parallel.
#[derive(Default)]
#[repr(align(64))]
struct List {
    corners: SmallVec<[u32; 12]>,
    valence: u32,
    /// This is zero if the point is interior.
    imbalance: u32,
}

impl List {
    #[inline]
    fn drop_stale(&mut self, faces: &[Face]) {
        let corners = &mut self.corners[..];
        let mut kept = 0;
        for i in 0..corners.len() {
            corners[kept] = corners[i];
            kept += usize::from(faces[corners[i] as usize / 4][0].point != NONE);
        }
        self.corners.truncate(kept);
    }
}

/// A corner at a point, with the other two corners of its triangle.
#[derive(Clone, Copy)]
pub(super) struct FanCorner {
    /// The index is four times the face, plus the corner's position in it.
    index: u32,
    pub(super) wedge: u32,
    pub(super) next: Endpoint,
    pub(super) previous: Endpoint,
}

#[derive(Clone, Copy)]
pub(super) struct Endpoint {
    pub(super) point: u32,
    pub(super) wedge: u32,
}

impl FanCorner {
    /// Returns whether the corner's triangle also has a corner at `point`.
    #[inline]
    pub(super) fn touches(&self, point: u32) -> bool {
        (self.next.point == point) | (self.previous.point == point)
    }

    /// Returns the triangle's wedge at a point that it [touches](Self::touches).
    #[inline]
    pub(super) fn wedge_at(&self, point: u32) -> u32 {
        if self.next.point == point { self.next.wedge } else { self.previous.wedge }
    }
}

/// A subset of the first 64 corners of a fan. Iterating over it takes no branch that depends on its members.
#[derive(Clone, Copy)]
pub(super) struct FanSubset(u64);

impl FanSubset {
    pub(super) const MAX_LEN: usize = 64;

    /// Splits a fan into the corners that a collapse onto `target` removes and those that it moves.
    #[inline]
    pub(super) fn split(fan: &[FanCorner], target: u32) -> [Self; 2] {
        let removed = fan.iter().rev().fold(0, |bits, corner| bits << 1 | u64::from(corner.touches(target)));
        [Self(removed), Self(!removed & u64::MAX >> (Self::MAX_LEN - fan.len()))]
    }

    #[inline]
    pub(super) fn of(mut self, fan: &[FanCorner]) -> impl Iterator<Item = &FanCorner> + Clone {
        std::iter::from_fn(move || {
            let corner = fan.get(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(corner)
        })
    }
}

/// Hashes the edge between two wedges. A sum of different hashes is zero only by a chance of one in four billion.
#[inline]
fn edge_hash(from: u32, to: u32) -> u32 {
    let spread = (u64::from(from) << 32 | u64::from(to)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((spread ^ spread >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

/// Returns whether every edge at a point has a triangle on both sides.
#[inline]
pub(super) fn is_closed(fan: &[FanCorner]) -> bool {
    let add = |sum: u32, corner: &FanCorner| {
        sum.wrapping_add(edge_hash(1, corner.next.point)).wrapping_sub(edge_hash(1, corner.previous.point))
    };
    fan.iter().fold(0, add) == 0
}

impl Fans {
    pub(super) fn new(surface: &Surface) -> Self {
        assert!(surface.triangles.len() < 1 << 30, "too many triangles to number their corners in 32 bits");
        let mut lists: Vec<List> = surface.positions.iter().map(|_| List::default()).collect();
        let mut latest_wedges = vec![NONE; lists.len()];
        let face = |(number, &wedges): (usize, &Triangle)| {
            let points = surface.points_of(wedges);
            let mut ends = [Endpoint { point: 0, wedge: 0 }; 3];
            for [slot, next, previous] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
                let point = points[slot] as usize;
                let wedge = wedges[slot];
                let list = &mut lists[point];
                let latest = std::mem::replace(&mut latest_wedges[point], wedge);
                let flow = edge_hash(wedge, wedges[next]).wrapping_sub(edge_hash(wedge, wedges[previous]));
                let is_second_wedge = (latest != wedge) & (latest != NONE);
                list.imbalance = list.imbalance.wrapping_add(flow).wrapping_add(is_second_wedge.into());
                list.valence += 1;
                list.corners.push((number * 4 + slot) as u32);
                ends[slot] = Endpoint { point: points[slot], wedge };
            }
            ends
        };
        let faces: Vec<Face> = surface.triangles.iter().enumerate().map(face).collect();
        Self { triangle_count: faces.len(), faces, lists }
    }

    /// Returns the number of triangles at a point.
    #[inline]
    pub(super) fn valence(&self, point: u32) -> usize {
        self.lists[point as usize].valence as usize
    }

    /// Returns whether a point is known to have one wedge, and no border or seam on any of its edges.
    #[inline]
    pub(super) fn is_interior(&self, point: u32) -> bool {
        self.lists[point as usize].imbalance == 0
    }

    /// Returns a wedge that the point has or had.
    #[inline]
    pub(super) fn some_wedge(&self, point: u32) -> Option<u32> {
        let corner = *self.lists[point as usize].corners.last()? as usize;
        Some(self.faces[corner / 4][(corner % 4).min(2)].wedge)
    }

    #[inline]
    pub(super) fn prefetch_list(&self, point: u32) {
        prefetch(&self.lists[point as usize]);
    }

    #[inline]
    pub(super) fn prefetch_faces(&self, point: u32) {
        let corners = &self.lists[point as usize].corners[..];
        if let Some(last) = corners.len().checked_sub(1) {
            // The iteration count is fixed, so that the end of the loop is never mispredicted.
            (0..8).for_each(|i| prefetch(&self.faces[corners[last.min(i)] as usize / 4][1].point));
        }
    }

    #[inline(always)]
    pub(super) fn gather(&mut self, point: u32, fan: &mut Vec<FanCorner>) {
        let list = &mut self.lists[point as usize];
        if list.corners.len() > list.valence as usize {
            list.drop_stale(&self.faces);
        }
        fan.clear();
        for &index in &list.corners {
            let face = &self.faces[index as usize / 4];
            let slot = (index as usize % 4).min(2);
            let next = face[[1, 2, 0][slot]];
            let previous = face[[2, 0, 1][slot]];
            fan.push(FanCorner { index, wedge: face[slot].wedge, next, previous });
        }
    }

    /// Moves `point`, which has this `fan`, onto `target`. Each of its wedges is replaced by its `successor`.
    #[inline]
    pub(super) fn collapse(&mut self, point: u32, fan: &[FanCorner], target: u32, successor: impl Fn(u32) -> u32) {
        let [removed, moved] = FanSubset::split(fan, target);
        removed.of(fan).for_each(|corner| self.remove(corner.index / 4));
        let removed_list = std::mem::take(&mut self.lists[point as usize]);
        let list = &mut self.lists[target as usize];
        if !list.corners.spilled() && list.corners.len() + removed_list.valence as usize > list.corners.inline_size() {
            list.drop_stale(&self.faces);
        }
        for corner in moved.of(fan) {
            let face = corner.index as usize / 4;
            let slot = corner.index as usize % 4;
            self.faces[face][slot] = Endpoint { point: target, wedge: successor(corner.wedge) };
            list.corners.push(corner.index);
        }
        list.valence += removed_list.valence;
        list.imbalance |= removed_list.imbalance;
    }

    pub(super) fn points(&self, face: u32) -> Triangle {
        self.faces[face as usize].map(|end| end.point)
    }

    pub(super) fn has(&self, face: u32) -> bool {
        self.faces[face as usize][0].point != NONE
    }

    #[inline]
    pub(super) fn remove(&mut self, face: u32) {
        let ends = &mut self.faces[face as usize];
        ends.iter().for_each(|end| self.lists[end.point as usize].valence -= 1);
        ends[0].point = NONE;
        self.triangle_count -= 1;
    }

    /// Returns the remaining triangles in their original order.
    pub(super) fn triangles(&self) -> Vec<Triangle> {
        let remaining = self.faces.iter().filter(|face| face[0].point != NONE);
        remaining.map(|face| face.map(|end| end.wedge)).collect()
    }
}
