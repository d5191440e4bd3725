//! Data that is derived from the final triangles: strips, extra index lists and opacity micromaps.

use gltfpack_core::micromap::{Micromaps, State};
use gltfpack_document::Folder;
use gltfpack_pipeline::OpacityFormat;

use crate::meshlet_spec::canonical;
use crate::support::*;

fn read_indices(model: &Model, accessor: &Value) -> Vec<u32> {
    model.values(accessor).iter().map(|index| index[0] as u32).collect()
}

/// Returns a primitive's triangles as `GPRS_extra_indices` counts them, without the degenerate ones of a strip.
fn triangles(model: &Model, primitive: &Value) -> Vec<[u32; 3]> {
    let indices = read_indices(model, &primitive["indices"]);
    if primitive["mode"] != 5 {
        return indices.as_chunks().0.to_vec();
    }
    let unrolled =
        indices.array_windows().enumerate().map(|(i, &[a, b, c])| if i % 2 == 0 { [a, b, c] } else { [a, c, b] });
    unrolled.filter(|[a, b, c]| a != b && b != c && c != a).collect()
}

fn all_lists(options: &mut Options) {
    let lists = &mut options.extra_indices;
    lists.shadow = true;
    lists.adjacency = true;
    lists.tessellation = true;
    lists.provoking = true;
}

/// Returns a torus with a UV seam in each direction.
fn torus(material: Value) -> Value {
    let torus = surface(16, |uv| {
        let [u, v] = uv.to_array().map(|turn| turn.fract() * std::f32::consts::TAU);
        glam::Vec3::new((2.0 + v.cos()) * u.cos(), (2.0 + v.cos()) * u.sin(), v.sin())
    });
    with_materials(single(painted(torus, 0)), &[with(textured(json!({})), material)])
}

#[test]
fn strips_draw_the_same_triangles_with_fewer_indices() {
    for level in [Level::Off, Level::Basic, Level::High] {
        let change = |options: &mut Options| {
            options.mesh.strips = true;
            options.compression.level = level;
        };
        let (model, report) = run(&torus(json!({})), change);
        let primitive = model.primitives()[0];
        assert_eq!((&primitive["mode"], report.output.triangles), (&json!(5), 512));
        assert!(read_indices(&model, &primitive["indices"]).len() < 2 * 512);

        let (list, _) = run(&torus(json!({})), |options| options.compression.level = level);
        assert_eq!(canonical(triangles(&model, primitive)), canonical(triangles(&list, list.primitives()[0])));
    }
}

#[test]
fn a_blended_strip_keeps_its_order() {
    let [strip, list] = [true, false]
        .map(|strips| run(&torus(json!({ "alphaMode": "BLEND" })), |options| options.mesh.strips = strips).0);
    let [strip, list] = [strip, list].map(|model| {
        Vec::from_iter(triangles(&model, model.primitives()[0]).into_iter().map(|one| canonical(vec![one])))
    });
    assert_eq!(strip, list);
}

#[test]
fn extra_indices_are_read_back_from_a_compressed_file() {
    for strips in [false, true] {
        let (model, _) = run(&torus(json!({})), |options| {
            all_lists(options);
            options.mesh.strips = strips;
            options.compression.level = Level::High;
        });
        assert!(
            model.uses("GPRS_extra_indices")
                && !list(&model["extensionsRequired"]).contains(&json!("GPRS_extra_indices"))
        );
        let primitive = model.primitives()[0];
        let [shadow, adjacency, patches, provoking, reorder] =
            ["shadow", "adjacency", "tessellation", "provoking", "reorder"]
                .map(|name| read_indices(&model, &primitive["extensions"]["GPRS_extra_indices"][name]));
        let drawn = triangles(&model, primitive);
        let positions = model.values(&primitive["attributes"]["POSITION"]);
        let point =
            |vertex: u32| positions.iter().position(|other| *other == positions[vertex as usize]).unwrap() as u32;
        let points = |triangle: [u32; 3]| canonical(vec![triangle.map(point)]);
        let surface = canonical(drawn.iter().map(|triangle| triangle.map(point)));

        assert_eq!([shadow.len(), adjacency.len() / 2, patches.len() / 4, provoking.len()], [drawn.len() * 3; 4]);
        assert_eq!(std::collections::HashSet::<&u32>::from_iter(&shadow).len(), 16 * 16);
        for (i, &triangle) in drawn.iter().enumerate() {
            let adjacent = &adjacency[i * 6..];
            let patch = &patches[i * 12..];
            let numbered = &provoking[i * 3..];
            assert_eq!(points([0, 1, 2].map(|corner| shadow[i * 3 + corner])), points(triangle));
            assert_eq!(numbered[0] as usize, i);
            let copies = [
                [0, 1, 2].map(|corner| reorder[numbered[corner] as usize]),
                [adjacent[0], adjacent[2], adjacent[4]],
                [patch[0], patch[1], patch[2]],
            ];
            assert!(copies.iter().all(|&copy| canonical(vec![copy]) == canonical(vec![triangle])));
            assert!(surface.contains(&points([adjacent[2], adjacent[0], adjacent[1]])[0]));
            assert_eq!([3, 4, 9].map(|slot| point(patch[slot])), [0, 1, 0].map(|slot| point(patch[slot])));
        }
    }
}

#[test]
fn the_shadow_of_a_masked_material_keeps_its_uv_seams() {
    let (model, _) = run(&torus(json!({ "alphaMode": "MASK" })), |options| options.extra_indices.shadow = true);
    let lists = &model.primitives()[0]["extensions"]["GPRS_extra_indices"];
    assert_eq!(lists.as_object().unwrap().len(), 1);
    assert_eq!(std::collections::HashSet::<u32>::from_iter(read_indices(&model, &lists["shadow"])).len(), 17 * 17);
}

/// Returns two meshes that share an alpha-masked texture with mirrored wrapping, a texture transform and an alpha
/// factor.
fn leaves(material: Value, primitive: Value) -> Value {
    let alpha = |x: u32, y: u32| (300.0 - 12.0 * (x as f32 - 24.0).hypot(y as f32 - 30.0)) as u8;
    let image = image_of(&pictures::with_alpha(pictures::photo(64, 64), alpha));
    let transformed = json!({ "extensions": { "KHR_texture_transform": { "offset": [0.3, 0], "scale": [1.5, 1], "rotation": 0.2 } } });
    let masked = json!({ "alphaMode": "MASK", "alphaCutoff": 0.4, "pbrMetallicRoughness": { "baseColorFactor": [1, 1, 1, 0.8] } });
    json!({
        "nodes": [{ "mesh": 0, "name": "a" }, { "mesh": 1, "name": "b" }],
        "meshes": ([bump(3), square()].map(|shape| mesh(with(painted(shape, 0), primitive.clone())))),
        "materials": [with(with(textured(transformed), masked), material)],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "wrapS": 33648, "wrapT": 33071 }],
        "images": [image],
    })
}

fn with_maps(options: &mut Options) {
    options.opacity_maps = Some(Default::default());
    options.keep.named_nodes = true;
}

fn maps_of(model: &Model, primitive: &Value) -> Micromaps {
    let view = |name: &str| model.view(&primitive["extensions"]["GPRS_opacity_maps"][name]);
    Micromaps {
        data: view("data").to_vec(),
        maps: bytemuck::pod_collect_to_vec(view("maps")),
        indices: bytemuck::pod_collect_to_vec(view("indices")),
    }
}

#[test]
fn opacity_maps_agree_with_the_files_own_uvs_and_texels() {
    for codec in [None, Some(Codec::Etc1s)] {
        let (model, _) = run(&leaves(json!({}), json!({})), |options| {
            with_maps(options);
            options.compression.level = Level::High;
            options.mesh.strips = true;
            options.textures.color.codec = codec;
        });
        let info = base_color(&model["materials"][0]);
        let picture = pictures::picture(file_of(&model, info).0);
        let transform = &info["extensions"]["KHR_texture_transform"];
        let pair = |key: &str| glam::DVec2::from([0, 1].map(|axis| transform[key][axis].as_f64().unwrap()));
        let alpha = |uv: glam::DVec2| {
            let sample_point = (glam::DVec2::from_angle(-transform["rotation"].as_f64().unwrap())
                .rotate(uv * pair("scale"))
                + pair("offset"))
                * 64.0
                - 0.5;
            let contribution = |step: [f64; 2]| {
                let texel = sample_point.floor() + glam::DVec2::from(step);
                let x = 63.5 - (texel.x.rem_euclid(128.0) - 63.5).abs();
                let y = texel.y.clamp(0.0, 63.0);
                f64::from(picture.get_pixel(x as u32, y as u32)[3])
                    * (1.0 - (texel - sample_point).abs()).element_product()
            };
            [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(contribution).iter().sum::<f64>() / 255.0 * 0.8
        };
        let mut seen = [0; 4];
        for primitive in model.primitives() {
            let maps = maps_of(&model, primitive);
            let uvs = model.values(&primitive["attributes"]["TEXCOORD_0"]);
            assert!(primitive["mode"].is_null() && maps.indices.len() == triangles(&model, primitive).len());
            for (number, triangle) in triangles(&model, primitive).into_iter().enumerate() {
                let [a, b, c] = triangle.map(|vertex| glam::DVec2::from_slice(&uvs[vertex as usize]));
                for [u, v] in (0..1600)
                    .map(|i| [i % 40, i / 40].map(|step| (f64::from(step) + 0.37) / 40.0))
                    .filter(|[u, v]| u + v < 1.0)
                {
                    let state = maps.state(number, [u as f32, v as f32]);
                    assert_ne!(
                        state,
                        if alpha(a + (b - a) * u + (c - a) * v) >= 0.4 { State::Transparent } else { State::Opaque }
                    );
                    seen[state as usize] += 1;
                }
            }
        }
        assert!(seen.iter().all(|&count| count > 0) && seen[0] + seen[1] > 3 * (seen[2] + seen[3]), "{seen:?}");
        let [first, second] = [0, 1].map(|i| &model.primitives()[i]["extensions"]["GPRS_opacity_maps"]);
        assert_eq!((&first["data"], &first["maps"]), (&second["data"], &second["maps"]));
    }
}

#[test]
fn the_options_of_opacity_maps_reach_the_file() {
    let (model, _) = run(&leaves(json!({}), json!({})), |options| {
        let maps = options.opacity_maps.insert(Default::default());
        maps.format = OpacityFormat::TwoState;
        maps.max_level = 3;
        maps.edge = 0.0;
    });
    let maps = maps_of(&model, model.primitives()[0]).maps;
    assert!(maps.iter().all(|map| map.format == 1) && maps.iter().map(|map| map.level).max() == Some(3));
    let too_fine = options(|options| options.opacity_maps.insert(Default::default()).max_level = 13);
    assert!(try_pack(&glb(&leaves(json!({}), json!({}))), &too_fine).is_err());
}

#[test]
fn no_map_is_made_where_alpha_depends_on_more_than_the_texture() {
    let fading =
        json!({ "attributes": { "COLOR_0": floats(&[0.2, 1.0, 1.0, 1.0].map(|alpha| [1.0, 1.0, 1.0, alpha])) } });
    let mut tinted = leaves(json!({}), json!({}));
    tinted["meshes"] = json!([0, 1].map(|_| mesh(with(painted(square(), 0), fading.clone()))));
    for (gltf, code) in
        [(tinted, "opacity-maps-skipped"), (leaves(json!({ "alphaMode": "BLEND" }), json!({})), "opacity-maps-idle")]
    {
        let (model, report) = run(&gltf, with_maps);
        assert!(!model.uses("GPRS_opacity_maps") && codes(report.notes()).contains(&code));
    }
}

#[test]
fn the_reader_loads_both_extensions() {
    let (model, _) = run(&leaves(json!({}), json!({})), |options| {
        with_maps(options);
        all_lists(options);
    });
    let input =
        gltfpack_document::read(model.bytes.clone().into(), &Folder::beside("".as_ref()), &Default::default()).unwrap();
    for (read, json) in input.document.primitives().zip(model.primitives()) {
        assert_eq!(read.geometry.opacity_maps.as_ref().unwrap().to_micromaps(), maps_of(&model, json));
        let [provoking, _] = read.geometry.extra_indices.as_ref().unwrap().provoking.as_ref().unwrap();
        assert_eq!(provoking.indices(), read_indices(&model, &json["extensions"]["GPRS_extra_indices"]["provoking"]));
    }
}

#[test]
fn a_second_run_keeps_both_extensions_unless_it_is_told_to_drop_them() {
    let (first, _) = run(&leaves(json!({}), json!({})), |options| {
        with_maps(options);
        let maps = options.opacity_maps.as_mut().unwrap();
        maps.format = gltfpack_pipeline::OpacityFormat::TwoState;
        maps.max_level = 3;
        maps.edge = 1.5;
        options.extra_indices.adjacency = true;
    });
    let again = |bytes: &[u8], change: fn(&mut Options)| try_pack(bytes, &options(change)).unwrap().0;
    let maps = |model: &Model| maps_of(model, model.primitives()[0]);
    let lossless = again(&first.bytes, |options| options.keep.data = true);
    assert_eq!(maps(&lossless), maps(&first));
    assert_eq!(triangles(&lossless, lossless.primitives()[0]), triangles(&first, first.primitives()[0]));

    for model in [lossless, again(&first.bytes, |_| {}), again(&without_key(&first.bytes, "extras"), |_| {})] {
        let lists = model.primitives()[0]["extensions"]["GPRS_extra_indices"].as_object().unwrap();
        assert_eq!(Vec::from_iter(lists.keys()), ["adjacency"]);
        assert!(maps(&model).maps.iter().all(|map| map.format == 1 && map.level <= 3));
    }
    let rebuilt = again(&first.bytes, |_| {});
    let settings = &rebuilt.primitives()[0]["extensions"]["GPRS_opacity_maps"]["extras"];
    assert_eq!(settings, &json!({ "states": 2, "maxLevel": 3, "edge": 1.5 }));
    assert!(!again(&first.bytes, |options| options.drop_derived = true).json.to_string().contains("GPRS"));
}

#[test]
fn a_broken_extension_is_dropped_and_the_primitive_is_kept() {
    let defects =
        json!({ "extensions": { "GPRS_extra_indices": { "adjacency": 0 }, "GPRS_opacity_maps": { "indices": 0 } } });
    let (model, report) = run(&single(with(square(), defects)), |_| {});
    assert_eq!(triangles(&model, model.primitives()[0]).len(), 2);
    assert_eq!(codes(report.warnings()), ["extra-indices-broken", "opacity-maps-broken"]);
}

#[test]
fn opacity_maps_of_a_flipped_texture_are_refused() {
    let flipping = options(|options| {
        options.opacity_maps = Some(Default::default());
        options.textures.color.flip = true;
    });
    assert!(try_pack(&glb(&leaves(json!({}), json!({}))), &flipping).err().unwrap().to_string().contains("-tfy"));
}
