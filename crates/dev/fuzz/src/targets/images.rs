//! Fuzzes the image decoders and the KTX2 encoders.

use gltfpack_testkit::pictures::{levels, paint, photo, png_file, with_alpha};
use gltfpack_texture::{
    Alpha, BasisEncoder, Class, Codec, Header, Importance, Quality, Recipe, Usage, convert, decode,
};

use crate::trial::limits;

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (picture, alpha) in [(photo(8, 4), Alpha::Unused), (with_alpha(photo(8, 4), |x, _| 30 * x as u8), Alpha::Data)]
    {
        let source = png_file(&picture);
        let mut usage = Usage::new(Class::Color);
        usage.alpha = alpha;
        let encode = |codec: Codec| {
            convert(&source, None, &usage, &Importance::default(), &Recipe::new(codec, [8, 4])).expect("a valid image")
        };
        seeds.extend(Codec::ALL.into_iter().map(|codec| encode(codec).file.unwrap_or(source.clone())));
    }
    seeds
}

pub(super) fn run(input: &[u8]) {
    let Ok(header) = Header::read(input) else { return };
    std::hint::black_box(header.gpu_memory(true));
    if header.size.iter().all(|&side| side <= limits().max_image_side)
        && let Ok(pixels) = decode(input)
    {
        assert_eq!(pixels.size(), header.size);
    }
}

pub(super) fn encoder_seeds() -> Vec<Vec<u8>> {
    (0..8).map(|kind| [&[kind, 8, 3, 2], &photo(16, 12).into_raw()[..]].concat()).collect()
}

/// Fuzzes the KTX2 encoders. The input holds two bytes of settings, the two sides in blocks, and texels that repeat.
pub(super) fn encoder(input: &[u8]) {
    let Some((&[kind, level, across, down], bytes)) = input.split_first_chunk() else { return };
    let (texels @ [_, ..], _) = bytes.as_chunks::<4>() else { return };
    let [width, height] = [across, down].map(|blocks| 4 + 4 * u32::from(blocks % 12));
    let source = png_file(&paint(width, height, |x, y| texels[(y * width + x) as usize % texels.len()]));
    let mut recipe = Recipe::new(if kind & 1 == 0 { Codec::Etc1s } else { Codec::Uastc }, [width, height]);
    let mut usage = Usage::new(if kind & 2 == 0 { Class::Color } else { Class::Normal });
    usage.alpha = if kind & 4 == 0 { Alpha::Unused } else { Alpha::Data };
    recipe.basis_encoder = if kind & 8 == 0 { BasisEncoder::Native } else { BasisEncoder::Thorough };
    recipe.quality = Some(Quality::Level(level));
    let file = convert(&source, None, &usage, &Importance::default(), &recipe)
        .expect("a valid image")
        .file
        .expect("a new format");
    let is_opaque = levels(&file).iter().all(|level| level.pixels().all(|texel| texel[3] == u8::MAX));
    assert!(is_opaque || usage.alpha == Alpha::Data);
}
