//! Stores the dequantization transform of positions in nodes, instances and inverse bind matrices.

use glam::{DMat4, DQuat, DVec3};
use gltfpack_document::{
    AccessorType, Document, Filter, Id, Instances, Mesh, Node, Pin, Primitive, Skin, Stream, Transform, Trs,
};

use rayon::prelude::*;

use super::encode::{exponent_below, rotations, with_exponents};
use super::positions::PositionPlan;
use crate::Options;
use crate::analysis;
use crate::passes::scene;
use crate::support::{shortest_relative, shortest_within};

/// Shortening the digits of a translation may move it by this many quantization steps.
const ORIGIN_TOLERANCE: f64 = 1.0 / 64.0;
/// Shortening the digits of a scale or rotation may change it by this ratio. Across a 14-bit grid that is about as
/// much as [`ORIGIN_TOLERANCE`].
const AXIS_TOLERANCE: f64 = 1e-6;
/// The axes of a stored transform are rounded to this ratio of their length. The error across a grid is a tenth of a
/// step.
const AXIS_PRECISION: f64 = 1.0 / 65536.0;

/// A uniform scale followed by a translation, which maps quantized positions back to mesh space.
#[derive(Clone, Copy)]
pub(super) struct Dequantization {
    pub(super) origin: DVec3,
    pub(super) scale: f64,
    /// The precision of the grid, as a length. A grid fitted to already regular positions has longer steps than this.
    pub(super) step: f64,
}

impl Dequantization {
    fn matrix(&self) -> DMat4 {
        DMat4::from_translation(self.origin) * DMat4::from_scale(DVec3::splat(self.scale))
    }

    /// Returns the transform that dequantizes and then applies `outer`.
    fn followed_by(&self, outer: &Trs) -> Trs {
        Trs {
            translation: outer.matrix().transform_point3(self.origin),
            rotation: outer.rotation,
            scale: outer.scale * self.scale,
        }
    }

    /// Returns [`Self::followed_by`] as a transform whose numbers print with few digits.
    fn folded_into(&self, outer: &Transform) -> Transform {
        // A matrix that is multiplied by the dequantization scale would no longer decompose exactly enough to be valid.
        let outer = outer.parts();
        let Trs { translation, rotation, scale } = self.followed_by(&outer);
        let tolerance = self.step * outer.scale.abs().min_element() * ORIGIN_TOLERANCE;
        Transform::Trs(Trs {
            translation: translation.map(|value| shortest_within(value, tolerance)),
            rotation: DQuat::from_array(shortest_relative(rotation.to_array(), AXIS_TOLERANCE)),
            scale: scale.map(|value| shortest_within(value, value.abs() * AXIS_TOLERANCE)),
        })
    }
}

/// Returns whether every node that draws a mesh can take a dequantization transform.
pub(super) fn can_take_transform(document: &Document, mesh: &Mesh, users: &[Id<Node>], floats_in_skins: bool) -> bool {
    let is_skinned = |primitive: &Primitive| primitive.geometry.is_skinned();
    let can_take = |node: &Node| match (node.skin, &node.instances) {
        (Some(_), _) if floats_in_skins => false,
        (Some(skin), _) => !document.skins[skin].meta.pinned(Pin::VALUES) && mesh.primitives.iter().all(is_skinned),
        // The instances may have to move to a child node, which would break references to them through their node.
        (None, Some(_)) => !node.meta.pinned(Pin::IDENTITY) && node.meta.extensions.is_empty(),
        (None, None) => true,
    };
    let is_unpinned = !mesh.primitives.iter().any(|primitive| primitive.meta.pinned(Pin::MESH_SPACE));
    is_unpinned && !users.is_empty() && users.iter().all(|&node| can_take(&document.nodes[node]))
}

/// Adds the dequantization transform of each mesh to the nodes, instances and skins that draw it.
pub(super) fn add_to_scene(document: &mut Document, plan: &PositionPlan, options: &Options) {
    let uses_filters = options.compression.wants(Filter::Exponential);
    let is_animated = analysis::moving_nodes(document);
    let is_joint = analysis::joints(document);

    let mut skin_transforms = vec![None; document.skins.len()];
    for (mesh, skin) in document.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)) {
        skin_transforms[skin.index()] = plan.dequantization_of(mesh).or(skin_transforms[skin.index()]);
    }
    let fold = |(index, node): (usize, &mut Node)| {
        let dequantization = plan.dequantization_of(node.mesh?).filter(|_| node.skin.is_none())?;
        let serves_only_its_mesh = node.children.is_empty() && node.camera.is_none() && !is_joint[index];
        if let Some(instances) = &mut node.instances {
            convert_to_grid_units(instances, &dequantization, uses_filters);
        }
        if serves_only_its_mesh && !is_animated[index] && !node.meta.pinned(Pin::IDENTITY) {
            node.transform = dequantization.folded_into(&node.transform);
        } else {
            return Some((Id::new(index), dequantization));
        }
        None
    };
    let unfolded: Vec<(Id<Node>, Dequantization)> =
        document.nodes.par_iter_mut().enumerate().filter_map(fold).collect();
    let mut moved_to = vec![None; document.nodes.len()];
    for (id, dequantization) in unfolded {
        moved_to[id.index()] =
            Some(scene::move_mesh_to_child(document, id, dequantization.folded_into(&Transform::default())));
    }
    for (skin, dequantization) in document.skins.iter_mut().zip(skin_transforms) {
        dequantization.into_iter().for_each(|dequantization| fold_into_skin(skin, &dequantization, uses_filters));
    }
    scene::retarget_weights(document, |node| moved_to[node.index()]);
}

/// Converts instance translations to grid units. Some viewers compute the bounds of a mesh from its node alone, so the
/// node holds the dequantization transform, as it does without instances.
fn convert_to_grid_units(instances: &mut Instances, dequantization: &Dequantization, uses_filters: bool) {
    // The rotation is rounded first, so that an instance rotates about its own origin and not about that of the grid.
    if let Some(stream) =
        instances.attributes.get_mut(Instances::ROTATION).filter(|stream| uses_filters && !stream.is_quantized())
    {
        let quaternions: Vec<[f32; 4]> =
            stream.vectors().iter().map(|&quaternion| gltfpack_document::unit_quaternion(quaternion).into()).collect();
        stream.set(rotations(&quaternions, 16));
    }
    let copies = instances.transforms();
    let in_grid_units = |copy: &Trs| {
        (copy.matrix().transform_point3(dequantization.origin) - dequantization.origin) / dequantization.scale
    };
    let translations: Vec<f32> = copies.iter().flat_map(|copy| in_grid_units(copy).as_vec3().to_array()).collect();
    let translations = if uses_filters {
        let scales = copies.iter().map(|copy| copy.scale.abs().max_element()).filter(|&scale| scale > 0.0);
        let exponent =
            exponent_below(scales.fold(f64::MAX, f64::min) * dequantization.step / dequantization.scale / 8.0);
        with_exponents(AccessorType::Vec3, &translations, |_, _| exponent)
    } else {
        Stream::from_floats(AccessorType::Vec3, &translations)
    };
    let stored = instances.attributes.entry(Instances::TRANSLATION.to_owned());
    stored.and_modify(|stream| stream.set(translations.clone())).or_insert(translations);
    if let Some(scales) =
        instances.attributes.get_mut(Instances::SCALE).filter(|stream| uses_filters && !stream.is_quantized())
    {
        let exponent = |_, value: f32| exponent_below(f64::from(value.abs()) * AXIS_PRECISION);
        scales.set(with_exponents(AccessorType::Vec3, &scales.values(), exponent));
    }
}

/// Folds the dequantization transform into the inverse bind matrices, since viewers ignore a skinned node's transform.
fn fold_into_skin(skin: &mut Skin, dequantization: &Dequantization, uses_filters: bool) {
    let identities =
        || Stream::from_floats(AccessorType::Mat4, &glam::Mat4::IDENTITY.to_cols_array().repeat(skin.joints.len()));
    let stream = skin.inverse_bind_matrices.get_or_insert_with(identities);
    let fold = |matrix: &[f32; 16]| DMat4::from_cols_array(&matrix.map(f64::from)) * dequantization.matrix();
    let matrices: Vec<DMat4> = stream.vectors().iter().map(fold).collect();
    let values: Vec<f32> = matrices.iter().flat_map(DMat4::to_cols_array).map(|value| value as f32).collect();
    let exponent = |index: usize, _| {
        let matrix = &matrices[index / 16];
        let axis = |column: usize| matrix.col(column).length();
        exponent_below(match index % 16 {
            3 | 7 | 11 | 15 => 1.0,
            12.. => axis(0).min(axis(1)).min(axis(2)) / dequantization.scale * dequantization.step / 8.0,
            element => axis(element / 4) * AXIS_PRECISION,
        })
    };
    stream.set(if uses_filters {
        with_exponents(AccessorType::Mat4, &values, exponent)
    } else {
        Stream::from_floats(AccessorType::Mat4, &values)
    });
}
