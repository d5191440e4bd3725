//! Computes how much error each property of a node may have before the model visibly moves.
//!
//! A rig is an animated node with all its descendants. Its vertices may move by a ratio of its world-space size, and
//! that error is divided among the animated nodes of each chain. A node's lever arm converts its part into a tolerance
//! for its keyframes.

use foldhash::HashSet;
use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Id, Mesh, Node, Property, Skin};
use rayon::prelude::*;

use crate::analysis;
use crate::support::Bounds;
use crate::support::Influences;

/// A vertex may move by this ratio of the size of its rig.
const RIG_ERROR: f64 = 5e-4;
/// A subtree may move by this ratio of its own size, however small it is in its rig. As an angle it is about half a
/// degree.
const PART_ERROR: f64 = 0.01;
/// An application may attach an object to any node. Such an object is assumed to have this ratio of the rig's size.
const SOCKET_SIZE: f64 = 0.05;
/// A channel whose lever arm is unknown or, as for a camera, unbounded may be off by this ratio of its range.
const UNBOUNDED_ERROR: f64 = 1.0 / 16384.0;
/// A morphed vertex may move by this ratio of the size of its mesh.
const MORPH_ERROR: f64 = 1e-3;

/// The allowed error of a node's properties. Translation is in the parent's units, and rotation is in radians.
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

/// A summary of a node and its descendants.
#[derive(Clone, Copy)]
struct Subtree {
    /// The world-space bounds of the geometry.
    bounds: Bounds,
    /// The world-space bounds of the node origins, which give the size of a rig without geometry.
    skeleton: Bounds,
    /// The largest distance of the geometry from the node's origin, in the node's units and in any pose.
    radius: f64,
    /// The largest number of animated nodes on any path to a leaf, not counting the node itself.
    animated_depth: u32,
    /// The subtree has a camera, a light or something else whose effect is unbounded.
    is_unbounded: bool,
}

impl Subtree {
    fn size(&self) -> f64 {
        if self.bounds.is_empty() { self.skeleton.extent() } else { self.bounds.extent() }
    }
}

/// Returns the tolerances of each node, multiplied by `factor`.
pub(super) fn tolerances(document: &Document, factor: f64) -> Vec<Tolerance> {
    let hierarchy = Hierarchy::new(&document.nodes);
    let extremes = analysis::extremes(document);
    let is_animated = analysis::moving_nodes(document);
    let world = analysis::grown_matrices(document, &hierarchy, &extremes);
    let scale = |id: Id<Node>| extremes[id.index()].scale.max_element();

    let attached = attached_bounds(document);
    let mut subtrees: Vec<Subtree> = (document.nodes.iter().zip(&attached).zip(&world))
        .map(|((node, local), world)| Subtree {
            bounds: local.transformed(world),
            skeleton: Bounds::at(world.w_axis.truncate()),
            radius: local.radius(),
            animated_depth: 0,
            is_unbounded: node.camera.is_some() || node.mesh.is_none() && !node.meta.extensions.is_empty(),
        })
        .collect();
    for &id in hierarchy.top_down().iter().rev() {
        let Some(parent) = hierarchy.parent(id) else { continue };
        let child = subtrees[id.index()];
        let merged = subtrees[parent.index()];
        subtrees[parent.index()] = Subtree {
            bounds: merged.bounds.union(child.bounds),
            skeleton: merged.skeleton.union(child.skeleton),
            radius: merged.radius.max(extremes[id.index()].offset + scale(id) * child.radius),
            animated_depth: merged.animated_depth.max(child.animated_depth + u32::from(is_animated[id.index()])),
            is_unbounded: merged.is_unbounded || child.is_unbounded,
        };
    }

    let world_scales = hierarchy.inherit(1.0, |id, parent_scale| parent_scale * scale(id));
    let rigs = hierarchy.inherit((None, 0), |id, &(size, animated_ancestors): &(Option<f64>, u32)| {
        match is_animated[id.index()] {
            true => (size.or(Some(subtrees[id.index()].size())), animated_ancestors + 1),
            false => (size, animated_ancestors),
        }
    });
    let weights: Vec<f64> = document.meshes.par_iter().map(weight_tolerance).collect();
    let tolerance = |(id, node): (Id<Node>, &Node)| {
        let subtree = subtrees[id.index()];
        let (rig, animated_ancestors) = rigs[id.index()];
        let parent_scale = hierarchy.parent(id).map_or(1.0, |parent| world_scales[parent.index()]);
        let size = rig.unwrap_or(0.0);
        let error = size * RIG_ERROR / f64::from((animated_ancestors + subtree.animated_depth).max(1)).sqrt();
        let lever_arm = subtree.radius * parent_scale * scale(id);
        let socket = size * SOCKET_SIZE;
        let part_error = PART_ERROR * Some(subtree.bounds.extent()).filter(|&part| part > 0.0).unwrap_or(socket);
        let mut translation = error.min(part_error) / parent_scale;
        let mut rotation = (error / lever_arm.max(socket)).min(part_error / lever_arm).min(PART_ERROR);
        if subtree.is_unbounded || !(translation.is_normal() && rotation.is_normal()) {
            let bounded = |known: f64, fallback: f64| if known.is_normal() { known.min(fallback) } else { fallback };
            translation = bounded(translation, extremes[id.index()].travel * UNBOUNDED_ERROR);
            rotation = bounded(rotation, 2.5 * UNBOUNDED_ERROR);
        }
        let weights = node.mesh.map_or(0.0, |mesh| weights[mesh.index()]);
        let [translation, rotation, weights] = [translation, rotation, weights].map(|tolerance| tolerance * factor);
        Tolerance { translation, rotation, scale: rotation * scale(id), weights, is_in_rig: rig.is_some() }
    };
    document.nodes.entries().map(tolerance).collect()
}

/// Returns the bounds of the geometry that each node moves directly, in the node's local space.
fn attached_bounds(document: &Document) -> Vec<Bounds> {
    let mesh_bounds: Vec<Bounds> = document.meshes.par_iter().map(analysis::mesh_reach).collect();
    let rigid_bounds = |node: &Node| match (node.mesh.map(|mesh| mesh_bounds[mesh.index()]), &node.instances) {
        (Some(mesh), Some(copies)) => copies.transforms().iter().map(|copy| mesh.transformed(&copy.matrix())).collect(),
        (Some(mesh), None) if node.skin.is_none() => mesh,
        _ => Bounds::EMPTY,
    };
    let mut attached: Vec<Bounds> = document.nodes.iter().map(rigid_bounds).collect();
    let skinned: HashSet<(Id<Mesh>, Id<Skin>)> =
        document.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)).collect();
    let of_pair =
        |(mesh, skin): (Id<Mesh>, Id<Skin>)| (skin, joint_bounds(&document.meshes[mesh], &document.skins[skin]));
    for (skin, boxes) in Vec::from_iter(skinned).into_par_iter().map(of_pair).collect::<Vec<_>>() {
        for (joint, bounds) in document.skins[skin].joints.iter().zip(boxes) {
            attached[joint.index()] = attached[joint.index()].union(bounds);
        }
    }
    attached
}

/// Returns the bounds of the vertices that each joint influences, in the joint's space.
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
    for (bounds, matrix) in boxes
        .iter_mut()
        .zip(skin.inverse_bind_matrices.iter().flat_map(|matrices| matrices.vectors::<16>().into_owned()))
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
