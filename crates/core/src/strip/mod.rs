//! Converts between triangle lists and triangle strips, which take about half the indices.
//!
//! Triangles keep their winding, but may be rotated. Triangles with a repeated index draw nothing, and both conversions
//! leave them out.
//!
//! ```
//! use gltfpack_core::strip::{self, Join, Options};
//!
//! let list: [u16; 9] = [0, 1, 2, 2, 1, 3, 4, 5, 6];
//! let strip = strip::from_list(&list, 7, &Options::new(Join::Restart));
//! assert_eq!(strip, [0, 1, 2, 3, 0xffff, 4, 5, 6]);
//! assert_eq!(strip::to_list(&strip, Join::Restart), list);
//! ```

mod walk;

use crate::mesh::{self, NONE};
use crate::{Index, index};

/// The way in which one strip is joined to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    /// The largest value of the index type separates the strips. The draw call must enable primitive restart.
    Restart,
    /// Degenerate triangles connect the strips. This works everywhere, glTF included, and is a little longer.
    Degenerate,
}

/// The options of [`from_list`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The way in which strips are joined.
    pub join: Join,
    /// A triangle may be moved ahead of at most this many others. Higher values give longer strips and more vertex
    /// cache misses, and take more time. Zero keeps the order, as blending needs.
    pub lookahead: u8,
}

impl Options {
    /// Creates options with a lookahead that costs few cache misses.
    pub fn new(join: Join) -> Self {
        Self { join, lookahead: 7 }
    }
}

/// Converts a triangle list to one strip. Order the list first, [for the vertex cache](crate::order::for_vertex_cache)
/// or, for a shorter strip, [for compression](crate::order::for_compression).
///
/// ```
/// use gltfpack_core::strip::{self, Join, Options};
///
/// let strip = strip::from_list(&[0u32, 1, 2, 3, 4, 5], 6, &Options::new(Join::Degenerate));
/// assert_eq!(strip, [0, 1, 2, 2, 4, 4, 3, 5]);
/// assert!(strip.len() <= strip::strip_len_bound(6));
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `vertex_count` vertices, or uses the restart value with
/// [`Join::Restart`].
pub fn from_list<I: Index>(indices: &[I], vertex_count: usize, options: &Options) -> Vec<I> {
    let restart = I::truncate(NONE);
    let is_valid =
        options.join != Join::Restart || vertex_count <= restart.into() as usize || !indices.contains(&restart);
    assert!(is_valid, "a vertex has the number that restarts a strip");
    index::narrow(walk::strip(mesh::triangles(&index::widen(indices)), vertex_count, options))
}

/// Converts a strip to a triangle list. With [`Join::Degenerate`], every value is a vertex index.
///
/// ```
/// use gltfpack_core::strip::{self, Join};
///
/// let list = strip::to_list(&[0u16, 1, 2, 3], Join::Degenerate);
/// assert_eq!(list, [0, 1, 2, 2, 1, 3]);
/// assert_eq!(list.len(), strip::list_len_bound(4));
/// ```
pub fn to_list<I: Index>(strip: &[I], join: Join) -> Vec<I> {
    let restart = (join == Join::Restart).then(|| I::truncate(NONE).into());
    index::narrow(unstripify(&index::widen(strip), restart))
}

/// Expands a strip. Each vertex replaces the two ends of an edge in turn, which keeps the winding.
fn unstripify(strip: &[u32], restart: Option<u32>) -> Vec<u32> {
    let mut triangles = Vec::with_capacity(strip.len());
    let restart = restart.map_or(u64::MAX, u64::from);
    let [mut a, mut b] = [0; 2];
    let mut length = 0usize;
    for &vertex in strip {
        if u64::from(vertex) == restart {
            length = 0;
            continue;
        }
        if length >= 2 && a != vertex && a != b && b != vertex {
            triangles.push([a, b, vertex]);
        }
        [a, b] = if length.is_multiple_of(2) { [vertex, b] } else { [a, vertex] };
        length += 1;
    }
    triangles.into_flattened()
}

/// Returns the most indices that [`from_list`] produces for a list of `index_count` indices.
pub fn strip_len_bound(index_count: usize) -> usize {
    index_count / 3 * 5
}

/// Returns the most indices that [`to_list`] produces for a strip of `index_count` indices.
pub fn list_len_bound(index_count: usize) -> usize {
    index_count.saturating_sub(2) * 3
}
