//! Normals that are smooth up to a crease angle.

use std::f32::consts::PI;

use glam::Vec3A;

use super::sectors::{self, Face};
use super::trio::{Trio, angles, safe_scale};
use crate::mesh::{self, Triangle};
use crate::parallel::*;
use crate::runs::RUN;
use crate::{Index, Vectors, index, weld};

/// Lets an edge that is at the crease angle stay smooth all along, however it is rounded.
const SLACK: f32 = 1e-4;

/// A unit normal for each index. An edge is sharp where its faces turn by more than `crease_angle`, in radians.
///
/// Faces count by their angle at the vertex, so the result does not depend on how polygons were split. Vertices with
/// equal positions are one, so seams do not show. Each pass of `smoothing` blends a normal with its neighbours on the
/// same side of any crease, which calms a noisy scan or a [remeshed](crate::remesh) surface.
///
/// ```
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
/// assert_eq!(gltfpack_core::shading::normals(&[0u16, 1, 2], &positions, 1.0, 0), [[0.0, 0.0, 1.0]; 3]);
/// ```
///
/// # Panics
/// If `indices` is not a triangle list over `positions`.
pub fn normals<'a>(
    indices: &[impl Index],
    positions: impl Into<Vectors<'a, 3>>,
    crease_angle: f32,
    smoothing: u32,
) -> Vec<[f32; 3]> {
    shade(mesh::triangles(&index::widen(indices)), &positions.into().packed(), crease_angle, smoothing)
}

fn shade(triangles: &[Triangle], positions: &[[f32; 3]], crease_angle: f32, smoothing: u32) -> Vec<[f32; 3]> {
    let points = weld::leaders_by_position(positions);
    let scale = safe_scale(positions.into());
    let triangles: Vec<Triangle> =
        triangles.iter().map(|triangle| triangle.map(|vertex| points[vertex as usize])).collect();
    let facet = |triangle: &Triangle| Facet::new(triangle.map(|point| Vec3A::from(positions[point as usize]) * scale));
    let facets: Vec<Facet> = triangles.par_iter().with_min_len(RUN).map(facet).collect();

    let most = squared_chord(crease_angle + SLACK);
    let joins = |a: &Facet, b: &Facet| a.normal.distance_squared(b.normal) <= most;
    let (sectors, numbers) = sectors::divide(&triangles, points.len(), &facets, joins);
    let unit = |sector: &sectors::Sector| {
        sector.direction().unwrap_or_else(|| facets[sector.face as usize].normal.normalize_or(Vec3A::Z))
    };
    let mut normals: Vec<Vec3A> = sectors.iter().map(unit).collect();
    for _ in 0..smoothing {
        let mut sums = vec![Vec3A::ZERO; normals.len()];
        for (corners, facet) in numbers.iter().zip(&facets).filter(|(_, facet)| facet.is_sound()) {
            let sum: Vec3A = corners.iter().map(|&sector| normals[sector as usize]).sum();
            (0..3).for_each(|corner| sums[corners[corner] as usize] += sum * facet.angles[corner]);
        }
        normals.iter_mut().zip(sums).for_each(|(normal, sum)| *normal = sum.normalize_or(*normal));
    }
    // Adding zero turns -0 into 0, so that equal normals weld.
    numbers.as_flattened().iter().map(|&sector| (normals[sector as usize] + 0.0).into()).collect()
}

/// Between two unit vectors at an angle: `2 - 2 cos`, by its series, which every system rounds alike. Unlike the cosine
/// it tells small angles apart.
fn squared_chord(angle: f32) -> f32 {
    let square = f64::from(angle.max(0.0)).powi(2);
    let series = (2..14).rfold(1.0, |rest, term| 1.0 - rest * square / f64::from(2 * term * (2 * term - 1)));
    if angle >= PI { f32::INFINITY } else { (square * series) as f32 }
}

struct Facet {
    /// Zero if it has no area.
    normal: Vec3A,
    angles: Vec3A,
}

impl Facet {
    #[inline]
    fn new([a, b, c]: [Vec3A; 3]) -> Self {
        let sides = Trio::new([a, b, c]).sides();
        let sides = sides.scaled(sides.inverse_lengths());
        Self { normal: (b - a).cross(c - a).normalize_or_zero(), angles: angles(-sides.dot(sides.previous())) }
    }
}

impl Face for Facet {
    #[inline]
    fn is_sound(&self) -> bool {
        self.normal != Vec3A::ZERO
    }

    #[inline]
    fn share(&self, corner: usize) -> Vec3A {
        self.normal * self.angles.as_ref()[corner]
    }
}
