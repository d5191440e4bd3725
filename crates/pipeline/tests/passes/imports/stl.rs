use super::formats::{ascii_stl, binary_stl};
use super::*;

/// Two triangles that meet at 20 degrees along the Y axis.
const FOLD: [[[f32; 3]; 3]; 2] =
    [[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-0.9397, 0.0, 0.342]]];

fn normals(model: &Model) -> Vec<[f64; 3]> {
    distinct(model, Pose::Rest, |corner| corner.normal.into())
}

#[test]
fn every_form_gives_the_same_model() {
    let text = ascii_stl("", &FOLD);
    let (expected, report) = convert(&text);
    assert_eq!(positions(&expected, Pose::Rest).len(), 4);
    assert_eq!(codes(report.notes()), ["unit-assumed", "axis-assumed"]);
    let binary = |header: &[u8]| binary_stl(header, &FOLD.map(|corners| (corners, 0)));
    let without_count = [&binary(b"")[..80], &[0; 4], &binary(b"")[84..]].concat();
    let texts = [text.to_uppercase(), text.replace('\n', "\r\n"), text.replace('\n', " "), format!("\u{feff}\n{text}")];
    for file in
        texts.map(String::into_bytes).into_iter().chain([binary(b"solid part"), binary(b"Blender"), without_count])
    {
        let (model, report) = convert(&file);
        assert!(model.bytes == expected.bytes && report.warnings().is_empty(), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn flags_answer_the_assumptions() {
    let config = json!({ "scale": 0.001, "up-axis": "z" });
    assert_eq!(codes(try_convert(ascii_stl("", &FOLD).as_bytes(), &[], config).unwrap().1.notes()), [""; 0]);
}

#[test]
fn the_crease_angle_decides_which_edges_are_sharp() {
    let with_angle = |angle: Value| normals(&try_convert(ascii_stl("", &FOLD).as_bytes(), &[], angle).unwrap().0);
    assert_eq!(with_angle(json!({})), [[0.0, 0.0, 1.0], [0.174, 0.0, 0.985], [0.342, 0.0, 0.94]]);
    assert_eq!(with_angle(json!({ "generate-normals": 15 })), [[0.0, 0.0, 1.0], [0.342, 0.0, 0.94]]);
}

#[test]
fn each_solid_is_a_node() {
    let (model, _) = convert(ascii_stl("left wing", &FOLD[..1]) + &ascii_stl("solid facet", &FOLD[1..]));
    assert!(["left wing", "solid facet"].iter().all(|name| model.named("nodes", name).get("mesh").is_some()));
}

#[test]
fn both_conventions_for_colours_are_read() {
    let with = |header: &[u8], bits: [u16; 2]| convert(binary_stl(header, &[(FOLD[0], bits[0]), (FOLD[1], bits[1])])).0;
    assert_eq!(colors(&with(b"", [0x801f, 0])), [[0.0, 0.0, 1.0, 1.0], [1.0; 4]]);
    assert_eq!(colors(&with(b"COLOR=\0\xff\0\xff", [0x001f, 0x8000])), [[0.0, 1.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]]);
    assert_eq!(with(b"", [0xfc00; 2])["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"], json!([1, 0, 0, 1]));
}

#[test]
fn a_cut_file_is_an_error_with_its_place() {
    let (text, binary) = (ascii_stl("", &FOLD), binary_stl(b"solid", &FOLD.map(|corners| (corners, 0))));
    assert!(error_of(&binary[..150]).contains("byte 150: the file is cut short: it has 1 of its 2 facets"));
    assert!(error_of(&text.as_bytes()[..text.rfind("endloop").unwrap()]).contains("line 14: the file is cut short"));
    assert_eq!(codes(convert(&text[..text.find("endsolid").unwrap()]).1.warnings()), ["stl-unfinished"]);
}
