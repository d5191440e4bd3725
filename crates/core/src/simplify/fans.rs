//! The triangles around each point, as edges collapse.

use smallvec::SmallVec;

use super::surface::Surface;
use crate::mesh::{NONE, Triangle};
use crate::simd::prefetch;

/// For each point, a list of its corners. A collapse costs no more at a target that has many.
pub(super) struct Fans {
    faces: Vec<Face>,
    lists: Vec<List>,
    pub(super) triangle_count: usize,
}

/// The first point is [`NONE`] once the face is gone. A list drops its corner when it runs out of room.
type Face = [End; 3];

/// Fills one line of a cache, and names all its faces at once, so that they load side by side.
#[derive(Default)]
#[repr(align(64))]
struct List {
    corners: SmallVec<[u32; 12]>,
    degree: u32,
    /// Zero if the point is plain.
    imbalance: u32,
}

impl List {
    #[inline]
    fn drop_stale(&mut self, faces: &[Face]) {
        let corners = &mut self.corners[..];
        let mut kept = 0;
        for at in 0..corners.len() {
            corners[kept] = corners[at];
            kept += usize::from(faces[corners[at] as usize / 4][0].point != NONE);
        }
        self.corners.truncate(kept);
    }
}

/// A corner at a point, with the two that follow it in its triangle.
#[derive(Clone, Copy)]
pub(super) struct Spoke {
    /// Four times the face, plus the place in it.
    corner: u32,
    pub(super) wedge: u32,
    pub(super) next: End,
    pub(super) previous: End,
}

#[derive(Clone, Copy)]
pub(super) struct End {
    pub(super) point: u32,
    pub(super) wedge: u32,
}

impl Spoke {
    /// Whether its triangle has a corner at another point.
    #[inline]
    pub(super) fn reaches(&self, point: u32) -> bool {
        (self.next.point == point) | (self.previous.point == point)
    }

    /// The wedge that its triangle has at a point that it [reaches](Self::reaches).
    #[inline]
    pub(super) fn wedge_at(&self, point: u32) -> u32 {
        if self.next.point == point { self.next.wedge } else { self.previous.wedge }
    }
}

/// Some of the first 64 spokes of a fan. Walking them takes no branch that depends on which they are.
#[derive(Clone, Copy)]
pub(super) struct Spokes(u64);

impl Spokes {
    pub(super) const MOST: usize = 64;

    /// Those that a collapse onto `target` removes, and those that it moves.
    #[inline]
    pub(super) fn split(fan: &[Spoke], target: u32) -> [Self; 2] {
        let removed = fan.iter().rev().fold(0, |bits, spoke| bits << 1 | u64::from(spoke.reaches(target)));
        [Self(removed), Self(!removed & u64::MAX >> (Self::MOST - fan.len()))]
    }

    #[inline]
    pub(super) fn of(mut self, fan: &[Spoke]) -> impl Iterator<Item = &Spoke> + Clone {
        std::iter::from_fn(move || {
            let spoke = fan.get(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(spoke)
        })
    }
}

/// A number for the edge between two wedges, whose sum with others is zero only by a chance in four billion.
#[inline]
fn mark(from: u32, to: u32) -> u32 {
    let spread = (u64::from(from) << 32 | u64::from(to)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((spread ^ spread >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

/// Whether every edge at a point has a triangle on both sides.
#[inline]
pub(super) fn is_closed(fan: &[Spoke]) -> bool {
    let add = |sum: u32, spoke: &Spoke| {
        sum.wrapping_add(mark(1, spoke.next.point)).wrapping_sub(mark(1, spoke.previous.point))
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
            let mut ends = [End { point: 0, wedge: 0 }; 3];
            for [place, next, previous] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
                let point = points[place] as usize;
                let wedge = wedges[place];
                let list = &mut lists[point];
                let latest = std::mem::replace(&mut latest_wedges[point], wedge);
                let flow = mark(wedge, wedges[next]).wrapping_sub(mark(wedge, wedges[previous]));
                let is_second_wedge = (latest != wedge) & (latest != NONE);
                list.imbalance = list.imbalance.wrapping_add(flow).wrapping_add(is_second_wedge.into());
                list.degree += 1;
                list.corners.push((number * 4 + place) as u32);
                ends[place] = End { point: points[place], wedge };
            }
            ends
        };
        let faces: Vec<Face> = surface.triangles.iter().enumerate().map(face).collect();
        Self { triangle_count: faces.len(), faces, lists }
    }

    /// The number of triangles at a point.
    #[inline]
    pub(super) fn degree(&self, point: u32) -> usize {
        self.lists[point as usize].degree as usize
    }

    /// Whether a point is known to have one wedge, and no border or seam on any of its edges.
    #[inline]
    pub(super) fn is_plain(&self, point: u32) -> bool {
        self.lists[point as usize].imbalance == 0
    }

    /// One that the point has, or had.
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
            // A fixed number of turns, so that the loop's end is never mispredicted.
            (0..8).for_each(|at| prefetch(&self.faces[corners[last.min(at)] as usize / 4][1].point));
        }
    }

    #[inline(always)]
    pub(super) fn gather(&mut self, point: u32, fan: &mut Vec<Spoke>) {
        let list = &mut self.lists[point as usize];
        if list.corners.len() > list.degree as usize {
            list.drop_stale(&self.faces);
        }
        fan.clear();
        for &corner in &list.corners {
            let face = &self.faces[corner as usize / 4];
            let place = (corner as usize % 4).min(2);
            let next = face[[1, 2, 0][place]];
            let previous = face[[2, 0, 1][place]];
            fan.push(Spoke { corner, wedge: face[place].wedge, next, previous });
        }
    }

    /// Moves the point whose `fan` this is onto `target`, where each of its wedges becomes `successor` of it.
    #[inline]
    pub(super) fn collapse(&mut self, point: u32, fan: &[Spoke], target: u32, successor: impl Fn(u32) -> u32) {
        let [removed, moved] = Spokes::split(fan, target);
        removed.of(fan).for_each(|spoke| self.remove(spoke.corner / 4));
        let own = std::mem::take(&mut self.lists[point as usize]);
        let list = &mut self.lists[target as usize];
        if !list.corners.spilled() && list.corners.len() + own.degree as usize > list.corners.inline_size() {
            list.drop_stale(&self.faces);
        }
        for spoke in moved.of(fan) {
            let face = spoke.corner as usize / 4;
            let place = spoke.corner as usize % 4;
            self.faces[face][place] = End { point: target, wedge: successor(spoke.wedge) };
            list.corners.push(spoke.corner);
        }
        list.degree += own.degree;
        list.imbalance |= own.imbalance;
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
        ends.iter().for_each(|end| self.lists[end.point as usize].degree -= 1);
        ends[0].point = NONE;
        self.triangle_count -= 1;
    }

    /// In their first order.
    pub(super) fn triangles(&self) -> Vec<Triangle> {
        let left = self.faces.iter().filter(|face| face[0].point != NONE);
        left.map(|face| face.map(|end| end.wedge)).collect()
    }
}
