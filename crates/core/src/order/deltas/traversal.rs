//! Visits the triangles of an island over shared edges, in a spiral or row by row.

use glam::Vec3;

use super::marks::Marks;
use crate::Vectors;
use crate::corners::{CornerTable, next, previous};
use crate::opposite_edges::OppositeEdges;

/// The first row ends where the cosine between two border edges is below this.
const STRAIGHT_COSINE: f32 = 0.7;
/// The next border edge is looked for among this many triangles around a vertex, which keeps the work linear.
const MAX_FAN: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pattern {
    LeftSpiral,
    RightSpiral,
    /// The first row lies along the straight part of the border, and each further one along the row before it.
    Rows,
}

impl Pattern {
    pub(super) const ALL: [Self; 3] = [Self::LeftSpiral, Self::RightSpiral, Self::Rows];
}

/// A border edge, and the cosine of its angle with the one before it.
pub(super) struct Turn {
    pub(super) edge: u32,
    pub(super) cosine: f32,
}

/// The edge through which a triangle is entered, and whether its left neighbour comes before its right one.
type Entry = (u32, bool);

pub(super) struct Traversal<'a> {
    opposites: &'a OppositeEdges,
    positions: Vectors<'a, 3>,
    /// This holds, for each visited vertex, the row that its remaining triangles belong to.
    rows: Marks<u32>,
    this_row: Vec<Entry>,
    next_row: Vec<Entry>,
}

impl<'a> Traversal<'a> {
    pub(super) fn new(opposites: &'a OppositeEdges, positions: Vectors<'a, 3>) -> Self {
        Self { opposites, positions, rows: Marks::new(positions.len()), this_row: Vec::new(), next_row: Vec::new() }
    }

    /// Returns the border edge that follows `edge`, or `None` if that is not on a border.
    pub(super) fn follow_border(&self, corners: &CornerTable, edge: u32) -> Option<Turn> {
        let opposites = self.opposites;
        let first = opposites.is_border(edge).then_some(next(edge));
        let mut fan = std::iter::successors(first, |&edge| Some(next(opposites.opposite(edge)))).take(MAX_FAN);
        let following = fan.find(|&edge| opposites.is_border(edge))?;
        let [a, b, c] = [edge, following, next(following)].map(|it| Vec3::from(self.positions.get(corners.vertex(it))));
        Some(Turn { edge: following, cosine: (b - a).normalize_or_zero().dot((c - b).normalize_or_zero()) })
    }

    /// Lists the edge through which each triangle of an island is entered. The triangles stay live.
    pub(super) fn run(&mut self, corners: &mut CornerTable, start: u32, pattern: Pattern, entries: &mut Vec<u32>) {
        entries.clear();
        self.this_row
            .extend([self.opposites.opposite(start), start].map(|edge| (edge, pattern != Pattern::RightSpiral)));
        if pattern == Pattern::Rows {
            self.mark_first_row(corners, start);
            for row in 0.. {
                self.visit(corners, Some(row), entries);
                if self.next_row.is_empty() {
                    break;
                }
                std::mem::swap(&mut self.this_row, &mut self.next_row);
            }
        } else {
            self.visit(corners, None, entries);
        }
        entries.iter().for_each(|&entry| corners.restore(entry));
    }

    fn mark_first_row(&mut self, corners: &CornerTable, start: u32) {
        self.rows.clear();
        self.rows.set(corners.vertex(start), 0);
        let mut side = self.opposites.is_border(start).then_some(start);
        while let Some(edge) = side.filter(|&edge| self.rows.get(corners.vertex(next(edge))).is_none()) {
            self.rows.set(corners.vertex(next(edge)), 0);
            side =
                self.follow_border(corners, edge).filter(|turn| turn.cosine >= STRAIGHT_COSINE).map(|turn| turn.edge);
        }
    }

    /// Visits the triangles of one row or, without a row, all that can be reached.
    #[inline(always)]
    fn visit(&mut self, corners: &mut CornerTable, row: Option<u32>, entries: &mut Vec<u32>) {
        while let Some((entry, turns_left)) = self.this_row.pop() {
            if !corners.is_live(entry) {
                continue;
            }
            entries.push(entry);
            for vertex in corners.emit(entry) {
                if let Some(row) = row.filter(|_| self.rows.get(vertex).is_none()) {
                    self.rows.set(vertex, row + 1);
                }
            }
            let mut ahead = None;
            for is_left in [turns_left, !turns_left] {
                let neighbour = self.opposites.opposite(if is_left { previous(entry) } else { next(entry) });
                if !corners.is_live(neighbour) {
                    continue;
                }
                let is_in_row = |row: u32| {
                    let mut vertices = [neighbour, next(neighbour), previous(neighbour)].into_iter();
                    vertices.any(|corner| self.rows.get(corners.vertex(corner)).is_some_and(|own| own <= row))
                };
                if !row.is_none_or(is_in_row) {
                    // The next row first goes on in the same direction, so that it leaves nothing behind at a border.
                    self.next_row.push((neighbour, !is_left));
                } else if ahead.is_none() {
                    ahead = Some((neighbour, turns_left));
                } else {
                    self.this_row.push((neighbour, if row.is_some() { is_left } else { turns_left }));
                }
            }
            self.this_row.extend(ahead);
        }
    }
}
