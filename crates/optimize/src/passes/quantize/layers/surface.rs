//! The triangles of a mesh, ready to be searched.

use std::borrow::Cow;

use glam::{DVec3, Vec3A};
use gltfpack_document::{Document, Mesh, Mode, Primitive, Stream};
use rayon::prelude::*;

use super::Rounding;
use crate::passes::quantize::parts::Parts;
use crate::support::{Aabb, Bvh};

/// The most triangles in a leaf of the hierarchy.
const LEAF_SIZE: u32 = 8;
/// A leaf is at most this many times as wide as its smallest triangle.
const LEAF_WIDTH: f32 = 6.0;
/// The triangles that one task divides into leaves.
const TASK_SIZE: usize = 1 << 14;
/// A mesh of more leaves keeps about this many of the largest, which bounds the memory and the time to sort them.
const MAX_LEAVES: usize = 1 << 18;
/// To estimate the leaves of a mesh, one of this many runs of triangles is divided.
const ESTIMATE_STRIDE: usize = 32;

pub(super) struct Surface<'a> {
    pub(super) lists: Vec<TriangleList<'a>>,
    rounding: Option<Rounding>,
    hierarchy: Bvh<Leaf>,
}

/// The triangles of a primitive. A line counts as a triangle with two equal corners.
pub(super) struct TriangleList<'a> {
    pub(super) triangles: Cow<'a, [[u32; 3]]>,
    pub(super) has_lines: bool,
    pub(super) parts: &'a Parts,
    positions: Cow<'a, [[f32; 3]]>,
    is_double_sided: bool,
}

/// Triangles that follow one another in a primitive. Most meshes list neighbours together, so few leaves are sorted.
#[derive(Clone, Copy)]
struct Leaf {
    primitive: u32,
    first: u32,
    count: u32,
}

/// A triangle or a line of a mesh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Element {
    pub(super) primitive: u32,
    pub(super) index: u32,
}

pub(super) struct Triangle {
    pub(super) corners: [DVec3; 3],
    pub(super) is_double_sided: bool,
}

impl<'a> Surface<'a> {
    pub(super) fn new(document: &Document, mesh: &'a Mesh, parts: &'a [Parts], rounding: Option<Rounding>) -> Self {
        let list = |(primitive, parts)| TriangleList::new(document, primitive, parts);
        let lists: Vec<TriangleList> = mesh.primitives.iter().zip(parts).map(list).collect();
        let least_extent = least_extent(&lists);
        let leaves = lists.par_iter().enumerate().flat_map(|(primitive, list)| {
            let tasks = list.triangles.par_chunks(TASK_SIZE).enumerate();
            tasks.flat_map_iter(move |(task, triangles)| list.leaves(primitive, task * TASK_SIZE, triangles))
        });
        let leaves = leaves.filter(|(aabb, _)| aabb.extent() >= least_extent);
        Self { hierarchy: Bvh::new(&leaves.collect::<Vec<_>>()), lists, rounding }
    }

    /// Twice the most that rounding moves a coordinate.
    pub(super) fn precision(&self) -> f64 {
        self.rounding.map_or(0.0, |rounding| rounding.precision)
    }

    /// How rounding moves each corner of a triangle.
    pub(super) fn displacements(&self, triangle: &Triangle) -> [DVec3; 3] {
        let Some(Rounding { origin, step, .. }) = self.rounding else { return [DVec3::ZERO; 3] };
        triangle.corners.map(|corner| ((corner - origin) / step + 0.5).floor() * step + origin - corner)
    }

    pub(super) fn corners(&self, Element { primitive, index }: Element) -> [Vec3A; 3] {
        let list = &self.lists[primitive as usize];
        list.corners(&list.triangles[index as usize])
    }

    pub(super) fn triangle(&self, element: Element) -> Triangle {
        let is_double_sided = self.lists[element.primitive as usize].is_double_sided;
        Triangle { corners: self.corners(element).map(|corner| corner.as_dvec3()), is_double_sided }
    }

    /// Visits the triangles that share an edge with one, or the lines that share an end.
    pub(super) fn visit_neighbours(&self, element: Element, budget: usize, mut visit: impl FnMut(Element)) {
        let own = self.corners(element);
        // Each edge has one of the first two corners.
        for &corner in &own[..2] {
            self.visit_near(&Aabb::at(corner), budget, |other, corners| {
                let least_shared = if self.lists[other.primitive as usize].has_lines { 1 } else { 2 };
                if corners.iter().filter(|corner| own.contains(corner)).count() >= least_shared {
                    visit(other);
                }
            });
        }
    }

    /// Visits the triangles whose boxes overlap `query`, with their corners.
    pub(super) fn visit_near(&self, query: &Aabb, budget: usize, mut visit: impl FnMut(Element, [Vec3A; 3])) {
        self.hierarchy.visit_overlapping(query, budget, |Leaf { primitive, first, count }| {
            let list = &self.lists[primitive as usize];
            for (index, triangle) in (first..).zip(&list.triangles[first as usize..][..count as usize]) {
                let corners = list.corners(triangle);
                if bounds(corners).overlaps(query) {
                    visit(Element { primitive, index }, corners);
                }
            }
        });
    }
}

/// The size below which leaves are left out.
fn least_extent(lists: &[TriangleList]) -> f32 {
    if lists.iter().map(|list| list.triangles.len()).sum::<usize>() <= MAX_LEAVES {
        return 0.0;
    }
    let runs = lists.iter().flat_map(|list| list.triangles.chunks(256).map(move |run| (list, run)));
    let leaves = runs.step_by(ESTIMATE_STRIDE).flat_map(|(list, run)| list.leaves(0, 0, run));
    let mut extents = Vec::from_iter(leaves.map(|(aabb, _)| aabb.extent()));
    let left_out = extents.len().checked_sub(MAX_LEAVES / ESTIMATE_STRIDE);
    left_out.map_or(0.0, |count| *extents.select_nth_unstable_by(count, f32::total_cmp).1)
}

fn bounds([a, b, c]: [Vec3A; 3]) -> Aabb {
    Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
}

impl<'a> TriangleList<'a> {
    fn new(document: &Document, primitive: &'a Primitive, parts: &'a Parts) -> Self {
        let triangles = Parts::elements(&primitive.geometry);
        let positions = primitive.geometry.positions().filter(|_| !triangles.is_empty());
        Self {
            triangles,
            has_lines: primitive.geometry.mode == Mode::Lines,
            parts,
            positions: positions.map(Stream::vectors).unwrap_or_default(),
            is_double_sided: primitive.materials().into_iter().any(|id| document.materials[id].is_double_sided()),
        }
    }

    pub(super) fn corners(&self, triangle: &[u32; 3]) -> [Vec3A; 3] {
        triangle.map(|vertex| self.positions[vertex as usize].into())
    }

    fn leaves(&self, primitive: usize, first: usize, triangles: &[[u32; 3]]) -> Vec<(Aabb, Leaf)> {
        let mut leaves: Vec<(Aabb, Leaf)> = Vec::new();
        let mut smallest = 0f32;
        for (index, triangle) in (first as u32..).zip(triangles) {
            let own = bounds(self.corners(triangle));
            smallest = smallest.min(own.extent());
            match leaves.last_mut() {
                Some((aabb, leaf)) if leaf.count < LEAF_SIZE && aabb.union(own).extent() <= LEAF_WIDTH * smallest => {
                    *aabb = aabb.union(own);
                    leaf.count += 1;
                }
                _ => {
                    leaves.push((own, Leaf { primitive: primitive as u32, first: index, count: 1 }));
                    smallest = own.extent();
                }
            }
        }
        leaves
    }
}
