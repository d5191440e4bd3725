//! Builds a bounding volume hierarchy (BVH) over the triangles of a mesh.

use std::borrow::Cow;

use glam::{DVec3, Vec3A};
use gltfpack_document::{Document, Mesh, Mode, Primitive, Stream};
use rayon::prelude::*;

use super::Rounding;
use crate::passes::quantize::components::Components;
use crate::support::{Aabb, Bvh};

/// A BVH leaf holds at most this many triangles.
const LEAF_SIZE: u32 = 8;
/// A leaf is at most this many times as wide as its smallest triangle.
const LEAF_WIDTH: f32 = 6.0;
/// One parallel task divides this many triangles into leaves.
const TASK_SIZE: usize = 1 << 14;
/// A mesh with more leaves keeps about this many of the largest, which bounds the memory and the sorting time.
const MAX_LEAVES: usize = 1 << 18;
/// The leaf sizes of a mesh are estimated from one in this many chunks of triangles.
const ESTIMATE_STRIDE: usize = 32;

pub(super) struct Surface<'a> {
    pub(super) lists: Vec<TriangleList<'a>>,
    rounding: Option<Rounding>,
    bvh: Bvh<Leaf>,
}

/// The triangles of a primitive. A line counts as a triangle with two equal corners.
pub(super) struct TriangleList<'a> {
    pub(super) triangles: Cow<'a, [[u32; 3]]>,
    pub(super) has_lines: bool,
    pub(super) components: &'a Components,
    positions: Cow<'a, [[f32; 3]]>,
    is_double_sided: bool,
}

/// A range of consecutive triangles of a primitive. Most meshes list neighbours together, so this leaves far fewer
/// items for the BVH to sort.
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
    pub(super) fn new(
        document: &Document,
        mesh: &'a Mesh,
        components: &'a [Components],
        rounding: Option<Rounding>,
    ) -> Self {
        let list = |(primitive, components)| TriangleList::new(document, primitive, components);
        let lists: Vec<TriangleList> = mesh.primitives.iter().zip(components).map(list).collect();
        let min_leaf_extent = min_leaf_extent(&lists);
        let leaves = lists.par_iter().enumerate().flat_map(|(primitive, list)| {
            let tasks = list.triangles.par_chunks(TASK_SIZE).enumerate();
            tasks.flat_map_iter(move |(task, triangles)| list.leaves(primitive, task * TASK_SIZE, triangles))
        });
        let leaves = leaves.filter(|(aabb, _)| aabb.extent() >= min_leaf_extent);
        Self { bvh: Bvh::new(&leaves.collect::<Vec<_>>()), lists, rounding }
    }

    /// Returns twice the largest distance that quantization moves a coordinate.
    pub(super) fn precision(&self) -> f64 {
        self.rounding.map_or(0.0, |rounding| rounding.precision)
    }

    /// Returns how quantization moves each corner of a triangle.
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

    /// Visits the triangles that share an edge with `element`, or the lines that share an endpoint with it.
    pub(super) fn visit_neighbours(&self, element: Element, budget: usize, mut visit: impl FnMut(Element)) {
        let element_corners = self.corners(element);
        // Every edge includes one of the first two corners.
        for &corner in &element_corners[..2] {
            self.visit_near(&Aabb::at(corner), budget, |other, corners| {
                let min_shared = if self.lists[other.primitive as usize].has_lines { 1 } else { 2 };
                if corners.iter().filter(|corner| element_corners.contains(corner)).count() >= min_shared {
                    visit(other);
                }
            });
        }
    }

    /// Visits the triangles whose boxes overlap `query`, with their corners.
    pub(super) fn visit_near(&self, query: &Aabb, budget: usize, mut visit: impl FnMut(Element, [Vec3A; 3])) {
        self.bvh.visit_overlapping(query, budget, |Leaf { primitive, first, count }| {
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

/// Returns the extent below which leaves are left out of the BVH.
fn min_leaf_extent(lists: &[TriangleList]) -> f32 {
    if lists.iter().map(|list| list.triangles.len()).sum::<usize>() <= MAX_LEAVES {
        return 0.0;
    }
    let chunks = lists.iter().flat_map(|list| list.triangles.chunks(256).map(move |chunk| (list, chunk)));
    let leaves = chunks.step_by(ESTIMATE_STRIDE).flat_map(|(list, chunk)| list.leaves(0, 0, chunk));
    let mut extents = Vec::from_iter(leaves.map(|(aabb, _)| aabb.extent()));
    let left_out = extents.len().checked_sub(MAX_LEAVES / ESTIMATE_STRIDE);
    left_out.map_or(0.0, |count| *extents.select_nth_unstable_by(count, f32::total_cmp).1)
}

fn bounds([a, b, c]: [Vec3A; 3]) -> Aabb {
    Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
}

impl<'a> TriangleList<'a> {
    fn new(document: &Document, primitive: &'a Primitive, components: &'a Components) -> Self {
        let triangles = Components::elements(&primitive.geometry);
        let positions = primitive.geometry.positions().filter(|_| !triangles.is_empty());
        Self {
            triangles,
            has_lines: primitive.geometry.mode == Mode::Lines,
            components,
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
            let triangle_bounds = bounds(self.corners(triangle));
            let extent = triangle_bounds.extent();
            // `f32::min` is a function call in WebAssembly.
            smallest = if extent < smallest { extent } else { smallest };
            match leaves.last_mut() {
                Some((aabb, leaf))
                    if leaf.count < LEAF_SIZE && aabb.union(triangle_bounds).extent() <= LEAF_WIDTH * smallest =>
                {
                    *aabb = aabb.union(triangle_bounds);
                    leaf.count += 1;
                }
                _ => {
                    leaves.push((triangle_bounds, Leaf { primitive: primitive as u32, first: index, count: 1 }));
                    smallest = extent;
                }
            }
        }
        leaves
    }
}
