//! Detecting damage that is too small for a surface distance or a whole image to show.

use super::faults;
use crate::support::*;

fn colored(color: [f64; 3]) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorFactor": [color[0], color[1], color[2], 1], "metallicFactor": 0 } })
}

/// Adds a grey ground plane, so that everything else in the scene is tiny by comparison.
fn on_wide_ground(mut input: Value) -> Value {
    let mut add = |list: &str, item: Value| {
        let items = input[list].as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    };
    let material = add("materials", colored([0.5; 3]));
    let ground = add("meshes", mesh(painted(square(), material)));
    add("nodes", json!({ "mesh": ground, "translation": [-50, -50, -1], "scale": [100, 100, 1] }));
    input
}

#[test]
fn a_decal_must_stay_in_front_of_its_panel() {
    let scene = |gap: f64, decal: [f64; 3]| {
        let decal_node = json!({ "mesh": 1, "translation": [0.25, 0.25, gap], "scale": [0.5, 0.5, 1] });
        on_wide_ground(json!({
            "nodes": [{ "mesh": 0, "children": [1], "rotation": [0.1, 0.1, 0.7, 0.7] }, decal_node],
            "meshes": [mesh(painted(square(), 0)), mesh(painted(square(), 1))],
            "materials": [colored([0.1; 3]), colored(decal)],
        }))
    };
    let yellow = [1.0, 0.9, 0.1];
    for gap in [0.0, -0.001] {
        let reported = faults(&scene(0.001, yellow), &scene(gap, yellow));
        assert_eq!(reported, "surfaces that were 0.0007% of the diagonal apart now touch or have swapped", "{gap}");
    }
    assert_eq!(faults(&scene(0.001, yellow), &scene(0.0005, yellow)), "");
    // The order of two surfaces with equal colours is invisible.
    assert_eq!(faults(&scene(0.001, [0.1; 3]), &scene(0.0, [0.1; 3])), "");
}

/// Returns a dark road of 1000 by 8 units, with a white strip of the given `width` that spans `x` and has its ends at
/// `heights`.
fn road(x: [f32; 2], width: f32, heights: [f32; 2]) -> Value {
    let strip = |x: [f32; 2], [near, far]: [f32; 2], z: [f32; 2], material: usize| {
        let corners = [[x[0], near, z[0]], [x[1], near, z[1]], [x[0], far, z[0]], [x[1], far, z[1]]];
        let positions = floats(&[0, 1, 2, 2, 1, 3].map(|corner| corners[corner]));
        mesh(json!({ "attributes": { "POSITION": positions }, "material": material }))
    };
    json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1 }],
        "meshes": [strip([0.0, 1000.0], [-4.0, 4.0], [0.0; 2], 0), strip(x, [1.0, 1.0 + width], heights, 1)],
        "materials": [colored([0.1; 3]), colored([1.0; 3])],
    })
}

#[test]
fn a_marking_must_stay_above_its_road() {
    let cases = [
        ("a narrow dash", [500.0, 503.0], 0.15, [0.002; 2]),
        ("a long line", [100.0, 900.0], 0.05, [0.002; 2]),
        ("a small gap", [500.0, 503.0], 2.0, [0.0002; 2]),
        ("a gap that varies", [500.0, 520.0], 2.0, [0.001, 0.01]),
        ("an overlap at one end", [999.0, 1005.0], 2.0, [0.002; 2]),
    ];
    for (case, x, width, heights) in cases {
        let reported =
            |scale: f32| faults(&road(x, width, heights), &road(x, width, heights.map(|height| height * scale)));
        assert!(reported(0.0).contains("now touch or have swapped"), "{case}");
        assert!(reported(-1.0).contains("now touch or have swapped"), "{case}");
        assert_eq!(reported(0.5), "", "{case}");
    }
}

#[test]
fn coplanar_and_intersecting_surfaces_are_not_layers() {
    let reported = |before, after| faults(&road([500.0, 503.0], 0.15, before), &road([500.0, 503.0], 0.15, after));
    assert_eq!(reported([0.00002; 2], [-0.00002; 2]), "");
    // The intersection shifts by 20 steps of the default grid.
    assert_eq!(reported([-0.015, 0.015], [-0.027, 0.003]), "");
}

#[test]
fn a_side_face_is_not_mistaken_for_the_top() {
    let unlit = |level: f64| with(colored([level; 3]), json!({ "extensions": { "KHR_materials_unlit": {} } }));
    let scene = |heights| with(road([500.0, 503.0], 0.15, heights), json!({ "materials": [unlit(0.1), unlit(1.0)] }));
    // A steep face with the colour of the top now passes through the road where the top was.
    assert!(!faults(&scene([0.3; 2]), &scene([0.3, -9.0])).contains("swapped"));
    assert!(faults(&scene([0.3; 2]), &scene([0.3, -0.3])).contains("swapped"));
}

/// Returns two squares with these UVs and a texture of 8 by 8 texels. `red` is the red channel of the first texel.
fn two_tiles(uvs: [[[f32; 2]; 4]; 2], red: u8, sampler: Value) -> Value {
    let texel = |x: u32, y: u32| [if x + y == 0 { red } else { 200 }, 30 * x as u8, 30 * y as u8, 255];
    on_wide_ground(json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1, "translation": [1, 0, 0] }],
        "meshes": uvs.map(|corners| mesh(painted(attribute(square(), "TEXCOORD_0", floats(&corners)), 0))),
        "materials": [textured(json!({}))],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [sampler],
        "images": [image_of(&pictures::paint(8, 8, texel))],
    }))
}

#[test]
fn a_face_keeps_its_colour_from_a_palette() {
    for sampler in [json!({}), json!({ "magFilter": 9728 })] {
        let scene = |red: u8| two_tiles([[[0.0625; 2]; 4], [[0.4375; 2]; 4]], red, sampler.clone());
        assert_eq!(faults(&scene(100), &scene(108)), "");
        let reported = faults(&scene(100), &scene(110));
        assert_eq!(reported, "colours from a palette are more than 8 levels off in 2 of 4 triangles");
    }
}

#[test]
fn uvs_stay_on_the_edges_of_unfiltered_texels() {
    let scene = |texels: f32, filter: u32| {
        let tile = |left: f32| [[left, 0.25], [left + 0.25, 0.25], [left, 0.5], [left + 0.25, 0.5]];
        two_tiles([tile(0.25), tile(0.5 + texels / 8.0)], 200, json!({ "magFilter": filter }))
    };
    let reported = faults(&scene(0.0, 9728), &scene(0.125, 9728));
    assert_eq!(reported, "UVs have left the edges of unfiltered texels in 2 of 4 triangles");
    assert_eq!(faults(&scene(0.0, 9728), &scene(0.01, 9728)), "");
    assert_eq!(faults(&scene(0.0, 9729), &scene(0.125, 9729)), "");
}

#[test]
fn dark_vertex_colours_keep_their_hue() {
    let scene = |color: [f32; 3], steps: f32| {
        let colors = floats(&[color.map(|value| (value * steps).round() / steps); 4]);
        on_wide_ground(with(single(attribute(square(), "COLOR_0", colors)), json!({ "materials": [] })))
    };
    let [dark, bright] = [[0.006, 0.003, 0.0015], [0.6, 0.3, 0.15]];
    let reported = faults(&scene(dark, 65535.0), &scene(dark, 255.0));
    assert_eq!(reported, "vertex colours are more than 2 levels off in 2 of 2 triangles");
    assert_eq!(faults(&scene(dark, 65535.0), &scene(dark, 4095.0)), "");
    assert_eq!(faults(&scene(bright, 65535.0), &scene(bright, 255.0)), "");
}
