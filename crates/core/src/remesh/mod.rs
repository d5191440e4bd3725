//! A new, closed surface around a mesh, for distant proxies and collision shapes.
//!
//! The triangles are drawn into voxels, and whatever cannot be reached from outside is filled in. The faces of that
//! solid are the new mesh, with each vertex moved to where it fits the source best. So the source may be any soup of
//! triangles: gaps smaller than a voxel close, hidden parts go, and sheets and wires become thin solids.
//!
//! The result is a manifold that faces outwards, with evenly sized triangles. [Simplify](crate::simplify) it
//! afterwards.
//!
//! ```
//! use gltfpack_core::remesh::{self, Options};
//!
//! let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
//! let sheet = remesh::surface(&[0u16, 1, 2], &positions, &Options::new(8));
//! // As for any closed surface without handles:
//! assert_eq!(sheet.indices.len() / 3, 2 * sheet.positions.len() - 4);
//! ```

mod grid;
mod paint;
mod samples;
mod skin;
mod solid;
mod tidy;
mod voxels;

use std::ops::RangeInclusive;

use crate::mesh::{self, Triangle};
use crate::{Index, Vectors, index, order};
use samples::Sampler;
use skin::Skin;
use voxels::Voxels;

/// The resolutions there are.
pub const RESOLUTIONS: RangeInclusive<u32> = 4..=256;

/// How to remesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The voxels along the longest side of the mesh. Triangles, time and memory follow the area of the source in
    /// voxels, so they grow with the square of this.
    pub resolution: u32,
    /// Fills nothing in, so that closed parts get an inner side too and what they enclose stays.
    pub hollow: bool,
}

impl Options {
    /// For a solid.
    pub fn new(resolution: u32) -> Self {
        Self { resolution, hollow: false }
    }
}

/// A closed mesh. It is empty if no triangle of the source has an area.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Remeshed {
    /// A triangle list.
    pub indices: Vec<u32>,
    /// Each is within a voxel's diagonal of the source, and most lie on it.
    pub positions: Vec<[f32; 3]>,
    /// From [`painted`]: for each vertex, the mean colour of the surface that shows around it.
    pub colors: Vec<[f32; 4]>,
    /// From [`painted`]: for each vertex, a place on that surface, to take joints and other attributes from.
    pub sources: Vec<Place>,
}

/// A place on the source.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    /// The number of its triangle.
    pub triangle: u32,
    /// Of the three corners.
    pub weights: [f32; 3],
}

/// The shape alone.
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
/// If `indices` is not a triangle list over `positions`, or the resolution is not in [`RESOLUTIONS`].
pub fn surface<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>, options: &Options) -> Remeshed {
    build(mesh::triangles(&index::widen(indices)), &positions.into().packed(), options, None)
}

/// The shape with its colours. `paint` gives the colour at a place, or none where the source is cut out, which then
/// does not count for the shape either. It is called several times for each voxel's worth of surface.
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
/// If `indices` is not a triangle list over `positions`, or the resolution is not in [`RESOLUTIONS`].
pub fn painted<'a>(
    indices: &[impl Index],
    positions: impl Into<Vectors<'a, 3>>,
    options: &Options,
    paint: impl Fn(Place) -> Option<[f32; 4]>,
) -> Remeshed {
    build(mesh::triangles(&index::widen(indices)), &positions.into().packed(), options, Some(&paint))
}

type Paint<'a> = &'a dyn Fn(Place) -> Option<[f32; 4]>;

fn build(triangles: &[Triangle], positions: &[[f32; 3]], options: &Options, paint: Option<Paint>) -> Remeshed {
    assert!(RESOLUTIONS.contains(&options.resolution), "a resolution is 4 to 256, not {}", options.resolution);
    let Some(sampler) = Sampler::new(triangles, positions, options.resolution, paint.is_some()) else {
        return Remeshed::default();
    };
    let (mut voxels, mut solid) = Voxels::draw(&sampler, paint);
    if !options.hollow {
        solid::fill_inside(&mut solid);
    }
    solid::mend(&mut solid, &mut voxels);
    let mut skin = Skin::around(&solid, &voxels);
    let paints = paint.map(|paint| paint::carry_over(&sampler, &skin, paint)).unwrap_or_default();
    tidy::merge_neighbours(&mut skin.triangles, &skin.points);

    let mut indices = skin.triangles.into_flattened();
    let kept = order::for_vertex_fetch(&mut indices, skin.points.len());
    let positions = kept.sources().iter().map(|&vertex| sampler.position(skin.points[vertex as usize])).collect();
    let (colors, sources) = kept.sources().iter().filter_map(|&vertex| paints.get(vertex as usize).copied()).unzip();
    Remeshed { indices, positions, colors, sources }
}
