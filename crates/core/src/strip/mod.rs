//! Triangle strips, which take about half the indices of a list.
//!
//! Triangles keep their winding, but may start at another corner. Those with a repeated index draw nothing, and both
//! directions leave them out.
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

/// How one strip ends and the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    /// The highest value of the index type stands between them. The draw call must enable primitive restart.
    Restart,
    /// Triangles without area lead from one to the next. It works everywhere, glTF included, and is a little longer.
    Degenerate,
}

/// The options of [`from_list`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// How strips are joined.
    pub join: Join,
    /// A triangle may be drawn ahead of at most this many others. More gives longer strips and more misses in the
    /// vertex cache, and takes longer. Zero keeps the order, as blending needs.
    pub lookahead: u8,
}

impl Options {
    /// With a lookahead that costs few misses.
    pub fn new(join: Join) -> Self {
        Self { join, lookahead: 7 }
    }
}

/// Turns a triangle list into one strip. Order the list first, [for the vertex cache](crate::order::for_vertex_cache)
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
/// If `indices` is not a triangle list over `vertex_count` vertices, or uses the restart value with [`Join::Restart`].
pub fn from_list<I: Index>(indices: &[I], vertex_count: usize, options: &Options) -> Vec<I> {
    let restart = I::truncate(NONE);
    let is_clear =
        options.join != Join::Restart || vertex_count <= restart.into() as usize || !indices.contains(&restart);
    assert!(is_clear, "a vertex has the number that restarts a strip");
    index::narrow(walk::strip(mesh::triangles(&index::widen(indices)), vertex_count, options))
}

/// Turns a strip into a triangle list. With [`Join::Degenerate`] every value is a vertex.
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
    index::narrow(unfold(&index::widen(strip), restart))
}

/// Each vertex replaces the two ends of an edge in turn, which keeps the winding.
fn unfold(strip: &[u32], restart: Option<u32>) -> Vec<u32> {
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

/// The most indices that [`from_list`] returns for a list of `index_count`.
pub fn strip_len_bound(index_count: usize) -> usize {
    index_count / 3 * 5
}

/// The most indices that [`to_list`] returns for a strip of `index_count`.
pub fn list_len_bound(index_count: usize) -> usize {
    index_count.saturating_sub(2) * 3
}
