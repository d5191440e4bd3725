//! Decodes images, and samples them as a GPU does.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use glam::{Vec2, Vec4};
use gltfpack_document::{Bytes, Document, Image, Sampler, Texture, lerp};
use gltfpack_texture::{Pixels, Wrap, decode as decode_file, halve, linear_from_srgb};

use crate::parallel::map_limited;

/// Measurements use no mip level with a longer side than this, since their pictures are too small to show more.
pub(crate) const MEASURED_SIDE: u32 = 1024;
/// Decoding an image and building its mip chain takes this many bytes for each texel.
const DECODING_BYTES_PER_TEXEL: u64 = 10;

const NEAREST_MIPMAP_NEAREST: u32 = 9984;
const LINEAR_MIPMAP_NEAREST: u32 = 9985;
const NEAREST_MIPMAP_LINEAR: u32 = 9986;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;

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
    /// This is the code of the sampler's minification filter.
    min_filter: u32,
}

impl Sampling {
    pub(crate) fn of(document: &Document, texture: &Texture, is_srgb: bool) -> Self {
        let setting = |key: &str| Some(document.samplers[texture.sampler?].fields.get(key)?.as_f64()? as u32);
        let wrap = |key: &str| match setting(key) {
            Some(Sampler::MIRRORED_REPEAT) => Wrap::Mirror,
            Some(Sampler::CLAMP_TO_EDGE) => Wrap::Clamp,
            _ => Wrap::Repeat,
        };
        Self {
            wrap: [wrap("wrapS"), wrap("wrapT")],
            is_srgb,
            is_nearest_filtered: setting("magFilter") == Some(Sampler::NEAREST),
            min_filter: setting("minFilter").unwrap_or(LINEAR_MIPMAP_LINEAR),
        }
    }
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
    let decode = |image: &&Image| {
        let file = image.bytes()?;
        Some((file.clone(), MipChain::new(vec![decode_file(file).ok()?], false).up_to(max_side)))
    };
    map_limited(&distinct(documents), at_once, decode).into_iter().flatten().collect()
}

impl MipChain {
    /// Completes `levels` down to one texel, as a GPU generates mip levels.
    fn new(mut levels: Vec<Pixels>, is_srgb: bool) -> Self {
        while let Some(last) = levels.last().filter(|last| last.size() != [1, 1]) {
            levels.push(halve(last, is_srgb));
        }
        Self { size: Vec2::from(levels[0].size().map(|side| side as f32)), levels }
    }

    /// Returns the chains for reading an image as linear data and as sRGB colours, if `is_read_as` asks for them.
    pub(crate) fn for_color_spaces(levels: Vec<Pixels>, is_read_as: [bool; 2]) -> [Option<Self>; 2] {
        let mut copies = std::iter::repeat_n(levels, is_read_as.into_iter().map(usize::from).sum());
        [false, true]
            .map(|is_srgb| is_read_as[usize::from(is_srgb)].then(|| Some(Self::new(copies.next()?, is_srgb)))?)
    }

    /// Drops the levels that have a side of more than `max_side` texels.
    pub(crate) fn up_to(mut self, max_side: u32) -> Self {
        self.levels.retain(|level| level.size().into_iter().all(|side| side <= max_side));
        self
    }

    /// Returns whether the finest level has been dropped.
    pub(crate) fn is_cut(&self) -> bool {
        self.levels[0].size().map(|side| side as f32) != self.size.to_array()
    }

    /// Samples with trilinear filtering. `footprint` is the ratio of the image's area that one screen sample covers.
    pub(crate) fn sample(&self, uv: Vec2, footprint: f32, sampling: Sampling) -> Vec4 {
        let level = 0.5 * libm::log2f(footprint * self.levels[0].texels().len() as f32);
        self.sample_level(
            uv,
            level,
            Sampling { is_nearest_filtered: sampling.is_nearest_filtered && level <= 0.0, ..sampling },
        )
    }

    /// Samples as the sampler says. `footprint` is the longer axis of a pixel, as a ratio of the image's longer side.
    pub(crate) fn sample_footprint(&self, uv: Vec2, footprint: f32, sampling: Sampling) -> Vec4 {
        let [width, height] = self.levels[0].size();
        let texels = footprint * width.max(height) as f32;
        if texels <= 1.0 {
            return bilinear(&self.levels[0], uv, sampling);
        }
        let level = match sampling.min_filter {
            Sampler::NEAREST | Sampler::LINEAR => 0.0,
            NEAREST_MIPMAP_NEAREST | LINEAR_MIPMAP_NEAREST => libm::log2f(texels).round(),
            _ => libm::log2f(texels),
        };
        let is_nearest_filtered =
            matches!(sampling.min_filter, Sampler::NEAREST | NEAREST_MIPMAP_NEAREST | NEAREST_MIPMAP_LINEAR);
        self.sample_level(uv, level, Sampling { is_nearest_filtered, ..sampling })
    }

    fn sample_level(&self, uv: Vec2, level: f32, sampling: Sampling) -> Vec4 {
        let level = level.max(0.0).min(self.levels.len() as f32 - 1.0);
        let finer = bilinear(&self.levels[level as usize], uv, sampling);
        let blend = level - level as usize as f32;
        if blend == 0.0 { finer } else { lerp(finer, bilinear(&self.levels[level as usize + 1], uv, sampling), blend) }
    }
}

#[inline]
fn bilinear(pixels: &Pixels, uv: Vec2, Sampling { wrap, is_srgb, is_nearest_filtered, .. }: Sampling) -> Vec4 {
    let [width, height] = pixels.size();
    let (left, right, across) = neighbours(uv.x, width, wrap[0]);
    let (top, bottom, down) = neighbours(uv.y, height, wrap[1]);
    let (across, down) = if is_nearest_filtered { (across.round(), down.round()) } else { (across, down) };
    // All four texels are fetched before any is used, so that their cache misses overlap.
    let fetch = |row: usize, column: usize| pixels.texels()[row * width as usize + column];
    let [a, b, c, d] = [fetch(top, left), fetch(top, right), fetch(bottom, left), fetch(bottom, right)];
    let [linear, colors] = [&BYTE_TO_FLOAT[0], &BYTE_TO_FLOAT[usize::from(is_srgb)]];
    let value = |[red, green, blue, alpha]: [u8; 4]| {
        Vec4::new(
            colors[usize::from(red)],
            colors[usize::from(green)],
            colors[usize::from(blue)],
            linear[usize::from(alpha)],
        )
    };
    lerp(lerp(value(a), value(b), across), lerp(value(c), value(d), across), down)
}

/// Returns the texels on both sides of a coordinate, and the weight of the second.
#[inline]
fn neighbours(coordinate: f32, side: u32, wrap: Wrap) -> (usize, usize, f32) {
    let position = coordinate * side as f32 - 0.5;
    let first = position as i32 as isize - isize::from(position < 0.0);
    let weight = (position - first as f32).clamp(0.0, 1.0);
    match usize::try_from(first).ok().filter(|first| first + 1 < side as usize) {
        Some(inside) => (inside, inside + 1, weight),
        None => (wrap.apply(first, side as usize), wrap.apply(first + 1, side as usize), weight),
    }
}
