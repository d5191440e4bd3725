//! A header's texels, and the UVs that sample them.

use gltfpack_pipeline::ErrorKind;

use crate::support::*;

const REPEAT: u32 = 10497;
const CLAMP: u32 = 33071;
const MIRROR: u32 = 33648;

/// Returns an image whose red grows with the column, and whose green grows with the row.
fn ramp(width: u32, height: u32) -> Value {
    let level = |i: u32, side: u32| ((2 * i + 1) * 255 / (2 * side)) as u8;
    let picture = pictures::paint(width, height, |x, y| [level(x, width), level(y, height), 255, 255]);
    pictures::embedded(&pictures::png_file(&picture))
}

fn textured(info: Value) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorTexture": with(json!({ "index": 0 }), info) } })
}

fn scene(primitive: &Value, materials: &[Value], image: Value) -> Value {
    with(gallery(primitive, materials), json!({ "textures": [{ "source": 0 }], "images": [image] }))
}

/// Returns a unit square whose UVs are its positions under a texture transform.
fn tiled(wrap: [u32; 2], scale: f64, offset: f64, rotation: f64) -> Value {
    let transform = json!({ "scale": [scale, scale], "offset": [offset, offset], "rotation": rotation });
    let material = textured(json!({ "extensions": { "KHR_texture_transform": transform } }));
    let sampling = json!({
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "wrapS": wrap[0], "wrapT": wrap[1] }],
    });
    with(scene(&surface(3, |uv| uv.extend(0.0)), &[material], ramp(64, 64)), sampling)
}

#[test]
fn every_point_shows_the_texel_that_the_source_does() {
    let placements = [(1.0, 0.0, 0.0), (1.0, -7.0, 0.0), (2.5, -0.7, 0.4), (14.0, 100.3, 0.0), (40.0, -9.0, 1.0)];
    for wrap in [[REPEAT; 2], [CLAMP; 2], [MIRROR; 2], [REPEAT, CLAMP]] {
        for (scale, offset, rotation) in placements {
            let (header, report) = write(&tiled(wrap, scale, offset, rotation));
            let area: f64 = header.triangles().map(|(corners, _)| face_normal(corners).z / 2.0).sum();
            assert!((area - 1.0).abs() < 1e-3 && report.warnings().is_empty());
            assert_closed(&header, |middle| (middle.truncate() - 0.5).abs().max_element() > 0.499);

            let repeats = wrap.contains(&REPEAT) && scale > 1.0;
            assert_eq!(report.header.unwrap().shaders.iter().any(|flag| flag == "SHADER_TEXTURE_WRAP_POW2"), repeats);
            for ([a, b, c], material) in header.triangles() {
                let point = (0.5 * a.position + 0.3 * b.position + 0.2 * c.position).truncate();
                let stored_uv = 0.5 * a.uv + 0.3 * b.uv + 0.2 * c.uv;
                let uv = DVec2::from_angle(-rotation).rotate(point * scale);
                assert!(repeats || (stored_uv - 0.5).abs().max_element() < 0.502);
                let sampled = material.texture.as_ref().unwrap().sample(stored_uv) / 255.0;
                for (axis, value) in (uv + offset).to_array().into_iter().enumerate() {
                    let expected = match wrap[axis] {
                        REPEAT => value.rem_euclid(1.0),
                        CLAMP => value.clamp(0.0, 1.0),
                        _ => 1.0 - (value.rem_euclid(2.0) - 1.0).abs(),
                    };
                    let is_on_seam = wrap[axis] == REPEAT && (expected - 0.5).abs() > 0.495;
                    assert!(
                        is_on_seam || (sampled[axis] - expected).abs() < 0.035,
                        "{wrap:?} {scale}: {sampled} at {uv}"
                    );
                }
            }
        }
    }
}

#[test]
fn triangles_are_clipped_only_where_necessary() {
    let count = |wrap: u32, scale: f64| write(&tiled([wrap; 2], scale, 50.0, 0.0)).1.output.triangles;
    assert_eq!([count(REPEAT, 18.0), count(CLAMP, 18.0), count(MIRROR, 3.0)], [18; 3]);
    let (_, report) = write(&tiled([REPEAT; 2], 1e30, 0.0, 0.0));
    assert_eq!((report.output.triangles, codes(report.warnings())), (18, vec!["header-repeats"]));
}

#[test]
fn sides_are_powers_of_two_and_follow_the_options() {
    let gltf = scene(&square(), &[textured(json!({}))], ramp(100, 30));
    let texture = |change: fn(&mut Options)| write_with(&gltf, change).0.materials.remove(0).texture.unwrap();
    assert_eq!(texture(|_| {}).size, [128, 32]);
    assert_eq!(texture(|options| options.textures.color.resize.limit = Some(50)).size, [32, 16]);
    assert_eq!(texture(|options| options.textures.color.resize.scale = Some(0.5)).size, [64, 16]);
    assert_eq!(texture(|options| options.textures.rules.push("base*=limit=8".parse().unwrap())).size, [8, 2]);
    assert_eq!(texture(|options| options.textures.rules.push("base*=keep".parse().unwrap())).size, [128, 32]);
    assert!(texture(|options| options.textures.color.flip = true).sample(DVec2::new(0.5, 0.1)).y > 200.0);
}

#[test]
fn a_factor_tints_its_texture_and_equal_textures_are_stored_once() {
    let plain = textured(json!({}));
    let smooth = with(plain.clone(), json!({ "pbrMetallicRoughness": { "roughnessFactor": 0.2 } }));
    let tinted = with(plain.clone(), colored([0.0, 1.0, 0.5, 1.0]));
    let (header, report) = write(&scene(&square(), &[plain, smooth, tinted], ramp(16, 16)));
    assert_eq!((header.materials.len(), report.header.unwrap().texture_size), (3, 2 * 16 * 16 * 2));
    let texel = header.materials[2].texture.as_ref().unwrap().sample(DVec2::splat(0.99));
    assert!(texel.abs_diff_eq(DVec3::new(0.0, 247.0, 188.0), 4.5), "{texel}");
}

#[test]
fn a_few_vertex_colors_tint_copies_of_a_texture_and_many_give_their_mean() {
    let tinted = |primitive: Value, colors: &[[f32; 3]]| {
        write(&scene(&with_attribute(primitive, "COLOR_0", floats(colors)), &[textured(json!({}))], ramp(8, 8)))
    };
    let (header, report) = tinted(square(), &[[0.0; 3], [0.0, 0.0, 1.0], [0.0; 3], [0.0; 3]]);
    let blue = |i: usize| header.materials[i].texture.as_ref().unwrap().sample(DVec2::ZERO).z.round();
    assert_eq!(([blue(0), blue(1)], report.notes().len()), ([156.0, 0.0], 0));
    let (_, report) = tinted(bump(4), &Vec::from_iter((0..25).map(|i| [i as f32 / 25.0; 3])));
    assert_eq!((report.output.textures, codes(report.notes())), (1, vec!["header-tint"]));
}

#[test]
fn only_base_and_emissive_textures_are_stored() {
    let others = json!({ "normalTexture": { "index": 0 }, "emissiveTexture": { "index": 0, "texCoord": 1 }, "emissiveFactor": [1, 1, 1] });
    let primitive = with_attribute(square(), "TEXCOORD_1", floats(&[[0.25, 0.75]; 4]));
    let (header, report) = write(&scene(&primitive, &[with(textured(json!({ "texCoord": 1 })), others)], ramp(8, 8)));
    let material = &header.materials[0];
    assert!(material.texture.is_some() && material.emission.as_ref().unwrap().2 == material.texture);
    assert!(header.meshlets[0].triangles[0][0].uv.abs_diff_eq(DVec2::new(0.25, 0.75), 1e-3));
    assert_eq!((report.output.textures, codes(report.notes())), (1, vec!["header-slots"]));
}

#[test]
fn a_texture_of_one_color_or_one_that_is_broken_takes_no_flash() {
    let red = pictures::embedded(&pictures::png_file(&pictures::paint(8, 8, |_, _| [255, 0, 0, 255])));
    let (header, _) = write(&scene(&square(), &[textured(json!({}))], red));
    assert_eq!((&header.materials[0].texture, header.materials[0].color), (&None, [1.0, 0.0, 0.0]));

    let broken = scene(&square(), &[textured(json!({}))], pictures::embedded(b"not an image"));
    assert!(error_of(&broken, ErrorKind::BadInput, |_| {}).contains("--keep-bad-images"));
    let (header, report) = write_with(&broken, |options| options.textures.keep_bad = true);
    assert!(header.materials[0].texture.is_none() && codes(report.warnings()).contains(&"texture-lost"));
}

#[test]
fn in_a_mesh_that_wraps_no_other_texture_reaches_its_far_edge() {
    for wrap in [CLAMP, MIRROR] {
        let (header, _) = write(&tiled([REPEAT, wrap], 2.5, -0.7, 0.0));
        let farthest =
            header.triangles().flat_map(|(corners, _)| corners).map(|corner| corner.uv.y).fold(0.0, f64::max);
        assert!((63.0..63.1).contains(&(farthest * 64.0)), "{farthest}");
    }
}

#[test]
fn an_emissive_texture_on_black_is_drawn_unlit() {
    let screen =
        with(colored([0.0, 0.0, 0.0, 1.0]), json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 0 } }));
    let (header, report) = write(&scene(&square(), &[screen], ramp(8, 8)));
    assert_eq!(header.materials[0].texture.as_ref().unwrap().sample(DVec2::ZERO).z.round(), 255.0);
    assert_eq!(header.materials[0].phong, [1.0, 0.0, 0.0, 0.0]);
    assert!(report.header.unwrap().shaders.iter().any(|flag| flag == "SHADER_TEXTURE_BILINEAR"));
}
