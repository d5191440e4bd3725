//! Prepares a document for posing.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DMat4, DVec3};
use gltfpack_document::{Document, Geometry, Hierarchy, Id, Material, Mesh, Node, Primitive, Skin};
use rayon::prelude::*;

use crate::images::Images;
use crate::instance::{Instance, Surface};
use crate::material::SampledMaterial;
use crate::pose::{self, AnimatedProperties, Pose};
use crate::primitive::{DecodedPrimitive, to_dvec3};
use crate::world::InstanceGroup;

/// A mesh has one surface for each of its primitives.
type Surfaces = Vec<Arc<Surface>>;

pub(crate) struct Model<'a> {
    pub(crate) document: &'a Document,
    hierarchy: Hierarchy,
    /// The primitives of each mesh.
    primitives: Vec<Vec<DecodedPrimitive<'a>>>,
    /// The surfaces of each mesh that some node draws without deforming it.
    rigid: Vec<Surfaces>,
    deformable: Vec<Deformable>,
    materials: Vec<SampledMaterial<'a>>,
    default_material: SampledMaterial<'a>,
    is_animated: Vec<bool>,
}

/// The features of a mesh that can change its vertices.
#[derive(Clone, Copy)]
pub(crate) struct Deformable {
    has_targets: bool,
    has_joints: bool,
}

/// The skin and the morph weights that a node applies to its mesh. Nodes with equal deformations share the result.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Deformation {
    mesh: Id<Mesh>,
    skin: Option<Id<Skin>>,
    /// The morph weights as bits, so that they can be hashed.
    weights: Vec<u64>,
}

/// The nodes of one scene that have a mesh.
pub(crate) struct SceneNodes {
    pub(crate) stationary: Vec<Id<Node>>,
    /// The nodes that some animation can move or deform.
    pub(crate) animated: Vec<Id<Node>>,
}

impl SceneNodes {
    pub(crate) fn all(self) -> Vec<Id<Node>> {
        [self.stationary, self.animated].concat()
    }
}

pub(crate) fn deformable_meshes(document: &Document) -> Vec<Deformable> {
    let of_mesh = |mesh: &Mesh| Deformable {
        has_targets: mesh.primitives.iter().any(|primitive| !primitive.geometry.targets.is_empty()),
        has_joints: mesh.primitives.iter().any(|primitive| primitive.geometry.is_skinned()),
    };
    document.meshes.iter().map(of_mesh).collect()
}

impl Deformation {
    /// Returns `None` if the node neither skins nor morphs its mesh.
    pub(crate) fn of(
        document: &Document,
        node: &Node,
        animated_weights: Option<&Vec<f64>>,
        meshes: &[Deformable],
    ) -> Option<Self> {
        let mesh = node.mesh?;
        let Deformable { has_targets, has_joints } = meshes[mesh.index()];
        let skin = node.skin.filter(|_| has_joints);
        let weights = animated_weights.unwrap_or(if node.weights.is_empty() {
            &document.meshes[mesh].weights
        } else {
            &node.weights
        });
        (has_targets || skin.is_some()).then(|| Self {
            mesh,
            skin,
            weights: weights.iter().map(|weight| weight.to_bits()).collect(),
        })
    }
}

impl<'a> Model<'a> {
    pub(crate) fn new(document: &'a Document, images: &'a Images) -> Self {
        Self::with_edited_primitives(document, images, |_, _| {})
    }

    /// Prepares both documents of a comparison in parallel.
    pub(crate) fn pair([before, after]: [&'a Document; 2], images: &'a Images) -> [Self; 2] {
        rayon::join(|| Self::new(before, images), || Self::new(after, images)).into()
    }

    /// Prepares a document, and lets `edit` change each primitive after it is decoded.
    pub(crate) fn with_edited_primitives(
        document: &'a Document,
        images: &'a Images,
        edit: impl Fn(&Geometry, &mut DecodedPrimitive) + Sync,
    ) -> Self {
        let of_mesh = |(index, mesh): (usize, &'a Mesh)| {
            let decode = |primitive: &'a Primitive| {
                let mut decoded = DecodedPrimitive::new(primitive, index);
                edit(&primitive.geometry, &mut decoded);
                decoded
            };
            mesh.primitives.iter().map(decode).collect()
        };
        let primitives: Vec<Vec<DecodedPrimitive>> = document.meshes.par_iter().enumerate().map(of_mesh).collect();
        let deformable = deformable_meshes(document);
        let mut is_rigid = vec![false; primitives.len()];
        let rigid_nodes =
            document.nodes.iter().filter(|node| Deformation::of(document, node, None, &deformable).is_none());
        rigid_nodes.filter_map(|node| node.mesh).for_each(|mesh| is_rigid[mesh.index()] = true);
        let surfaces = |(primitives, is_rigid): (&Vec<DecodedPrimitive>, bool)| {
            primitives
                .par_iter()
                .filter(|_| is_rigid)
                .map(|primitive| Arc::new(Surface::new(primitive, None)))
                .collect()
        };
        let hierarchy = Hierarchy::new(&document.nodes);
        Self {
            document,
            rigid: primitives.par_iter().zip(is_rigid).map(surfaces).collect(),
            primitives,
            deformable,
            materials: document
                .materials
                .iter()
                .map(|material| SampledMaterial::new(material, document, images))
                .collect(),
            default_material: SampledMaterial::new(&Material::default(), document, images),
            is_animated: pose::animated_nodes(document, &hierarchy),
            hierarchy,
        }
    }

    /// Returns the visible mesh nodes of a scene. A file without scenes shows all its nodes.
    pub(crate) fn scene_nodes(&self, scene: usize) -> SceneNodes {
        let Document { scenes, nodes, .. } = self.document;
        let mut is_root = vec![scenes.is_empty(); nodes.len()];
        scenes.get(scene).iter().flat_map(|scene| &scene.nodes).for_each(|node| is_root[node.index()] = true);
        let is_hidden = pose::hidden_nodes(self.document, &self.hierarchy);
        let is_shown = self
            .hierarchy
            .inherit(false, |node, parent| (*parent || is_root[node.index()]) && !is_hidden[node.index()]);

        let shown = nodes.entries().filter(|(id, node)| is_shown[id.index()] && node.mesh.is_some());
        let (animated, stationary) = shown.map(|(id, _)| id).partition(|id| self.is_animated[id.index()]);
        SceneNodes { stationary, animated }
    }

    pub(crate) fn pose(&self, values: &AnimatedProperties) -> Pose {
        Pose::new(self.document, &self.hierarchy, values)
    }

    fn primitives_of(&self, node: &Node) -> &[DecodedPrimitive<'a>] {
        node.mesh.map_or(&[], |mesh| &self.primitives[mesh.index()])
    }

    /// Returns a matrix that centres the scene and scales it to about one unit, so that `f32` is precise enough for it.
    pub(crate) fn normalization(&self, nodes: &[Id<Node>], pose: &Pose) -> DMat4 {
        let mut min = DVec3::INFINITY;
        let mut max = DVec3::NEG_INFINITY;
        for &id in nodes {
            let node = &self.document.nodes[id];
            let joints = node.skin.map(|skin| joint_matrices(&self.document.skins[skin], pose, &DMat4::IDENTITY));
            let matrix = joints.and_then(|items| items.first().copied()).unwrap_or(pose.world[id.index()]);
            let first_instance = node.instances.as_ref().and_then(|copies| copies.transforms().first().copied());
            let matrix = first_instance.map_or(matrix, |copy| matrix * copy.matrix());
            let positions = self.primitives_of(node).iter().map(|primitive| &primitive.vertices.positions);
            let sampled = positions.flat_map(|items| items.iter().step_by(items.len() / 8 + 1));
            for point in
                sampled.map(|&point| (matrix * to_dvec3(point).extend(1.0)).truncate()).filter(|at| at.is_finite())
            {
                min = min.min(point);
                max = max.max(point);
            }
        }
        let size = Some(min.distance(max)).filter(|size| size.is_normal()).unwrap_or(1.0);
        let origin = if min.is_finite() { min.midpoint(max) } else { DVec3::ZERO };
        DMat4::from_scale(DVec3::splat(size.recip())) * DMat4::from_translation(-origin)
    }

    /// Returns the instances that `nodes` draw in a pose.
    pub(crate) fn group(&self, nodes: &[Id<Node>], pose: &Pose, normalization: &DMat4) -> InstanceGroup<'_> {
        let deformation = |id: Id<Node>| {
            Deformation::of(self.document, &self.document.nodes[id], pose.weights.get(&id), &self.deformable)
        };
        let distinct: HashSet<Deformation> = nodes.iter().filter_map(|&id| deformation(id)).collect();
        let deform = |key: Deformation| (key.clone(), self.deform(&key, pose, normalization));
        let deformed: HashMap<_, _> = Vec::from_iter(distinct).into_par_iter().map(deform).collect();

        let count = |node: &Node| {
            node.instances.as_ref().map_or(1, |instancing| instancing.count()) * self.primitives_of(node).len()
        };
        let mut instances = Vec::with_capacity(nodes.iter().map(|&id| count(&self.document.nodes[id])).sum());
        for &id in nodes {
            let node = &self.document.nodes[id];
            let Some(mesh) = node.mesh else { continue };
            let surfaces = deformation(id).map_or(&self.rigid[mesh.index()], |key| &deformed[&key]);
            let matrix = *normalization * pose.world[id.index()];
            let copies = match &node.instances {
                Some(copies) => copies.transforms().iter().map(|copy| matrix * copy.matrix()).collect(),
                None => vec![matrix],
            };
            for (primitive, surface) in self.primitives_of(node).iter().zip(surfaces) {
                let material = primitive.material.map_or(&self.default_material, |material| &self.materials[material]);
                // Joint matrices replace the node's matrix, which still decides the winding order.
                let is_skinned = node.skin.is_some() && primitive.is_skinned();
                let instantiate = |&copy: &DMat4| {
                    let matrix = if is_skinned { DAffine3::IDENTITY } else { DAffine3::from_mat4(copy) };
                    Instance::new(primitive, material, surface.clone(), matrix, copy.determinant() < 0.0)
                };
                instances.extend(copies.iter().map(instantiate));
            }
        }
        InstanceGroup::new(instances)
    }

    fn deform(
        &self,
        Deformation { mesh, skin, weights }: &Deformation,
        pose: &Pose,
        normalization: &DMat4,
    ) -> Surfaces {
        let joints =
            skin.map(|skin| joint_matrices(&self.document.skins[skin], pose, normalization)).unwrap_or_default();
        let weights = Vec::from_iter(weights.iter().copied().map(f64::from_bits));
        let surface = |primitive: &DecodedPrimitive| {
            let joints = if primitive.is_skinned() { &joints[..] } else { &[] };
            Arc::new(Surface::new(primitive, Some(primitive.deform(joints, &weights))))
        };
        self.primitives[mesh.index()].par_iter().map(surface).collect()
    }
}

fn joint_matrices(skin: &Skin, pose: &Pose, normalization: &DMat4) -> Vec<DMat4> {
    let stored = skin.inverse_bind_matrices.as_ref().map(|stream| stream.vectors::<16>()).unwrap_or_default();
    let inverses = stored.iter().map(|columns| DMat4::from_cols_array(&columns.map(f64::from)));
    let pairs = skin.joints.iter().zip(inverses.chain(std::iter::repeat(DMat4::IDENTITY)));
    pairs.map(|(joint, inverse)| *normalization * pose.world[joint.index()] * inverse).collect()
}
