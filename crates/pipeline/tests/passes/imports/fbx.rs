use std::f64::consts::FRAC_PI_4;

use glam::DVec3;

use super::formats::ARM_FBX;
use super::*;

const LID: [[f64; 3]; 4] = [[1.0, -3.0, 0.0], [1.0, -3.0, 1.0], [2.0, -3.0, 0.0], [2.0, -3.0, 1.0]];

fn arm(text: &str) -> (Model, Report) {
    try_convert(text.as_bytes(), &["weave.png"], json!({ "verify": true })).unwrap()
}

fn sleeve(model: &Model, pose: Pose) -> Vec<[f64; 3]> {
    positions(model, pose).into_iter().filter(|position| !LID.contains(position)).collect()
}

#[test]
fn pivots_and_geometric_transforms_apply_in_metres_with_y_up() {
    let (model, report) = arm(ARM_FBX);
    assert_eq!(codes(report.warnings()), [""; 0]);
    assert_eq!(positions(&model, Pose::Rest).len(), 8);
    assert_eq!(sleeve(&model, Pose::Rest), [[0.0, 0.0, 0.0], [0.0, 2.0, 0.0], [1.0, 0.0, 0.0], [1.0, 2.0, 0.0]]);
    assert_eq!(model.named("nodes", "rig:elbow")["extras"], json!({ "socket": "left" }));
}

#[test]
fn a_take_starts_at_zero_and_moves_joints_and_blend_shapes() {
    let (model, _) = arm(ARM_FBX);
    assert_eq!((&model["animations"][0]["name"], model.span(0)), (&json!("wave"), (0.0, 1.0)));
    // The first two vertices have no weights, and stay with the mesh.
    assert_eq!(sleeve(&model, Pose::At(0, 1.0)), [[0.0, 0.0, 0.0], [0.0, 1.0, 1.0], [1.0, 1.0, 1.0], [1.5, 0.0, 0.0]]);
    assert_eq!(
        model.follow("meshes", &model.named("nodes", "sleeve")["mesh"])["extras"]["targetNames"],
        json!(["flare"])
    );
}

#[test]
fn a_texture_is_found_by_the_end_of_its_path_and_samples_its_named_uv_set() {
    let (model, _) = arm(ARM_FBX);
    assert_eq!(
        distinct(&model, Pose::Rest, |corner| corner.uv.into()),
        [[0.0, 0.0], [0.0, 0.5], [0.0, 1.0], [2.0, 0.5], [2.0, 1.0]]
    );
    let textured = list(&model["materials"]).iter().find(|material| base_color(material).is_object()).unwrap();
    assert_eq!(textured["pbrMetallicRoughness"]["roughnessFactor"], 0.5);
    assert_eq!(colors(&model), [[1.0, 0.214, 0.0, 1.0], [1.0; 4]]);
}

#[test]
fn a_missing_texture_leaves_the_diffuse_colour_and_a_warning() {
    let (model, report) = convert(ARM_FBX);
    assert_eq!(codes(report.warnings()), ["missing-map"]);
    assert!(
        list(&model["materials"])
            .iter()
            .any(|material| material["pbrMetallicRoughness"]["baseColorFactor"] == json!([0.5, 0.25, 0, 1]))
    );
}

#[test]
fn an_opaque_image_that_is_connected_to_the_transparency_is_not_blended() {
    let connection = "C: \"OP\",21,20, \"DiffuseColor\"";
    let (model, _) =
        arm(&ARM_FBX.replace(connection, &format!("{connection}\n\tC: \"OP\",21,20, \"TransparentColor\"")));
    assert!(list(&model["materials"]).iter().all(|material| material.get("alphaMode").is_none()));
}

#[test]
fn a_normal_map_has_the_strength_of_the_bump_factor() {
    let text = ARM_FBX
        .replace("21,20, \"DiffuseColor\"", "21,20, \"NormalMap\"")
        .replace("\"SpecularColor\", \"Color\"", "\"BumpFactor\", \"Number\"");
    assert!(list(&arm(&text).0["materials"]).iter().any(|material| material["normalTexture"]["scale"] == 0.5));
}

#[test]
fn a_node_is_hidden_unless_nothing_would_be_left() {
    const HIDDEN: &str = "P: \"Visibility\", \"Visibility\", \"\", \"A\",0\n";
    let [sleeve, lid_pivot] = ["Model::sleeve\", \"Mesh\" {\n", "P: \"RotationPivot\""];
    let without_sleeve = ARM_FBX.replace(sleeve, &format!("{sleeve}Properties70: {{\n{HIDDEN}}}\n"));
    assert_eq!(positions(&arm(&without_sleeve).0, Pose::Rest), LID);
    let without_both = without_sleeve.replace(lid_pivot, &format!("{HIDDEN}{lid_pivot}"));
    assert_eq!(positions(&arm(&without_both).0, Pose::Rest), positions(&arm(ARM_FBX).0, Pose::Rest));
}

#[test]
fn cameras_and_lights_keep_their_direction() {
    let (model, _) = arm(ARM_FBX);
    let forward =
        |name: &str| model.world(model.find("nodes", name), Pose::Rest).transform_vector3(DVec3::NEG_Z).normalize();
    // In FBX a camera looks along X, and a light along -Y, which is forward where Z is up.
    assert!(forward("view").abs_diff_eq(DVec3::X, 1e-6) && forward("lamp").abs_diff_eq(DVec3::Z, 1e-6));
    let (camera, light) =
        (&model["cameras"][0]["perspective"], &model["extensions"]["KHR_lights_punctual"]["lights"][0]);
    let values =
        [&camera["yfov"], &camera["znear"], &camera["zfar"], &light["intensity"], &light["spot"]["outerConeAngle"]];
    for (value, expected) in values.into_iter().zip([FRAC_PI_4, 0.1, 40.0, 2.0, FRAC_PI_4]) {
        assert!((value.as_f64().unwrap() - expected).abs() < 1e-5, "{value} is not {expected}");
    }
}

#[test]
fn text_is_read_as_editors_save_it() {
    let expected = arm(ARM_FBX).0.bytes;
    let utf16 = Vec::from_iter(format!("\u{feff}{ARM_FBX}").encode_utf16().flat_map(u16::to_le_bytes));
    for file in [
        ARM_FBX.replace('\n', "\r\n").into_bytes(),
        ARM_FBX.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{ARM_FBX}").into_bytes(),
        utf16,
    ] {
        assert!(try_convert(&file, &["weave.png"], json!({})).unwrap().0.bytes == expected);
    }
}

#[test]
fn a_cut_file_is_an_error_with_its_place() {
    for end in ["KeyValueFloat", "Connections", "C: \"OO\",31,0"] {
        let error = error_of(&ARM_FBX.as_bytes()[..ARM_FBX.find(end).unwrap()]);
        assert!(error.contains("line ") && error.contains("cut short"), "{end}: {error}");
    }
}
