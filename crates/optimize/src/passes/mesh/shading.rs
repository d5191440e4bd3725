//! Generates normals and tangents.

use std::collections::BTreeSet;

use glam::Vec3;
use gltfpack_core::{VertexStream, shading, weld};
use gltfpack_document::{AccessorType, Attribute, Document, Geometry, Material, Mode, Pin, Primitive, Stream};
use rayon::prelude::*;

use super::attributes::AttributeUsage;
use crate::report::INVALID_KEPT;
use crate::support::for_each_geometry;
use crate::{Options, Report};

/// Generates the normals and tangents that the options or the materials require. Normals come first, since tangents are
/// computed from them.
pub(crate) fn generate_shading(document: &mut Document, options: &Options, report: &mut Report) {
    add_missing_tangent_spaces(document, report);
    let usage: Vec<AttributeUsage> = document.materials.iter().map(AttributeUsage::of).collect();
    if let Some(degrees) = options.mesh.crease_angle {
        let lacks_normals = |primitive: &&mut Primitive| {
            let is_lit =
                primitive.material.is_none() || primitive.materials().iter().any(|id| usage[id.index()].normals);
            can_generate(primitive)
                && !primitive.geometry.attributes.contains_key(&Attribute::Normal)
                && (is_lit || options.keep.attributes)
        };
        document.meshes.par_iter_mut().for_each(|mesh| {
            let lacking = mesh.primitives.iter_mut().filter(lacks_normals);
            add_normals(lacking.map(|primitive| &mut primitive.geometry).collect(), degrees.to_radians());
        });
    }
    if options.mesh.tangents {
        let uv_set = |_: &Document, _, _, primitive: &Primitive| {
            primitive
                .materials()
                .iter()
                .find_map(|id| usage[id.index()].tangent_uvs)
                .filter(|_| can_generate(primitive))
        };
        for (owner, _) in
            for_each_geometry(document, uv_set, add_tangents).into_iter().filter(|(_, done)| done.is_none())
        {
            let text = format_args!("{owner} gets no tangents, since it lacks UVs or normals; -gn generates normals");
            report.notes.add("tangents-impossible", text);
        }
    }
    if usage.iter().any(|usage| usage.stored_tangents) {
        add_required_tangents(document, &usage, report);
    }
}

/// A clearcoat's normal texture needs stored tangents or a base normal texture. Without the latter, three.js ignores stored
/// tangents and inverts the bumps. So the base gets the same texture, with a scale of zero. Returns whether it did.
pub(crate) fn add_flat_normal_texture(material: &mut Material) -> bool {
    let clearcoat = material.meta.extensions.get("KHR_materials_clearcoat");
    let info = clearcoat.and_then(|clearcoat| clearcoat.get("clearcoatNormalTexture")?.as_object());
    let Some(mut flat) = info.filter(|_| AttributeUsage::of(material).stored_tangents).cloned() else { return false };
    flat.insert("scale".to_owned(), 0.into());
    material.fields.insert("normalTexture".to_owned(), flat.into());
    true
}

fn add_missing_tangent_spaces(document: &mut Document, report: &mut Report) {
    let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let lacking = primitives.filter(|primitive| !primitive.geometry.attributes.contains_key(&Attribute::Tangent));
    for id in BTreeSet::from_iter(lacking.flat_map(Primitive::materials)) {
        if add_flat_normal_texture(&mut document.materials[id]) {
            let text = format_args!("{id} has no tangent space for its clearcoat; added a flat normal texture");
            report.warnings.add("tangents-missing", text);
        }
    }
}

fn add_required_tangents(document: &mut Document, usage: &[AttributeUsage], report: &mut Report) {
    let uv_set = |_: &Document, _, _, primitive: &Primitive| {
        let required =
            primitive.materials().into_iter().map(|id| &usage[id.index()]).find(|usage| usage.stored_tangents)?;
        let lacks = !primitive.geometry.attributes.contains_key(&Attribute::Tangent);
        lacks.then(|| required.tangent_uvs.filter(|_| can_generate(primitive)))
    };
    let add = |geometry: &mut Geometry, set: &Option<u32>| {
        let set = set.filter(|&set| geometry.attributes.contains_key(&Attribute::TexCoord(set)))?;
        // Viewers use flat shading for a primitive without normals, so flat normals do not change its appearance.
        if !geometry.attributes.contains_key(&Attribute::Normal) {
            add_normals(vec![geometry], 0.0);
        }
        add_tangents(geometry, &set)
    };
    for (owner, done) in for_each_geometry(document, uv_set, add) {
        let (code, outcome) = match done {
            Some(()) => ("tangents-missing", "generated"),
            None => (INVALID_KEPT, "they can be generated only for triangles with UVs"),
        };
        report.warnings.add(code, format_args!("{owner} lacks the tangents that its material requires; {outcome}"));
    }
}

fn can_generate(primitive: &Primitive) -> bool {
    let geometry = &primitive.geometry;
    geometry.mode == Mode::Triangles && geometry.positions().is_some() && !primitive.meta.pinned(Pin::DATA)
}

/// Generates normals across all primitives of a mesh at once, so that no seam shows between its materials.
pub(crate) fn add_normals(mut geometries: Vec<&mut Geometry>, crease_angle: f32) {
    let corner_normals = |target: Option<usize>| {
        let mut all_indices = Vec::new();
        let mut positions = Vec::new();
        for geometry in &geometries {
            let start = positions.len();
            all_indices.extend(geometry.index_list().iter().map(|index| index + start as u32));
            positions.extend(geometry.attributes[&Attribute::Position].vectors::<3>().iter());
            if let Some(deltas) = target.and_then(|target| geometry.targets.get(target)?.get(&Attribute::Position)) {
                let moved = positions[start..].iter_mut().zip(deltas.vectors::<3>().into_owned());
                moved.for_each(|(position, delta): (&mut [f32; 3], _)| {
                    *position = (Vec3::from(*position) + Vec3::from(delta)).into()
                });
            }
        }
        shading::normals(&all_indices, &positions, crease_angle, 0)
    };
    let at_rest = corner_normals(None);
    let deltas = |target: usize| {
        let delta = |(morphed, &rest): ([f32; 3], &[f32; 3])| (Vec3::from(morphed) - Vec3::from(rest)).to_array();
        corner_normals(Some(target)).into_iter().zip(&at_rest).map(delta).collect::<Vec<_>>()
    };
    let targets = geometries.iter().map(|geometry| geometry.targets.len()).max().unwrap_or(0);
    let deltas: Vec<Vec<[f32; 3]>> = (0..targets).map(deltas).collect();

    let mut start = 0;
    for geometry in &mut geometries {
        let range = start..start + geometry.index_list().len();
        let corners = split_vertices(geometry, VertexStream::new(&at_rest[range.clone()]));
        geometry.attributes.insert(Attribute::Normal, gather(AccessorType::Vec3, &at_rest[range.clone()], &corners));
        for (target, deltas) in geometry.targets.iter_mut().zip(&deltas) {
            target.insert(Attribute::Normal, gather(AccessorType::Vec3, &deltas[range.clone()], &corners));
        }
        start = range.end;
    }
}

/// Generates MikkTSpace tangents for a UV set. Returns `None` if the geometry lacks that set or normals.
pub(crate) fn add_tangents(geometry: &mut Geometry, uv_set: &u32) -> Option<()> {
    let positions = geometry.positions()?.vectors();
    let normals = geometry.attributes.get(&Attribute::Normal)?.vectors();
    let uvs = geometry.attributes.get(&Attribute::TexCoord(*uv_set))?.vectors();
    let mut tangents = shading::tangents(geometry.index_list(), &positions, &normals, &uvs);
    // In glTF the green channel of a normal texture points up the image, while `v` increases downwards.
    tangents.iter_mut().for_each(|tangent| tangent[3] = -tangent[3]);
    let corners = split_vertices(geometry, VertexStream::new(&tangents));
    geometry.attributes.insert(Attribute::Tangent, gather(AccessorType::Vec4, &tangents, &corners));
    Some(())
}

/// Splits each vertex whose corners differ in `values`, and returns one corner for each resulting vertex.
pub(crate) fn split_vertices(geometry: &mut Geometry, values: VertexStream) -> Vec<u32> {
    let split = weld::exact(&[VertexStream::new(geometry.index_list()), values]);
    let sources = split.apply_to_vertices(geometry.index_list());
    let corners = Vec::from_iter(0..values.len() as u32);
    geometry.streams_mut().for_each(|(_, stream)| stream.select(&sources));
    geometry.indices.iter_mut().for_each(|stream| stream.set(Stream::from_indices(split.table().to_vec())));
    split.apply_to_vertices(&corners)
}

/// Returns the `values` of some corners as a stream.
pub(crate) fn gather<const N: usize>(accessor_type: AccessorType, values: &[[f32; N]], corners: &[u32]) -> Stream {
    Stream::from_floats(accessor_type, &Vec::from_iter(corners.iter().flat_map(|&corner| values[corner as usize])))
}
