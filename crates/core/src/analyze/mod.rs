//! Estimates of how efficiently a GPU draws a mesh. They are simple models, good for comparing orders.

mod cache;
mod fetch;
mod raster;

pub use cache::{CacheModel, CacheStatistics, vertex_cache};
pub use fetch::{FetchStatistics, vertex_fetch};
pub use raster::{Coverage, OverdrawStatistics, coverage, overdraw};

/// A quotient that is 0 for an empty mesh.
fn ratio(amount: usize, per: usize) -> f32 {
    if per == 0 { 0.0 } else { (amount as f64 / per as f64) as f32 }
}
