//! Very many of each kind of object.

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
        let part = |at: usize| {
            let positions = if at == 0 { shared.clone() } else { 0.into() };
            json!({ "attributes": { "POSITION": positions }, "indices": indices(&[0, 1, 2].map(|own| 3 * at as u32 + own)) })
        };
        one_glb(&drawn_once(list(count, part)))
    }),
    many("meshes", 3000, |count| {
        let meshes = list(count, |at| json!({ "primitives": [triangle(at)] }));
        one_glb(&json!({ "meshes": meshes, "nodes": list(count, |at| json!({ "mesh": at, "name": at.to_string() })) }))
    }),
    many("nodes side by side", 10_000, |count| one_glb(&copies(count, |_| json!({})))),
    many("nodes in a chain", 10_000, |count| one_glb(&copies(count, |at| link(at, count)))),
    Input {
        flags: &["-cc", "-mi", "--preset lossless"],
        ..many("nodes that draw one mesh, and its primitives", 300, |count| {
            let meshes = json!([{ "primitives": list(count, triangle) }]);
            one_glb(&with(copies(10 * count, |_| json!({})), json!({ "meshes": meshes })))
        })
    },
    many("animated nodes in a chain", 2000, |count| {
        let clip = clip(count, |at| (at, "rotation", turns(3, at)));
        one_glb(&with(copies(count, |at| link(at, count)), json!({ "animations": [clip] })))
    }),
    many("clips", 2000, |count| {
        let clips = list(count, |at| clip(1, |_| (at, "rotation", turns(3, at))));
        one_glb(&with(copies(count, |_| json!({})), json!({ "animations": clips })))
    }),
    many("animation keys", 100_000, |count| {
        let still = floats(&Vec::from_iter((0..count).map(|key| [key as f32 / count as f32, 0.0, 0.0])));
        let clip =
            clip(2, |at| if at == 0 { (0, "rotation", turns(count, 0)) } else { (0, "translation", still.clone()) });
        one_glb(&with(copies(1, |_| json!({})), json!({ "animations": [clip] })))
    }),
    many("skins", 2000, |count| {
        let bound = json!({ "JOINTS_0": accessor(&[[0u8; 4]; 4]), "WEIGHTS_0": floats(&[[1.0, 0.0, 0.0, 0.0]; 4]) });
        let meshes = json!([{ "primitives": [with(square(), json!({ "attributes": bound }))] }]);
        let nodes = copies(count, |at| with(link(at, count), json!({ "skin": at })));
        one_glb(&with(nodes, json!({ "meshes": meshes, "skins": list(count, |at| json!({ "joints": [at] })) })))
    }),
    many("scenes", 3000, |count| {
        let scenes = list(count, |at| json!({ "nodes": [0, at + 1] }));
        one_glb(&with(copies(count + 1, |_| json!({})), json!({ "scenes": scenes })))
    }),
    many("morph targets", 300, |count| {
        let deltas =
            |target: usize| Vec::from_iter((0..289).map(|at| [0.0, 0.0, ((at * (target + 1)) % 97) as f32 / 999.0]));
        let targets = list(count, |target| json!({ "POSITION": floats(&deltas(target)) }));
        one_glb(&drawn_once(json!([with(bump(16), json!({ "targets": targets }))])))
    }),
    many("materials", 3000, |count| {
        let material =
            |at: usize| json!({ "name": at.to_string(), "emissiveFactor": [at as f32 / count as f32, 0, 0] });
        let painted = list(count, |at| with(triangle(at), json!({ "material": at })));
        one_glb(&with(drawn_once(painted), json!({ "materials": list(count, material) })))
    }),
    Input { name: "images", size: 500, make: images, flags: &["-cc", "--png", "-tw"] },
    Input { name: "groups and materials of an OBJ", size: 3000, make: groups, flags: &["-cc", "-kn -km"] },
    Input { name: "files", size: 300, make: files, flags: &["-cc"] },
];

fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

fn corners(at: usize) -> [[f32; 3]; 3] {
    [[0, 0], [1, 0], [0, 1]].map(|[x, y]| [(at % 100 + x) as f32, (at / 100 + y) as f32, 0.0])
}

fn triangle(at: usize) -> Value {
    json!({ "attributes": { "POSITION": floats(&corners(at)) } })
}

fn drawn_once(primitives: Value) -> Value {
    json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": primitives }] })
}

/// Named nodes that draw one square, with what `more` adds.
fn copies(count: usize, more: impl Fn(usize) -> Value) -> Value {
    let node = |at: usize| with(json!({ "mesh": 0, "name": at.to_string(), "translation": corners(at)[0] }), more(at));
    json!({ "nodes": list(count, node), "meshes": [{ "primitives": [square()] }] })
}

fn link(at: usize, count: usize) -> Value {
    json!({ "translation": [0, 0, 0.01], "children": (at + 1 < count).then_some([at + 1]) })
}

fn turns(keys: usize, phase: usize) -> Value {
    floats(&Vec::from_iter((0..keys).map(|key| Quat::from_rotation_y(((key + phase) as f32 / 50.0).sin()).to_array())))
}

fn clip(tracks: usize, track: impl Fn(usize) -> (usize, &'static str, Value)) -> Value {
    let parts = (0..tracks).map(|at| {
        let (node, path, values) = track(at);
        let times = Vec::from_iter((0..gltfpack_testkit::index(&values["count"])).map(|key| key as f32 / 32.0));
        (
            json!({ "input": scalars(&times), "output": values }),
            json!({ "sampler": at, "target": { "node": node, "path": path } }),
        )
    });
    let (samplers, channels): (Vec<_>, Vec<_>) = parts.unzip();
    json!({ "samplers": samplers, "channels": channels })
}

fn images(count: usize) -> Files {
    let image = |at: usize| embedded(&png_file(&paint(4, 4, |x, _| [at as u8, (at >> 8) as u8, 60 * x as u8, 255])));
    let lists = json!({
        "materials": list(count, |at| json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": at } } })),
        "textures": list(count, |at| json!({ "source": at })),
        "images": list(count, image),
    });
    one_glb(&with(drawn_once(list(count, |at| with(square(), json!({ "material": at })))), lists))
}

fn groups(count: usize) -> Files {
    let mut text = String::new();
    for at in 0..count {
        corners(at).iter().for_each(|[x, y, z]| _ = writeln!(text, "v {x} {y} {z}"));
        _ = writeln!(text, "g part{at}\nusemtl paint{at}\nf -3 -2 -1");
    }
    vec![("model.obj".to_owned(), text.into_bytes())]
}

fn files(count: usize) -> Files {
    (0..count).map(|at| (format!("{at}.glb"), gltfpack_testkit::glb(&drawn_once(json!([triangle(at)]))))).collect()
}
