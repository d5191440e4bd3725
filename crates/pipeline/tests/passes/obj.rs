//! Importing Wavefront OBJ.

mod malformed;
mod materials;
mod shading;

use std::io;

use gltfpack_pipeline::{Destination, Origin, Result, Source, pack};

use crate::support::*;

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n";
/// A TGA image of one red texel.
const TGA: &[u8] = &[0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 0, 0, 255];

fn read(obj: &str, files: &[(&str, &[u8])]) -> Result<(Model, Report)> {
    let resolver = |path: &str| {
        let file = files.iter().find(|(name, _)| *name == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Source::from(file.1.to_vec()))
    };
    let origin = Origin::Memory { bytes: obj.into(), name: "test.obj", resolver: Some(&resolver) };
    let mut output = Vec::new();
    let options = options(|options| {
        options.quantization.enabled = false;
        options.keep.scene = true;
    });
    pack(origin, Destination::Stream(&mut output), &options, &()).map(|report| (Model::new(output), report))
}

fn drawn(obj: &str) -> Vec<Element> {
    read(obj, &[]).unwrap().0.draw(Pose::Rest)
}

fn painted_triangle(mtl: &str, image: &str) -> Result<(Model, Report)> {
    let obj = format!("mtllib my library.mtl\nusemtl paint\n{TRIANGLE}f 1/1 2/2 3/3\n");
    read(&obj, &[("my library.mtl", format!("newmtl paint\n{mtl}\n").as_bytes()), (image, TGA)])
}

#[test]
fn a_concave_face_keeps_its_notch_and_a_convex_one_is_a_fan() {
    let outline =
        [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)].map(|(x, y)| format!("v {x} {y} 0\n"));
    let area = |element: &Element| {
        let [a, b, c] = [0, 1, 2].map(|corner| element.corners[corner].position);
        (b - a).cross(c - a).z / 2.0
    };
    let areas = Vec::from_iter(drawn(&format!("{}f -8 -7 -6 -5 -4 -3 -2 -1", outline.concat())).iter().map(area));
    assert!(areas.iter().all(|&area| area > 0.0) && areas.iter().sum::<f64>() == 7.0, "{areas:?}");

    let fan = drawn("v 0 0 0\nv 1 0 0\nv 2 1 1\nv 1 2 0\nv 0 1 0\nf 1 2 3 4 5");
    assert!(
        fan.len() == 3
            && fan.iter().all(|triangle| triangle.corners.iter().any(|corner| corner.position.length() == 0.0))
    );
}

#[test]
fn missing_normals_are_derived() {
    let faces = drawn("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvn 0 0 1\nf 1//1 2//1 3//1\nf 1 3 4");
    let mut normals = Vec::from_iter(faces.iter().map(|face| face.corners[0].normal.to_array()));
    normals.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert_eq!(normals, [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
}

#[test]
fn colours_lines_points_and_groups_are_read() {
    let obj = "v 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\no car\ng door\nf 1 2 3\ng wire\nl 1 2 3\np 2";
    let (output, _) = read(obj, &[]).unwrap();
    let elements = output.draw(Pose::Rest);
    assert_eq!(Vec::from_iter(elements.iter().map(|element| element.corners.len())), [3, 2, 2, 1]);
    assert_eq!(elements[0].corners[0].color.to_array(), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(output.parent(output.find("nodes", "wire")), Some(output.find("nodes", "car")));
}

#[test]
fn a_map_keeps_its_options_whatever_its_path_and_format() {
    let mtl = "Tr 1\nmap_Kd -s 2 2 1 -o 0.25 0 0 C:\\Users\\someone\\maps\\old wood.tga";
    let (output, _) = painted_triangle(mtl, "maps/old wood.tga").unwrap();
    assert_eq!(
        (&output["materials"][0]["alphaMode"], &output["images"][0]["mimeType"]),
        (&Value::Null, &json!("image/png"))
    );
    let corners = output.draw(Pose::Rest).remove(0).corners;
    assert_eq!(corners.iter().find(|corner| corner.position.x == 1.0).unwrap().uv.to_array(), [2.25, 1.0]);
    assert_eq!(painted_triangle("d 0.5", "").unwrap().0["materials"][0]["alphaMode"], "BLEND");
}

#[test]
fn a_missing_library_is_a_warning_and_a_missing_image_an_error() {
    let (_, report) = read(&format!("mtllib gone.mtl\nusemtl a\n{TRIANGLE}f 1 2 3\nusemtl b\nf 3 2 1"), &[]).unwrap();
    assert_eq!((codes(report.warnings()), report.output.triangles), (vec!["missing-material"], 2));
    let error = painted_triangle("map_Kd gone.png", "").err().unwrap().to_string();
    assert!(error.contains("my library.mtl, line 2") && error.contains("gone.png"), "{error}");
}

#[test]
fn a_bad_line_is_an_error_with_its_place() {
    for (line, cause) in
        [("f 1 2 4", "out of range"), ("v 1,5 0 0", "decimal point"), ("v 1 2", "3 numbers"), ("f a b c", "corner")]
    {
        let error = read(&format!("{TRIANGLE}{line}"), &[]).err().unwrap().to_string();
        assert!(error.starts_with("test.obj: line 7: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn line_endings_tabs_and_continuations_do_not_change_the_output() {
    let clean = format!("{TRIANGLE}f 1 2 3\n");
    let bytes = |obj: &str| read(obj, &[]).unwrap().0.bytes;
    let variants = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace(' ', "\t "),
        clean.replace("2 3", "2 \\\n3"),
    ];
    variants.iter().for_each(|obj| assert!(bytes(obj) == bytes(&clean), "{obj:?}"));
}

#[test]
fn negative_indices_work_across_a_large_file() {
    let obj: String = (0..20_000).map(|x| format!("v {x} 0 0\nv {x} 1 0\nv {x} 0 1\nf -3 -2 -1\n")).collect();
    let faces = drawn(&obj);
    assert!(
        faces.len() == 20_000
            && faces
                .iter()
                .all(|face| face.corners.iter().all(|corner| corner.position.x == face.corners[0].position.x))
    );
}

#[test]
fn an_mtl_file_reports_unsupported_maps_and_tolerates_malformed_lines() {
    let (output, report) =
        painted_triangle("d\nd 0.25\ndecal logo.tga\ndisp bumps.tga\nmap_Kd wood.tga # diffuse", "wood.tga").unwrap();
    assert_eq!(output["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"][3], 0.25);
    assert!(report.warnings().iter().any(|warning| warning.message.ends_with("decal, disp not converted")));
}

#[test]
fn names_that_collide_after_decoding_are_an_error() {
    let error =
        read(&format!("mtllib a.mtl\n{TRIANGLE}f 1 2 3"), &[("a.mtl", b"\xef\xbb\xbfnewmtl \xe9\nnewmtl \xe8")])
            .err()
            .unwrap();
    assert!(error.to_string().contains("a.mtl, line 2") && error.to_string().contains("UTF-8"), "{error}");
}

#[test]
fn colours_may_be_bytes() {
    let corners = drawn("v 0 0 0 255 255 255\nv 1 0 0 1 1 1\nv 0 1 0\nf 1 2 3").remove(0).corners;
    assert!(corners.iter().all(|corner| (corner.color.x < 0.01) == (corner.position.x == 1.0)));
}

#[test]
fn a_colour_that_is_not_a_number_is_repaired_with_a_warning() {
    let (_, report) = read("v 0 0 0 nan 0 0\nv 1 0 0 1 0 0\nv 0 1 0\nf 1 2 3", &[]).unwrap();
    assert_eq!(codes(report.warnings()), ["not-finite"]);
}
