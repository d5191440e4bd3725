//! Turning the levels of geometries into what a file can hold: `MSFT_lod`, or a document for each.

use std::f64::consts::PI;

use foldhash::HashMap;
use gltfpack_document::extensions::LOD;
use gltfpack_document::{Channel, Document, Geometry, Id, Mesh, Meta, Mode, Node, Pin, Primitive, Stream};
use serde_json::{Value, json};

use super::seats::{self, Seat};
use crate::Keep;
use crate::passes::{mesh, scene};
use crate::support::{for_each_geometry, shortest_within};

const COVERAGE: &str = "MSFT_screencoverage";
/// A level takes over when its error is one pixel on a screen with this many.
const SCREEN_PIXELS: f64 = 1920.0 * 1080.0;

/// Makes a level the only one. Level 0 is the finest.
pub(crate) fn only_level(document: &mut Document, level: usize) {
    for mesh in document.meshes.iter_mut().filter(|mesh| !mesh.level_errors.is_empty()) {
        let has_any = mesh.primitives.iter().any(|primitive| at_level(primitive, level).is_some());
        let keeps_places = mesh.meta.pinned(Pin::LABELS) || !has_any;
        let select =
            |primitive: &Primitive| at_level(primitive, level).or_else(|| keeps_places.then(|| placeholder(primitive)));
        mesh.primitives = mesh.primitives.iter().filter_map(select).collect();
    }
    let changed = |document: &Document, mesh: Id<Mesh>, _, _: &Primitive| {
        (!document.meshes[mesh].level_errors.is_empty()).then_some(())
    };
    for_each_geometry(document, changed, |geometry, ()| {
        mesh::order_vertices(geometry);
        geometry.indices.take_if(|_| geometry.mode == Mode::Points);
    });
}

fn indices_at(geometry: &Geometry, level: usize) -> Option<&Stream> {
    level.checked_sub(1).and_then(|coarser| geometry.levels.get(coarser)).or(geometry.indices.as_ref())
}

/// None if nothing is left of it.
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

/// The coarser meshes that stand in for one.
struct Chain {
    meshes: Vec<Id<Mesh>>,
    /// The least share of the screen at which each is shown, from the finest on.
    coverages: Vec<f64>,
}

/// Gives each node that draws a mesh with levels a node for each of them.
pub(crate) fn link_levels(document: &mut Document, keep: &Keep) {
    let mut chains = HashMap::default();
    let mut stand_ins = HashMap::default();
    let mut new_holders = HashMap::default();
    for (id, seat) in document.nodes.ids().zip(seats::find(document, keep)) {
        let has_levels = |&mesh: &Id<Mesh>| !useful_levels(&document.meshes[mesh]).is_empty();
        let Some(mesh) = document.nodes[id].mesh.filter(has_levels) else { continue };
        let holder = match seat {
            Seat::Own => id,
            Seat::NewChild => {
                let child = scene::move_mesh_to_child(document, id, Default::default());
                new_holders.insert(id, child);
                child
            }
            Seat::Nowhere(_) => continue,
        };
        let chain = chains.entry(mesh).or_insert_with(|| chain(document, mesh));
        stand_ins.insert(holder, attach(document, holder, chain));
    }
    scene::retarget_weights(document, |node| new_holders.get(&node).copied());
    for clip in document.animations.iter_mut() {
        let copies = |channel: &Channel| {
            let nodes = channel.node.and_then(|node| stand_ins.get(&node)).into_iter().flatten();
            nodes.map(|&node| Channel { node: Some(node), ..channel.clone() }).collect::<Vec<_>>()
        };
        clip.channels.extend(clip.channels.iter().flat_map(copies).collect::<Vec<_>>());
    }
    document.primitives_mut().for_each(|primitive| primitive.geometry.levels.clear());
}

/// Those that draw less than the one before them, and still something.
fn useful_levels(mesh: &Mesh) -> Vec<usize> {
    let size = |level: usize| {
        let of = |geometry: &Geometry| indices_at(geometry, level).map_or(geometry.vertex_count(), Stream::count);
        mesh.primitives.iter().map(|primitive| of(&primitive.geometry)).sum::<usize>()
    };
    (1..=mesh.level_errors.len()).filter(|&level| (1..size(level - 1)).contains(&size(level))).collect()
}

fn chain(document: &mut Document, id: Id<Mesh>) -> Chain {
    let mut chain = Chain { meshes: Vec::new(), coverages: Vec::new() };
    for level in useful_levels(&document.meshes[id]) {
        let finest = &document.meshes[id];
        // The disc around the mesh, at the size at which the error is a pixel.
        let coverage = PI / f64::from(finest.level_errors[level - 1]).powi(2) / SCREEN_PIXELS;
        let most = chain.coverages.last().map_or(1.0, |finer| finer * 0.9);
        chain.coverages.push(shortest_within(coverage.min(most), coverage.min(most) / 100.0));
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

fn attach(document: &mut Document, holder: Id<Node>, chain: &Chain) -> Vec<Id<Node>> {
    let finest = document.nodes[holder].clone();
    let add = |(level, &mesh): (usize, &Id<Mesh>)| {
        document.nodes.add(Node { mesh: Some(mesh), meta: level_meta(&finest.meta, level), ..finest.clone() })
    };
    let nodes: Vec<Id<Node>> = (1..).zip(&chain.meshes).map(add).collect();
    let meta = &mut document.nodes[holder].meta;
    meta.extensions.insert(LOD.to_owned(), json!({ "ids": Vec::from_iter(nodes.iter().map(|node| node.index())) }));
    if let Value::Object(extras) = &mut **meta.extras.get_or_insert_with(|| Box::new(json!({}))) {
        extras.insert(COVERAGE.to_owned(), json!(chain.coverages));
    }
    nodes
}
