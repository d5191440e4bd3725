//! Gives geometries a new UV set, in which no triangle overlaps another.

use gltfpack_core::atlas::{self, Chart};
use gltfpack_core::{VertexStream, weld};
use gltfpack_document::{AccessorType, Attribute, Geometry, Stream};

use crate::passes::mesh::{gather, split_vertices};

/// Returns the least gutter of each chart, in texels. Packing leaves about twice as much.
pub(super) fn gutter(side: u32) -> f32 {
    (side as f32 / 1024.0).clamp(1.0, 4.0)
}

/// Returns the charts of a geometry, in the units of the world. A normal map needs `seams_at_creases`, since its texels
/// differ on the two sides of one.
pub(super) fn unwrap(geometry: &Geometry, world_scale: f64, seams_at_creases: bool) -> Vec<Chart> {
    let positions = geometry.attributes[&Attribute::Position].vectors::<3>();
    let normals = geometry.attributes.get(&Attribute::Normal).filter(|_| seams_at_creases);
    let points = weld::leaders_by_position(&positions);
    let welded =
        weld::exact(&Vec::from_iter([VertexStream::new(&points)].into_iter().chain(normals.map(Stream::view))));
    let mut indices = geometry.index_list().to_vec();
    welded.apply_to_indices(&mut indices);
    let mut charts = atlas::unwrap(&indices, &welded.apply_to_vertices(&positions));
    charts.iter_mut().for_each(|chart| chart.scale(world_scale as f32));
    charts
}

/// Packs the charts of some geometries, each of which comes with the UV set to write. Returns for each page the parts
/// of the geometries on it, with their indices.
pub(super) fn arrange<'a>(
    geometries: impl Iterator<Item = (&'a Geometry, u32)>,
    charts: Vec<Vec<Chart>>,
    side: u32,
) -> Vec<Vec<(usize, Geometry)>> {
    let counts = Vec::from_iter(charts.iter().map(Vec::len));
    let mut charts = Vec::from_iter(charts.into_iter().flatten());
    let mut pages = vec![Vec::new(); atlas::arrange(&mut charts, side, gutter(side))];
    let mut remaining = &charts[..];
    for (index, ((geometry, uv_set), count)) in geometries.zip(counts).enumerate() {
        let own = remaining.split_off(..count).unwrap_or_default();
        let mut triangles = Vec::from_iter(own.iter().flat_map(|chart| {
            chart.triangles.iter().zip(&chart.uvs).map(|(&triangle, &uvs)| (chart.page, triangle, uvs))
        }));
        // The order of blended triangles shows.
        triangles.sort_unstable_by_key(|&(page, triangle, _)| (page, triangle));
        for on_page in triangles.chunk_by(|a, b| a.0 == b.0) {
            let indices = on_page
                .iter()
                .flat_map(|&(_, triangle, _)| geometry.index_list().as_chunks::<3>().0[triangle as usize]);
            let uvs = Vec::from_iter(on_page.iter().flat_map(|&(.., uvs)| uvs));
            let mut part = Geometry { indices: Some(Stream::from_indices(indices.collect())), ..geometry.clone() };
            let corners = split_vertices(&mut part, VertexStream::new(&uvs));
            part.attributes.insert(Attribute::TexCoord(uv_set), gather(AccessorType::Vec2, &uvs, &corners));
            pages[on_page[0].0].push((index, part));
        }
    }
    pages.retain(|page| !page.is_empty());
    pages
}
