//! Turning a remeshed surface into a primitive that is lit and animated like its source.

use std::collections::BTreeSet;

use glam::{DVec4, Vec4};
use gltfpack_core::remesh::Remeshed;
use gltfpack_core::{VertexStream, shading, weld};
use gltfpack_document::{AccessorType, Attribute, Attributes, Component, Format, Geometry, Material, Stream};
use serde_json::json;

use super::source::Source;
use crate::analysis::{FloatStream, SurfacePoint};

/// The angle is in radians. It keeps the corners of a box sharp, and smooths the steps that voxels leave on a curve.
const CREASE_ANGLE: f32 = 1.2;
const SMOOTHING: u32 = 1;

/// Returns the remeshed positions, with the skin and the morph targets of the source.
pub(super) fn geometry(remeshed: &Remeshed, source: &Source) -> Geometry {
    let points: Vec<SurfacePoint> = remeshed.sources.iter().map(|&place| source.locate(place)).collect();
    // A value is zero where the source primitive lacks the stream.
    let transfer = |find: &dyn Fn(&Geometry) -> Option<&Stream>,
                    interpolate: fn(&FloatStream, &SurfacePoint) -> Vec4|
     -> Vec<Vec4> {
        let values: Vec<Option<FloatStream>> =
            source.surface.parts.iter().map(|part| find(part.geometry).map(FloatStream::of)).collect();
        points
            .iter()
            .map(|point| values[point.part].as_ref().map_or(Vec4::ZERO, |values| interpolate(values, point)))
            .collect()
    };
    let vec3_stream = |values: Vec<Vec4>| {
        Stream::from_floats(
            AccessorType::Vec3,
            &Vec::from_iter(values.iter().flat_map(|value| value.truncate().to_array())),
        )
    };

    let mut attributes = Attributes::from([(
        Attribute::Position,
        Stream::from_floats(AccessorType::Vec3, remeshed.positions.as_flattened()),
    )]);
    let names = source.surface.parts.iter().flat_map(|part| part.geometry.attributes.keys());
    for attribute in
        BTreeSet::from_iter(names.filter(|name| matches!(name, Attribute::Joints(_) | Attribute::Weights(_))))
    {
        let values = transfer(&|geometry| geometry.attributes.get(attribute), |values, point| values.nearest(point));
        let values = values.iter().map(Vec4::to_array);
        let stream = match attribute {
            Attribute::Joints(_) => {
                let joints: Vec<[u16; 4]> = values.map(|joints| joints.map(|joint| joint as u16)).collect();
                Stream::from_slice(Format::plain(Component::U16, AccessorType::Vec4), &joints)
            }
            _ => Stream::from_floats(AccessorType::Vec4, &Vec::from_iter(values.flatten())),
        };
        attributes.insert(attribute.clone(), stream);
    }
    let target = |index: usize| {
        let deltas = transfer(&|geometry| geometry.targets.get(index)?.get(&Attribute::Position), |values, point| {
            values.blend(point)
        });
        Attributes::from([(Attribute::Position, vec3_stream(deltas))])
    };
    let targets = (0..source.surface.parts.iter().map(|part| part.geometry.targets.len()).max().unwrap_or(0))
        .map(target)
        .collect();
    let mut geometry = Geometry { attributes, targets, can_rotate_triangles: true, ..Geometry::default() };
    geometry.indices = Some(Stream::from_indices(remeshed.indices.clone()));
    geometry
}

/// Returns the geometry with vertex colours, and with normals unless it is unlit.
pub(super) fn painted_geometry(remeshed: &Remeshed, source: &Source) -> Geometry {
    let mut geometry = geometry(remeshed, source);
    let colors = Vec::from_iter(remeshed.colors.iter().flat_map(|color| &color[..3]).copied());
    geometry.attributes.insert(Attribute::Color(0), Stream::from_floats(AccessorType::Vec3, &colors));
    if !is_unlit(source) {
        add_normals(&mut geometry, remeshed);
    }
    geometry
}

/// Generates normals, and splits the vertices along creases.
fn add_normals(geometry: &mut Geometry, remeshed: &Remeshed) {
    let normals = shading::normals(&remeshed.indices, &remeshed.positions, CREASE_ANGLE, SMOOTHING);
    let corners = weld::exact(&[VertexStream::new(&remeshed.indices), VertexStream::new(&normals)]);
    let vertices = corners.apply_to_vertices(&remeshed.indices);
    geometry.streams_mut().for_each(|(_, stream)| stream.select(&vertices));
    let normals = Stream::from_floats(AccessorType::Vec3, corners.apply_to_vertices(&normals).as_flattened());
    geometry.attributes.insert(Attribute::Normal, normals);
    geometry.indices = Some(Stream::from_indices(corners.table().to_vec()));
}

fn is_unlit(source: &Source) -> bool {
    source.materials.iter().all(|material| material.is_unlit)
}

/// Returns a white material with the mean roughness and metalness of the visible surface. Both are rounded to tenths,
/// so that meshes can share the material.
pub(super) fn material(remeshed: &Remeshed, source: &Source) -> Material {
    let mut material = Material::default();
    if is_unlit(source) {
        material.meta.extensions.insert("KHR_materials_unlit".to_owned(), json!({}));
        return material;
    }
    let sample_factors = |point: SurfacePoint| {
        point.sample(&source.materials[point.part].metallic_roughness).max(Vec4::ZERO).min(Vec4::ONE).as_dvec4()
    };
    let sum: DVec4 = remeshed.sources.iter().map(|&place| sample_factors(source.locate(place))).sum();
    let mean = (sum * 10.0 / remeshed.sources.len() as f64).round() / 10.0;
    material
        .fields
        .insert("pbrMetallicRoughness".to_owned(), json!({ "metallicFactor": mean.z, "roughnessFactor": mean.y }));
    material
}
