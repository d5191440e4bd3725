//! Putting the transform that turns grid steps back into lengths where each kind of node applies it.

use glam::{DMat4, DQuat, DVec3, Vec4};
use gltfpack_document::{
    AccessorType, Document, Filter, Id, Instances, Mesh, Node, Pin, Primitive, Skin, Stream, Transform, Trs,
};

use rayon::prelude::*;

use super::encode::{exponent_below, on_lattices, rotations};
use super::positions::PositionPlan;
use crate::Options;
use crate::analysis;
use crate::passes::scene;
use crate::support::{shortest_relative, shortest_within};

/// How far a printed origin may be off, in steps.
const ORIGIN_TOLERANCE: f64 = 1.0 / 64.0;
/// The share by which a printed scale or rotation may be off. Across a grid it is about as much.
const AXIS_TOLERANCE: f64 = 1e-6;
/// The step for the axes of a stored transform, as a share of their length. It costs a tenth of a step across a grid.
const AXIS_PRECISION: f64 = 1.0 / 65536.0;

/// A uniform scale and then a translation.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) origin: DVec3,
    pub(super) scale: f64,
    /// The precision of the grid, as a length. The steps of a lattice are longer.
    pub(super) step: f64,
}

impl Frame {
    fn matrix(&self) -> DMat4 {
        DMat4::from_translation(self.origin) * DMat4::from_scale(DVec3::splat(self.scale))
    }

    /// The frame, and then `outer`.
    fn inside(&self, outer: &Trs) -> Trs {
        Trs {
            translation: outer.matrix().transform_point3(self.origin),
            rotation: outer.rotation,
            scale: outer.scale * self.scale,
        }
    }

    /// [`Frame::inside`], with numbers that print short.
    fn folded_into(&self, outer: &Transform) -> Transform {
        // A matrix that has grown by the scale of a frame would no longer come apart exactly enough to be valid.
        let outer = outer.parts();
        let Trs { translation, rotation, scale } = self.inside(&outer);
        let tolerance = self.step * outer.scale.abs().min_element() * ORIGIN_TOLERANCE;
        Transform::Trs(Trs {
            translation: translation.map(|value| shortest_within(value, tolerance)),
            rotation: DQuat::from_array(shortest_relative(rotation.to_array(), AXIS_TOLERANCE)),
            scale: scale.map(|value| shortest_within(value, value.abs() * AXIS_TOLERANCE)),
        })
    }
}

/// Whether every node that draws a mesh can take a further transform.
pub(super) fn can_be_dequantized(document: &Document, mesh: &Mesh, users: &[Id<Node>], floats_in_skins: bool) -> bool {
    let is_skinned = |primitive: &Primitive| primitive.geometry.is_skinned();
    let can_take = |node: &Node| match (node.skin, &node.instances) {
        (Some(_), _) if floats_in_skins => false,
        (Some(skin), _) => !document.skins[skin].meta.pinned(Pin::VALUES) && mesh.primitives.iter().all(is_skinned),
        // The instances may have to move to a child, away from whatever refers to them through their node.
        (None, Some(_)) => !node.meta.pinned(Pin::IDENTITY) && node.meta.extensions.is_empty(),
        (None, None) => true,
    };
    let is_free = !mesh.primitives.iter().any(|primitive| primitive.meta.pinned(Pin::MESH_SPACE));
    is_free && !users.is_empty() && users.iter().all(|&node| can_take(&document.nodes[node]))
}

pub(super) fn dequantize_positions(document: &mut Document, plan: &PositionPlan, options: &Options) {
    let rounds = options.compression.wants(Filter::Exponential);
    let moves = analysis::moving_nodes(document);
    let is_joint = analysis::joints(document);

    let mut skin_frames = vec![None; document.skins.len()];
    for (mesh, skin) in document.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)) {
        skin_frames[skin.index()] = plan.frame_of(mesh).or(skin_frames[skin.index()]);
    }
    let fold = |(index, node): (usize, &mut Node)| {
        let frame = plan.frame_of(node.mesh?).filter(|_| node.skin.is_none())?;
        let serves_only_its_mesh = node.children.is_empty() && node.camera.is_none() && !is_joint[index];
        if let Some(instances) = &mut node.instances {
            express_in_steps(instances, &frame, rounds);
        }
        if serves_only_its_mesh && !moves[index] && !node.meta.pinned(Pin::IDENTITY) {
            node.transform = frame.folded_into(&node.transform);
        } else {
            return Some((Id::new(index), frame));
        }
        None
    };
    let unfolded: Vec<(Id<Node>, Frame)> = document.nodes.par_iter_mut().enumerate().filter_map(fold).collect();
    let mut new_holders = vec![None; document.nodes.len()];
    for (id, frame) in unfolded {
        new_holders[id.index()] =
            Some(scene::move_mesh_to_child(document, id, frame.folded_into(&Transform::default())));
    }
    for (skin, frame) in document.skins.iter_mut().zip(skin_frames) {
        frame.into_iter().for_each(|frame| fold_into_skin(skin, &frame, rounds));
    }
    scene::retarget_weights(document, |node| new_holders[node.index()]);
}

/// Some viewers take the bounds of a mesh from its node alone. So the frame goes on the node as it does without instances,
/// and the instances move the mesh within the grid.
fn express_in_steps(instances: &mut Instances, frame: &Frame, rounds: bool) {
    // The rotation is rounded first, so that a copy turns about its own origin and not about that of the grid.
    if let Some(stream) =
        instances.attributes.get_mut(Instances::ROTATION).filter(|stream| rounds && !stream.is_quantized())
    {
        let turns: Vec<[f32; 4]> =
            stream.vectors().iter().map(|&turn| Vec4::from(turn).normalize_or(Vec4::W).into()).collect();
        stream.set(rotations(&turns, 16));
    }
    let copies = instances.transforms();
    let in_steps = |copy: &Trs| (copy.matrix().transform_point3(frame.origin) - frame.origin) / frame.scale;
    let translations: Vec<f32> = copies.iter().flat_map(|copy| in_steps(copy).as_vec3().to_array()).collect();
    let translations = if rounds {
        let scales = copies.iter().map(|copy| copy.scale.abs().max_element()).filter(|&scale| scale > 0.0);
        let exponent = exponent_below(scales.fold(f64::MAX, f64::min) * frame.step / frame.scale / 8.0);
        on_lattices(AccessorType::Vec3, &translations, |_, _| exponent)
    } else {
        Stream::from_floats(AccessorType::Vec3, &translations)
    };
    let stored = instances.attributes.entry(Instances::TRANSLATION.to_owned());
    stored.and_modify(|stream| stream.set(translations.clone())).or_insert(translations);
    if let Some(scales) =
        instances.attributes.get_mut(Instances::SCALE).filter(|stream| rounds && !stream.is_quantized())
    {
        let exponent = |_, value: f32| exponent_below(f64::from(value.abs()) * AXIS_PRECISION);
        scales.set(on_lattices(AccessorType::Vec3, &scales.values(), exponent));
    }
}

/// Viewers ignore the transform of a skinned node, so the frame goes into the inverse bind matrices.
fn fold_into_skin(skin: &mut Skin, frame: &Frame, rounds: bool) {
    let identities =
        || Stream::from_floats(AccessorType::Mat4, &glam::Mat4::IDENTITY.to_cols_array().repeat(skin.joints.len()));
    let stream = skin.inverse_bind_matrices.get_or_insert_with(identities);
    let fold = |matrix: &[f32; 16]| DMat4::from_cols_array(&matrix.map(f64::from)) * frame.matrix();
    let matrices: Vec<DMat4> = stream.vectors().iter().map(fold).collect();
    let values: Vec<f32> = matrices.iter().flat_map(DMat4::to_cols_array).map(|value| value as f32).collect();
    let exponent = |at: usize, _| {
        let matrix = &matrices[at / 16];
        let axis = |column: usize| matrix.col(column).length();
        exponent_below(match at % 16 {
            3 | 7 | 11 | 15 => 1.0,
            12.. => axis(0).min(axis(1)).min(axis(2)) / frame.scale * frame.step / 8.0,
            lane => axis(lane / 4) * AXIS_PRECISION,
        })
    };
    stream.set(if rounds {
        on_lattices(AccessorType::Mat4, &values, exponent)
    } else {
        Stream::from_floats(AccessorType::Mat4, &values)
    });
}
