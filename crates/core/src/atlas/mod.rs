//! Unwraps a mesh into charts, and packs charts or UV islands into the pages of an atlas.
//!
//! ```
//! use gltfpack_core::atlas;
//!
//! let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
//! let mut charts = atlas::unwrap(&[0u16, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3], &positions);
//! assert_eq!(atlas::arrange(&mut charts, 256, 2.0), 1);
//! let uvs = charts.iter().flat_map(|chart| chart.uvs.as_flattened().as_flattened());
//! assert!(uvs.copied().all(|value| (0.0..=1.0).contains(&value)));
//! ```

mod arrange;
mod flatten;
mod footprint;
mod orient;
mod overlap;
mod pack;
mod raster;
mod segment;

pub use arrange::arrange;
pub use footprint::Footprint;
pub use pack::{Placement, pack};
pub use raster::{nearest_weights, spans};
pub use segment::unwrap;

/// The texture coordinates of the three corners of a triangle.
pub type UvTriangle = [[f32; 2]; 3];

/// Some triangles of a mesh, laid flat so that none overlaps another or is mirrored.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Chart {
    /// The indices of the triangles in their list.
    pub triangles: Vec<u32>,
    /// The coordinates of each triangle. They are in the units of the positions until the chart is [arranged](arrange).
    pub uvs: Vec<UvTriangle>,
    /// The page of the atlas that the chart was arranged on.
    pub page: usize,
}

impl Chart {
    /// Returns the area that the triangles cover.
    pub fn area(&self) -> f64 {
        self.uvs.iter().map(|triangle| f64::from(signed_area(triangle.map(Into::into)).abs())).sum()
    }

    /// Scales the chart, which gives it that many times the texel density of the others.
    pub fn scale(&mut self, factor: f32) {
        self.map_uvs(|uv| uv * factor);
    }

    fn map_uvs(&mut self, map: impl Fn(glam::Vec2) -> glam::Vec2) {
        self.uvs.as_flattened_mut().iter_mut().for_each(|uv| *uv = map((*uv).into()).into());
    }
}

fn signed_area([a, b, c]: [glam::Vec2; 3]) -> f32 {
    (b - a).perp_dot(c - a) / 2.0
}
