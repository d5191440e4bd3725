//! From `GPRS_extra_indices` and `GPRS_opacity_maps` to the model.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use super::accessors::Accessors;
use super::buffers::Views;
use super::{ensure, parse_extension};
use crate::extensions::{EXTRA_INDICES, OPACITY_MAPS};
use crate::schema::{self, Uint};
use crate::{Bytes, Document, ExtraIndices, Geometry, Mode, OpacityMaps, Owner, Result, Warnings, json};

/// Iterates over the accessors of a primitive's extra index buffers.
pub(super) fn accessors_of(primitive: &schema::Primitive) -> impl Iterator<Item = Uint> {
    let members = primitive.extensions.iter().filter_map(|all| all.get(EXTRA_INDICES)?.as_object()).flatten();
    members
        .filter(|(key, _)| *key != "extras")
        .filter_map(|(_, link)| json::as_index(link))
        .map(|index| Uint(index.into()))
}

/// Moves both extensions into the geometry, and returns the buffer views that the opacity maps used. Invalid data is
/// dropped with a warning, since it can be rebuilt.
pub(super) fn load(
    document: &mut Document,
    accessors: &Accessors,
    views: &Views,
    warnings: &mut Warnings,
) -> Vec<usize> {
    let mut reader = MapReader { views, arrays: HashMap::default(), taken: Vec::new() };
    for (id, mesh) in document.meshes.entries_mut() {
        let primitives = mesh.primitives.iter_mut().enumerate();
        for (index, primitive) in primitives.filter(|(_, primitive)| !primitive.meta.extensions.is_empty()) {
            let place = Owner::Primitive(id, index).to_string();
            let geometry = &mut primitive.geometry;
            let [lists, maps] =
                [EXTRA_INDICES, OPACITY_MAPS].map(|name| super::take_extension(&mut primitive.meta.extensions, name));
            match lists.map(|json| extra_indices(&json, geometry, accessors, &place)).transpose() {
                Ok(lists) => geometry.extra_indices = lists.map(Arc::new),
                Err(problem) => {
                    warnings.add("extra-indices-broken", format_args!("{problem}; its extra indices were dropped"))
                }
            }
            match maps.map(|json| reader.read(&json, geometry, &place)).transpose() {
                Ok(maps) => geometry.opacity_maps = maps.map(Arc::new),
                Err(problem) => {
                    warnings.add("opacity-maps-broken", format_args!("{problem}; its opacity maps were dropped"))
                }
            }
        }
    }
    reader.taken
}

fn extra_indices(json: &Value, geometry: &Geometry, accessors: &Accessors, place: &str) -> Result<ExtraIndices> {
    let json: schema::ExtraIndices = parse_extension(json, place)?;
    let vertices = geometry.vertex_count();
    let triangles = geometry.drawn_triangle_count();
    let list = |index: Option<Uint>, bound: usize, width: Option<usize>| {
        let Some(index) = index else { return Ok(None) };
        let list = accessors.indices(index, bound, place)?;
        let fits = width.is_none_or(|width| list.count() == triangles * width);
        ensure(fits, place, || "an index buffer of GPRS_extra_indices does not match the number of triangles")
            .map(|()| Some(list))
    };
    ensure(json.provoking.is_some() == json.reorder.is_some(), place, || "`provoking` and `reorder` need each other")?;
    let table = list(json.reorder, vertices, None)?;
    let provoking = list(json.provoking, table.as_ref().map_or(0, |table| table.count()), Some(3))?;
    Ok(ExtraIndices {
        shadow: list(json.shadow, vertices, Some(3))?,
        adjacency: list(json.adjacency, vertices, Some(6))?,
        tessellation: list(json.tessellation, vertices, Some(12))?,
        provoking: provoking.zip(table).map(Into::into),
    })
}

struct MapReader<'a> {
    views: &'a Views,
    /// Primitives share these maps, which have no indices yet. The key is their two buffer views.
    arrays: HashMap<[Option<Uint>; 2], OpacityMaps>,
    taken: Vec<usize>,
}

impl MapReader<'_> {
    fn read(&mut self, json: &Value, geometry: &Geometry, place: &str) -> Result<OpacityMaps> {
        let json: schema::OpacityMaps = parse_extension(json, place)?;
        let key = [json.data, json.maps];
        if !self.arrays.contains_key(&key) {
            let array = OpacityMaps {
                data: self.view(json.data, place)?,
                maps: self.view(json.maps, place)?,
                ..Default::default()
            };
            ensure(array.has_valid_maps(), place, || "a map has a level, a format or an offset that is out of range")?;
            self.arrays.insert(key, array);
        }
        let indices = self.view(Some(json.indices), place)?;
        let maps = OpacityMaps { indices, extras: json.extras, ..self.arrays[&key].clone() };
        let fits = geometry.mode == Mode::Triangles && maps.has_valid_indices(geometry.triangle_count());
        ensure(fits, place, || "GPRS_opacity_maps needs a triangle list, and a valid map index for each triangle")
            .map(|()| maps)
    }

    fn view(&mut self, index: Option<Uint>, place: &str) -> Result<Bytes> {
        let Some(index) = index else { return Ok(Bytes::default()) };
        self.views.read_whole(index, place).inspect(|_| self.taken.push(index.get()))
    }
}
