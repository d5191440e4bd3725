//! Triangles as chains, in which each after the first costs one element.
//!
//! After `[a, b, c]`, an element `d` gives `[a, c, d]`, or with a turn `[c, b, d]`. So a chain can leave by either
//! edge, and any path from neighbour to neighbour is one. Paths go to the triangle with the fewest neighbours left,
//! which would otherwise end up alone (Akeley, Haeberli and Burns, "tomesh.c", 1990).

use std::hash::Hash;

use foldhash::HashMap;

/// A chain's length is stored in a byte.
const MAX_LENGTH: usize = u8::MAX as usize;

pub(super) struct Link<T> {
    pub(super) element: T,
    pub(super) turns: bool,
}

/// For each edge of a triangle, which runs from that corner to the next, the triangle and the edge across it.
type Neighbours = [Option<(usize, usize)>; 3];

/// Few chains that hold each triangle once, with its winding.
pub(super) fn cover<T: Copy + Eq + Hash>(triangles: &[[T; 3]]) -> Vec<Vec<Link<T>>> {
    let neighbours = neighbours(triangles);
    let mut walker = Walker { neighbours: &neighbours, is_free: vec![true; triangles.len()] };
    let mut chains = Vec::new();
    while let Some(start) = walker.take_loneliest(0..triangles.len()) {
        let mut path = walker.walk(start);
        path.reverse();
        path.push(start);
        path.extend(walker.walk(start));
        chains.extend(path.chunks(MAX_LENGTH).map(|path| links(path, triangles, &neighbours)));
    }
    chains
}

fn neighbours<T: Copy + Eq + Hash>(triangles: &[[T; 3]]) -> Vec<Neighbours> {
    let mut neighbours = vec![[None; 3]; triangles.len()];
    let mut open = HashMap::<_, (usize, usize)>::default();
    for (triangle, corners) in triangles.iter().enumerate() {
        for edge in 0..3 {
            let from = corners[edge];
            let to = corners[(edge + 1) % 3];
            match open.remove(&(to, from)) {
                Some((other, other_edge)) => {
                    neighbours[triangle][edge] = Some((other, other_edge));
                    neighbours[other][other_edge] = Some((triangle, edge));
                }
                None => _ = open.insert((from, to), (triangle, edge)),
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
    fn around(&self, triangle: usize) -> impl Iterator<Item = usize> + use<'a> {
        self.neighbours[triangle].iter().flatten().map(|&(other, _)| other)
    }

    fn take_loneliest(&mut self, triangles: impl Iterator<Item = usize>) -> Option<usize> {
        let company = |&triangle: &usize| self.around(triangle).filter(|&other| self.is_free[other]).count();
        let loneliest = triangles.filter(|&triangle| self.is_free[triangle]).min_by_key(company)?;
        self.is_free[loneliest] = false;
        Some(loneliest)
    }

    /// Takes the triangles that follow `start`.
    fn walk(&mut self, start: usize) -> Vec<usize> {
        std::iter::successors(Some(start), |&at| self.take_loneliest(self.around(at))).skip(1).collect()
    }
}

fn links<T: Copy>(path: &[usize], triangles: &[[T; 3]], neighbours: &[Neighbours]) -> Vec<Link<T>> {
    // The edge by which a step leaves, and that by which it enters.
    let step = |pair: &[usize]| {
        let edges = neighbours[pair[0]].iter().enumerate();
        edges.filter_map(|(exit, across)| Some((exit, across.filter(|across| across.0 == pair[1])?.1))).next()
    };
    let steps: Vec<(usize, usize)> = path.windows(2).map_while(step).collect();
    // Each triangle is listed from the edge by which it is entered. The first is left by its last edge.
    let mut entry = steps.first().map_or(0, |(exit, _)| (exit + 1) % 3);
    let first = (0..3).map(|corner| Link { element: triangles[path[0]][(entry + corner) % 3], turns: false });
    let mut links: Vec<Link<T>> = first.collect();
    for (&triangle, (exit, next_entry)) in path[1..].iter().zip(steps) {
        links.push(Link { element: triangles[triangle][(next_entry + 2) % 3], turns: exit == (entry + 1) % 3 });
        entry = next_entry;
    }
    links
}
