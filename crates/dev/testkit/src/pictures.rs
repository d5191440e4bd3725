//! Makes images for sketches, and decodes the images of outputs.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
pub use image::RgbaImage as Picture;
use serde_json::{Value, json};

/// Returns an image whose texels are a function of the column and the row.
pub fn paint(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Picture {
    Picture::from_fn(width, height, |x, y| texel(x, y).into())
}

/// Returns an opaque image with waves and grain, which no lossy encoder stores exactly.
pub fn photo(width: u32, height: u32) -> Picture {
    paint(width, height, |x, y| {
        let grain = ((x * 7919 + y * 104_729).wrapping_mul(2_654_435_761) >> 29) as f32;
        let wave = |across: f32, down: f32| (124.0 + 90.0 * (x as f32 * across + y as f32 * down).sin() + grain) as u8;
        [wave(0.11, 0.05), wave(0.09, 0.07), wave(0.06, 0.04), u8::MAX]
    })
}

/// Replaces the alpha of `picture` by a function of the column and the row.
pub fn with_alpha(mut picture: Picture, alpha: impl Fn(u32, u32) -> u8) -> Picture {
    picture.enumerate_pixels_mut().for_each(|(x, y, texel)| texel[3] = alpha(x, y));
    picture
}

/// Encodes an image as an RGBA PNG.
pub fn png_file(picture: &Picture) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, image::ImageFormat::Png).expect("in memory");
    file.into_inner()
}

/// Returns a glTF image with a data URI, whose media type says PNG whatever the file is.
pub fn embedded(file: &[u8]) -> Value {
    json!({ "uri": format!("data:image/png;base64,{}", BASE64_STANDARD.encode(file)) })
}

/// Decodes the mip levels of a KTX2, or the only level of any other file.
pub fn levels(file: &[u8]) -> Vec<Picture> {
    let Ok(ktx) = Transcoder::new(file) else { return vec![image::load_from_memory(file).expect("an image").into()] };
    let level = |level: u32| {
        let size = ktx.image_level_info(level).expect("a level");
        let texels = ktx.transcode(level, TargetFormat::Rgba32, DecodeFlags::NONE).expect("valid blocks");
        Picture::from_raw(size.width, size.height, texels).expect("all texels")
    };
    (0..ktx.level_count()).map(level).collect()
}

/// The formats that viewers transcode a KTX2 to, each with whether it has alpha.
pub const GPU_FORMATS: [(&str, bool); 5] =
    [("BC7", true), ("BC1", false), ("ASTC", true), ("ETC1", false), ("ETC2", true)];

/// Decodes the largest level of a KTX2 as a GPU samples it, in each of the [`GPU_FORMATS`].
pub fn as_sampled(file: &[u8]) -> [Picture; 5] {
    type Decode = fn(&[u8], usize, usize, &mut [u32]) -> Result<(), &'static str>;
    let formats: [(TargetFormat, Decode); 5] = [
        (TargetFormat::Bc7Rgba, texture2ddecoder::decode_bc7),
        (TargetFormat::Bc1Rgb, texture2ddecoder::decode_bc1),
        (TargetFormat::Astc4x4Rgba, texture2ddecoder::decode_astc_4_4),
        (TargetFormat::Etc1Rgb, texture2ddecoder::decode_etc1),
        (TargetFormat::Etc2Rgba, texture2ddecoder::decode_etc2_rgba8),
    ];
    let ktx = Transcoder::new(file).expect("a KTX2");
    let size = ktx.image_level_info(0).expect("a level");
    formats.map(|(format, decode)| {
        let blocks = ktx.transcode(0, format, DecodeFlags::NONE);
        let mut words = vec![0; (size.width * size.height) as usize];
        decode(&blocks.expect("valid blocks"), size.width as usize, size.height as usize, &mut words)
            .expect("whole blocks");
        let texels =
            words.iter().map(|word| word.to_le_bytes()).flat_map(|[blue, green, red, alpha]| [red, green, blue, alpha]);
        Picture::from_raw(size.width, size.height, texels.collect()).expect("all texels")
    })
}

/// Decodes the largest level of a file.
pub fn picture(file: &[u8]) -> Picture {
    levels(file).swap_remove(0)
}

/// Returns the peak signal-to-noise ratio of some channels, in decibels.
pub fn psnr(a: &Picture, b: &Picture, channels: std::ops::Range<usize>) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    let errors =
        a.pixels().zip(b.pixels()).flat_map(|(a, b)| channels.clone().map(|at| f64::from(a[at].abs_diff(b[at]))));
    let mean = errors.map(|error| error * error).sum::<f64>() / (channels.len() * a.pixels().len()) as f64;
    10.0 * (255.0 * 255.0 / mean).log10()
}
