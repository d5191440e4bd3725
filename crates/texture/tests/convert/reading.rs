use jpeg_encoder::{ColorType as JpegColor, Encoder as JpegEncoder};
use png::{BitDepth, ColorType};

use crate::*;

/// Returns a PNG of two pixels.
fn png_of(color: ColorType, depth: BitDepth, data: &[u8], change: impl FnOnce(&mut png::Info)) -> Vec<u8> {
    let mut info = png::Info::with_size(2, 1);
    info.color_type = color;
    info.bit_depth = depth;
    change(&mut info);
    let mut file = Vec::new();
    png::Encoder::with_info(&mut file, info).unwrap().write_header().unwrap().write_image_data(data).unwrap();
    file
}

fn texels(file: &[u8]) -> Vec<[u8; 4]> {
    decode(file).unwrap().texels().to_vec()
}

#[test]
fn every_kind_of_png_is_read() {
    let sixteen_bit =
        png_of(ColorType::Rgb, BitDepth::Sixteen, &[10, 10, 20, 20, 30, 30, 255, 255, 0, 0, 128, 128], |_| {});
    assert_eq!(texels(&sixteen_bit), [[10, 20, 30, 255], [255, 0, 128, 255]]);
    assert!(convert_with(&sixteen_bit, &color(), Codec::Png, |_| {}).file.is_none(), "a 16-bit PNG is kept");
    let grey = png_of(ColorType::Grayscale, BitDepth::Two, &[0b0111_0000], |_| {});
    assert_eq!(texels(&grey), [[85, 85, 85, 255], [255; 4]]);
    let indexed = png_of(ColorType::Indexed, BitDepth::Eight, &[1, 0], |info| {
        info.palette = Some(vec![1, 2, 3, 4, 5, 6].into());
        info.trns = Some(vec![7].into());
    });
    assert_eq!(texels(&indexed), [[4, 5, 6, 255], [1, 2, 3, 7]]);
}

#[test]
fn a_colour_key_is_alpha_and_a_profile_is_ignored() {
    let file = png_of(ColorType::Rgb, BitDepth::Eight, &[255, 0, 255, 100, 110, 120], |info| {
        info.trns = Some(vec![0, 255, 0, 0, 0, 255].into());
        info.source_gamma = Some(png::ScaledFloat::new(1.0));
        info.icc_profile = Some(vec![7; 200].into());
    });
    assert!(Header::read(&file).unwrap().has_alpha);
    assert_eq!(texels(&file), [[255, 0, 255, 0], [100, 110, 120, 255]]);
}

#[test]
fn progressive_and_cmyk_jpegs_are_read() {
    let source = photo(48, 32);
    let inks: Vec<u8> = source.pixels().flat_map(|texel| [!texel[0], !texel[1], !texel[2], 0]).collect();
    let kinds = [(source.as_raw(), JpegColor::Rgba), (&inks, JpegColor::Cmyk), (&inks, JpegColor::CmykAsYcck)];
    for ((data, kind), is_progressive) in kinds.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let mut file = Vec::new();
        let mut encoder = JpegEncoder::new(&mut file, 95);
        encoder.set_progressive(is_progressive);
        encoder.encode(data, 48, 32, kind).unwrap();
        let decoded = Picture::from_raw(48, 32, texels(&file).concat()).unwrap();
        assert!(psnr(&source, &decoded, 0..4) > 35.0, "{kind:?} {is_progressive}");
    }
}

#[test]
fn a_truncated_file_is_corrupt() {
    for codec in Codec::ALL {
        let file = encode(&photo(64, 64), &color(), codec);
        assert_eq!(Header::read(&file).unwrap().codec, codec);
        assert!(matches!(decode(&file[..file.len() * 3 / 4]), Err(Error::Corrupt(_))), "{codec:?}");
    }
    assert_eq!(decode(b"<html>Not found</html>"), Err(Error::UnknownKind));
}

#[test]
fn bytes_after_a_jpeg_are_ignored() {
    let file = encode(&photo(64, 64), &color(), Codec::Jpeg);
    assert_eq!(decode(&[&file[..], &[0, 0xff, 0xda, 0, 0]].concat()).unwrap(), decode(&file).unwrap());
}

#[test]
fn a_declared_size_is_rejected_before_it_is_allocated() {
    let mut file = encode(&photo(8, 8), &color(), Codec::Uastc);
    file[20..28].copy_from_slice(&[70_000u32.to_le_bytes(); 2].concat());
    assert_eq!(decode(&file), Err(Error::TooLarge([70_000; 2])));
    assert_eq!(decode(&png_file(&photo(MAX_SOURCE_SIDE + 1, 1))), Err(Error::TooLarge([MAX_SOURCE_SIDE + 1, 1])));
}

fn word(file: &[u8], offset: usize) -> usize {
    u32::from_le_bytes(file[offset..][..4].try_into().unwrap()) as usize
}

/// Returns the error message for an ETC1S image that `change` has damaged.
fn error_after(change: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut file = encode(&photo(32, 32), &color(), Codec::Etc1s);
    change(&mut file);
    decode(&file).unwrap_err().to_string()
}

#[test]
fn every_region_of_a_ktx2_must_be_in_the_file() {
    // These fields are the offsets and lengths of the key/value data, the global data and the base level.
    for field in [56..60, 60..64, 64..72, 72..80, 80..88, 88..96] {
        assert!(error_after(|file| file[field.clone()].fill(0xff)).contains("truncated"), "{field:?}");
    }
}

#[test]
fn unpadded_key_value_data_is_rejected() {
    let message = error_after(|file| {
        file.resize(file.len().next_multiple_of(4), 0);
        let range = [file.len() as u32, 7].map(u32::to_le_bytes).concat();
        file[56..64].copy_from_slice(&range);
        file.extend(b"\x03\0\0\0a\0b\0\xff\xff\0\0");
    });
    assert!(message.contains("not padded"), "{message}");
}

#[test]
fn an_incomplete_huffman_code_is_rejected_in_each_stream() {
    // The table has one symbol, then 21 code-length code lengths of which only the last (for 16) is non-zero, and then
    // that length's codeword.
    let table: u128 = 1 | 21 << 14 | 1 << 79;
    let bits: u32 = 83;
    for (stream, skipped, tables) in [(0, 0, 4), (1, 3, 1), (2, 0, 4)] {
        let message = error_after(|file| {
            let global = word(file, 64);
            let levels = word(file, 40);
            let before: usize = (0..stream).map(|earlier| word(file, global + 4 + 4 * earlier)).sum();
            let start = 8 * (global + 20 + 20 * levels + before);
            let table_bits = (0..bits).map(|bit| table >> bit & 1 == 1);
            // The only codeword is sixteen zeros, so a string that ends in a one has no symbol.
            let gap = (0..16).map(|bit| bit == 15);
            let stream_bits = vec![false; skipped].into_iter().chain(table_bits.cycle().take(tables * bits as usize));
            for (position, bit) in (start..).zip(stream_bits.chain(gap.cycle().take(64))) {
                file[position / 8] = file[position / 8] & !(1 << (position % 8)) | u8::from(bit) << (position % 8);
            }
        });
        assert!(message.contains("codebooks"), "{stream}: {message}");
    }
}

#[test]
fn damaged_files_never_panic() {
    let mut random = fastrand::Rng::with_seed(4);
    let source = with_alpha(photo(24, 20), |x, _| x as u8 * 9);
    let blended = usage(Class::Color, |to| to.alpha = Alpha::Blend);
    for codec in Codec::ALL {
        let file = encode(&source, &blended, codec);
        let mut rejected = 0;
        for _ in 0..1500 {
            let mut damaged = file.clone();
            for _ in 0..random.usize(1..4) {
                let limit = if random.bool() { damaged.len() } else { damaged.len().min(400) };
                damaged[random.usize(..limit)] = random.u8(..);
            }
            // A larger size cannot be detected as damage, and would only slow the test down.
            if Header::read(&damaged).is_ok_and(|header| header.size.iter().any(|&side| side > 512)) {
                continue;
            }
            rejected += usize::from(decode(&damaged).is_err());
        }
        assert!(rejected > 0, "{codec:?}");
    }
}

#[test]
fn a_ktx2_of_red_and_green_has_its_green_in_the_second_slice() {
    let mut usage = Usage::new(Class::Data);
    usage.alpha = Alpha::Data;
    let mut file = encode(&paint(8, 8, |_, _| [32, 32, 32, 224]), &usage, Codec::Etc1s);
    let descriptor = word(&file, 48);
    file[descriptor + 31] = 3;
    file[descriptor + 47] = 4;
    let [red, green, blue, alpha] = decode(&file).unwrap().texels()[0];
    assert!(red.abs_diff(32) < 4 && green.abs_diff(224) < 4 && [blue, alpha] == [0, 255]);
}

#[test]
fn only_a_file_with_all_its_pixels_gets_its_end_marker() {
    let source = photo(40, 24);
    let jpeg = |change: fn(&mut JpegEncoder<&mut Vec<u8>>)| {
        let mut file = Vec::new();
        let mut encoder = JpegEncoder::new(&mut file, 80);
        change(&mut encoder);
        encoder.encode(source.as_raw(), 40, 24, JpegColor::Rgba).unwrap();
        (file, 2)
    };
    let files = [
        (png_file(&source), 12),
        jpeg(|_| {}),
        jpeg(|encoder| encoder.set_progressive(true)),
        jpeg(|encoder| encoder.set_optimized_huffman_tables(true)),
        jpeg(|encoder| encoder.set_restart_interval(2)),
    ];
    for (kind, (file, marker_length)) in files.into_iter().enumerate() {
        assert_eq!(with_end_marker(&file), None);
        let expected = decode(&file).unwrap();
        for length in 0..file.len() {
            let truncated = &file[..length];
            if length >= file.len() - marker_length {
                assert!(
                    with_end_marker(truncated).as_ref() == Some(&file) && decode(truncated).is_ok(),
                    "{kind}: {length}"
                );
            }
            assert!(
                decode(truncated).ok().is_none_or(|pixels| pixels == expected),
                "{kind}: {length} of {}",
                file.len()
            );
        }
    }
}
