//! Decoded images, and sampling them as a GPU does.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use glam::{Vec2, Vec4};
use gltfpack_document::{Bytes, Document, Image};
use gltfpack_texture::{Alpha, Class, Pixels, Usage, Wrap, decode as decode_file, linear_from_srgb, resize};

/// The pictures are too small to show more of an image.
const LONGEST_SIDE: u32 = 1024;
/// The bytes for each texel while an image is decoded and halved.
const DECODING: u64 = 10;

/// What each byte stands for, as it is and as sRGB.
static VALUES: LazyLock<[[f32; 256]; 2]> = LazyLock::new(|| {
    [std::array::from_fn(|byte| byte as f32 / 255.0), std::array::from_fn(|byte| linear_from_srgb(byte as u8) as f32)]
});

/// By the bytes of their files. Those that cannot be decoded are absent.
pub(crate) type Images = HashMap<Bytes, Mips>;

/// An image and its halves, down to one texel.
pub(crate) struct Mips {
    /// Of the file, which may be larger than the first level.
    pub(crate) size: Vec2,
    levels: Vec<Pixels>,
}

#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    pub(crate) wrap: [Wrap; 2],
    pub(crate) is_srgb: bool,
    pub(crate) is_pixelated: bool,
}

fn distinct(documents: [&Document; 2]) -> Vec<&Image> {
    let mut seen = HashSet::default();
    let images = documents.into_iter().flat_map(|document| document.images.iter());
    images.filter(|image| image.bytes().is_some_and(|file| seen.insert(file))).collect()
}

/// The bytes that all decoded images take, and the most that decoding one takes.
pub(crate) fn memory(documents: [&Document; 2]) -> (u64, u64) {
    let texels =
        distinct(documents).into_iter().filter_map(Image::size).map(|[width, height]| width as u64 * height as u64);
    let kept = |texels: u64| texels.min(u64::from(LONGEST_SIDE).pow(2)) * 16 / 3;
    texels.fold((0, 0), |(all, most), texels| (all + kept(texels), most.max(texels.saturating_mul(DECODING))))
}

/// Decodes up to `at_once` images at a time.
pub(crate) fn decode(documents: [&Document; 2], at_once: usize) -> Images {
    let decode = |image: &&Image| image.bytes().and_then(|file| Some((file.clone(), Mips::new(file)?)));
    crate::map_limited(&distinct(documents), at_once, decode).into_iter().flatten().collect()
}

impl Mips {
    fn new(file: &[u8]) -> Option<Self> {
        let mut usage = Usage::new(Class::Data);
        usage.alpha = Alpha::Data;
        let mut levels = Vec::new();
        let mut level = decode_file(file).ok()?;
        let size = Vec2::from(level.size().map(|side| side as f32));
        while level.size() != [1, 1] {
            let size = level.size();
            levels.extend((size[0].max(size[1]) <= LONGEST_SIDE).then(|| level.clone()));
            level = resize(level, size.map(|side| (side / 2).max(1)), false, &usage);
        }
        levels.push(level);
        Some(Self { size, levels })
    }

    /// `footprint` is the share of the image that one sample of the picture covers.
    pub(crate) fn sample(&self, uv: Vec2, footprint: f32, sampling: Sampling) -> Vec4 {
        let level = (0.5 * (footprint * self.levels[0].texels().len() as f32).log2())
            .max(0.0)
            .min(self.levels.len() as f32 - 1.0);
        let finer = bilinear(
            &self.levels[level as usize],
            uv,
            Sampling { is_pixelated: sampling.is_pixelated && level == 0.0, ..sampling },
        );
        match level.fract() {
            0.0 => finer,
            share => finer.lerp(
                bilinear(&self.levels[level as usize + 1], uv, Sampling { is_pixelated: false, ..sampling }),
                share,
            ),
        }
    }
}

fn bilinear(pixels: &Pixels, uv: Vec2, Sampling { wrap, is_srgb, is_pixelated }: Sampling) -> Vec4 {
    let [width, height] = pixels.size();
    let table = &VALUES[usize::from(is_srgb)];
    let (left, right, across) = neighbours(uv.x, width, wrap[0]);
    let (top, bottom, down) = neighbours(uv.y, height, wrap[1]);
    let (across, down) = if is_pixelated { (across.round(), down.round()) } else { (across, down) };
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

/// The texels on both sides of a coordinate, and the share of the second.
fn neighbours(coordinate: f32, side: u32, wrap: Wrap) -> (usize, usize, f32) {
    let place = coordinate * side as f32 - 0.5;
    let side = i64::from(side);
    let first = i64::from(place as i32) - i64::from(place < 0.0);
    let wrapped = |at: i64| match wrap {
        _ if (0..side).contains(&at) => at,
        Wrap::Repeat => at.rem_euclid(side),
        Wrap::Clamp => at.clamp(0, side - 1),
        Wrap::Mirror => at.rem_euclid(2 * side).min((-1 - at).rem_euclid(2 * side)),
    };
    (wrapped(first) as usize, wrapped(first + 1) as usize, (place - first as f32).clamp(0.0, 1.0))
}
