//! Making the images that glTF samples out of the maps of other formats: packed channels, and normals from heights.

use glam::{UVec2, Vec2, Vec3, Vec4};
use gltfpack_document::AlphaMode;
use gltfpack_document::lerp;
use image::RgbaImage;
use rayon::prelude::*;

use super::map::MapTransform;

/// A map that repeats within a packed image makes that image larger, up to this many texels a side.
const MAX_TILED_SIDE: u32 = 4096;
/// The channels of a grey texel may differ by this much, as they do in a JPEG.
const GREY_TOLERANCE: u8 = 3;
/// Alpha in this range is neither clear nor opaque.
const SOFT_ALPHA: std::ops::Range<u8> = 16..240;
/// A cut-out has more than this many clear texels for each soft one.
const MIN_CLEAR_PER_SOFT: usize = 8;

/// A channel says how a scalar is read from a texel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Channel {
    Red,
    Green,
    Blue,
    Alpha,
    Luminance,
    /// This reads alpha, or luminance if the image is fully opaque.
    Opacity,
    /// This reads one minus the luminance, as roughness is read from a glossiness map.
    #[cfg(feature = "ufbx")]
    InverseLuminance,
}

impl Channel {
    /// These are the channels of a texel, in order.
    pub(super) const RGBA: [Self; 4] = [Self::Red, Self::Green, Self::Blue, Self::Alpha];

    /// Returns the weight of each RGBA channel of `image` in the scalar.
    fn weights(self, image: &RgbaImage) -> Vec4 {
        match self {
            Self::Red => Vec4::X,
            Self::Green => Vec4::Y,
            Self::Blue => Vec4::Z,
            Self::Alpha => Vec4::W,
            Self::Opacity if image.pixels().any(|texel| texel[3] < u8::MAX) => Vec4::W,
            // The weights of Rec. 709.
            Self::Luminance | Self::Opacity => Vec4::new(0.2126, 0.7152, 0.0722, 0.0),
            #[cfg(feature = "ufbx")]
            Self::InverseLuminance => -Self::Luminance.weights(image),
        }
    }
}

/// Returns the value of a black texel. Negative weights count down from white.
fn black_level(weights: Vec4) -> f32 {
    if weights.x < 0.0 { 255.0 } else { 0.0 }
}

/// Returns the cheapest alpha mode that shows an image's alpha. Cut-outs have soft texels only along their outlines.
pub(super) fn alpha_mode(image: &RgbaImage) -> AlphaMode {
    let count = |range: std::ops::Range<u8>| image.pixels().filter(|texel| range.contains(&texel[3])).count();
    match (count(0..SOFT_ALPHA.start), count(SOFT_ALPHA)) {
        (0, 0) => AlphaMode::Opaque,
        (clear, soft) if clear > MIN_CLEAR_PER_SOFT * soft => AlphaMode::Mask,
        _ => AlphaMode::Blend,
    }
}

pub(super) fn is_grey(image: &RgbaImage) -> bool {
    image.pixels().all(|texel| texel[0].abs_diff(texel[1]).max(texel[2].abs_diff(texel[1])) <= GREY_TOLERANCE)
}

/// A layer is one source of a packed image.
pub(super) struct Layer {
    pub(super) image: RgbaImage,
    /// These are the source channels for each channel of the packed image.
    pub(super) channels: [Option<Channel>; 4],
    /// The transform maps UVs of the packed image to UVs of this one, with `v` running down.
    pub(super) transform: MapTransform,
    pub(super) clamps: [bool; 2],
}

impl Layer {
    fn size(&self) -> UVec2 {
        self.image.dimensions().into()
    }

    fn texel(&self, x: i64, y: i64) -> Vec4 {
        let wrap = |at: i64, side: u32, clamps: bool| match clamps {
            true => at.clamp(0, i64::from(side) - 1) as u32,
            false => at.rem_euclid(side.into()) as u32,
        };
        let (x, y) = (wrap(x, self.image.width(), self.clamps[0]), wrap(y, self.image.height(), self.clamps[1]));
        self.image.get_pixel(x, y).0.map(f32::from).into()
    }

    /// Returns the bilinear sample for the texel at `x` and `y` of a packed image of `size`.
    fn sample(&self, x: u32, y: u32, size: UVec2) -> Vec4 {
        if size == self.size() && self.transform == MapTransform::IDENTITY {
            return self.image.get_pixel(x, y).0.map(f32::from).into();
        }
        let uv = (UVec2::new(x, y).as_vec2() + 0.5) / size.as_vec2() * self.transform.scale + self.transform.offset;
        let at = uv * self.size().as_vec2() - 0.5;
        let [left, top] = at.floor().to_array().map(|corner| i64::from(corner as i32));
        let fraction = at - at.floor();
        let row = |y: i64| lerp(self.texel(left, y), self.texel(left + 1, y), fraction.x);
        lerp(row(top), row(top + 1), fraction.y)
    }
}

/// Packs layers into an image that is large enough for the detail of all. A channel that no layer fills is 255.
pub(super) fn pack(layers: &[Layer]) -> RgbaImage {
    let side_needed = |layer: &Layer| {
        let tiled = (layer.size().as_vec2() * layer.transform.scale.abs()).ceil().as_uvec2();
        tiled.min(layer.size().max(UVec2::splat(MAX_TILED_SIDE)))
    };
    let size = layers.iter().map(side_needed).fold(UVec2::ONE, UVec2::max);
    let mut packed = RgbaImage::from_pixel(size.x, size.y, [u8::MAX; 4].into());
    for layer in layers {
        let weights = layer.channels.map(|channel| channel.map(|channel| channel.weights(&layer.image)));
        for_each_texel(&mut packed, |x, y, texel| {
            let sample = layer.sample(x, y, size);
            for (byte, weights) in texel.iter_mut().zip(weights) {
                *byte = weights
                    .map_or(*byte, |weights| (black_level(weights) + (sample * weights).element_sum() + 0.5) as u8);
            }
        });
    }
    packed
}

/// Converts a height map to a normal map. A rise from black to white over one texel has a slope of 1.
pub(super) fn normals_from_heights(image: RgbaImage, channel: Channel, clamps: [bool; 2]) -> RgbaImage {
    let weights = channel.weights(&image) / 255.0;
    let mut normals = RgbaImage::new(image.width(), image.height());
    let heights = Layer { image, channels: [None; 4], transform: MapTransform::IDENTITY, clamps };
    for_each_texel(&mut normals, |x, y, texel| {
        let height =
            |right: i64, down: i64| (heights.texel(i64::from(x) + right, i64::from(y) + down) * weights).element_sum();
        // Green points up the image.
        let slope = Vec2::new(height(1, 0) - height(-1, 0), height(0, -1) - height(0, 1)) / 2.0;
        let encoded = Vec3::from((-slope, 1.0)).normalize() * 127.5 + 128.0;
        *texel = encoded.extend(255.0).to_array().map(|value| value as u8);
    });
    normals
}

fn for_each_texel(image: &mut RgbaImage, paint: impl Fn(u32, u32, &mut [u8; 4]) + Sync) {
    let row_size = 4 * image.width().max(1) as usize;
    image.par_chunks_mut(row_size).enumerate().for_each(|(y, row)| {
        (0..).zip(row.as_chunks_mut().0).for_each(|(x, texel)| paint(x, y as u32, texel));
    });
}
