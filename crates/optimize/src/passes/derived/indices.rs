//! Building the index lists of `GPRS_extra_indices`.

use std::sync::Arc;

use gltfpack_core::{VertexStream, indices};
use gltfpack_document::{self as document, AlphaMode, Attribute, Document, Geometry, Primitive, Stream};

use crate::ExtraIndices;
use crate::analysis;
use crate::support::for_each_geometry;

impl ExtraIndices {
    /// Additionally requests each list that `source` has.
    pub(super) fn include(&mut self, source: &document::ExtraIndices) {
        self.shadow |= source.shadow.is_some();
        self.adjacency |= source.adjacency.is_some();
        self.tessellation |= source.tessellation.is_some();
        self.provoking |= source.provoking.is_some();
    }
}

pub(super) fn build(document: &mut Document, requested: ExtraIndices) {
    let plan = |document: &Document, _, _, primitive: &Primitive| {
        let reads_alpha =
            primitive.materials().into_iter().any(|id| document.materials[id].alpha_mode() != AlphaMode::Opaque);
        (primitive.geometry.drawn_triangle_count() > 0).then_some(reads_alpha)
    };
    for_each_geometry(document, plan, |geometry, &reads_alpha| {
        geometry.extra_indices = lists(geometry, requested, reads_alpha).map(Arc::new);
    });
}

fn lists(geometry: &Geometry, requested: ExtraIndices, reads_alpha: bool) -> Option<document::ExtraIndices> {
    let list = analysis::as_list(geometry);
    let positions = geometry.positions()?.vectors::<3>();
    let list = list.index_list();
    let provoking = requested.provoking.then(|| indices::provoking(list, positions.len()));
    Some(document::ExtraIndices {
        shadow: requested
            .shadow
            .then(|| Stream::from_indices(indices::shadow(list, &depth_streams(geometry, reads_alpha)))),
        adjacency: requested.adjacency.then(|| Stream::from_indices(indices::adjacency(list, &positions))),
        tessellation: requested.tessellation.then(|| Stream::from_indices(indices::tessellation(list, &positions))),
        provoking: provoking.map(|generated| [generated.indices, generated.reorder].map(Stream::from_indices)),
    })
}

/// Returns the streams that a depth pass reads: those that position a vertex, and those that an alpha test needs.
fn depth_streams(geometry: &Geometry, reads_alpha: bool) -> Vec<VertexStream<'_>> {
    let for_alpha = geometry
        .streams()
        .filter(|(attribute, _)| reads_alpha && matches!(attribute, Attribute::TexCoord(_) | Attribute::Color(0)));
    analysis::placing_streams(geometry).chain(for_alpha.map(|(_, stream)| stream)).map(Stream::view).collect()
}
