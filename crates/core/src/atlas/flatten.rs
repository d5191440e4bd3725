//! Evens out the stretch of a flat chart.
//!
//! It lowers the as-rigid-as-possible energy of Liu, Zhang, Xu, Gotsman and Gortler, "A Local/Global Approach to Mesh
//! Parameterization" (2008). A projection is a good start, so Jacobi iterations replace the linear solver.

use glam::{Vec2, Vec3A};

use super::overlap::overlapping;
use super::signed_area;
use crate::mesh::{NONE, Triangle};
use crate::numbering::Numbering;
use crate::unfused::Unfused;

const ITERATIONS: usize = 16;
/// The chart is tested for overlaps after each round of iterations.
const ROUNDS: usize = 3;
/// A vertex moves this ratio of the way to its best position, since its neighbours move too.
const DAMPING: f32 = 0.9;
/// Cotangent weights are clamped to this range, which keeps the iteration stable on obtuse and thin triangles.
const WEIGHTS: [f32; 2] = [0.05, 10.0];
/// No step may shrink a triangle below this ratio of its area on the surface.
const MIN_AREA_RATIO: f32 = 0.2;

/// Returns where the third corner of a triangle lies, if the other two are at `start` and `end` and its height is kept.
pub(super) fn unfolded_corner([a, b, c]: [Vec3A; 3], start: Vec2, end: Vec2) -> Vec2 {
    let base = (b - a).length_squared().max(f32::MIN_POSITIVE);
    let height = (b - a).unfused_cross(c - a).length() / base.sqrt();
    start + (end - start) * ((c - a).dot(b - a) / base) + (end - start).perp().normalize_or_zero() * height
}

/// A triangle in its own plane.
struct Face {
    vertices: Triangle,
    edges: [Vec2; 3],
    weights: [f32; 3],
    area: f32,
}

impl Face {
    fn new(vertices: Triangle, corners: [Vec3A; 3]) -> Self {
        let end = Vec2::X * corners[0].distance(corners[1]);
        let apex = unfolded_corner(corners, Vec2::ZERO, end);
        let edges = [end, apex - end, -apex];
        let area = signed_area([Vec2::ZERO, end, apex]);
        let cotangent =
            |edge: usize| -edges[(edge + 1) % 3].dot(edges[(edge + 2) % 3]) / (2.0 * area).max(f32::MIN_POSITIVE);
        Self { vertices, edges, weights: [0, 1, 2].map(|edge| cotangent(edge).clamp(WEIGHTS[0], WEIGHTS[1])), area }
    }

    fn uvs(&self, points: &[Vec2]) -> [Vec2; 3] {
        self.vertices.map(|vertex| points[vertex as usize])
    }
}

/// Moves the `uvs` of a chart so that its triangles come closer to the shape of their `corners`. None flips or overlaps.
pub(super) fn relax(triangles: &[Triangle], corners: &[[Vec3A; 3]], uvs: &mut Vec<[Vec2; 3]>) {
    if triangles.len() < 2 {
        return;
    }
    let mut vertices = Numbering::new(3 * triangles.len(), NONE as usize);
    let face = |(triangle, &corners): (&Triangle, _)| Face::new(triangle.map(|vertex| vertices.add(vertex)), corners);
    let faces = Vec::from_iter(triangles.iter().zip(corners).map(face));
    let mut points = vec![Vec2::ZERO; vertices.items.len()];
    for (face, uvs) in faces.iter().zip(&*uvs) {
        (0..3).for_each(|corner| points[face.vertices[corner] as usize] = uvs[corner]);
    }
    // Iterations spread a change of scale slowly, so the chart starts with the right area.
    let stretch =
        faces.iter().map(|face| face.area).sum::<f32>() / uvs.iter().map(|&uvs| signed_area(uvs)).sum::<f32>();
    let scale = if stretch.is_normal() { stretch.abs().sqrt() } else { return };
    points.iter_mut().chain(uvs.as_flattened_mut()).for_each(|point| *point *= scale);
    for _ in 0..ROUNDS {
        (0..ITERATIONS).for_each(|_| points = step(&faces, &points));
        let relaxed = Vec::from_iter(faces.iter().map(|face| face.uvs(&points)));
        if overlapping(&relaxed).contains(&true) {
            return;
        }
        *uvs = relaxed;
    }
}

fn step(faces: &[Face], points: &[Vec2]) -> Vec<Vec2> {
    let mut pulls = vec![(Vec2::ZERO, 0.0); points.len()];
    for face in faces {
        let [a, b, c] = face.uvs(points);
        let edges = [b - a, c - b, a - c];
        let agreement =
            |edge: usize| Vec2::new(face.edges[edge].dot(edges[edge]), face.edges[edge].perp_dot(edges[edge]));
        let rotation = (0..3).map(|edge| agreement(edge) * face.weights[edge]).sum::<Vec2>().normalize_or(Vec2::X);
        for (edge, weight) in face.weights.into_iter().enumerate() {
            let excess = (edges[edge] - rotation.rotate(face.edges[edge])) * weight;
            for (corner, pull) in [(edge, excess), ((edge + 1) % 3, -excess)] {
                let sums = &mut pulls[face.vertices[corner] as usize];
                *sums = (sums.0 + pull, sums.1 + weight);
            }
        }
    }
    let mut moved =
        Vec::from_iter(points.iter().zip(pulls).map(|(point, (pull, weight))| point + pull * (DAMPING / weight)));
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for face in faces {
            let area = signed_area(face.uvs(&moved));
            if area < MIN_AREA_RATIO * face.area && area < signed_area(face.uvs(points)) {
                face.vertices.iter().for_each(|&vertex| moved[vertex as usize] = points[vertex as usize]);
                has_changed = true;
            }
        }
    }
    moved
}
