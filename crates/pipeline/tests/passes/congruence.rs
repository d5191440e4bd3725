//! Meshes that are equal up to a rigid transform.

use std::collections::BTreeSet;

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
    let positions = model.primitives().into_iter().map(|primitive| index(&primitive["attributes"]["POSITION"]));
    BTreeSet::from_iter(positions).into_iter().map(|accessor| index(&model["accessors"][accessor]["count"])).sum()
}

#[test]
fn copies_are_stored_once() {
    let output = survives(&copies(), STEP);
    assert_eq!((stored_vertices(&output), draw_calls(&output)), (81, 4));
}

#[test]
fn copies_keep_their_names() {
    let mut input = copies();
    (0..4).for_each(|copy| input["meshes"][copy]["name"] = format!("mesh {copy}").into());
    let output = survives_with(&input, STEP, |options| options.keep.named_nodes = true);
    assert_eq!((stored_vertices(&output), output.count("meshes")), (81, 4));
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
        |uv| shell(uv) + if uv == Vec2::splat(0.5) { Vec3::Z * 2e-5 } else { Vec3::ZERO },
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

#[test]
fn a_kept_node_with_float_positions_keeps_its_mesh() {
    let (output, _) = run(&copies(), |options| {
        options.keep.named_nodes = true;
        options.quantization.position_format = PositionFormat::Float;
    });
    assert!((0..4).all(|part| output.named("nodes", &format!("part {part}"))["mesh"].is_number()));
}

#[test]
fn small_parts_that_differ_are_no_copies_far_from_the_origin() {
    let input =
        exported(2, |part, uv| shell(uv) * Vec3::new(0.2, 0.2, 0.2 + 0.03 * part as f32) + 20_000.0 + part as f32);
    assert_eq!(draw_calls(&run(&input, |_| {}).0), 1);
}

#[test]
fn pairs_of_small_meshes_are_joined_and_not_instanced() {
    let part = |part: usize| mesh(surface(2, |uv| shell(uv) * (1.0 + (part / 2) as f32) + Vec3::Z * 5.0 * part as f32));
    let input = json!({
        "nodes": Vec::from_iter((0..20).map(|part| json!({ "mesh": part }))),
        "meshes": Vec::from_iter((0..20).map(part)),
    });
    assert_eq!(draw_calls(&run(&input, |options| options.copies.instance = true).0), 1);
}
