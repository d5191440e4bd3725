//! Compares and rounds the rest pose, which holds the values that nodes have while no animation plays.

use glam::DQuat;
use gltfpack_document::{Channel, Document, Property, Transform};

use super::metric::Metric;
use super::samplers::CONSTANT_TOLERANCE_RATIO;
use super::tolerance::Tolerance;
use crate::support::shortest_within;

/// Shortening the digits of a node's transform may use this ratio of its tolerance.
const PRINT_TOLERANCE_RATIO: f64 = 1.0 / 32.0;

/// Returns whether a channel with the constant `value` leaves its node in the rest pose.
pub(super) fn is_at_rest(document: &Document, channel: &Channel, value: &[f32], tolerances: &[Tolerance]) -> bool {
    let Some(id) = channel.node else { return false };
    let node = &document.nodes[id];
    let rest: Vec<f64> = match (&channel.property, &node.transform) {
        (Property::Translation, Transform::Trs(rest)) => rest.translation.to_array().into(),
        (Property::Rotation, Transform::Trs(rest)) => rest.rotation.to_array().into(),
        (Property::Scale, Transform::Trs(rest)) => rest.scale.to_array().into(),
        (Property::Weights, _) if !node.weights.is_empty() => node.weights.clone(),
        (Property::Weights, _) => node.mesh.map(|mesh| document.meshes[mesh].weights.clone()).unwrap_or_default(),
        _ => return false,
    };
    let rest: Vec<f32> =
        (0..value.len()).map(|component| rest.get(component).map_or(0.0, |&value| value as f32)).collect();
    Metric::of(&channel.property).between(value, &rest)
        <= tolerances[id.index()].of(&channel.property) * CONSTANT_TOLERANCE_RATIO
}

/// Rounds the rest transforms of animated hierarchies. Exporters print them with seventeen digits, most of which are
/// noise.
pub(super) fn shorten(document: &mut Document, tolerances: &[Tolerance]) {
    for (node, tolerance) in document.nodes.iter_mut().zip(tolerances) {
        let Transform::Trs(rest) = &mut node.transform else { continue };
        if tolerance.is_in_rig && node.meta.pins.is_empty() {
            let within = |property: Property| tolerance.of(&property) * PRINT_TOLERANCE_RATIO;
            rest.translation = rest.translation.map(|value| shortest_within(value, within(Property::Translation)));
            rest.rotation = DQuat::from_array(
                rest.rotation.to_array().map(|value| shortest_within(value, within(Property::Rotation) / 2.0)),
            );
            rest.scale = rest.scale.map(|value| shortest_within(value, value.abs() * within(Property::Rotation)));
        }
    }
}
