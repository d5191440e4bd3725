//! A shell as a primitive that is lit and moves like its source.

use std::collections::BTreeSet;

use glam::{DVec4, Vec4};
use gltfpack_core::remesh::Remeshed;
use gltfpack_core::{VertexStream, shading, weld};
use gltfpack_document::{AccessorType, Attribute, Attributes, Component, Format, Geometry, Material, Stream};
use serde_json::json;

use super::source::{Source, Spot, Values};

/// In radians. The corners of a box stay sharp, and the steps that voxels leave on a curve do not show.
const CREASE_ANGLE: f32 = 1.2;
const SMOOTHING: u32 = 1;

pub(super) fn geometry(shell: &Remeshed, source: &Source) -> Geometry {
    let spots: Vec<Spot> = shell.sources.iter().map(|&place| source.spot(place)).collect();
    // Zero where a part lacks the stream.
    let carry = |find: &dyn Fn(&Geometry) -> Option<&Stream>, pick: fn(&Values, &Spot) -> Vec4| -> Vec<Vec4> {
        let values: Vec<Option<Values>> = source.parts.iter().map(|part| find(part.geometry).map(Values::of)).collect();
        spots.iter().map(|spot| values[spot.part].as_ref().map_or(Vec4::ZERO, |values| pick(values, spot))).collect()
    };
    let triples = |values: Vec<Vec4>| {
        Stream::from_floats(
            AccessorType::Vec3,
            &Vec::from_iter(values.iter().flat_map(|value| value.truncate().to_array())),
        )
    };

    let mut attributes = Attributes::from([
        (Attribute::Position, Stream::from_floats(AccessorType::Vec3, shell.positions.as_flattened())),
        (Attribute::Color(0), triples(shell.colors.iter().map(|&color| color.into()).collect())),
    ]);
    let all = source.parts.iter().flat_map(|part| part.geometry.attributes.keys());
    for attribute in BTreeSet::from_iter(all.filter(|own| matches!(own, Attribute::Joints(_) | Attribute::Weights(_))))
    {
        let values = carry(&|geometry| geometry.attributes.get(attribute), |values, spot| values.nearest(spot));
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
    let target = |number: usize| {
        let offsets = carry(&|geometry| geometry.targets.get(number)?.get(&Attribute::Position), |values, spot| {
            values.blend(spot)
        });
        Attributes::from([(Attribute::Position, triples(offsets))])
    };
    let targets =
        (0..source.parts.iter().map(|part| part.geometry.targets.len()).max().unwrap_or(0)).map(target).collect();
    let mut geometry = Geometry { attributes, targets, free_corners: true, ..Geometry::default() };
    if is_unlit(source) {
        geometry.indices = Some(Stream::from_indices(shell.indices.clone()));
    } else {
        add_normals(&mut geometry, shell);
    }
    geometry
}

/// Splits the vertices on creases.
fn add_normals(geometry: &mut Geometry, shell: &Remeshed) {
    let normals = shading::normals(&shell.indices, &shell.positions, CREASE_ANGLE, SMOOTHING);
    let corners = weld::exact(&[VertexStream::new(&shell.indices), VertexStream::new(&normals)]);
    let vertices = corners.apply_to_vertices(&shell.indices);
    geometry.streams_mut().for_each(|(_, stream)| stream.select(&vertices));
    let normals = Stream::from_floats(AccessorType::Vec3, corners.apply_to_vertices(&normals).as_flattened());
    geometry.attributes.insert(Attribute::Normal, normals);
    geometry.indices = Some(Stream::from_indices(corners.table().to_vec()));
}

fn is_unlit(source: &Source) -> bool {
    source.parts.iter().all(|part| part.look.is_unlit)
}

/// White, with the mean roughness and metalness of what shows. They are rounded to tenths, so that meshes share it.
pub(super) fn material(shell: &Remeshed, source: &Source) -> Material {
    let mut material = Material::default();
    if is_unlit(source) {
        material.meta.extensions.insert("KHR_materials_unlit".to_owned(), json!({}));
        return material;
    }
    let finish = |spot: Spot| {
        source.sample(&source.parts[spot.part].look.finish, &spot).max(Vec4::ZERO).min(Vec4::ONE).as_dvec4()
    };
    let sum: DVec4 = shell.sources.iter().map(|&place| finish(source.spot(place))).sum();
    let mean = (sum * 10.0 / shell.sources.len() as f64).round() / 10.0;
    material
        .fields
        .insert("pbrMetallicRoughness".to_owned(), json!({ "metallicFactor": mean.z, "roughnessFactor": mean.y }));
    material
}
