//! Building meshlets and encoding their payloads.

use std::hash::Hash;

use foldhash::HashMap;
use gltfpack_core::meshlet::{self, Limits};
use gltfpack_core::weld;
use rayon::prelude::*;

use super::chains::{self, ChainElement};
use super::grid::{Bounds, Grid, Point, UNIT};
use super::surfaces::{Corner, Surface};
use super::tiling::MAX_UV;
use crate::Options;
use crate::support::group_by;

/// The vertex limit is TGX's, and counts only positions. That many positions hardly ever span more than 255 triangles.
pub(super) const LIMITS: Limits = Limits { vertices: 128, triangles: 255 };
/// A meshlet has at most this many normals, and this many UVs.
const MAX_COUNT: usize = u8::MAX as usize;
/// This bit marks an element that continues its chain across the second edge.
const TURN_BIT: u8 = 0x80;

pub(super) struct Meshlet {
    pub(super) bounds: Bounds,
    /// These are the numbers of positions, normals and UVs.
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

/// The properties that all triangles of one meshlet share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MeshletKey {
    material: u8,
    has_normals: bool,
    has_uvs: bool,
    /// Front and back faces are kept apart, since a meshlet with both could never be culled.
    is_back: bool,
}

/// Builds the meshlets, sorted by material so that TGX sets each material up once. `materials` has one index per
/// surface.
pub(super) fn build(surfaces: Vec<Surface>, materials: &[u8], grid: &Grid, options: &Options) -> Vec<Meshlet> {
    let options = options.meshlets.clone().unwrap_or_default();
    let limits = options.limits.map_or(LIMITS, clamp_limits);
    let cone_weight = options.cone_weight.unwrap_or(meshlet::DEFAULT_CONE_WEIGHT);
    let keyed = surfaces.into_iter().zip(materials).map(|(surface, &material)| {
        let Surface { has_normals, has_uvs, is_back, .. } = surface;
        let key = MeshletKey { material, has_normals, has_uvs, is_back };
        (key, (key, surface))
    });
    let mut groups = group_by(keyed);
    groups.sort_by_key(|group| group[0].0.material);
    let group_meshlets = |group: Vec<(MeshletKey, Surface)>| {
        let key = group[0].0;
        let triangles = group.into_iter().flat_map(|(_, surface)| surface.triangles);
        let rounded = triangles.map(|triangle| triangle.corners.map(|corner| Vertex::new(corner, grid)));
        let has_extent = |[a, b, c]: &[Vertex; 3]| a.point != b.point && b.point != c.point && c.point != a.point;
        split(&Vec::from_iter(rounded.filter(has_extent)), key, limits, cone_weight)
    };
    groups.into_par_iter().flat_map_iter(group_meshlets).collect()
}

pub(super) fn clamp_limits(requested: Limits) -> Limits {
    Limits { vertices: requested.vertices.min(LIMITS.vertices), triangles: requested.triangles.min(LIMITS.triangles) }
}

impl Vertex {
    fn new(Corner { position, normal, uv }: Corner, grid: &Grid) -> Self {
        let round = |value: f32| (f64::from(value).clamp(-1.0, 1.0) * UNIT).round() as i16;
        Self {
            point: grid.point(position),
            normal: normal.to_array().map(round),
            uv: (uv / MAX_UV).to_array().map(round),
        }
    }
}

/// Splits triangles into meshlets. Normals and UVs are indexed separately, so the builder sees only positions and can
/// grow meshlets across seams.
fn split(triangles: &[[Vertex; 3]], key: MeshletKey, limits: Limits, cone_weight: f32) -> Vec<Meshlet> {
    let corners: Vec<[f32; 3]> = triangles.as_flattened().iter().map(|vertex| vertex.point.map(f32::from)).collect();
    let welded = weld::by_position(&corners);
    let meshlets = meshlet::greedy(welded.table(), &welded.apply_to_vertices(&corners), limits, cone_weight);

    // The builder returns the same triangles in another order, so sorting both lists pairs them up.
    let sources = sorted(welded.table().as_chunks().0.iter().copied());
    let built = sorted(meshlets.iter().flat_map(|meshlet| meshlet.corners()));
    let mut order = vec![0; triangles.len()];
    built.into_iter().zip(sources).for_each(|(index, source)| order[index] = source);

    let span_meshlets = |span: &meshlet::Span| {
        let members = &order[span.triangle_offset as usize..][..span.triangle_count as usize];
        let subset: Vec<[Vertex; 3]> = members.iter().map(|&member| triangles[member]).collect();
        let smaller = Limits { triangles: subset.len() * 3 / 5, ..limits };
        encode(&subset, key).map_or_else(|| split(&subset, key, smaller, cone_weight), |meshlet| vec![meshlet])
    };
    meshlets.spans.par_iter().flat_map_iter(span_meshlets).collect()
}

/// Returns the indices of the triangles, sorted by a key that does not depend on which corner is first.
fn sorted(triangles: impl Iterator<Item = [u32; 3]>) -> Vec<usize> {
    let mut keyed: Vec<_> = triangles.map(|[a, b, c]| [a, b, c].min([b, c, a]).min([c, a, b])).zip(0..).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, index)| index).collect()
}

/// Encodes one meshlet, or returns `None` if it has too many normals or UVs.
fn encode(triangles: &[[Vertex; 3]], key: MeshletKey) -> Option<Meshlet> {
    let bounds = Bounds::around(&Vec::from_iter(triangles.iter().map(|triangle| triangle.map(|vertex| vertex.point))));
    let mut positions = ValueTable::default();
    let mut normals = ValueTable::default();
    let mut uvs = ValueTable::default();
    let mut element = |vertex: Vertex| {
        let uv = key.has_uvs.then(|| uvs.index_of(vertex.uv));
        let normal = key.has_normals.then(|| normals.index_of(vertex.normal));
        (positions.index_of(bounds.local(vertex.point)), uv, normal)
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
        for ChainElement { element: (position, uv, normal), turns } in chain {
            bytes.push(position | if turns { TURN_BIT } else { 0 });
            bytes.extend(uv.into_iter().chain(normal));
        }
    }
    // A chain of length zero ends the payload.
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    Some(Meshlet {
        bounds,
        counts: counts.map(|count| count as u8),
        material: key.material,
        payload: bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
        triangle_count: triangles.len(),
    })
}

/// A table of distinct values, in the order of their first use.
#[derive(Default)]
struct ValueTable<T> {
    values: Vec<T>,
    indices: HashMap<T, u8>,
}

impl<T: Copy + Eq + Hash> ValueTable<T> {
    /// Returns the index of a value, and adds the value if it is new. Indices wrap around beyond 256 values.
    fn index_of(&mut self, value: T) -> u8 {
        *self.indices.entry(value).or_insert_with(|| {
            self.values.push(value);
            (self.values.len() - 1) as u8
        })
    }
}
