//! A document that is ready to be posed.

use glam::{DMat4, DVec3};
use gltfpack_document::{Animation, Document, Error, Hierarchy, Id, Material, Mesh, Node, Result, Skin};
use rayon::prelude::*;

use crate::images::Images;
use crate::look::Look;
use crate::pose::{self, Pose};
use crate::shape::{Part, Shape, widened};

/// Each takes about 100 bytes while it is measured.
const MAX_DRAWN: u64 = 50_000_000;

pub(crate) struct Model<'a> {
    pub(crate) document: &'a Document,
    hierarchy: Hierarchy,
    /// For each mesh.
    pub(crate) shapes: Vec<Vec<Shape<'a>>>,
    looks: Vec<Look<'a>>,
    default_look: Look<'a>,
    is_restless: Vec<bool>,
}

/// The nodes of one scene that have a mesh.
pub(crate) struct Cast {
    pub(crate) still: Vec<Id<Node>>,
    /// Those that some animation can move.
    pub(crate) restless: Vec<Id<Node>>,
    /// Points, lines and triangles.
    pub(crate) drawn: u64,
}

impl<'a> Model<'a> {
    pub(crate) fn new(document: &'a Document, images: &'a Images) -> Self {
        let shapes = |mesh: &'a Mesh| {
            mesh.primitives.iter().map(|own| Shape::new(&own.geometry, own.material.map(Id::index))).collect()
        };
        let hierarchy = Hierarchy::new(&document.nodes);
        Self {
            document,
            shapes: document.meshes.par_iter().map(shapes).collect(),
            looks: document.materials.iter().map(|material| Look::new(material, document, images)).collect(),
            default_look: Look::new(&Material::default(), document, images),
            is_restless: pose::restless_nodes(document, &hierarchy),
            hierarchy,
        }
    }

    /// A file without scenes shows all its nodes.
    pub(crate) fn cast(&self, scene: usize) -> Result<Cast> {
        let Document { scenes, nodes, .. } = self.document;
        let mut is_root = vec![scenes.is_empty(); nodes.len()];
        scenes.get(scene).iter().flat_map(|scene| &scene.nodes).for_each(|node| is_root[node.index()] = true);
        let is_hidden = pose::hidden_nodes(self.document, &self.hierarchy);
        let is_shown =
            self.hierarchy.inherit(false, |node, above| (*above || is_root[node.index()]) && !is_hidden[node.index()]);

        let mut cast = Cast { still: Vec::new(), restless: Vec::new(), drawn: 0 };
        for (id, node) in nodes.entries().filter(|(id, node)| is_shown[id.index()] && node.mesh.is_some()) {
            let elements: usize = self.shapes_of(node).iter().map(|shape| shape.corners.len()).sum();
            cast.drawn += elements as u64 * node.instances.as_ref().map_or(1, |copies| copies.count()) as u64;
            if self.is_restless[id.index()] { &mut cast.restless } else { &mut cast.still }.push(id);
        }
        if cast.drawn > MAX_DRAWN {
            return Err(Error::new(format_args!("it draws {} triangles, and {MAX_DRAWN} can be compared", cast.drawn)));
        }
        Ok(cast)
    }

    pub(crate) fn pose(&self, moment: Option<(&Animation, f32)>) -> Pose {
        Pose::new(self.document, &self.hierarchy, moment)
    }

    fn shapes_of(&self, node: &Node) -> &[Shape<'a>] {
        node.mesh.map_or(&[], |mesh| &self.shapes[mesh.index()])
    }

    /// From the world to a space in which the scene is about a unit large, so that floats do for any scene.
    pub(crate) fn space(&self, cast: &Cast, pose: &Pose) -> DMat4 {
        let (mut least, mut most) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        for &id in cast.still.iter().chain(&cast.restless) {
            let node = &self.document.nodes[id];
            let joints = node.skin.map(|skin| joint_matrices(&self.document.skins[skin], pose, &DMat4::IDENTITY));
            let matrix = joints.and_then(|all| all.first().copied()).unwrap_or(pose.world[id.index()]);
            let first_copy = node.instances.as_ref().and_then(|copies| copies.transforms().first().copied());
            let matrix = first_copy.map_or(matrix, |copy| matrix * copy.matrix());
            let some =
                self.shapes_of(node).iter().flat_map(|own| own.positions.iter().step_by(own.positions.len() / 8 + 1));
            for point in some.map(|&point| (matrix * widened(point).extend(1.0)).truncate()).filter(|at| at.is_finite())
            {
                (least, most) = (least.min(point), most.max(point));
            }
        }
        let size = Some(least.distance(most)).filter(|size| size.is_normal()).unwrap_or(1.0);
        let origin = if least.is_finite() { least.midpoint(most) } else { DVec3::ZERO };
        DMat4::from_scale(DVec3::splat(size.recip())) * DMat4::from_translation(-origin)
    }

    pub(crate) fn parts(&self, nodes: &[Id<Node>], pose: &Pose, space: &DMat4) -> Vec<Part<'_>> {
        nodes.par_iter().flat_map_iter(|&id| self.parts_of(id, pose, space)).collect()
    }

    fn parts_of(&self, id: Id<Node>, pose: &Pose, space: &DMat4) -> Vec<Part<'_>> {
        let (node, matrix) = (&self.document.nodes[id], *space * pose.world[id.index()]);
        let of_mesh = node.mesh.map_or(&node.weights, |mesh| &self.document.meshes[mesh].weights);
        let weights = pose.weights.get(&id).unwrap_or(if node.weights.is_empty() { of_mesh } else { &node.weights });
        let joints = node.skin.map(|skin| joint_matrices(&self.document.skins[skin], pose, space)).unwrap_or_default();
        let copies = match &node.instances {
            Some(copies) => copies.transforms().iter().map(|copy| matrix * copy.matrix()).collect(),
            None => vec![matrix],
        };
        let mut parts = Vec::new();
        for shape in self.shapes_of(node) {
            let look = shape.material.map_or(&self.default_look, |material| &self.looks[material]);
            let joints = if shape.is_bound() { &joints[..] } else { &[] };
            parts.extend(copies.iter().map(|copy| shape.place(look, copy, joints, weights)));
        }
        parts
    }
}

fn joint_matrices(skin: &Skin, pose: &Pose, space: &DMat4) -> Vec<DMat4> {
    let stored = skin.inverse_bind_matrices.as_ref().map(|all| all.vectors::<16>()).unwrap_or_default();
    let inverses = stored.iter().map(|columns| DMat4::from_cols_array(&columns.map(f64::from)));
    let pairs = skin.joints.iter().zip(inverses.chain(std::iter::repeat(DMat4::IDENTITY)));
    pairs.map(|(joint, inverse)| *space * pose.world[joint.index()] * inverse).collect()
}
