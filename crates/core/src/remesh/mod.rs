//! Builds a new, closed surface around a mesh, for distant proxies and collision shapes.
//!
//! The triangles are voxelized, and whatever cannot be reached from outside is filled in. The faces of that solid are
//! the new mesh, with each vertex moved to where it fits the source best. So the source may be any triangle soup: gaps
//! smaller than a voxel close, hidden parts are removed, and sheets and wires become thin solids.
//!
//! The result is an outward-facing manifold with evenly sized triangles. [Simplify](crate::simplify) it afterwards.
//!
//! ```
//! use gltfpack_core::remesh::{self, Options};
//!
//! let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
//! let sheet = remesh::surface(&[0u16, 1, 2], &positions, &Options::new(8));
//! // As for any closed surface without handles:
//! assert_eq!(sheet.indices.len() / 3, 2 * sheet.positions.len() - 4);
//! ```

mod colors;
mod contour;
mod decimate;
mod grid;
mod samples;
mod solid;
mod voxels;

use std::ops::RangeInclusive;

use crate::mesh::{self, Triangle};
use crate::{Index, Vectors, index, order};
use contour::Contour;
use samples::Sampler;
use voxels::Voxels;

/// The valid values of [`Options::resolution`].
pub const RESOLUTIONS: RangeInclusive<u32> = 4..=256;

/// The options for remeshing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The number of voxels along the longest side of the mesh. Triangle count, time and memory follow the source's
    /// area in voxels, so they grow with the square of this value.
    pub resolution: u32,
    /// Leaves the interior unfilled, so that closed parts also get an inner surface and whatever they enclose is kept.
    pub hollow: bool,
}

impl Options {
    /// Creates options for a filled solid at `resolution`.
    pub fn new(resolution: u32) -> Self {
        Self { resolution, hollow: false }
    }
}

/// A closed mesh made by remeshing. It is empty if no source triangle has an area.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Remeshed {
    /// The triangle list, which indexes `positions`.
    pub indices: Vec<u32>,
    /// The vertex positions. Each is within a voxel's diagonal of the source, and most lie on it.
    pub positions: Vec<[f32; 3]>,
    /// The mean colour of the visible source surface around each vertex. Only [`painted`] fills this list.
    pub colors: Vec<[f32; 4]>,
    /// A point on the visible source surface for each vertex, from which to take joints and other attributes. Only
    /// [`painted`] fills this list.
    pub sources: Vec<Place>,
}

/// A point on the source mesh, given by a triangle and barycentric coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    /// The index of the source triangle.
    pub triangle: u32,
    /// The barycentric weights of the triangle's three corners.
    pub weights: [f32; 3],
}

/// Remeshes the geometry of a triangle list, without colours.
///
/// ```
/// use gltfpack_core::remesh::{self, Options};
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// let shell = remesh::surface(&indices, &positions, &Options::new(4));
/// assert!(shell.positions.iter().all(|position| position[2].abs() < 0.01));
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`, or the resolution is not in [`RESOLUTIONS`].
pub fn surface<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>, options: &Options) -> Remeshed {
    build(mesh::triangles(&index::widen(indices)), &positions.into().packed(), options, None)
}

/// Remeshes a triangle list and samples a colour for each new vertex. `color_at` returns the colour at a point of the
/// source, or `None` where the source is cut out, which also removes that point from the shape. It is called several
/// times per voxel of surface.
///
/// ```
/// use gltfpack_core::remesh::{self, Options, Place};
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
/// let red_tip = |place: Place| (place.weights[1] > 0.5).then_some([1.0, 0.0, 0.0, 1.0]);
/// let tip = remesh::painted(&[0u32, 1, 2], &positions, &Options::new(16), red_tip);
/// assert!(tip.positions.iter().all(|position| position[0] > 0.49));
/// assert!(tip.colors.iter().all(|color| color[0] > 0.99 && color[1] == 0.0));
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`, or the resolution is not in [`RESOLUTIONS`].
pub fn painted<'a>(
    indices: &[impl Index],
    positions: impl Into<Vectors<'a, 3>>,
    options: &Options,
    color_at: impl Fn(Place) -> Option<[f32; 4]>,
) -> Remeshed {
    build(mesh::triangles(&index::widen(indices)), &positions.into().packed(), options, Some(&color_at))
}

type ColorFn<'a> = &'a dyn Fn(Place) -> Option<[f32; 4]>;

fn build(triangles: &[Triangle], positions: &[[f32; 3]], options: &Options, color_at: Option<ColorFn>) -> Remeshed {
    assert!(RESOLUTIONS.contains(&options.resolution), "a resolution is 4 to 256, not {}", options.resolution);
    let Some(sampler) = Sampler::new(triangles, positions, options.resolution, color_at.is_some()) else {
        return Remeshed::default();
    };
    let (mut voxels, mut solid) = Voxels::voxelize(&sampler, color_at);
    if !options.hollow {
        solid::fill_inside(&mut solid);
    }
    solid::make_manifold(&mut solid, &mut voxels);
    let mut contour = Contour::around(&solid, &voxels);
    let vertex_colors = color_at.map(|color_at| colors::transfer(&sampler, &contour, color_at)).unwrap_or_default();
    decimate::merge_neighbours(&mut contour.triangles, &contour.points);

    let mut indices = contour.triangles.into_flattened();
    let kept = order::for_vertex_fetch(&mut indices, contour.points.len());
    let positions = kept.sources().iter().map(|&vertex| sampler.position(contour.points[vertex as usize])).collect();
    let (colors, sources) =
        kept.sources().iter().filter_map(|&vertex| vertex_colors.get(vertex as usize).copied()).unzip();
    Remeshed { indices, positions, colors, sources }
}
