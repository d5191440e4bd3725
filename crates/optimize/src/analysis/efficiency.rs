//! Vertex cache, vertex fetch, overdraw and coverage figures for a whole document.

use std::cmp::Reverse;

use gltfpack_core::analyze::{self, CacheModel};
use gltfpack_document::{Document, Geometry};
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis;

const CACHE_SIZE: usize = 16;
/// Overdraw and coverage are measured on this many of the largest primitives, since they need rasterization.
const MAX_RASTERIZED: usize = 64;

/// The GPU efficiency of a document's triangles. Each figure is a mean over the primitives, weighted by triangle count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Efficiency {
    /// The average cache miss ratio is the number of vertices that a 16-entry FIFO cache transforms per triangle. It
    /// ranges from about 0.5 to 3.
    pub acmr: f64,
    /// The average transformed vertex ratio is the number of times that each vertex is transformed. It is 1 at best.
    pub atvr: f64,
    /// Overfetch is the ratio of the bytes that are fetched to the size of the vertex data. It is 1 at best.
    pub overfetch: f64,
    /// Overdraw is the number of pixel shader invocations per covered pixel. It is 1 at best.
    pub overdraw: f64,
    /// Coverage is the ratio of its bounding cube's faces that a primitive covers when it is projected onto them.
    pub coverage: f64,
}

impl Efficiency {
    /// Analyzes the triangles of a document. Returns `None` if it has none.
    pub fn of(document: &Document) -> Option<Self> {
        let has_triangles = |geometry: &&Geometry| geometry.triangle_count() > 0 && geometry.positions().is_some();
        let mut geometries: Vec<_> =
            document.primitives().map(|primitive| &primitive.geometry).filter(has_triangles).collect();
        geometries.sort_by_key(|geometry| Reverse(geometry.triangle_count()));
        let [acmr, atvr, overfetch] = weighted_mean(&geometries, |list| {
            let indices = list.index_list();
            let count = list.vertex_count();
            let size: usize = list.attributes.values().map(|stream| stream.format().padded_size()).sum();
            let cache = analyze::vertex_cache(indices, count, &CacheModel::fifo(CACHE_SIZE));
            [cache.acmr, cache.atvr, analyze::vertex_fetch(indices, count, size).overfetch]
        });
        let [overdraw, coverage] = weighted_mean(&geometries[..geometries.len().min(MAX_RASTERIZED)], |list| {
            let indices = list.index_list();
            let positions = list.positions().map(|stream| stream.vectors()).unwrap_or_default();
            let covered: f32 = analyze::coverage(indices, &positions).along_axis.iter().sum();
            [analyze::overdraw(indices, &positions).overdraw, covered / 3.0]
        });
        (!geometries.is_empty()).then_some(Self { acmr, atvr, overfetch, overdraw, coverage })
    }
}

fn weighted_mean<const N: usize>(geometries: &[&Geometry], measure: impl Fn(&Geometry) -> [f32; N] + Sync) -> [f64; N] {
    let figures: Vec<[f32; N]> = geometries.par_iter().map(|geometry| measure(&analysis::as_list(geometry))).collect();
    let weights = || geometries.iter().map(|geometry| geometry.triangle_count() as f64);
    let sum = |index: usize| {
        figures.iter().zip(weights()).map(|(figure, weight)| f64::from(figure[index]) * weight).sum::<f64>()
    };
    std::array::from_fn(|index| sum(index) / weights().sum::<f64>())
}
