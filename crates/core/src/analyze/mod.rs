//! Estimates how efficiently a GPU draws a mesh. The models are simple, and are meant for comparing triangle and vertex
//! orders.

mod cache;
mod fetch;
mod raster;

pub use cache::{CacheModel, CacheStatistics, vertex_cache};
pub use fetch::{FetchStatistics, vertex_fetch};
pub use raster::{Coverage, OverdrawStatistics, coverage, overdraw};

/// Divides two counts, and returns 0 for an empty mesh.
fn ratio(numerator: usize, denominator: usize) -> f32 {
    if denominator == 0 { 0.0 } else { (numerator as f64 / denominator as f64) as f32 }
}
