//! From the model to `GPRS_extra_indices` and `GPRS_opacity_maps`.

use serde_json::json;

use super::Content;
use super::accessors::Accessors;
use crate::extensions::{EXTRA_INDICES, OPACITY_MAPS};
use crate::schema::{self, Codec};
use crate::{Bytes, Geometry, Meta, Stream};

pub(super) fn attach(geometry: &Geometry, primitive: &mut Meta, accessors: &mut Accessors) {
    if let Some(all) = &geometry.extra_indices {
        let mut add = |list: &Stream, bound: usize, codec| accessors.add_index_list(list, bound, codec);
        let count = geometry.vertex_count();
        let provoking = all.provoking.as_ref();
        // Only shadow triangles may be rotated.
        let json = schema::ExtraIndices {
            shadow: all.shadow.as_ref().map(|list| add(list, count, Codec::Triangles)),
            adjacency: all.adjacency.as_ref().map(|list| add(list, count, Codec::Indices)),
            tessellation: all.tessellation.as_ref().map(|list| add(list, count, Codec::Indices)),
            provoking: provoking.map(|[list, table]| add(list, table.count(), Codec::Indices)),
            reorder: provoking.map(|[_, table]| add(table, count, Codec::Indices)),
            ..Default::default()
        };
        primitive.extensions.insert(EXTRA_INDICES.to_owned(), json!(json));
    }
    if let Some(all) = &geometry.opacity_maps {
        let mut add = |size: usize, bytes: &Bytes| {
            accessors.views.add_records(Content::Other, "opacity maps", size, bytes).into()
        };
        let json = schema::OpacityMaps {
            data: (!all.maps.is_empty()).then(|| add(4, &all.data)),
            maps: (!all.maps.is_empty()).then(|| add(8, &all.maps)),
            indices: add(4, &all.indices),
            extras: all.extras.clone(),
            ..Default::default()
        };
        primitive.extensions.insert(OPACITY_MAPS.to_owned(), json!(json));
    }
}
