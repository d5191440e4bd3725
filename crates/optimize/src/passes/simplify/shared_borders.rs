//! Finding the borders along which one mesh instance meets another.

use foldhash::{HashMap, HashSet};
use glam::{DMat4, DVec3, Vec3};
use gltfpack_core::weld;
use gltfpack_document::{Document, Mesh, Mode};
use rayon::prelude::*;

use super::merged_mesh::{PositionKey, position_key};
use crate::analysis::MeshInstances;

/// The tolerance is a ratio of the scene's size. Exporters round the same point differently in the spaces of two nodes.
const TOLERANCE: f64 = 2e-6;
/// At most this many border edges of instances are compared, beyond those of one instance of each mesh.
const MAX_EDGES: usize = 1 << 22;

type Edge = [[f32; 3]; 2];

/// Returns, for each mesh, the positions that must be locked so that no cracks open between meshes.
pub(super) fn find(document: &Document, instances: &MeshInstances) -> Vec<HashSet<PositionKey>> {
    let mut locked = vec![HashSet::default(); document.meshes.len()];
    if instances.matrices.iter().map(Vec::len).sum::<usize>() < 2 || instances.scene_size == 0.0 {
        return locked;
    }
    let borders: Vec<Vec<Edge>> = document.meshes.par_iter().map(border_edges).collect();
    // The meshes with the most instances are usually foliage or debris, so they are the first to be skipped.
    let mut meshes: Vec<usize> = (0..borders.len()).filter(|&mesh| !borders[mesh].is_empty()).collect();
    meshes.sort_by_key(|&mesh| instances.matrices[mesh].len());
    let mut capacity = MAX_EDGES + borders.iter().map(Vec::len).sum::<usize>();
    meshes.retain(|&mesh| {
        capacity
            .checked_sub(borders[mesh].len() * instances.matrices[mesh].len())
            .map(|remaining| capacity = remaining)
            .is_some()
    });

    let placed = meshes.iter().flat_map(|&mesh| instances.matrices[mesh].iter().map(move |matrix| (mesh, matrix)));
    let edges = placed.flat_map(|(mesh, matrix)| borders[mesh].iter().map(move |edge| (mesh, matrix, edge)));
    let ends: Vec<[f32; 3]> =
        edges.clone().flat_map(|(_, matrix, edge)| to_scene_space(edge, matrix, instances)).collect();
    let points = weld::within(&ends, TOLERANCE as f32, |_, _| true);
    let directed: HashSet<[u32; 2]> = points.table().as_chunks().0.iter().copied().collect();
    for ((mesh, _, edge), &[from, to]) in edges.zip(points.table().as_chunks().0) {
        if from != to && directed.contains(&[to, from]) {
            locked[mesh].extend(edge.map(position_key));
        }
    }
    locked
}

/// Transforms an edge into a scene of unit size. A mirroring matrix flips the winding, so it reverses the edge.
fn to_scene_space(&[from, to]: &Edge, matrix: &DMat4, instances: &MeshInstances) -> Edge {
    let ends = if matrix.determinant() < 0.0 { [to, from] } else { [from, to] };
    let locate = |end: DVec3| (matrix.transform_point3(end) - instances.scene_centre) / instances.scene_size;
    ends.map(|end| locate(Vec3::from(end).as_dvec3()).as_vec3().to_array())
}

/// Returns the border edges, which have a triangle on one side only.
fn border_edges(mesh: &Mesh) -> Vec<Edge> {
    let mut positions = Vec::<[f32; 3]>::new();
    let mut indices = Vec::<u32>::new();
    for geometry in
        mesh.primitives.iter().map(|primitive| &primitive.geometry).filter(|geometry| geometry.mode == Mode::Triangles)
    {
        let Some((stream, list)) = geometry.positions().zip(geometry.indices.as_ref()) else { continue };
        indices
            .extend(list.indices()[..geometry.triangle_count() * 3].iter().map(|index| index + positions.len() as u32));
        positions.extend_from_slice(&stream.vectors());
    }
    let points = weld::by_position(&positions);
    points.apply_to_indices(&mut indices);
    let positions = points.apply_to_vertices(&positions);
    let triangles = indices.as_chunks::<3>().0;
    let edges = || triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);

    // At most vertices the outgoing and incoming edges cancel, so only edges between the others need a hash table.
    let mut balance = vec![0u32; positions.len()];
    let hash = |point: u32| (point + 1).wrapping_mul(0x9e37_79b9).rotate_left(15).wrapping_mul(0x85eb_ca6b);
    edges().for_each(|[from, to]| {
        balance[from as usize] = balance[from as usize].wrapping_add(hash(to));
        balance[to as usize] = balance[to as usize].wrapping_sub(hash(from));
    });
    let candidates: Vec<[u32; 2]> = edges().filter(|edge| edge.iter().all(|&end| balance[end as usize] != 0)).collect();
    let mut counts = HashMap::<[u32; 2], u32>::default();
    candidates.iter().for_each(|&edge| *counts.entry(edge).or_default() += 1);
    let open = candidates.iter().filter(|&&[from, to]| counts.get(&[from, to]) > counts.get(&[to, from]));
    open.map(|edge| edge.map(|end| positions[end as usize])).collect()
}
