//! Repairs vertex attributes. Only the invalid vertices change.

use foldhash::HashSet;
use glam::{DVec3, Vec3};
use gltfpack_document::{Attribute, Document, Geometry, Mode, Pin, Primitive, Stream, extensions};
use rayon::prelude::*;

use super::{INVALID_KEPT, colors, custom};
use crate::support::Influences;
use crate::support::for_each_geometry;
use crate::{Keep, Report};

/// The Khronos validator allows a unit vector's length to differ from 1 by this much.
const LENGTH_TOLERANCE: f32 = 0.0067;
/// A sum of weights that is off by less than this, which is under one 8-bit step, is repaired without a warning.
const WEIGHT_SUM_TOLERANCE: f32 = 0.002;
/// Each weight may add this much rounding error to a sum of floats.
const WEIGHT_ROUNDING: f32 = 2e-7;

/// The code of a warning, and its message about a primitive.
type Problem = (&'static str, &'static str);
/// A repair of one geometry, which returns whether it found anything to warn about.
type Repair = fn(&mut Geometry) -> bool;

const NOT_FINITE: Problem = ("not-finite", "NaN or infinite values were replaced by those of their neighbours");
const NORMALS: Problem = ("normal-length", "normals that were not of unit length were repaired");
const TANGENTS: Problem = ("tangent-length", "tangents that were not of unit length were repaired");
const UNPAIRED: Problem = ("weights-unpaired", "joints without weights, or weights without joints, were dropped");
const WEIGHTS: Problem = ("weights-sum", "skin weights that did not sum to one were normalized");
const JOINTS: Problem = ("joint-twice", "the weights of a joint that a vertex listed twice were summed");
const CUSTOM_INTEGERS: Problem = (
    "custom-integers",
    "32-bit integers of a custom attribute became floats; its _HIGH and _LOW attributes have their exact halves",
);
const CUSTOM_NOT_FINITE: Problem =
    ("custom-not-finite", "NaN or infinite values of a custom attribute were made finite");
const COLOR_RANGE_KEPT: Problem = (INVALID_KEPT, "glTF forbids its colours outside 0 to 1");
const CUSTOM_KEPT: Problem = (INVALID_KEPT, "glTF forbids the NaN or the 32-bit integers of a custom attribute");
/// The message ends with the flag or the extensions that are responsible.
const VALUES_KEPT: Problem = (INVALID_KEPT, "glTF forbids values that are preserved for");

/// Repairs the vertex attributes of all primitives.
///
/// Pinned values are repaired too, unless they may be intentional: either the user asked to keep all data, or the file
/// requires an unknown extension. Such values are only reported.
pub(crate) fn vertices(document: &mut Document, keep: &Keep, report: &mut Report) {
    let repair = |geometry: &mut Geometry| {
        let repairs: [(Problem, Repair); 6] = [
            (NOT_FINITE, replace_non_finite),
            (NORMALS, repair_normals),
            (TANGENTS, repair_tangents),
            (UNPAIRED, drop_unpaired_sets),
            (WEIGHTS, normalize_weights),
            (JOINTS, merge_repeated_joints),
        ];
        repairs.into_iter().filter(|(_, repair)| repair(geometry)).map(|(problem, _)| problem).collect::<Vec<Problem>>()
    };
    let examine = |geometry: &mut Geometry, &is_preserved: &bool| {
        let mut problems = match is_preserved {
            true => {
                let mut repaired = geometry.clone();
                repair(&mut repaired);
                Vec::from_iter((repaired != *geometry).then_some(VALUES_KEPT))
            }
            false => repair(geometry),
        };
        let keeps_invalid = is_preserved || keep.invalid;
        if keeps_invalid {
            problems.extend(custom::is_invalid(geometry).then_some(CUSTOM_KEPT));
        } else {
            problems.extend(custom::split_integers(geometry).then_some(CUSTOM_INTEGERS));
            problems.extend(custom::replace_non_finite(geometry).then_some(CUSTOM_NOT_FINITE));
        }
        let excess = colors::excess(geometry);
        let is_out_of_range = excess > if is_preserved { 0.0 } else { colors::TOLERANCE };
        if excess > 0.0 && !is_out_of_range {
            colors::clamp(geometry);
        }
        problems.extend((is_out_of_range && keeps_invalid).then_some(COLOR_RANGE_KEPT));
        (problems, is_out_of_range && !keeps_invalid)
    };
    let unknown =
        Vec::from_iter(document.required.iter().map(String::as_str).filter(|name| extensions::find(name).is_none()));
    let requires_unknown = !unknown.is_empty();
    let preserved_for = if keep.data { "--keep-data".to_owned() } else { unknown.join(" or ") };
    let is_preserved = |primitive: &Primitive| keep.data || requires_unknown && primitive.meta.pinned(Pin::VALUES);
    // Preserved primitives may share one vertex buffer, which is checked only once.
    let mut seen = HashSet::default();
    let plan = |_: &Document, _, _, primitive: &Primitive| {
        // An unknown extension fills these accessors, so the zeros that they read as are not invalid.
        if primitive.geometry.has_placeholders() && primitive.meta.pinned(Pin::VALUES) {
            return None;
        }
        let addresses = || Vec::from_iter(primitive.geometry.streams().map(|(_, stream)| stream.bytes().address()));
        Some(is_preserved(primitive)).filter(|&is_preserved| !is_preserved || seen.insert(addresses()))
    };
    let mut has_out_of_range_colors = false;
    for (owner, (problems, is_out_of_range)) in for_each_geometry(document, plan, examine) {
        for problem @ (code, text) in problems {
            match problem == VALUES_KEPT {
                true => report.warnings.add(code, format_args!("{owner}: {text} {preserved_for}")),
                false => report.warnings.add(code, format_args!("{owner}: {text}")),
            }
        }
        has_out_of_range_colors |= is_out_of_range;
    }
    if has_out_of_range_colors {
        colors::bring_into_range(document, |primitive| !is_preserved(primitive), report);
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
    // Custom attributes are repaired separately.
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
            // Zero means no change in a morph delta, and the later repairs replace zero directions and weights.
            let interpolates =
                index < base_streams && matches!(attribute, Attribute::TexCoord(_) | Attribute::Color(_));
            let width = stream.format().accessor_type.width();
            stream.edit_values(|values| {
                fill_non_finite(values, width, if interpolates { &triangles } else { &[] }, interpolates)
            });
        }
    }
    true
}

/// Replaces each non-finite component with the mean of its neighbours in `triangles`. One without finite neighbours
/// becomes zero or, if `keeps_range` is set, takes any finite value of the same component.
fn fill_non_finite(values: &mut [f32], width: usize, triangles: &[[u32; 3]], keeps_range: bool) {
    let mut sums = vec![(0.0, 0); values.len()];
    for (triangle, component) in
        triangles.iter().flat_map(|triangle| (0..width).map(move |component| (triangle, component)))
    {
        let slots = triangle.map(|vertex| vertex as usize * width + component);
        for value in slots.map(|slot| values[slot]).into_iter().filter(|value| value.is_finite()) {
            slots.into_iter().for_each(|slot| sums[slot] = (sums[slot].0 + f64::from(value), sums[slot].1 + 1));
        }
    }
    let any_finite = |component: usize| {
        values[component..].iter().step_by(width).copied().find(|value| keeps_range && value.is_finite())
    };
    let fallbacks: Vec<f32> = (0..width).map(|component| any_finite(component).unwrap_or(0.0)).collect();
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

fn repair_normals(geometry: &mut Geometry) -> bool {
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

/// Returns for each vertex the area-weighted sum of the normals of its triangles.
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

fn repair_tangents(geometry: &mut Geometry) -> bool {
    let normals = geometry.attributes.get(&Attribute::Normal).cloned();
    let Some(stream) = geometry.attributes.get_mut(&Attribute::Tangent) else { return false };
    let is_valid = |tangent: &[f32]| is_unit(tangent) && tangent[3].abs() == 1.0;
    if stream.values().chunks_exact(4).all(is_valid) {
        return false;
    }
    let normals = normals.as_ref().map(Stream::vectors::<3>);
    stream.edit_values(|values| {
        for (vertex, tangent) in values.chunks_exact_mut(4).enumerate().filter(|(_, tangent)| !is_valid(tangent)) {
            let normal = normals.as_ref().and_then(|normals| direction(&normals[vertex])).unwrap_or(DVec3::Z);
            let repaired = direction(tangent).unwrap_or(normal.any_orthonormal_vector()).as_vec3();
            repaired.extend(if tangent[3] < 0.0 { -1.0 } else { 1.0 }).write_to_slice(tangent);
        }
    });
    true
}

fn drop_unpaired_sets(geometry: &mut Geometry) -> bool {
    let has = |attribute: Attribute| geometry.attributes.contains_key(&attribute);
    let pairs = (0..).take_while(|&set| has(Attribute::Joints(set)) && has(Attribute::Weights(set))).count() as u32;
    let before = geometry.attributes.len();
    geometry
        .attributes
        .retain(|name, _| !matches!(*name, Attribute::Joints(set) | Attribute::Weights(set) if set >= pairs));
    geometry.attributes.len() < before
}

fn normalize_weights(geometry: &mut Geometry) -> bool {
    let Some(mut influences) = Influences::read(geometry) else { return false };
    let is_within = |vertex: &[(u16, f32)], tolerance: f32| {
        let (sum, count) = vertex
            .iter()
            .fold((0.0, 0.0), |(sum, count), &(_, weight)| (sum + weight, count + f32::from(weight > 0.0)));
        (sum - 1.0f32).abs() <= tolerance.max(WEIGHT_ROUNDING * count)
            && vertex.iter().all(|(_, weight)| *weight >= 0.0)
    };
    if influences.vertices().all(|vertex| is_within(vertex, 0.0)) {
        return false;
    }
    let needs_warning = !influences.vertices().all(|vertex| is_within(vertex, WEIGHT_SUM_TOLERANCE));
    // Only joints that have a weight somewhere are known to exist in the skin.
    let max_joint = influences.max_joint();
    for vertex in influences.vertices_mut() {
        let sum: f64 = vertex.iter().map(|(_, weight)| f64::from(weight.max(0.0))).sum();
        vertex
            .iter_mut()
            .for_each(|(_, weight)| *weight = if *weight > 0.0 { (f64::from(*weight) / sum) as f32 } else { 0.0 });
        if sum == 0.0 {
            vertex[0] = (if vertex[0].0 <= max_joint { vertex[0].0 } else { 0 }, 1.0);
        }
    }
    influences.write_floats(geometry);
    needs_warning
}

fn merge_repeated_joints(geometry: &mut Geometry) -> bool {
    let Some(mut influences) = Influences::read(geometry) else { return false };
    // This holds, for each joint, the last vertex that it influences and the slot in that vertex.
    let mut last_use = vec![(usize::MAX, 0); usize::from(influences.max_joint()) + 1];
    let mut had_repeats = false;
    for (index, vertex) in influences.vertices_mut().enumerate() {
        for slot in 0..vertex.len() {
            let (joint, weight) = vertex[slot];
            match last_use.get_mut(usize::from(joint)).filter(|_| weight > 0.0) {
                Some(&mut (user, first)) if user == index => {
                    vertex[first].1 += weight;
                    vertex[slot].1 = 0.0;
                    had_repeats = true;
                }
                Some(last) => *last = (index, slot),
                None => {}
            }
        }
    }
    if had_repeats {
        influences.write_floats(geometry);
    }
    had_repeats
}
