//! Dividing the corners around each vertex into runs that shade alike.

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::groups::Groups;
use crate::mesh::Triangle;

const VERTICES_PER_TASK: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) face: usize,
    /// Its own vertex, the next one and the previous one.
    pub(super) vertices: Triangle,
}

/// What makes a sector, and what it comes to.
pub(super) trait Shader: Sync {
    type Value: Copy + Send + Zeroable;

    /// A face that is not sound joins whichever sector reaches it first, and adds nothing to it.
    fn is_sound(&self, face: usize) -> bool;

    /// Whether a sector whose last sound face is `from` goes on into the sound face `to`.
    fn joins(&self, from: usize, to: usize) -> bool;

    /// The value of a sector, from its sound corners. Without any it is the last resort for `vertex`.
    fn blend(&self, vertex: u32, corners: &[Corner]) -> Self::Value;
}

/// The value of each corner's sector. Sectors grow across the edges that `triangles` share.
pub(super) fn shade<S: Shader>(triangles: &[Triangle], vertex_count: usize, shader: &S) -> Vec<S::Value> {
    let corners = Groups::new(triangles.as_flattened().iter().copied().zip(0u32..), vertex_count);
    let of_task = |first: usize| {
        let (mut fan, mut values) = (Fan::default(), Vec::new());
        for vertex in (first..vertex_count.min(first + VERTICES_PER_TASK)).map(|vertex| vertex as u32) {
            fan.link(triangles, &corners[vertex]);
            fan.shade(vertex, shader, &mut values);
        }
        values
    };
    let tasks: Vec<_> = (0..vertex_count).into_par_iter().step_by(VERTICES_PER_TASK).map(of_task).collect();
    let mut values = bytemuck::zeroed_vec(triangles.len() * 3);
    corners
        .values()
        .iter()
        .zip(tasks.into_iter().flatten())
        .for_each(|(&corner, value)| values[corner as usize] = value);
    values
}

/// The corners at one vertex.
#[derive(Default)]
struct Fan {
    corners: Vec<Corner>,
    /// For each corner, those across its two edges.
    neighbours: Vec<[Option<usize>; 2]>,
    /// The far end of an edge, which of a corner's two it is, and that corner.
    edges: Vec<(u32, usize, usize)>,
    is_taken: Vec<bool>,
    sector: Vec<usize>,
    sound: Vec<Corner>,
}

impl Fan {
    fn link(&mut self, triangles: &[Triangle], numbers: &[u32]) {
        let corner = |&number: &u32| {
            let (face, place) = (number as usize / 3, number as usize % 3);
            Corner { face, vertices: [0, 1, 2].map(|step| triangles[face][(place + step) % 3]) }
        };
        refill(&mut self.corners, numbers.iter().map(corner));
        refill(&mut self.neighbours, numbers.iter().map(|_| [None; 2]));
        let edges = |(at, corner): (usize, &Corner)| [0, 1].map(|side| (corner.vertices[side + 1], side, at));
        refill(&mut self.edges, self.corners.iter().enumerate().flat_map(edges));
        self.edges.sort_unstable();
        for edge in self.edges.chunk_by(|a, b| a.0 == b.0) {
            let (outward, inward) = edge.split_at(edge.partition_point(|&(_, side, _)| side == 0));
            for (&(.., a), &(.., b)) in outward.iter().zip(inward) {
                (self.neighbours[a][0], self.neighbours[b][1]) = (Some(b), Some(a));
            }
        }
    }

    /// Adds a value for each corner.
    fn shade<S: Shader>(&mut self, vertex: u32, shader: &S, values: &mut Vec<S::Value>) {
        let (start, count) = (values.len(), self.corners.len());
        refill(&mut self.is_taken, (0..count).map(|_| false));
        for seed in 0..count {
            if !self.is_taken[seed] && shader.is_sound(self.corners[seed].face) {
                self.grow(seed, shader);
                let value = shader.blend(vertex, &self.sound);
                // The first sector also serves the corners that none reaches.
                values.resize(start + count, value);
                self.sector.iter().for_each(|&at| values[start + at] = value);
            }
        }
        values.resize_with(start + count, || shader.blend(vertex, &[]));
    }

    fn grow(&mut self, seed: usize, shader: &impl Shader) {
        refill(&mut self.sector, [seed]);
        refill(&mut self.sound, [self.corners[seed]]);
        self.is_taken[seed] = true;
        for side in [0, 1] {
            let (mut at, mut last_face) = (seed, self.corners[seed].face);
            while let Some(next) = self.neighbours[at][side].filter(|&next| !self.is_taken[next]) {
                let corner = self.corners[next];
                if shader.is_sound(corner.face) {
                    if !shader.joins(last_face, corner.face) {
                        break;
                    }
                    self.sound.push(corner);
                    last_face = corner.face;
                }
                self.sector.push(next);
                (at, self.is_taken[next]) = (next, true);
            }
        }
    }
}

fn refill<T>(buffer: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    buffer.clear();
    buffer.extend(items);
}

/// The angle between two unit vectors, by a polynomial, since `acos` rounds differently from one system to the next.
/// Abramowitz and Stegun, formula 4.4.46.
pub(super) fn angle(cosine: f64) -> f64 {
    const TERMS: [f64; 8] = [
        -0.0012624911,
        0.0066700901,
        -0.0170881256,
        0.0308918810,
        -0.0501743046,
        0.0889789874,
        -0.2145988016,
        1.5707963050,
    ];
    let size = cosine.abs().min(1.0);
    let acute = (1.0 - size).sqrt() * TERMS.iter().fold(0.0, |sum, term| sum * size + term);
    if cosine < 0.0 { std::f64::consts::PI - acute } else { acute }
}
