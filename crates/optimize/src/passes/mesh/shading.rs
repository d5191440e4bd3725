//! Generating normals and tangents.

use glam::Vec3;
use gltfpack_core::{VertexStream, shading, weld};
use gltfpack_document::{AccessorType, Attribute, Document, Geometry, Mode, Pin, Primitive, Stream};
use rayon::prelude::*;

use super::attributes::Needs;
use crate::report::INVALID_KEPT;
use crate::support::for_each_geometry;
use crate::{Options, Report};

/// Normals come first, since tangents are made from them.
pub(crate) fn generate_shading(document: &mut Document, options: &Options, report: &mut Report) {
    let needs: Vec<Needs> = document.materials.iter().map(Needs::of).collect();
    if let Some(degrees) = options.mesh.crease_angle {
        let lacks_normals = |primitive: &&mut Primitive| {
            let is_lit =
                primitive.material.is_none() || primitive.materials().iter().any(|id| needs[id.index()].normals);
            is_open(primitive)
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
            primitive.materials().iter().find_map(|id| needs[id.index()].tangent_uvs).filter(|_| is_open(primitive))
        };
        for (place, _) in
            for_each_geometry(document, uv_set, add_tangents).into_iter().filter(|(_, done)| done.is_none())
        {
            let text = format_args!("{place} gets no tangents, since it lacks UVs or normals; -gn generates normals");
            report.notes.add("tangents-impossible", text);
        }
    }
    if needs.iter().any(|needs| needs.stored_tangents) {
        add_demanded_tangents(document, &needs, report);
    }
}

fn add_demanded_tangents(document: &mut Document, needs: &[Needs], report: &mut Report) {
    let uv_set = |_: &Document, _, _, primitive: &Primitive| {
        let demands =
            primitive.materials().into_iter().map(|id| &needs[id.index()]).find(|needs| needs.stored_tangents)?;
        let lacks = !primitive.geometry.attributes.contains_key(&Attribute::Tangent);
        lacks.then(|| demands.tangent_uvs.filter(|_| is_open(primitive)))
    };
    let add = |geometry: &mut Geometry, set: &Option<u32>| {
        let set = set.filter(|&set| geometry.attributes.contains_key(&Attribute::TexCoord(set)))?;
        // Viewers shade a primitive without normals flat, so flat ones do not change its look.
        if !geometry.attributes.contains_key(&Attribute::Normal) {
            add_normals(vec![geometry], 0.0);
        }
        add_tangents(geometry, &set)
    };
    for (place, done) in for_each_geometry(document, uv_set, add) {
        let (code, fate) = match done {
            Some(()) => ("tangents-missing", "generated"),
            None => (INVALID_KEPT, "they can be made only for triangles with UVs"),
        };
        report.warnings.add(code, format_args!("{place} lacks the tangents that its material demands; {fate}"));
    }
}

fn is_open(primitive: &Primitive) -> bool {
    let geometry = &primitive.geometry;
    geometry.mode == Mode::Triangles && geometry.positions().is_some() && !primitive.meta.pinned(Pin::DATA)
}

/// To all primitives of a mesh together, so that the borders between its materials do not show.
fn add_normals(mut geometries: Vec<&mut Geometry>, crease_angle: f32) {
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
        let own = start..start + geometry.index_list().len();
        let corners = split_vertices(geometry, VertexStream::new(&at_rest[own.clone()]));
        geometry.attributes.insert(Attribute::Normal, pick(AccessorType::Vec3, &at_rest[own.clone()], &corners));
        for (target, deltas) in geometry.targets.iter_mut().zip(&deltas) {
            target.insert(Attribute::Normal, pick(AccessorType::Vec3, &deltas[own.clone()], &corners));
        }
        start = own.end;
    }
}

fn add_tangents(geometry: &mut Geometry, uv_set: &u32) -> Option<()> {
    let positions = geometry.positions()?.vectors();
    let normals = geometry.attributes.get(&Attribute::Normal)?.vectors();
    let uvs = geometry.attributes.get(&Attribute::TexCoord(*uv_set))?.vectors();
    let mut tangents = shading::tangents(geometry.index_list(), &positions, &normals, &uvs);
    // A normal map's green points up the image, and `v` runs down it.
    tangents.iter_mut().for_each(|tangent| tangent[3] = -tangent[3]);
    let corners = split_vertices(geometry, VertexStream::new(&tangents));
    geometry.attributes.insert(Attribute::Tangent, pick(AccessorType::Vec4, &tangents, &corners));
    Some(())
}

/// Splits each vertex whose corners differ in `values`. Returns a corner of each new vertex.
fn split_vertices(geometry: &mut Geometry, values: VertexStream) -> Vec<u32> {
    let split = weld::exact(&[VertexStream::new(geometry.index_list()), values]);
    let sources = split.apply_to_vertices(geometry.index_list());
    let corners = Vec::from_iter(0..values.len() as u32);
    geometry.streams_mut().for_each(|(_, stream)| stream.select(&sources));
    geometry.indices.iter_mut().for_each(|stream| stream.set(Stream::from_indices(split.table().to_vec())));
    split.apply_to_vertices(&corners)
}

fn pick<const N: usize>(accessor_type: AccessorType, values: &[[f32; N]], corners: &[u32]) -> Stream {
    Stream::from_floats(accessor_type, &Vec::from_iter(corners.iter().flat_map(|&corner| values[corner as usize])))
}
