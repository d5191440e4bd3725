//! Meeting a budget for the size of the output, or for the GPU memory of its textures.

use gltfpack_testkit::pictures::{embedded, photo, png_file};

use crate::support::*;

fn textured() -> Value {
    let material = json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } });
    let images = json!({ "materials": [material], "textures": [{ "source": 0 }], "images": [embedded(&png_file(&photo(128, 128)))] });
    with(single(painted(bump(24), 0)), images)
}

#[test]
fn a_budget_is_met_and_mostly_used_and_a_larger_one_looks_better() {
    for input in [textured(), single(bump(64))] {
        let (_, unconstrained) = run(&input, |_| {});
        let psnrs = [0.3, 0.15].map(|ratio| {
            let budget = (unconstrained.output_size as f64 * ratio) as u64;
            let (output, report) = run(&input, |options| {
                options.size_budget = Some(budget);
                options.checks.verify = true;
            });
            let size = output.bytes.len() as u64;
            assert!((budget * 4 / 5..=budget).contains(&size), "{size} of {budget}");
            assert!(!report.budget_choices.is_empty() && report.warnings().is_empty());
            report.look.unwrap().psnr
        });
        assert!(psnrs[0] > psnrs[1], "{psnrs:?}");
    }
}

#[test]
fn a_budget_wins_over_a_target_and_as_a_last_resort_over_a_fixed_quality() {
    let input = single(bump(64));
    let budget = run(&input, |_| {}).1.output_size / 8;
    let (_, report) = run(&input, |options| {
        options.size_budget = Some(budget);
        options.look.target_psnr = Some(65.0);
    });
    assert!(report.output_size <= budget && codes(report.warnings()) == ["target-unreached"]);
    let (_, report) = run(&input, |options| {
        options.size_budget = Some(budget);
        options.simplify.target = Some(gltfpack_pipeline::Target::Ratio(0.9));
    });
    assert!(report.output_size <= budget && codes(report.notes()).contains(&"budget-overrides"));
}

#[test]
fn ktx2_comes_in_only_when_gpu_memory_is_short() {
    let [ample, short] = [100_000, 30_000].map(|budget| {
        let (_, report) = run(&textured(), |options| options.look.gpu_memory_budget = Some(budget));
        assert!(report.gpu_memory.unwrap().images <= budget);
        report.images[0].clone()
    });
    assert!(!["etc1s", "uastc"].contains(&&*ample.format), "{ample:?}");
    assert!(["etc1s", "uastc"].contains(&&*short.format) && short.width == 128, "{short:?}");
    let error =
        try_pack(&glb(&textured()), &options(|options| options.look.gpu_memory_budget = Some(10))).err().unwrap();
    assert!(error.to_string().contains("the textures take at least"), "{error}");
}

#[test]
fn a_budget_already_met_changes_nothing_and_an_impossible_one_is_an_error() {
    let (plain, _) = run(&textured(), |_| {});
    let (output, report) = run(&textured(), |options| options.size_budget = Some(plain.bytes.len() as u64));
    assert!(output.bytes == plain.bytes && report.budget_choices.is_empty());
    let error = try_pack(&glb(&textured()), &options(|options| options.size_budget = Some(200))).err().unwrap();
    assert!(error.to_string().contains("it takes at least"), "{error}");
}

#[test]
fn a_requested_codec_is_kept() {
    for (codec, format) in [(Codec::Png, "png"), (Codec::Etc1s, "etc1s")] {
        let (_, unconstrained) = run(&textured(), |options| encode_as(options, codec));
        let (_, report) = run(&textured(), |options| {
            encode_as(options, codec);
            options.size_budget = Some(unconstrained.output_size / 2);
        });
        assert_eq!(report.images[0].format, format);
    }
}

#[test]
fn a_budget_gives_up_loose_packing_first() {
    let input = single(bump(60));
    let loose = run(&input, |options| options.compression.level = Level::High).0;
    let budget = Some(loose.bytes.len() as u64 - 1);
    let (tight, report) = run(&input, |options| {
        options.compression.level = Level::High;
        options.size_budget = budget;
    });
    assert!(tight.bytes.len() < loose.bytes.len());
    assert!(report.budget_choices.is_empty());
}

#[test]
fn a_gpu_memory_budget_wins_over_a_target_that_it_rules_out() {
    for codec in [None, Some(Codec::Jpeg)] {
        let (_, report) = run(&textured(), |options| {
            each_class(options, |class| class.codec = codec);
            options.look.gpu_memory_budget = Some(2000);
        });
        assert!(report.gpu_memory.unwrap().images <= 2000 && codes(report.warnings()) == ["target-unreached"]);
    }
}

#[test]
fn a_budget_is_met_where_the_geometry_is_exact() {
    let positions = floats(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let attributes = json!({ "POSITION": positions, "TEXCOORD_0": floats(&[[0.0; 2], [1.0, 0.0], [0.0, 1.0]]) });
    let mut input = textured();
    input["meshes"][0] = mesh(json!({ "attributes": attributes, "material": 0 }));
    let budget = run(&input, |_| {}).1.output_size / 2;
    assert!(run(&input, |options| options.size_budget = Some(budget)).1.output_size <= budget);
}
