//! Splits a mesh into meshlets, which are small clusters with their own vertex lists, for mesh shaders and ray tracing.
//! The builders and their parameters correspond to meshoptimizer's.
//!
//! ```
//! use gltfpack_core::meshlet::{self, Limits};
//!
//! let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
//! let meshlets = meshlet::scan(&[0u16, 1, 2, 0, 2, 3], Limits::default());
//! let square = meshlets.get(0);
//! let cone = square.cone(&positions, square.sphere(&positions));
//! assert!(cone.culls([0.0, 0.0, -5.0]) && !cone.culls([0.0, 0.0, 5.0]));
//! ```

mod grow;
mod limits;
mod list;
mod local;
mod reorder;
mod scan;
mod spatial;
mod submeshes;

pub use grow::{DEFAULT_CONE_WEIGHT, Flexible, flexible, greedy};
pub use limits::{Limits, count_bound};
pub use list::{Meshlet, Meshlets, Span};
pub use reorder::{MAX_REORDER_LEVEL, reorder};
pub use scan::scan;
pub use spatial::{Spatial, spatial};
