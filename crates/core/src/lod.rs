//! Choosing a level of detail by how large its error is on the screen.
//!
//! ```
//! use gltfpack_core::lod::{Camera, Sphere};
//!
//! let camera = Camera::perspective([0.0; 3], 60f32.to_radians(), 0.1, 1080.0);
//! let statue = Sphere { centre: [0.0, 0.0, -50.0], radius: 2.0 };
//! let errors = [0.0, 0.01, 0.04, 0.2];
//! assert_eq!(errors.iter().rposition(|&error| camera.is_within(error, statue, 1.0)), Some(2));
//! ```

use glam::Vec3;

pub use crate::bounds::Sphere;

/// A view. Its direction does not count, so a level does not change as the camera turns.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// The position and the distance of the near plane. None if size does not depend on distance.
    eye: Option<(Vec3, f32)>,
    /// For a length of one, at a distance of one.
    pixels: f32,
}

impl Camera {
    /// For a picture that is `height` pixels high and spans `field_of_view` radians from top to bottom.
    pub fn perspective(position: [f32; 3], field_of_view: f32, near: f32, height: f32) -> Self {
        Self { eye: Some((position.into(), near)), pixels: height / 2.0 / (field_of_view / 2.0).tan() }
    }

    /// For a picture that is `height` pixels high and spans `extent` from top to bottom.
    pub fn orthographic(extent: f32, height: f32) -> Self {
        Self { eye: None, pixels: height / extent }
    }

    /// The pixels that `error` spans at the nearest place in `bounds`, when that is in the middle of the picture.
    pub fn pixels(&self, error: f32, bounds: Sphere) -> f32 {
        let distance = |(eye, near): (Vec3, f32)| (eye.distance(bounds.centre.into()) - bounds.radius).max(near);
        error * self.pixels / self.eye.map_or(1.0, distance).max(f32::MIN_POSITIVE)
    }

    /// Whether `error` spans at most so many `pixels`.
    pub fn is_within(&self, error: f32, bounds: Sphere, pixels: f32) -> bool {
        self.pixels(error, bounds) <= pixels
    }
}
