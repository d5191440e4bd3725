//! Builds the primitives of a mesh or a point cloud: one for each texture, and one for the edges.

use std::collections::BTreeMap;

use gltfpack_document::{
    Attribute, Attributes, Document, Geometry, Limits, Meta, Mode, Primitive, Resolver, Result, Stream, Warnings,
};

use super::faces::{Topology, Triangles};
use super::header::{Element, Header};
use super::table::Body;
use super::vertices::Vertices;
use crate::geometry::colors::{self, gather_colors};
use crate::geometry::{Welded, Welder, add_root, gather};
use crate::material::{Alpha, Images, Map, Surface};

/// A part is a geometry without its colours, which may become a custom attribute if it has a texture.
struct Part {
    geometry: Geometry,
    colors: Option<Stream>,
    texture: Option<usize>,
}

pub(super) fn read(
    header: &Header,
    body: &Body,
    element: &Element,
    resolver: &dyn Resolver,
    limits: &Limits,
    warnings: &mut Warnings,
) -> Result<Document> {
    let Vertices { attributes, origin, colors } = Vertices::read(body, element, warnings)?;
    let colors = Some(colors).filter(|colors| !colors.is_empty()).map(|colors| gather_colors(&colors, |&color| color));
    let topology = Topology { header, body, positions: &attributes[&Attribute::Position].vectors(), limits };
    let (triangles, lines) = (topology.triangles(warnings)?, topology.lines(warnings)?);

    let whole = |mode, indices: Option<Vec<u32>>| {
        let geometry = Geometry {
            mode,
            attributes: attributes.clone(),
            indices: indices.map(Stream::from_indices),
            ..Geometry::default()
        };
        Part { geometry, colors: colors.clone(), texture: Some(0) }
    };
    let mut parts = match triangles {
        Triangles { ref indices, .. } if indices.is_empty() => {
            Vec::from_iter(lines.is_empty().then(|| whole(Mode::Points, None)))
        }
        Triangles { indices, uvs, colors, textures, .. }
            if uvs.is_empty() && colors.is_empty() && textures.is_empty() =>
        {
            vec![whole(Mode::Triangles, Some(indices))]
        }
        _ => split(&triangles, &attributes, colors.as_ref()),
    };
    parts.extend((!lines.is_empty()).then(|| whole(Mode::Lines, Some(lines))));

    let mut document = Document::default();
    let mut images = Images::new(resolver, *limits);
    let mut primitives = Vec::new();
    for Part { mut geometry, colors, texture } in parts {
        let mut surface = Surface::default();
        let texture = texture.filter(|_| geometry.attributes.contains_key(&Attribute::TexCoord(0)));
        if let Some((path, line)) = texture.and_then(|index| header.textures.get(index)) {
            surface.maps.base_color = Some(Map { is_optional: true, ..Map::new(path, format!("line {line}")) });
        } else if colors.as_ref().is_some_and(|colors| colors.format().accessor_type.width() == 4) {
            surface.alpha = Alpha::Blended;
        }
        let converted = surface.add_to(&mut document, "", &mut images, warnings)?;
        // MeshLab gives every vertex of a textured mesh the same colour.
        let colors = colors.filter(|colors| !converted.has_color_map || !is_uniform(colors));
        geometry.attributes.extend(colors.map(|stream| (colors::attribute(0, converted.has_color_map), stream)));
        primitives.push(Primitive { geometry, material: Some(converted.material), meta: Meta::default() });
    }
    add_root(&mut document, "", origin, primitives);
    Ok(document)
}

fn is_uniform(stream: &Stream) -> bool {
    stream.bytes()[stream.stride()..] == stream.bytes()[..stream.bytes().len() - stream.stride()]
}

/// Splits the triangles by texture, and their vertices wherever the UVs or the colours of the faces differ.
fn split(triangles: &Triangles, attributes: &Attributes, vertex_colors: Option<&Stream>) -> Vec<Part> {
    // Programs that store both kinds of colour show those of the vertices.
    let face_colors = if vertex_colors.is_some() { &[][..] } else { &triangles.colors };
    let mut welder = Welder::new(attributes[&Attribute::Position].count());
    // A corner is its vertex, and the bits of its UV and its colour.
    let mut by_texture: BTreeMap<i32, Welded<7>> = BTreeMap::new();
    for (number, triangle) in triangles.indices.as_chunks::<3>().0.iter().enumerate() {
        let welded = by_texture
            .entry(triangles.textures.get(number).copied().unwrap_or(0))
            .or_insert_with(|| welder.add_primitive());
        let [red, green, blue, alpha] = face_colors.get(number).map_or([0; 4], |color| color.map(f32::to_bits));
        for (corner, &vertex) in (3 * number..).zip(triangle) {
            let [u, v] = triangles.uvs.get(corner).map_or([0; 2], |uv| uv.map(f32::to_bits));
            welder.push(welded, [vertex, u, v, red, green, blue, alpha]);
        }
    }
    let part = |(texture, welded): (i32, Welded<7>)| {
        let (corners, indices) = welded.finish();
        let sources = Vec::from_iter(corners.iter().map(|corner| corner[0]));
        let (mut attributes, mut colors) = (attributes.clone(), vertex_colors.cloned());
        attributes.values_mut().chain(&mut colors).for_each(|stream| stream.select(&sources));
        if !triangles.uvs.is_empty() {
            attributes.insert(Attribute::TexCoord(0), gather(&corners, |&[_, u, v, ..]| [u, v].map(f32::from_bits)));
        }
        if !face_colors.is_empty() {
            colors = Some(gather_colors(&corners, |&[_, _, _, color @ ..]| color.map(f32::from_bits)));
        }
        let geometry = Geometry { attributes, indices: Some(Stream::from_indices(indices)), ..Geometry::default() };
        Part { geometry, colors, texture: texture.try_into().ok() }
    };
    by_texture.into_iter().map(part).collect()
}
