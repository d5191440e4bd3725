//! Repairs of vertex values. Only the vertices at fault change.

use foldhash::HashSet;
use glam::{DVec3, Vec3};
use gltfpack_document::{Attribute, Document, Geometry, Mode, Pin, Primitive, Stream, extensions};
use rayon::prelude::*;

use super::{INVALID_KEPT, colors, custom};
use crate::passes::mesh::Influences;
use crate::support::for_each_geometry;
use crate::{Keep, Report};

/// How far from 1 a length may be, which is what the validator allows.
const LENGTH_TOLERANCE: f32 = 0.0067;
/// Less than one step of an 8-bit weight. A smaller error is repaired without a word.
const WEIGHT_SUM_TOLERANCE: f32 = 0.002;
/// What adding floats costs, for each weight.
const WEIGHT_ROUNDING: f32 = 2e-7;

/// The code of a warning, and what it says about a primitive.
type Flaw = (&'static str, &'static str);
/// Returns whether anything was wrong.
type Repair = fn(&mut Geometry) -> bool;

const NOT_FINITE: Flaw = ("not-finite", "NaN or infinite values were replaced by those of their neighbours");
const NORMALS: Flaw = ("normal-length", "normals that were not of unit length were repaired");
const TANGENTS: Flaw = ("tangent-length", "tangents that were not of unit length were repaired");
const UNPAIRED: Flaw = ("weights-unpaired", "joints without weights, or weights without joints, were dropped");
const WEIGHTS: Flaw = ("weights-sum", "skin weights that did not sum to one were normalized");
const JOINTS: Flaw = ("joint-twice", "the weights of a joint that a vertex named twice were added");
const WIDE: Flaw = (
    "custom-integers",
    "32-bit integers of a custom attribute became floats; its _HIGH and _LOW attributes have their exact halves",
);
const CUSTOM_NOT_FINITE: Flaw = ("custom-not-finite", "NaN or infinite values of a custom attribute were made finite");
const BRIGHT: Flaw = (INVALID_KEPT, "glTF forbids its colours outside 0 to 1");
const CUSTOM: Flaw = (INVALID_KEPT, "glTF forbids the NaN or the 32-bit integers of a custom attribute");
const HELD: Flaw = (INVALID_KEPT, "glTF forbids values that --keep-data or a required unknown extension holds");

/// Values that are pinned are repaired all the same, unless they may be meant: the user has asked for every bit, or
/// no viewer reads the file without an extension that we do not know.
pub(crate) fn vertices(document: &mut Document, keep: &Keep, report: &mut Report) {
    let repair = |geometry: &mut Geometry| {
        let repairs: [(Flaw, Repair); 6] = [
            (NOT_FINITE, replace_non_finite),
            (NORMALS, normals),
            (TANGENTS, tangents),
            (UNPAIRED, unpaired),
            (WEIGHTS, weights),
            (JOINTS, repeated_joints),
        ];
        repairs.into_iter().filter(|(_, repair)| repair(geometry)).map(|(flaw, _)| flaw).collect::<Vec<Flaw>>()
    };
    let examine = |geometry: &mut Geometry, &is_held: &bool| {
        let mut flaws = match is_held {
            true => {
                let mut repaired = geometry.clone();
                repair(&mut repaired);
                Vec::from_iter((repaired != *geometry).then_some(HELD))
            }
            false => repair(geometry),
        };
        let keeps_invalid = is_held || keep.invalid;
        if keeps_invalid {
            flaws.extend(custom::is_invalid(geometry).then_some(CUSTOM));
        } else {
            flaws.extend(custom::split_integers(geometry).then_some(WIDE));
            flaws.extend(custom::replace_non_finite(geometry).then_some(CUSTOM_NOT_FINITE));
        }
        let excess = colors::excess(geometry);
        let is_bright = excess > if is_held { 0.0 } else { colors::TOLERANCE };
        if excess > 0.0 && !is_bright {
            colors::clamp(geometry);
        }
        flaws.extend((is_bright && keeps_invalid).then_some(BRIGHT));
        (flaws, is_bright && !keeps_invalid)
    };
    let is_foreign = document.required.iter().any(|name| extensions::find(name).is_none());
    let is_held = |primitive: &Primitive| keep.data || is_foreign && primitive.meta.pinned(Pin::VALUES);
    // Primitives that are held may share one vertex buffer, which is looked at once.
    let mut seen = HashSet::default();
    let plan = |_: &Document, _, _, primitive: &Primitive| {
        // An unknown extension fills these accessors, so the zeros that they read as are no flaw.
        if primitive.geometry.has_placeholders() && primitive.meta.pinned(Pin::VALUES) {
            return None;
        }
        let addresses = || Vec::from_iter(primitive.geometry.streams().map(|(_, stream)| stream.bytes().address()));
        Some(is_held(primitive)).filter(|&is_held| !is_held || seen.insert(addresses()))
    };
    let mut has_bright_colors = false;
    for (place, (flaws, is_bright)) in for_each_geometry(document, plan, examine) {
        flaws.into_iter().for_each(|(code, text)| report.warnings.add(code, format_args!("{place}: {text}")));
        has_bright_colors |= is_bright;
    }
    if has_bright_colors {
        colors::bring_into_range(document, |primitive| !is_held(primitive), report);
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
    // Custom attributes have a repair of their own.
    let is_broken = |attribute: &Attribute, stream: &Stream| {
        !matches!(attribute, Attribute::Custom(_)) && crate::passes::mesh::has_non_finite(stream)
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
            let width = stream.format().accessor_type.width();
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

fn is_unit(vector: &[f32]) -> bool {
    let allowed = (1.0 - LENGTH_TOLERANCE).powi(2)..=(1.0 + LENGTH_TOLERANCE).powi(2);
    allowed.contains(&Vec3::from_slice(vector).length_squared())
}

fn direction(vector: &[f32]) -> Option<DVec3> {
    Vec3::from_slice(vector).as_dvec3().try_normalize()
}

fn normals(geometry: &mut Geometry) -> bool {
    let Some(stream) = geometry.attributes.get(&Attribute::Normal) else { return false };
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
    let is_within = |vertex: &[(u16, f32)], tolerance: f32| {
        let (sum, count) =
            vertex.iter().fold((0.0, 0.0), |(sum, count), &(_, own)| (sum + own, count + f32::from(own > 0.0)));
        (sum - 1.0f32).abs() <= tolerance.max(WEIGHT_ROUNDING * count)
            && vertex.iter().all(|(_, weight)| *weight >= 0.0)
    };
    if influences.vertices().all(|vertex| is_within(vertex, 0.0)) {
        return false;
    }
    let is_notable = !influences.vertices().all(|vertex| is_within(vertex, WEIGHT_SUM_TOLERANCE));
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
    is_notable
}

fn repeated_joints(geometry: &mut Geometry) -> bool {
    let Some(mut influences) = Influences::read(geometry) else { return false };
    // For each joint, the last vertex that has weight on it, and the lane there.
    let mut last_use = vec![(usize::MAX, 0); usize::from(influences.last_joint()) + 1];
    let mut was_flawed = false;
    for (number, vertex) in influences.vertices_mut().enumerate() {
        for lane in 0..vertex.len() {
            let (joint, weight) = vertex[lane];
            match last_use.get_mut(usize::from(joint)).filter(|_| weight > 0.0) {
                Some(&mut (user, first)) if user == number => {
                    vertex[first].1 = vertex[first].1 + weight;
                    vertex[lane].1 = 0.0;
                    was_flawed = true;
                }
                Some(last) => *last = (number, lane),
                None => {}
            }
        }
    }
    if was_flawed {
        influences.write_floats(geometry);
    }
    was_flawed
}
