//! Generates normals that are smooth up to a crease angle.

use std::f32::consts::PI;

use glam::Vec3A;

use super::corner_vectors::{CornerVectors, angles, safe_scale};
use super::sectors::{self, Face};
use crate::chunks::CHUNK;
use crate::mesh::{self, Triangle};
use crate::parallel::*;
use crate::{Index, Vectors, index, weld};

/// This margin keeps an edge that is exactly at the crease angle smooth along its length, despite rounding.
const SLACK: f32 = 1e-4;

/// Returns a unit normal for each index. An edge is sharp if its faces' normals differ by more than `crease_angle`,
/// in radians.
///
/// Faces are weighted by their angle at the vertex, so the result does not depend on how polygons were triangulated.
/// Vertices with equal positions count as one, so seams do not show. Each of the `smoothing` passes blends a normal
/// with its neighbours on the same side of any crease, which evens out a noisy scan or a [remeshed](crate::remesh)
/// surface.
///
/// ```
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
/// assert_eq!(gltfpack_core::shading::normals(&[0u16, 1, 2], &positions, 1.0, 0), [[0.0, 0.0, 1.0]; 3]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn normals<'a>(
    indices: &[impl Index],
    positions: impl Into<Vectors<'a, 3>>,
    crease_angle: f32,
    smoothing: u32,
) -> Vec<[f32; 3]> {
    generate(mesh::triangles(&index::widen(indices)), &positions.into().packed(), crease_angle, smoothing)
}

fn generate(triangles: &[Triangle], positions: &[[f32; 3]], crease_angle: f32, smoothing: u32) -> Vec<[f32; 3]> {
    let points = weld::leaders_by_position(positions);
    let scale = safe_scale(positions.into());
    let triangles: Vec<Triangle> =
        triangles.iter().map(|triangle| triangle.map(|vertex| points[vertex as usize])).collect();
    let face =
        |triangle: &Triangle| FaceNormal::new(triangle.map(|point| Vec3A::from(positions[point as usize]) * scale));
    let faces: Vec<FaceNormal> = triangles.par_iter().with_min_len(CHUNK).map(face).collect();

    let max_chord = squared_chord(crease_angle + SLACK);
    let joins = |a: &FaceNormal, b: &FaceNormal| a.normal.distance_squared(b.normal) <= max_chord;
    let (sectors, corner_sectors) = sectors::divide(&triangles, points.len(), &faces, joins);
    let unit = |sector: &sectors::Sector| {
        sector.direction().unwrap_or_else(|| faces[sector.face as usize].normal.normalize_or(Vec3A::Z))
    };
    let mut normals: Vec<Vec3A> = sectors.iter().map(unit).collect();
    for _ in 0..smoothing {
        let mut sums = vec![Vec3A::ZERO; normals.len()];
        for (corners, face) in corner_sectors.iter().zip(&faces).filter(|(_, face)| face.is_valid()) {
            let sum: Vec3A = corners.iter().map(|&sector| normals[sector as usize]).sum();
            (0..3).for_each(|corner| sums[corners[corner] as usize] += sum * face.angles[corner]);
        }
        normals.iter_mut().zip(sums).for_each(|(normal, sum)| *normal = sum.normalize_or(*normal));
    }
    // Adding zero turns -0 into 0, so that equal normals weld.
    corner_sectors.as_flattened().iter().map(|&sector| (normals[sector as usize] + 0.0).into()).collect()
}

/// Returns the squared distance between two unit vectors at an angle, `2 - 2 cos`. It uses the series, which every
/// system rounds alike and which resolves small angles better than the cosine.
fn squared_chord(angle: f32) -> f32 {
    let square = f64::from(angle.max(0.0)).powi(2);
    let series = (2..14).rfold(1.0, |rest, term| 1.0 - rest * square / f64::from(2 * term * (2 * term - 1)));
    if angle >= PI { f32::INFINITY } else { (square * series) as f32 }
}

struct FaceNormal {
    /// The normal is zero if the triangle has no area.
    normal: Vec3A,
    angles: Vec3A,
}

impl FaceNormal {
    #[inline]
    fn new([a, b, c]: [Vec3A; 3]) -> Self {
        let sides = CornerVectors::new([a, b, c]).sides();
        let sides = sides.scaled(sides.inverse_lengths());
        Self { normal: (b - a).cross(c - a).normalize_or_zero(), angles: angles(-sides.dot(sides.previous())) }
    }
}

impl Face for FaceNormal {
    #[inline]
    fn is_valid(&self) -> bool {
        self.normal != Vec3A::ZERO
    }

    #[inline]
    fn contribution(&self, corner: usize) -> Vec3A {
        self.normal * self.angles.as_ref()[corner]
    }
}
