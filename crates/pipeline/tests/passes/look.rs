//! The search for the smallest output with a given look.

use gltfpack_pipeline::{Origin, Preset, Quality, compare};
use gltfpack_testkit::pictures::{paint, photo};

use crate::support::*;

const SCREEN: u32 = 256;

fn colored(texture: usize) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": texture }, "metallicFactor": 0 } })
}

/// Returns a photograph whose bytes differ from those of the other seeds.
fn photograph(side: u32, seed: u8) -> Value {
    let mut picture = photo(side, side);
    picture.get_pixel_mut(0, 0)[0] = seed;
    image_of(&picture)
}

/// Returns a scene with a material and a photograph of 128 texels for each primitive.
fn scene(primitives: &[Value]) -> Value {
    let indices = || 0..primitives.len();
    json!({
        "nodes": Vec::from_iter(indices().map(|i| json!({ "mesh": i }))),
        "meshes": Vec::from_iter(indices().map(|i| mesh(painted(primitives[i].clone(), i)))),
        "materials": Vec::from_iter(indices().map(colored)),
        "textures": Vec::from_iter(indices().map(|i| json!({ "source": i }))),
        "images": Vec::from_iter(indices().map(|i| photograph(128, i as u8))),
    })
}

fn look(psnr: f32, screen_size: Option<u32>) -> impl Fn(&mut Options) {
    move |options| {
        options.look.target_psnr = Some(psnr);
        options.look.screen_size = screen_size;
    }
}

/// Measures the written file against the source's, so that nothing of the search's own state counts.
fn measured_psnr(input: &Value, output: &Model) -> f64 {
    let origin = |bytes| Origin::Memory { bytes, name: "model", resolver: None };
    let options = options(|options| options.look.screen_size = Some(SCREEN));
    compare(origin(glb(input)), origin(output.bytes.clone()), &options).unwrap().look.unwrap().psnr
}

#[test]
fn a_target_is_held_closely_and_a_higher_one_takes_more_bytes() {
    let input = scene(&[bump(24)]);
    let sizes = [32.0, 40.0].map(|target| {
        let (output, report) = run(&input, |options| {
            look(target, Some(SCREEN))(options);
            options.checks.verify = true;
        });
        let psnr = measured_psnr(&input, &output);
        assert!((-0.2..2.0).contains(&(psnr - f64::from(target))), "{psnr} for {target}");
        assert!((psnr - report.look.as_ref().unwrap().psnr).abs() < 0.3 && report.warnings().is_empty());
        output.bytes.len()
    });
    assert!(sizes[0] < sizes[1] && sizes[1] < run(&input, |_| {}).0.bytes.len() / 2, "{sizes:?}");
}

#[test]
fn a_small_screen_drops_texels_and_triangles_that_close_range_keeps() {
    let input = scene(&[bump(48)]);
    let [far, close] = [Some(32), None].map(|size| run(&input, look(40.0, size)).1);
    assert!(far.images[0].width <= 32 && close.images[0].width == 128, "{:?} {:?}", far.images, close.images);
    assert!(far.output.triangles < close.output.triangles / 2);
}

#[test]
fn bytes_go_to_the_image_that_shows() {
    // The second photograph is multiplied by a dark factor.
    let mut input = scene(&[ball([0.0; 3], 1.0), ball([2.0, 0.0, 0.0], 1.0)]);
    input["materials"][1]["pbrMetallicRoughness"]["baseColorFactor"] = json!([0.01, 0.01, 0.01, 1]);
    let images = run(&input, look(40.0, Some(SCREEN))).1.images;
    assert!(images[0].bytes > 3 * images[1].bytes, "{images:?}");
}

#[test]
fn the_inside_of_a_room_is_not_given_up() {
    let mut input = scene(&[ball([0.0; 3], 0.8), ball([0.0; 3], 1.0)]);
    input["materials"][1] = json!({ "doubleSided": true });
    let images = run(&input, look(42.0, Some(SCREEN))).1.images;
    assert!(images[0].width >= 64 && images[0].psnr > 28.0, "{images:?}");
}

#[test]
fn an_image_of_a_variant_is_kept_as_well_as_that_of_the_default() {
    let mut input = scene(&[bump(8), bump(8)]);
    input["nodes"] = json!([{ "mesh": 0 }]);
    input["extensionsUsed"] = json!(["KHR_materials_variants"]);
    input["extensions"] = json!({ "KHR_materials_variants": { "variants": [{ "name": "other" }] } });
    input["meshes"][0]["primitives"][0]["extensions"] =
        json!({ "KHR_materials_variants": { "mappings": [{ "material": 1, "variants": [0] }] } });
    let images = run(&input, look(40.0, Some(SCREEN))).1.images;
    assert!(images[0].bytes.abs_diff(images[1].bytes) < images[0].bytes / 2, "{images:?}");
}

#[test]
fn an_image_that_the_brdf_does_not_model_is_not_given_up() {
    let mut input = scene(&[bump(8)]);
    input["extensionsUsed"] = json!(["KHR_materials_iridescence"]);
    let iridescence = json!({ "iridescenceFactor": 1, "iridescenceThicknessTexture": { "index": 0 } });
    input["materials"][0] = json!({ "extensions": { "KHR_materials_iridescence": iridescence } });
    let images = run(&input, look(40.0, None)).1.images;
    assert!(images[0].width == 128 && images[0].psnr > 34.0, "{images:?}");
}

#[test]
fn flags_and_rules_win() {
    let input = scene(&[bump(24), ball([2.0, 0.0, 0.0], 0.5)]);
    let mut input = with(input, json!({ "nodes": [{ "mesh": 0, "name": "hill" }, { "mesh": 1, "name": "ball" }] }));
    input["images"][1]["name"] = "logo".into();
    let (output, report) = run(&input, |options| {
        look(28.0, Some(SCREEN))(options);
        encode_as(options, Codec::Jpeg);
        options.textures.rules.push("logo=keep".parse().unwrap());
        options.mesh.rules.push("*=keep".parse().unwrap());
        options.quantization.normal_bits = Some(16);
    });
    assert_eq!(Vec::from_iter(report.images.iter().map(|image| &*image.format)), ["jpeg", "png"]);
    assert_eq!(report.output.triangles, report.input.triangles);
    let normals = &output["meshes"][0]["primitives"][0]["attributes"]["NORMAL"];
    assert_eq!(output.follow("accessors", normals)["componentType"], 5122);
}

#[test]
fn only_an_open_choice_of_format_brings_in_webp() {
    let changes: [fn(&mut Options); 3] = [
        |options| options.textures.fallback = true,
        |options| options.textures.unpack = true,
        |options| options.textures.normal.codec = Some(Codec::Jpeg),
    ];
    for change in changes {
        let (_, report) = run(&scene(&[square()]), |options| {
            look(34.0, Some(SCREEN))(options);
            change(options);
        });
        assert_eq!(report.images[0].format, "jpeg");
    }
}

#[test]
fn a_target_out_of_reach_gives_the_best_that_the_flags_allow_and_says_so() {
    let (_, report) = run(&scene(&[square()]), |options| {
        look(60.0, None)(options);
        encode_as(options, Codec::Etc1s);
        each_class(options, |class| class.quality = Some(Quality::Level(5)));
    });
    assert_eq!((codes(report.warnings()), report.images[0].width), (vec!["target-unreached"], 128));
}

#[test]
fn a_palette_keeps_every_texel() {
    let palette = paint(4, 4, |x, y| [x as u8 * 80, y as u8 * 80, 0, 255]);
    let input = with(gallery(&[colored(0)], &[image_of(&palette)]), json!({ "samplers": [{ "magFilter": 9728 }] }));
    let input = with(input, json!({ "textures": [{ "source": 0, "sampler": 0 }] }));
    let (output, _) = run(&input, look(20.0, Some(16)));
    assert!(pictures::picture(file_of(&output, base_color(&output["materials"][0])).0) == palette);
}

#[test]
fn a_flipped_image_is_measured_as_its_engine_shows_it() {
    let input = scene(&[square()]);
    let [upright, flipped] = [false, true].map(|flip| {
        run(&input, |options| {
            look(36.0, Some(SCREEN))(options);
            each_class(options, |class| class.flip = flip);
        })
        .1
    });
    assert!(flipped.warnings().is_empty() && flipped.output_size < upright.output_size * 5 / 4);
}

#[test]
fn the_web_preset_is_never_larger_than_no_search() {
    let tiny_jpeg =
        gltfpack_texture::encode_jpeg(&gltfpack_texture::decode(&pictures::png_file(&photo(64, 64))).unwrap(), 20);
    let textured = with(scene(&[bump(8)]), json!({ "images": [pictures::embedded(&tiny_jpeg.unwrap())] }));
    for input in [textured, single(square()), json!({ "nodes": [{}] })] {
        let mut options = Options::preset(Preset::Web);
        let (searched, _) = try_pack(&glb(&input), &options).unwrap();
        options.look = Default::default();
        assert!(searched.bytes.len() <= try_pack(&glb(&input), &options).unwrap().0.bytes.len());
    }
}

#[test]
fn the_bytes_are_the_same_for_any_threads_and_memory() {
    let input = glb(&scene(&[bump(16), ball([2.0, 0.0, 0.0], 0.5)]));
    let [one, many] = [(1, Some(1 << 20)), (5, None)].map(|(threads, memory_limit)| {
        let mut resources = Resources::default();
        resources.memory_limit = memory_limit;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| try_pack_with(resources, &input, &options(look(36.0, Some(SCREEN)))).unwrap().0.bytes)
    });
    assert!(one == many);
}

#[test]
fn a_node_that_grows_keeps_its_texture() {
    let mut input = scene(&[ball([0.0; 3], 1.0), ball([3.0, 0.0, 0.0], 1.0)]);
    input["materials"][1] = json!({});
    input["nodes"][0]["scale"] = json!([0.01, 0.01, 0.01]);
    input["animations"] = json!([clip(&[(0, "scale", &[0.0, 1.0], floats(&[[0.01; 3], [1.0; 3]]))])]);
    for screen_size in [None, Some(SCREEN)] {
        let images = run(&input, look(40.0, screen_size)).1.images;
        assert!(images[0].width >= 64 && images[0].psnr > 28.0, "{images:?}");
    }
}

#[test]
fn a_flat_mesh_keeps_the_precision_of_its_morph_target() {
    let deltas = floats(&[[0.0, 0.0, 0.123], [0.0, 0.0, 0.456], [0.0, 0.0, 0.789]]);
    let positions = floats(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let input = single(json!({ "attributes": { "POSITION": positions }, "targets": [{ "POSITION": deltas }] }));
    let step = run(&input, look(40.0, Some(SCREEN))).1.look.unwrap().position_step.unwrap();
    assert!(step < 1.0 / f64::from(SCREEN), "{step}");
}
