//! How far each property of a node may be off before the model is seen to move.
//!
//! A rig is an animated node with all below it. Its points may move by a share of its size, in the world, and the
//! nodes on the way to a point split that among them. What a node's share means for its keys follows from its leverage.

use foldhash::HashSet;
use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Id, Mesh, Node, Property, Skin};
use rayon::prelude::*;

use crate::analysis;
use crate::passes::mesh::Influences;
use crate::support::Bounds;

/// Of the size of a rig.
const RIG_ERROR: f64 = 5e-4;
/// Of the size of one part, however small it is beside its rig. As an angle it is about half a degree.
const PART_ERROR: f64 = 0.01;
/// Any node may be a socket, for something of this share of its rig.
const SOCKET_SIZE: f64 = 0.05;
/// Of the range of a track whose leverage is unknown or, as for a camera, unbounded.
const SHARP_ERROR: f64 = 1.0 / 16384.0;
/// Of the size of a mesh that morphs.
const MORPH_ERROR: f64 = 1e-3;

/// The tolerance of a node's translation in its parent's units, of its rotation in radians, and so on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tolerance {
    translation: f64,
    rotation: f64,
    scale: f64,
    weights: f64,
    pub(super) is_in_rig: bool,
}

impl Tolerance {
    pub(super) fn of(&self, property: &Property) -> f64 {
        match property {
            Property::Translation => self.translation,
            Property::Rotation => self.rotation,
            Property::Scale => self.scale,
            Property::Weights => self.weights,
            Property::Other(_) => 0.0,
        }
    }
}

/// All that hangs on a node.
#[derive(Clone, Copy)]
struct Load {
    /// In the world.
    bounds: Bounds,
    /// The origins of the nodes, which stand for a rig without geometry.
    skeleton: Bounds,
    /// From the node's origin, in its own units and in any pose.
    reach: f64,
    /// The most animated nodes on one way down, itself left out.
    links_below: u32,
    /// It has a camera, a light or something else whose effect has no bounds.
    is_sharp: bool,
}

impl Load {
    fn size(&self) -> f64 {
        if self.bounds.is_empty() { self.skeleton.extent() } else { self.bounds.extent() }
    }
}

/// All are multiplied by `slack`.
pub(super) fn tolerances(document: &Document, slack: f64) -> Vec<Tolerance> {
    let hierarchy = Hierarchy::new(&document.nodes);
    let extremes = analysis::extremes(document);
    let moves = analysis::moving_nodes(document);
    let world = analysis::grown_matrices(document, &hierarchy, &extremes);
    let scale = |id: Id<Node>| extremes[id.index()].scale.max_element();

    let carried = carried_bounds(document);
    let mut loads: Vec<Load> = (document.nodes.iter().zip(&carried).zip(&world))
        .map(|((node, own), world)| Load {
            bounds: own.transformed(world),
            skeleton: Bounds::at(world.w_axis.truncate()),
            reach: own.radius(),
            links_below: 0,
            is_sharp: node.camera.is_some() || node.mesh.is_none() && !node.meta.extensions.is_empty(),
        })
        .collect();
    for &id in hierarchy.top_down().iter().rev() {
        let Some(parent) = hierarchy.parent(id) else { continue };
        let child = loads[id.index()];
        let all = loads[parent.index()];
        loads[parent.index()] = Load {
            bounds: all.bounds.union(child.bounds),
            skeleton: all.skeleton.union(child.skeleton),
            reach: all.reach.max(extremes[id.index()].offset + scale(id) * child.reach),
            links_below: all.links_below.max(child.links_below + u32::from(moves[id.index()])),
            is_sharp: all.is_sharp || child.is_sharp,
        };
    }

    let magnifications = hierarchy.inherit(1.0, |id, above| above * scale(id));
    let rigs = hierarchy.inherit((None, 0), |id, &(size, links): &(Option<f64>, u32)| match moves[id.index()] {
        true => (size.or(Some(loads[id.index()].size())), links + 1),
        false => (size, links),
    });
    let weights: Vec<f64> = document.meshes.par_iter().map(weight_tolerance).collect();
    let tolerance = |(id, node): (Id<Node>, &Node)| {
        let load = loads[id.index()];
        let (rig, links) = rigs[id.index()];
        let above = hierarchy.parent(id).map_or(1.0, |parent| magnifications[parent.index()]);
        let size = rig.unwrap_or(0.0);
        let error = size * RIG_ERROR / f64::from((links + load.links_below).max(1)).sqrt();
        let lever = load.reach * above * scale(id);
        let socket = size * SOCKET_SIZE;
        let part_error = PART_ERROR * Some(load.bounds.extent()).filter(|&part| part > 0.0).unwrap_or(socket);
        let mut translation = error.min(part_error) / above;
        let mut rotation = (error / lever.max(socket)).min(part_error / lever).min(PART_ERROR);
        if load.is_sharp || !(translation.is_normal() && rotation.is_normal()) {
            let bounded = |known: f64, sharp: f64| if known.is_normal() { known.min(sharp) } else { sharp };
            translation = bounded(translation, extremes[id.index()].travel * SHARP_ERROR);
            rotation = bounded(rotation, 2.5 * SHARP_ERROR);
        }
        let weights = node.mesh.map_or(0.0, |mesh| weights[mesh.index()]);
        let [translation, rotation, weights] = [translation, rotation, weights].map(|tolerance| tolerance * slack);
        Tolerance { translation, rotation, scale: rotation * scale(id), weights, is_in_rig: rig.is_some() }
    };
    document.nodes.entries().map(tolerance).collect()
}

/// The geometry that moves with each node and with none of its children, in the node's own space.
fn carried_bounds(document: &Document) -> Vec<Bounds> {
    let reaches: Vec<Bounds> = document.meshes.par_iter().map(analysis::mesh_reach).collect();
    let own = |node: &Node| match (node.mesh.map(|mesh| reaches[mesh.index()]), &node.instances) {
        (Some(mesh), Some(copies)) => copies.transforms().iter().map(|copy| mesh.transformed(&copy.matrix())).collect(),
        (Some(mesh), None) if node.skin.is_none() => mesh,
        _ => Bounds::EMPTY,
    };
    let mut carried: Vec<Bounds> = document.nodes.iter().map(own).collect();
    let skinned: HashSet<(Id<Mesh>, Id<Skin>)> =
        document.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)).collect();
    let of_pair =
        |(mesh, skin): (Id<Mesh>, Id<Skin>)| (skin, joint_bounds(&document.meshes[mesh], &document.skins[skin]));
    for (skin, boxes) in Vec::from_iter(skinned).into_par_iter().map(of_pair).collect::<Vec<_>>() {
        for (joint, bounds) in document.skins[skin].joints.iter().zip(boxes) {
            carried[joint.index()] = carried[joint.index()].union(bounds);
        }
    }
    carried
}

/// The vertices that each joint has weight on, in the joint's space.
fn joint_bounds(mesh: &Mesh, skin: &Skin) -> Vec<Bounds> {
    let mut boxes = vec![Bounds::EMPTY; skin.joints.len()];
    for geometry in mesh.primitives.iter().map(|primitive| &primitive.geometry) {
        let Some((positions, influences)) = geometry.positions().zip(Influences::read(geometry)) else { continue };
        for (&position, vertex) in positions.vectors::<3>().iter().zip(influences.vertices()) {
            let point = glam::Vec3::from(position).as_dvec3();
            for &(joint, _) in vertex.iter().filter(|(_, weight)| *weight > 0.0) {
                let grow = |bounds: &mut Bounds| *bounds = bounds.union(Bounds::at(point));
                boxes.get_mut(usize::from(joint)).into_iter().for_each(grow);
            }
        }
    }
    for (bounds, matrix) in
        boxes.iter_mut().zip(skin.inverse_bind_matrices.iter().flat_map(|all| all.vectors::<16>().into_owned()))
    {
        *bounds = bounds.transformed(&DMat4::from_cols_array(&matrix.map(f64::from)));
    }
    boxes
}

fn weight_tolerance(mesh: &Mesh) -> f64 {
    let deltas: Bounds = mesh.primitives.iter().map(|primitive| analysis::morph_bounds(&primitive.geometry)).collect();
    if deltas.radius() > 0.0 {
        (MORPH_ERROR * analysis::mesh_reach(mesh).extent() / deltas.radius()).min(PART_ERROR)
    } else {
        PART_ERROR
    }
}
