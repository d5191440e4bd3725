//! Invalid glTF is repaired, and the output looks as viewers displayed the source.

use glam::{DMat4, DQuat, DVec3};

use crate::support::*;

/// Asserts that packing gives the warning `code` and that the output needs no further repair, and returns the output.
#[track_caller]
fn repaired(input: &Value, code: &str) -> Model {
    let keep_all = |options: &mut Options| {
        options.keep.scene = true;
        options.keep.attributes = true;
        options.quantization.enabled = false;
    };
    let (output, report) = run(input, keep_all);
    assert!(codes(report.warnings()).contains(&code), "{:?}", report.warnings());
    let (_, again) = try_pack(&output.bytes, &options(keep_all)).unwrap();
    assert_eq!(codes(again.warnings()), [""; 0]);
    output
}

fn with_material(material: Value) -> Value {
    with_materials(single(painted(square(), 0)), &[material])
}

/// Returns a one-second animation that takes the property at `pointer` through two `values`.
fn pointer_animation(pointer: &str, values: Value) -> Value {
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    let samplers = json!([{ "input": scalars(&[0.0, 1.0]), "output": values }]);
    json!({ "animations": [{ "samplers": samplers, "channels": [{ "sampler": 0, "target": target }] }] })
}

fn skinned_square(joints: [u8; 4]) -> Value {
    let sets = json!({ "JOINTS_0": accessor(&[joints; 4]), "WEIGHTS_0": floats(&[[0.75, 0.25, 0.0, 0.0]; 4]) });
    with(square(), json!({ "attributes": sets }))
}

#[test]
fn properties_of_the_wrong_type_take_their_defaults() {
    let material = json!({
        "alphaMode": 2,
        "doubleSided": 1,
        "normalTexture": {},
        "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0], "metallicFactor": 0.5 },
        "extensions": { "KHR_materials_ior": { "ior": 0.5 }, "KHR_texture_transform": {}, "KHR_materials_sheen": 3 },
    });
    let output = repaired(&with_material(material), "bad-property");
    let remaining =
        json!({ "pbrMetallicRoughness": { "metallicFactor": 0.5 }, "extensions": { "KHR_materials_ior": {} } });
    assert_eq!(output["materials"][0], remaining);
}

#[test]
fn out_of_range_numbers_are_clamped_but_emissive_strength_is_kept() {
    let material = json!({ "emissiveFactor": [4, 2, 0], "pbrMetallicRoughness": { "roughnessFactor": -1 } });
    let output = repaired(&with_material(material), "out-of-range");
    let strength = json!({ "KHR_materials_emissive_strength": { "emissiveStrength": 4 } });
    let expected = json!({ "emissiveFactor": [1, 0.5, 0], "pbrMetallicRoughness": { "roughnessFactor": 0 }, "extensions": strength });
    assert_eq!(output["materials"][0], expected);
}

#[test]
fn invalid_camera_projections_are_repaired() {
    let projection = |kind: &str, given: Value| {
        let input = with(single(square()), json!({ "cameras": [{ "type": kind, kind: given }] }));
        repaired(&input, "bad-property")["cameras"][0][kind].clone()
    };
    assert_eq!(projection("perspective", json!({ "yfov": 0, "znear": 1 })), json!({ "yfov": 0.8, "znear": 1 }));
    assert_eq!(projection("perspective", json!({ "yfov": "1" })), json!({ "yfov": 1, "znear": 0.1 }));
    let reversed = json!({ "yfov": 1, "znear": 2, "zfar": 1 });
    assert_eq!(projection("perspective", reversed), json!({ "yfov": 1, "znear": 2 }));
    let flat = json!({ "xmag": 0, "ymag": 2, "znear": 1, "zfar": 9 });
    assert_eq!(projection("orthographic", flat.clone()), with(flat, json!({ "xmag": 1 })));
    assert!(error_of(&glb(&json!({ "cameras": [{ "type": "fisheye" }] }))).contains("/cameras/0/type"));
}

#[test]
fn a_sheared_or_singular_matrix_is_split_into_two_nodes() {
    let rotation = DMat4::from_quat(DQuat::from_rotation_x(0.7));
    let scales = [DVec3::new(1.0, 3.0, 0.5), DVec3::new(-2.0, 1.0, 3.0), DVec3::new(1.0, 0.0, 2.0)];
    for matrix in scales.map(|scale| {
        DMat4::from_rotation_translation(DQuat::from_rotation_z(1.0), DVec3::ONE) * DMat4::from_scale(scale) * rotation
    }) {
        let input = with(single(bump(4)), json!({ "nodes": [{ "mesh": 0, "matrix": matrix.to_cols_array() }] }));
        let output = repaired(&input, "matrix-shear");
        let matrix_of = |node: &Value| {
            let part = |key: &str, default: &[f64]| {
                node.get(key).map_or(default.to_vec(), |value| serde_json::from_value(value.clone()).unwrap())
            };
            let [translation, scale] = [("translation", 0.0), ("scale", 1.0)]
                .map(|(key, default)| DVec3::from_slice(&part(key, &[default; 3])));
            DMat4::from_scale_rotation_translation(
                scale,
                DQuat::from_slice(&part("rotation", &[0.0, 0.0, 0.0, 1.0])),
                translation,
            )
        };
        assert_eq!((&output["scenes"][0]["nodes"], &output["nodes"][1]["children"]), (&json!([1]), &json!([0])));
        assert!((matrix_of(&output["nodes"][1]) * matrix_of(&output["nodes"][0])).abs_diff_eq(matrix, 1e-9));
    }
}

#[test]
fn the_dequantization_scale_is_not_folded_into_a_matrix() {
    let matrix = DMat4::from_rotation_y(1.0).to_cols_array();
    let nodes = json!([{ "mesh": 0, "matrix": matrix }]);
    let input = with(single(surface(2, |uv| uv.extend(uv.x * uv.y) * 5e4)), json!({ "nodes": nodes }));
    let output =
        survives_with(&input, 10.0, |options| options.quantization.position_format = PositionFormat::Normalized);
    assert!(list(&output["nodes"]).iter().all(|node| node.get("matrix").is_none()));
}

#[test]
fn numbers_that_overflow_floats_are_an_error() {
    let nodes = json!([{ "scale": [1e30, 1e30, 1e30], "children": [1] }, { "scale": [1e30, 1e30, 1e30], "mesh": 0 }]);
    assert!(error_of(&glb(&with(single(square()), json!({ "nodes": nodes })))).contains("overflow"));
}

#[test]
fn attribute_names_types_and_sets_are_made_valid() {
    let named = repaired(&single(attribute(square(), "ID", scalars(&[7.0; 4]))), "attribute-name");
    assert_eq!(named.values(&named.primitives()[0]["attributes"]["_ID"]), [[7.0]; 4]);

    let typed = repaired(&single(attribute(square(), "_ID", indices(&[9; 4]))), "attribute-type");
    let id = &typed.primitives()[0]["attributes"]["_ID"];
    assert_eq!((typed.values(id), &typed.follow("accessors", id)["componentType"]), (vec![vec![9.0]; 4], &json!(5126)));

    let filled = repaired(&with_material(textured(json!({ "texCoord": 1 }))), "uvs-missing");
    assert_eq!(filled.values(&filled.primitives()[0]["attributes"]["TEXCOORD_1"]), [[0.0; 2]; 4]);
}

#[test]
fn a_uv_set_that_a_texture_transform_overrides_is_not_left_dangling() {
    let info = json!({ "texCoord": 1, "extensions": { "KHR_texture_transform": { "texCoord": 0 } } });
    let input = with_materials(
        single(painted(attribute(square(), "TEXCOORD_1", floats(&[[0.5; 2]; 4])), 0)),
        &[textured(info)],
    );
    let output = survives_with(&input, STEP, |options| options.quantization.enabled = false);
    assert_eq!(base_color(&output["materials"][0]), &json!({ "index": 0 }));

    let pointer = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform";
    let sliding = pointer_animation(&format!("{pointer}/offset"), floats(&[[0.0; 2], [1.0; 2]]));
    let (output, _) = run(&with(input, sliding), |_| {});
    assert!(output.json.pointer(pointer).is_some());
    assert!(list(&output["extensionsRequired"]).contains(&"KHR_texture_transform".into()));
}

#[test]
fn all_primitives_get_the_same_number_of_morph_targets() {
    let morphed = with(square(), json!({ "targets": [{ "POSITION": floats(&[[0.0, 0.0, 1.0]; 4]) }] }));
    let input =
        json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [morphed, bump(2)], "weights": [0.5, 1] }] });
    let output = repaired(&input, "morph-targets");
    assert_eq!(output["meshes"][0]["weights"], json!([0.5]));
    assert!(output.primitives().iter().all(|primitive| list(&primitive["targets"]).len() == 1));
}

#[test]
fn joints_get_a_common_root_in_the_scene() {
    let input = |joints: [usize; 2], roots: &[usize]| {
        let nodes = json!([{ "mesh": 0, "skin": 0 }, { "translation": [1, 0, 0] }, { "translation": [0, 2, 0] }]);
        with(
            single(skinned_square([0, 1, 0, 0])),
            json!({ "nodes": nodes, "skins": [{ "joints": joints, "skeleton": 2 }], "scenes": [{ "nodes": roots }] }),
        )
    };
    let joined = repaired(&input([1, 2], &[0, 1, 2]), "joints-apart");
    assert_same_scene(&Model::of(&input([1, 2], &[0, 1, 2])), &joined, STEP);
    assert_eq!((&joined["nodes"][3]["children"], &joined["skins"][0]), (&json!([1, 2]), &json!({ "joints": [1, 2] })));
    assert_eq!(repaired(&input([1, 2], &[0]), "joints-unlisted")["scenes"][0]["nodes"], json!([0, 3]));
    assert_eq!(repaired(&input([2, 2], &[0, 2]), "joint-twice")["skins"][0]["joints"], json!([2, 3]));
}

#[test]
fn the_weights_of_a_repeated_joint_are_summed() {
    let input = with(
        single(skinned_square([0; 4])),
        json!({ "nodes": [{ "mesh": 0, "skin": 0 }, {}], "skins": [{ "joints": [1] }] }),
    );
    let output = repaired(&input, "joint-twice");
    assert_eq!(output.values(&output.primitives()[0]["attributes"]["WEIGHTS_0"]), [[1.0, 0.0, 0.0, 0.0]; 4]);
}

fn animated(channels: &[(usize, &str, &[f32], Value)]) -> Value {
    with(single(square()), json!({ "animations": [clip(channels)] }))
}

fn keys(model: &Model, part: &str) -> Vec<f64> {
    model.values(&model["animations"][0]["samplers"][0][part]).concat()
}

#[test]
fn keyframe_times_start_at_zero_and_increase() {
    let steps = |heights: [f32; 4]| floats(&heights.map(|height| [0.0, height, 0.0]));
    let early =
        repaired(&animated(&[(0, "translation", &[-2.0, -1.0, 1.0, 2.0], steps([9.0, 0.0, 4.0, 0.0]))]), "key-times");
    assert_eq!((keys(&early, "input"), keys(&early, "output")[1]), (vec![0.0, 1.0, 2.0], 2.0));
    let twice =
        repaired(&animated(&[(0, "translation", &[0.0, 1.0, 1.0, 2.0], steps([0.0, 1.0, 5.0, 0.0]))]), "key-times");
    assert_eq!(keys(&twice, "input"), [0.0, 1.0, 1f32.next_up().into(), 2.0]);
    let backwards = animated(&[(0, "translation", &[0.0, 2.0, 1.0, 3.0], steps([0.0; 4]))]);
    assert!(error_of(&glb(&backwards)).contains("go backwards"));
}

#[test]
fn rotations_are_normalized() {
    let rotations = floats(&[[0.0, 0.0, 0.0, 2.0], [0.0, 3.0, 0.0, 4.0]]);
    let output = repaired(&animated(&[(0, "rotation", &[0.0, 1.0], rotations)]), "rotation-length");
    assert!((keys(&output, "output")[5] - 0.6).abs() < 1e-3);
    let input = with(single(square()), json!({ "nodes": [{ "mesh": 0, "rotation": [0, 2, 0, 0] }] }));
    assert_eq!(repaired(&input, "rotation-length")["nodes"][0]["rotation"], json!([0, 1, 0, 0]));
}

#[test]
fn the_last_of_two_channels_with_one_target_is_kept() {
    let track = |distance: f32| (0, "translation", &[0.0, 1.0][..], floats(&[[0.0; 3], [distance, 0.0, 0.0]]));
    let output =
        repaired(&animated(&[track(1.0), track(2.0), (0, "weights", &[0.0], scalars(&[1.0]))]), "channel-target");
    let animation = &output["animations"][0];
    let targeted =
        Vec::from_iter(list(&animation["channels"]).iter().filter(|channel| channel["target"].get("node").is_some()));
    assert_eq!(targeted.len(), 1);
    assert_eq!(output.values(&animation["samplers"][index(&targeted[0]["sampler"])]["output"])[1], [2.0, 0.0, 0.0]);
}

#[test]
fn unrepairable_data_is_rejected_unless_the_options_keep_it() {
    let warns =
        |input: &Value, change: fn(&mut Options)| codes(run(input, change).1.warnings()).contains(&"invalid-kept");
    let anisotropic = json!({
        "extensionsUsed": ["KHR_materials_anisotropy"],
        "materials": [{ "extensions": { "KHR_materials_anisotropy": { "anisotropyStrength": 1 } } }],
    });
    let points = with(single(with(square(), json!({ "material": 0, "mode": 0 }))), anisotropic);
    let error = error_of(&glb(&points));
    assert!(error.contains("/meshes/0/primitives/0") && error.contains("--keep-invalid"), "{error}");
    let bright = single(attribute(square(), "COLOR_0", floats(&[[2.0, 0.0, 0.0]; 4])));
    let wide = single(attribute(square(), "_ID", indices(&[u32::MAX; 4])));
    for input in [&points, &bright, &wide] {
        assert!(warns(input, |options| options.keep.invalid = true));
    }
    assert!(!warns(&single(attribute(square(), "COLOR_0", floats(&[[1.0001, 0.0, 0.0]; 4]))), |_| {}));

    let bad_normals = single(attribute(square(), "NORMAL", floats(&[[0.0; 3]; 4])));
    let bad_keys = animated(&[(0, "rotation", &[0.0, 1.0], floats(&[[0.0, 0.0, 0.0, 2.0], [0.0, 3.0, 0.0, 4.0]]))]);
    for input in [&bad_normals, &bad_keys] {
        assert!(warns(input, |options| options.keep.data = true) && !warns(input, |_| {}));
    }
    assert!(!warns(&single(square()), |options| options.keep.data = true));
}

#[test]
fn a_remeshed_mesh_stays_on_the_node_whose_weights_a_pointer_animates() {
    let morphed = with(ball([0.0; 3], 1.0), json!({ "targets": [{ "POSITION": floats(&[[0.0, 0.0, 1.0]; 81]) }] }));
    let input = with(single(morphed), pointer_animation("/nodes/0/weights", scalars(&[0.0, 1.0])));
    assert_eq!(run(&input, |options| options.simplify.remesh = Some(8)).0["nodes"][0]["mesh"], 0);
}

#[test]
fn an_animated_alpha_cutoff_keeps_the_alpha_channel() {
    let material = with(textured(json!({})), json!({ "alphaMode": "MASK", "alphaCutoff": 0 }));
    let picture = pictures::with_alpha(pictures::photo(8, 8), |x, _| 30 * x as u8);
    let input = with(
        gallery(&[material], &[image_of(&picture)]),
        pointer_animation("/materials/0/alphaCutoff", scalars(&[0.0, 1.0])),
    );
    let (output, _) = run(&input, |options| encode_as(options, Codec::Png));
    assert!(pictures::picture(file_of(&output, base_color(&output["materials"][0])).0) == picture);
}

#[test]
fn tangents_that_a_material_requires_are_generated() {
    let material = json!({ "extensions": { "KHR_materials_anisotropy": { "anisotropyStrength": 1 } } });
    let output = repaired(&with_material(material), "tangents-missing");
    assert_eq!(output.values(&output.primitives()[0]["attributes"]["TANGENT"])[0][..3], [1.0, 0.0, 0.0]);
}

#[test]
fn a_clearcoat_without_a_tangent_space_gets_a_flat_normal_texture_and_no_tangents() {
    let material = json!({ "extensions": { "KHR_materials_clearcoat": { "clearcoatFactor": 1, "clearcoatNormalTexture": { "index": 0 } } } });
    let output = repaired(&gallery(&[material], &[image_of(&pictures::photo(8, 8))]), "tangents-missing");
    assert_eq!(output["materials"][0]["normalTexture"], json!({ "index": 0, "scale": 0 }));
    assert_eq!(output.primitives()[0]["attributes"].get("TANGENT"), None);
}

#[test]
fn instance_attributes_get_valid_component_types() {
    let instancing =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": accessor(&[[1i16, 2, 3]]) } } });
    let output = repaired(
        &with(single(square()), json!({ "nodes": [{ "mesh": 0, "extensions": instancing }] })),
        "attribute-type",
    );
    let translations = &output["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"];
    assert_eq!(
        (output.values(translations).concat(), &output.follow("accessors", translations)["componentType"]),
        (vec![1.0, 2.0, 3.0], &json!(5126))
    );
}

#[test]
fn weights_with_three_decimals_are_normalized_without_a_warning() {
    let rounded = attribute(skinned_square([0, 1, 0, 0]), "WEIGHTS_0", floats(&[[0.5, 0.499, 0.0, 0.0]; 4]));
    let skinned =
        json!({ "nodes": [{ "mesh": 0, "skin": 0 }, { "children": [2] }, {}], "skins": [{ "joints": [1, 2] }] });
    let (output, report) = run(&with(single(rounded), skinned), |options| options.quantization.enabled = false);
    let sum: f64 = output.values(&output.primitives()[0]["attributes"]["WEIGHTS_0"])[0].iter().sum();
    assert!((sum - 1.0).abs() < 2e-7 && report.warnings().is_empty());
}

#[test]
fn a_matrix_with_six_decimals_has_no_shear() {
    let node = |i: u32| {
        let rotation = DQuat::from_scaled_axis(DVec3::new(1.0, 2.0, 3.0) * f64::from(i) / 50.0);
        let matrix = DMat4::from_scale_rotation_translation(DVec3::splat(0.01), rotation, DVec3::X);
        json!({ "mesh": 0, "matrix": matrix.to_cols_array().map(|value| (value * 1e6).round() / 1e6) })
    };
    let (_, report) = run(&with(single(square()), json!({ "nodes": Vec::from_iter((0..200).map(node)) })), |_| {});
    assert_eq!(codes(report.warnings()), [""; 0]);
}

#[test]
fn a_malformed_uri_or_pointer_does_not_reach_the_output() {
    let linked = gallery(&[textured(json!({}))], &[json!({ "uri": "http://[a/%zz.png" })]);
    assert!(error_of(&glb(&linked)).contains("is not a valid URI"));
    let output = repaired(&with(single(square()), pointer_animation("/a~2", scalars(&[0.0, 1.0]))), "channel-target");
    assert!(!output.uses("KHR_animation_pointer"));
}

#[test]
fn instances_get_unit_rotations_and_hold_no_nan() {
    let instanced = |attributes: Value| {
        let extensions = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
        with(single(square()), json!({ "nodes": [{ "mesh": 0, "extensions": extensions }] }))
    };
    let turned = instanced(json!({ "ROTATION": floats(&[[0.0, 2.0, 0.0, 0.0], [0.0; 4]]) }));
    let output = repaired(&turned, "rotation-length");
    let rotations = &output["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["ROTATION"];
    assert_eq!(output.values(rotations), [[0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0]]);
    let custom = instanced(json!({ "TRANSLATION": floats(&[[0.0; 3]]), "_HEAT": scalars(&[f32::NAN]) }));
    let output = repaired(&custom, "custom-not-finite");
    assert_eq!(
        output.values(&output["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["_HEAT"]),
        [[0.0]]
    );
}

fn values_of(model: &Model, primitive: usize, attribute: &str) -> Vec<f64> {
    model.values(&model.primitives()[primitive]["attributes"][attribute]).concat()
}

#[test]
fn the_base_colour_factor_absorbs_vertex_colours_above_one() {
    let bright = painted(attribute(square(), "COLOR_0", floats(&[[4.0, 0.5, 1.0]; 4])), 0);
    let grey = json!({ "pbrMetallicRoughness": { "baseColorFactor": [0.125, 0.5, 0.5, 1] } });
    let meshes = json!([{ "primitives": [bright, painted(bump(2), 0)] }]);
    let input = json!({ "nodes": [{ "mesh": 0 }], "meshes": meshes, "materials": [grey] });
    let (output, report) = run(&input, |options| options.quantization.enabled = false);
    assert_eq!(codes(report.warnings()), ["color-range"]);
    for primitive in output.primitives() {
        let factor = &output.follow("materials", &primitive["material"])["pbrMetallicRoughness"]["baseColorFactor"];
        match primitive["attributes"].get("COLOR_0") {
            Some(colors) => {
                assert_eq!(
                    (output.values(colors)[0].clone(), factor),
                    (vec![1.0, 0.5, 1.0], &json!([0.5, 0.5, 0.5, 1]))
                )
            }
            None => assert_eq!(factor, &json!([0.125, 0.5, 0.5, 1])),
        }
    }
    assert!(output.count("materials") == 2 && !output.json.to_string().contains("_COLOR_0"));
}

#[test]
fn a_named_material_absorbs_the_excess_but_an_animated_one_does_not() {
    let bright = painted(attribute(square(), "COLOR_0", floats(&[[2.0, 0.5, 1.0]; 4])), 0);
    let input = with(single(bright), json!({ "materials": [with(red(0.25), json!({ "name": "paint" }))] }));
    let factor = |input: &Value| {
        let (output, _) = run(input, |options| options.keep.named_materials = true);
        output.named("materials", "paint")["pbrMetallicRoughness"]["baseColorFactor"][0].clone()
    };
    assert_eq!(factor(&input), 0.5);
    let fading = pointer_animation("/materials/0/pbrMetallicRoughness/baseColorFactor", floats(&[[0.25; 4], [0.0; 4]]));
    assert_eq!(factor(&with(input, fading)), 0.25);
}

#[test]
fn colours_that_have_to_be_clamped_stay_in_a_custom_attribute() {
    let input = single(attribute(square(), "COLOR_0", floats(&[[2.5, 0.25, -1.0]; 4])));
    assert_eq!(values_of(&repaired(&input, "color-clamped"), 0, "COLOR_0")[..3], [1.0, 0.25, 0.0]);
    assert_eq!(values_of(&run(&input, |_| {}).0, 0, "_COLOR_0")[..3], [2.5, 0.25, -1.0]);
}

#[test]
fn byte_colours_are_read_as_normalized_even_if_not_marked() {
    let input = single(attribute(square(), "COLOR_0", accessor(&[[255u8, 51, 0, 255]; 4])));
    assert_eq!(values_of(&repaired(&input, "attribute-type"), 0, "COLOR_0")[..4], [1.0, 0.2f32.into(), 0.0, 1.0]);
}

#[test]
fn custom_u32_attributes_become_floats_and_stay_exact_in_two_halves() {
    let ids = [7, (1 << 24) + 1, 0xdead_beef, u32::MAX];
    let input = single(attribute(square(), "_ID", indices(&ids)));
    repaired(&input, "custom-integers");
    let (output, _) = run(&input, |_| {});
    let [rounded, high, low] = ["_ID", "_ID_HIGH", "_ID_LOW"].map(|name| values_of(&output, 0, name));
    let mut exact = Vec::from_iter(high.iter().zip(&low).map(|(high, low)| (high * 65536.0 + low) as u32));
    assert!(exact.iter().zip(&rounded).all(|(&id, &float)| f64::from(id as f32) == float));
    exact.sort_unstable();
    assert_eq!(exact, ids);
}

#[test]
fn custom_i32_attributes_keep_their_sign() {
    let input = |ids: [i32; 4]| single(attribute(square(), "_ID", accessor(&ids.map(|id| [id]))));
    let mut small = values_of(&repaired(&input([-70_000, -1, 0, 1 << 24]), "attribute-type"), 0, "_ID");
    small.sort_by(f64::total_cmp);
    assert_eq!(small, [-70_000.0, -1.0, 0.0, 16_777_216.0]);

    let ids = [i32::MIN + 1, -1, (1 << 24) + 1, i32::MAX];
    let output = repaired(&input(ids), "custom-integers");
    let [rounded, high, low] = ["_ID", "_ID_HIGH", "_ID_LOW"].map(|name| values_of(&output, 0, name));
    let mut exact = Vec::from_iter(high.iter().zip(&low).map(|(high, low)| (high * 65536.0 + low) as i32));
    assert!(exact.iter().zip(&rounded).all(|(&id, &float)| f64::from(id as f32) == float));
    exact.sort_unstable();
    assert_eq!(exact, ids);

    let keys = json!({ "animations": [clip(&[(0, "scale", &[0.0], accessor(&[[1i32; 3]]))])] });
    assert!(error_of(&glb(&with(single(square()), keys))).contains("5124 is not a componentType"));
}

#[test]
fn custom_attributes_become_finite() {
    let input = single(attribute(square(), "_HEAT", scalars(&[f32::NAN, f32::INFINITY, 2.0, 3.0])));
    let mut values = values_of(&repaired(&input, "custom-not-finite"), 0, "_HEAT");
    values.sort_by(f64::total_cmp);
    assert_eq!(values, [0.0, 2.0, 3.0, f32::MAX.into()]);
}

#[test]
fn required_tangents_get_flat_normals_if_there_are_none() {
    let material = json!({ "extensions": { "KHR_materials_anisotropy": { "anisotropyStrength": 1 } } });
    let primitive = with(painted(square(), 0), json!({ "attributes": { "NORMAL": null } }));
    let output = repaired(&with_materials(single(primitive), &[material]), "tangents-missing");
    assert_eq!(values_of(&output, 0, "NORMAL")[..3], [0.0, 0.0, 1.0]);
}
