//! Interpolates the attributes of a face at the centre of a pixel, as a GPU does.

use glam::{Mat3, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::material::{Map, ViewerMaterial};
use crate::instance::Face;

/// A point of a face, as one camera sees it.
#[derive(Clone, Copy)]
pub(super) struct Point<'a> {
    pub(super) face: Face<'a>,
    /// The barycentric coordinates lie outside the face where it covers only a part of the pixel.
    pub(super) weights: Vec3,
    /// The change of the weights from one pixel to the next, to the right and upwards.
    pub(super) gradients: [Vec3; 2],
    pub(super) is_front: bool,
}

/// The interpolated attributes of a point, in view space.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// A point or a line has the normal zero, and is not lit.
    pub(super) normal: Vec3,
    tangent: Vec3,
    bitangent: Vec3,
    pub(super) color: Vec4,
}

/// The place at which a texture is sampled.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub(super) uv: Vec2,
    /// The longer axis of the pixel's footprint, as a ratio of the image's longer side.
    pub(super) footprint: f32,
}

impl Point<'_> {
    fn uvs(&self, map: &Map) -> [Vec2; 3] {
        self.face.instance.primitive.uvs(map.uv_set, self.face.vertices()).map(|uv| map.transform.transform_point2(uv))
    }

    pub(super) fn lookup(&self, map: &Map) -> Lookup {
        let [a, b, c] = self.uvs(map);
        let offset = |weights: Vec3| (b - a) * weights.y + (c - a) * weights.z;
        let [across, up] = self.gradients.map(|gradient| (offset(gradient) * map.aspect).length_squared());
        Lookup { uv: a + offset(self.weights), footprint: across.max(up).sqrt() }
    }

    pub(super) fn color(&self) -> Vec4 {
        let [a, b, c] = self.face.instance.primitive.colors(self.face.vertices());
        (a + (b - a) * self.weights.y + (c - a) * self.weights.z).max(Vec4::ZERO)
    }

    /// `view` rotates from world space to view space.
    pub(super) fn frame(&self, material: &ViewerMaterial, view: &Mat3) -> Frame {
        let mut frame = Frame { normal: Vec3::ZERO, tangent: Vec3::ZERO, bitangent: Vec3::ZERO, color: self.color() };
        if !material.is_lit || !self.face.is_triangle() {
            return frame;
        }
        let [a, b, c] = self.face.corners();
        let edges = [b - a, c - a].map(|edge| *view * edge.as_vec3());
        let side = if self.is_front { 1.0 } else { -1.0 };
        let interpolate = |[a, b, c]: [Vec3; 3]| *view * (a * self.weights.x + b * self.weights.y + c * self.weights.z);
        let smooth = self.face.normals().and_then(|normals| interpolate(normals).try_normalize());
        let flat = edges[0].cross(edges[1]);
        frame.normal = smooth.map_or_else(|| (flat * flat.z.signum()).normalize_or(Vec3::Z), |normal| normal * side);

        let Some(map) = material.tangent_map() else { return frame };
        [frame.tangent, frame.bitangent] = match self.face.tangents().filter(|_| smooth.is_some()) {
            Some(tangents) => {
                let tangent = interpolate(tangents.map(|tangent| tangent.xyz())).normalize_or_zero();
                [tangent * side, frame.normal.cross(tangent).normalize_or_zero() * tangents[0].w.signum()]
            }
            None => cotangent_frame(frame.normal, edges, self.uvs(map)).map(|axis| axis * side),
        };
        frame
    }
}

/// Derives the tangent and the bitangent from the UVs of one triangle, as web viewers do.
///
/// See Schüler, "Normal Mapping without Precomputed Tangents", 2006.
fn cotangent_frame(normal: Vec3, edges: [Vec3; 2], [a, b, c]: [Vec2; 3]) -> [Vec3; 2] {
    let duals = [edges[1].cross(normal), normal.cross(edges[0])];
    let [along_u, along_v] = [0, 1].map(|axis| duals[0] * (b - a)[axis] + duals[1] * (c - a)[axis]);
    let length = along_u.length_squared().max(along_v.length_squared()).sqrt();
    let scale = if length.is_normal() { length.recip() * edges[0].cross(edges[1]).z.signum() } else { 0.0 };
    // In glTF, V increases downwards, while the green channel of a normal texture points upwards.
    [along_u * scale, along_v * -scale]
}

impl Frame {
    /// Returns the unit normal for a vector from a normal texture.
    pub(super) fn perturbed(&self, vector: Vec3, scale: f32) -> Vec3 {
        ((self.tangent * vector.x + self.bitangent * vector.y) * scale + self.normal * vector.z)
            .normalize_or(self.normal)
    }
}
