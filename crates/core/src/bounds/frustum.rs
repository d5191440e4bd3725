//! Frustum culling, after Gribb and Hartmann, "Fast Extraction of Viewing Frustum Planes from the World-View-Projection
//! Matrix" (2001).

use glam::{Vec3, Vec4};

use super::Sphere;

/// The depth range of clip space. Either end may be the near plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthRange {
    /// Depth ranges from 0 to 1, as in Vulkan, Direct3D, Metal and WebGPU.
    ZeroToOne,
    /// Depth ranges from -1 to 1, as in OpenGL and glTF.
    MinusOneToOne,
}

/// A view frustum, stored as six planes that face inwards.
///
/// ```
/// use gltfpack_core::bounds::{DepthRange, Frustum, Sphere};
///
/// let identity = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
/// let frustum = Frustum::new(&identity, DepthRange::ZeroToOne);
/// assert!(frustum.culls(Sphere { centre: [3.0, 0.0, 0.5], radius: 1.0 }));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    planes: [Vec4; 6],
}

impl Frustum {
    /// Extracts the frustum from the column-major matrix that transforms the bounds to clip space. The far plane may be
    /// at infinity.
    pub fn new(to_clip: &[[f32; 4]; 4], depths: DepthRange) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| Vec4::from(to_clip.map(|column| column[row])));
        let lowest = if depths == DepthRange::ZeroToOne { z } else { w + z };
        let planes = [w + x, w - x, w + y, w - y, lowest, w - z];
        Self { planes: planes.map(|plane| plane / plane.truncate().length().max(f32::MIN_POSITIVE)) }
    }

    /// Returns whether the sphere lies entirely outside one of the planes.
    pub fn culls(&self, sphere: Sphere) -> bool {
        let centre = Vec3::from(sphere.centre);
        self.planes.iter().any(|plane| plane.truncate().dot(centre) + plane.w < -sphere.radius)
    }
}
