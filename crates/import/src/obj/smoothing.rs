//! Normals for the faces of smoothing groups.
//!
//! The faces of one group share a normal wherever they share a vertex, across objects and materials. Each face counts
//! by its angle at the vertex, so the result does not depend on how a surface is divided into polygons.

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::polygon;
use super::statements::{ABSENT, Elements, FLAT, Statement, Vertices};

/// This many runs are processed at a time, which bounds the memory for their corners.
const WINDOW: usize = 64;
/// A sum of normals this short means that the two sides of a thin surface have cancelled out.
const CANCELLED: f32 = 1e-5;

/// Gives a normal to each corner that is in a smoothing group and has none.
pub(super) fn add_normals(vertices: &mut Vertices, statements: &mut [Statement]) {
    let mut runs = Vec::from_iter(statements.iter_mut().filter_map(|statement| match statement {
        Statement::Elements(_, run) if !run.smoothing.is_empty() => Some(run),
        _ => None,
    }));
    if runs.is_empty() {
        return;
    }
    let Vertices { positions, normals, .. } = vertices;
    let given = normals.len();
    // Most vertices are in one group, so only their further groups are hashed.
    let mut first_groups = vec![(FLAT, ABSENT); positions.len()];
    let mut further_groups = HashMap::default();
    for window in runs.chunks_mut(WINDOW) {
        let weighted: Vec<_> = window.par_iter().map(|run| weighted_normals(positions, run)).collect();
        // Sums are taken in the order of the file, so they do not depend on the thread count.
        for (run, weighted) in window.iter_mut().zip(weighted) {
            let corners = run.corners.iter_mut().zip(weighted);
            for (corner, (group, normal)) in
                corners.filter(|(corner, (group, _))| corner[2] == ABSENT && *group != FLAT)
            {
                let (first_group, first_index) = &mut first_groups[corner[0] as usize];
                let index = if *first_group == group || *first_group == FLAT {
                    *first_group = group;
                    first_index
                } else {
                    further_groups.entry((corner[0], group)).or_insert(ABSENT)
                };
                if *index == ABSENT {
                    *index = normals.len() as u32;
                    normals.push([0.0; 3]);
                }
                corner[2] = *index;
                let sum = &mut normals[*index as usize];
                *sum = (Vec3::from(*sum) + normal).into();
            }
        }
    }

    // A corner whose sum has no direction takes the normal of its face later.
    let is_cancelled = |normal: &[f32; 3]| Vec3::from(*normal).length_squared() <= CANCELLED * CANCELLED;
    if normals[given..].iter().any(is_cancelled) {
        let indices = runs.iter_mut().flat_map(|run| &mut run.corners).map(|corner| &mut corner[2]);
        for index in indices.filter(|index| **index as usize >= given) {
            if normals.get(*index as usize).is_some_and(is_cancelled) {
                *index = ABSENT;
            }
        }
    }
}

/// Returns, for each corner of a run, its smoothing group and its face's normal weighted by the corner's angle.
fn weighted_normals(positions: &[DVec3], run: &Elements) -> Vec<(u32, Vec3)> {
    let mut weighted = Vec::with_capacity(run.corners.len());
    let mut changes = run.smoothing.iter().peekable();
    let mut group = FLAT;
    let mut points = Vec::new();
    for (face, &size) in run.sizes.iter().enumerate() {
        if let Some(&(_, next)) = changes.next_if(|&&(first_face, _)| first_face == face) {
            group = next;
        }
        points.clear();
        points
            .extend(run.corners[weighted.len()..][..size as usize].iter().map(|corner| positions[corner[0] as usize]));
        let normal = polygon::normal(&points).as_vec3();
        let edge = |from: usize| (points[(from + 1) % points.len()] - points[from]).normalize_or_zero().as_vec3();
        let mut incoming = edge(points.len() - 1);
        for outgoing in (0..points.len()).map(edge) {
            // `angle_between` is a polynomial, which every system rounds alike. It is NaN beside an edge of no length.
            let angle = outgoing.angle_between(-incoming);
            weighted.push((group, if angle.is_nan() { Vec3::ZERO } else { normal * angle }));
            incoming = outgoing;
        }
    }
    weighted
}
