//! Writing a header, and comparing it with its source.

pub(crate) use glam::{DVec2, DVec3, Vec2, Vec3};
pub(crate) use gltfpack_pipeline::{Options, Report, Target, Warning};
pub(crate) use gltfpack_testkit::shapes::*;
pub(crate) use gltfpack_testkit::{Model, Pose, accessor, floats, indices, pictures, scalars};
pub(crate) use serde_json::{Value, json};

pub(crate) use crate::decode::{Corner, Header};

use gltfpack_pipeline::{Destination, Error, ErrorKind, Origin, pack};

pub(crate) fn try_write(
    gltf: &Value,
    file: &str,
    change: impl FnOnce(&mut Options),
) -> Result<(Header, Report), Error> {
    let folder = tempfile::tempdir().unwrap();
    let mut options = Options::default();
    change(&mut options);
    let origin = Origin::Memory { bytes: gltfpack_testkit::glb(gltf), name: "test.glb", resolver: None };
    let path = folder.path().join(file);
    let report = pack(origin, Destination::File(&path), &options, &());
    assert_eq!(path.exists(), report.is_ok());
    let report = report?;
    Ok((Header::new(std::fs::read_to_string(path).unwrap(), &report.header.as_ref().unwrap().symbol), report))
}

pub(crate) fn write_with(gltf: &Value, change: impl FnOnce(&mut Options)) -> (Header, Report) {
    try_write(gltf, "model.h", change).unwrap()
}

pub(crate) fn write(gltf: &Value) -> (Header, Report) {
    write_with(gltf, |_| {})
}

/// Asserts that writing fails with an error of the given kind, and returns its text.
#[track_caller]
pub(crate) fn error_of(gltf: &Value, kind: ErrorKind, change: impl FnOnce(&mut Options)) -> String {
    let error = try_write(gltf, "model.h", change).err().expect("an error");
    assert_eq!(error.kind(), kind, "{error}");
    error.to_string()
}

pub(crate) fn codes(warnings: &[Warning]) -> Vec<&str> {
    warnings.iter().map(|warning| &*warning.code).collect()
}

/// Returns a scene of one node that draws `primitive`.
pub(crate) fn single(primitive: Value) -> Value {
    json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [primitive] }] })
}

/// Returns a scene with a copy of `primitive` for each material, two units apart along X.
pub(crate) fn gallery(primitive: &Value, materials: &[Value]) -> Value {
    let nodes = (0..materials.len()).map(|i| json!({ "mesh": i, "translation": [2 * i, 0, 0] }));
    let mesh = |i: usize| json!({ "primitives": [with(primitive.clone(), json!({ "material": i }))] });
    let meshes = (0..materials.len()).map(mesh);
    json!({ "nodes": Vec::from_iter(nodes), "meshes": Vec::from_iter(meshes), "materials": materials })
}

pub(crate) fn with_attribute(primitive: Value, name: &str, data: Value) -> Value {
    with(primitive, json!({ "attributes": { name: data } }))
}

pub(crate) fn colored(color: [f64; 4]) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorFactor": color } })
}

/// Returns a closed surface with convex, concave and saddle-shaped parts.
pub(crate) fn torus(side: u32, ripple: f32) -> Value {
    surface(side, |uv| {
        let [around, across] = (uv.fract() * std::f32::consts::TAU).to_array().map(Vec2::from_angle);
        let tube = across * (0.4 + ripple * (uv.x.fract() * 10.0 * std::f32::consts::PI).sin());
        (around * (1.0 + tube.x)).extend(tube.y)
    })
}

/// Returns disconnected triangles of random sizes and orientations.
pub(crate) fn soup(count: usize, seed: u64) -> Value {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut vector = move || Vec3::from([(); 3].map(|()| random.f32() - 0.5));
    let mut triangle = |_| {
        let centre = vector() * 4.0;
        let size = 0.05 + vector().x.abs();
        [(); 3].map(|()| (centre + vector() * size).to_array())
    };
    json!({ "attributes": { "POSITION": floats(&Vec::from_iter((0..count).flat_map(&mut triangle))) } })
}

/// Returns a triangle's normal, whose length is twice its area.
pub(crate) fn face_normal([a, b, c]: &[Corner; 3]) -> DVec3 {
    (b.position - a.position).cross(c.position - a.position)
}

/// Asserts that the header has each triangle that a viewer draws, once, with its winding and its normals.
#[track_caller]
pub(crate) fn assert_same_triangles(gltf: &Value, header: &Header) {
    let mut unmatched: Vec<&[Corner; 3]> = header.triangles().map(|(corners, _)| corners).collect();
    let drawn = Model::of(gltf).draw(Pose::Rest);
    for expected in drawn.iter().map(|element| &element.corners).filter(|corners| corners.len() == 3) {
        let is_match = |candidate: &&[Corner; 3]| {
            let agree = |stored: &Corner, corner: &gltfpack_testkit::Corner| {
                stored.position.distance(corner.position) <= header.rounding
                    && stored.normal.distance(corner.normal) < 1e-3
            };
            (0..3).any(|rotation| (0..3).all(|i| agree(&candidate[(i + rotation) % 3], &expected[i])))
        };
        let position = unmatched.iter().position(is_match).unwrap_or_else(|| panic!("{expected:?} is missing"));
        unmatched.swap_remove(position);
    }
    assert!(unmatched.is_empty(), "{} triangles too many", unmatched.len());
}

/// Asserts that each edge has an opposite edge between the same points, unless it is `on_border`.
#[track_caller]
pub(crate) fn assert_closed(header: &Header, on_border: impl Fn(DVec3) -> bool) {
    let key = |corner: &Corner| (corner.position / header.rounding * 1e3).round().to_array().map(|i| i as i64);
    let mut unpaired = std::collections::HashMap::new();
    for (corners, _) in header.triangles() {
        for (from, to) in [0, 1, 2].map(|i| (&corners[i], &corners[(i + 1) % 3])) {
            if unpaired.remove(&(key(to), key(from))).is_none() {
                unpaired.insert((key(from), key(to)), from.position.midpoint(to.position));
            }
        }
    }
    assert_eq!(unpaired.into_values().filter(|&middle| !on_border(middle)).count(), 0, "open edges");
}
