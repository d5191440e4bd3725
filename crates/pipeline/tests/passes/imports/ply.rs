use super::formats::{PLY_ENCODINGS, ply};
use super::*;

const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";
const SQUARE: [&[f64]; 4] = [&[0.0, 0.0, 0.0], &[1.0, 0.0, 0.0], &[1.0, 1.0, 0.0], &[0.0, 1.0, 0.0]];

fn square(encoding: &str, declarations: &str, records: &[&[f64]]) -> Vec<u8> {
    ply(encoding, &format!("element vertex 4\n{XYZ}{declarations}"), &[&SQUARE[..], records].concat())
}

fn quad(encoding: &str, corners: [f64; 4]) -> Vec<u8> {
    square(encoding, "element face 1\nproperty list uchar int vertex_indices", &[&[&[4.0][..], &corners].concat()])
}

#[test]
fn every_encoding_and_every_spelling_of_the_header_gives_the_same_model() {
    let (expected, _) = convert(quad("ascii", [0.0, 1.0, 2.0, 3.0]));
    assert_eq!((expected.draw(Pose::Rest).len(), positions(&expected, Pose::Rest).len()), (2, 4));
    let spellings: [fn(&str) -> String; 4] = [
        |header| header.to_uppercase(),
        |header| header.replace('\n', "\r\n"),
        |header| header.replace('\n', "\r"),
        |header| {
            format!(
                "\u{feff}{}",
                header.replace("element face", "comment not the end_header\nobj_info é\nelement face")
            )
        },
    ];
    for (file, spell) in PLY_ENCODINGS
        .map(|encoding| quad(encoding, [0.0, 1.0, 2.0, 3.0]))
        .iter()
        .flat_map(|file| spellings.map(|spell| (file, spell)))
    {
        let (header, body) = file.split_at(file.windows(11).position(|line| line == b"end_header\n").unwrap() + 11);
        let (model, report) = convert([spell(str::from_utf8(header).unwrap()).as_bytes(), body].concat());
        assert!(model.bytes == expected.bytes && report.warnings().is_empty());
    }
}

#[test]
fn a_survey_keeps_its_millimetres_its_colours_and_its_other_properties() {
    let declarations = "element vertex 2\nproperty double x\nproperty double y\nproperty double z
        property uchar red\nproperty uchar green\nproperty uchar blue\nproperty ushort scalar_Intensity";
    let records: [&[f64]; 2] = [
        &[500_000.001, 5_400_000.002, 3.0, 255.0, 128.0, 0.0, 40_000.0],
        &[500_001.0, 5_400_001.0, 4.0, 0.0, 0.0, 0.0, 7.0],
    ];
    for (model, _) in PLY_ENCODINGS.map(|encoding| convert(ply(encoding, declarations, &records))) {
        assert_eq!(positions(&model, Pose::Rest), [[500_000.001, 5_400_000.002, 3.0], [500_001.0, 5_400_001.0, 4.0]]);
        assert_eq!(colors(&model), [[0.0, 0.0, 0.0, 1.0], [1.0, 0.216, 0.0, 1.0]]);
        assert_eq!(model.values(&model.primitives()[0]["attributes"]["_SCALAR_INTENSITY"]), [[40_000.0], [7.0]]);
    }
}

#[test]
fn colours_and_alpha_are_each_scaled_by_their_own_type() {
    for (rgb, alpha, record) in
        [("uchar", "float", [255.0, 0.2]), ("float", "uchar", [1.0, 51.0]), ("ushort", "uchar", [65535.0, 51.0])]
    {
        let properties = ["red", "green", "blue"].map(|name| format!("property {rgb} {name}\n")).concat();
        let file = ply(
            "ascii",
            &format!("element vertex 1\n{XYZ}{properties}property {alpha} alpha"),
            &[&[0.0, 0.0, 0.0, record[0], 0.0, 0.0, record[1]]],
        );
        assert_eq!(colors(&convert(file).0), [[1.0, 0.0, 0.0, 0.2]]);
    }
}

#[test]
fn each_face_has_its_own_texture_and_uvs() {
    let faces = "comment TextureFile C:\\scans\\left side.png\ncomment TextureFile right.png\nelement face 2
        property list uchar int vertex_indices\nproperty list uchar float texcoord\nproperty int texnumber";
    let records: [&[f64]; 2] = [
        &[3.0, 0.0, 1.0, 2.0, 6.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.25, 0.0],
        &[3.0, 0.0, 2.0, 3.0, 6.0, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1.0],
    ];
    let (model, _) =
        try_convert(&square(PLY_ENCODINGS[2], faces, &records), &["left side.png", "right.png"], json!({})).unwrap();
    assert_eq!(
        distinct(&model, Pose::Rest, |corner| corner.uv.into()),
        [[0.0, 1.0], [0.5, 0.5], [1.0, 0.75], [1.0, 1.0]]
    );
    let side = |primitive: &&Value| {
        image_side(&model, &base_color(model.follow("materials", &primitive["material"]))["index"])
    };
    assert_eq!(Vec::from_iter(model.primitives().iter().map(side)), [4, 8]);
}

#[test]
fn strips_edges_and_face_colours_are_read_and_the_rest_is_named() {
    let others = "element tristrips 1\nproperty list int int vertex_indices\nelement edge 1\nproperty int vertex1\nproperty int vertex2
        element camera 1\nproperty float focal";
    let (model, report) = convert(square("ascii", others, &[&[5.0, 0.0, 1.0, 3.0, 2.0, -1.0], &[0.0, 2.0], &[35.0]]));
    let triangles = Vec::from_iter(model.draw(Pose::Rest).into_iter().filter(|element| element.corners.len() == 3));
    assert_eq!((triangles.len(), model.draw(Pose::Rest).len()), (2, 3));
    let faces_front = |corners: &[Corner]| {
        (corners[1].position - corners[0].position).cross(corners[2].position - corners[0].position).z > 0.0
    };
    assert!(triangles.iter().all(|triangle| faces_front(&triangle.corners)));
    assert!(report.warnings()[0].message.contains("\"camera\""));

    let colored = "element face 2\nproperty list uchar int vertex_index\nproperty uchar red\nproperty uchar green\nproperty uchar blue";
    let (model, _) = convert(square(
        "ascii",
        colored,
        &[&[3.0, 0.0, 1.0, 2.0, 255.0, 0.0, 0.0], &[3.0, 0.0, 2.0, 3.0, 0.0, 0.0, 255.0]],
    ));
    assert_eq!(colors(&model), [[0.0, 0.0, 1.0, 1.0], [1.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn a_file_of_many_pieces_keeps_every_face() {
    const COUNT: usize = 30_000;
    let vertices = (0..COUNT + 2).map(|at| vec![(at / 2) as f64, (at % 2) as f64, 0.0]);
    let records =
        Vec::from_iter(vertices.chain((0..COUNT).map(|at| [3, at, at + 1, at + 2].map(|value| value as f64).into())));
    let declarations =
        format!("element vertex {}\n{XYZ}element face {COUNT}\nproperty list uchar int vertex_indices", COUNT + 2);
    let convert = |encoding| {
        try_convert(&ply(encoding, &declarations, &Vec::from_iter(records.iter().map(Vec::as_slice))), &[], json!({}))
            .unwrap()
    };
    let [(text, report), (binary, _)] = ["ascii", PLY_ENCODINGS[1]].map(convert);
    assert!(text.bytes == binary.bytes && report.output.triangles == COUNT as u64);
}

#[test]
fn errors_have_their_place() {
    let whole = PLY_ENCODINGS.map(|encoding| quad(encoding, [0.0, 1.0, 2.0, 3.0]));
    let text = String::from_utf8(whole[0].clone()).unwrap();
    let claiming =
        |encoding| format!("ply\nformat {encoding} 1.0\nelement vertex 4000000000\n{XYZ}end_header\n").into_bytes();
    for (file, expected) in [
        (&whole[1][..whole[1].len() - 1], "byte 217: the file is cut short: it has 0 of the 1 records of \"face\""),
        (&whole[0][..whole[0].len() - 4], "line 14: the line has too few numbers"),
        (&whole[0][..40], "header: the file is cut short"),
        (&quad(PLY_ENCODINGS[2], [0.0, 1.0, 2.0, 4.0]), "face 0: the index 4 is out of range"),
        (text.replace("1 1 0", "1,5 1 0").as_bytes(), "line 12: \"1,5\" is not a number; export with a decimal point"),
        (text.replace("float y", "quad y").as_bytes(), "line 5: \"quad\" is not a type"),
        (&claiming("ascii"), "it has 0 of the 4000000000 records"),
        (&claiming(PLY_ENCODINGS[1]), "it has 0 of the 4000000000 records"),
    ] {
        assert!(error_of(file).contains(expected), "{}", error_of(file));
    }
}
