//! Turns, scales and centres a model.
//!
//! The transform goes into a new root node, so skins and animations follow without a change. Flattening later moves it
//! into the vertices of static meshes.

use glam::{DMat4, DQuat, DVec3};
use gltfpack_document::extensions::IMAGE_BASED_LIGHTS;
use gltfpack_document::{Document, Error, Node, Result, Transform, Trs, number};
use serde_json::Value;

use super::{lengths, roots};
use crate::analysis::posed_bounds;
use crate::support::{shortest_relative, shortest_within};
use crate::{Axis, Edits, Pivot, Report, Scale};

/// The numbers of the transform are shortened within this ratio, which is below the precision of a float.
const TOLERANCE: f64 = 1e-8;

pub(super) fn apply(document: &mut Document, edits: &Edits, report: &mut Report) -> Result<()> {
    let [x, y, z] = edits.rotation.unwrap_or_default();
    let rotation =
        about(DVec3::Z, z) * about(DVec3::Y, y) * about(DVec3::X, x) * upright(edits.up_axis.unwrap_or(Axis::Y));
    let rotation = DQuat::from_array(shortest_relative(rotation.to_array(), TOLERANCE));
    let needs_bounds = edits.center.is_some() || matches!(edits.scale, Some(Scale::Fit(_)));
    let bounds = needs_bounds.then(|| posed_bounds(document, &DMat4::from_quat(rotation.normalize())));
    let scale = match edits.scale {
        None => 1.0,
        Some(Scale::Factor(factor)) => factor,
        Some(Scale::Fit(size)) => {
            let factor = bounds.map(|bounds| size / bounds.extent()).filter(|&factor| (factor as f32).is_normal());
            let factor =
                factor.ok_or_else(|| Error::input("--fit needs a model with a size, and this one has none"))?;
            shortest_within(factor, factor * TOLERANCE)
        }
    };
    let translation = match edits.center.zip(bounds) {
        Some((pivot, bounds)) if !bounds.is_empty() => {
            let height = match pivot {
                Pivot::Center => bounds.centre().y,
                Pivot::Bottom => bounds.min.y,
                Pivot::Top => bounds.max.y,
            };
            let tolerance = bounds.extent() * scale * TOLERANCE;
            (-bounds.centre().with_y(height) * scale).map(|value| shortest_within(value, tolerance))
        }
        _ => DVec3::ZERO,
    };
    let trs = Trs { translation, rotation, scale: DVec3::splat(scale) };
    if trs == Trs::IDENTITY {
        return Ok(());
    }
    roots::add_parents(document, &Node { transform: Transform::Trs(trs), ..Node::default() });
    rotate_environments(document, rotation);
    if scale != 1.0 {
        lengths::scale(document, scale);
    }
    for name in document.drop_false_declarations() {
        report.warnings.add("declaration-dropped", format_args!("the model's root has moved, so {name} was dropped"));
    }
    Ok(())
}

/// Returns a counter-clockwise rotation, with the same bits on every machine.
fn about(axis: DVec3, degrees: f64) -> DQuat {
    let (sin, cos) = libm::sincos((degrees % 360.0).to_radians() / 2.0);
    DQuat::from_vec4((axis * sin).extend(cos))
}

/// Returns the shortest rotation that takes `up` to the Y axis.
fn upright(up: Axis) -> DQuat {
    match up {
        Axis::X => about(DVec3::Z, 90.0),
        Axis::Y => DQuat::IDENTITY,
        Axis::Z => about(DVec3::X, -90.0),
        Axis::NegativeX => about(DVec3::Z, -90.0),
        Axis::NegativeY => about(DVec3::X, 180.0),
        Axis::NegativeZ => about(DVec3::X, 90.0),
    }
}

/// Rotates the image-based lights, which belong to no node.
fn rotate_environments(document: &mut Document, rotation: DQuat) {
    let extension = document.meta.extensions.get_mut(IMAGE_BASED_LIGHTS).filter(|_| rotation != DQuat::IDENTITY);
    let lights = extension.and_then(|json| json.get_mut("lights")?.as_array_mut());
    for light in lights.into_iter().flatten().filter_map(Value::as_object_mut) {
        let own = light.get("rotation").and_then(|json| serde_json::from_value(json.clone()).ok());
        let rotated = rotation * own.map_or(DQuat::IDENTITY, DQuat::from_array);
        light.insert("rotation".to_owned(), shortest_relative(rotated.to_array(), TOLERANCE).map(number).into());
    }
}
