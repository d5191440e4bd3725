//! What `GPRS_extra_indices` and `GPRS_opacity_maps` hold for a primitive.

use gltfpack_core::micromap::{MAX_LEVEL, Map, Micromaps};
use serde_json::Value;

use crate::{Bytes, Stream};

/// The lists of `GPRS_extra_indices`. See [`Stream::from_indices`]. All are in range and of the right length.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ExtraIndices {
    pub shadow: Option<Stream>,
    pub adjacency: Option<Stream>,
    pub tessellation: Option<Stream>,
    /// The indices, and the table of vertices that they index.
    pub provoking: Option<[Stream; 2]>,
}

impl ExtraIndices {
    pub fn lists(&self) -> impl Iterator<Item = &Stream> {
        [&self.shadow, &self.adjacency, &self.tessellation].into_iter().flatten().chain(self.provoking.iter().flatten())
    }
}

/// The views of `GPRS_opacity_maps`, as bytes for a GPU. Every offset and index in them is in range.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OpacityMaps {
    pub(crate) data: Bytes,
    pub(crate) maps: Bytes,
    pub(crate) indices: Bytes,
    pub(crate) extras: Option<Box<Value>>,
}

impl OpacityMaps {
    /// Shares the maps of several primitives, which have so many triangles each.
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

    /// The `extras` of the extension, which may hold the settings that it was built with.
    pub fn extras(&self) -> Option<&Value> {
        self.extras.as_deref()
    }

    /// The states, the records of the maps, and an index for each triangle. The first two may be empty.
    pub fn views(&self) -> [&Bytes; 3] {
        [&self.data, &self.maps, &self.indices]
    }

    /// A copy, for looking states up.
    pub fn to_micromaps(&self) -> Micromaps {
        let maps = bytemuck::pod_collect_to_vec(&self.maps);
        let indices = bytemuck::pod_collect_to_vec(&self.indices);
        Micromaps { data: self.data.to_vec(), maps, indices }
    }

    /// Whether each record names a format, a level and bytes that exist.
    pub(crate) fn has_sound_maps(&self) -> bool {
        let is_sound = |map: &Map| {
            let is_known = map.level <= MAX_LEVEL.into() && (1..=2).contains(&map.format);
            is_known && map.offset as usize <= self.data.len() && map.range().end <= self.data.len()
        };
        self.maps.is_empty() || bytemuck::try_cast_slice(&self.maps).is_ok_and(|maps| maps.iter().all(is_sound))
    }

    pub(crate) fn has_sound_indices(&self, triangle_count: usize) -> bool {
        let range = -4..(self.maps.len() / size_of::<Map>()) as i64;
        let is_sound =
            |all: &[i32]| all.len() == triangle_count && all.iter().all(|&index| range.contains(&index.into()));
        bytemuck::try_cast_slice(&self.indices).is_ok_and(is_sound)
    }
}
