//! Welding, ordering and the removal of unused attributes.

use crate::support::*;

#[test]
fn every_primitive_mode_draws_the_same() {
    let points: Vec<[f32; 3]> = (0..7).map(|i| [i as f32 / 2.0, (i % 2) as f32, (i * i) as f32 / 20.0]).collect();
    for mode in 0..7 {
        let plain = json!({ "mode": mode, "attributes": { "POSITION": floats(&points) } });
        survives(&single(with(plain.clone(), json!({ "indices": indices(&[6, 5, 4, 2, 1]) }))), STEP);
        survives(&single(plain), STEP);
    }
}

#[test]
fn equal_vertices_are_welded_and_degenerate_triangles_dropped() {
    let [a, b, c, d] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
    let soup = [a, b, c, b, d, c, a, a, d, c, a, b, c, b, a];
    let (_, report) = run(&single(json!({ "attributes": { "POSITION": floats(&soup) } })), |_| {});
    // The first triangle with reversed winding is not a duplicate.
    assert_eq!((report.output.vertices, report.output.triangles), (4, 3));
}

#[test]
fn blended_triangles_keep_their_order() {
    let positions =
        json!({ "POSITION": floats(&Vec::from_iter((0..12).map(|i| [(i % 2) as f32, (i / 2) as f32, 0.0]))) });
    let order = indices(&[8, 9, 10, 0, 1, 2, 9, 11, 10, 4, 5, 6, 1, 3, 2, 0, 1, 2]);
    let primitive = json!({ "attributes": positions, "indices": order, "material": 0 });
    let input = with(single(primitive), json!({ "materials": [{ "alphaMode": "BLEND" }] }));
    let heights = |model: &Model| -> Vec<f64> {
        let sum = |element: Element| element.corners.iter().map(|corner| corner.position.y).sum::<f64>().round();
        model.draw(Pose::Rest).into_iter().map(sum).collect()
    };
    assert_eq!(heights(&run(&input, |options| options.compression.level = Level::High).0), heights(&Model::of(&input)));
}

#[test]
fn every_triangle_order_draws_the_same() {
    let input = single(ball([0.0; 3], 1.0));
    let fifo = survives_with(&input, STEP, |options| options.mesh.fifo_size = Some(4));
    let overdraw = survives_with(&input, STEP, |options| options.mesh.overdraw_threshold = Some(3.0));
    let plain = survives_with(&input, STEP, |_| {});
    assert!(fifo.bytes != plain.bytes && overdraw.bytes != plain.bytes);
}

#[test]
fn no_index_is_the_primitive_restart_value() {
    let (output, _) = run(&single(bump(255)), |_| {});
    let accessor = output.follow("accessors", &output.primitives()[0]["indices"]);
    assert_eq!((&accessor["componentType"], &accessor["count"]), (&json!(5125), &json!(255 * 255 * 6)));
}

#[test]
fn attributes_stay_only_where_a_material_needs_them() {
    let full = attribute(square(), "TANGENT", floats(&[[1.0, 0.0, 0.0, -1.0]; 4]));
    let kept = |material: Value, keep_all: bool| {
        let input = with_materials(single(painted(full.clone(), 0)), &[material]);
        attribute_names(survives_with(&input, STEP, |options| options.keep.attributes = keep_all).primitives()[0])
            .join(" ")
    };
    let all_names = "NORMAL POSITION TANGENT TEXCOORD_0";
    assert_eq!(kept(red(1.0), false), "NORMAL POSITION");
    assert_eq!(kept(red(1.0), true), all_names);
    assert_eq!(kept(json!({ "extensions": { "KHR_materials_unlit": {} } }), false), "POSITION");
    assert_eq!(kept(json!({ "normalTexture": { "index": 0 } }), false), all_names);
    assert_eq!(
        kept(json!({ "extensions": { "KHR_materials_anisotropy": { "anisotropyStrength": 1 } } }), false),
        all_names
    );
    assert_eq!(
        kept(
            json!({ "extensions": { "KHR_materials_clearcoat": { "clearcoatNormalTexture": { "index": 0 } } } }),
            false
        ),
        all_names
    );
}

#[test]
fn alpha_from_vertex_colours_survives() {
    let colors = floats(&[[1.0, 1.0, 1.0, 0.2], [1.0; 4], [0.3, 0.6, 0.9, 0.0], [1.0; 4]]);
    let primitive = painted(attribute(square(), "COLOR_0", colors), 0);
    survives(&with(single(primitive), json!({ "materials": [{ "alphaMode": "MASK" }] })), STEP);
}

#[test]
fn custom_attributes_stay_exact() {
    let ids = [16_777_215.0, 0.1, -3.0, 7.0];
    let primitive =
        attribute(attribute(square(), "_ID", scalars(&ids)), "_KIND", accessor::<u8, 4>(&[[9, 8, 7, 255]; 4]));
    let output = survives(&single(primitive), STEP);
    let attributes = &output.primitives()[0]["attributes"];
    let mut stored = output.values(&attributes["_ID"]).concat();
    stored.sort_by(f64::total_cmp);
    assert_eq!(stored, [-3.0, 0.1f32.into(), 7.0, 16_777_215.0]);
    assert_eq!(output.values(&attributes["_KIND"]), [[9.0, 8.0, 7.0, 255.0]; 4]);
}
