//! The data of `GPRS_extra_indices` and `GPRS_opacity_maps`.

use gltfpack_core::micromap::{MAX_LEVEL, Map, Micromaps};
use serde_json::Value;

use crate::{Bytes, Stream};

/// These are the index buffers of `GPRS_extra_indices`, as [`Stream::from_indices`] makes them. Their lengths and
/// values are valid for the primitive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ExtraIndices {
    /// This buffer draws the same triangles with fewer distinct vertices, for depth-only passes.
    pub shadow: Option<Stream>,
    /// This buffer has six indices for each triangle, for geometry shaders with adjacency.
    pub adjacency: Option<Stream>,
    /// This buffer has twelve indices for each triangle, for crack-free tessellation.
    pub tessellation: Option<Stream>,
    /// This pair is the provoking-vertex index buffer, and the table that maps its indices to vertices.
    pub provoking: Option<[Stream; 2]>,
}

impl ExtraIndices {
    /// Iterates over the index buffers that are present.
    pub fn lists(&self) -> impl Iterator<Item = &Stream> {
        [&self.shadow, &self.adjacency, &self.tessellation].into_iter().flatten().chain(self.provoking.iter().flatten())
    }
}

/// These are the buffer views of `GPRS_opacity_maps`, ready for a GPU. Every offset and index in them is in range.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OpacityMaps {
    pub(crate) data: Bytes,
    pub(crate) maps: Bytes,
    pub(crate) indices: Bytes,
    pub(crate) extras: Option<Box<Value>>,
}

impl OpacityMaps {
    /// Splits micromaps among primitives with the given triangle counts. The results share the map data.
    pub fn split(all: &Micromaps, triangle_counts: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let mut data = Bytes::zeroed(all.data.len().next_multiple_of(4));
        data.make_mut()[..all.data.len()].copy_from_slice(&all.data);
        let maps = Bytes::from(bytemuck::cast_slice(&all.maps));
        let mut rest = &all.indices[..];
        let part = |indices: &[i32]| Self {
            data: data.clone(),
            maps: maps.clone(),
            indices: bytemuck::cast_slice(indices).into(),
            extras: None,
        };
        triangle_counts.into_iter().filter_map(|count| rest.split_off(..count)).map(part).collect()
    }

    /// Sets the `extras` of the extension.
    pub fn with_extras(self, extras: Value) -> Self {
        Self { extras: Some(Box::new(extras)), ..self }
    }

    /// Returns the `extras` of the extension, which may record the settings that built the maps.
    pub fn extras(&self) -> Option<&Value> {
        self.extras.as_deref()
    }

    /// Returns the opacity states, the map records, and a map index for each triangle. The first two may be empty.
    pub fn views(&self) -> [&Bytes; 3] {
        [&self.data, &self.maps, &self.indices]
    }

    /// Copies the data into the type of `gltfpack-core`, which can look up opacity states.
    pub fn to_micromaps(&self) -> Micromaps {
        let maps = bytemuck::pod_collect_to_vec(&self.maps);
        let indices = bytemuck::pod_collect_to_vec(&self.indices);
        Micromaps { data: self.data.to_vec(), maps, indices }
    }

    /// Returns whether every map record has a valid format, level and byte range.
    pub(crate) fn has_valid_maps(&self) -> bool {
        let is_valid = |map: &Map| {
            let is_known = map.level <= MAX_LEVEL.into() && (1..=2).contains(&map.format);
            is_known && map.offset as usize <= self.data.len() && map.range().end <= self.data.len()
        };
        self.maps.is_empty() || bytemuck::try_cast_slice(&self.maps).is_ok_and(|maps| maps.iter().all(is_valid))
    }

    pub(crate) fn has_valid_indices(&self, triangle_count: usize) -> bool {
        let range = -4..(self.maps.len() / size_of::<Map>()) as i64;
        let is_valid =
            |all: &[i32]| all.len() == triangle_count && all.iter().all(|&index| range.contains(&index.into()));
        bytemuck::try_cast_slice(&self.indices).is_ok_and(is_valid)
    }
}
