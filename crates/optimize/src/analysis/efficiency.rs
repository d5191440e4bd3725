//! The four analyzers of the core crate, over a whole document.

use std::cmp::Reverse;

use gltfpack_core::analyze::{self, CacheModel};
use gltfpack_document::{Document, Geometry};
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis;

const CACHE_SIZE: usize = 16;
/// Only so many primitives, the largest, are rasterized.
const MAX_DRAWN: usize = 64;

/// How well the triangles suit a GPU. Each is a mean over the primitives, weighted by their triangles.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Efficiency {
    /// The vertices that a FIFO cache of 16 transforms for each triangle: from about 0.5 to 3.
    pub acmr: f64,
    /// The same for each vertex: 1 at best.
    pub atvr: f64,
    /// The bytes that are fetched, over those of the vertices: 1 at best.
    pub overfetch: f64,
    /// The runs of the pixel shader for each covered pixel: 1 at best.
    pub overdraw: f64,
    /// The share of its bounding cube's faces that a primitive covers.
    pub coverage: f64,
}

impl Efficiency {
    /// Analyzes the triangles of a document. Returns `None` if it has none.
    pub fn of(document: &Document) -> Option<Self> {
        let has_triangles = |geometry: &&Geometry| geometry.triangle_count() > 0 && geometry.positions().is_some();
        let mut all: Vec<_> =
            document.primitives().map(|primitive| &primitive.geometry).filter(has_triangles).collect();
        all.sort_by_key(|geometry| Reverse(geometry.triangle_count()));
        let [acmr, atvr, overfetch] = mean(&all, |list| {
            let indices = list.index_list();
            let count = list.vertex_count();
            let size: usize = list.attributes.values().map(|stream| stream.format().padded_size()).sum();
            let cache = analyze::vertex_cache(indices, count, &CacheModel::fifo(CACHE_SIZE));
            [cache.acmr, cache.atvr, analyze::vertex_fetch(indices, count, size).overfetch]
        });
        let [overdraw, coverage] = mean(&all[..all.len().min(MAX_DRAWN)], |list| {
            let indices = list.index_list();
            let positions = list.positions().map(|all| all.vectors()).unwrap_or_default();
            let covered: f32 = analyze::coverage(indices, &positions).along_axis.iter().sum();
            [analyze::overdraw(indices, &positions).overdraw, covered / 3.0]
        });
        (!all.is_empty()).then_some(Self { acmr, atvr, overfetch, overdraw, coverage })
    }
}

fn mean<const N: usize>(all: &[&Geometry], measure: impl Fn(&Geometry) -> [f32; N] + Sync) -> [f64; N] {
    let figures: Vec<[f32; N]> = all.par_iter().map(|geometry| measure(&analysis::as_list(geometry))).collect();
    let weights = || all.iter().map(|geometry| geometry.triangle_count() as f64);
    let sum = |at: usize| figures.iter().zip(weights()).map(|(own, weight)| f64::from(own[at]) * weight).sum::<f64>();
    std::array::from_fn(|at| sum(at) / weights().sum::<f64>())
}
