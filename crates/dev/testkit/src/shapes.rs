//! Makes primitives for sketches, with positions, normals and UVs.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use crate::build::{floats, indices};

/// Tessellates a function of UVs between 0 and 1 into `side` by `side` quads.
pub fn surface(side: u32, point: impl Fn(Vec2) -> Vec3) -> Value {
    let uvs: Vec<Vec2> = (0..=side)
        .flat_map(|row| (0..=side).map(move |column| Vec2::new(column as f32, row as f32) / side as f32))
        .collect();
    // Slopes are taken away from the border, where a surface may shrink to a point.
    let slope = |uv: Vec2, axis: Vec2| {
        let uv = uv.clamp(Vec2::splat(1e-3), Vec2::splat(1.0 - 1e-3));
        (point(uv + axis * 1e-3) - point(uv - axis * 1e-3)).normalize_or(Vec3::X)
    };
    let normal = |uv: Vec2| slope(uv, Vec2::X).cross(slope(uv, Vec2::Y)).normalize_or(Vec3::Z);
    let quads = (0..side).flat_map(|row| (0..side).map(move |column| row * (side + 1) + column));
    let corners: Vec<u32> =
        quads.flat_map(|at| [0, 1, side + 2, 0, side + 2, side + 1].map(|step| at + step)).collect();
    json!({
        "attributes": {
            "POSITION": floats(&Vec::from_iter(uvs.iter().map(|&uv| point(uv).to_array()))),
            "NORMAL": floats(&Vec::from_iter(uvs.iter().map(|&uv| normal(uv).to_array()))),
            "TEXCOORD_0": floats(&Vec::from_iter(uvs.iter().map(|uv| uv.to_array()))),
        },
        "indices": indices(&corners),
    })
}

/// Returns the unit square in the XY plane. Its vertices are `(0, 0)`, `(1, 0)`, `(0, 1)` and `(1, 1)`.
pub fn square() -> Value {
    surface(1, |uv| uv.extend(0.0))
}

/// Returns the unit square with a bump, and with `side + 1` vertices along each side.
pub fn bump(side: u32) -> Value {
    surface(side, |uv| uv.extend(0.3 * (uv.x * PI).sin() * (uv.y * PI).sin()))
}

/// Returns a sphere with small holes at its poles, so that no triangle is degenerate.
pub fn ball(centre: [f32; 3], radius: f32) -> Value {
    surface(8, |uv| {
        let (sin_u, cos_u) = (uv.x * TAU).sin_cos();
        let (sin_v, cos_v) = (0.1 + uv.y * (PI - 0.2)).sin_cos();
        Vec3::from(centre) + radius * Vec3::new(cos_u * sin_v, cos_v, sin_u * sin_v)
    })
}

/// Merges the members of `changes` into `base`, at any depth. A null removes a member.
pub fn with(mut base: Value, changes: Value) -> Value {
    match (base.as_object_mut(), changes) {
        (Some(members), Value::Object(changes)) if !changes.contains_key("componentType") => {
            for (key, change) in changes {
                match change {
                    Value::Null => _ = members.shift_remove(&key),
                    _ => {
                        let member = members.entry(key).or_insert(Value::Null);
                        *member = with(member.take(), change);
                    }
                }
            }
            base
        }
        (_, changes) => changes,
    }
}
