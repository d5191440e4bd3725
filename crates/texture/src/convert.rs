//! Converts an image file to another codec, size or quality.

use crate::encoding::Encoding;
use crate::ktx::{self, Layout};
use crate::{
    Alpha, BasisEncoder, Class, Codec, EXACT_PSNR, Error, Header, Pixels, Result, Usage, basis, decode, jpeg, mips,
    png, transparent, webp,
};

/// With at most this many colours or texels, a lossless WebP is quick to encode and often smaller than a lossy one.
const FEW_COLORS: usize = 16;
const FEW_TEXELS: usize = 128 * 128;
/// Unless a quality is requested, a lossy image is re-encoded only if that shrinks it to this ratio of its size.
const MAX_REENCODED_RATIO: f64 = 0.9;

/// The [`Quality::Loss`] of the best JPEG, whose error equals that of colours quantized to steps of four.
const BEST_JPEG_LOSS: f32 = 0.2;
/// The quality level that corresponds to the best JPEG.
const BEST_JPEG_LEVEL: f32 = 11.0;

/// The largest number of entries in an ETC1S codebook.
const MAX_CODEBOOK: u64 = 16128;
/// The native ETC1S encoder keeps at most this many bytes of samples to train a codebook.
const MAX_SAMPLE_BYTES: u64 = 32 << 20;

/// The quality at which a lossy image is encoded.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Quality {
    /// The quality is a level from 1 to 10, as for gltfpack's `-tq`.
    Level(u8),
    /// The smallest encoding with at least this PSNR, in decibels, is chosen. If the codec cannot reach the PSNR, ETC1S
    /// falls back to UASTC, and lossy WebP to lossless WebP.
    Psnr(f32),
    /// The quality is a continuous loss from 0 (none) to 1 (the lowest level), which is fine enough to meet a size
    /// target. It also applies to PNG, whose colours are then quantized.
    Loss(f32),
}

impl Quality {
    /// The quality level that is used when none is given.
    pub const DEFAULT_LEVEL: u8 = 8;

    /// Returns the [`Quality::Loss`] that is equivalent to a quality level.
    pub fn loss_at(level: u8) -> f32 {
        BEST_JPEG_LOSS + (1.0 - BEST_JPEG_LOSS) * (BEST_JPEG_LEVEL - f32::from(level)) / (BEST_JPEG_LEVEL - 1.0)
    }
}

/// The settings for one call of [`convert`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recipe {
    /// The codec of the result. JPEG drops the alpha channel.
    pub codec: Codec,
    /// The width and height of the result, as [`Resize::apply`](crate::Resize::apply) returns them for the codec.
    pub size: [u32; 2],
    /// The quality of the result. `None` means [`Quality::DEFAULT_LEVEL`].
    pub quality: Option<Quality>,
    /// With a [`Quality::Loss`], this flag lets an opaque PNG become a JPEG if that is smaller.
    pub may_become_jpeg: bool,
    /// The encoder that is used for ETC1S and UASTC.
    pub basis_encoder: BasisEncoder,
    /// This flag flips the image vertically.
    pub flips: bool,
    /// This flag makes [`convert`] decode the result and measure its PSNR.
    pub measures: bool,
}

/// The result of [`convert`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The new file, or `None` if the source should be kept unchanged.
    pub file: Option<Vec<u8>>,
    /// The codec of the new file, or that of the source if there is no new file.
    pub codec: Codec,
    /// The PSNR of the base level's sampled channels against the resized source, in decibels. It is `None` if it was
    /// not measured.
    pub psnr: Option<f64>,
}

impl Recipe {
    /// Creates a recipe for `codec` and `size` at the default quality.
    pub fn new(codec: Codec, size: [u32; 2]) -> Self {
        Self {
            codec,
            size,
            quality: None,
            may_become_jpeg: false,
            basis_encoder: BasisEncoder::default(),
            flips: false,
            measures: false,
        }
    }

    /// Estimates the peak memory of [`convert`] in bytes, not counting the source file.
    pub fn working_memory(&self, source: &Header, usage: &Usage) -> u64 {
        // These sizes were measured on noise, the worst case, and rounded up. They include the pixels and their mip
        // levels.
        let is_native = self.codec.is_ktx2() && self.basis_encoder != BasisEncoder::Reference;
        let per_pixel = match (self.codec, usage.alpha != Alpha::Unused, self.quality) {
            (_, true, _) | (_, _, Some(Quality::Psnr(_))) if is_native => 24,
            _ if is_native => 16,
            (Codec::Etc1s, false, _) => 66,
            (Codec::Etc1s, true, _) => 112,
            (Codec::LosslessWebp, ..) | (Codec::Webp, true, _) | (Codec::Webp, _, Some(Quality::Psnr(_))) => 52,
            (Codec::Png | Codec::Uastc, ..) | (_, _, Some(Quality::Psnr(_))) => 32,
            (Codec::Webp | Codec::Jpeg, ..) => 22,
        };
        let pixels = u64::from(self.size[0]) * u64::from(self.size[1]);
        let codebooks = match self.codec {
            Codec::Etc1s if is_native => (16 * pixels).min(MAX_SAMPLE_BYTES),
            // The reference encoder sorts a codebook with a table of all pairs of entries, and each block adds at most
            // one entry.
            Codec::Etc1s => (pixels / 8).min(MAX_CODEBOOK).pow(2),
            _ => 0,
        };
        source.decoding_memory().max(pixels * per_pixel + codebooks)
    }
}

/// Decodes, resizes and encodes the image file `source`. A caller that already has its pixels passes them as `decoded`.
///
/// If neither the container nor the pixels have to change, the result is never larger than the source.
///
/// # Errors
///
/// Returns an error if the source cannot be decoded, the encoder fails or is not part of this build, or the requested
/// PSNR cannot be reached.
pub fn convert(source: &[u8], decoded: Option<Pixels>, usage: &Usage, recipe: &Recipe) -> Result<Converted> {
    let header = Header::read_within_limits(source)?;
    let unchanged = Converted { file: None, codec: header.codec, psnr: Some(EXACT_PSNR) };
    let has_right_color_space = header.is_srgb.is_none_or(|is_srgb| is_srgb == (usage.class == Class::Color));
    let can_keep_source = header.size == recipe.size && !recipe.flips && has_right_color_space;
    // The author of a KTX2 chose its codec, and re-encoding could only add error. A 16-bit PNG would lose half its
    // bits.
    let keeps_ktx2 = header.codec.is_ktx2() && recipe.codec.is_ktx2() && recipe.quality.is_none();
    let has_loss_target = matches!(recipe.quality, Some(Quality::Loss(_)));
    if can_keep_source && (keeps_ktx2 || header.is_16_bit && recipe.codec == Codec::Png && !has_loss_target) {
        return Ok(unchanged);
    }

    let image = PreparedImage::new(decoded.map_or_else(|| decode(source), Ok)?, usage, recipe);
    let encoded = match recipe.quality {
        None => image.into_level(recipe, Quality::DEFAULT_LEVEL)?,
        Some(Quality::Level(level)) => image.into_level(recipe, level)?,
        Some(Quality::Psnr(min_psnr)) => image.smallest_with_psnr(recipe, min_psnr.into())?,
        Some(Quality::Loss(loss)) => image.at_loss(recipe, loss.clamp(0.0, 1.0))?,
    };

    let is_same_format = match header.codec.is_ktx2() {
        true => header.codec == encoded.codec,
        false => header.codec.file_extension() == encoded.codec.file_extension(),
    };
    let is_lossy_reencode = recipe.quality.is_none() && matches!(encoded.codec, Codec::Jpeg | Codec::Webp);
    let max_size = source.len() as f64 * if is_lossy_reencode { MAX_REENCODED_RATIO } else { 1.0 };
    if can_keep_source
        && (is_same_format || has_loss_target && recipe.codec == header.codec)
        && encoded.file.len() as f64 >= max_size
    {
        return Ok(unchanged);
    }
    Ok(Converted { file: Some(encoded.file), codec: encoded.codec, psnr: encoded.psnr })
}

/// The resized image and its mip levels, ready for an encoder.
struct PreparedImage<'a> {
    levels: Vec<Pixels>,
    usage: &'a Usage,
}

struct Encoded {
    file: Vec<u8>,
    codec: Codec,
    psnr: Option<f64>,
}

impl<'a> PreparedImage<'a> {
    fn new(mut pixels: Pixels, usage: &'a Usage, recipe: &Recipe) -> Self {
        if recipe.codec.is_ktx2() && usage.is_red_only() {
            pixels.texels_mut().iter_mut().for_each(|texel| *texel = [texel[0], texel[0], texel[0], u8::MAX]);
        } else if usage.alpha == Alpha::Unused {
            pixels.texels_mut().iter_mut().for_each(|texel| texel[3] = u8::MAX);
        }
        if recipe.flips {
            pixels.flip();
        }
        let mut levels = mips::levels(pixels, recipe.size, usage, recipe.codec.is_ktx2() && usage.has_mips);
        // A PSNR target covers every texel, including transparent ones.
        let may_flatten = recipe.codec == Codec::Webp && !matches!(recipe.quality, Some(Quality::Psnr(_)));
        if may_flatten && matches!(usage.alpha, Alpha::Blend | Alpha::Mask(_)) {
            transparent::flatten(&mut levels[0]);
        }
        Self { levels, usage }
    }

    /// Encodes once and consumes the image. The pixels of a KTX2 are then freed level by level, before Zstandard
    /// starts, which lowers the peak memory.
    fn into_level(self, recipe: &Recipe, level: u8) -> Result<Encoded> {
        let class = self.usage.class;
        match Encoding::at_level(recipe.codec, level, class, recipe.basis_encoder) {
            Encoding::Basis(settings) if !recipe.measures => {
                let layout = self.layout();
                let payload = basis::encode(self.levels.into(), settings, class)?;
                let file = ktx::write(payload, recipe.size, layout, class == Class::Color)?;
                Ok(Encoded { file, codec: recipe.codec, psnr: None })
            }
            _ => self.at_level(recipe, level),
        }
    }

    fn at_level(&self, recipe: &Recipe, level: u8) -> Result<Encoded> {
        let encoded = self
            .encode(Encoding::at_level(recipe.codec, level, self.usage.class, recipe.basis_encoder), recipe.measures)?;
        let is_simple = self.levels[0].texels().len() <= FEW_TEXELS || self.levels[0].has_at_most_colors(FEW_COLORS);
        if is_simple { self.or_lossless(encoded) } else { Ok(encoded) }
    }

    fn at_loss(&self, recipe: &Recipe, loss: f32) -> Result<Encoded> {
        let level =
            BEST_JPEG_LEVEL - (BEST_JPEG_LEVEL - 1.0) * (loss - BEST_JPEG_LOSS).max(0.0) / (1.0 - BEST_JPEG_LOSS);
        let encoding = match Encoding::jpeg(level, self.usage.class) {
            // The bytes that subsampling saves are first spent on quality, so that the size does not jump where it
            // starts.
            Encoding::Jpeg(quality) if jpeg::subsamples_chroma(quality, self.usage.class) => {
                Encoding::SubsampledJpeg(quality + quality.saturating_sub(60) / 6)
            }
            full_chroma => full_chroma,
        };
        let jpeg = || self.encode(encoding, recipe.measures);
        let step = 1.0 + 4.0 * loss.min(BEST_JPEG_LOSS) / BEST_JPEG_LOSS + BEST_JPEG_LEVEL - level;
        let png = || self.encode(Encoding::QuantizedPng(step), recipe.measures);
        match recipe.codec {
            Codec::Jpeg => jpeg(),
            Codec::Png if !recipe.may_become_jpeg || loss < BEST_JPEG_LOSS || !self.levels[0].is_opaque() => png(),
            Codec::Png if !self.levels[0].is_mostly_flat() => jpeg(),
            Codec::Png => Ok(std::cmp::min_by_key(png()?, jpeg()?, |encoded| encoded.file.len())),
            Codec::Etc1s | Codec::Uastc => {
                self.encode(Encoding::basis(recipe.codec, level, recipe.basis_encoder), recipe.measures)
            }
            _ => self.at_level(recipe, level.round() as u8),
        }
    }

    fn smallest_with_psnr(&self, recipe: &Recipe, min_psnr: f64) -> Result<Encoded> {
        let meets_psnr = |encoded: &Encoded| encoded.psnr >= Some(min_psnr.min(EXACT_PSNR));
        for encodings in Encoding::candidates(recipe.codec, recipe.basis_encoder) {
            let Some((&best, mut remaining)) = encodings.split_last() else { continue };
            let mut smallest = self.encode(best, true)?;
            if !meets_psnr(&smallest) {
                continue;
            }
            while let Some(&middle) = remaining.get(remaining.len() / 2) {
                let encoded = self.encode(middle, true)?;
                remaining = if meets_psnr(&encoded) {
                    &remaining[..remaining.len() / 2]
                } else {
                    &remaining[remaining.len() / 2 + 1..]
                };
                if meets_psnr(&encoded) && encoded.file.len() < smallest.file.len() {
                    smallest = encoded;
                }
            }
            return self.or_lossless(smallest);
        }
        Err(Error::OutOfReach)
    }

    fn or_lossless(&self, lossy: Encoded) -> Result<Encoded> {
        if lossy.codec != Codec::Webp {
            return Ok(lossy);
        }
        let lossless = self.encode(Encoding::LosslessWebp, false)?;
        Ok(if lossless.file.len() <= lossy.file.len() { lossless } else { lossy })
    }

    fn encode(&self, encoding: Encoding, measure_psnr: bool) -> Result<Encoded> {
        let pixels = &self.levels[0];
        let is_color = self.usage.class == Class::Color;
        let file = match encoding {
            Encoding::Png => png::encode(pixels),
            Encoding::QuantizedPng(step) => png::encode(&pixels.quantized(step)),
            Encoding::Jpeg(quality) => {
                jpeg::encode(pixels, quality, jpeg::subsamples_chroma(quality, self.usage.class))
            }
            Encoding::SubsampledJpeg(quality) => jpeg::encode(pixels, quality, true),
            Encoding::Webp(quality) => webp::encode(pixels, Some(quality)),
            Encoding::LosslessWebp => webp::encode(pixels, None),
            Encoding::Basis(settings) => ktx::write(
                basis::encode(self.levels[..].into(), settings, self.usage.class)?,
                pixels.size(),
                self.layout(),
                is_color,
            ),
        }?;
        let psnr = match encoding {
            Encoding::Png | Encoding::LosslessWebp => Some(EXACT_PSNR),
            _ if measure_psnr => Some(pixels.psnr(&decode(&file)?, self.usage.sampled())),
            _ => None,
        };
        Ok(Encoded { file, codec: encoding.codec(), psnr })
    }

    fn layout(&self) -> Layout {
        match self.levels.iter().all(Pixels::is_opaque) {
            true if self.usage.is_red_only() => Layout::Red,
            true => Layout::Rgb,
            false => Layout::Rgba,
        }
    }
}
