//! Measures how UVs lie on a surface.

use glam::{DAffine2, Vec2, Vec3};
use gltfpack_core::atlas::UvTriangle;
use gltfpack_document::{Attribute, Geometry, Stream};

/// This is the area of a rectangle whose sides are as 5 to 4, over the mean of their squares.
const MIN_SQUARENESS: f64 = 0.975;
/// A material counts as stretched if this ratio of its area is.
const MAX_STRETCHED_RATIO: f64 = 0.1;

/// Surface areas of the distinct geometries of a material, where the longest side of their scene is 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Areas {
    pub(super) total: f64,
    /// On this part, a square of the UVs is far from square.
    stretched: f64,
}

impl Areas {
    pub(super) fn of(geometry: &Geometry, uv_set: u32, transform: &DAffine2, scale: f64) -> Self {
        let positions = geometry.positions().map(Stream::vectors::<3>).unwrap_or_default();
        let uvs = geometry.attributes.get(&Attribute::TexCoord(uv_set)).map(Stream::vectors::<2>).unwrap_or_default();
        let of_triangle = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|vertex| Vec3::from(positions[vertex as usize]).as_dvec3() * scale);
            let [p, q, r] = corners.map(|vertex| uvs.get(vertex as usize).map_or(Vec2::ZERO, |&uv| uv.into()));
            let [s, t] = [q - p, r - p].map(|edge| transform.transform_vector2(edge.as_dvec2()));
            let [along_u, along_v] = [(b - a) * t.y - (c - a) * s.y, (c - a) * s.x - (b - a) * t.x];
            let squareness =
                2.0 * along_u.cross(along_v).length() / (along_u.length_squared() + along_v.length_squared());
            let total = (b - a).cross(c - a).length() / 2.0;
            Self { total, stretched: if squareness < MIN_SQUARENESS { total } else { 0.0 } }
        };
        geometry.index_list().as_chunks().0.iter().map(of_triangle).fold(Self::default(), Self::plus)
    }

    /// Returns whether the UVs are so stretched or skewed that stored tangents would differ from derived ones.
    pub(super) fn are_stretched(self) -> bool {
        self.stretched > MAX_STRETCHED_RATIO * self.total
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self { total: self.total + other.total, stretched: self.stretched + other.stretched }
    }
}

pub(super) fn uv_area(uvs: &UvTriangle) -> f64 {
    let [a, b, c] = uvs.map(Vec2::from);
    f64::from((b - a).perp_dot(c - a).abs()) / 2.0
}
