//! Meshes that are equal up to a rigid transform.

use glam::{Affine3A, Quat, Vec2, Vec3};

use crate::support::*;

/// Returns a shell without any symmetry.
fn shell(uv: Vec2) -> Vec3 {
    (uv * Vec2::new(1.0, 0.6)).extend(0.3 * (uv.x * 4.0).sin() * (uv.y * 2.0 + uv.x).cos())
}

fn placed(copy: usize) -> Affine3A {
    let rotation = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 2.0) / 3.0, copy as f32);
    Affine3A::from_rotation_translation(rotation, Vec3::new(1.5 * copy as f32, 0.0, 0.0))
}

/// Returns a scene with a mesh for each part, whose place is in its vertices.
fn exported(count: usize, point: impl Fn(usize, Vec2) -> Vec3) -> Value {
    json!({
        "nodes": Vec::from_iter((0..count).map(|part| json!({ "mesh": part, "name": format!("part {part}") }))),
        "meshes": Vec::from_iter((0..count).map(|part| mesh(surface(8, |uv| point(part, uv))))),
    })
}

fn copies() -> Value {
    exported(4, |copy, uv| placed(copy).transform_point3(shell(uv)))
}

fn stored_vertices(model: &Model) -> usize {
    let count = |primitive: &&Value| index(&model.follow("accessors", &primitive["attributes"]["POSITION"])["count"]);
    model.primitives().iter().map(count).sum()
}

#[test]
fn copies_are_stored_once() {
    let output = survives(&copies(), STEP);
    assert_eq!((stored_vertices(&output), draw_calls(&output)), (81, 4));
}

#[test]
fn copies_keep_their_named_nodes() {
    let output = survives_with(&copies(), STEP, |options| options.keep.named_nodes = true);
    assert_eq!(stored_vertices(&output), 81);
    assert_eq!(output.world(output.find("nodes", "part 3"), Pose::Rest), glam::DMat4::IDENTITY);
}

#[test]
fn copies_become_instances_or_are_joined_on_request() {
    let instanced = survives_with(&copies(), STEP, |options| options.copies.instance = true);
    assert!(instanced.uses("EXT_mesh_gpu_instancing") && stored_vertices(&instanced) == 81);
    assert_eq!(draw_calls(&survives_with(&copies(), STEP, |options| options.copies.merge = true)), 1);
}

#[test]
fn a_part_that_is_dented_scaled_or_mirrored_is_no_copy() {
    let changes: [fn(Vec2) -> Vec3; 3] = [
        |uv| shell(uv) + if uv == Vec2::splat(0.5) { Vec3::Z * 0.002 } else { Vec3::ZERO },
        |uv| shell(uv) * 1.002,
        |uv| shell(uv) * Vec3::new(1.0, 1.0, -1.0),
    ];
    for change in changes {
        let input =
            exported(2, |part, uv| placed(part).transform_point3(if part == 0 { shell(uv) } else { change(uv) }));
        assert_eq!(stored_vertices(&survives_with(&input, STEP, |_| {})), 2 * 81);
    }
}

#[test]
fn copies_that_meet_along_a_border_stay_one_surface() {
    let tile = |uv: Vec2| uv.extend(0.1 * uv.y.sin() + uv.x * (1.0 - uv.x) * uv.y);
    let output = survives_with(&exported(3, |part, uv| tile(uv) + Vec3::X * part as f32), STEP, |_| {});
    assert_eq!(draw_calls(&output), 1);
}
