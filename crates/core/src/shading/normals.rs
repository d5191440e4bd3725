//! Generates normals that are smooth up to a crease angle.

use std::f32::consts::PI;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::Vec3A;

use super::corner_vectors::{CornerVectors, angles, safe_scale};
use super::sectors::{self, Face};
use crate::chunks::CHUNK;
use crate::mesh::{self, Triangle};
use crate::parallel::*;
use crate::unfused::Unfused;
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
    let (indices, positions) = (index::widen(indices), positions.into().packed());
    let points = weld::leaders_by_position(&*positions);
    let triangles =
        Vec::from_iter(mesh::triangles(&indices).iter().map(|triangle| triangle.map(|vertex| points[vertex as usize])));
    let split = generate(&triangles, &positions, crease_angle, smoothing);
    split.indices.iter().map(|&vertex| split.normals[vertex as usize]).collect()
}

/// A triangle list whose vertices have been split where their normals differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SplitNormals {
    /// These are the source's triangles, over the new vertices.
    pub indices: Vec<u32>,
    /// This is the source's vertex for each new one.
    pub sources: Vec<u32>,
    /// This is the unit normal of each new vertex.
    pub normals: Vec<[f32; 3]>,
}

/// Generates normals for a mesh that is welded by position, and returns them for each vertex.
///
/// The normals are those of [`normals`], except that surfaces which only touch at a vertex may share one there. It is
/// faster on a mesh that is mostly smooth.
///
/// ```
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
/// let fold = [0u16, 1, 2, 1, 0, 3];
/// assert_eq!(gltfpack_core::shading::split_normals(&fold, &positions, 1.0).sources.len(), 6);
/// assert_eq!(gltfpack_core::shading::split_normals(&fold, &positions, 2.0).sources.len(), 4);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn split_normals<'a>(
    indices: &[impl Index],
    positions: impl Into<Vectors<'a, 3>>,
    crease_angle: f32,
) -> SplitNormals {
    split(mesh::triangles(&index::widen(indices)), &positions.into().packed(), crease_angle)
}

/// If all faces at a vertex are within half the crease angle of their mean, none of its edges is sharp. So only the
/// other vertices need their adjacency.
fn split(triangles: &[Triangle], positions: &[[f32; 3]], crease_angle: f32) -> SplitNormals {
    let scale = safe_scale(positions.into());
    let corners = |triangle: &Triangle| triangle.map(|point| Vec3A::from(positions[point as usize]) * scale);
    let mut means = vec![Vec3A::ZERO; positions.len()];
    for triangle in triangles {
        let face = FaceNormal::new(corners(triangle));
        (0..3)
            .filter(|_| face.is_valid())
            .for_each(|corner| means[triangle[corner] as usize] += face.contribution(corner));
    }
    means
        .par_iter_mut()
        .with_min_len(CHUNK)
        .for_each(|sum| *sum = Some(*sum / sum.length()).filter(|unit| unit.is_normalized()).unwrap_or_default());

    let max_chord = squared_chord(crease_angle / 2.0);
    let is_creased = Vec::from_iter(means.iter().map(|mean| AtomicBool::new(*mean == Vec3A::ZERO)));
    triangles.par_iter().with_min_len(CHUNK).for_each(|triangle| {
        let [a, b, c] = corners(triangle);
        let Some(normal) = (b - a).unfused_cross(c - a).try_normalize() else { return };
        for &vertex in triangle.iter().filter(|&&vertex| means[vertex as usize].distance_squared(normal) > max_chord) {
            is_creased[vertex as usize].store(true, Ordering::Relaxed);
        }
    });
    let is_creased = Vec::from_iter(is_creased.into_iter().map(AtomicBool::into_inner));
    let has_crease = |triangle: &Triangle| triangle.iter().any(|&vertex| is_creased[vertex as usize]);
    let near_creases = Vec::from_iter(triangles.iter().copied().filter(has_crease));
    let sectors = generate(&near_creases, positions, crease_angle, 0);

    // The first sector of a creased vertex takes the place of that vertex.
    let mut normals = Vec::from_iter(
        means.into_iter().map(|mean| (if mean == Vec3A::ZERO { Vec3A::Z } else { mean + 0.0 }).to_array()),
    );
    let mut sources = Vec::from_iter(0..positions.len() as u32);
    let mut is_taken = vec![false; positions.len()];
    let mut vertex_of = |(&source, &normal): (&u32, &[f32; 3])| {
        if is_creased[source as usize] && std::mem::replace(&mut is_taken[source as usize], true) {
            normals.push(normal);
            sources.push(source);
            return sources.len() as u32 - 1;
        } else if is_creased[source as usize] {
            normals[source as usize] = normal;
        }
        source
    };
    let vertices = Vec::from_iter(sectors.sources.iter().zip(&sectors.normals).map(&mut vertex_of));
    let mut triangles = triangles.to_vec();
    for (triangle, own) in
        triangles.iter_mut().filter(|triangle| has_crease(triangle)).zip(mesh::triangles(&sectors.indices))
    {
        *triangle = own.map(|sector| vertices[sector as usize]);
    }
    SplitNormals { indices: triangles.into_flattened(), sources, normals }
}

fn generate(triangles: &[Triangle], positions: &[[f32; 3]], crease_angle: f32, smoothing: u32) -> SplitNormals {
    let scale = safe_scale(positions.into());

    let face =
        |triangle: &Triangle| FaceNormal::new(triangle.map(|point| Vec3A::from(positions[point as usize]) * scale));
    let faces: Vec<FaceNormal> = triangles.par_iter().with_min_len(CHUNK).map(face).collect();

    let max_chord = squared_chord(crease_angle + SLACK);
    let joins = |a: &FaceNormal, b: &FaceNormal| a.normal.distance_squared(b.normal) <= max_chord;
    let (sectors, corner_sectors) = sectors::divide(triangles, positions.len(), &faces, joins);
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
    SplitNormals {
        indices: corner_sectors.into_flattened(),
        sources: sectors.iter().map(|sector| sector.vertex).collect(),
        // Adding zero turns -0 into 0, so that equal normals weld.
        normals: normals.iter().map(|normal| (normal + 0.0).into()).collect(),
    }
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
        Self { normal: (b - a).unfused_cross(c - a).normalize_or_zero(), angles: angles(-sides.dot(sides.previous())) }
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
