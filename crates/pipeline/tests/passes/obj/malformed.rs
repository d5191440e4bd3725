//! Malformed OBJ and MTL files: stray lines, comments and indices that are out of range.

use super::*;

const OBJ: &str = "mtllib a.mtl\no box\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 1\nusemtl red\nf 1/1 2/2 3/1\n";
const MTL: &str = "newmtl red\nKd 1 0 0\nNs 250\nmap_Ke a.tga\n";

/// Asserts that replacing `from` with `to` in both files gives the same output, with the warning `code`.
#[track_caller]
fn assert_harmless(from: &str, to: &str, code: &str) {
    let packed = |obj: &str, mtl: &str| read(obj, &[("a.mtl", mtl.as_bytes()), ("a.tga", TGA)]).unwrap();
    let (output, report) = packed(&OBJ.replace(from, to), &MTL.replace(from, to));
    assert!(output.bytes == packed(OBJ, MTL).0.bytes, "{to:?}");
    assert_eq!(codes(report.warnings()), [code], "{to:?}");
}

#[test]
fn a_stray_line_is_skipped() {
    for line in ["Exported by CAD 3.1", "// notes", "1 2 3", "-----", "\u{1}\u{2}", "Version 2", "END"] {
        assert_harmless("o box", &format!("o box\n{line}"), "obj-statement");
        assert_harmless("Ns 250", &format!("Ns 250\n{line}"), "obj-statement");
    }
    assert_harmless("o box", "o box\nf is for face", "obj-element");
    assert_harmless("Ns 250", "Ns 250\nNi none", "stray-text");
}

#[test]
fn a_comment_may_follow_any_statement() {
    for statement in ["mtllib a.mtl", "o box", "usemtl red", "newmtl red", "map_Ke a.tga"] {
        assert_harmless(statement, &format!("{statement} # see C:\\notes\\"), "stray-text");
        assert_harmless(statement, &format!("{statement}\t#note"), "stray-text");
    }
    for statement in ["v 1 0 0", "vt 1 1", "2/2 3/1", "Kd 1 0 0", "Ns 250"] {
        assert_harmless(statement, &format!("{statement}#see 1 2 3"), "stray-text");
    }
    for statement in ["v 1 0 0", "2/2 3/1"] {
        assert_harmless(statement, &format!("{statement} // see 1 2 3"), "stray-text");
    }
}

#[test]
fn a_number_sign_may_be_part_of_a_name() {
    let mtl = b"newmtl Material #25\nKd 1 0 0\nnewmtl Material #26\nKd 0 1 0\nnewmtl wood #oak\nKd 0 0 1\n";
    let faces = "usemtl Material #25\nf 1 2 3\nusemtl Material #26 # green\nf 1 2 3\nusemtl wood #oak\nf 1 2 3";
    let (output, _) = read(&format!("mtllib a.mtl\n{TRIANGLE}{faces}"), &[("a.mtl", mtl)]).unwrap();
    let colors =
        list(&output["materials"]).iter().map(|material| material["pbrMetallicRoughness"]["baseColorFactor"].clone());
    assert_eq!(Value::from_iter(colors), json!([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1]]));
}

#[test]
fn a_face_survives_a_uv_or_a_normal_that_does_not_exist() {
    let (output, report) =
        read(&format!("{TRIANGLE}v 1 1 0\nvn 0 0 1\nf 1/1/1 2/2/1 3/3/1\nf 2/2/1 4/4/9 3/-7/1"), &[]).unwrap();
    assert_eq!((codes(report.warnings()), report.output.triangles), (vec!["obj-index"], 2));
    assert!(output.draw(Pose::Rest).iter().flat_map(|face| &face.corners).all(|corner| corner.normal.z == 1.0));
}

#[test]
fn only_the_face_with_a_missing_vertex_is_dropped() {
    assert_harmless("usemtl red", "usemtl red\nf 1 2 9", "obj-element");
}

#[test]
fn missing_coordinates_are_zero() {
    assert_harmless("v 0 1 0", "v 0 1", "obj-position");
    assert_harmless("v 0 0 0", "v", "obj-position");
}

#[test]
fn a_vertex_is_never_taken_for_a_stray_line() {
    for line in ["V 1 2 3", "v\u{a0}1 2 3", "v1 2 3"] {
        let error = read(&format!("{line}\n{TRIANGLE}f 1 2 3"), &[]).err().unwrap().to_string();
        assert!(error.starts_with("test.obj: line 1: "), "{error}");
    }
}
