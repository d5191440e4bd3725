//! Generates scenes with very many of each kind of object.

use std::fmt::Write;

use glam::Quat;
use gltfpack_testkit::pictures::{embedded, paint, png_file};
use gltfpack_testkit::shapes::{bump, square, with};
use gltfpack_testkit::{accessor, floats, indices, scalars};
use serde_json::{Value, json};

use super::{Files, Input, one_glb};

const FLAGS: &[&str] =
    &["-cc", "-mm", "-mi", "--preset lossless", "-kn -km --palette", "-si 0.5", "--lods 0.5 --meshlets"];

const fn many(name: &'static str, size: usize, make: fn(usize) -> Files) -> Input {
    Input { name, size, make, flags: FLAGS }
}

pub(super) const INPUTS: &[Input] = &[
    many("primitives", 3000, |count| one_glb(&drawn_once(list(count, triangle)))),
    many("primitives on one vertex buffer", 3000, |count| {
        // The first accessor that a sketch names gets index 0.
        let shared = floats(&Vec::from_iter((0..count).flat_map(corners)));
        let primitive = |i: usize| {
            let positions = if i == 0 { shared.clone() } else { 0.into() };
            json!({ "attributes": { "POSITION": positions }, "indices": indices(&[0, 1, 2].map(|corner| 3 * i as u32 + corner)) })
        };
        one_glb(&drawn_once(list(count, primitive)))
    }),
    many("meshes", 3000, |count| {
        let meshes = list(count, |i| json!({ "primitives": [triangle(i)] }));
        one_glb(&json!({ "meshes": meshes, "nodes": list(count, |i| json!({ "mesh": i, "name": i.to_string() })) }))
    }),
    many("nodes side by side", 10_000, |count| one_glb(&square_nodes(count, |_| json!({})))),
    many("nodes in a chain", 10_000, |count| one_glb(&square_nodes(count, |i| chain_link(i, count)))),
    Input {
        flags: &["-cc", "-mi", "--preset lossless"],
        ..many("nodes that draw one mesh, and its primitives", 300, |count| {
            let meshes = json!([{ "primitives": list(count, triangle) }]);
            one_glb(&with(square_nodes(10 * count, |_| json!({})), json!({ "meshes": meshes })))
        })
    },
    many("animated nodes in a chain", 2000, |count| {
        let clip = clip(count, |i| (i, "rotation", rotations(3, i)));
        one_glb(&with(square_nodes(count, |i| chain_link(i, count)), json!({ "animations": [clip] })))
    }),
    many("clips", 2000, |count| {
        let clips = list(count, |i| clip(1, |_| (i, "rotation", rotations(3, i))));
        one_glb(&with(square_nodes(count, |_| json!({})), json!({ "animations": clips })))
    }),
    many("animation keys", 100_000, |count| {
        let linear = floats(&Vec::from_iter((0..count).map(|key| [key as f32 / count as f32, 0.0, 0.0])));
        let clip =
            clip(2, |i| if i == 0 { (0, "rotation", rotations(count, 0)) } else { (0, "translation", linear.clone()) });
        one_glb(&with(square_nodes(1, |_| json!({})), json!({ "animations": [clip] })))
    }),
    many("skins", 2000, |count| {
        let skin_attributes =
            json!({ "JOINTS_0": accessor(&[[0u8; 4]; 4]), "WEIGHTS_0": floats(&[[1.0, 0.0, 0.0, 0.0]; 4]) });
        let meshes = json!([{ "primitives": [with(square(), json!({ "attributes": skin_attributes }))] }]);
        let nodes = square_nodes(count, |i| with(chain_link(i, count), json!({ "skin": i })));
        one_glb(&with(nodes, json!({ "meshes": meshes, "skins": list(count, |i| json!({ "joints": [i] })) })))
    }),
    many("scenes", 3000, |count| {
        let scenes = list(count, |i| json!({ "nodes": [0, i + 1] }));
        one_glb(&with(square_nodes(count + 1, |_| json!({})), json!({ "scenes": scenes })))
    }),
    many("morph targets", 300, |count| {
        let deltas =
            |target: usize| Vec::from_iter((0..289).map(|i| [0.0, 0.0, ((i * (target + 1)) % 97) as f32 / 999.0]));
        let targets = list(count, |target| json!({ "POSITION": floats(&deltas(target)) }));
        one_glb(&drawn_once(json!([with(bump(16), json!({ "targets": targets }))])))
    }),
    many("materials", 3000, |count| {
        let material = |i: usize| json!({ "name": i.to_string(), "emissiveFactor": [i as f32 / count as f32, 0, 0] });
        let primitives = list(count, |i| with(triangle(i), json!({ "material": i })));
        one_glb(&with(drawn_once(primitives), json!({ "materials": list(count, material) })))
    }),
    Input { name: "images", size: 500, make: images, flags: &["-cc", "--png", "-tw"] },
    Input { name: "groups and materials of an OBJ", size: 3000, make: groups, flags: &["-cc", "-kn -km"] },
    Input { name: "files", size: 300, make: files, flags: &["-cc"] },
    Input { name: "files whose URIs have the wrong letter case", size: 1000, make: miscased_files, flags: &["-cc"] },
];

fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

fn corners(i: usize) -> [[f32; 3]; 3] {
    [[0, 0], [1, 0], [0, 1]].map(|[x, y]| [(i % 100 + x) as f32, (i / 100 + y) as f32, 0.0])
}

fn triangle(i: usize) -> Value {
    json!({ "attributes": { "POSITION": floats(&corners(i)) } })
}

fn drawn_once(primitives: Value) -> Value {
    json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": primitives }] })
}

/// Returns named nodes that all draw one square, with the properties that `extra` adds.
fn square_nodes(count: usize, extra: impl Fn(usize) -> Value) -> Value {
    let node = |i: usize| with(json!({ "mesh": 0, "name": i.to_string(), "translation": corners(i)[0] }), extra(i));
    json!({ "nodes": list(count, node), "meshes": [{ "primitives": [square()] }] })
}

fn chain_link(i: usize, count: usize) -> Value {
    json!({ "translation": [0, 0, 0.01], "children": (i + 1 < count).then_some([i + 1]) })
}

fn rotations(keys: usize, phase: usize) -> Value {
    floats(&Vec::from_iter((0..keys).map(|key| Quat::from_rotation_y(((key + phase) as f32 / 50.0).sin()).to_array())))
}

fn clip(tracks: usize, track: impl Fn(usize) -> (usize, &'static str, Value)) -> Value {
    let pairs = (0..tracks).map(|i| {
        let (node, path, values) = track(i);
        let times = Vec::from_iter((0..gltfpack_testkit::index(&values["count"])).map(|key| key as f32 / 32.0));
        (
            json!({ "input": scalars(&times), "output": values }),
            json!({ "sampler": i, "target": { "node": node, "path": path } }),
        )
    });
    let (samplers, channels): (Vec<_>, Vec<_>) = pairs.unzip();
    json!({ "samplers": samplers, "channels": channels })
}

fn images(count: usize) -> Files {
    let image = |i: usize| embedded(&png_file(&paint(4, 4, |x, _| [i as u8, (i >> 8) as u8, 60 * x as u8, 255])));
    let lists = json!({
        "materials": list(count, |i| json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": i } } })),
        "textures": list(count, |i| json!({ "source": i })),
        "images": list(count, image),
    });
    one_glb(&with(drawn_once(list(count, |i| with(square(), json!({ "material": i })))), lists))
}

fn groups(count: usize) -> Files {
    let mut text = String::new();
    for i in 0..count {
        corners(i).iter().for_each(|[x, y, z]| _ = writeln!(text, "v {x} {y} {z}"));
        _ = writeln!(text, "g part{i}\nusemtl paint{i}\nf -3 -2 -1");
    }
    vec![("model.obj".to_owned(), text.into_bytes())]
}

fn files(count: usize) -> Files {
    (0..count).map(|i| (format!("{i}.glb"), gltfpack_testkit::glb(&drawn_once(json!([triangle(i)]))))).collect()
}

fn miscased_files(count: usize) -> Files {
    let of_model = |i: usize| {
        let (json, buffer) = gltfpack_testkit::gltf(&drawn_once(json!([triangle(i)])), Some(&format!("PART{i}.BIN")));
        [(format!("part{i}.gltf"), json.to_string().into_bytes()), (format!("part{i}.bin"), buffer)]
    };
    (0..count).flat_map(of_model).collect()
}
