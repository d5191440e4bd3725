//! Fits the vertices of a simplified mesh to its source, by iterating closest points.
//!
//! Quadrics measure the distance to planes, and edge collapses shrink what is convex. With few triangles that shows in
//! every outline. This step lowers the distance between the surfaces themselves, with the moves and flips of Hoppe et al.,
//! "Mesh Optimization" (1993) does.

use glam::Vec3;
use gltfpack_core::raycast::{Bvh, nearest_weights};
use gltfpack_core::simplify::Simplified;
use gltfpack_core::weld;
use rayon::prelude::*;

use crate::analysis::triangle_points;

/// Each round flips edges, and then moves the vertices in some iterations.
const ROUNDS: usize = 3;
const ITERATIONS: usize = 3;
/// The source and the simplified surface get this many samples, for each triangle of the latter.
const SAMPLES: [usize; 2] = [16, 8];
/// A sample pulls on the other surface from at most this many typical edges away. Further parts have been removed.
const REACH_IN_EDGES: f32 = 0.5;
/// A vertex moves by this multiple of its mean residual, which neighbours share.
const STEP: f32 = 1.5;
/// An edge is flipped if that leaves at most this ratio of the squared error.
const FLIP_GAIN: f32 = 0.8;
/// No triangle turns so far that the cosine to its first normal is less than this.
const MIN_COSINE: f32 = 0.5;

/// Triangles over some positions.
#[derive(Clone, Copy)]
struct Mesh<'a> {
    triangles: &'a [[u32; 3]],
    positions: &'a [[f32; 3]],
}

/// A point on a triangle.
#[derive(Clone, Copy)]
struct Sample {
    triangle: u32,
    weights: [f32; 3],
}

impl Mesh<'_> {
    fn corners(&self, triangle: u32) -> [Vec3; 3] {
        self.triangles[triangle as usize].map(|vertex| self.positions[vertex as usize].into())
    }

    fn cross(&self, triangle: u32) -> Vec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }

    fn position(&self, Sample { triangle, weights: [u, v, w] }: Sample) -> Vec3 {
        let [a, b, c] = self.corners(triangle);
        a * u + b * v + c * w
    }

    fn typical_edge(&self) -> f32 {
        ((0..self.triangles.len() as u32).map(|triangle| self.cross(triangle).length()).sum::<f32>()
            / self.triangles.len() as f32)
            .sqrt()
    }

    /// Returns the squared distance of a point from the nearest of all triangles.
    fn squared_distance(&self, point: Vec3) -> f32 {
        let to = |triangle: u32| {
            let weights = nearest_weights(self.corners(triangle).map(Into::into), point.into());
            self.position(Sample { triangle, weights }).distance_squared(point)
        };
        (0..self.triangles.len() as u32).map(to).fold(f32::INFINITY, f32::min)
    }

    /// Returns about `count` samples, as dense as `importance` says.
    fn samples(&self, count: usize, importance: &[f32]) -> Vec<Sample> {
        let weight = |triangle: u32| {
            let mean: f32 = self.triangles[triangle as usize].iter().map(|&vertex| importance[vertex as usize]).sum();
            f64::from(self.cross(triangle).length()) * f64::from(mean)
        };
        let triangles = 0..self.triangles.len() as u32;
        let scale = count as f64 / triangles.clone().map(weight).sum::<f64>();
        let mut due = 0.5;
        let mut samples = Vec::new();
        for triangle in triangles {
            due += weight(triangle) * scale;
            samples.extend(triangle_points(triangle).take(due as usize).map(|weights| Sample { triangle, weights }));
            due = due.fract();
        }
        samples
    }

    /// Returns the nearest point to a sample of another mesh, among the triangles that face the same way.
    fn nearest(&self, bvh: &Bvh, other: &Mesh, sample: Sample, reach: f32) -> Option<Sample> {
        let normal = other.cross(sample.triangle);
        let hit = bvh.nearest(other.position(sample), reach, |hit| self.cross(hit.triangle).dot(normal) > 0.0)?;
        Some(Sample { triangle: hit.triangle, weights: hit.weights })
    }
}

/// The source of some levels of detail.
pub(super) struct Fitter<'a> {
    source: Mesh<'a>,
    importance: &'a [f32],
    bvh: Bvh,
    /// Edges may be flipped only if no attribute is interpolated along them.
    may_flip: bool,
}

impl<'a> Fitter<'a> {
    pub(super) fn new(indices: &'a [u32], positions: &'a [[f32; 3]], importance: &'a [f32], may_flip: bool) -> Self {
        Self {
            source: Mesh { triangles: indices.as_chunks().0, positions },
            importance,
            bvh: Bvh::new(indices, positions),
            may_flip,
        }
    }

    /// Moves the vertices that the simplifier has moved. The others are locked.
    pub(super) fn fit(&self, Simplified { indices, moved, .. }: &mut Simplified) {
        let corners = Vec::from_iter(indices.iter().map(|&vertex| self.source.positions[vertex as usize]));
        let welded = weld::by_position(&corners);
        let mut positions = welded.apply_to_vertices(&corners);
        let importance =
            Vec::from_iter(welded.apply_to_vertices(indices).iter().map(|&vertex| self.importance[vertex as usize]));
        let point_of: foldhash::HashMap<u32, u32> =
            indices.iter().copied().zip(welded.table().iter().copied()).collect();
        let points =
            Vec::from_iter(moved.vertices.iter().map(|vertex| point_of.get(vertex).map(|&point| point as usize)));
        let mut is_free = vec![false; positions.len()];
        for (point, &position) in
            points.iter().zip(&moved.positions).filter_map(|(point, position)| Some(((*point)?, position)))
        {
            positions[point] = position;
            is_free[point] = true;
        }
        let mut triangles = welded.table().as_chunks().0.to_vec();
        let samples = self.source.samples(SAMPLES[0] * triangles.len(), self.importance);
        for round in 0..ROUNDS {
            if round > 0 && self.may_flip {
                self.flip_edges(&mut triangles, indices.as_chunks_mut().0, &positions, &samples);
            }
            positions =
                self.iterate(Mesh { triangles: &triangles, positions: &positions }, &samples, &importance, &is_free);
        }
        for (point, position) in points.iter().zip(&mut moved.positions) {
            *position = point.map_or(*position, |point| positions[point]);
        }
    }

    /// Replaces the diagonal of each pair of triangles with the other one, if that is nearer to their samples of the source.
    /// `triangles` index the positions, and `indices` are the same triangles over the vertices of the source.
    fn flip_edges(
        &self,
        triangles: &mut [[u32; 3]],
        indices: &mut [[u32; 3]],
        positions: &[[f32; 3]],
        samples: &[Sample],
    ) {
        let mesh = Mesh { triangles, positions };
        let bvh = Bvh::new(triangles.as_flattened(), positions);
        let reach = REACH_IN_EDGES * mesh.typical_edge();
        let owner = |&sample: &Sample| {
            Some((mesh.nearest(&bvh, &self.source, sample, reach)?.triangle, self.source.position(sample)))
        };
        let mut points = vec![Vec::new(); triangles.len()];
        samples
            .par_iter()
            .filter_map(owner)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|(triangle, point)| points[triangle as usize].push(point));
        let edges_of =
            |(face, &[a, b, c]): (usize, &[u32; 3])| [([a, b], (face, 0)), ([b, c], (face, 1)), ([c, a], (face, 2))];
        let mut edges: foldhash::HashMap<[u32; 2], (usize, usize)> =
            triangles.iter().enumerate().flat_map(edges_of).collect();
        let mut is_changed = vec![false; triangles.len()];
        for (face, corner) in (0..triangles.len()).flat_map(|face| (0..3).map(move |corner| (face, corner))) {
            let rotated = |triangle: [u32; 3], first: usize| [0, 1, 2].map(|step| triangle[(first + step) % 3]);
            let [a, b, _] = rotated(triangles[face], corner);
            let Some(&(other, start)) =
                edges.get(&[b, a]).filter(|&&(other, _)| other > face && !is_changed[face] && !is_changed[other])
            else {
                continue;
            };
            let flipped = |all: &[[u32; 3]]| {
                let ([a, b, c], [other_b, other_a, d]) = (rotated(all[face], corner), rotated(all[other], start));
                ([a, b] == [other_a, other_b] && c != d).then_some([[c, a, d], [d, b, c]])
            };
            let Some((new, new_indices)) = flipped(triangles).zip(flipped(indices)) else { continue };
            let [c, _, d] = new[0];
            let old = [triangles[face], triangles[other]];
            let [before, after] = [&old, &new].map(|pair| Mesh { triangles: pair, positions });
            let normal = before.cross(0) + before.cross(1);
            let keeps_facing =
                (0..2).all(|it| after.cross(it).normalize_or_zero().dot(normal.normalize_or_zero()) > MIN_COSINE);
            let error = |pair: Mesh| {
                points[face].iter().chain(&points[other]).map(|&point| pair.squared_distance(point)).sum::<f32>()
            };
            if keeps_facing
                && !edges.contains_key(&[c, d])
                && !edges.contains_key(&[d, c])
                && error(after) < FLIP_GAIN * error(before)
            {
                [triangles[face], triangles[other]] = new;
                [indices[face], indices[other]] = new_indices;
                [is_changed[face], is_changed[other]] = [true; 2];
                edges.insert([c, d], (other, 2));
            }
        }
    }

    fn iterate(&self, first: Mesh, on_source: &[Sample], importance: &[f32], is_free: &[bool]) -> Vec<[f32; 3]> {
        let reach = REACH_IN_EDGES * first.typical_edge();
        let own = first.samples(SAMPLES[1] * first.triangles.len(), importance);
        let mut positions = first.positions.to_vec();

        for iteration in 0..ITERATIONS {
            let mesh = Mesh { positions: &positions, ..first };
            let bvh = Bvh::new(mesh.triangles.as_flattened(), mesh.positions);
            // Moves need fewer samples than flips do, so they take turns.
            let inward = on_source
                .par_iter()
                .skip(iteration % 2)
                .step_by(2)
                .filter_map(|&to| Some([mesh.nearest(&bvh, &self.source, to, reach)?, to]));
            let outward =
                own.par_iter().filter_map(|&from| Some([from, self.source.nearest(&self.bvh, &mesh, from, reach)?]));
            // A vertex with few samples hardly moves.
            let mut pulls = vec![(Vec3::ZERO, 1.0); positions.len()];
            for [from, to] in inward.chain(outward).collect::<Vec<_>>() {
                let residual = self.source.position(to) - mesh.position(from);
                for (vertex, weight) in mesh.triangles[from.triangle as usize].into_iter().zip(from.weights) {
                    let (pull, total) = &mut pulls[vertex as usize];
                    (*pull, *total) = (*pull + residual * weight, *total + weight);
                }
            }
            let moves = pulls
                .iter()
                .zip(is_free)
                .map(|(&(pull, total), &is_free)| if is_free { pull * (STEP / total) } else { Vec3::ZERO });
            let mut next =
                Vec::from_iter(positions.iter().zip(moves).map(|(&old, by)| (Vec3::from(old) + by).to_array()));
            undo_flips(first, &positions, &mut next);
            positions = next;
        }
        positions
    }
}

/// Puts the vertices of each triangle that has turned too far from `first` back to their `previous` positions.
fn undo_flips(first: Mesh, previous: &[[f32; 3]], positions: &mut [[f32; 3]]) {
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (triangle, vertices) in (0..).zip(first.triangles) {
            let [old, new] = [first, Mesh { positions, ..first }].map(|mesh| mesh.cross(triangle).normalize_or_zero());
            if old != Vec3::ZERO && old.dot(new) < MIN_COSINE {
                for vertex in vertices.map(|vertex| vertex as usize) {
                    has_changed |= positions[vertex].map(f32::to_bits) != previous[vertex].map(f32::to_bits);
                    positions[vertex] = previous[vertex];
                }
            }
        }
    }
}
