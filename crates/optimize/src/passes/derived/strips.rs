//! Converting triangle lists to strips.

use gltfpack_core::strip::{self, Join, Options};
use gltfpack_document::{Document, Mode, Owner, Pin, Primitive};

use crate::Report;
use crate::analysis;
use crate::support::for_each_geometry;

pub(super) fn build(document: &mut Document, report: &mut Report) {
    let plan = |document: &Document, id, index, primitive: &Primitive| {
        let geometry = &primitive.geometry;
        if geometry.mode != Mode::Triangles || geometry.triangle_count() == 0 {
            return None;
        }
        let reason = match geometry.opacity_maps {
            Some(_) => "its opacity maps need a list for ray tracing",
            None if primitive.meta.pinned(Pin::ORDER) => "its index order must not change",
            None => return Some(primitive.is_blended(&document.materials)),
        };
        report.notes.add("strip-skipped", format_args!("{} stays a list, since {reason}", Owner::Primitive(id, index)));
        None
    };
    for_each_geometry(document, plan, |geometry, &is_blended| {
        // glTF has no primitive restart.
        let mut options = Options::new(Join::Degenerate);
        if is_blended {
            options.lookahead = 0;
        }
        let mut list = analysis::as_list(geometry);
        let strip = strip::from_list(list.index_list(), list.vertex_count(), &options);
        if let Some(indices) = list.indices.as_mut().filter(|_| !strip.is_empty()) {
            indices.edit_indices(|indices| *indices = strip);
            geometry.mode = Mode::TriangleStrip;
            geometry.indices = list.indices;
        }
    });
}
