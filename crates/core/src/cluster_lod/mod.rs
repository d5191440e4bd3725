//! Builds continuous levels of detail: a DAG of clusters, from which each view selects the coarsest that look right.
//!
//! Clusters are partitioned into groups, each group is simplified with its border locked, and the result is split into
//! new clusters, level after level. The method follows Cignoni et al., "Batched Multi Triangulation" (2005), and Karis
//! et al., "A Deep Dive into Nanite Virtualized Geometry" (2021). The settings in [`Options`], and most of their
//! defaults, are those of meshoptimizer's `clusterlod.h`.
//!
//! ```
//! use gltfpack_core::cluster_lod::{self, Options};
//! use gltfpack_core::{lod::Camera, meshlet::Limits, simplify::Vertices};
//!
//! let wave = |at: u32| [(at % 65) as f32, (at / 65) as f32, ((at % 65) as f32 / 9.0).sin()];
//! let positions: Vec<[f32; 3]> = (0..65 * 65).map(wave).collect();
//! let quad = |at: u32| [0, 1, 66, 0, 66, 65].map(|corner| at + at / 64 + corner);
//! let indices: Vec<u32> = (0..64 * 64).flat_map(quad).collect();
//!
//! let lod = cluster_lod::build(&indices, &Vertices::new(&positions), &Options::raster(Limits::default()));
//! let from = |distance| lod.cut(&Camera::perspective([32.0, 32.0, distance], 1.0, 0.1, 1080.0), 1.0);
//! assert!(from(5000.0).len() < from(50.0).len());
//! ```

mod enclose;
mod graph;
mod hierarchy;
mod level;
mod locks;
mod options;
mod reduce;

pub use graph::{Cluster, ClusterLod, Content, Group, Node};
pub use options::{Builder, Options, Permissive};

use crate::parallel::*;
use crate::simplify::Vertices;
use crate::{Index, index, mesh};
use level::{Batch, Level};
use locks::Locks;

/// Builds all levels of detail of a mesh. Vertices never move, and all clusters index the source vertices.
///
/// The attributes, flags and groups of `vertices` have the same meaning as in [`simplify`](crate::simplify).
///
/// ```
/// use gltfpack_core::{cluster_lod::{self, Options}, meshlet::Limits, simplify::Vertices};
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// let lod = cluster_lod::build(&indices, &Vertices::new(&positions), &Options::ray_tracing(Limits::default()));
/// assert_eq!(lod.meshlets.get(0).triangles.len(), 2);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `vertices`, or an option is out of range.
pub fn build(indices: &[impl Index], vertices: &Vertices, options: &Options) -> ClusterLod {
    build_levels(&index::widen(indices), vertices, options)
}

fn build_levels(indices: &[u32], vertices: &Vertices, options: &Options) -> ClusterLod {
    options.check();
    let (meshlets, mut locks) = join(|| options.meshlets(indices, vertices.positions), || Locks::new(vertices));
    if options.lock_border {
        locks.lock_border(mesh::triangles(indices));
    }
    let mut lod = ClusterLod::default();
    let mut batches = vec![Batch::of_source(meshlets, vertices.positions, &locks)];
    while batches.iter().any(|batch| !batch.meshlets.is_empty()) {
        batches = Level { vertices, locks: &mut locks, options }.add(&batches, &mut lod);
    }
    lod.nodes = hierarchy::build(&lod.groups, options.hierarchy_width);
    lod
}
