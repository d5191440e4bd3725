//! Finds a coarser grid that keeps a smooth surface as near to its source as the default grid does.
//!
//! A vertex that slides along such a surface hardly changes it. So it may take the corner of its grid cell that is nearest
//! to the planes of its triangles, and not the nearest one. A texture would slide with it, so the surface must have none.
//! Vertices on borders and creases cannot slide, so only measuring tells how coarse the grid may be.

use foldhash::{HashMap, HashSet};
use glam::{DVec3, Mat3, Vec3};
use gltfpack_core::codec::vertex::{self, DEFAULT_LEAST_SAVING, Effort, Version};
use gltfpack_core::weld;
use gltfpack_document::{Attribute, Geometry, Mode, rough_brotli_size};
use rayon::prelude::*;

use crate::analysis::border_vertices;
use crate::support::{Bounds, PositionKey, identity, position_key};

/// These multiples of the default step are tried, the coarsest first.
pub(super) const FACTORS: [f64; 7] = [3.0, 2.6, 2.25, 1.95, 1.7, 1.5, 1.3];
/// A move along the surface has this weight, beside a move across it. It keeps the vertices of flat faces in line.
const SLIDING_WEIGHT: f32 = 0.03;
/// A smaller saving is not worth moving any vertex further.
const MIN_SAVED_BYTES: u64 = 48;
/// A surface is taken for a tile if more points of its borders than this lie on one side of its bounding box.
const MAX_POINTS_ON_SIDE: usize = 8;

/// The distinct positions of the meshes on one grid, with their triangles.
pub(super) struct Surface {
    bounds: Bounds,
    points: Vec<[f32; 3]>,
    /// This is the sum of the outer products of the normals around each point, with a trace of 1. It is zero for a point
    /// that has to take the nearest corner.
    quadrics: Vec<Mat3>,
    faces: Vec<Face>,
}

struct Face {
    points: [u32; 3],
    normal: Vec3,
    /// The area and the scale are in world space.
    area: f64,
    scale: f64,
}

/// The points of a surface on a grid.
struct Rounded {
    step: f64,
    /// This is the way from each point to its corner, in steps.
    displacements: Vec<Vec3>,
}

/// The positions that do not round to the nearest corner, each with the corner that it takes.
#[derive(Default)]
pub(super) struct Moves(HashMap<PositionKey, [f32; 3]>);

impl Surface {
    /// Takes each geometry with its scale in world space. Returns `None` unless all are triangles without UVs and
    /// morph targets, or if they are a tile. Its neighbours in other files would get other steps.
    pub(super) fn new(geometries: &[(&Geometry, f64)], bounds: Bounds) -> Option<Self> {
        let mut seen = HashSet::default();
        let (mut positions, mut indices, mut scales) = (Vec::new(), Vec::new(), Vec::new());
        for &(geometry, scale) in geometries.iter().filter(|(geometry, _)| seen.insert(identity(geometry))) {
            let may_slide = geometry.targets.is_empty() && !geometry.attributes.contains_key(&Attribute::TexCoord(0));
            let stream = geometry.positions().filter(|_| geometry.mode == Mode::Triangles && may_slide)?;
            indices.extend(geometry.index_list().iter().map(|index| index + positions.len() as u32));
            positions.extend_from_slice(&stream.vectors::<3>());
            scales.resize(indices.len() / 3, scale);
        }
        let welded = weld::by_position(&positions);
        // Before welding, the edges of each primitive and each crease are borders too.
        let mut is_fixed = vec![false; welded.vertex_count()];
        let vertices = welded.table().iter().zip(border_vertices(indices.as_chunks().0, positions.len()));
        vertices.for_each(|(&point, is_on_border)| is_fixed[point as usize] |= is_on_border);
        welded.apply_to_indices(&mut indices);
        let points = welded.apply_to_vertices(&positions);
        let triangles = indices.as_chunks().0;

        let borders =
            points.iter().zip(border_vertices(triangles, points.len())).filter(|(_, is_on_border)| *is_on_border);
        let on_side = |corner: DVec3, axis: usize| {
            borders.clone().filter(|(point, _)| f64::from(point[axis]) == corner[axis]).count()
        };
        if (0..3).any(|axis| on_side(bounds.min, axis).max(on_side(bounds.max, axis)) > MAX_POINTS_ON_SIDE) {
            return None;
        }
        let mut quadrics = vec![Mat3::ZERO; points.len()];
        let mut faces = Vec::new();
        for (&corners, scale) in triangles.iter().zip(scales) {
            let [a, b, c] = corners.map(|point| Vec3::from(points[point as usize]).as_dvec3() / bounds.extent());
            let (normal, area) = (b - a).cross(c - a).normalize_and_length();
            if area > 0.0 {
                let normal = normal.as_vec3();
                // With the root of the area, a large triangle does not outweigh a small one beside it.
                let plane =
                    Mat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z) * area.sqrt() as f32;
                corners.iter().for_each(|&point| quadrics[point as usize] += plane);
                faces.push(Face { points: corners, normal, area: area * scale * scale, scale });
            }
        }
        for (quadric, is_fixed) in quadrics.iter_mut().zip(is_fixed) {
            let trace = quadric.x_axis.x + quadric.y_axis.y + quadric.z_axis.z;
            *quadric = if is_fixed || !trace.is_normal() { Mat3::ZERO } else { *quadric / trace };
        }
        Some(Self { bounds, points, quadrics, faces })
    }

    /// Returns the coarsest step up to `max_step` that is as accurate as `default_step`, if it saves bytes. It may not
    /// where parts repeat, since the nearest corners keep the repeats along each axis.
    pub(super) fn coarser_step(&self, default_step: f64, max_step: f64) -> Option<(f64, Moves)> {
        let default = self.to_nearest(default_step);
        let allowed = self.errors(&default);
        let is_accurate =
            |rounded: &Rounded| self.errors(rounded).iter().zip(allowed).all(|(&own, limit)| own <= limit);
        // A whole number of steps keeps both ends of the longest side exact.
        let extent = self.bounds.extent();
        let steps = FACTORS.into_par_iter().map(|factor| extent / (extent / (factor * default_step)).ceil());
        let rounded =
            steps.filter(|&step| step <= max_step).map(|step| self.to_planes(step)).find_first(is_accurate)?;
        let (size, default_size) = rayon::join(|| self.compressed_size(&rounded), || self.compressed_size(&default));
        (size + MIN_SAVED_BYTES <= default_size).then(|| (rounded.step, self.moves(&rounded)))
    }

    fn in_steps(&self, point: &[f32; 3], step: f64) -> DVec3 {
        (Vec3::from(*point).as_dvec3() - self.bounds.min) / step
    }

    fn to_nearest(&self, step: f64) -> Rounded {
        let of_steps = |steps: DVec3| ((steps + 0.5).as_ivec3().as_dvec3() - steps).as_vec3();
        Rounded { step, displacements: self.points.iter().map(|point| of_steps(self.in_steps(point, step))).collect() }
    }

    fn to_planes(&self, step: f64) -> Rounded {
        let of_point = |(point, quadric): (&[f32; 3], &Mat3)| {
            let steps = self.in_steps(point, step);
            let below = (steps.as_ivec3().as_dvec3() - steps).as_vec3();
            let corner = |bits: u32| below + glam::uvec3(bits & 1, bits >> 1 & 1, bits >> 2).as_vec3();
            // Costs are not negative, so their bits are in the same order, and leave room for the corner.
            let rated = |bits: u32| {
                let by = corner(bits);
                by.dot(*quadric * by + by * SLIDING_WEIGHT).abs().to_bits() & !7 | bits
            };
            corner((0..8).map(rated).fold(u32::MAX, u32::min) & 7)
        };
        Rounded { step, displacements: self.points.iter().zip(&self.quadrics).map(of_point).collect() }
    }

    /// Sums the mean squared distance of each triangle from its source, with and without the weight of its area. The
    /// second sum keeps large smooth faces from hiding the error of small details.
    fn errors(&self, &Rounded { step, ref displacements }: &Rounded) -> [f64; 2] {
        self.faces.iter().fold([0.0; 2], |[by_area, by_count], face| {
            let heights = Vec3::from(face.points.map(|point| face.normal.dot(displacements[point as usize])));
            let mean = (heights.length_squared() + heights.element_sum().powi(2)) / 12.0;
            let squared = f64::from(mean) * (step * face.scale).powi(2);
            [by_area + squared * face.area, by_count + squared]
        })
    }

    fn compressed_size(&self, &Rounded { step, ref displacements }: &Rounded) -> u64 {
        let quantized = |(point, by): (&[f32; 3], &Vec3)| {
            (self.in_steps(point, step) + by.as_dvec3() + 0.5).extend(0.0).to_array().map(|steps| steps as u16)
        };
        let positions = Vec::from_iter(self.points.iter().zip(displacements).map(quantized));
        let bytes = bytemuck::cast_slice(&positions);
        rough_brotli_size(&vertex::encode_loosely(bytes, 8, Version::V0, Effort::Best, DEFAULT_LEAST_SAVING))
    }

    fn moves(&self, &Rounded { step, ref displacements }: &Rounded) -> Moves {
        let moved = self.points.iter().zip(displacements).filter(|(_, by)| by.abs().max_element() > 0.5);
        let entry = |(&point, by): (&[f32; 3], &Vec3)| {
            (position_key(point), (Vec3::from(point).as_dvec3() + by.as_dvec3() * step).as_vec3().into())
        };
        Moves(moved.map(entry).collect())
    }
}

impl Moves {
    /// Makes a position round to the nearest corner after all.
    pub(super) fn cancel(&mut self, position: [f32; 3]) {
        self.0.remove(&position_key(position));
    }

    pub(super) fn apply(&self, geometry: &mut Geometry) {
        let Some(stream) = geometry.attributes.get_mut(&Attribute::Position).filter(|_| !self.0.is_empty()) else {
            return;
        };
        stream.edit_values(|values| {
            for position in values.as_chunks_mut().0 {
                *position = self.0.get(&position_key(*position)).copied().unwrap_or(*position);
            }
        });
    }
}
