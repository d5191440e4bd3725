//! Generates single primitives of very many triangles, in shapes that are hard for hashing and adjacency.

use std::f32::consts::TAU;
use std::fmt::Write;

use fastrand::Rng;
use glam::Vec3;
use gltfpack_testkit::{floats, indices, png};
use serde_json::json;

use super::{Files, Input, one_glb};

const FLAGS: &[&str] = &[
    "-c",
    "-cc",
    "-gn 30 -gt",
    "-si 0.1",
    "-si 0.1 -sa -sp -sv",
    "--weld-tolerance 0.001",
    "--overdraw",
    "--fifo --strips",
    "--extra-indices shadow,adjacency,tessellation,provoking",
    "--meshlets",
    "--meshlets raytrace",
    "--cluster-lod",
    "--remesh 4",
];

const fn mesh(name: &'static str, make: fn(usize) -> Files) -> Input {
    Input { name, size: 100_000, make, flags: FLAGS }
}

pub(super) const INPUTS: &[Input] = &[
    mesh("triangles in a grid", |count| {
        let side = (count / 2).isqrt() as u32;
        let point = |at: u32| Vec3::new((at % (side + 1)) as f32, (at / (side + 1)) as f32, 0.0) / side as f32;
        let points = (0..(side + 1) * (side + 1)).map(point).map(|at| at.with_z((9.0 * at.x).sin() * at.y / 5.0));
        let quads = (0..side * side).map(|quad| quad + quad / side);
        model(points, quads.flat_map(|at| [0, 1, side + 2, 0, side + 2, side + 1].map(|step| at + step)))
    }),
    mesh("triangles with all vertices equal", |count| model((0..3 * count).map(|_| Vec3::ONE), 0..3 * count as u32)),
    mesh("triangles around one vertex", |count| {
        model([Vec3::Z].into_iter().chain(circle(count + 1)), (1..=count as u32).flat_map(|at| [0, at, at + 1]))
    }),
    mesh("triangles on one edge", |count| {
        let fins = (2..count as u32 + 2).flat_map(|at| [at % 2, 1 - at % 2, at]);
        model([Vec3::Z, Vec3::NEG_Z].into_iter().chain(circle(count)), fins)
    }),
    mesh("triangles in one place, with UVs of their own", |count| {
        model((0..count).flat_map(|_| Vec3::AXES), 0..3 * count as u32)
    }),
    mesh("triangles as islands", |count| {
        let mut rng = Rng::with_seed(1);
        let island = |_| {
            let centre = Vec3::from([(); 3].map(|()| rng.f32()));
            Vec3::AXES.map(|axis| centre + axis * 0.003)
        };
        model((0..count).flat_map(island), 0..3 * count as u32)
    }),
    Input { name: "corners of a concave face of an OBJ", size: 1000, make: star, flags: &["-c"] },
];

fn circle(count: usize) -> impl Iterator<Item = Vec3> {
    (0..count).map(move |at| glam::Vec2::from_angle(TAU * at as f32 / count as f32).extend(0.0))
}

/// Builds a model in which each vertex has a distinct UV, which a normal map keeps in use.
fn model(points: impl Iterator<Item = Vec3>, corners: impl Iterator<Item = u32>) -> Files {
    let points = Vec::from_iter(points.map(<[f32; 3]>::from));
    let uvs = Vec::from_iter((0..points.len()).map(|at| [at % 2048, at / 2048].map(|step| step as f32 / 2048.0)));
    let attributes = json!({ "POSITION": floats(&points), "TEXCOORD_0": floats(&uvs) });
    one_glb(&json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": attributes, "indices": indices(&Vec::from_iter(corners)), "material": 0 }] }],
        "materials": [{ "normalTexture": { "index": 0 } }],
        "textures": [{ "source": 0 }],
        "images": [png(8, [128, 128, 255])],
    }))
}

fn star(corners: usize) -> Files {
    let mut text = String::new();
    for (point, radius) in circle(corners).zip([1.0, 0.5].into_iter().cycle()) {
        _ = writeln!(text, "v {} {} 0", point.x * radius, point.y * radius);
    }
    text.extend(["f".to_owned()].into_iter().chain((1..=corners).map(|corner| format!(" {corner}"))));
    vec![("model.obj".to_owned(), text.into_bytes())]
}
