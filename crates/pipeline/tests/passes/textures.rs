//! The image that each texture slot gets.

mod savings;
mod swatches;

use gltfpack_pipeline::Quality;

use crate::support::pictures::*;
use crate::support::*;

fn slot(index: usize) -> Value {
    json!({ "index": index })
}

fn material_with(index: usize) -> Value {
    textured(slot(index))
}

fn one_photo(materials: &[Value]) -> Value {
    gallery(materials, &[image_of(&photo(32, 32))])
}

fn rule(options: &mut Options, rule: &str) {
    options.textures.rules.push(rule.parse().unwrap());
}

fn types(model: &Model) -> Vec<&str> {
    list(&model["materials"]).iter().map(|material| file_of(model, base_color(material)).1).collect()
}

#[test]
fn one_image_in_a_colour_and_a_data_slot_is_encoded_for_each() {
    let rough = json!({ "pbrMetallicRoughness": { "metallicRoughnessTexture": slot(0) } });
    let gltf = one_photo(&[material_with(0), rough]);
    let (output, report) = run(&gltf, |options| encode_as(options, Codec::Etc1s));
    let infos = [
        base_color(&output["materials"][0]),
        &output["materials"][1]["pbrMetallicRoughness"]["metallicRoughnessTexture"],
    ];
    assert_eq!(infos.map(|info| check_ktx(file_of(&output, info).0).is_srgb), [true, false]);
    assert!(output.count("images") == 2 && list(&output["textures"]).iter().all(|texture| texture["source"].is_null()));
    assert!(report.extensions_required.contains(&"KHR_texture_basisu".to_owned()));

    // A WebP stores no colour space, so both slots share it unless it is resampled.
    assert_eq!(run(&gltf, |options| encode_as(options, Codec::Webp)).0.count("images"), 1);
    assert_eq!(run(&gltf, |options| each_class(options, |class| class.resize.limit = Some(8))).0.count("images"), 2);
}

#[test]
fn a_class_without_settings_keeps_its_bytes() {
    let material = with(material_with(0), json!({ "normalTexture": slot(0) }));
    let (output, _) = run(&one_photo(&[material]), |options| options.textures.normal.codec = Some(Codec::Uastc));
    assert_eq!(file_of(&output, base_color(&output["materials"][0])).0, png_file(&photo(32, 32)));
    assert_eq!(check_ktx(file_of(&output, &output["materials"][0]["normalTexture"]).0).format, "UASTC RGB");
}

#[test]
fn the_slots_decide_the_channels() {
    let image = image_of(&with_alpha(photo(32, 32), |x, _| 8 * x as u8));
    let specular = json!({ "extensions": { "KHR_materials_specular": { "specularTexture": slot(0) } } });
    let cases = [
        (material_with(0), "ETC1S RGB"),
        (with(material_with(0), json!({ "alphaMode": "MASK" })), "ETC1S RGB AAA"),
        (json!({ "occlusionTexture": slot(0) }), "ETC1S RRR"),
        (
            json!({ "occlusionTexture": slot(0), "pbrMetallicRoughness": { "metallicRoughnessTexture": slot(0) } }),
            "ETC1S RGB",
        ),
        (specular, "ETC1S RGB AAA"),
        (with(material_with(0), json!({ "extensions": { "ACME_toon": { "style": "ink" } } })), "ETC1S RGB AAA"),
    ];
    for (material, format) in cases {
        let (output, _) =
            run(&gallery(&[material], std::slice::from_ref(&image)), |options| encode_as(options, Codec::Etc1s));
        assert_eq!(
            (output.count("images"), &*check_ktx(output.view(&output["images"][0]["bufferView"])).format),
            (1, format)
        );
    }
}

#[test]
fn the_sampler_decides_the_edges_and_the_levels() {
    let halves = image_of(&paint(16, 16, |x, _| if x < 8 { [0, 0, 0, 255] } else { [255; 4] }));
    let top_and_count = |sampler: Value| {
        let mut gltf =
            with(gallery(&[material_with(0)], std::slice::from_ref(&halves)), json!({ "samplers": [sampler] }));
        gltf["textures"][0]["sampler"] = 0.into();
        let (output, _) = run(&gltf, |options| {
            each_class(options, |class| {
                class.codec = Some(Codec::Uastc);
                class.resize.limit = Some(8);
            })
        });
        let levels = levels(file_of(&output, base_color(&output["materials"][0])).0);
        (levels[0][(0, 0)][0] > 30, levels.len())
    };
    assert_eq!(top_and_count(json!({})), (true, 4));
    assert_eq!(top_and_count(json!({ "wrapS": 33071, "minFilter": 9729 })), (false, 1));
}

#[test]
fn jpeg_is_for_images_whose_alpha_is_not_in_use() {
    let images = [photo(32, 32), with_alpha(photo(32, 32), |x, _| x as u8), with_alpha(photo(32, 32), |_, y| y as u8)];
    let blended = |index| with(material_with(index), json!({ "alphaMode": "BLEND" }));
    let gltf = gallery(&[blended(0), material_with(1), blended(2)], &images.each_ref().map(image_of));
    let (output, report) = run(&gltf, |options| encode_as(options, Codec::Jpeg));
    assert_eq!(types(&output), ["image/jpeg", "image/jpeg", "image/png"]);
    assert_eq!(picture(file_of(&output, base_color(&output["materials"][2])).0), images[2]);
    assert!(codes(report.notes()).contains(&"jpeg-alpha"));
    // The vertex colours may still have alpha.
    assert_eq!(output["materials"][0]["alphaMode"], "BLEND");
}

#[test]
fn resizing_alone_keeps_the_format_and_drops_unused_alpha() {
    for (codec, mime_type) in [
        (Codec::Png, "image/png"),
        (Codec::Jpeg, "image/jpeg"),
        (Codec::Webp, "image/webp"),
        (Codec::Uastc, "image/ktx2"),
    ] {
        let (first, _) = run(&one_photo(&[material_with(0)]), |options| encode_as(options, codec));
        let limited = |side| {
            try_pack(&first.bytes, &options(|options| each_class(options, |class| class.resize.limit = Some(side))))
                .unwrap()
                .0
        };
        let [large, small] = [64, 16].map(limited);
        let [before, same, smaller] =
            [&first, &large, &small].map(|model| file_of(model, base_color(&model["materials"][0])));
        assert!(before == same && smaller.1 == mime_type && picture(smaller.0).dimensions() == (16, 16), "{codec:?}");
    }
    let (output, _) = run(&one_photo(&[material_with(0)]), |options| options.textures.color.resize.limit = Some(64));
    const COLOR_TYPE: usize = 25;
    assert_eq!(file_of(&output, base_color(&output["materials"][0])).0[COLOR_TYPE], 2);
}

#[test]
fn a_fallback_makes_the_extension_optional_and_unpacking_removes_it() {
    let gltf = one_photo(&[material_with(0)]);
    for (codec, extension) in [(Codec::Uastc, "KHR_texture_basisu"), (Codec::Webp, "EXT_texture_webp")] {
        let (both, report) = run(&gltf, |options| {
            options.textures.color.codec = Some(codec);
            options.textures.fallback = true;
        });
        assert_eq!(both["textures"], json!([{ "source": 0, "extensions": { extension: { "source": 1 } } }]));
        assert!(both.uses(extension) && !report.extensions_required.contains(&extension.to_owned()));
        assert_eq!(picture(both.view(&both["images"][0]["bufferView"])), photo(32, 32));

        let (alone, _) = run(&gltf, |options| encode_as(options, codec));
        let packed = picture(file_of(&alone, base_color(&alone["materials"][0])).0);
        for (source, expected) in [(&both, photo(32, 32)), (&alone, packed)] {
            let (plain, _) = try_pack(&source.bytes, &options(|options| options.textures.unpack = true)).unwrap();
            assert_eq!(
                (&plain["textures"], plain.count("images"), plain.uses(extension)),
                (&json!([{ "source": 0 }]), 1, false)
            );
            assert_eq!(picture(file_of(&plain, base_color(&plain["materials"][0])).0), expected);
        }
        let (later, report) = try_pack(&alone.bytes, &options(|options| options.textures.fallback = true)).unwrap();
        assert!(later.count("images") == 2 && !report.extensions_required.contains(&extension.to_owned()));
    }
}

#[test]
fn rules_match_images_materials_and_slots_and_later_ones_win() {
    let named = |name: &str, index| with(material_with(index), json!({ "name": name }));
    let images = [image_of(&photo(32, 32)), with(image_of(&photo(24, 24)), json!({ "name": "logo_v2" }))];
    let gltf = gallery(&[named("Wall", 0), named("Sign", 0), named("Badge", 1), named("Hero", 0)], &images);
    let (output, report) = run(&gltf, |options| {
        encode_as(options, Codec::Etc1s);
        ["baseColor*=limit=16", "Sign=jpeg,quality=3", "logo*=webp-lossless,limit=0", "Hero=keep", "Roof=png"]
            .into_iter()
            .for_each(|text| rule(options, text));
    });
    assert_eq!(types(&output), ["image/ktx2", "image/jpeg", "image/webp", "image/png"]);
    let pictures = Vec::from_iter(
        list(&output["materials"]).iter().map(|material| picture(file_of(&output, base_color(material)).0)),
    );
    assert_eq!(
        (pictures[0].width(), pictures[1].width(), &pictures[2], &pictures[3]),
        (16, 16, &photo(24, 24), &photo(32, 32))
    );
    assert_eq!(codes(report.warnings()), ["no-such-texture"]);
}

#[test]
fn textures_that_other_extensions_read_keep_their_bytes() {
    let mut gltf = one_photo(&[material_with(0)]);
    let features = json!({ "featureIds": [{ "featureCount": 4, "texture": slot(0) }] });
    gltf["meshes"][0]["primitives"][0]["extensions"] = json!({ "EXT_mesh_features": features });
    let (output, _) = run(&gltf, |options| encode_as(options, Codec::Webp));
    let ids = &output.primitives()[0]["extensions"]["EXT_mesh_features"]["featureIds"][0]["texture"];
    assert_eq!((file_of(&output, ids).0, types(&output)), (&png_file(&photo(32, 32))[..], vec!["image/webp"]));
}

#[test]
fn images_are_replaced_in_place_when_an_unknown_extension_links_to_textures() {
    let images = [image_of(&photo(8, 8)), image_of(&paint(8, 8, |_, _| [9; 4]))];
    let gltf = with(gallery(&[material_with(1)], &images), json!({ "extensions": { "ACME_icon": { "texture": 0 } } }));
    let (output, _) = run(&gltf, |options| encode_as(options, Codec::Etc1s));
    assert_eq!(
        output["textures"],
        json!([{ "source": 0 }, { "extensions": { "KHR_texture_basisu": { "source": 1 } } }])
    );
    assert_eq!((output.count("images"), file_of(&output, &slot(0)).0), (2, &png_file(&photo(8, 8))[..]));
}

#[test]
fn the_report_gives_what_was_measured() {
    let material = with(material_with(0), json!({ "normalTexture": slot(1) }));
    let gltf =
        gallery(&[material], &[with(image_of(&photo(32, 32)), json!({ "name": "wood" })), image_of(&photo(8, 4))]);
    let with_psnr = |min_psnr| {
        run(&gltf, |options| {
            options.textures.describe = true;
            options.textures.color.codec = Some(Codec::Etc1s);
            options.textures.color.quality = Some(Quality::Psnr(min_psnr));
        })
    };
    let (output, report) = with_psnr(36.0);
    let wood = &report.images[0];
    let other = &report.images[1];
    let (file, _) = file_of(&output, &slot(0));
    assert_eq!((wood.name.as_deref(), &*wood.format, wood.bytes), (Some("wood"), "uastc", file.len() as u64));
    assert!(wood.psnr >= 36.0 && (wood.psnr - psnr(&photo(32, 32), &picture(file), 0..3)).abs() < 1e-9);
    assert_eq!((wood.gpu_memory, other.gpu_memory, other.psnr), (16 * (64 + 16 + 4 + 3), 4 * (32 + 8 + 2 + 1), 100.0));

    let (output, report) = with_psnr(80.0);
    assert_eq!((types(&output), codes(report.warnings())), (vec!["image/png"], vec!["psnr-unreached"]));
}

#[test]
fn an_unreachable_psnr_keeps_the_source_at_its_own_size() {
    let (jpeg, _) =
        run(&gallery(&[material_with(0)], &[image_of(&photo(30, 30))]), |options| encode_as(options, Codec::Jpeg));
    let requested = options(|options| {
        options.textures.color.codec = Some(Codec::Etc1s);
        options.textures.color.quality = Some(Quality::Psnr(80.0));
        options.textures.fallback = true;
    });
    let (output, _) = try_pack(&jpeg.bytes, &requested).unwrap();
    assert_eq!((output.count("images"), file_of(&output, &slot(0))), (1, file_of(&jpeg, &slot(0))));
}

#[test]
fn a_quality_skips_classes_without_a_codec_when_another_has_one() {
    let (jpeg, _) = run(&one_photo(&[json!({ "normalTexture": slot(0) })]), |options| encode_as(options, Codec::Jpeg));
    let size_with = |color| {
        let requested = options(|options| {
            each_class(options, |class| class.quality = Some(Quality::Level(1)));
            options.textures.color.codec = color;
        });
        file_of(&try_pack(&jpeg.bytes, &requested).unwrap().0, &slot(0)).0.len()
    };
    let before = file_of(&jpeg, &slot(0)).0.len();
    assert!(size_with(Some(Codec::Etc1s)) == before && size_with(None) < before);
}

#[test]
fn alternative_images_are_dropped_only_when_a_texture_changes() {
    let (both, _) = run(&one_photo(&[material_with(0)]), |options| {
        options.textures.color.codec = Some(Codec::Webp);
        options.textures.fallback = true;
    });
    let (same, _) = try_pack(&both.bytes, &options(|options| options.textures.color.resize.limit = Some(64))).unwrap();
    assert_eq!(same["textures"], both["textures"]);
    let (output, report) = try_pack(&both.bytes, &options(|options| encode_as(options, Codec::Etc1s))).unwrap();
    assert!(output.count("images") == 1 && codes(report.notes()).contains(&"sources-dropped"));
}

#[test]
fn textures_of_unknown_extensions_are_not_encoded_as_data_and_can_be_unpacked() {
    let toon = json!({ "ACME_toon": { "shadeTexture": slot(0), "matcapTexture": slot(1) } });
    let (webp, _) = run(&one_photo(&[material_with(0)]), |options| encode_as(options, Codec::Webp));
    let images = [image_of(&photo(8, 8)), embedded(file_of(&webp, &slot(0)).0)];
    let gltf = gallery(&[json!({ "occlusionTexture": slot(0), "extensions": toon })], &images);
    let (output, report) = run(&gltf, |options| encode_as(options, Codec::Etc1s));
    let infos = [&slot(0), &slot(1), &output["materials"][0]["occlusionTexture"]];
    assert_eq!(infos.map(|info| file_of(&output, info).1), ["image/png", "image/webp", "image/ktx2"]);
    assert!(codes(report.notes()).contains(&"texture-unknown"));

    let (plain, report) = try_pack(&output.bytes, &options(|options| options.textures.unpack = true)).unwrap();
    assert!(!plain.uses("EXT_texture_webp") && !plain.uses("KHR_texture_basisu"), "{:?}", report.extensions_used);
}

#[test]
fn a_ktx2_without_mip_levels_gets_none_when_it_is_unpacked() {
    for (min_filter, expected) in [(9729, json!(9729)), (9987, Value::Null)] {
        let sampled = json!({ "samplers": [{ "minFilter": min_filter }], "textures": [{ "source": 0, "sampler": 0 }] });
        let (packed, _) =
            run(&with(one_photo(&[material_with(0)]), sampled), |options| encode_as(options, Codec::Uastc));
        let with_default_sampler = without_key(&packed.bytes, "sampler");
        let (plain, _) = try_pack(&with_default_sampler, &options(|options| options.textures.unpack = true)).unwrap();
        assert_eq!(plain["samplers"][0]["minFilter"], expected);
    }
}
