use fastrand::Rng;

use crate::*;

const KTX2: [Codec; 2] = [Codec::Etc1s, Codec::Uastc];

fn blended() -> Usage {
    usage(Class::Color, |to| to.alpha = Alpha::Blend)
}

fn encode_with(encoder: BasisEncoder, source: &Picture, codec: Codec, level: u8) -> Vec<u8> {
    let change = |to: &mut Recipe| {
        to.basis_encoder = encoder;
        to.quality = Some(Quality::Level(level));
    };
    convert_with(&png_file(source), &blended(), codec, change).file.unwrap()
}

/// Returns a picture in which each channel is flat, a gradient, stripes or noise. Some pictures are grey, and half have
/// alpha.
fn random_picture(random: &mut Rng) -> Picture {
    let [width, height] = [(); 2].map(|()| 4 * if random.bool() { random.u32(1..4) } else { random.u32(1..24) });
    let is_grey = random.u8(..4) == 0;
    let is_opaque = random.bool();
    let channels = [(); 4].map(|()| (random.u8(..4), random.u8(..), random.u32(..12), random.u32(..12)));
    Picture::from_fn(width, height, |x, y| {
        let [red, green, blue, alpha] = channels.map(|(kind, start, slope_x, slope_y)| match kind {
            0 => start,
            1 => (u32::from(start) / 2 + (x * slope_x + y * slope_y) / 4).min(255) as u8,
            2 => [0, start, 255][(x * slope_x + y * slope_y) as usize / 16 % 3],
            _ => start ^ random.u8(..) >> (slope_x % 8),
        });
        let [green, blue] = if is_grey { [red; 2] } else { [green, blue] };
        [red, green, blue, if is_opaque { u8::MAX } else { alpha }].into()
    })
}

fn random_cases(count: u64) -> impl Iterator<Item = (u64, Picture, BasisEncoder, Codec, u8)> {
    (0..count).map(|seed| {
        let random = &mut Rng::with_seed(seed);
        let encoder = if random.u8(..4) == 0 { BasisEncoder::Thorough } else { BasisEncoder::Native };
        (seed, random_picture(random), encoder, KTX2[seed as usize % 2], random.u8(1..=10))
    })
}

#[test]
fn both_transcoders_agree_on_random_pictures_which_beat_their_block_means() {
    for (seed, source, encoder, codec, level) in random_cases(400) {
        let file = encode_with(encoder, &source, codec, level);
        let has_alpha = source.pixels().any(|texel| texel[3] < u8::MAX);
        let decoded = levels(&file);
        assert_eq!(
            gltfpack_testkit::check_ktx(&file).size,
            [source.width(), source.height()].map(|side| side as usize)
        );
        assert!(decoded.iter().map(Picture::as_raw).eq(&transcoder::levels(&file, has_alpha)), "{seed}");
        assert!(has_alpha || decoded.iter().flat_map(Picture::pixels).all(|texel| texel[3] == u8::MAX), "{seed}");

        let means = paint(source.width(), source.height(), |x, y| {
            let block = |i: usize| {
                (0..16)
                    .map(|texel| source[(x / 4 * 4 + texel % 4, y / 4 * 4 + texel / 4)][i])
                    .map(u32::from)
                    .sum::<u32>()
            };
            std::array::from_fn(|i| (block(i) / 16) as u8)
        });
        // The lowest quality levels lose more than quantizing a base colour to five bits does.
        let measured = psnr(&source, &decoded[0], 0..4);
        let min_psnr = psnr(&source, &means, 0..4).min(30.0) - 0.5;
        assert!(measured > min_psnr, "{seed}: {measured} {min_psnr}");
    }
}

#[test]
fn the_instruction_set_changes_no_byte() {
    for (seed, source, encoder, codec, level) in random_cases(60) {
        let files = with_each_instruction_set(|| encode_with(encoder, &source, codec, level));
        assert!(files.iter().all(|file| *file == files[0]), "{seed}");
    }
}

/// Returns pictures of waves, of a gradient, and of discs with hard edges.
fn pictures() -> [Picture; 3] {
    let disc = |x: u32, y: u32| (x % 23).abs_diff(11).pow(2) + (y % 19).abs_diff(9).pow(2) < 60;
    [
        with_alpha(photo(96, 96), |x, y| (x * y / 36) as u8),
        paint(96, 96, |x, y| [(2 * x) as u8, (x + y) as u8, 255 - y as u8, 255]),
        paint(96, 96, |x, y| if disc(x, y) { [250, (2 * y) as u8, 0, 255] } else { [20, 90, (2 * x) as u8, x as u8] }),
    ]
}

#[test]
fn native_matches_the_reference_in_every_gpu_format_at_a_similar_size() {
    for codec in KTX2 {
        let mut sizes = [0; 2];
        let mut gains = [0.0; 5];
        for source in pictures() {
            let files =
                [BasisEncoder::Native, BasisEncoder::Reference].map(|encoder| encode_with(encoder, &source, codec, 8));
            let [native, reference] = files.each_ref().map(|file| as_sampled(file));
            for (i, (name, has_alpha)) in GPU_FORMATS.into_iter().enumerate() {
                let channels = 0..3 + usize::from(has_alpha);
                let gain = psnr(&source, &native[i], channels.clone()) - psnr(&source, &reference[i], channels);
                assert!(gain > -1.5, "{codec:?} {name} {gain}");
                gains[i] += gain / 3.0;
            }
            sizes = [sizes[0] + files[0].len(), sizes[1] + files[1].len()];
        }
        assert!(
            sizes[0] <= sizes[1] * 21 / 20 && gains.iter().all(|&gain| gain > -0.3),
            "{codec:?} {sizes:?} {gains:?}"
        );
    }
}

#[test]
fn a_thorough_search_gives_less_error_or_fewer_bytes() {
    let [source, ..] = pictures();
    for codec in KTX2 {
        let [usual, thorough] = [BasisEncoder::Native, BasisEncoder::Thorough].map(|encoder| {
            let file = encode_with(encoder, &source, codec, 8);
            // On both rate-distortion curves, a tenth of the bytes is worth about half a decibel.
            psnr(&source, &picture(&file), 0..4) - 5.0 * (file.len() as f64).ln()
        });
        assert!(thorough > usual, "{codec:?} {usual} {thorough}");
    }
}

#[test]
fn a_flat_block_of_uastc_is_exact_and_close_in_etc1() {
    let source =
        paint(64, 64, |x, y| [(x / 4 * 17) as u8, (y / 4 * 17) as u8, (x / 4 * (y / 4)) as u8, 255 - (x / 4) as u8]);
    let file = encode_with(BasisEncoder::Native, &source, Codec::Uastc, 10);
    assert_eq!(picture(&file), source);
    assert!(psnr(&source, &as_sampled(&file)[3], 0..3) > 42.0);
}

#[test]
fn fully_opaque_and_fully_transparent_blocks_remain_so() {
    let alpha = |x: u32, y: u32| [0, 1 + (x % 3 + y % 2) as u8, 255, 252 + (x % 3) as u8][(x / 4 + y / 4) as usize % 4];
    let source = with_alpha(photo(128, 64), alpha);
    for (codec, level) in KTX2.into_iter().flat_map(|codec| [(codec, 1), (codec, 8)]) {
        let decoded = picture(&encode_with(BasisEncoder::Native, &source, codec, level));
        let is_kept =
            |(source, decoded): (&[u8; 4], &[u8; 4])| !matches!(source[3], 0 | 255) || source[3] == decoded[3];
        assert!(source.as_chunks().0.iter().zip(decoded.as_chunks().0).all(is_kept), "{codec:?} {level}");
    }
}

#[test]
fn one_solid_alpha_block_among_nearly_solid_ones_remains_solid() {
    for (solid_alpha, near) in [(0, 5), (255, 251)] {
        let source =
            with_alpha(
                photo(256, 256),
                |x, y| if (x / 4, y / 4) == (9, 9) { solid_alpha } else { near ^ (x & y & 1) as u8 },
            );
        for codec in KTX2 {
            assert_eq!(
                picture(&encode_with(BasisEncoder::Native, &source, codec, 1))[(37, 38)][3],
                solid_alpha,
                "{codec:?}"
            );
        }
    }
}

#[test]
fn the_colours_of_a_small_palette_stay_apart_at_the_lowest_level() {
    let source = paint(8, 4, |x, _| if x < 4 { [200, 200, 200, 255] } else { [190, 200, 215, 255] });
    let decoded = picture(&encode_with(BasisEncoder::Native, &source, Codec::Etc1s, 1));
    assert!(psnr(&source, &decoded, 0..3) > 38.0);
}

#[test]
fn a_few_busy_blocks_in_a_large_flat_image_get_selectors_of_their_own() {
    let is_set = |x: u32, y: u32| {
        (x * 7919 + y * 104_729).wrapping_mul(2_654_435_761).rotate_left(y % 7 + x % 5) >> 31 == 1
            && y % 64 < 4
            && x % 20 < 4
    };
    let source = paint(1024, 1024, |x, y| if is_set(x, y) { [255; 4] } else { [0; 4] });
    assert!(psnr(&source, &picture(&encode_with(BasisEncoder::Native, &source, Codec::Etc1s, 8)), 0..4) > 50.0);
}

#[test]
fn an_image_of_several_tasks_is_the_same_on_any_number_of_threads() {
    let source = photo(516, 388);
    for codec in KTX2 {
        let [one, many] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| encode_with(BasisEncoder::Native, &source, codec, 5))
        });
        assert!(one == many && psnr(&source, &picture(&one), 0..3) > 31.0, "{codec:?}");
    }
}
