//! Which maps a mesh needs, and how fine.

use glam::Vec2;

use super::{Format, MAX_LEVEL};
use crate::mesh::{self, Triangle};
use crate::{Index, Vectors, index, weld};

/// How to make micromaps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Four states by default.
    pub format: Format,
    /// Up to [`MAX_LEVEL`], and 6 by default. Each level takes four times the bytes.
    pub max_level: u8,
    /// A microtriangle covers about the square of this many texels: 3 by default. Zero gives all maps `max_level`.
    pub edge: f32,
}

impl Options {
    /// Whether all are in range.
    pub fn is_valid(&self) -> bool {
        self.max_level <= MAX_LEVEL && self.edge >= 0.0
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { format: Format::FourState, max_level: 6, edge: 3.0 }
    }
}

/// What [`plan`] returns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The maps to [`rasterize`](super::rasterize).
    pub requests: Vec<Request>,
    /// For each triangle, the number of its request.
    pub indices: Vec<i32>,
}

/// A map that is still to be rasterized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// The first triangle that has its UVs.
    pub triangle: u32,
    /// Its subdivision level.
    pub level: u8,
}

/// Chooses a level for each triangle from the texels that it covers in a texture of this width and height. Triangles
/// with the same UVs in the same order share a map.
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
/// If `indices` is not a triangle list over `uvs`, or an option is out of range.
pub fn plan<'a>(indices: &[impl Index], uvs: impl Into<Vectors<'a, 2>>, size: [u32; 2], options: &Options) -> Plan {
    plan_all(mesh::triangles(&index::widen(indices)), &uvs.into().packed(), size, options)
}

fn plan_all(triangles: &[Triangle], uvs: &[[f32; 2]], [width, height]: [u32; 2], options: &Options) -> Plan {
    assert!(options.is_valid(), "a micromap has at most 12 levels and an edge of 0 or more, not {options:?}");
    let corners = |triangle: u32| triangles[triangle as usize].map(|vertex| uvs[vertex as usize]);
    let leaders = weld::leaders_by_words(triangles.len(), |triangle| corners(triangle).map(bytemuck::cast));

    let density = width as f32 * height as f32 / 2.0 / (options.edge * options.edge);
    let level = |triangle: u32| {
        let [a, b, c] = corners(triangle).map(Vec2::from);
        let microtriangles = if options.edge == 0.0 { f32::MAX } else { (b - a).perp_dot(c - a).abs() * density };
        // The nearest power of four, on a logarithmic scale.
        (((microtriangles * 2.0) as u32).max(1).ilog2() as u8 / 2).min(options.max_level)
    };
    let mut plan = Plan { requests: Vec::with_capacity(triangles.len()), indices: Vec::with_capacity(triangles.len()) };
    for (triangle, leader) in (0..).zip(leaders) {
        if leader == triangle {
            plan.indices.push(plan.requests.len() as i32);
            plan.requests.push(Request { triangle, level: level(triangle) });
        } else {
            plan.indices.push(plan.indices[leader as usize]);
        }
    }
    plan
}
