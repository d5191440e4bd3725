//! Decodes images, and samples them as a GPU does.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use glam::{Vec2, Vec4};
use gltfpack_document::{Bytes, Document, Image};
use gltfpack_texture::{Alpha, Class, Pixels, Usage, Wrap, decode as decode_file, linear_from_srgb, resize};

use crate::parallel::map_limited;

/// Measurements use no mip level with a longer side than this, since their pictures are too small to show more.
pub(crate) const MEASURED_SIDE: u32 = 1024;
/// Decoding an image and building its mip chain takes this many bytes for each texel.
const DECODING_BYTES_PER_TEXEL: u64 = 10;

/// These tables turn a byte into a linear value: the first for linear data, and the second for sRGB.
static BYTE_TO_FLOAT: LazyLock<[[f32; 256]; 2]> = LazyLock::new(|| {
    [std::array::from_fn(|byte| byte as f32 / 255.0), std::array::from_fn(|byte| linear_from_srgb(byte as u8) as f32)]
});

/// The mip chain of each image, keyed by the bytes of its file. Images that cannot be decoded are absent.
pub(crate) type Images = HashMap<Bytes, MipChain>;

/// The mip levels of an image, down to one texel.
pub(crate) struct MipChain {
    /// The size of the image in its file, which may be larger than the first level that is kept.
    pub(crate) size: Vec2,
    levels: Vec<Pixels>,
}

#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    pub(crate) wrap: [Wrap; 2],
    pub(crate) is_srgb: bool,
    pub(crate) is_nearest_filtered: bool,
}

fn distinct(documents: [&Document; 2]) -> Vec<&Image> {
    let mut seen = HashSet::default();
    let images = documents.into_iter().flat_map(|document| document.images.iter());
    images.filter(|image| image.bytes().is_some_and(|file| seen.insert(file))).collect()
}

/// Returns the bytes that all mip chains take up to `max_side`, and the peak bytes of decoding one image.
pub(crate) fn memory(documents: [&Document; 2], max_side: u32) -> (u64, u64) {
    let texels =
        distinct(documents).into_iter().filter_map(Image::size).map(|[width, height]| width as u64 * height as u64);
    let kept = |texels: u64| texels.min(u64::from(max_side).pow(2)) * 16 / 3;
    texels.fold((0, 0), |(total, peak), texels| {
        (total + kept(texels), peak.max(texels.saturating_mul(DECODING_BYTES_PER_TEXEL)))
    })
}

/// Decodes up to `at_once` images at a time, and keeps the mip levels whose sides do not exceed `max_side`.
pub(crate) fn decode(documents: [&Document; 2], max_side: u32, at_once: usize) -> Images {
    let decode = |image: &&Image| image.bytes().and_then(|file| Some((file.clone(), MipChain::new(file, max_side)?)));
    map_limited(&distinct(documents), at_once, decode).into_iter().flatten().collect()
}

impl MipChain {
    fn new(file: &[u8], max_side: u32) -> Option<Self> {
        let mut usage = Usage::new(Class::Data);
        usage.alpha = Alpha::Data;
        let mut levels = Vec::new();
        let mut level = decode_file(file).ok()?;
        let size = Vec2::from(level.size().map(|side| side as f32));
        while level.size() != [1, 1] {
            let size = level.size();
            levels.extend((size[0].max(size[1]) <= max_side).then(|| level.clone()));
            level = resize(level, size.map(|side| (side / 2).max(1)), false, &usage);
        }
        levels.push(level);
        Some(Self { size, levels })
    }

    /// Samples with trilinear filtering. `footprint` is the ratio of the image's area that one screen sample covers.
    pub(crate) fn sample(&self, uv: Vec2, footprint: f32, sampling: Sampling) -> Vec4 {
        let level = (0.5 * (footprint * self.levels[0].texels().len() as f32).log2())
            .max(0.0)
            .min(self.levels.len() as f32 - 1.0);
        let finer = bilinear(
            &self.levels[level as usize],
            uv,
            Sampling { is_nearest_filtered: sampling.is_nearest_filtered && level == 0.0, ..sampling },
        );
        match level.fract() {
            0.0 => finer,
            blend => finer.lerp(
                bilinear(&self.levels[level as usize + 1], uv, Sampling { is_nearest_filtered: false, ..sampling }),
                blend,
            ),
        }
    }
}

fn bilinear(pixels: &Pixels, uv: Vec2, Sampling { wrap, is_srgb, is_nearest_filtered }: Sampling) -> Vec4 {
    let [width, height] = pixels.size();
    let table = &BYTE_TO_FLOAT[usize::from(is_srgb)];
    let (left, right, across) = neighbours(uv.x, width, wrap[0]);
    let (top, bottom, down) = neighbours(uv.y, height, wrap[1]);
    let (across, down) = if is_nearest_filtered { (across.round(), down.round()) } else { (across, down) };
    let texel = |column: usize, row: usize| {
        let [red, green, blue, alpha] = pixels.texels()[row * width as usize + column];
        Vec4::new(
            table[usize::from(red)],
            table[usize::from(green)],
            table[usize::from(blue)],
            f32::from(alpha) / 255.0,
        )
    };
    let row = |row: usize| texel(left, row).lerp(texel(right, row), across);
    row(top).lerp(row(bottom), down)
}

/// Returns the texels on both sides of a coordinate, and the weight of the second.
fn neighbours(coordinate: f32, side: u32, wrap: Wrap) -> (usize, usize, f32) {
    let position = coordinate * side as f32 - 0.5;
    let side = i64::from(side);
    let first = i64::from(position as i32) - i64::from(position < 0.0);
    let wrapped = |at: i64| match wrap {
        _ if (0..side).contains(&at) => at,
        Wrap::Repeat => at.rem_euclid(side),
        Wrap::Clamp => at.clamp(0, side - 1),
        Wrap::Mirror => at.rem_euclid(2 * side).min((-1 - at).rem_euclid(2 * side)),
    };
    (wrapped(first) as usize, wrapped(first + 1) as usize, (position - first as f32).clamp(0.0, 1.0))
}
