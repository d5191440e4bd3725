//! Selects a level of detail by the size of its error in screen space.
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

/// A camera that projects errors to pixels. It has no view direction, so the selected level does not change as the
/// camera turns.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// A perspective camera has a position and a near plane distance. An orthographic camera has neither.
    eye: Option<(Vec3, f32)>,
    /// This is the projected size of one unit at a distance of one unit.
    pixels_per_unit: f32,
}

impl Camera {
    /// Creates a perspective camera for a viewport that is `height` pixels high. `field_of_view` is vertical and in
    /// radians, and `near` is the distance to the near plane.
    #[allow(clippy::disallowed_methods, reason = "a camera serves a renderer, and no file depends on it")]
    pub fn perspective(position: [f32; 3], field_of_view: f32, near: f32, height: f32) -> Self {
        Self { eye: Some((position.into(), near)), pixels_per_unit: height / 2.0 / (field_of_view / 2.0).tan() }
    }

    /// Creates an orthographic camera for a viewport that is `height` pixels high and covers `extent` units vertically.
    pub fn orthographic(extent: f32, height: f32) -> Self {
        Self { eye: None, pixels_per_unit: height / extent }
    }

    /// Returns the size in pixels of the length `error` at the nearest point of `bounds`, as if that point were in the
    /// centre of the viewport.
    pub fn pixels(&self, error: f32, bounds: Sphere) -> f32 {
        let distance = |(eye, near): (Vec3, f32)| (eye.distance(bounds.centre.into()) - bounds.radius).max(near);
        error * self.pixels_per_unit / self.eye.map_or(1.0, distance).max(f32::MIN_POSITIVE)
    }

    /// Returns whether the length `error` projects to at most `pixels` pixels anywhere in `bounds`.
    pub fn is_within(&self, error: f32, bounds: Sphere, pixels: f32) -> bool {
        self.pixels(error, bounds) <= pixels
    }
}
