//! Texels, channels and resolution that do not show, and so take no bytes.

use gltfpack_pipeline::Quality;

use crate::support::pictures::*;
use crate::support::*;

const LOSSY: [Codec; 4] = [Codec::Etc1s, Codec::Uastc, Codec::Webp, Codec::Jpeg];

/// Returns a picture in which every texel is a detail.
fn noisy(side: u32) -> Picture {
    let waves = photo(side, side);
    paint(side, side, |x, y| {
        let grain = ((1 + x + y * side).wrapping_pow(2).wrapping_mul(0x9e37_79b9) >> 27) as u8;
        let [red, green, blue, alpha] = waves[(x, y)].0;
        [red + grain, green + grain, blue + grain, alpha]
    })
}

/// Returns a square whose UVs span half of each side from `corner` on.
fn quarter_at([u, v]: [f32; 2]) -> Value {
    attribute(square(), "TEXCOORD_0", floats(&[[u, v], [u + 0.5, v], [u, v + 0.5], [u + 0.5, v + 0.5]]))
}

/// Returns a scene that samples the top left quarter of an image.
fn quarter_scene(material: Value, image: Value) -> Value {
    with(gallery(&[material], &[image]), json!({ "meshes": [mesh(painted(quarter_at([0.0; 2]), 0))] }))
}

fn only_file(model: &Model) -> &[u8] {
    assert_eq!(model.count("images"), 1);
    model.view(&model["images"][0]["bufferView"])
}

fn quarter(picture: &Picture, index: u32) -> Picture {
    let side = picture.width() / 2;
    paint(side, side, |x, y| picture[(index % 2 * side + x, index / 2 * side + y)].0)
}

/// Returns which quarters of the image keep their texels in a PNG, row by row.
fn kept_quarters(input: &Value, change: impl FnOnce(&mut Options)) -> [bool; 4] {
    let (output, _) = run(input, |options| {
        encode_as(options, Codec::Png);
        change(options);
    });
    let stored = picture(only_file(&output));
    [0, 1, 2, 3].map(|index| quarter(&stored, index) == quarter(&noisy(128), index))
}

fn metallic_roughness(factors: Value) -> Value {
    json!({ "pbrMetallicRoughness": with(json!({ "metallicRoughnessTexture": { "index": 0 } }), factors) })
}

fn jpeg_of(source: &Picture, quality: u8) -> Vec<u8> {
    let pixels = gltfpack_texture::decode(&png_file(source)).unwrap();
    gltfpack_texture::encode_jpeg(&pixels, quality).unwrap()
}

#[test]
fn unsampled_texels_take_few_bytes_in_every_codec() {
    let source = noisy(128);
    let input = quarter_scene(textured(json!({})), image_of(&source));
    for codec in Codec::ALL {
        let [(filled, filled_psnr), (whole, whole_psnr)] = [false, true].map(|keep_texels| {
            let (output, _) = run(&input, |options| {
                encode_as(options, codec);
                options.textures.keep_texels = keep_texels;
                options.checks.verify = true;
            });
            let file = only_file(&output);
            (file.len(), psnr(&quarter(&source, 0), &quarter(&picture(file), 0), 0..3).min(100.0))
        });
        assert!(filled < whole * 6 / 10, "{codec:?}: {filled} of {whole}");
        assert!(filled_psnr > whole_psnr - 1.0, "{codec:?}: {filled_psnr} against {whole_psnr}");
    }
}

#[test]
fn every_way_to_sample_an_image_counts() {
    let input = quarter_scene(textured(json!({})), image_of(&noisy(128)));
    let moved = textured(json!({ "extensions": { "KHR_texture_transform": { "offset": [0.5, 0] } } }));
    let variants = |json: Value| json!({ "extensions": { "KHR_materials_variants": json } });
    let with_variant =
        with(painted(quarter_at([0.0; 2]), 0), variants(json!({ "mappings": [{ "material": 1, "variants": [0] }] })));
    let second_mesh = |primitive: Value| {
        json!({
            "meshes": [input["meshes"][0], mesh(painted(primitive, 0))],
            "nodes": [{ "mesh": 0 }, { "mesh": 1 }],
            "scenes": [{ "nodes": [0] }, { "nodes": [1] }],
        })
    };
    let mirrored = json!({ "samplers": [{ "wrapS": 33648 }], "textures": [{ "source": 0, "sampler": 0 }] });
    let cases = [
        ("one quarter", json!({}), [true, false, false, false]),
        ("a transform", json!({ "materials": [moved] }), [false, true, false, false]),
        (
            "a variant",
            with(
                variants(json!({ "variants": [{ "name": "moved" }] })),
                json!({ "materials": [textured(json!({})), moved], "meshes": [mesh(with_variant)] }),
            ),
            [true, true, false, false],
        ),
        ("a second scene", second_mesh(quarter_at([-1.0, 2.5])), [true, false, true, false]),
        ("a mirror", with(second_mesh(quarter_at([1.0, 0.5])), mirrored), [true, false, false, true]),
        (
            "a second slot",
            json!({
                "materials": [with(textured(json!({})), json!({ "occlusionTexture": { "index": 0, "texCoord": 1 } }))],
                "meshes": [mesh(attribute(
                    painted(quarter_at([0.0; 2]), 0),
                    "TEXCOORD_1",
                    quarter_at([0.5; 2])["attributes"]["TEXCOORD_0"].clone(),
                ))],
            }),
            [true, false, false, true],
        ),
    ];
    for (name, changes, expected) in cases {
        assert_eq!(kept_quarters(&with(input.clone(), changes), |_| {}), expected, "{name}");
    }
}

#[test]
fn points_and_lines_keep_their_texels() {
    for mode in [0, 1] {
        let attributes = json!({
            "POSITION": floats(&[[0.0, 0.0, 1.0], [1.0, 0.0, 1.0]]),
            "TEXCOORD_0": floats(&[[0.75, 0.7], [0.75, 0.8]]),
        });
        let primitives = [quarter_at([0.0; 2]), json!({ "attributes": attributes, "mode": mode })];
        let meshes = json!({ "meshes": [{ "primitives": primitives.map(|primitive| painted(primitive, 0)) }] });
        let input = with(gallery(&[textured(json!({}))], &[image_of(&noisy(128))]), meshes);
        let stored = picture(only_file(&run(&input, |options| encode_as(options, Codec::Png)).0));
        let is_kept = |y: u32| (95..=96).all(|x| stored[(x, y)] == noisy(128)[(x, y)]);
        assert_eq!([89, 96, 102].map(is_kept), [true, mode == 1, true]);
    }
}

#[test]
fn every_texel_stays_where_the_sampling_is_not_known() {
    let still = textured(json!({ "extensions": { "KHR_texture_transform": {} } }));
    let input = quarter_scene(still.clone(), image_of(&noisy(128)));
    let pointer = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset";
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    let scroll = json!({
        "samplers": [{ "input": scalars(&[0.0, 1.0]), "output": floats(&[[0.0, 0.0], [1.0, 1.0]]) }],
        "channels": [{ "sampler": 0, "target": target }],
    });
    let morphed =
        with(painted(quarter_at([0.0; 2]), 0), json!({ "targets": [{ "TEXCOORD_0": floats(&[[0.5; 2]; 4]) }] }));
    let cases = [
        json!({ "animations": [scroll] }),
        json!({ "meshes": [mesh(morphed)] }),
        json!({ "materials": [with(still.clone(), json!({ "extensions": { "ACME_flipbook": { "style": "loop" } } }))] }),
        json!({ "materials": [still, with(still.clone(), json!({ "name": "spare" }))] }),
    ];
    for (index, changes) in cases.into_iter().enumerate() {
        let kept = kept_quarters(&with(input.clone(), changes), |options| options.keep.named_materials = true);
        assert_eq!(kept, [true; 4], "{index}");
    }
    let options: [fn(&mut Options); 3] = [
        |options| options.textures.keep_texels = true,
        |options| options.keep.scene = true,
        |options| options.keep.data = true,
    ];
    assert_eq!(options.map(|change| kept_quarters(&input, change)), [[true; 4]; 3]);
}

#[test]
fn blocks_that_cover_more_surface_get_less_error() {
    let source = noisy(128);
    let mut input = gallery(&[textured(json!({}))], &[image_of(&source)]);
    input["meshes"] = [[0.0; 2], [0.5; 2]].map(|corner| mesh(painted(quarter_at(corner), 0))).into();
    input["nodes"] = json!([{ "mesh": 0 }, { "mesh": 1, "scale": [10, 10, 10] }]);
    for codec in [Codec::Etc1s, Codec::Uastc] {
        let (output, _) = run(&input, |options| {
            encode_as(options, codec);
            options.textures.color.quality = Some(Quality::Level(1));
        });
        let stored = picture(only_file(&output));
        let [small, large] = [0, 3].map(|index| psnr(&quarter(&source, index), &quarter(&stored, index), 0..3));
        assert!(large > small + 0.5, "{codec:?}: {large} against {small}");
    }
}

#[test]
fn a_psnr_counts_only_sampled_texels() {
    let source = noisy(128);
    let (output, report) = run(&quarter_scene(textured(json!({})), image_of(&source)), |options| {
        encode_as(options, Codec::Jpeg);
        options.textures.color.quality = Some(Quality::Psnr(36.0));
        options.textures.describe = true;
    });
    let stored = picture(only_file(&output));
    let measured = psnr(&quarter(&source, 0), &quarter(&stored, 0), 0..3);
    assert!((36.0..37.0).contains(&measured) && (measured - report.images[0].psnr).abs() < 1e-9, "{measured}");
    assert!(psnr(&source, &stored, 0..3) < 30.0);
}

#[test]
fn a_texture_that_is_constant_where_it_is_sampled_becomes_a_factor() {
    let noise = noisy(128);
    let is_inside = |x: u32, y: u32| (x + 16) % 128 < 96 && (y + 16) % 128 < 96;
    let source = paint(128, 128, |x, y| if is_inside(x, y) { [255, 51, 102, 255] } else { noise[(x, y)].0 });
    let grainy = paint(128, 128, |x, y| [255, 50 + noise[(x, y)][1] % 3, 102, 255]);
    for file in [png_file(&source), jpeg_of(&grainy, 95)] {
        let input = quarter_scene(metallic_roughness(json!({})), embedded(&file));
        let (output, _) = run(&input, |options| encode_as(options, Codec::Webp));
        let factor = |key: &str| output["materials"][0]["pbrMetallicRoughness"][key].as_f64().unwrap();
        assert_eq!(output.count("images"), 0);
        assert!((factor("roughnessFactor") - 0.2).abs() < 0.005 && (factor("metallicFactor") - 0.4).abs() < 0.005);
    }
}

#[test]
fn roughness_without_metalness_is_a_grey_image() {
    let noise = noisy(64);
    let rough = paint(64, 64, |x, y| [255, noise[(x, y)][1], 0, 255]);
    let plain = metallic_roughness(json!({}));
    let cases =
        [(plain.clone(), image_of(&rough)), (metallic_roughness(json!({ "metallicFactor": 0 })), image_of(&noise))];
    for (material, image) in cases {
        let (output, _) = run(&gallery(&[material], &[image]), |options| {
            encode_as(options, Codec::Png);
            options.checks.verify = true;
        });
        assert_eq!(output["materials"][0]["pbrMetallicRoughness"]["metallicFactor"], 0);
        assert_eq!(
            picture(only_file(&output)),
            paint(64, 64, |x, y| [1, 1, 1, 3].map(|channel| noise[(x, y)][channel]))
        );
    }

    // Code may change the factor of a material that it finds by name, so the channel stays, and stays zero.
    let input = gallery(&[plain.clone(), with(plain, json!({ "name": "paint" }))], &[image_of(&rough)]);
    let (output, _) = run(&input, |options| {
        encode_as(options, Codec::Png);
        options.keep.names.push("paint".parse().unwrap());
    });
    assert!(output.named("materials", "paint")["pbrMetallicRoughness"]["metallicFactor"].is_null());
    assert!(picture(only_file(&output)).pixels().all(|texel| texel[2] == 0));
}

#[test]
fn resolution_without_detail_is_dropped() {
    let wave = |at: u32| (128.0 + 60.0 * (at as f32 * std::f32::consts::TAU / 256.0).cos()) as u8;
    let smooth = paint(256, 256, |x, y| [wave(x), wave(y), wave(x + y), 255]);
    let labelled =
        paint(256, 256, |x, y| if (x / 4, y / 4) == (9, 9) && x % 2 == 0 { [0, 0, 0, 255] } else { smooth[(x, y)].0 });
    let width = |source: &Picture, codec: Codec, keep_texels: bool| {
        let (output, _) = run(&gallery(&[textured(json!({}))], &[image_of(source)]), |options| {
            encode_as(options, codec);
            options.textures.keep_texels = keep_texels;
            options.checks.verify = true;
        });
        picture(only_file(&output)).width()
    };
    for codec in LOSSY {
        assert!(width(&smooth, codec, false) <= 128, "{codec:?}");
        assert_eq!([width(&labelled, codec, false), width(&smooth, codec, true)], [256; 2], "{codec:?}");
    }
    assert_eq!(width(&smooth, Codec::Png, false), 256);
}

#[test]
fn the_noise_of_a_jpeg_gets_no_bytes() {
    let jpeg = jpeg_of(&noisy(128), 40);
    let [from_jpeg, from_png] = [embedded(&jpeg), image_of(&picture(&jpeg))].map(|image| {
        let (output, _) = run(&gallery(&[textured(json!({}))], &[image]), |options| encode_as(options, Codec::Uastc));
        only_file(&output).len()
    });
    assert!(from_jpeg < from_png * 9 / 10, "{from_jpeg} of {from_png}");
}

#[test]
fn a_source_stays_if_it_is_smaller_unless_a_gpu_format_is_requested() {
    let tile = noisy(8);
    let tiled = png_file(&paint(256, 256, |x, y| tile[(x % 8, y % 8)].0));
    let source = gltfpack_texture::encode_png(&gltfpack_texture::decode(&tiled).unwrap()).unwrap();
    let input = gallery(&[textured(json!({}))], &[embedded(&source)]);
    let stored = |codec| only_file(&run(&input, |options| encode_as(options, codec)).0).to_vec();
    assert!(stored(Codec::Jpeg) == source);
    assert_eq!(check_ktx(&stored(Codec::Uastc)).size, [256; 2]);
}
