//! Normal cones, after Shirman and Abi-Ezzi, "The Cone of Normals Technique for Fast Processing of Curved Patches"
//! (1993). Front faces are counter-clockwise.

use glam::Vec3;
use smallvec::SmallVec;

use super::Sphere;
use super::ball::PointSet;
use crate::{Index, Vectors, index, mesh};

/// A wider cone would cull from less than a thousandth of all directions, and its apex would be far away.
const MIN_COSINE: f32 = 0.05;
/// This margin covers rounding in the normals and in the culling test.
const COSINE_SLACK: f32 = 1e-5;

/// A cone that contains the normals of some triangles, for back-face culling of a whole cluster.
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
    /// The axis of the cone, as a unit vector.
    pub axis: [f32; 3],
    /// The cosine of the largest angle between the axis and a normal. It is negative if the cone is too wide to cull.
    pub cosine: f32,
    /// The apex of the cone, which lies behind all the triangles.
    pub apex: [f32; 3],
}

impl Cone {
    /// A cone that never culls.
    pub const OPEN: Self = Self { axis: [0.0, 0.0, 1.0], cosine: -1.0, apex: [0.0; 3] };

    /// Returns nearly the narrowest normal cone of a triangle list. `sphere` must bound the triangles.
    ///
    /// # Panics
    /// Panics if `indices` is not a triangle list over `positions`.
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
        let normals = PointSet::new(planes.iter().map(|plane| plane.0));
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

    /// Returns the cutoff for meshoptimizer's culling test, `dot(normalize(apex - camera), axis) >= cutoff`. It is the
    /// sine of the cone's half-angle, or a value above 1 if the cone is too wide to cull.
    pub fn cutoff(&self) -> f32 {
        if self.cosine > 0.0 { ((1.0 - self.cosine) * (1.0 + self.cosine)).sqrt() } else { 2.0 }
    }

    /// Returns whether a camera at this position sees only back faces.
    pub fn culls(&self, camera: [f32; 3]) -> bool {
        self.culls_along(mesh::subtract(self.apex, camera))
    }

    /// Returns whether an orthographic camera that looks in `direction` sees only back faces.
    pub fn culls_along(&self, direction: [f32; 3]) -> bool {
        let direction = Vec3::from(direction);
        let length = direction.length();
        length > 0.0 && direction.dot(self.axis.into()) > self.cutoff() * length
    }

    /// Quantizes the cone to four bytes. The result is widened, so it never culls more than this cone does.
    pub fn packed(&self) -> PackedCone {
        // Rounding must not make the axis longer than one, or the test with a sphere would be wrong.
        let axis = Vec3::from(self.axis);
        let sine = self.cutoff();
        let rounded = (axis * 126.0).round();
        // `along` and `across` give the angle by which rounding turned the axis. The new cutoff is the sine of the
        // half-angle plus that angle, times the length of the rounded axis.
        let along = rounded.dot(axis);
        let across = rounded.cross(axis).length();
        let cutoff = (sine * along + self.cosine * across + 1e-3).ceil();
        if self.cosine * along <= sine * across || cutoff > 127.0 {
            return PackedCone { axis: [0; 3], cutoff: 127 };
        }
        PackedCone { axis: rounded.to_array().map(|value| value as i8), cutoff: cutoff as i8 }
    }
}

/// Returns a triangle's unit normal and the signed distance of `centre` from its plane. Double precision keeps the
/// normal of a sliver accurate.
fn plane(corners: [[f32; 3]; 3], centre: Vec3) -> Option<(Vec3, f32)> {
    let [a, b, c] = corners.map(|corner| Vec3::from(corner).as_dvec3());
    let normal = (b - a).cross(c - a).try_normalize()?.as_vec3();
    Some((normal, normal.dot(centre - Vec3::from(corners[0]))))
}

/// A normal cone in four bytes. The axis needs no normalizing, and the apex of the original [`Cone`] stays valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackedCone {
    /// The axis of the cone, to be divided by 127.
    pub axis: [i8; 3],
    /// The [`cutoff`](Cone::cutoff) of the cone, to be divided by 127.
    pub cutoff: i8,
}

impl PackedCone {
    /// Returns whether a camera at this position sees only back faces. `sphere` must bound the triangles, or be the
    /// cone's apex with a radius of zero.
    pub fn culls(&self, sphere: Sphere, camera: [f32; 3]) -> bool {
        let view = Vec3::from(mesh::subtract(sphere.centre, camera));
        view.dot(self.axis.map(f32::from).into()) > f32::from(self.cutoff) * view.length() + 127.0 * sphere.radius
    }
}
