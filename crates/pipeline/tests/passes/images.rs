//! Duplicate, single-colour and damaged images.

use crate::support::pictures::*;
use crate::support::*;

fn flat(texel: [u8; 4]) -> Value {
    image_of(&paint(8, 8, |_, _| texel))
}

fn folded(material: Value, image: Value) -> Model {
    run(&gallery(&[material], &[image]), |options| encode_as(options, Codec::Png)).0
}

#[test]
fn equal_images_are_stored_once_even_under_their_own_names() {
    let named = |name: &str| with(image_of(&photo(16, 16)), json!({ "name": name }));
    let gltf = gallery(&[0, 1].map(|i| textured(json!({ "index": i }))), &[named("a"), named("b")]);
    for codec in [None, Some(Codec::Webp)] {
        assert_eq!(run(&gltf, |options| options.textures.color.codec = codec).0.count("images"), 1);
        let (output, _) = run(&gltf, |options| {
            options.textures.color.codec = codec;
            options.keep.named_materials = true;
        });
        assert_eq!(output.count("images"), 2);
        assert_eq!(output.named("images", "a")["bufferView"], output.named("images", "b")["bufferView"]);
    }
}

#[test]
fn a_single_colour_becomes_a_factor() {
    let texture = json!({ "index": 0 });
    let pbr = |members: Value| json!({ "pbrMetallicRoughness": members });
    let tinted = pbr(json!({ "baseColorTexture": texture, "baseColorFactor": [0.5, 1, 1, 1] }));
    let coat = |members: Value| json!({ "extensions": { "KHR_materials_clearcoat": members } });
    let cases = [
        (tinted.clone(), [255, 188, 0, 51], pbr(json!({ "baseColorFactor": [0.5, 0.5028865, 0, 1] }))),
        (
            with(tinted, json!({ "alphaMode": "BLEND" })),
            [255, 255, 0, 51],
            with(pbr(json!({ "baseColorFactor": [0.5, 1, 0, 0.2] })), json!({ "alphaMode": "BLEND" })),
        ),
        (
            pbr(json!({ "metallicRoughnessTexture": texture })),
            [7, 51, 0, 255],
            pbr(json!({ "roughnessFactor": 0.2, "metallicFactor": 0 })),
        ),
        (
            json!({ "emissiveTexture": texture, "emissiveFactor": [1, 1, 0.5] }),
            [255, 0, 255, 255],
            json!({ "emissiveFactor": [1, 0, 0.5] }),
        ),
        (json!({ "normalTexture": texture }), [127, 128, 255, 255], json!({})),
        (json!({ "occlusionTexture": texture }), [255, 3, 3, 255], json!({})),
        (
            coat(json!({ "clearcoatTexture": texture, "clearcoatFactor": 0.5 })),
            [51; 4],
            coat(json!({ "clearcoatFactor": 0.1 })),
        ),
    ];
    for (material, texel, expected) in cases {
        let output = folded(material, flat(texel));
        assert_eq!((&output["materials"][0], output.count("images")), (&expected, 0));
        assert!(!attribute_names(output.primitives()[0]).contains(&"TEXCOORD_0"));
    }
}

#[test]
fn a_texture_that_no_factor_can_replace_is_kept() {
    let texture = json!({ "index": 0 });
    let holes = image_of(&paint(8, 8, |x, _| [9, 9, 9, 30 * x as u8]));
    let cases = [
        (json!({ "normalTexture": texture }), flat([170, 128, 240, 255])),
        (json!({ "occlusionTexture": texture }), flat([128; 4])),
        (with(textured(json!({})), json!({ "alphaMode": "MASK" })), holes),
        (
            json!({ "normalTexture": texture, "extensions": { "KHR_materials_anisotropy": {} } }),
            flat([128, 128, 255, 255]),
        ),
    ];
    for (material, image) in cases {
        assert_eq!(folded(material, image).count("images"), 1);
    }
}

#[test]
fn a_single_colour_stays_without_a_flag_or_where_something_depends_on_it() {
    let gltf = gallery(&[textured(json!({}))], &[with(flat([9; 4]), json!({ "name": "screen" }))]);
    let images = |gltf: &Value, change: fn(&mut Options)| {
        let convert = |options: &mut Options| {
            encode_as(options, Codec::Png);
            change(options);
        };
        run(gltf, convert).0.count("images")
    };
    assert_eq!(run(&gltf, |_| {}).0.count("images"), 1);
    assert_eq!(images(&gltf, |options| options.keep.named_materials = true), 0);
    assert_eq!(images(&gltf, |options| options.keep.names.push("screen".parse().unwrap())), 1);

    let pointer = json!({ "pointer": "/materials/0/pbrMetallicRoughness/baseColorFactor" });
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": pointer } });
    let samplers = json!([{ "input": scalars(&[0.0, 1.0]), "output": floats(&[[1.0; 4], [0.0; 4]]) }]);
    let clip = json!({ "samplers": samplers, "channels": [{ "sampler": 0, "target": target }] });
    assert_eq!(images(&with(gltf, json!({ "animations": [clip] })), |_| {}), 1);
}

#[test]
fn a_bad_image_is_named_with_its_material_or_passed_through() {
    let intact = png_file(&photo(32, 32));
    let cases =
        [(intact[..intact.len() / 2].to_vec(), "is corrupt"), (b"version https://git-lfs".to_vec(), "is not a PNG")];
    for (file, problem) in cases {
        let material = json!({ "name": "Oak", "normalTexture": { "index": 1 }, "occlusionTexture": { "index": 0 } });
        let gltf = gallery(&[material], &[embedded(&intact), with(embedded(&file), json!({ "name": "bark" }))]);
        let error =
            try_pack(&glb(&gltf), &options(|options| encode_as(options, Codec::Etc1s))).err().unwrap().to_string();
        let subject = r#"test.glb: /images/1 ("bark"), the normalTexture of /materials/0 ("Oak"),"#;
        assert!(error.starts_with(&format!("{subject} {problem}")) && error.contains("--keep-bad-images"), "{error}");

        let (output, report) = run(&gltf, |options| {
            encode_as(options, Codec::Etc1s);
            options.textures.keep_bad = true;
        });
        assert_eq!(file_of(&output, &output["materials"][0]["normalTexture"]).0, file);
        assert_eq!(file_of(&output, &output["materials"][0]["occlusionTexture"]).1, "image/ktx2");
        assert_eq!(codes(report.warnings()), ["bad-image"]);
    }
}

#[test]
fn an_unknown_image_format_is_an_error_even_without_flags_unless_it_is_unused() {
    let mut gltf = gallery(&[red(1.0), textured(json!({}))], &[embedded(b"<html>")]);
    assert!(error_of(&glb(&gltf)).contains("the baseColorTexture of /materials/1, is not a PNG"));
    gltf["meshes"][1]["primitives"][0]["material"] = 0.into();
    assert_eq!(run(&gltf, |options| encode_as(options, Codec::Webp)).0.count("images"), 0);
}

#[test]
fn an_image_that_alone_exceeds_the_memory_limit_gets_a_warning() {
    let gltf = gallery(&[textured(json!({}))], &[png(256, [0; 3])]);
    let mut resources = Resources::default();
    resources.memory_limit = Some(1_000_000);
    let webp = options(|options| options.textures.color.codec = Some(Codec::Webp));
    let (output, report) = try_pack_with(resources, &glb(&gltf), &webp).unwrap();
    assert_eq!(
        (codes(report.warnings()), &output["images"][0]["mimeType"]),
        (vec!["memory-limit"], &json!("image/webp"))
    );
}

#[test]
fn an_image_without_its_end_marker_is_read_with_a_warning() {
    let gltf = |file: &[u8]| gallery(&[textured(json!({}))], &[embedded(file)]);
    let stored = |model: &Model| file_of(model, base_color(&model["materials"][0])).0.to_vec();
    let png = png_file(&photo(32, 32));
    let jpeg = stored(&run(&gltf(&png), |options| encode_as(options, Codec::Jpeg)).0);
    for (file, marker_length) in [(png, 12), (jpeg, 2)] {
        for codec in [None, Some(Codec::Etc1s), Some(Codec::Jpeg)] {
            let convert = |file: &[u8]| run(&gltf(file), |options| options.textures.color.codec = codec);
            let (output, report) = convert(&file[..file.len() - marker_length]);
            assert_eq!(stored(&output), stored(&convert(&file).0));
            assert_eq!(codes(report.warnings()), ["image-end-marker"]);
        }
    }
}

#[test]
fn a_ktx2_that_passes_through_gets_key_value_data() {
    let gltf = |file: &[u8]| gallery(&[textured(json!({}))], &[embedded(file)]);
    let stored = |model: &Model| file_of(model, base_color(&model["materials"][0])).0.to_vec();
    for codec in [Codec::Etc1s, Codec::Uastc] {
        let file = stored(&run(&gltf(&png_file(&photo(32, 32))), |options| encode_as(options, codec)).0);
        check_ktx(&file);
        let bare = without_key_value_data(&file);
        assert!(bare.len() < file.len() && picture(&bare) == picture(&file));
        for requested in [None, Some(codec)] {
            assert_eq!(stored(&run(&gltf(&bare), |options| options.textures.color.codec = requested).0), file);
        }
    }
}

#[test]
fn a_flat_base_normal_map_stays_while_a_clear_coat_needs_its_tangents() {
    let coat = json!({ "clearcoatFactor": 1, "clearcoatNormalTexture": { "index": 1 } });
    let material = json!({ "normalTexture": { "index": 0 }, "extensions": { "KHR_materials_clearcoat": coat } });
    for (coat_image, textures) in [(image_of(&photo(8, 8)), 2), (flat([127, 127, 255, 255]), 0)] {
        let gltf = gallery(std::slice::from_ref(&material), &[flat([128, 128, 255, 255]), coat_image]);
        assert_eq!(run(&gltf, |options| encode_as(options, Codec::Etc1s)).0.count("textures"), textures);
    }
}

#[test]
fn animation_pointer_targets_survive_the_texture_passes() {
    let transform = json!({ "extensions": { "KHR_texture_transform": { "offset": [0.5, 0] } } });
    let flat_normal = json!({ "normalTexture": { "index": 0, "scale": 0.5 } });
    let cases = [
        (flat_normal, "normalTexture/scale", scalars(&[0.0, 2.0])),
        (
            textured(transform),
            "pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset",
            floats(&[[0.0; 2], [1.0; 2]]),
        ),
        (red(0.5), "pbrMetallicRoughness/baseColorFactor", floats(&[[1.0; 4], [0.0; 4]])),
    ];
    for (material, path, values) in cases {
        let pointer = json!({ "pointer": format!("/materials/2/{path}") });
        let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": pointer } });
        let samplers = json!([{ "input": scalars(&[0.0, 1.0]), "output": values }]);
        let clip = json!({ "samplers": samplers, "channels": [{ "sampler": 0, "target": target }] });
        let gltf = gallery(&[red(0.1), red(0.9), material.clone()], &[flat([128, 128, 255, 255])]);
        let (output, _) = run(&with(gltf, json!({ "animations": [clip] })), |options| {
            encode_as(options, Codec::Etc1s);
            options.textures.palette = true;
        });
        let pointer = &output["animations"][0]["channels"][0]["target"]["extensions"]["KHR_animation_pointer"];
        let (number, rest) = pointer["pointer"].as_str().unwrap()["/materials".len()..][1..].split_once('/').unwrap();
        let targeted = &output["materials"][number.parse::<usize>().unwrap()];
        assert_eq!(targeted.pointer(&format!("/{rest}")), material.pointer(&format!("/{path}")), "{path}");
    }
}
