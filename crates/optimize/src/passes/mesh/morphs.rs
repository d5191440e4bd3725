//! Reduces the size of morph targets.

use gltfpack_document::{Attribute, Document, Filter, Geometry, Pin, Primitive, Stream};

use crate::support::for_each_geometry;
use crate::{Level, Limitation, Options};

/// A sparse accessor adds about this many bytes of JSON.
const SPARSE_JSON_BYTES: usize = 120;
/// The vertex codec compresses a run of zeros by this factor.
const ZERO_COMPRESSION_FACTOR: usize = 64;

/// Drops the normal and tangent deltas that are zero in all morph targets, and stores deltas in sparse accessors where
/// that is smaller.
pub(crate) fn shrink_morph_targets(document: &mut Document, options: &Options) {
    let plan = |_: &Document, _, _, primitive: &Primitive| {
        // Unquantized files go to importers that merge the primitives of a mesh, which need the same attributes in
        // each.
        let keeps_attributes =
            !options.allows_integer_attributes() || options.keep.attributes || primitive.meta.pinned(Pin::ATTRIBUTES);
        (!primitive.geometry.targets.is_empty()).then_some(keeps_attributes)
    };
    let is_compressed = options.compression.level != Level::Off;
    for_each_geometry(document, plan, |geometry, &keeps_attributes| {
        if !keeps_attributes {
            [Attribute::Normal, Attribute::Tangent].iter().for_each(|attribute| drop_if_all_zero(geometry, attribute));
        }
        for stream in geometry.targets.iter_mut().flat_map(|target| target.values_mut()) {
            clear_negative_zeros(stream);
            stream.sparse =
                !options.viewers.have(Limitation::SparseAccessors) && is_smaller_sparse(stream, is_compressed);
        }
    });
}

/// Replaces -0 with 0. Exporters that mirror an axis write -0 for no change, which a sparse accessor would have to
/// store.
fn clear_negative_zeros(stream: &mut Stream) {
    let is_plain = stream.format().is_float() && stream.filter() == Filter::None;
    if is_plain && stream.values().iter().any(|delta| delta.to_bits() == (-0f32).to_bits()) {
        stream.edit_values(|deltas| deltas.iter_mut().for_each(|delta| *delta += 0.0));
    }
}

fn drop_if_all_zero(geometry: &mut Geometry, attribute: &Attribute) {
    let can_drop = |target: &gltfpack_document::Attributes| {
        target.get(attribute).is_none_or(|stream| target.len() > 1 && stream.values().iter().all(|&delta| delta == 0.0))
    };
    if geometry.targets.iter().all(can_drop) {
        geometry.targets.iter_mut().for_each(|target| _ = target.remove(attribute));
    }
}

fn is_smaller_sparse(stream: &Stream, is_compressed: bool) -> bool {
    let format = stream.format();
    let count = stream.count();
    let values = stream.values();
    let nonzero = values
        .chunks_exact(format.accessor_type.width())
        .filter(|delta| delta.iter().any(|&value| value != 0.0))
        .count();
    match is_compressed {
        // All-zero targets share one dense array, which old loaders read more reliably.
        _ if nonzero == 0 => false,
        // Sparse values cannot use a meshopt filter. A compressed sparse index takes about one byte.
        true => {
            stream.filter() == Filter::None
                && SPARSE_JSON_BYTES + nonzero < (count - nonzero) * format.padded_size() / ZERO_COMPRESSION_FACTOR
        }
        false => {
            SPARSE_JSON_BYTES + nonzero * (format.size() + if count > u16::MAX.into() { 4 } else { 2 })
                < count * format.padded_size()
        }
    }
}
