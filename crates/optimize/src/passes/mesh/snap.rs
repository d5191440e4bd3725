//! Welds positions within a tolerance.

use gltfpack_core::weld;
use gltfpack_document::{Attribute, Document, Geometry, Pin, Stream};

use crate::MeshOptions;
use crate::support::for_each_geometry;

/// Snaps nearby vertices to one position if skinning and morph targets deform them equally. This also closes seams. The
/// exact weld later merges the vertices whose other attributes are equal.
pub(crate) fn snap_positions(document: &mut Document, options: &MeshOptions) {
    let Some(tolerance) = options.weld_tolerance.filter(|tolerance| tolerance.is_finite() && *tolerance > 0.0) else {
        return;
    };
    let plan = |_: &Document, _, _, primitive: &gltfpack_document::Primitive| {
        (!primitive.meta.pinned(Pin::DATA)).then_some(())
    };
    for_each_geometry(document, plan, |geometry, ()| snap(geometry, tolerance));
}

fn snap(geometry: &mut Geometry, tolerance: f32) {
    let Some(positions) = geometry.positions().map(Stream::vectors::<3>) else { return };
    let deformation_streams: Vec<&Stream> = crate::analysis::placing_streams(geometry).skip(1).collect();
    let element =
        |stream: &'_ Stream, vertex: u32| vertex as usize * stream.stride()..(vertex as usize + 1) * stream.stride();
    let deform_equally = |a: u32, b: u32| {
        deformation_streams
            .iter()
            .all(|stream| stream.bytes()[element(stream, a)] == stream.bytes()[element(stream, b)])
    };
    let remap = weld::within(&positions, tolerance, deform_equally);
    if remap.is_identity() {
        return;
    }
    let kept = remap.apply_to_vertices(&positions);
    geometry.attributes.entry(Attribute::Position).and_modify(|stream| {
        stream.edit_values(|values| {
            values
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(remap.table())
                .for_each(|(position, &to)| *position = kept[to as usize]);
        });
    });
}
