//! Repairs of vertex values. Only the vertices at fault change.

use glam::{DVec3, Vec3};
use gltfpack_document::{Attribute, Document, Geometry, Mode, Pin, Stream};
use rayon::prelude::*;

use crate::Report;
use crate::mesh::Influences;
use crate::support::for_each_geometry;

/// How far from 1 a length may be. The validator allows a little more.
const FLOAT_LENGTH_TOLERANCE: f32 = 0.005;
const INTEGER_LENGTH_TOLERANCE: f32 = 0.02;
/// Less than one step of an 8-bit weight.
const WEIGHT_SUM_TOLERANCE: f32 = 0.002;

/// The code of a warning, and what it says about a primitive.
type Flaw = (&'static str, &'static str);
/// Returns whether anything was wrong.
type Repair = fn(&mut Geometry) -> bool;

const NOT_FINITE: Flaw = ("not-finite", "NaN or infinite values were replaced by those of their neighbours");
const NORMALS: Flaw = ("normal-length", "normals that were not of unit length were repaired");
const TANGENTS: Flaw = ("tangent-length", "tangents that were not of unit length were repaired");
const UNPAIRED: Flaw = ("weights-unpaired", "joints without weights, or weights without joints, were dropped");
const WEIGHTS: Flaw = ("weights-sum", "skin weights that did not sum to one were normalized");

pub(crate) fn vertices(document: &mut Document, report: &mut Report) {
    let repair = |geometry: &mut Geometry, (): &()| {
        let repairs: [(Flaw, Repair); 5] = [
            (NOT_FINITE, replace_non_finite),
            (NORMALS, normals),
            (TANGENTS, tangents),
            (UNPAIRED, unpaired),
            (WEIGHTS, weights),
        ];
        repairs.into_iter().filter(|(_, repair)| repair(geometry)).map(|(flaw, _)| flaw).collect::<Vec<Flaw>>()
    };
    let outcomes =
        for_each_geometry(document, |_, _, _, primitive| (!primitive.meta.pinned(Pin::VALUES)).then_some(()), repair);
    for (place, flaws) in outcomes {
        flaws.into_iter().for_each(|(code, text)| report.warnings.add(code, format_args!("{place}: {text}")));
    }
}

fn triangles(geometry: &Geometry) -> &[[u32; 3]] {
    geometry
        .indices
        .as_ref()
        .filter(|_| geometry.mode == Mode::Triangles)
        .map_or(&[], |list| list.indices().as_chunks().0)
}

fn replace_non_finite(geometry: &mut Geometry) -> bool {
    // Custom attributes mean what their application says, and that may include NaN.
    let is_broken = |attribute: &Attribute, stream: &Stream| {
        !matches!(attribute, Attribute::Custom(_)) && crate::mesh::has_non_finite(stream)
    };
    if !geometry.streams().any(|(attribute, stream)| is_broken(attribute, stream)) {
        return false;
    }
    let triangles = triangles(geometry).to_vec();
    let base_streams = geometry.attributes.len();
    for (index, (attribute, stream)) in geometry.streams_mut().enumerate() {
        if is_broken(attribute, stream) {
            // Zero is no change for a morph delta, and the repairs that follow derive directions and weights from it.
            let blends = index < base_streams && matches!(attribute, Attribute::TexCoord(_) | Attribute::Color(_));
            let width = stream.format().shape.width();
            stream.edit_values(|values| fill_holes(values, width, if blends { &triangles } else { &[] }, blends));
        }
    }
    true
}

/// Gives each component that is not finite the mean of its neighbours in `triangles`. One that has none gets any
/// sound value of its lane if `borrows`, which keeps the range of the stream, and otherwise zero.
fn fill_holes(values: &mut [f32], width: usize, triangles: &[[u32; 3]], borrows: bool) {
    let mut sums = vec![(0.0, 0); values.len()];
    for (triangle, lane) in triangles.iter().flat_map(|triangle| (0..width).map(move |lane| (triangle, lane))) {
        let slots = triangle.map(|vertex| vertex as usize * width + lane);
        for value in slots.map(|slot| values[slot]).into_iter().filter(|value| value.is_finite()) {
            slots.into_iter().for_each(|slot| sums[slot] = (sums[slot].0 + f64::from(value), sums[slot].1 + 1));
        }
    }
    let sound = |lane: usize| values[lane..].iter().step_by(width).copied().find(|value| borrows && value.is_finite());
    let fallbacks: Vec<f32> = (0..width).map(|lane| sound(lane).unwrap_or(0.0)).collect();
    for (slot, (value, (sum, count))) in
        values.iter_mut().zip(sums).enumerate().filter(|(_, (value, _))| !value.is_finite())
    {
        *value = if count > 0 { (sum / f64::from(count)) as f32 } else { fallbacks[slot % width] };
    }
}

/// A test for the length of the vectors in `stream`.
fn is_unit(stream: &Stream) -> impl Fn(&[f32]) -> bool + use<> {
    let tolerance = if stream.format().is_float() { FLOAT_LENGTH_TOLERANCE } else { INTEGER_LENGTH_TOLERANCE };
    move |vector| (Vec3::from_slice(vector).length_squared() - 1.0).abs() <= 2.0 * tolerance
}

fn direction(vector: &[f32]) -> Option<DVec3> {
    Vec3::from_slice(vector).as_dvec3().try_normalize()
}

fn normals(geometry: &mut Geometry) -> bool {
    let Some(stream) = geometry.attributes.get(&Attribute::Normal) else { return false };
    let is_unit = is_unit(stream);
    if stream.vectors::<3>().par_chunks(1 << 16).all(|run| run.iter().all(|normal| is_unit(normal))) {
        return false;
    }
    let surface = surface_normals(geometry);
    let Some(stream) = geometry.attributes.get_mut(&Attribute::Normal) else { return false };
    stream.edit_values(|values| {
        for (normal, surface) in values.chunks_exact_mut(3).zip(surface).filter(|(normal, _)| !is_unit(normal)) {
            direction(normal).or(surface.try_normalize()).unwrap_or(DVec3::Z).as_vec3().write_to_slice(normal);
        }
    });
    true
}

/// The sum of the triangles around each vertex, weighted by their areas.
fn surface_normals(geometry: &Geometry) -> Vec<DVec3> {
    let mut sums = vec![DVec3::ZERO; geometry.vertex_count()];
    if let Some(positions) = geometry.positions().map(Stream::vectors::<3>) {
        for triangle in triangles(geometry) {
            let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]).as_dvec3());
            triangle.iter().for_each(|&vertex| sums[vertex as usize] += (b - a).cross(c - a));
        }
    }
    sums
}

fn tangents(geometry: &mut Geometry) -> bool {
    let normals = geometry.attributes.get(&Attribute::Normal).cloned();
    let Some(stream) = geometry.attributes.get_mut(&Attribute::Tangent) else { return false };
    let is_unit = is_unit(stream);
    let is_sound = |tangent: &[f32]| is_unit(tangent) && tangent[3].abs() == 1.0;
    if stream.values().chunks_exact(4).all(is_sound) {
        return false;
    }
    let normals = normals.as_ref().map(Stream::vectors::<3>);
    stream.edit_values(|values| {
        for (vertex, tangent) in values.chunks_exact_mut(4).enumerate().filter(|(_, tangent)| !is_sound(tangent)) {
            let normal = normals.as_ref().and_then(|normals| direction(&normals[vertex])).unwrap_or(DVec3::Z);
            let repaired = direction(tangent).unwrap_or(normal.any_orthonormal_vector()).as_vec3();
            repaired.extend(if tangent[3] < 0.0 { -1.0 } else { 1.0 }).write_to_slice(tangent);
        }
    });
    true
}

fn unpaired(geometry: &mut Geometry) -> bool {
    let has = |attribute: Attribute| geometry.attributes.contains_key(&attribute);
    let pairs = (0..).take_while(|&set| has(Attribute::Joints(set)) && has(Attribute::Weights(set))).count() as u32;
    let before = geometry.attributes.len();
    geometry
        .attributes
        .retain(|name, _| !matches!(*name, Attribute::Joints(set) | Attribute::Weights(set) if set >= pairs));
    geometry.attributes.len() < before
}

fn weights(geometry: &mut Geometry) -> bool {
    let Some(mut influences) = Influences::read(geometry) else { return false };
    let is_sound = |vertex: &[(u16, f32)]| {
        let sum: f32 = vertex.iter().map(|(_, weight)| weight).sum();
        (sum - 1.0).abs() <= WEIGHT_SUM_TOLERANCE && vertex.iter().all(|(_, weight)| *weight >= 0.0)
    };
    if influences.vertices().all(is_sound) {
        return false;
    }
    // Only joints that have weight somewhere are known to exist.
    let last_joint = influences.last_joint();
    for vertex in influences.vertices_mut() {
        let sum: f64 = vertex.iter().map(|(_, weight)| f64::from(weight.max(0.0))).sum();
        vertex
            .iter_mut()
            .for_each(|(_, weight)| *weight = if *weight > 0.0 { (f64::from(*weight) / sum) as f32 } else { 0.0 });
        if sum == 0.0 {
            vertex[0] = (if vertex[0].0 <= last_joint { vertex[0].0 } else { 0 }, 1.0);
        }
    }
    influences.write_floats(geometry);
    true
}
