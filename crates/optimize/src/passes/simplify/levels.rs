//! Storing the levels of detail of each geometry, either as `MSFT_lod` nodes or as one document per level.

use std::f64::consts::PI;

use foldhash::HashMap;
use gltfpack_document::extensions::LOD;
use gltfpack_document::{Channel, Document, Geometry, Id, Mesh, Meta, Mode, Node, Pin, Primitive, Stream};
use serde_json::{Value, json};

use super::attachments::{self, LodAttachment};
use crate::Keep;
use crate::passes::{mesh, scene};
use crate::support::{for_each_geometry, shortest_within};

const COVERAGE: &str = "MSFT_screencoverage";
/// A coarser level takes over when its error is one pixel on a screen with this many pixels.
const SCREEN_PIXELS: f64 = 1920.0 * 1080.0;

/// Replaces each mesh by one of its levels. Level 0 is the finest.
pub(crate) fn only_level(document: &mut Document, level: usize) {
    for mesh in document.meshes.iter_mut().filter(|mesh| !mesh.level_errors.is_empty()) {
        let has_any = mesh.primitives.iter().any(|primitive| at_level(primitive, level).is_some());
        let keeps_indices = mesh.meta.pinned(Pin::NAME_AND_EXTRAS) || !has_any;
        let select = |primitive: &Primitive| {
            at_level(primitive, level).or_else(|| keeps_indices.then(|| placeholder(primitive)))
        };
        mesh.primitives = mesh.primitives.iter().filter_map(select).collect();
    }
    let changed = |document: &Document, mesh: Id<Mesh>, _, _: &Primitive| {
        (!document.meshes[mesh].level_errors.is_empty()).then_some(())
    };
    for_each_geometry(document, changed, |geometry, ()| {
        mesh::order_vertices(geometry);
        geometry.indices.take_if(|_| geometry.mode == Mode::Points);
    });
    // Each level may have baked maps of its own.
    scene::prune(document);
}

/// Returns the indices that a geometry draws at one level.
pub(crate) fn indices_at(geometry: &Geometry, level: usize) -> Option<&Stream> {
    level.checked_sub(1).and_then(|coarser| geometry.levels.get(coarser)).or(geometry.indices.as_ref())
}

/// Returns a primitive at one level, or `None` if that level is empty.
fn at_level(primitive: &Primitive, level: usize) -> Option<Primitive> {
    let indices = indices_at(&primitive.geometry, level).cloned();
    indices.as_ref().is_none_or(|list| list.count() > 0).then(|| with_indices(primitive, indices))
}

fn placeholder(primitive: &Primitive) -> Primitive {
    with_indices(primitive, Some(Stream::from_indices(vec![0; 3])))
}

fn with_indices(primitive: &Primitive, indices: Option<Stream>) -> Primitive {
    let mut primitive = primitive.clone();
    primitive.geometry.indices = indices;
    primitive.geometry.levels = Vec::new();
    primitive
}

/// The coarser meshes that replace one mesh.
struct LodChain {
    meshes: Vec<Id<Mesh>>,
    /// These are the smallest ratios of the screen at which each level is shown, finest first.
    coverages: Vec<f64>,
}

/// Adds `MSFT_lod`, with a node per level, to each node whose mesh has levels.
pub(crate) fn link_levels(document: &mut Document, keep: &Keep) {
    let mut chains = HashMap::default();
    let mut lod_nodes = HashMap::default();
    let mut new_children = HashMap::default();
    for (id, attachment) in document.nodes.ids().zip(attachments::find(document, keep)) {
        let has_levels = |&mesh: &Id<Mesh>| !useful_levels(&document.meshes[mesh]).is_empty();
        let Some(mesh) = document.nodes[id].mesh.filter(has_levels) else { continue };
        let owner = match attachment {
            LodAttachment::SameNode => id,
            LodAttachment::NewChild => {
                let child = scene::move_mesh_to_child(document, id, Default::default());
                new_children.insert(id, child);
                child
            }
            LodAttachment::Impossible(_) => continue,
        };
        let chain = chains.entry(mesh).or_insert_with(|| chain(document, mesh));
        lod_nodes.insert(owner, attach(document, owner, chain));
    }
    scene::retarget_weights(document, |node| new_children.get(&node).copied());
    for clip in document.animations.iter_mut() {
        let lod_channels = |channel: &Channel| {
            let nodes = channel.node.and_then(|node| lod_nodes.get(&node)).into_iter().flatten();
            nodes.map(|&node| Channel { node: Some(node), ..channel.clone() }).collect::<Vec<_>>()
        };
        clip.channels.extend(clip.channels.iter().flat_map(lod_channels).collect::<Vec<_>>());
    }
    for mesh in document.meshes.iter_mut().filter(|mesh| !mesh.level_errors.is_empty()) {
        mesh.primitives = mesh.primitives.iter().filter_map(|primitive| at_level(primitive, 0)).collect();
    }
    document.primitives_mut().for_each(|primitive| primitive.geometry.levels.clear());
}

/// Returns the levels that are not empty and draw less than the level before them.
fn useful_levels(mesh: &Mesh) -> Vec<usize> {
    let size = |level: usize| {
        let index_count =
            |geometry: &Geometry| indices_at(geometry, level).map_or(geometry.vertex_count(), Stream::count);
        mesh.primitives.iter().map(|primitive| index_count(&primitive.geometry)).sum::<usize>()
    };
    (1..=mesh.level_errors.len()).filter(|&level| (1..size(level - 1)).contains(&size(level))).collect()
}

fn chain(document: &mut Document, id: Id<Mesh>) -> LodChain {
    let mut chain = LodChain { meshes: Vec::new(), coverages: Vec::new() };
    for level in useful_levels(&document.meshes[id]) {
        let finest = &document.meshes[id];
        // This is the screen coverage of the bounding sphere when the error is one pixel.
        let coverage = PI / f64::from(finest.level_errors[level - 1]).powi(2) / SCREEN_PIXELS;
        let limit = chain.coverages.last().map_or(1.0, |finer| finer * 0.9);
        chain.coverages.push(shortest_within(coverage.min(limit), coverage.min(limit) / 100.0));
        let primitives = finest.primitives.iter().filter_map(|primitive| at_level(primitive, level)).collect();
        let meta = level_meta(&finest.meta, level);
        chain.meshes.push(document.meshes.add(Mesh {
            primitives,
            weights: finest.weights.clone(),
            meta,
            ..Mesh::default()
        }));
    }
    chain.coverages.push(0.0);
    chain
}

fn level_meta(finest: &Meta, level: usize) -> Meta {
    Meta { name: finest.name.as_ref().map(|name| format!("{name}_LOD{level}")), ..finest.clone() }
}

fn attach(document: &mut Document, owner: Id<Node>, chain: &LodChain) -> Vec<Id<Node>> {
    let finest = document.nodes[owner].clone();
    let add = |(level, &mesh): (usize, &Id<Mesh>)| {
        document.nodes.add(Node { mesh: Some(mesh), meta: level_meta(&finest.meta, level), ..finest.clone() })
    };
    let nodes: Vec<Id<Node>> = (1..).zip(&chain.meshes).map(add).collect();
    let meta = &mut document.nodes[owner].meta;
    meta.extensions.insert(LOD.to_owned(), json!({ "ids": Vec::from_iter(nodes.iter().map(|node| node.index())) }));
    if let Value::Object(extras) = &mut **meta.extras.get_or_insert_with(|| Box::new(json!({}))) {
        extras.insert(COVERAGE.to_owned(), json!(chain.coverages));
    }
    nodes
}
