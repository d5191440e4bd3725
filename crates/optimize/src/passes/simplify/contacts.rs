//! Finding the borders along which one drawn mesh closes against another.

use foldhash::{HashMap, HashSet};
use glam::{DMat4, DVec3, Vec3};
use gltfpack_core::weld;
use gltfpack_document::{Document, Mesh, Mode};
use rayon::prelude::*;

use super::whole::{Place, place};
use crate::analysis::MeshInstances;

/// As a share of the scene. Exporters round the same point differently in the frames of two nodes.
const TOLERANCE: f64 = 2e-6;
/// The most border edges of all copies that are compared, unless the meshes themselves have more.
const MAX_EDGES: usize = 1 << 22;

type Edge = [[f32; 3]; 2];

/// For each mesh, the places that must stay for the scene to stay closed.
pub(super) fn find(document: &Document, stage: &MeshInstances) -> Vec<HashSet<Place>> {
    let mut locked = vec![HashSet::default(); document.meshes.len()];
    if stage.copies.iter().map(Vec::len).sum::<usize>() < 2 || stage.size == 0.0 {
        return locked;
    }
    let borders: Vec<Vec<Edge>> = document.meshes.par_iter().map(open_edges).collect();
    // What is drawn most often is foliage or debris, and goes without.
    let mut meshes: Vec<usize> = (0..borders.len()).filter(|&mesh| !borders[mesh].is_empty()).collect();
    meshes.sort_by_key(|&mesh| stage.copies[mesh].len());
    let mut room = MAX_EDGES + borders.iter().map(Vec::len).sum::<usize>();
    meshes.retain(|&mesh| {
        room.checked_sub(borders[mesh].len() * stage.copies[mesh].len()).map(|rest| room = rest).is_some()
    });

    let copies = meshes.iter().flat_map(|&mesh| stage.copies[mesh].iter().map(move |matrix| (mesh, matrix)));
    let edges = copies.flat_map(|(mesh, matrix)| borders[mesh].iter().map(move |edge| (mesh, matrix, edge)));
    let ends: Vec<[f32; 3]> = edges.clone().flat_map(|(_, matrix, edge)| in_world(edge, matrix, stage)).collect();
    let points = weld::within(&ends, TOLERANCE as f32, |_, _| true);
    let directed: HashSet<[u32; 2]> = points.table().as_chunks().0.iter().copied().collect();
    for ((mesh, _, edge), &[from, to]) in edges.zip(points.table().as_chunks().0) {
        if from != to && directed.contains(&[to, from]) {
            locked[mesh].extend(edge.map(place));
        }
    }
    locked
}

/// In a scene of size one. A mirror turns the front of a surface away, and so its edges round.
fn in_world(&[from, to]: &Edge, matrix: &DMat4, stage: &MeshInstances) -> Edge {
    let ends = if matrix.determinant() < 0.0 { [to, from] } else { [from, to] };
    let locate = |end: DVec3| (matrix.transform_point3(end) - stage.centre) / stage.size;
    ends.map(|end| locate(Vec3::from(end).as_dvec3()).as_vec3().to_array())
}

/// The edges that have a triangle on one side only.
fn open_edges(mesh: &Mesh) -> Vec<Edge> {
    let (mut positions, mut indices): (Vec<[f32; 3]>, Vec<u32>) = Default::default();
    for geometry in
        mesh.primitives.iter().map(|primitive| &primitive.geometry).filter(|geometry| geometry.mode == Mode::Triangles)
    {
        let Some((own, list)) = geometry.positions().zip(geometry.indices.as_ref()) else { continue };
        indices
            .extend(list.indices()[..geometry.triangle_count() * 3].iter().map(|index| index + positions.len() as u32));
        positions.extend_from_slice(&own.vectors());
    }
    let points = weld::by_position(&positions);
    points.apply_to_indices(&mut indices);
    let positions = points.apply_to_vertices(&positions);
    let triangles = indices.as_chunks::<3>().0;
    let edges = || triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);

    // Around most points the edges out and in cancel, and only the others need a table.
    let mut surplus = vec![0u32; positions.len()];
    let mark = |point: u32| (point + 1).wrapping_mul(0x9e37_79b9).rotate_left(15).wrapping_mul(0x85eb_ca6b);
    edges().for_each(|[from, to]| {
        surplus[from as usize] = surplus[from as usize].wrapping_add(mark(to));
        surplus[to as usize] = surplus[to as usize].wrapping_sub(mark(from));
    });
    let doubtful: Vec<[u32; 2]> = edges().filter(|edge| edge.iter().all(|&end| surplus[end as usize] != 0)).collect();
    let mut counts = HashMap::<[u32; 2], u32>::default();
    doubtful.iter().for_each(|&edge| *counts.entry(edge).or_default() += 1);
    let open = doubtful.iter().filter(|&&[from, to]| counts.get(&[from, to]) > counts.get(&[to, from]));
    open.map(|edge| edge.map(|end| positions[end as usize])).collect()
}
