//! Storing no more of a morph target than what moves.

use gltfpack_document::{Attribute, Document, Filter, Geometry, Pin, Primitive, Stream};

use crate::support::for_each_geometry;
use crate::{Level, Options};

/// The JSON that makes an accessor sparse, in bytes.
const SPARSE_JSON: usize = 120;
/// The vertex codec stores a run of zeros in this share of its size.
const ZERO_RATIO: usize = 64;

/// Drops normals and tangents that no target changes, and stores a target sparse where that is smaller.
pub(crate) fn shrink_morph_targets(document: &mut Document, options: &Options) {
    let plan = |_: &Document, _, _, primitive: &Primitive| {
        // Unquantized files go to importers that join the primitives of a mesh, and then need the same deltas in each.
        let keeps_attributes =
            !options.quantization.enabled || options.keep.attributes || primitive.meta.pinned(Pin::ATTRIBUTES);
        (!primitive.geometry.targets.is_empty()).then_some(keeps_attributes)
    };
    let is_compressed = options.compression.level != Level::Off;
    for_each_geometry(document, plan, |geometry, &keeps_attributes| {
        if !keeps_attributes {
            [Attribute::Normal, Attribute::Tangent].iter().for_each(|attribute| drop_if_still(geometry, attribute));
        }
        for stream in geometry.targets.iter_mut().flat_map(|target| target.values_mut()) {
            clear_signs_of_zeros(stream);
            stream.sparse = is_smaller_sparse(stream, is_compressed);
        }
    });
}

/// Exporters that mirror an axis leave -0 for no change, which a sparse accessor would have to store.
fn clear_signs_of_zeros(stream: &mut Stream) {
    let is_plain = stream.format().is_float() && stream.filter() == Filter::None;
    if is_plain && stream.values().iter().any(|delta| delta.to_bits() == (-0f32).to_bits()) {
        stream.edit_values(|deltas| deltas.iter_mut().for_each(|delta| *delta += 0.0));
    }
}

fn drop_if_still(geometry: &mut Geometry, attribute: &Attribute) {
    let can_go = |target: &gltfpack_document::Attributes| {
        target.get(attribute).is_none_or(|stream| target.len() > 1 && stream.values().iter().all(|&delta| delta == 0.0))
    };
    if geometry.targets.iter().all(can_go) {
        geometry.targets.iter_mut().for_each(|target| _ = target.remove(attribute));
    }
}

fn is_smaller_sparse(stream: &Stream, is_compressed: bool) -> bool {
    let format = stream.format();
    let count = stream.count();
    let values = stream.values();
    let moving = values
        .chunks_exact(format.accessor_type.width())
        .filter(|delta| delta.iter().any(|&value| value != 0.0))
        .count();
    match is_compressed {
        // Targets without any change share one array of zeros, which old loaders read more reliably.
        _ if moving == 0 => false,
        // Sparse values cannot go through a filter. An index takes about a byte.
        true => {
            stream.filter() == Filter::None
                && SPARSE_JSON + moving < (count - moving) * format.padded_size() / ZERO_RATIO
        }
        false => {
            SPARSE_JSON + moving * (format.size() + if count > u16::MAX.into() { 4 } else { 2 })
                < count * format.padded_size()
        }
    }
}
