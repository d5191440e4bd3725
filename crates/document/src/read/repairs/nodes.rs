//! Repairs invalid node transforms, and node properties that do not match the node's mesh.

use foldhash::HashMap;
use glam::{DQuat, DVec3, DVec4};

use crate::read::ensure;
use crate::{Document, Format, Id, Instances, Mesh, Node, Result, Transform, Trs, Warnings};

/// The length of a rotation may differ from 1 by this much. The Khronos validator allows a little more.
const LENGTH_TOLERANCE: f64 = 0.005;
/// A matrix may differ from its TRS decomposition by this much. The validator allows a little more here too.
const MATRIX_TOLERANCE: f64 = 1e-5;

pub(super) fn target_count(mesh: &Mesh) -> usize {
    mesh.primitives.first().map_or(0, |primitive| primitive.geometry.targets.len())
}

pub(super) fn repair(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    let is_skinned = |mesh: &Mesh| mesh.primitives.iter().any(|primitive| primitive.geometry.is_skinned());
    let is_skinned: Vec<bool> = document.meshes.iter().map(is_skinned).collect();
    let mut shears = Vec::new();
    for (id, node) in document.nodes.entries_mut() {
        if let Some(outer) = transform(id, &mut node.transform, warnings)? {
            shears.push((id, outer));
        }
        if node.skin.take_if(|_| node.mesh.is_none_or(|mesh| !is_skinned[mesh.index()])).is_some() {
            warnings
                .add("skin-idle", format_args!("{id} has a skin, but no vertices with joints; the skin was dropped"));
        }
        if !node.weights.is_empty()
            && node.mesh.map(|mesh| target_count(&document.meshes[mesh])) != Some(node.weights.len())
        {
            warnings.add("morph-weights", format_args!("{id} did not have one weight for each morph target; repaired"));
            node.weights.resize(node.mesh.map_or(0, |mesh| target_count(&document.meshes[mesh])), 0.0);
        }
        node.instances.take_if(|_| node.mesh.is_none());
        node.instances.iter_mut().try_for_each(|own| instances(id, own, warnings))?;
    }

    let mut parents = HashMap::default();
    for (id, outer) in shears {
        let parent = Node { transform: Transform::Trs(outer), children: vec![id], ..Node::default() };
        parents.insert(id, document.nodes.add(parent));
    }
    if !parents.is_empty() {
        let old_count = document.nodes.len() - parents.len();
        let children = document.nodes.iter_mut().take(old_count).flat_map(|node| &mut node.children);
        for link in children.chain(document.scenes.iter_mut().flat_map(|scene| &mut scene.nodes)) {
            *link = parents.get(link).copied().unwrap_or(*link);
        }
    }
    Ok(())
}

fn instances(id: Id<Node>, instances: &mut Instances, warnings: &mut Warnings) -> Result<()> {
    for (name, stream) in &mut instances.attributes {
        let Format { component, normalized, .. } = stream.format();
        let is_valid = match name.as_str() {
            Instances::ROTATION if normalized => !component.is_unsigned(),
            Instances::TRANSLATION | Instances::ROTATION | Instances::SCALE => stream.format().is_float(),
            _ => true,
        };
        if !is_valid {
            warnings.add("attribute-type", format_args!("{id}: {name} had a type that glTF forbids; converted"));
            stream.edit_values(|_| ());
        }
    }
    let is_finite = instances.transform_streams().all(|stream| stream.values().iter().all(|value| value.is_finite()));
    ensure(is_finite, id, || "its instances have NaN or infinite transforms")
}

/// For a shear, which one node cannot hold, returns the transform of a new parent.
fn transform(id: Id<Node>, transform: &mut Transform, warnings: &mut Warnings) -> Result<Option<Trs>> {
    transform.check_range(id)?;
    match transform {
        Transform::Trs(Trs { rotation, .. }) => {
            let is_unit = (rotation.length_squared() - 1.0).abs() <= 2.0 * LENGTH_TOLERANCE;
            if !is_unit || DVec4::from(*rotation).abs().max_element() > 1.0 {
                *rotation = DVec4::from(*rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
            }
            if !is_unit {
                warnings.add("rotation-length", format_args!("{id}: its rotation was not of unit length; normalized"));
            }
            Ok(None)
        }
        Transform::Matrix(matrix) => {
            let is_affine = matrix.row(3).abs_diff_eq(DVec4::W, 1e-4);
            ensure(is_affine, id, || "the last row of its matrix is not 0, 0, 0, 1; is it transposed?")?;
            let is_exact =
                |trs: Trs| trs.matrix().abs_diff_eq(**matrix, MATRIX_TOLERANCE) && survives_decomposition(trs.scale);
            if matrix.row(3) == DVec4::W && Trs::of(matrix).is_some_and(is_exact) {
                return Ok(None);
            }
            let (outer, inner) = Trs::split(matrix);
            *transform = Transform::Trs(inner.map_or(outer, |rotation| Trs { rotation, ..Trs::IDENTITY }));
            if inner.is_some() {
                warnings.add(
                    "matrix-shear",
                    format_args!("{id}: glTF allows no shear in one node, so a parent node was added"),
                );
            }
            Ok(inner.map(|_| outer))
        }
    }
}

/// Returns whether a viewer that decomposes a matrix in 32-bit floats recovers this scale.
fn survives_decomposition(scale: DVec3) -> bool {
    scale.abs().min_element() > 1e-6 && scale.abs().max_element() < 16.0
}
