//! Cameras and lights. ufbx has turned their nodes, so that both point along -Z.

use std::f64::consts::{FRAC_PI_2, PI};

use gltfpack_document::extensions::LIGHTS;
use gltfpack_document::{Camera, Document, Node, Warnings};
use serde_json::{Value, json};
use ufbx::{LightType, ProjectionMode};

use super::vector;
use crate::geometry::named;
use crate::material::float;

/// glTF requires every angle, extent and distance of a camera to be positive.
const MIN_VALUE: f64 = 1e-4;

pub(super) fn add(source: &ufbx::Node, node: &mut Node, document: &mut Document, warnings: &mut Warnings) {
    if let Some(camera) = &source.camera {
        let fields = projection(camera).as_object().cloned().unwrap_or_default();
        node.camera = Some(document.cameras.add(Camera { fields, meta: named(&source.element.name) }));
    }
    if let Some(light) = source.light.as_ref().filter(|light| light.cast_light) {
        let extension = document.meta.extensions.entry(LIGHTS).or_insert_with(|| json!({ "lights": [] }));
        let Some(lights) = extension["lights"].as_array_mut() else { return };
        node.meta.extensions.insert(LIGHTS.to_owned(), json!({ "light": lights.len() }));
        lights.push(punctual_light(light, &source.element.name, warnings));
    }
}

fn projection(camera: &ufbx::Camera) -> Value {
    let near = camera.near_plane.max(MIN_VALUE);
    let [znear, zfar] = [near, camera.far_plane.max(2.0 * near)].map(float);
    match camera.projection_mode {
        ProjectionMode::Perspective => {
            let yfov = float(camera.field_of_view_deg.y.to_radians().clamp(MIN_VALUE, PI - MIN_VALUE).max(MIN_VALUE));
            let aspect_ratio = float(camera.aspect_ratio.max(MIN_VALUE));
            json!({ "type": "perspective", "perspective": { "yfov": yfov, "aspectRatio": aspect_ratio, "znear": znear, "zfar": zfar } })
        }
        ProjectionMode::Orthographic => {
            let [xmag, ymag] =
                [camera.orthographic_size.x, camera.orthographic_size.y].map(|size| float((size / 2.0).max(MIN_VALUE)));
            json!({ "type": "orthographic", "orthographic": { "xmag": xmag, "ymag": ymag, "znear": znear, "zfar": zfar } })
        }
    }
}

/// FBX has no physical unit, so its usual intensity of 100 becomes 1 candela or lux.
fn punctual_light(light: &ufbx::Light, name: &str, warnings: &mut Warnings) -> Value {
    let color = vector(light.color).max(glam::DVec3::ZERO);
    let peak = color.max_element().max(1.0);
    let mut json = json!({
        "name": name,
        "type": "point",
        "color": (color / peak).to_array().map(float),
        "intensity": float((light.intensity * peak).max(0.0)),
    });
    match light.type_ {
        LightType::Point => {}
        LightType::Directional => json["type"] = "directional".into(),
        LightType::Spot => {
            // FBX measures a cone from edge to edge, and glTF from its axis.
            let half = |degrees: f64| degrees.to_radians() / 2.0;
            let outer = half(light.outer_angle.max(0.0)).clamp(2.0 * MIN_VALUE, FRAC_PI_2 - MIN_VALUE);
            let inner = half(light.inner_angle).max(0.0).min(outer - MIN_VALUE);
            json["type"] = "spot".into();
            json["spot"] = json!({ "innerConeAngle": float(inner), "outerConeAngle": float(outer) });
        }
        LightType::Area | LightType::Volume => {
            warnings
                .add("unconverted", format_args!("glTF has no area or volume lights, so {name:?} is a point light"));
        }
    }
    json
}
