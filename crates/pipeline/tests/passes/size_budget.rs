use gltfpack_testkit::pictures::{embedded, photo, png_file};

use crate::support::*;

fn textured() -> Value {
    let material = json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } });
    let images = json!({ "materials": [material], "textures": [{ "source": 0 }], "images": [embedded(&png_file(&photo(128, 128)))] });
    with(single(painted(bump(24), 0)), images)
}

#[test]
fn a_budget_is_met_and_mostly_used_for_the_same_decoders() {
    for sketch in [textured(), single(bump(64))] {
        let (_, free) = run(&sketch, |_| {});
        for share in [0.5, 0.3, 0.15] {
            let budget = (free.output_size as f64 * share) as u64;
            let (output, report) = run(&sketch, |to| (to.size_budget, to.checks.verify) = (Some(budget), true));
            assert!(
                (budget * 4 / 5..=budget).contains(&(output.bytes.len() as u64)),
                "{} of {budget}",
                output.bytes.len()
            );
            assert!(!report.budget_choices.is_empty() && report.warnings().is_empty());
            assert_eq!(report.extensions_required, free.extensions_required);
        }
    }
}

#[test]
fn a_budget_that_holds_changes_nothing_and_one_that_cannot_is_an_error() {
    let (plain, _) = run(&textured(), |_| {});
    let (output, report) = run(&textured(), |to| to.size_budget = Some(plain.bytes.len() as u64));
    assert!(output.bytes == plain.bytes && report.budget_choices.is_empty());
    let error = try_pack(&glb(&textured()), &options(|to| to.size_budget = Some(200))).err().unwrap();
    assert!(error.to_string().contains("it takes at least"), "{error}");
}

#[test]
fn a_codec_that_was_asked_for_stays() {
    for (codec, format) in [(Codec::Png, "png"), (Codec::Etc1s, "etc1s")] {
        let (_, free) = run(&textured(), |to| encode_as(to, codec));
        let (_, report) = run(&textured(), |to| {
            encode_as(to, codec);
            to.size_budget = Some(free.output_size / 2);
        });
        assert_eq!(report.images[0].format, format);
    }
}

#[test]
fn a_budget_gives_up_loose_packing_first() {
    let sketch = single(bump(60));
    let loose = run(&sketch, |to| to.compression.level = Level::High).0;
    let budget = Some(loose.bytes.len() as u64 - 1);
    let (tight, report) = run(&sketch, |to| (to.compression.level, to.size_budget) = (Level::High, budget));
    assert!(tight.bytes.len() < loose.bytes.len());
    assert!(report.budget_choices.is_empty());
}
