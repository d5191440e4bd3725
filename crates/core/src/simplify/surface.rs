//! The simplifier's view of a mesh. In Hoppe's terms it has a *wedge* for each vertex, and here a *point* for each
//! distinct position.

use glam::{Vec3A, Vec4};

use super::{VertexFlags, Vertices};
use crate::bounding_cube::BoundingCube;
use crate::chunks::CHUNK;
use crate::groups::Groups;
use crate::mesh::{self, Triangle};
use crate::numbering::Numbering;
use crate::parallel::*;
use crate::quadric::sum;
use crate::unfused::Unfused;
use crate::{chunks, weld};

/// Positions are scaled to a cube with this side. The eighth powers of all relevant lengths then fit a float.
pub(super) const SIDE: f32 = 4096.0;
/// Weighted attributes are clamped to this magnitude for the same reason.
const MAX_VALUE: f32 = 1e6;
/// A triangle with less height than this is a line segment plus rounding error.
const MIN_HEIGHT: f32 = 5e-7 * SIDE;

/// Returns whether the triangle between two edges has a visible area.
#[inline]
pub(super) fn has_area(a: Vec3A, b: Vec3A) -> bool {
    a.unfused_cross(b).length_squared() > MIN_HEIGHT * MIN_HEIGHT * a.length_squared().max(b.length_squared())
}

pub(super) struct Surface {
    /// Each triangle has three wedges at distinct points.
    pub(super) triangles: Vec<Triangle>,
    pub(super) positions: Vec<Vec3A>,
    pub(super) flags: Vec<VertexFlags>,
    /// This holds the importance of each point, or is empty.
    pub(super) importance: Vec<f32>,
    /// This holds the point of each wedge.
    pub(super) points: Vec<u32>,
    /// This holds the caller's vertex for each wedge.
    pub(super) vertices: Vec<u32>,
    /// This holds each wedge's index in the source, of which this surface may be a part.
    pub(super) origins: Vec<u32>,
    /// This holds the group of each wedge, or is empty.
    pub(super) groups: Vec<u32>,
    /// Each wedge has `blocks` vectors of weighted attributes.
    pub(super) values: Vec<Vec4>,
    pub(super) blocks: usize,
}

/// The indices that the points and wedges of a part have in the whole surface.
pub(super) struct Origins {
    pub(super) points: Numbering,
    pub(super) wedges: Numbering,
}

impl Surface {
    /// Builds a surface. Also returns the bounding cube that was scaled to [`SIDE`].
    pub(super) fn new(indices: &[u32], vertices: &Vertices, sparse: bool) -> (Self, BoundingCube) {
        if !sparse {
            return Self::of_all(mesh::triangles(indices), vertices);
        }
        let mut used = Numbering::new(indices.len(), vertices.positions.len());
        let indices: Vec<u32> = indices.iter().map(|&vertex| used.add(vertex)).collect();
        let positions = vertices.positions_of(&used.items);
        let attributes = vertices.attributes_of(&used.items);
        let flags = used.gather(vertices.flags);
        let groups = used.gather(vertices.groups);
        let importance = used.gather(vertices.importance);
        let subset = Vertices::new(&positions)
            .with_attributes(&attributes, vertices.weights)
            .with_flags(&flags)
            .with_groups(&groups)
            .with_importance(&importance);
        let (surface, cube) = Self::of_all(mesh::triangles(&indices), &subset);
        (Self { vertices: used.items, ..surface }, cube)
    }

    fn of_all(triangles: &[Triangle], vertices: &Vertices) -> (Self, BoundingCube) {
        let cube = BoundingCube::around(vertices.positions);
        let welded = weld::by_position(vertices.positions);
        let locate = |&vertex: &u32| cube.locate(vertices.positions.get(vertex), SIDE);
        let positions: Vec<Vec3A> = welded.sources().par_iter().with_min_len(CHUNK).map(locate).collect();
        let points = welded.into_table();
        let mut flags = vec![VertexFlags::NONE; positions.len()];
        for (&point, &vertex_flags) in points.iter().zip(vertices.flags) {
            flags[point as usize] = flags[point as usize] | vertex_flags;
        }
        // The importance multiplies the root of a width, which is measured on the scale of the surface.
        let unit = (cube.side / SIDE).sqrt();
        let mut importance = vec![0.0; positions.len().min(vertices.importance.len())];
        for (&point, &value) in points.iter().zip(vertices.importance) {
            importance[point as usize] = sanitize(value * unit, MAX_VALUE).max(importance[point as usize]);
        }
        let is_nondegenerate = |triangle: &Triangle| {
            let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
            a != b && b != c && c != a
        };
        let mut triangles = chunks::map_chunks(triangles, |chunk, copy| copy.copy_from_slice(chunk));
        if triangles.par_chunks(CHUNK).any(|chunk| !chunk.iter().all(is_nondegenerate)) {
            triangles.retain(is_nondegenerate);
        }
        let origins: Vec<u32> = (0..points.len() as u32).into_par_iter().with_min_len(CHUNK).collect();
        let (values, blocks) = weighted_values(vertices, &origins);
        let groups = vertices.groups.to_vec();
        (
            Self {
                triangles,
                positions,
                flags,
                importance,
                points,
                vertices: origins.clone(),
                origins,
                groups,
                values,
                blocks,
            },
            cube,
        )
    }

    /// Returns a copy without the attributes and the groups, which take most of the memory.
    pub(super) fn without_attributes(&self) -> Self {
        Self {
            triangles: self.triangles.clone(),
            positions: self.positions.clone(),
            flags: self.flags.clone(),
            importance: self.importance.clone(),
            points: self.points.clone(),
            vertices: self.vertices.clone(),
            origins: self.origins.clone(),
            groups: Vec::new(),
            values: Vec::new(),
            blocks: 0,
        }
    }

    /// Reads the attributes and the groups from the caller's `vertices` again.
    pub(super) fn read_attributes(&mut self, vertices: &Vertices) {
        (self.values, self.blocks) = weighted_values(vertices, &self.vertices);
        self.groups =
            self.vertices.iter().filter_map(|&vertex| vertices.groups.get(vertex as usize)).copied().collect();
    }

    /// Extracts a surface with the given triangles, and only the wedges and points that they use.
    pub(super) fn part(&self, triangles: &[Triangle]) -> (Self, Origins) {
        let mut wedges = Numbering::new(triangles.len() * 3, self.points.len());
        let triangles = triangles.iter().map(|triangle| triangle.map(|wedge| wedges.add(wedge))).collect();
        let mut points = Numbering::new(wedges.items.len(), self.positions.len());
        let part = Self {
            triangles,
            points: wedges.gather(&self.points).into_iter().map(|point| points.add(point)).collect(),
            positions: points.gather(&self.positions),
            flags: points.gather(&self.flags),
            importance: points.gather(&self.importance),
            vertices: wedges.gather(&self.vertices),
            origins: wedges.gather(&self.origins),
            groups: wedges.gather(&self.groups),
            values: wedges.gather_rows(&self.values, self.blocks),
            blocks: self.blocks,
        };
        (part, Origins { points, wedges })
    }

    #[inline]
    pub(super) fn points_of(&self, triangle: Triangle) -> Triangle {
        triangle.map(|wedge| self.points[wedge as usize])
    }

    #[inline]
    pub(super) fn position(&self, point: u32) -> Vec3A {
        self.positions[point as usize]
    }

    #[inline]
    pub(super) fn values(&self, wedge: u32) -> &[Vec4] {
        &self.values[wedge as usize * self.blocks..][..self.blocks]
    }

    #[inline]
    pub(super) fn group(&self, wedge: u32) -> u32 {
        self.groups.get(wedge as usize).copied().unwrap_or(0)
    }

    /// Returns whether permissive mode may cross the seam between two wedges of a point.
    #[inline]
    pub(super) fn can_merge(&self, a: u32, b: u32) -> bool {
        let is_protected = self.flags[self.points[a as usize] as usize].has(VertexFlags::PROTECT);
        a == b || !is_protected && self.group(a) == self.group(b)
    }

    /// Returns the squared difference between the attributes of two wedges.
    pub(super) fn attribute_distance(&self, a: u32, b: u32) -> f32 {
        self.values(a).iter().zip(self.values(b)).map(|(a, b)| sum((a - b) * (a - b))).sum()
    }

    /// Returns, for each point, the wedges that triangles use there.
    pub(super) fn used_wedges(&self) -> Groups {
        let mut is_used = vec![false; self.points.len()];
        self.triangles.as_flattened().iter().for_each(|&wedge| is_used[wedge as usize] = true);
        let used = self.points.iter().copied().zip(0..).filter(|&(_, wedge)| is_used[wedge as usize]);
        Groups::new(used, self.positions.len())
    }

    /// Converts triangles of wedges to the caller's indices.
    pub(super) fn indices(&self, triangles: &[Triangle]) -> Vec<u32> {
        triangles.as_flattened().iter().map(|&wedge| self.vertices[wedge as usize]).collect()
    }
}

/// Returns the indices of the attributes that have a weight.
pub(super) fn lanes(weights: &[f32]) -> Vec<usize> {
    (0..weights.len()).filter(|&lane| weights[lane].is_normal()).collect()
}

fn weighted_values(vertices: &Vertices, wanted: &[u32]) -> (Vec<Vec4>, usize) {
    let lanes = lanes(vertices.weights);
    let blocks = lanes.len().div_ceil(4);
    let mut values = vec![Vec4::ZERO; wanted.len() * blocks];
    if blocks > 0 {
        values.par_chunks_exact_mut(blocks).enumerate().with_min_len(CHUNK).for_each(|(wedge, values)| {
            let source = vertices.attributes(wanted[wedge]);
            for (value, &lane) in bytemuck::cast_slice_mut(values).iter_mut().zip(&lanes) {
                *value = sanitize(f32::from_ne_bytes(source[lane]) * vertices.weights[lane], MAX_VALUE);
            }
        });
    }
    (values, blocks)
}

fn sanitize(value: f32, max_magnitude: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.clamp(-max_magnitude, max_magnitude) }
}
