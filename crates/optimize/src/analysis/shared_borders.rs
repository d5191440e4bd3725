//! Finding the borders along which one mesh instance meets another.

use std::hash::Hash;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::{HashMap, HashSet};
use glam::{DMat4, DVec3, Vec3};
use gltfpack_core::weld;
use gltfpack_document::{Document, Geometry, Mesh, Mode};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::MeshInstances;
use crate::support::{PositionKey, position_key};

/// The tolerance is a ratio of the scene's size. Exporters round the same point differently in the spaces of two nodes.
const TOLERANCE: f64 = 2e-6;
const CELL: f64 = 49.0 * TOLERANCE;
/// At most this many border edges of instances are compared, beyond those of one instance of each mesh.
const MAX_EDGES: usize = 1 << 22;
const TASK_EDGES: usize = 1 << 12;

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
    let placed = Vec::from_iter(placed.map(|(mesh, matrix)| Placed::new(mesh, &borders[mesh], matrix, instances)));
    let edges_of = |instance: &Placed, near_others: Vec<Edge>| {
        // The primitives of one mesh are simplified together, so the borders between them need no locks.
        let edges = unpaired(near_others, position_key).into_iter();
        Vec::from_iter(edges.map(|edge| (instance.mesh, edge, instance.to_scene(&edge))))
    };
    let edges = placed.par_iter().zip(near_other_instances(&placed)).flat_map_iter(|(it, near)| edges_of(it, near));
    let edges: Vec<_> = edges.collect();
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

/// The border edges of one instance of a mesh.
struct Placed<'a> {
    mesh: usize,
    edges: &'a [Edge],
    /// This transforms into a scene of unit size.
    matrix: DMat4,
    is_mirrored: bool,
}

impl<'a> Placed<'a> {
    fn new(mesh: usize, edges: &'a [Edge], matrix: &DMat4, instances: &MeshInstances) -> Self {
        let to_unit_size = DMat4::from_scale(DVec3::splat(instances.scene_size.recip()))
            * DMat4::from_translation(-instances.scene_centre);
        Self { mesh, edges, matrix: to_unit_size * *matrix, is_mirrored: matrix.determinant() < 0.0 }
    }

    /// A mirroring matrix flips the winding, so it reverses the edge.
    fn to_scene(&self, &[from, to]: &Edge) -> Edge {
        let locate = |end: [f32; 3]| self.matrix.transform_point3(Vec3::from(end).as_dvec3()).as_vec3().to_array();
        if self.is_mirrored { [locate(to), locate(from)] } else { [locate(from), locate(to)] }
    }

    /// Returns the hashes of the cells that are within the tolerance of the midpoint of an edge. Usually that is one.
    fn cells_near(&self, &[from, to]: &Edge) -> impl Iterator<Item = u64> {
        // The scene is centred on the origin, and a cast rounds down only above zero.
        let middle =
            self.matrix.transform_point3(Vec3::from(from).as_dvec3().midpoint(Vec3::from(to).as_dvec3())) + 2.0;
        let [min, max] = [(middle - TOLERANCE) / CELL, (middle + TOLERANCE) / CELL].map(|corner| corner.as_ivec3());
        let cells = (min.x..=max.x)
            .flat_map(move |x| (min.y..=max.y).flat_map(move |y| (min.z..=max.z).map(move |z| [x, y, z])));
        cells.map(|cell| xxh3_64(bytemuck::bytes_of(&cell)))
    }
}

/// Returns for each instance the edges that may meet one of another. Two edges that meet have their midpoints in one cell.
fn near_other_instances(placed: &[Placed]) -> Vec<Vec<Edge>> {
    const EMPTY: u32 = 0;
    const SEVERAL: u32 = u32::MAX;
    // Cells whose hashes collide share an owner, which only keeps some more edges.
    let slots = 4 * placed.iter().map(|instance| instance.edges.len()).sum::<usize>() as u64;
    let owners = Vec::from_iter((0..slots).map(|_| AtomicU32::new(EMPTY)));
    let owner_of = |cell: u64| &owners[(cell % slots) as usize];
    placed.par_iter().enumerate().for_each(|(index, instance)| {
        let own = index as u32 + 1;
        instance.edges.par_chunks(TASK_EDGES).for_each(|edges| {
            for owner in Vec::from_iter(edges.iter().flat_map(|edge| instance.cells_near(edge)).map(owner_of)) {
                if owner.compare_exchange(EMPTY, own, Relaxed, Relaxed).is_err_and(|other| other != own) {
                    owner.store(SEVERAL, Relaxed);
                }
            }
        });
    });
    let of_instance = |instance: &Placed| {
        let is_near = |edge: &&Edge| instance.cells_near(edge).any(|cell| owner_of(cell).load(Relaxed) == SEVERAL);
        instance.edges.par_iter().with_min_len(TASK_EDGES).filter(is_near).copied().collect()
    };
    placed.par_iter().map(of_instance).collect()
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

/// Returns the edges that have a triangle of their own primitive on one side only.
fn border_edges(mesh: &Mesh) -> Vec<Edge> {
    mesh.primitives.par_iter().map(|primitive| own_border(&primitive.geometry)).collect::<Vec<_>>().concat()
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
