use gltfpack_testkit::{Ktx, check_ktx};

use crate::*;

#[test]
fn the_data_format_descriptor_names_the_channels() {
    let source = with_alpha(photo(64, 32), |x, _| 4 * x as u8);
    let cases = [
        (color(), ["ETC1S RGB", "UASTC RGB"], 0..3),
        (usage(Class::Color, |to| to.alpha = Alpha::Blend), ["ETC1S RGB AAA", "UASTC RGBA"], 0..4),
        (Usage::new(Class::Normal), ["ETC1S RGB", "UASTC RGB"], 0..3),
        (usage(Class::Data, |to| to.channels = [true, false, false]), ["ETC1S RRR", "UASTC RRR"], 0..1),
        (
            usage(Class::Data, |to| {
                to.channels = [false; 3];
                to.alpha = Alpha::Data;
            }),
            ["ETC1S RGB AAA", "UASTC RGBA"],
            3..4,
        ),
    ];
    for (usage, formats, channels) in cases {
        for ((codec, min_psnr), format) in [(Codec::Etc1s, 29.0), (Codec::Uastc, 35.0)].into_iter().zip(formats) {
            let file = encode(&source, &usage, codec);
            let is_srgb = usage.class == Class::Color;
            assert_eq!(check_ktx(&file), Ktx { format: format.to_owned(), is_srgb, size: [64, 32], levels: 7 });
            let measured = psnr(&source, &levels(&file)[0], channels.clone());
            assert!(measured > min_psnr, "{format}: {measured}");
        }
    }
}

#[test]
fn any_size_is_resampled_to_whole_blocks() {
    for (width, height, size) in
        [(1, 1, [4, 4]), (33, 1, [36, 4]), (30, 18, [32, 20]), (3, 70, [4, 72]), (524, 12, [524, 12])]
    {
        let source =
            paint(width, height, |x, _| if x < width.div_ceil(2) { [40, 40, 40, 255] } else { [200, 200, 200, 255] });
        for codec in [Codec::Etc1s, Codec::Uastc] {
            let file = encode(&source, &usage(Class::Color, |to| to.wrap = [Wrap::Clamp; 2]), codec);
            assert_eq!(check_ktx(&file).size, size);
            let top = &levels(&file)[0];
            let [right, bottom] = size.map(|side| side as u32 - 1);
            assert!(top[(0, 0)][0].abs_diff(40) < 8 && top[(right, bottom)][0].abs_diff(source[(width - 1, 0)][0]) < 8);
        }
    }
}

#[test]
fn unsampled_mip_levels_are_omitted() {
    let file = encode(&photo(16, 16), &usage(Class::Color, |to| to.has_mips = false), Codec::Etc1s);
    assert_eq!(check_ktx(&file).levels, 1);
}

#[test]
fn colour_under_zero_alpha_survives_every_encoder() {
    let source = with_alpha(photo(64, 64), |x, y| if x < 24 || y % 2 == 0 && x < 48 { 0 } else { 255 });
    for codec in Codec::ALL {
        for alpha in [Alpha::Unused, Alpha::Data, Alpha::Blend] {
            let decoded = picture(&encode(&source, &usage(Class::Color, |to| to.alpha = alpha), codec));
            let min_psnr = if (codec, alpha) == (Codec::Webp, Alpha::Blend) { 25.0 } else { 28.0 };
            assert!(psnr(&source, &decoded, 0..3) > min_psnr, "{codec:?} {alpha:?}");
            match alpha == Alpha::Unused || codec == Codec::Jpeg {
                true => assert!(decoded.pixels().all(|texel| texel[3] == 255), "{codec:?}"),
                false => assert!(psnr(&source, &decoded, 3..4) > 35.0, "{codec:?}"),
            }
        }
    }
}

#[test]
fn transparent_texels_of_a_webp_take_the_visible_mean_of_their_tile_or_else_their_own() {
    let transparent = |y: u32| if y % 4 < 2 { [60, 60, 60, 0] } else { [180, 180, 180, 0] };
    let source = paint(64, 16, |x, y| if x < 18 { [240, 240, 240, 255] } else { transparent(y) });
    let greys = |alpha, x| {
        let decoded = picture(&encode(&source, &usage(Class::Color, |to| to.alpha = alpha), Codec::Webp));
        [0, 2].map(|y| (u32::from(decoded[(x, y)][0]) + 15) / 30 * 30)
    };
    assert_eq!([10, 20, 40].map(|x| greys(Alpha::Blend, x)), [[240, 240], [240, 240], [120, 120]]);
    assert_eq!(greys(Alpha::Data, 40), [60, 180]);
}

#[test]
fn a_higher_level_is_larger_and_better() {
    let source = photo(96, 96);
    for codec in [Codec::Etc1s, Codec::Uastc, Codec::Webp, Codec::Jpeg] {
        let [low, high] = [1, 10].map(|level| {
            let file = convert_with(&png_file(&source), &color(), codec, |to| to.quality = Some(Quality::Level(level)));
            let file = file.file.unwrap();
            (file.len(), psnr(&source, &picture(&file), 0..3))
        });
        assert!(low.0 < high.0 && low.1 < high.1, "{codec:?}: {low:?} {high:?}");
    }
}

#[test]
fn a_psnr_target_gives_the_smallest_encoding_that_meets_it() {
    let source = photo(64, 64);
    let cases = [
        (Codec::Etc1s, &[(28.0, Codec::Etc1s), (38.0, Codec::Uastc)][..]),
        (Codec::Webp, &[(30.0, Codec::Webp), (36.0, Codec::Webp), (70.0, Codec::LosslessWebp)]),
        (Codec::Jpeg, &[(30.0, Codec::Jpeg), (42.0, Codec::Jpeg)]),
    ];
    for (codec, steps) in cases {
        let mut size = 0;
        for &(min_psnr, chosen) in steps {
            let converted =
                convert_with(&png_file(&source), &color(), codec, |to| to.quality = Some(Quality::Psnr(min_psnr)));
            let file = converted.file.unwrap();
            let measured = psnr(&source, &picture(&file), 0..3).min(EXACT_PSNR);
            assert_eq!((converted.codec, Header::read(&file).unwrap().codec), (chosen, chosen), "{min_psnr}");
            assert!(
                measured >= min_psnr.into() && (measured - converted.psnr.unwrap()).abs() < 1e-9,
                "{codec:?} {measured}"
            );
            assert!(
                chosen != codec || codec == Codec::Etc1s || measured < f64::from(min_psnr) + 1.0,
                "{codec:?} {measured}"
            );
            assert!(std::mem::replace(&mut size, file.len()) < file.len(), "{codec:?} {min_psnr}");
        }
    }
}

#[test]
fn an_unreachable_psnr_is_an_error() {
    for codec in [Codec::Etc1s, Codec::Uastc, Codec::Jpeg] {
        let mut recipe = Recipe::new(codec, [32, 32]);
        recipe.quality = Some(Quality::Psnr(70.0));
        assert_eq!(
            convert(&png_file(&photo(32, 32)), None, &color(), &Importance::default(), &recipe).err(),
            Some(Error::OutOfReach)
        );
    }
}

#[test]
fn a_ktx2_changes_its_codec_only_for_a_quality() {
    let source = encode(&photo(16, 16), &color(), Codec::Uastc);
    let codec = |quality| convert_with(&source, &color(), Codec::Etc1s, |to| to.quality = quality).codec;
    assert_eq!([None, Some(Quality::Level(8))].map(codec), [Codec::Uastc, Codec::Etc1s]);
}

#[test]
fn an_image_never_grows_in_its_own_format() {
    let source = png_file(&photo(64, 64));
    for codec in Codec::ALL {
        let small = convert_with(&source, &color(), codec, |to| to.quality = Some(Quality::Level(2))).file.unwrap();
        for quality in [None, Some(Quality::Level(10))] {
            let again = convert_with(&small, &color(), codec, |to| to.quality = quality);
            assert!(again.file.is_none_or(|file| file.len() < small.len() && quality.is_some()), "{codec:?}");
        }
    }
}

#[test]
fn a_ktx2_in_the_wrong_colour_space_is_encoded_again() {
    let srgb = encode(&photo(16, 16), &color(), Codec::Etc1s);
    assert!(!check_ktx(&convert_with(&srgb, &Usage::new(Class::Data), Codec::Etc1s, |_| {}).file.unwrap()).is_srgb);
}

#[test]
fn few_colours_become_a_lossless_webp() {
    let source = paint(64, 64, |x, y| [(x / 16 * 80) as u8, (y / 16 * 80) as u8, 90, 255]);
    assert_eq!(picture(&encode(&source, &color(), Codec::Webp)), source);
}

#[test]
fn the_thread_count_changes_no_byte() {
    let source = with_alpha(photo(200, 136), |x, y| (x ^ y) as u8);
    let blended = usage(Class::Color, |to| to.alpha = Alpha::Blend);
    for codec in Codec::ALL {
        let [one, many] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| encode(&source, &blended, codec))
        });
        assert!(one == many, "{codec:?}");
    }
}
