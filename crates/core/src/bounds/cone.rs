//! Cones of normals (Shirman and Abi-Ezzi, "The Cone of Normals Technique for Fast Processing of Curved Patches",
//! 1993). A triangle's front is the side from which its corners run counter-clockwise.

use glam::Vec3;
use smallvec::SmallVec;

use super::Sphere;
use super::ball::Cloud;
use crate::{Index, Vectors, index, mesh};

/// A wider cone would cull from under a thousandth of all directions, and its apex would be far away.
const MIN_COSINE: f32 = 0.05;
/// Covers the rounding of the normals, and of the test.
const COSINE_SLACK: f32 = 1e-5;

/// Holds the normals of some triangles.
///
/// ```
/// use gltfpack_core::bounds::{Cone, Sphere};
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// let sphere = Sphere::around_triangles(&indices, &positions);
/// let cone = Cone::around_triangles(&indices, &positions, sphere);
/// assert!(cone.culls([0.0, 0.0, -5.0]) && !cone.culls_along([0.0, 0.0, -1.0]));
/// assert!(cone.packed().culls(sphere, [0.0, 0.0, -5.0]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cone {
    /// A unit vector.
    pub axis: [f32; 3],
    /// Of the greatest angle between the axis and a normal. Negative if the cone is too wide to cull.
    pub cosine: f32,
    /// A point behind all the triangles.
    pub apex: [f32; 3],
}

impl Cone {
    /// A cone that never culls.
    pub const OPEN: Self = Self { axis: [0.0, 0.0, 1.0], cosine: -1.0, apex: [0.0; 3] };

    /// Nearly the narrowest cone for a triangle list, given a sphere around it.
    ///
    /// # Panics
    /// If `indices` is not a triangle list over `positions`.
    pub fn around_triangles<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>, sphere: Sphere) -> Self {
        Self::around_list(&index::widen(indices), positions.into(), sphere)
    }

    fn around_list(indices: &[u32], positions: Vectors<3>, sphere: Sphere) -> Self {
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| positions.get(vertex));
        Self::around(mesh::triangles(indices).iter().map(corners), sphere)
    }

    pub(crate) fn around(triangles: impl Iterator<Item = [[f32; 3]; 3]>, sphere: Sphere) -> Self {
        let centre = Vec3::from(sphere.centre);
        let planes: SmallVec<[(Vec3, f32); 128]> = triangles.filter_map(|corners| plane(corners, centre)).collect();
        // The smallest ball around unit vectors cuts the narrowest cone out of the unit sphere.
        let normals = Cloud::new(planes.iter().map(|plane| plane.0));
        let Some(axis) = normals.centre().and_then(|(middle, _)| middle.try_normalize()) else { return Self::OPEN };
        let cosine = axis.dot(normals.farthest(axis)) - COSINE_SLACK;
        if cosine < MIN_COSINE {
            return Self::OPEN;
        }
        let depths = planes.iter().map(|&(normal, height)| height / normal.dot(axis));
        let depth = depths.fold(f32::MIN, |deepest, depth| if depth > deepest { depth } else { deepest });
        let slack = (centre.abs().max_element() + 4.0 * (sphere.radius + depth.abs())) * 2.0 * f32::EPSILON / cosine;
        let apex = centre - axis * (depth + slack);
        if apex.is_finite() { Self { axis: axis.into(), cosine, apex: apex.into() } } else { Self::OPEN }
    }

    /// The limit in `dot(normalize(apex - camera), axis) >= cutoff`, as meshoptimizer gives it: the sine of the cone's
    /// half-angle. It is over 1 if the cone is too wide to cull.
    pub fn cutoff(&self) -> f32 {
        if self.cosine > 0.0 { ((1.0 - self.cosine) * (1.0 + self.cosine)).sqrt() } else { 2.0 }
    }

    /// Whether a camera at this place sees only the backs of the triangles.
    pub fn culls(&self, camera: [f32; 3]) -> bool {
        self.culls_along(mesh::subtract(self.apex, camera))
    }

    /// Whether an orthographic camera that looks this way sees only the backs of the triangles.
    pub fn culls_along(&self, direction: [f32; 3]) -> bool {
        let (direction, length) = (Vec3::from(direction), Vec3::from(direction).length());
        length > 0.0 && direction.dot(self.axis.into()) > self.cutoff() * length
    }

    /// The cone in four bytes, widened so that it culls no more.
    pub fn packed(&self) -> PackedCone {
        // Rounding must not make the axis longer than one, or the test with a sphere would not hold.
        let axis = Vec3::from(self.axis);
        let sine = self.cutoff();
        let rounded = (axis * 126.0).round();
        // The sine and the cosine of the half-angle plus the angle that the axis has turned by, times its length.
        let along = rounded.dot(axis);
        let across = rounded.cross(axis).length();
        let cutoff = (sine * along + self.cosine * across + 1e-3).ceil();
        if self.cosine * along <= sine * across || cutoff > 127.0 {
            return PackedCone { axis: [0; 3], cutoff: 127 };
        }
        PackedCone { axis: rounded.to_array().map(|value| value as i8), cutoff: cutoff as i8 }
    }
}

/// The unit normal, and how far `centre` is in front. Doubles keep the normal of a sliver true.
fn plane(corners: [[f32; 3]; 3], centre: Vec3) -> Option<(Vec3, f32)> {
    let [a, b, c] = corners.map(|corner| Vec3::from(corner).as_dvec3());
    let normal = (b - a).cross(c - a).try_normalize()?.as_vec3();
    Some((normal, normal.dot(centre - Vec3::from(corners[0]))))
}

/// The axis and the [`cutoff`](Cone::cutoff) of a cone, each to be divided by 127. The axis needs no normalizing, and
/// the cone's apex stays valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "as in the cone")]
pub struct PackedCone {
    pub axis: [i8; 3],
    pub cutoff: i8,
}

impl PackedCone {
    /// Whether a camera at this place sees only the backs of the triangles, given a sphere around them. The cone's apex
    /// with a radius of zero does as well.
    pub fn culls(&self, sphere: Sphere, camera: [f32; 3]) -> bool {
        let view = Vec3::from(mesh::subtract(sphere.centre, camera));
        view.dot(self.axis.map(f32::from).into()) > f32::from(self.cutoff) * view.length() + 127.0 * sphere.radius
    }
}
