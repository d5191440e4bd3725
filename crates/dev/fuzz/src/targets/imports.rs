//! Fuzzes the readers of FBX, PLY, STL and SPZ, and optimizes whatever they accept.

use gltfpack_document::Source;
use gltfpack_pipeline::Options;
use gltfpack_testkit::formats::{self, ARM_FBX, PLY_ENCODINGS};
use gltfpack_testkit::pictures::{photo, png_file};

use crate::trial::pack_and_check;

const FACETS: [[[f32; 3]; 3]; 2] =
    [[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], [[1.0, 0.0, 0.0], [0.0; 3], [0.0, 0.0, 1.0]]];
const VERTICES: &str = "comment TextureFile a.png
element vertex 3\nproperty double x\nproperty float y\nproperty float z
property uchar red\nproperty uchar green\nproperty uchar blue\nproperty int id\n";
const FACES: &str = "element face 1
property list uchar int vertex_indices\nproperty list ushort float texcoord\nproperty int texnumber";
const STRIPS: &str = "element tristrips 1\nproperty list int int vertex_indices
element edge 1\nproperty int vertex1\nproperty int vertex2";

pub(super) fn fbx_seeds() -> Vec<Vec<u8>> {
    vec![ARM_FBX.into()]
}

pub(super) fn ply_seeds() -> Vec<Vec<u8>> {
    let vertices = [0.0, 1.0, 2.0].map(|at| [at, at * at, 0.0, 255.0, 9.0, at, 7.0]);
    let with = |encoding: &str, declarations: &str, records: &[&[f64]]| {
        formats::ply(
            encoding,
            &[VERTICES, declarations].concat(),
            &[&vertices.each_ref().map(|vertex| &vertex[..]), records].concat(),
        )
    };
    let faces = PLY_ENCODINGS.map(|encoding| with(encoding, FACES, &[&[4.0, 0.0, 1.0, 2.0, 1.0, 2.0, 0.5, 0.5, 0.0]]));
    let strips = PLY_ENCODINGS.map(|encoding| with(encoding, STRIPS, &[&[4.0, 0.0, 1.0, 2.0, -1.0], &[0.0, 1.0]]));
    [faces, strips].concat().into_iter().chain([formats::splat_ply(&[[0.5; 59], [-0.25; 59], [0.1; 59]])]).collect()
}

pub(super) fn stl_seeds() -> Vec<Vec<u8>> {
    let colored = [(FACETS[0], 0x801f), (FACETS[1], 0x03e0)];
    let text = formats::ascii_stl("a", &FACETS) + &formats::ascii_stl("b", &FACETS[..1]);
    vec![text.into(), formats::binary_stl(b"solid", &colored), formats::binary_stl(b"COLOR=abcd", &colored)]
}

pub(super) fn spz_seeds() -> Vec<Vec<u8>> {
    (2..=4).map(formats::spz).collect()
}

/// The second run simplifies, so that damaged splats are merged too.
pub(super) fn run(input: &[u8]) {
    let image = |_: &str| Ok(Source::from(png_file(&photo(2, 2))));
    _ = pack_and_check(input, &image, Options::default());
    _ = pack_and_check(input, &image, serde_json::from_str(r#"{ "simplify": 0.5 }"#).expect("valid options"));
}

/// The input is also compressed, since hardly any edit of a gzip stream passes its checksum.
pub(super) fn spz(input: &[u8]) {
    run(input);
    run(&formats::gzip(input));
}
