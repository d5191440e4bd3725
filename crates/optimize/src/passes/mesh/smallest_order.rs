//! Chooses among several triangle orders by their compressed size.
//!
//! No order is best for all meshes. The spiral suits scans, a search suits grids of quads, and the source's order keeps
//! the repeats that a modelling tool made.

use foldhash::HashMap;
use gltfpack_core::analyze::{self, CacheModel};
use gltfpack_core::codec::triangles;
use gltfpack_core::codec::vertex::{self, Version};
use gltfpack_core::order::{self, DEFAULT_FIFO_SIZE};
use gltfpack_document::{Document, Geometry, Owner, Stream, rough_brotli_size};
use rayon::prelude::*;

use super::order_vertices;
use crate::Effort;
use crate::support::{for_each_geometry, group_by, identity};

/// Each island is tried from this many places.
const STARTS: usize = 4;
/// The highest effort also tries these numbers. With none, equal islands keep equal orders.
const MORE_STARTS: [usize; 3] = [0, 1, 16];
/// The source's order may have this many times the vertex cache misses of the spiral.
const MAX_CACHE_MISSES: f32 = 1.25;
/// Primitives with fewer triangles all take the same kind of order, since they often repeat parts of each other.
const MIN_OWN_CHOICE: usize = 1 << 11;
/// Sizes are estimated with whole bytes, in which brotli finds the repeats that an order keeps.
const LEAST_SAVING: f32 = 1.0;
/// The search looks at this many streams, which leaves out most morph targets.
const MAX_SEARCHED_STREAMS: usize = 12;

/// The orders of one geometry besides the spiral. Each kind of order has the same index for all geometries.
pub(super) struct Alternatives(Vec<Geometry>);

impl Alternatives {
    /// Takes a geometry in the source's order, and the same in the spiral order.
    pub(super) fn new(source: &Geometry, spiral: &Geometry, effort: Effort) -> Self {
        let positions = source.positions().map(Stream::vectors::<3>).unwrap_or_default();
        let streams = Vec::from_iter(source.streams().take(MAX_SEARCHED_STREAMS).map(|(_, stream)| stream.view()));
        let ordered = |order: &dyn Fn(&mut [u32])| {
            let mut geometry = source.clone();
            geometry.indices.iter_mut().for_each(|list| list.edit_indices(|indices| order(indices)));
            order_vertices(&mut geometry);
            geometry
        };
        let searched =
            |starts: usize| ordered(&|indices| order::for_small_deltas(indices, &positions, &streams, starts));
        let cache = CacheModel::fifo(DEFAULT_FIFO_SIZE);
        let misses = |it: &Geometry| analyze::vertex_cache(it.index_list(), it.vertex_count(), &cache).acmr;
        let draws_well = misses(source) <= MAX_CACHE_MISSES * misses(spiral);
        let mut orders = vec![searched(STARTS), if draws_well { ordered(&|_| {}) } else { spiral.clone() }];
        if effort == Effort::Max {
            orders.extend(MORE_STARTS.map(searched));
            orders.push(ordered(&|indices| order::for_vertex_cache(indices, positions.len())));
        }
        Self(orders)
    }
}

/// Gives each primitive the smallest of its orders. The alternatives come with one of the primitives that they are for.
pub(super) fn choose(document: &mut Document, alternatives: Vec<(Owner, Option<Alternatives>)>) {
    let with_spiral = |(owner, alternatives): (Owner, Option<Alternatives>)| {
        let (Owner::Primitive(mesh, index), Alternatives(mut orders)) = (owner, alternatives?) else { return None };
        orders.insert(0, document.meshes[mesh].primitives[index].geometry.clone());
        Some(((orders[0].triangle_count() >= MIN_OWN_CHOICE).then_some((mesh, index)), orders))
    };
    let groups = group_by(alternatives.into_iter().filter_map(with_spiral));
    let smallest = |group: &Vec<Vec<Geometry>>| {
        let size = |kind: usize| {
            let is_new = kind == 0 || group.iter().any(|orders| orders[kind] != orders[0]);
            is_new.then(|| (compressed_size(group.iter().map(|orders| &orders[kind])), kind))
        };
        (0..group[0].len()).into_par_iter().filter_map(size).min().map_or(0, |(_, kind)| kind)
    };
    let kinds: Vec<usize> = groups.par_iter().map(smallest).collect();
    let chosen =
        groups.iter().zip(kinds).flat_map(|(group, kind)| group.iter().map(move |orders| (&orders[0], &orders[kind])));
    let (spirals, chosen): (Vec<_>, Vec<_>) = chosen.unzip();
    let by_spiral: HashMap<_, usize> = spirals.into_iter().map(identity).zip(0..).collect();
    for_each_geometry(
        document,
        |_, _, _, primitive| by_spiral.get(&identity(&primitive.geometry)).copied(),
        |geometry, &index| *geometry = chosen[index].clone(),
    );
}

/// Estimates the size of some geometries after the codecs and brotli. Like streams are joined, as they are in a file.
fn compressed_size<'a>(geometries: impl Iterator<Item = &'a Geometry> + Clone) -> u64 {
    let indices = Vec::from_iter(geometries.clone().map(Geometry::index_list)).concat();
    let mut encoded = triangles::encode(&indices, triangles::Version::V1);
    let streams = geometries.flat_map(|geometry| geometry.streams().take(MAX_SEARCHED_STREAMS));
    for streams in group_by(streams.map(|(attribute, stream)| ((attribute, stream.format()), stream))) {
        let stride = streams[0].format().padded_size();
        let bytes = |stream: &&Stream| stream.bytes_at_stride(stride).to_vec();
        let joined = Vec::from_iter(streams.iter().map(bytes)).concat();
        encoded.extend(vertex::encode_loosely(&joined, stride, Version::V0, vertex::Effort::Best, LEAST_SAVING));
    }
    rough_brotli_size(&encoded)
}
