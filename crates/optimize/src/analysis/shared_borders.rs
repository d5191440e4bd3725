//! Finding the borders along which one mesh instance meets another.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::{HashMap, HashSet};
use glam::{DMat4, DVec3, Vec3};
use gltfpack_core::weld;
use gltfpack_document::{Document, Geometry, Mesh, Mode};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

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
    let mut placed = Vec::from_iter(placed.map(|(mesh, matrix)| Placed::new(mesh, &borders[mesh], matrix, instances)));
    // The second round drops most of the edges that the first kept because hashes collided.
    (0..2).for_each(|seed| keep_near_others(&mut placed, seed));
    let edges_of = |instance: &Placed| {
        // The primitives of one mesh are simplified together, so the edges that they share need no locks.
        let edges = unpaired(instance.edges.to_vec(), position_key).into_iter();
        Vec::from_iter(edges.map(|edge| (instance.mesh, edge, instance.to_scene(&edge))))
    };
    let edges: Vec<_> = placed.par_iter().flat_map_iter(edges_of).collect();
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
    edges: Cow<'a, [Edge]>,
    /// This transforms into a scene of unit size.
    matrix: DMat4,
    is_mirrored: bool,
}

impl<'a> Placed<'a> {
    fn new(mesh: usize, edges: &'a [Edge], matrix: &DMat4, instances: &MeshInstances) -> Self {
        let to_unit_size = DMat4::from_scale(DVec3::splat(instances.scene_size.recip()))
            * DMat4::from_translation(-instances.scene_centre);
        Self { mesh, edges: edges.into(), matrix: to_unit_size * *matrix, is_mirrored: matrix.determinant() < 0.0 }
    }

    /// A mirroring matrix flips the winding, so it reverses the edge.
    fn to_scene(&self, &[from, to]: &Edge) -> Edge {
        let locate = |end: [f32; 3]| self.matrix.transform_point3(Vec3::from(end).as_dvec3()).as_vec3().to_array();
        if self.is_mirrored { [locate(to), locate(from)] } else { [locate(from), locate(to)] }
    }

    /// Returns the hashes of the cells that are within the tolerance of the midpoint of an edge. Usually that is one.
    fn cells_near(&self, &[from, to]: &Edge, seed: u64) -> impl Iterator<Item = u64> + use<> {
        // The scene is centred on the origin, and a cast rounds down only above zero.
        let middle =
            self.matrix.transform_point3(Vec3::from(from).as_dvec3().midpoint(Vec3::from(to).as_dvec3())) + 2.0;
        let [min, max] = [(middle - TOLERANCE) / CELL, (middle + TOLERANCE) / CELL].map(|corner| corner.as_ivec3());
        let cells = (min.x..=max.x)
            .flat_map(move |x| (min.y..=max.y).flat_map(move |y| (min.z..=max.z).map(move |z| [x, y, z])));
        cells.map(move |cell| xxh3_64_with_seed(bytemuck::bytes_of(&cell), seed))
    }
}

/// Drops most of the edges that meet no other. Two edges that meet have their midpoints in one cell.
///
/// Edges of one instance that have exactly the same ends count as one.
fn keep_near_others(placed: &mut [Placed], seed: u64) {
    const EMPTY: u32 = 0;
    const SEVERAL: u32 = 1;
    // Each slot has a hash of the one edge in its cells.
    let count = 4 * placed.iter().map(|instance| instance.edges.len()).sum::<usize>() as u64;
    let slots = Vec::from_iter((0..count).map(|_| AtomicU32::new(EMPTY)));
    let slot = |cell: u64| &slots[(cell % count) as usize];
    placed.par_iter().enumerate().for_each(|(index, instance)| {
        let entries = |edge: &Edge| {
            let end = |end: usize| xxh3_64_with_seed(bytemuck::bytes_of(&position_key(edge[end])), index as u64);
            let hash = (end(0).wrapping_add(end(1)) as u32).max(SEVERAL + 1);
            instance.cells_near(edge, seed).map(move |cell| (slot(cell), hash))
        };
        instance.edges.par_chunks(TASK_EDGES).for_each(|edges| {
            for (slot, hash) in Vec::from_iter(edges.iter().flat_map(entries)) {
                if slot.compare_exchange(EMPTY, hash, Relaxed, Relaxed).is_err_and(|other| other != hash) {
                    slot.store(SEVERAL, Relaxed);
                }
            }
        });
    });
    placed.par_iter_mut().for_each(|instance| {
        let is_near = |edge: &&Edge| instance.cells_near(edge, seed).any(|cell| slot(cell).load(Relaxed) == SEVERAL);
        let near: Vec<Edge> = instance.edges.par_iter().with_min_len(TASK_EDGES).filter(is_near).copied().collect();
        instance.edges = near.into();
    });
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
