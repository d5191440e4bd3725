//! A document that is ready to be posed.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DMat4, DVec3};
use gltfpack_document::{Document, Geometry, Hierarchy, Id, Material, Mesh, Node, Primitive, Skin};
use rayon::prelude::*;

use crate::images::Images;
use crate::look::Look;
use crate::part::{Part, Surface};
use crate::pose::{self, Pose, Values};
use crate::shape::{Shape, widened};
use crate::world::Group;

/// One for each primitive of a mesh.
type Surfaces = Vec<Arc<Surface>>;

pub(crate) struct Model<'a> {
    pub(crate) document: &'a Document,
    hierarchy: Hierarchy,
    /// For each mesh.
    shapes: Vec<Vec<Shape<'a>>>,
    /// For each mesh that a node draws without deforming it.
    rigid: Vec<Surfaces>,
    deformable: Vec<Deformable>,
    looks: Vec<Look<'a>>,
    default_look: Look<'a>,
    is_restless: Vec<bool>,
}

/// What can change the vertices of a mesh.
#[derive(Clone, Copy)]
pub(crate) struct Deformable {
    has_targets: bool,
    has_joints: bool,
}

/// What a node does to the vertices of its mesh. Nodes that do the same share the result.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Deformation {
    mesh: Id<Mesh>,
    skin: Option<Id<Skin>>,
    /// The bits of the morph weights.
    weights: Vec<u64>,
}

/// The nodes of one scene that have a mesh.
pub(crate) struct Cast {
    pub(crate) still: Vec<Id<Node>>,
    /// Those that some animation can move.
    pub(crate) restless: Vec<Id<Node>>,
}

pub(crate) fn deformable_meshes(document: &Document) -> Vec<Deformable> {
    let of_mesh = |mesh: &Mesh| Deformable {
        has_targets: mesh.primitives.iter().any(|primitive| !primitive.geometry.targets.is_empty()),
        has_joints: mesh.primitives.iter().any(|primitive| primitive.geometry.is_skinned()),
    };
    document.meshes.iter().map(of_mesh).collect()
}

impl Deformation {
    /// None if the node leaves its mesh as it is, whatever its `animated` weights are.
    pub(crate) fn of(
        document: &Document,
        node: &Node,
        animated: Option<&Vec<f64>>,
        meshes: &[Deformable],
    ) -> Option<Self> {
        let mesh = node.mesh?;
        let Deformable { has_targets, has_joints } = meshes[mesh.index()];
        let skin = node.skin.filter(|_| has_joints);
        let weights =
            animated.unwrap_or(if node.weights.is_empty() { &document.meshes[mesh].weights } else { &node.weights });
        (has_targets || skin.is_some()).then(|| Self {
            mesh,
            skin,
            weights: weights.iter().map(|own| own.to_bits()).collect(),
        })
    }
}

impl<'a> Model<'a> {
    pub(crate) fn new(document: &'a Document, images: &'a Images) -> Self {
        Self::edited(document, images, |_, _| {})
    }

    /// `edit` may change each shape.
    pub(crate) fn edited(
        document: &'a Document,
        images: &'a Images,
        edit: impl Fn(&Geometry, &mut Shape) + Sync,
    ) -> Self {
        let shape = |Primitive { geometry, material, .. }: &'a Primitive| {
            let mut shape = Shape::new(geometry, material.map(Id::index));
            edit(geometry, &mut shape);
            shape
        };
        let shapes: Vec<Vec<Shape>> =
            document.meshes.par_iter().map(|mesh| mesh.primitives.iter().map(shape).collect()).collect();
        let deformable = deformable_meshes(document);
        let mut is_rigid = vec![false; shapes.len()];
        let rigid_nodes =
            document.nodes.iter().filter(|node| Deformation::of(document, node, None, &deformable).is_none());
        rigid_nodes.filter_map(|node| node.mesh).for_each(|mesh| is_rigid[mesh.index()] = true);
        let surfaces = |(shapes, is_rigid): (&Vec<Shape>, bool)| {
            shapes.par_iter().filter(|_| is_rigid).map(|shape| Arc::new(Surface::new(shape, None))).collect()
        };
        let hierarchy = Hierarchy::new(&document.nodes);
        Self {
            document,
            rigid: shapes.par_iter().zip(is_rigid).map(surfaces).collect(),
            shapes,
            deformable,
            looks: document.materials.iter().map(|material| Look::new(material, document, images)).collect(),
            default_look: Look::new(&Material::default(), document, images),
            is_restless: pose::restless_nodes(document, &hierarchy),
            hierarchy,
        }
    }

    /// A file without scenes shows all its nodes.
    pub(crate) fn cast(&self, scene: usize) -> Cast {
        let Document { scenes, nodes, .. } = self.document;
        let mut is_root = vec![scenes.is_empty(); nodes.len()];
        scenes.get(scene).iter().flat_map(|scene| &scene.nodes).for_each(|node| is_root[node.index()] = true);
        let is_hidden = pose::hidden_nodes(self.document, &self.hierarchy);
        let is_shown =
            self.hierarchy.inherit(false, |node, above| (*above || is_root[node.index()]) && !is_hidden[node.index()]);

        let shown = nodes.entries().filter(|(id, node)| is_shown[id.index()] && node.mesh.is_some());
        let (restless, still) = shown.map(|(id, _)| id).partition(|id| self.is_restless[id.index()]);
        Cast { still, restless }
    }

    pub(crate) fn pose(&self, values: &Values) -> Pose {
        Pose::new(self.document, &self.hierarchy, values)
    }

    fn shapes_of(&self, node: &Node) -> &[Shape<'a>] {
        node.mesh.map_or(&[], |mesh| &self.shapes[mesh.index()])
    }

    /// From the world to a space in which the scene is about a unit large, so that floats do for any scene.
    pub(crate) fn space(&self, cast: &Cast, pose: &Pose) -> DMat4 {
        let mut least = DVec3::INFINITY;
        let mut most = DVec3::NEG_INFINITY;
        for &id in cast.still.iter().chain(&cast.restless) {
            let node = &self.document.nodes[id];
            let joints = node.skin.map(|skin| joint_matrices(&self.document.skins[skin], pose, &DMat4::IDENTITY));
            let matrix = joints.and_then(|all| all.first().copied()).unwrap_or(pose.world[id.index()]);
            let first_copy = node.instances.as_ref().and_then(|copies| copies.transforms().first().copied());
            let matrix = first_copy.map_or(matrix, |copy| matrix * copy.matrix());
            let positions = self.shapes_of(node).iter().map(|shape| &shape.vertices.positions);
            let some = positions.flat_map(|all| all.iter().step_by(all.len() / 8 + 1));
            for point in some.map(|&point| (matrix * widened(point).extend(1.0)).truncate()).filter(|at| at.is_finite())
            {
                least = least.min(point);
                most = most.max(point);
            }
        }
        let size = Some(least.distance(most)).filter(|size| size.is_normal()).unwrap_or(1.0);
        let origin = if least.is_finite() { least.midpoint(most) } else { DVec3::ZERO };
        DMat4::from_scale(DVec3::splat(size.recip())) * DMat4::from_translation(-origin)
    }

    /// What some nodes draw in a pose.
    pub(crate) fn group(&self, nodes: &[Id<Node>], pose: &Pose, space: &DMat4) -> Group<'_> {
        let deformation = |id: Id<Node>| {
            Deformation::of(self.document, &self.document.nodes[id], pose.weights.get(&id), &self.deformable)
        };
        let distinct: HashSet<Deformation> = nodes.iter().filter_map(|&id| deformation(id)).collect();
        let deform = |own: Deformation| (own.clone(), self.deform(&own, pose, space));
        let deformed: HashMap<_, _> = Vec::from_iter(distinct).into_par_iter().map(deform).collect();

        let count = |node: &Node| node.instances.as_ref().map_or(1, |all| all.count()) * self.shapes_of(node).len();
        let mut parts = Vec::with_capacity(nodes.iter().map(|&id| count(&self.document.nodes[id])).sum());
        for &id in nodes {
            let node = &self.document.nodes[id];
            let Some(mesh) = node.mesh else { continue };
            let surfaces = deformation(id).map_or(&self.rigid[mesh.index()], |own| &deformed[&own]);
            let matrix = *space * pose.world[id.index()];
            let copies = match &node.instances {
                Some(copies) => copies.transforms().iter().map(|copy| matrix * copy.matrix()).collect(),
                None => vec![matrix],
            };
            for (shape, surface) in self.shapes_of(node).iter().zip(surfaces) {
                let look = shape.material.map_or(&self.default_look, |material| &self.looks[material]);
                // Joints take the place of the node's matrix, which still decides what is the front.
                let is_skinned = node.skin.is_some() && shape.is_skinned();
                let place = |&copy: &DMat4| {
                    let matrix = if is_skinned { DAffine3::IDENTITY } else { DAffine3::from_mat4(copy) };
                    Part::new(shape, look, surface.clone(), matrix, copy.determinant() < 0.0)
                };
                parts.extend(copies.iter().map(place));
            }
        }
        Group::new(parts)
    }

    fn deform(&self, Deformation { mesh, skin, weights }: &Deformation, pose: &Pose, space: &DMat4) -> Surfaces {
        let joints = skin.map(|skin| joint_matrices(&self.document.skins[skin], pose, space)).unwrap_or_default();
        let weights = Vec::from_iter(weights.iter().copied().map(f64::from_bits));
        let surface = |shape: &Shape| {
            let joints = if shape.is_skinned() { &joints[..] } else { &[] };
            Arc::new(Surface::new(shape, Some(shape.deform(joints, &weights))))
        };
        self.shapes[mesh.index()].par_iter().map(surface).collect()
    }
}

fn joint_matrices(skin: &Skin, pose: &Pose, space: &DMat4) -> Vec<DMat4> {
    let stored = skin.inverse_bind_matrices.as_ref().map(|all| all.vectors::<16>()).unwrap_or_default();
    let inverses = stored.iter().map(|columns| DMat4::from_cols_array(&columns.map(f64::from)));
    let pairs = skin.joints.iter().zip(inverses.chain(std::iter::repeat(DMat4::IDENTITY)));
    pairs.map(|(joint, inverse)| *space * pose.world[joint.index()] * inverse).collect()
}
