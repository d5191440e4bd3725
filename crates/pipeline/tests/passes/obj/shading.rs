//! Vertex colours and smoothing groups.

use glam::DVec3;

use super::*;

/// The vertices of two faces that meet at a right angle along the y axis, and face +z and +x.
const FOLD: &str = "v 0 0 0\nv 0 1 0\nv -1 0 0\nv 0 0 -1\n";

fn normals_at_origin(faces: &str) -> Vec<DVec3> {
    let corners = drawn(&format!("{FOLD}{faces}")).into_iter().flat_map(|face| face.corners);
    let mut normals =
        Vec::from_iter(corners.filter(|corner| corner.position == DVec3::ZERO).map(|corner| corner.normal));
    normals.sort_by(|a, b| a.x.total_cmp(&b.x));
    normals
}

#[track_caller]
fn assert_normals(faces: &str, expected: &[DVec3]) {
    let actual = normals_at_origin(faces);
    let is_near = |(actual, expected): (&DVec3, &DVec3)| actual.distance(expected.normalize()) < 1e-4;
    assert!(actual.len() == expected.len() && actual.iter().zip(expected).all(is_near), "{actual:?}");
}

#[test]
fn faces_are_smooth_within_a_group_and_not_across_groups() {
    let between = DVec3::X + DVec3::Z;
    assert_normals("s 1\nf 1 2 3\nf 1 4 2", &[between; 2]);
    assert_normals("s 4\nusemtl a\nf 1 2 3\ns 2\ng other\nusemtl b\ns 4 # again\nf 1 4 2", &[between; 2]);
    assert_normals("s 1\nf 1 2 3\ns 2\nf 1 4 2", &[DVec3::Z, DVec3::X]);
    assert_normals("s 1\nf 1 2 3\ns off\nf 1 4 2", &[DVec3::Z, DVec3::X]);
    assert_normals("vn 0 1 0\ns 1\nf 1//1 2//1 3//1\nf 1 4 2", &[DVec3::Y, DVec3::X]);
    let (flat, _) = read(&format!("{FOLD}s 0\nf 1 2 3\nf 1 4 2"), &[]).unwrap();
    assert_eq!(attribute_names(flat.primitives()[0]), ["POSITION"]);
}

#[test]
fn a_smooth_normal_does_not_depend_on_triangulation() {
    assert_normals("v -1 1 0\ns 1\nf 1 2 5\nf 1 5 3\nf 1 4 2", &[DVec3::X + DVec3::Z; 3]);
}

#[test]
fn the_two_sides_of_a_smooth_sheet_keep_their_normals() {
    let mut normals = Vec::from_iter(normals_at_origin("s 1\nf 1 2 3\nf 1 3 2").iter().map(|normal| normal.z));
    normals.sort_by(f64::total_cmp);
    assert_eq!(normals, [-1.0, 1.0]);
}

#[test]
fn a_smoothing_group_continues_across_a_large_file() {
    assert_normals(&format!("s 1\nf 1 2 3\n{}f 1 4 2", "# filler\n".repeat(70_000)), &[DVec3::X + DVec3::Z; 2]);
}

/// Returns the corner colours of the first element, sorted by position.
fn colors(obj: &str) -> Vec<[f64; 3]> {
    let mut corners = drawn(obj).remove(0).corners;
    corners.sort_by(|a, b| (a.position.x + 2.0 * a.position.y).total_cmp(&(b.position.x + 2.0 * b.position.y)));
    corners.iter().map(|corner| corner.color.truncate().to_array().map(|value| (value * 1e3).round() / 1e3)).collect()
}

#[test]
fn vertex_colours_are_srgb_on_a_rough_dielectric() {
    let obj = "v 0 0 0 0.5 0.25 1\nv 1 0 0 0.02 0 0\nv 0 1 0\nf 1 2 3";
    assert_eq!(colors(obj), [[0.214, 0.051, 1.0], [0.002, 0.0, 0.0], [1.0; 3]]);
    assert_eq!(colors("v 0 0 0 128 0 255\nv 1 0 0\nv 0 1 0\nf 1 2 3")[0], [0.216, 0.0, 1.0]);
    let (output, _) = read(obj, &[]).unwrap();
    let pbr = &output.follow("materials", &output.primitives()[0]["material"])["pbrMetallicRoughness"];
    assert_eq!((&pbr["metallicFactor"], &pbr["roughnessFactor"]), (&json!(0), &Value::Null));
}

#[test]
fn polypaint_colours_the_vertices_before_it() {
    let expected = [[1.0, 0.0, 0.0], [0.0, 0.216, 0.0], [0.0, 0.0, 1.0]];
    let comment = "# The following MRGB block contains ZBrush Vertex Color\n";
    assert_eq!(colors(&format!("{TRIANGLE}{comment}#MRGB ffff000000008000\n#MRGB ff0000FF\nf 1 2 3")), expected);
    let second_object = format!("v 5 5 5\n#MRGB ff101010\nv 6 6 6\n{TRIANGLE}#MRGB ffff0000ff008000ff0000ff\nf 3 4 5");
    assert_eq!(colors(&second_object), expected);
}
