//! A walk over the triangles of a meshlet, from edge to edge.

use super::adjacency::{Adjacency, Edge, SLOTS};

const TAKEN: u8 = 0xff;

pub(super) struct Walk {
    /// The edge by which each triangle is entered.
    entries: [Edge; SLOTS],
    strips: usize,
}

impl Walk {
    pub(super) fn new() -> Self {
        Self { entries: [Edge::BORDER; SLOTS], strips: 0 }
    }

    pub(super) fn strips(&self) -> usize {
        self.strips
    }

    /// Always takes the triangle with the fewest free neighbours, which is the likeliest to be cut off.
    pub(super) fn run(&mut self, adjacency: &Adjacency, start: usize) {
        let count = adjacency.len();
        let mut free = [TAKEN; SLOTS];
        for (triangle, free) in free.iter_mut().enumerate().skip(1).take(count) {
            *free = adjacency.twins(Edge::new(triangle, 0)).iter().filter(|&&twin| twin != Edge::BORDER).count() as u8;
        }
        let mut exits = [Edge::BORDER; 6];
        self.strips = 0;
        for entry in &mut self.entries[..count] {
            *entry = exits.into_iter().min_by_key(|exit| free[exit.triangle()]).unwrap_or_default();
            if free[entry.triangle()] == TAKEN {
                let triangle = (start + 1..=count).chain(1..=start).min_by_key(|&triangle| free[triangle]).unwrap_or(0);
                let closed =
                    adjacency.twins(Edge::new(triangle, 0)).iter().position(|twin| free[twin.triangle()] == TAKEN);
                *entry = Edge::new(triangle, closed.unwrap_or(0));
                self.strips += 1;
            }
            free[entry.triangle()] = TAKEN;
            let twins = adjacency.twins(*entry);
            for twin in twins {
                let free = &mut free[twin.triangle()];
                *free = free.saturating_sub(u8::from(*free != TAKEN));
            }
            exits = [twins[1], twins[2], exits[0], exits[1], exits[2], exits[3]];
        }
    }

    pub(super) fn write(&self, adjacency: &Adjacency, vertices: &mut [u32], triangles: &mut [[u8; 3]], rotate: bool) {
        let (mut numbers, mut references, mut next) = ([None; 256], [0; 256], 0);
        let mut number = |vertex: u8| {
            *numbers[usize::from(vertex)].get_or_insert_with(|| {
                references[next] = vertices[usize::from(vertex)];
                next += 1;
                (next - 1) as u8
            })
        };
        for (triangle, &entry) in triangles.iter_mut().zip(&self.entries) {
            *triangle = adjacency.corners(entry).map(&mut number);
            if !rotate {
                triangle.rotate_right(entry.corner());
            }
        }
        (0..vertices.len()).for_each(|vertex| _ = number(vertex as u8));
        vertices.copy_from_slice(&references[..vertices.len()]);
    }
}
