//! From surfaces to meshlets with their payloads.

use std::hash::Hash;

use foldhash::HashMap;
use gltfpack_core::meshlet::{self, Limits};
use gltfpack_core::weld;
use rayon::prelude::*;

use super::chains::{self, Link};
use super::grid::{Bounds, Grid, Point, UNIT};
use super::surfaces::{Corner, Surface};
use super::tiling::REACH;
use crate::Options;
use crate::support::group_by;

/// The vertices are TGX's limit, and count only positions. So many of them hardly ever have more triangles.
pub(super) const LIMITS: Limits = Limits { vertices: 128, triangles: 255 };
/// Of the normals, and of the UVs.
const MAX_COUNT: usize = u8::MAX as usize;
/// Marks an element that continues its chain over the second edge.
const TURN_BIT: u8 = 0x80;

pub(super) struct Meshlet {
    pub(super) bounds: Bounds,
    /// Of its positions, normals and UVs.
    pub(super) counts: [u8; 3],
    pub(super) material: u8,
    pub(super) payload: Vec<u32>,
    pub(super) triangle_count: usize,
}

#[derive(Clone, Copy)]
struct Vertex {
    point: Point,
    normal: [i16; 3],
    uv: [i16; 2],
}

/// What the triangles of one meshlet have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    material: u8,
    has_normals: bool,
    has_uvs: bool,
    /// A meshlet with both sides of a surface could never be culled.
    is_back: bool,
}

/// In the order of their materials, so that TGX sets each up once. `materials` has that of each surface.
pub(super) fn build(surfaces: Vec<Surface>, materials: &[u8], grid: &Grid, options: &Options) -> Vec<Meshlet> {
    let options = options.meshlets.clone().unwrap_or_default();
    let limits = options.limits.map_or(LIMITS, within_limits);
    let cone_weight = options.cone_weight.unwrap_or(meshlet::DEFAULT_CONE_WEIGHT);
    let keyed = surfaces.into_iter().zip(materials).map(|(surface, &material)| {
        let Surface { has_normals, has_uvs, is_back, .. } = surface;
        let kind = Kind { material, has_normals, has_uvs, is_back };
        (kind, (kind, surface))
    });
    let mut groups = group_by(keyed);
    groups.sort_by_key(|group| group[0].0.material);
    let of_group = |group: Vec<(Kind, Surface)>| {
        let kind = group[0].0;
        let triangles = group.into_iter().flat_map(|(_, surface)| surface.triangles);
        let rounded = triangles.map(|triangle| triangle.corners.map(|corner| Vertex::new(corner, grid)));
        let has_extent = |[a, b, c]: &[Vertex; 3]| a.point != b.point && b.point != c.point && c.point != a.point;
        divide(&Vec::from_iter(rounded.filter(has_extent)), kind, limits, cone_weight)
    };
    groups.into_par_iter().flat_map_iter(of_group).collect()
}

pub(super) fn within_limits(wanted: Limits) -> Limits {
    Limits { vertices: wanted.vertices.min(LIMITS.vertices), triangles: wanted.triangles.min(LIMITS.triangles) }
}

impl Vertex {
    fn new(Corner { position, normal, uv }: Corner, grid: &Grid) -> Self {
        let round = |share: f32| (f64::from(share).clamp(-1.0, 1.0) * UNIT).round() as i16;
        Self {
            point: grid.point(position),
            normal: normal.to_array().map(round),
            uv: (uv / REACH).to_array().map(round),
        }
    }
}

/// Normals and UVs have lists of their own, so the builder sees only positions and grows across seams.
fn divide(triangles: &[[Vertex; 3]], kind: Kind, limits: Limits, cone_weight: f32) -> Vec<Meshlet> {
    let corners: Vec<[f32; 3]> = triangles.as_flattened().iter().map(|vertex| vertex.point.map(f32::from)).collect();
    let welded = weld::by_position(&corners);
    let meshlets = meshlet::greedy(welded.table(), &welded.apply_to_vertices(&corners), limits, cone_weight);

    // The builder returns the same triangles in another order, so sorting both lists pairs them up.
    let sources = sorted(welded.table().as_chunks().0.iter().copied());
    let built = sorted(meshlets.iter().flat_map(|meshlet| meshlet.corners()));
    let mut order = vec![0; triangles.len()];
    built.into_iter().zip(sources).for_each(|(place, source)| order[place] = source);

    let of_span = |span: &meshlet::Span| {
        let members = &order[span.triangle_offset as usize..][..span.triangle_count as usize];
        let own: Vec<[Vertex; 3]> = members.iter().map(|&member| triangles[member]).collect();
        let smaller = Limits { triangles: own.len() * 3 / 5, ..limits };
        encode(&own, kind).map_or_else(|| divide(&own, kind, smaller, cone_weight), |meshlet| vec![meshlet])
    };
    meshlets.spans.par_iter().flat_map_iter(of_span).collect()
}

/// The places of the triangles, in an order that does not depend on which of their corners is first.
fn sorted(triangles: impl Iterator<Item = [u32; 3]>) -> Vec<usize> {
    let mut keyed: Vec<_> = triangles.map(|[a, b, c]| [a, b, c].min([b, c, a]).min([c, a, b])).zip(0..).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, place)| place).collect()
}

/// None if there are too many normals or UVs.
fn encode(triangles: &[[Vertex; 3]], kind: Kind) -> Option<Meshlet> {
    let bounds = Bounds::around(&Vec::from_iter(triangles.iter().map(|triangle| triangle.map(|vertex| vertex.point))));
    let mut positions = List::default();
    let mut normals = List::default();
    let mut uvs = List::default();
    let mut element = |vertex: Vertex| {
        let uv = kind.has_uvs.then(|| uvs.number(vertex.uv));
        let normal = kind.has_normals.then(|| normals.number(vertex.normal));
        (positions.number(bounds.local(vertex.point)), uv, normal)
    };
    let elements: Vec<_> = triangles.iter().map(|triangle| triangle.map(&mut element)).collect();
    let counts = [positions.values.len(), normals.values.len(), uvs.values.len()];
    if counts.iter().any(|&count| count > MAX_COUNT) {
        return None;
    }

    let lists = [positions.values.as_flattened(), normals.values.as_flattened(), uvs.values.as_flattened()];
    let mut bytes: Vec<u8> = lists.into_iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
    for chain in chains::cover(&elements) {
        bytes.push((chain.len() - 2) as u8);
        for Link { element: (position, uv, normal), turns } in chain {
            bytes.push(position | if turns { TURN_BIT } else { 0 });
            bytes.extend(uv.into_iter().chain(normal));
        }
    }
    // A chain of no triangles ends them.
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    Some(Meshlet {
        bounds,
        counts: counts.map(|count| count as u8),
        material: kind.material,
        payload: bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
        triangle_count: triangles.len(),
    })
}

/// Distinct values, in the order of their first use.
#[derive(Default)]
struct List<T> {
    values: Vec<T>,
    numbers: HashMap<T, u8>,
}

impl<T: Copy + Eq + Hash> List<T> {
    /// It means nothing once there are over 256 values.
    fn number(&mut self, value: T) -> u8 {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            (self.values.len() - 1) as u8
        })
    }
}
