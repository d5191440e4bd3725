//! Places the cameras around a model.

use std::f64::consts::{GOLDEN_RATIO, TAU};

use glam::{DAffine3, DMat3, DVec2, DVec3, Mat3, UVec2};

use crate::world::World;

/// This many pictures show the model from outside.
const OUTSIDE_VIEWS: usize = 14;
/// This many show it cut open, so that a room's inside counts too.
const CUTAWAY_VIEWS: usize = 5;
/// No picture has more rendered pixels than this along a side, however little of it a thin model covers.
const MAX_GRID_SIDE: f64 = 320.0;

/// An orthographic camera that renders a regular subset of its pixels.
#[derive(Clone, Copy)]
pub(super) struct View {
    /// This rotates from world space to view space, in which the camera looks down the negative Z axis.
    pub(super) rotation: Mat3,
    /// This maps world space to column, row and depth. The rendered pixels lie at whole columns and rows.
    pub(super) projection: DAffine3,
    /// The number of columns and rows.
    pub(super) size: UVec2,
    /// The side of a pixel, in columns. It is 1 if every pixel is rendered.
    pub(super) pixel: f32,
    /// Nothing in front of this depth is drawn. It is finite for a cutaway view.
    pub(super) near: f32,
}

/// The directions of the cameras, and the extent of the model along each camera's axes.
pub(super) struct Rig {
    cameras: Vec<(DMat3, [DVec3; 2])>,
    /// The largest width or height of the model in any picture.
    pub(super) diameter: f64,
}

/// Returns directions that cover the sphere evenly, on a Fibonacci spiral. None is vertical.
pub(super) fn spread_over_sphere(count: usize) -> impl Iterator<Item = DVec3> {
    (0..count).map(move |index| {
        let height = 1.0 - (2 * index + 1) as f64 / count as f64;
        // The offset keeps the first camera off the planes of the axes, where many faces would be seen edge on.
        let (sine, cosine) = libm::sincos(TAU * GOLDEN_RATIO * (index as f64 + 0.5));
        let radius = (1.0 - height * height).sqrt();
        DVec3::new(radius * sine, height, radius * cosine)
    })
}

impl Rig {
    /// Aims the cameras at `world`. There are none if it is empty.
    pub(super) fn around(world: World) -> Self {
        let camera = |back: DVec3| {
            let right = DVec3::Y.cross(back).normalize();
            let axes = [right, back.cross(right), back];
            let min = DVec3::from(axes.map(|axis| world.min_along(axis)));
            let max = DVec3::from(axes.map(|axis| -world.min_along(-axis)));
            min.is_finite().then_some((DMat3::from_cols(axes[0], axes[1], axes[2]).transpose(), [min, max]))
        };
        let directions = spread_over_sphere(OUTSIDE_VIEWS).chain(spread_over_sphere(CUTAWAY_VIEWS).map(|back| -back));
        let cameras = Vec::from_iter(directions.filter_map(camera));
        let diameter = cameras.iter().map(|(_, [min, max])| (max - min).max_element()).fold(0.0, f64::max);
        Self { cameras, diameter: if diameter.is_normal() { diameter } else { 1.0 } }
    }

    /// Returns the views whose rendered pixels are `spacing` apart, for pixels of side `pixel`. Both are world lengths.
    pub(super) fn views(&self, spacing: f64, pixel: f64) -> Vec<View> {
        let spacing = spacing.max(pixel).max(self.diameter / MAX_GRID_SIDE);
        let view = |(index, &(rotation, [min, max])): (usize, &(DMat3, [DVec3; 2]))| {
            // A margin of pixels catches a silhouette that has grown.
            let size = ((max - min).truncate() / spacing).ceil() + 3.0;
            let centre = min.midpoint(max);
            let projection = DAffine3::from_translation(((size - DVec2::ONE) / 2.0).extend(0.0))
                * DAffine3::from_scale(DVec3::new(spacing.recip(), spacing.recip(), -self.diameter.recip()))
                * DAffine3::from_mat3_translation(rotation, -centre);
            let near = match index.checked_sub(OUTSIDE_VIEWS) {
                None => f64::NEG_INFINITY,
                Some(cut) => ((cut + 1) as f64 / (CUTAWAY_VIEWS + 3) as f64 - 0.5) * (max.z - min.z) / self.diameter,
            };
            let pixel = (pixel / spacing) as f32;
            View { rotation: rotation.as_mat3(), projection, size: size.as_uvec2(), pixel, near: near as f32 }
        };
        self.cameras.iter().enumerate().map(view).collect()
    }
}

impl View {
    pub(super) fn is_cutaway(&self) -> bool {
        self.near.is_finite()
    }
}
