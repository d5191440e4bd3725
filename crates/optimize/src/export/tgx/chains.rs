//! Covering triangles with TGX's chains, which are generalized strips: each triangle after the first costs one element.
//!
//! After `[a, b, c]`, an element `d` gives `[a, c, d]`, or `[c, b, d]` with a turn. A chain can thus leave by either
//! edge, so any path through adjacent triangles is a chain. Paths continue to the triangle with the fewest unused
//! neighbours, which would otherwise be left isolated (Akeley, Haeberli and Burns, "tomesh.c", 1990).

use std::hash::Hash;

use foldhash::HashMap;

/// A chain's length is stored in a byte.
const MAX_LENGTH: usize = u8::MAX as usize;

pub(super) struct ChainElement<T> {
    pub(super) element: T,
    pub(super) turns: bool,
}

/// The adjacent triangle and its edge, for each edge of a triangle. Edge `i` runs from corner `i` to the next corner.
type Neighbours = [Option<(usize, usize)>; 3];

/// Returns a small set of chains that hold each triangle once, with its winding.
pub(super) fn cover<T: Copy + Eq + Hash>(triangles: &[[T; 3]]) -> Vec<Vec<ChainElement<T>>> {
    let neighbours = neighbours(triangles);
    let mut walker = Walker { neighbours: &neighbours, is_free: vec![true; triangles.len()] };
    let mut chains = Vec::new();
    while let Some(start) = walker.take_least_connected(0..triangles.len()) {
        let mut path = walker.walk(start);
        path.reverse();
        path.push(start);
        path.extend(walker.walk(start));
        chains.extend(path.chunks(MAX_LENGTH).map(|path| elements(path, triangles, &neighbours)));
    }
    chains
}

fn neighbours<T: Copy + Eq + Hash>(triangles: &[[T; 3]]) -> Vec<Neighbours> {
    let mut neighbours = vec![[None; 3]; triangles.len()];
    let mut unpaired = HashMap::<_, (usize, usize)>::default();
    for (triangle, corners) in triangles.iter().enumerate() {
        for edge in 0..3 {
            let from = corners[edge];
            let to = corners[(edge + 1) % 3];
            match unpaired.remove(&(to, from)) {
                Some((other, other_edge)) => {
                    neighbours[triangle][edge] = Some((other, other_edge));
                    neighbours[other][other_edge] = Some((triangle, edge));
                }
                None => _ = unpaired.insert((from, to), (triangle, edge)),
            }
        }
    }
    neighbours
}

struct Walker<'a> {
    neighbours: &'a [Neighbours],
    is_free: Vec<bool>,
}

impl<'a> Walker<'a> {
    fn adjacent(&self, triangle: usize) -> impl Iterator<Item = usize> + use<'a> {
        self.neighbours[triangle].iter().flatten().map(|&(other, _)| other)
    }

    fn take_least_connected(&mut self, triangles: impl Iterator<Item = usize>) -> Option<usize> {
        let free_neighbours = |&triangle: &usize| self.adjacent(triangle).filter(|&other| self.is_free[other]).count();
        let best = triangles.filter(|&triangle| self.is_free[triangle]).min_by_key(free_neighbours)?;
        self.is_free[best] = false;
        Some(best)
    }

    /// Returns the path that continues from `start`, and marks its triangles as used.
    fn walk(&mut self, start: usize) -> Vec<usize> {
        std::iter::successors(Some(start), |&triangle| self.take_least_connected(self.adjacent(triangle)))
            .skip(1)
            .collect()
    }
}

fn elements<T: Copy>(path: &[usize], triangles: &[[T; 3]], neighbours: &[Neighbours]) -> Vec<ChainElement<T>> {
    // A step consists of the edge by which it leaves one triangle and the edge by which it enters the next.
    let step = |pair: &[usize]| {
        let edges = neighbours[pair[0]].iter().enumerate();
        edges.filter_map(|(exit, across)| Some((exit, across.filter(|across| across.0 == pair[1])?.1))).next()
    };
    let steps: Vec<(usize, usize)> = path.windows(2).map_while(step).collect();
    // Each triangle is listed from its entry edge. The first is rotated so that the chain leaves by its last edge.
    let mut entry = steps.first().map_or(0, |(exit, _)| (exit + 1) % 3);
    let first = (0..3).map(|corner| ChainElement { element: triangles[path[0]][(entry + corner) % 3], turns: false });
    let mut elements: Vec<ChainElement<T>> = first.collect();
    for (&triangle, (exit, next_entry)) in path[1..].iter().zip(steps) {
        elements
            .push(ChainElement { element: triangles[triangle][(next_entry + 2) % 3], turns: exit == (entry + 1) % 3 });
        entry = next_entry;
    }
    elements
}
