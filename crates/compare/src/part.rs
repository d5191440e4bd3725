//! A shape in the world. All copies of it share one [`Surface`], and each has only a matrix of its own.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Mat3, Vec3, Vec4};

use crate::look::Look;
use crate::shape::{Element, Shape, Vertices, cofactors, widened};
use crate::tree::{Aabb, Tree};

/// A shape in one pose, with what is needed to search and to sample it.
pub(crate) struct Surface {
    /// None if they are the shape's own.
    deformed: Option<Vertices<'static>>,
    pub(crate) tree: Tree,
    /// For each element, twice the area up to its end.
    areas: Vec<f64>,
    /// The mean of the outer products of the faces' unit normals, weighted by area.
    orientation: DMat3,
}

/// One drawn copy of a shape.
pub(crate) struct Part<'a> {
    pub(crate) shape: &'a Shape<'a>,
    pub(crate) look: &'a Look<'a>,
    pub(crate) surface: Arc<Surface>,
    pub(crate) matrix: DAffine3,
    normal_matrix: Mat3,
    /// Its front faces are the clockwise ones.
    pub(crate) is_mirrored: bool,
}

/// One point, line or triangle of a part.
#[derive(Clone, Copy)]
pub(crate) struct Face<'a> {
    pub(crate) part: &'a Part<'a>,
    pub(crate) element: u32,
}

/// The place and the orientation of a face in the world.
#[derive(Clone, Copy)]
pub(crate) struct Facet {
    /// Counter-clockwise, seen from the front.
    pub(crate) corners: [DVec3; 3],
    /// The sum of the normals of its corners, or else of its plane.
    normal: DVec3,
}

impl Surface {
    pub(crate) fn new(shape: &Shape, deformed: Option<Vertices<'static>>) -> Self {
        let positions = &deformed.as_ref().unwrap_or(&shape.vertices).positions;
        // A GPU draws no element that has a NaN.
        let corners = |element: u32| {
            let corners = shape.corners[element as usize].map(|vertex| Vec3::from(positions[vertex as usize]));
            corners.iter().all(|corner| corner.is_finite()).then_some(corners)
        };
        let mut areas = Vec::with_capacity(shape.corners.len());
        let mut total = 0.0;
        let mut orientation = DMat3::ZERO;
        for element in 0..shape.corners.len() as u32 {
            let front = corners(element).map_or(DVec3::ZERO, |corners| front(corners.map(|own| own.as_dvec3())));
            let area = front.length();
            if area > 0.0 {
                let normal = front / area;
                orientation += DMat3::from_cols(front * normal.x, front * normal.y, front * normal.z);
                total += area;
            }
            areas.push(total);
        }
        let tree = Tree::new(shape.corners.len(), |element| corners(element).map(Aabb::around));
        Self { deformed, tree, areas, orientation: orientation / total.max(f64::MIN_POSITIVE) }
    }

    fn area(&self) -> f64 {
        self.areas.last().copied().unwrap_or(0.0)
    }
}

impl<'a> Part<'a> {
    pub(crate) fn new(
        shape: &'a Shape<'a>,
        look: &'a Look<'a>,
        surface: Arc<Surface>,
        matrix: DAffine3,
        is_mirrored: bool,
    ) -> Self {
        let normals = cofactors(&matrix.matrix3);
        let largest = normals.abs().to_cols_array().into_iter().fold(f64::MIN_POSITIVE, f64::max);
        Self { shape, look, surface, matrix, normal_matrix: (normals / largest).as_mat3(), is_mirrored }
    }

    /// Before its matrix is applied.
    pub(crate) fn vertices(&self) -> &Vertices<'a> {
        self.surface.deformed.as_ref().unwrap_or(&self.shape.vertices)
    }

    /// None if it draws nothing.
    pub(crate) fn bounds(&self) -> Option<Aabb> {
        self.surface.tree.extent()?.transformed(&self.matrix).to_aabb()
    }

    /// The root mean square of the factors by which its matrix changes the areas of faces.
    fn area_scale(&self) -> f64 {
        let cofactors = cofactors(&self.matrix.matrix3);
        let squares = cofactors * self.surface.orientation * cofactors.transpose();
        (squares.x_axis.x + squares.y_axis.y + squares.z_axis.z).max(0.0).sqrt()
    }

    /// Twice its area. It is an estimate for a curved surface under an uneven scale.
    pub(crate) fn area(&self) -> f64 {
        self.surface.area() * self.area_scale()
    }

    /// The face at a `ratio` of the surface's area, and its weight as a sample, which makes up for an uneven scale.
    pub(crate) fn sample(&'a self, ratio: f64) -> (Face<'a>, f64) {
        let areas = &self.surface.areas;
        let passed = (ratio * self.surface.area()).min(self.surface.area().next_down());
        let face = Face { part: self, element: areas.partition_point(|&area| area <= passed) as u32 };
        let [before, after] = [DAffine3::IDENTITY, self.matrix].map(|matrix| front(face.corners_by(&matrix)).length());
        (face, after / (before * self.area_scale()))
    }
}

impl Face<'_> {
    /// In the order of the indices, as are all values for corners below.
    pub(crate) fn vertices(&self) -> [u32; 3] {
        self.part.shape.corners[self.element as usize]
    }

    pub(crate) fn is_triangle(&self) -> bool {
        self.part.shape.element == Element::Triangle
    }

    /// `matrix` takes the place of the part's.
    pub(crate) fn corners_by(&self, matrix: &DAffine3) -> [DVec3; 3] {
        let positions = &self.part.vertices().positions;
        self.vertices().map(|vertex| matrix.transform_point3(widened(positions[vertex as usize])))
    }

    pub(crate) fn corners(&self) -> [DVec3; 3] {
        self.corners_by(&self.part.matrix)
    }

    pub(crate) fn normals(&self) -> Option<[Vec3; 3]> {
        let normals = &self.part.vertices().normals;
        let normal = |vertex: u32| (self.part.normal_matrix * Vec3::from(normals[vertex as usize])).normalize_or_zero();
        (!normals.is_empty()).then(|| self.vertices().map(normal))
    }

    pub(crate) fn tangents(&self) -> Option<[Vec4; 3]> {
        let tangents = &self.part.vertices().tangents;
        let tangent = |vertex: u32| {
            let [x, y, z, sign] = tangents[vertex as usize];
            let direction = self.part.matrix.transform_vector3(widened([x, y, z])).normalize_or_zero();
            direction.as_vec3().extend(if self.part.is_mirrored { -sign } else { sign })
        };
        (!tangents.is_empty()).then(|| self.vertices().map(tangent))
    }

    pub(crate) fn facet(&self) -> Facet {
        let [a, b, c] = self.corners();
        let corners = if self.part.is_mirrored { [a, c, b] } else { [a, b, c] };
        // The normals of an unlit surface do not show, and may have been dropped.
        let normals = self.normals().filter(|_| self.part.look.is_lit);
        Facet { corners, normal: normals.map_or_else(|| front(corners), |[a, b, c]| (a + b + c).as_dvec3()) }
    }
}

impl Facet {
    /// Its length is twice the area.
    pub(crate) fn front(&self) -> DVec3 {
        front(self.corners)
    }

    /// Whether the other has its front and its normals on the same side. One without area has no side.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        self.front().dot(other.front()) > 0.0 && self.normal.dot(other.normal) >= 0.0
    }
}

/// The normal of a counter-clockwise triangle. Its length is twice the area.
pub(crate) fn front([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// The longest edge of a triangle, and its altitude over that edge.
pub(crate) fn length_and_width(corners @ [a, b, c]: [DVec3; 3]) -> (f64, f64) {
    let length = a.distance(b).max(b.distance(c)).max(c.distance(a));
    (length, front(corners).length() / length.max(f64::MIN_POSITIVE))
}
