//! The triangles around each point, as edges collapse.

use super::surface::Surface;
use crate::mesh::{NONE, Triangle};

/// For each point, a linked list of its corners. A collapse costs nothing at its target, however many that has.
pub(super) struct Fans {
    faces: Vec<Face>,
    lists: Vec<List>,
    pub(super) triangle_count: usize,
}

#[derive(Clone, Copy)]
struct Face {
    /// The first point is [`NONE`] once the face is gone. A list drops its corner when it is next walked.
    ends: [End; 3],
    links: [u32; 3],
}

#[derive(Clone, Copy)]
struct List {
    first: u32,
    degree: u32,
    /// Zero if the point is plain.
    imbalance: u32,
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
        let mut lists = vec![List { first: NONE, degree: 0, imbalance: 0 }; surface.positions.len()];
        let mut latest_wedges = vec![NONE; lists.len()];
        let face = |(number, &wedges): (usize, &Triangle)| {
            let points = surface.points_of(wedges);
            let mut corner = |place: usize, next: usize, previous: usize| {
                let (point, wedge) = (points[place] as usize, wedges[place]);
                let (list, latest) = (&mut lists[point], std::mem::replace(&mut latest_wedges[point], wedge));
                let flow = mark(wedge, wedges[next]).wrapping_sub(mark(wedge, wedges[previous]));
                let is_second_wedge = (latest != wedge) & (latest != NONE);
                list.imbalance = list.imbalance.wrapping_add(flow).wrapping_add(is_second_wedge.into());
                list.degree += 1;
                std::mem::replace(&mut list.first, (number * 4 + place) as u32)
            };
            let end = |place: usize| End { point: points[place], wedge: wedges[place] };
            Face { ends: [end(0), end(1), end(2)], links: [corner(0, 1, 2), corner(1, 2, 0), corner(2, 0, 1)] }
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

    #[inline(always)]
    pub(super) fn gather(&mut self, point: u32, fan: &mut Vec<Spoke>) {
        fan.clear();
        let (mut corner, mut last) = (self.lists[point as usize].first, NONE);
        while corner != NONE {
            let (face, place) = (&self.faces[corner as usize / 4], (corner as usize % 4).min(2));
            let following = face.links[place];
            if face.ends[0].point != NONE {
                let (next, previous) = (face.ends[[1, 2, 0][place]], face.ends[[2, 0, 1][place]]);
                fan.push(Spoke { corner, wedge: face.ends[place].wedge, next, previous });
                last = corner;
            } else if last == NONE {
                self.lists[point as usize].first = following;
            } else {
                self.faces[last as usize / 4].links[last as usize % 4] = following;
            }
            corner = following;
        }
    }

    /// Moves the point whose `fan` this is onto `target`, where each of its wedges becomes `successor` of it.
    #[inline]
    pub(super) fn collapse(&mut self, point: u32, fan: &[Spoke], target: u32, successor: impl Fn(u32) -> u32) {
        let [removed, moved] = Spokes::split(fan, target);
        removed.of(fan).for_each(|spoke| self.remove(spoke.corner / 4));
        let own = std::mem::replace(&mut self.lists[point as usize], List { first: NONE, degree: 0, imbalance: 0 });
        let list = &mut self.lists[target as usize];
        for spoke in moved.of(fan) {
            let (face, place) = (&mut self.faces[spoke.corner as usize / 4], spoke.corner as usize % 4);
            face.ends[place] = End { point: target, wedge: successor(spoke.wedge) };
            face.links[place] = std::mem::replace(&mut list.first, spoke.corner);
        }
        list.degree += own.degree;
        list.imbalance |= own.imbalance;
    }

    pub(super) fn has(&self, face: u32) -> bool {
        self.faces[face as usize].ends[0].point != NONE
    }

    #[inline]
    pub(super) fn remove(&mut self, face: u32) {
        let ends = &mut self.faces[face as usize].ends;
        ends.iter().for_each(|end| self.lists[end.point as usize].degree -= 1);
        ends[0].point = NONE;
        self.triangle_count -= 1;
    }

    /// In their first order.
    pub(super) fn triangles(&self) -> Vec<Triangle> {
        let left = self.faces.iter().filter(|face| face.ends[0].point != NONE);
        left.map(|face| face.ends.map(|end| end.wedge)).collect()
    }
}
