//! Removes the triangles that cannot be seen from outside.

use glam::{DMat4, Vec3};
use gltfpack_core::weld;
use gltfpack_document::{Document, Mesh, Mode, Pin, Primitive};
use rayon::prelude::*;

use super::{MeshOverrides, order_vertices};
use crate::analysis::{Occluders, RigidBody, Surface, hemisphere, triangle_points};
use crate::support::deform::transform_point;
use crate::{Report, Statistics};

/// A triangle as large as a side of the bounding cube gets this many rays, about one for each pixel that it could fill.
const RAYS_PER_SIDE: f32 = 2e6;
/// Every triangle gets from the first to the second number of rays.
const RAYS: [usize; 2] = [48, 1 << 14];

/// Keeps a triangle if a ray from it escapes the rigid body of any of its copies, or if one from a neighbour does.
pub(crate) fn remove_hidden(document: &mut Document, overrides: &MeshOverrides, report: &mut Report) {
    // An application may draw a mesh that no node uses.
    let mut visible: Vec<Option<Vec<bool>>> = vec![None; document.meshes.len()];
    for body in RigidBody::all(document) {
        let occluders = (!body.deforms).then(|| body.occluders(document));
        for (id, matrix) in &body.copies {
            let mesh = &document.meshes[*id];
            let count = candidates(mesh).map(|primitive| primitive.geometry.triangle_count()).sum();
            let flags = visible[id.index()].get_or_insert_with(|| vec![false; count]);
            match occluders.as_ref().filter(|_| !overrides.of(mesh).is_exempt) {
                Some(occluders) => mark_visible(document, mesh, matrix, occluders, flags),
                None => flags.fill(true),
            }
        }
    }
    let before = Statistics::of(document).triangles;
    let meshes = document.meshes.par_iter_mut().zip(visible);
    meshes.for_each(|(mesh, flags)| flags.into_iter().for_each(|flags| keep_visible(mesh, &flags)));
    for node in document.nodes.iter_mut() {
        if node.mesh.take_if(|mesh| document.meshes[*mesh].primitives.is_empty()).is_some() {
            node.instances = None;
        }
    }
    let removed = before - Statistics::of(document).triangles;
    report.notes.add(
        "hidden-removed",
        format_args!("removed {removed} of {before} triangles, which cannot be seen from outside"),
    );
}

fn is_candidate(Primitive { geometry, meta, .. }: &Primitive) -> bool {
    geometry.mode == Mode::Triangles && geometry.positions().is_some() && !meta.pinned(Pin::DATA)
}

fn candidates(mesh: &Mesh) -> impl Iterator<Item = &Primitive> {
    mesh.primitives.iter().filter(|primitive| is_candidate(primitive))
}

fn mark_visible(document: &Document, mesh: &Mesh, matrix: &DMat4, occluders: &Occluders, flags: &mut [bool]) {
    let surface = Surface::of(candidates(mesh).map(|primitive| &primitive.geometry));
    let has_back =
        |primitive: &Primitive| primitive.materials().iter().any(|&id| document.materials[id].is_double_sided());
    let has_back = Vec::from_iter(candidates(mesh).map(has_back));
    let front = matrix.determinant().signum() as f32;
    flags.par_iter_mut().enumerate().filter(|(_, is_visible)| !**is_visible).for_each(|(triangle, is_visible)| {
        let triangle = triangle as u32;
        let [a, b, c] = surface.corners(triangle).map(|corner| transform_point(matrix, corner) / occluders.size);
        let cross = (b - a).cross(c - a) * front;
        let rays = ((cross.length() / 2.0 * RAYS_PER_SIDE) as usize).clamp(RAYS[0], RAYS[1]);
        let is_seen_from = |normal: Vec3| {
            hemisphere(normal, triangle).zip(triangle_points(triangle)).take(rays).any(|(direction, [u, v, w])| {
                occluders.show((a * u + b * v + c * w) * occluders.size, normal, direction, f32::INFINITY)
            })
        };
        *is_visible = cross.try_normalize().map_or(occluders.size == 0.0, |normal| {
            is_seen_from(normal) || has_back[surface.part_of(triangle)] && is_seen_from(-normal)
        });
    });
}

/// The neighbours of visible triangles stay too, since rays can miss a triangle that shows only a corner.
fn keep_visible(mesh: &mut Mesh, is_visible: &[bool]) {
    let surface = Surface::of(candidates(mesh).map(|primitive| &primitive.geometry));
    let leaders = weld::leaders_by_position(&surface.positions);
    let points = |triangle: u32| surface.vertices(triangle).map(|vertex| leaders[vertex as usize] as usize);
    let mut is_near = vec![false; leaders.len()];
    let triangles = 0..surface.triangle_count();
    triangles
        .clone()
        .filter(|&triangle| is_visible[triangle as usize])
        .flat_map(points)
        .for_each(|point| is_near[point] = true);
    let is_kept = Vec::from_iter(triangles.map(|triangle| points(triangle).iter().any(|&point| is_near[point])));

    let mut remaining = &is_kept[..];
    let keeps_primitives = mesh.meta.pinned(Pin::IDENTITY);
    mesh.primitives.retain_mut(|primitive| {
        let count = if is_candidate(primitive) { primitive.geometry.triangle_count() } else { 0 };
        let is_kept = remaining.split_off(..count).unwrap_or_default();
        let Some(indices) = primitive.geometry.indices.as_mut().filter(|_| is_kept.contains(&false)) else {
            return true;
        };
        let must_stay = keeps_primitives || primitive.meta.pinned(Pin::IDENTITY);
        indices.edit_indices(|indices| {
            let kept = indices.chunks(3).zip(is_kept).filter(|(_, is_kept)| **is_kept).flat_map(|(corners, _)| corners);
            *indices = kept.copied().collect();
            // A primitive that something refers to draws one degenerate triangle.
            indices.resize(indices.len().max(3 * usize::from(must_stay)), 0);
        });
        order_vertices(&mut primitive.geometry);
        primitive.geometry.triangle_count() > 0
    });
}
