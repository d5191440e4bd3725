//! Finding the borders along which one mesh instance meets another.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use glam::{DMat4, DVec3, Vec3};
use gltfpack_core::weld;
use gltfpack_document::{Document, Geometry, Mesh, Mode};
use rayon::prelude::*;

use super::MeshInstances;
use crate::support::{PositionKey, position_key};

/// The tolerance is a ratio of the scene's size. Exporters round the same point differently in the spaces of two nodes.
const TOLERANCE: f64 = 2e-6;
const CELL: f64 = 49.0 * TOLERANCE;
/// At most this many border edges of instances are compared, beyond those of one instance of each mesh.
const MAX_EDGES: usize = 1 << 22;

type Edge = [[f32; 3]; 2];

/// Returns, for each mesh, the positions that must be locked so that no cracks open between meshes.
pub(crate) fn shared_borders(document: &Document, instances: &MeshInstances) -> Vec<HashSet<PositionKey>> {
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
    let mut edges =
        Vec::from_iter(edges.map(|(mesh, matrix, edge)| (mesh, edge, to_scene_space(edge, matrix, instances))));
    // Two edges that meet have their midpoints in one cell. Most edges meet none, and need not be welded.
    let mut counts = HashMap::<_, u32>::with_capacity_and_hasher(edges.len(), Default::default());
    edges.iter().flat_map(|(.., ends)| cells_near(ends)).for_each(|cell| *counts.entry(cell).or_default() += 1);
    edges.retain(|(.., ends)| cells_near(ends).any(|cell| counts[&cell] > 1));
    let ends = Vec::from_iter(edges.iter().flat_map(|&(.., ends)| ends));
    let points = weld::within(&ends, TOLERANCE as f32, |_, _| true);
    let directed: HashSet<[u32; 2]> = points.table().as_chunks().0.iter().copied().collect();
    for ((mesh, edge, _), &[from, to]) in edges.into_iter().zip(points.table().as_chunks().0) {
        if from != to && directed.contains(&[to, from]) {
            locked[mesh].extend(edge.map(position_key));
        }
    }
    locked
}

/// Returns the cells that are within the tolerance of the midpoint of an edge. Usually that is one.
fn cells_near(&[from, to]: &Edge) -> impl Iterator<Item = [i32; 3]> {
    // The scene is centred on the origin, and a cast rounds down only above zero.
    let middle = Vec3::from(from).midpoint(to.into()).as_dvec3() + 2.0;
    let [min, max] = [-TOLERANCE, TOLERANCE].map(|offset| ((middle + offset) / CELL).as_ivec3());
    (min.x..=max.x).flat_map(move |x| (min.y..=max.y).flat_map(move |y| (min.z..=max.z).map(move |z| [x, y, z])))
}

/// Transforms an edge into a scene of unit size. A mirroring matrix flips the winding, so it reverses the edge.
fn to_scene_space(&[from, to]: &Edge, matrix: &DMat4, instances: &MeshInstances) -> Edge {
    let ends = if matrix.determinant() < 0.0 { [to, from] } else { [from, to] };
    let locate = |end: DVec3| (matrix.transform_point3(end) - instances.scene_centre) / instances.scene_size;
    ends.map(|end| locate(Vec3::from(end).as_dvec3()).as_vec3().to_array())
}

/// Returns whether each vertex is on a border. Elsewhere its outgoing and incoming edges cancel.
pub(crate) fn border_vertices(triangles: &[[u32; 3]], vertex_count: usize) -> Vec<bool> {
    let mut balance = vec![0u32; vertex_count];
    let hash = |vertex: u32| (vertex + 1).wrapping_mul(0x9e37_79b9).rotate_left(15).wrapping_mul(0x85eb_ca6b);
    for &[a, b, c] in triangles {
        for [previous, vertex, next] in [[c, a, b], [a, b, c], [b, c, a]] {
            balance[vertex as usize] = balance[vertex as usize].wrapping_add(hash(next)).wrapping_sub(hash(previous));
        }
    }
    balance.into_iter().map(|sum| sum != 0).collect()
}

/// Returns the border edges, which have a triangle on one side only.
fn border_edges(mesh: &Mesh) -> Vec<Edge> {
    let edges: Vec<Edge> =
        mesh.primitives.par_iter().flat_map_iter(|primitive| own_border(&primitive.geometry)).collect();
    if mesh.primitives.len() > 1 { unpaired(edges, position_key) } else { edges }
}

fn own_border(geometry: &Geometry) -> Vec<Edge> {
    let Some(positions) = geometry.positions().filter(|_| geometry.mode == Mode::Triangles) else { return Vec::new() };
    let positions = positions.vectors::<3>();
    let leaders = weld::leaders_by_position(&positions);
    let welded = |triangle: &[u32; 3]| triangle.map(|vertex| leaders[vertex as usize]);
    let triangles = Vec::from_iter(geometry.index_list().as_chunks().0.iter().map(welded));
    let is_on_border = border_vertices(&triangles, positions.len());
    let edges = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let candidates = edges.filter(|&[from, to]| is_on_border[from as usize] && is_on_border[to as usize]).collect();
    unpaired(candidates, |vertex| vertex).into_iter().map(|edge| edge.map(|end| positions[end as usize])).collect()
}

/// Returns the edges that occur more often than their opposites.
fn unpaired<T: Copy, K: Hash + Eq>(mut edges: Vec<[T; 2]>, key: impl Fn(T) -> K) -> Vec<[T; 2]> {
    let mut counts = HashMap::<_, u32>::with_capacity_and_hasher(edges.len(), Default::default());
    edges.iter().for_each(|edge| *counts.entry(edge.map(&key)).or_default() += 1);
    edges.retain(|&[from, to]| counts.get(&[key(from), key(to)]) > counts.get(&[key(to), key(from)]));
    edges
}
