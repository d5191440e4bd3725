//! Finds the connected components of a primitive.

use std::borrow::Cow;

use gltfpack_document::{Geometry, Mode};
use rayon::prelude::*;

use super::encode::CHUNK_SIZE;
use crate::support::UnionFind;

/// The sets of vertices that triangles or lines connect. A seam in normals or UVs splits a surface into several sets.
#[derive(Default)]
pub(super) struct Components {
    /// The component of each vertex. It is empty if there is only one component, as in most large meshes.
    labels: Vec<u32>,
    count: usize,
}

impl Components {
    /// Returns the triangles of an indexed list, or its lines as triangles with two equal corners.
    pub(super) fn elements(geometry: &Geometry) -> Cow<'_, [[u32; 3]]> {
        let indices = if geometry.positions().is_some() { geometry.index_list() } else { &[] };
        match geometry.mode {
            Mode::Triangles => indices.as_chunks().0.into(),
            Mode::Lines => indices.as_chunks().0.iter().map(|&[from, to]| [from, to, to]).collect(),
            _ => Cow::default(),
        }
    }

    pub(super) fn of(geometry: &Geometry) -> Self {
        let triangles = Self::elements(geometry);
        if triangles.is_empty() {
            return Self::default();
        }
        let sets = UnionFind::new(geometry.vertex_count());
        triangles.par_chunks(CHUNK_SIZE).for_each(|run| sets.join_corners(run));
        let (labels, count) = sets.numbered();
        Self { labels: if count > 1 { labels } else { Vec::new() }, count }
    }

    /// Returns the components that result from also connecting each of these pairs of vertices.
    pub(super) fn joined(&self, pairs: impl Iterator<Item = [u32; 2]>) -> Self {
        let sets = UnionFind::new(self.count);
        pairs.for_each(|[a, b]| sets.join(self.of_vertex(a) as usize, self.of_vertex(b) as usize));
        let (joined, count) = sets.numbered();
        Self { labels: self.labels.iter().map(|&component| joined[component as usize]).collect(), count }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn of_vertex(&self, vertex: u32) -> u32 {
        self.labels.get(vertex as usize).copied().unwrap_or(0)
    }

    /// Splits per-vertex values into runs of consecutive vertices that belong to one component.
    pub(super) fn runs<'a, T>(&'a self, mut values: &'a [T]) -> impl Iterator<Item = (u32, &'a [T])> {
        let whole = self.labels.is_empty().then_some((0, values));
        let runs = self.labels.chunk_by(u32::eq).map_while(move |run| Some((run[0], values.split_off(..run.len())?)));
        whole.into_iter().chain(runs)
    }
}
