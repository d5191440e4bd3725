//! Decides which maps a mesh needs, and their subdivision levels.

use glam::Vec2;

use super::{Format, MAX_LEVEL};
use crate::mesh::{self, Triangle};
use crate::{Index, Vectors, index, weld};

/// The options for building micromaps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The format of the maps, which has four states by default.
    pub format: Format,
    /// The highest subdivision level, which is at most [`MAX_LEVEL`] and 6 by default. Each level takes four times the
    /// bytes.
    pub max_level: u8,
    /// The target size of a microtriangle in texels, which is 3 by default. A microtriangle covers about the square of
    /// this value. Zero gives every map `max_level`.
    pub edge: f32,
}

impl Options {
    /// Returns whether all options are in range.
    pub fn is_valid(&self) -> bool {
        self.max_level <= MAX_LEVEL && self.edge >= 0.0
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { format: Format::FourState, max_level: 6, edge: 3.0 }
    }
}

/// The list of maps that [`plan`] returns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The maps to [`rasterize`](super::rasterize).
    pub requests: Vec<Request>,
    /// The index of each triangle's request.
    pub indices: Vec<i32>,
}

/// A map that has not been rasterized yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// The index of the first triangle that has the map's UVs.
    pub triangle: u32,
    /// The subdivision level of the map.
    pub level: u8,
}

/// Chooses a level for each triangle from the number of texels that it covers. `size` is the width and height of the
/// texture. Triangles with the same UVs in the same order share a map.
///
/// ```
/// use gltfpack_core::micromap::{self, Options, Request};
///
/// let uvs = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
/// let plan = micromap::plan(&[0u32, 1, 2, 0, 1, 2], &uvs, [64, 64], &Options::default());
/// assert_eq!((plan.requests, plan.indices), (vec![Request { triangle: 0, level: 4 }], vec![0, 0]));
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `uvs`, or an option is out of range.
pub fn plan<'a>(indices: &[impl Index], uvs: impl Into<Vectors<'a, 2>>, size: [u32; 2], options: &Options) -> Plan {
    plan_all(mesh::triangles(&index::widen(indices)), &uvs.into().packed(), size, options)
}

fn plan_all(triangles: &[Triangle], uvs: &[[f32; 2]], [width, height]: [u32; 2], options: &Options) -> Plan {
    assert!(options.is_valid(), "a micromap has at most 12 levels and an edge of 0 or more, not {options:?}");
    let corners = |triangle: u32| triangles[triangle as usize].map(|vertex| uvs[vertex as usize]);
    let representatives =
        weld::representatives_by_key(triangles.len(), |triangle| corners(triangle).map(bytemuck::cast));

    let density = width as f32 * height as f32 / 2.0 / (options.edge * options.edge);
    let level = |triangle: u32| {
        let [a, b, c] = corners(triangle).map(Vec2::from);
        let microtriangles = if options.edge == 0.0 { f32::MAX } else { (b - a).perp_dot(c - a).abs() * density };
        // This rounds to the nearest power of four on a logarithmic scale.
        (((microtriangles * 2.0) as u32).max(1).ilog2() as u8 / 2).min(options.max_level)
    };
    let mut plan = Plan { requests: Vec::with_capacity(triangles.len()), indices: Vec::with_capacity(triangles.len()) };
    for (triangle, representative) in (0..).zip(representatives) {
        if representative == triangle {
            plan.indices.push(plan.requests.len() as i32);
            plan.requests.push(Request { triangle, level: level(triangle) });
        } else {
            plan.indices.push(plan.indices[representative as usize]);
        }
    }
    plan
}
