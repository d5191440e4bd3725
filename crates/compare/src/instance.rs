//! Instances of primitives in the world. All instances of a primitive share one [`Surface`], and each has its own
//! matrix.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Mat3, Vec3, Vec4};

use crate::bvh::{Aabb, Bvh};
use crate::material::SampledMaterial;
use crate::primitive::{DecodedPrimitive, Topology, Vertices, cofactors, to_dvec3};

/// A primitive in one pose, with the data that is needed to search and to sample it.
pub(crate) struct Surface {
    /// The skinned and morphed vertices, or `None` if the primitive is not deformed.
    deformed: Option<Vertices<'static>>,
    pub(crate) bvh: Bvh,
    /// Twice the total area up to and including each triangle.
    cumulative_areas: Vec<f64>,
    /// The area-weighted mean of the outer products of the faces' unit normals.
    orientation: DMat3,
}

/// One drawn instance of a primitive.
pub(crate) struct Instance<'a> {
    pub(crate) primitive: &'a DecodedPrimitive<'a>,
    pub(crate) material: &'a SampledMaterial<'a>,
    pub(crate) surface: Arc<Surface>,
    pub(crate) matrix: DAffine3,
    normal_matrix: Mat3,
    /// Whether the node's matrix mirrors the instance, so that its front faces are the clockwise ones.
    pub(crate) is_mirrored: bool,
}

/// One point, line or triangle of an instance.
#[derive(Clone, Copy)]
pub(crate) struct Face<'a> {
    pub(crate) instance: &'a Instance<'a>,
    pub(crate) element: u32,
}

/// The position and the orientation of a face in world space.
#[derive(Clone, Copy)]
pub(crate) struct OrientedFace {
    /// The corners in counter-clockwise order, seen from the front.
    pub(crate) corners: [DVec3; 3],
    /// The sum of the vertex normals, or the geometric normal if there are none.
    normal: DVec3,
}

impl Surface {
    pub(crate) fn new(primitive: &DecodedPrimitive, deformed: Option<Vertices<'static>>) -> Self {
        let positions = &deformed.as_ref().unwrap_or(&primitive.vertices).positions;
        // A GPU draws no face that has a NaN.
        let corners = |element: u32| {
            let corners = primitive.indices[element as usize].map(|vertex| Vec3::from(positions[vertex as usize]));
            corners.iter().all(|corner| corner.is_finite()).then_some(corners)
        };
        let triangles = if primitive.topology == Topology::Triangle { primitive.indices.len() } else { 0 };
        let mut cumulative_areas = Vec::with_capacity(triangles);
        let mut total = 0.0;
        let mut orientation = DMat3::ZERO;
        for element in 0..triangles as u32 {
            let scaled_normal =
                corners(element).map_or(DVec3::ZERO, |corners| area_normal(corners.map(|corner| corner.as_dvec3())));
            let area = scaled_normal.length();
            if area > 0.0 {
                let normal = scaled_normal / area;
                orientation +=
                    DMat3::from_cols(scaled_normal * normal.x, scaled_normal * normal.y, scaled_normal * normal.z);
                total += area;
            }
            cumulative_areas.push(total);
        }
        let bounds = |element: u32| corners(element).map(Aabb::around);
        let refitted =
            deformed.as_ref().and_then(|_| primitive.undeformed_bvh().refitted(primitive.indices.len(), bounds));
        let bvh = refitted.unwrap_or_else(|| Bvh::new(primitive.indices.len(), bounds));
        Self { deformed, bvh, cumulative_areas, orientation: orientation / total.max(f64::MIN_POSITIVE) }
    }

    fn area(&self) -> f64 {
        self.cumulative_areas.last().copied().unwrap_or(0.0)
    }
}

impl<'a> Instance<'a> {
    pub(crate) fn new(
        primitive: &'a DecodedPrimitive<'a>,
        material: &'a SampledMaterial<'a>,
        surface: Arc<Surface>,
        matrix: DAffine3,
        is_mirrored: bool,
    ) -> Self {
        let normals = cofactors(&matrix.matrix3);
        let largest = normals.abs().to_cols_array().into_iter().fold(f64::MIN_POSITIVE, f64::max);
        Self { primitive, material, surface, matrix, normal_matrix: (normals / largest).as_mat3(), is_mirrored }
    }

    /// Returns the vertices before the instance's matrix is applied.
    pub(crate) fn vertices(&self) -> &Vertices<'a> {
        self.surface.deformed.as_ref().unwrap_or(&self.primitive.vertices)
    }

    /// Returns the bounding box in world space, or `None` if the instance draws nothing.
    pub(crate) fn bounds(&self) -> Option<Aabb> {
        self.surface.bvh.extent()?.transformed(&self.matrix).to_aabb()
    }

    /// Returns the root mean square of the factors by which the matrix scales the areas of faces.
    fn area_scale(&self) -> f64 {
        let cofactors = cofactors(&self.matrix.matrix3);
        let squares = cofactors * self.surface.orientation * cofactors.transpose();
        (squares.x_axis.x + squares.y_axis.y + squares.z_axis.z).max(0.0).sqrt()
    }

    /// Returns twice the area. For a curved surface under a non-uniform scale this is an estimate.
    pub(crate) fn area(&self) -> f64 {
        self.surface.area() * self.area_scale()
    }

    /// Returns the face at a `ratio` of the surface's area, and a sample weight that corrects for a non-uniform scale.
    pub(crate) fn sample(&'a self, ratio: f64) -> (Face<'a>, f64) {
        let cumulative_areas = &self.surface.cumulative_areas;
        let target_area = (ratio * self.surface.area()).min(self.surface.area().next_down());
        let face =
            Face { instance: self, element: cumulative_areas.partition_point(|&area| area <= target_area) as u32 };
        let [before, after] =
            [DAffine3::IDENTITY, self.matrix].map(|matrix| area_normal(face.transformed_corners(&matrix)).length());
        (face, after / (before * self.area_scale()))
    }
}

impl Face<'_> {
    /// Returns the vertex indices. The other methods give their values for the corners in this order too.
    pub(crate) fn vertices(&self) -> [u32; 3] {
        self.instance.primitive.indices[self.element as usize]
    }

    pub(crate) fn is_triangle(&self) -> bool {
        self.instance.primitive.topology == Topology::Triangle
    }

    /// Returns the corners transformed by `matrix` instead of the instance's matrix.
    pub(crate) fn transformed_corners(&self, matrix: &DAffine3) -> [DVec3; 3] {
        let positions = &self.instance.vertices().positions;
        self.vertices().map(|vertex| matrix.transform_point3(to_dvec3(positions[vertex as usize])))
    }

    pub(crate) fn corners(&self) -> [DVec3; 3] {
        self.transformed_corners(&self.instance.matrix)
    }

    pub(crate) fn normals(&self) -> Option<[Vec3; 3]> {
        let normals = &self.instance.vertices().normals;
        let normal =
            |vertex: u32| (self.instance.normal_matrix * Vec3::from(normals[vertex as usize])).normalize_or_zero();
        (!normals.is_empty()).then(|| self.vertices().map(normal))
    }

    pub(crate) fn tangents(&self) -> Option<[Vec4; 3]> {
        let tangents = &self.instance.vertices().tangents;
        let tangent = |vertex: u32| {
            let [x, y, z, sign] = tangents[vertex as usize];
            let direction = self.instance.matrix.transform_vector3(to_dvec3([x, y, z])).normalize_or_zero();
            direction.as_vec3().extend(if self.instance.is_mirrored { -sign } else { sign })
        };
        (!tangents.is_empty()).then(|| self.vertices().map(tangent))
    }

    pub(crate) fn oriented(&self) -> OrientedFace {
        let [a, b, c] = self.corners();
        let corners = if self.instance.is_mirrored { [a, c, b] } else { [a, b, c] };
        // The normals of an unlit surface are invisible, and may have been dropped.
        let normals = self.normals().filter(|_| self.instance.material.is_lit);
        OrientedFace {
            corners,
            normal: normals.map_or_else(|| area_normal(corners), |[a, b, c]| (a + b + c).as_dvec3()),
        }
    }
}

impl OrientedFace {
    /// Returns the geometric normal, whose length is twice the area.
    pub(crate) fn area_normal(&self) -> DVec3 {
        area_normal(self.corners)
    }

    /// Returns whether both the winding and the vertex normals of `other` face the same way. A degenerate face never
    /// agrees.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        self.area_normal().dot(other.area_normal()) > 0.0 && self.normal.dot(other.normal) >= 0.0
    }
}

/// Returns the normal of a counter-clockwise triangle, whose length is twice the area.
pub(crate) fn area_normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// Returns the longest edge of a triangle, and its altitude over that edge.
pub(crate) fn length_and_width(corners @ [a, b, c]: [DVec3; 3]) -> (f64, f64) {
    let length = a.distance(b).max(b.distance(c)).max(c.distance(a));
    (length, area_normal(corners).length() / length.max(f64::MIN_POSITIVE))
}
