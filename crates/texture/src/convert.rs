//! From one file to another.

use crate::codec::Encoding;
use crate::ktx::{self, Layout};
use crate::{
    Alpha, BasisEncoder, Class, Codec, EXACT_PSNR, Error, Header, Pixels, Result, Usage, basis, decode, hidden, jpeg,
    mips, png, webp,
};

/// With so few colours or texels, a lossless WebP is quick to make and often the smaller one.
const FEW_COLORS: usize = 16;
const FEW_TEXELS: usize = 128 * 128;
/// Unless a quality is asked for, a second lossy encoding has to leave no more than this share of the bytes.
const WORTH_A_GENERATION: f64 = 0.9;

/// The loss of the best JPEG, whose error is that of colours in steps of four.
const JPEG_LOSS: f32 = 0.2;
/// The level that such a JPEG would have.
const ABOVE_ALL_LEVELS: f32 = 11.0;

/// The most entries in an ETC1S codebook.
const MAX_CODEBOOK: u64 = 16128;
/// The most that our encoder holds to learn one from.
const MAX_SAMPLE_BYTES: u64 = 32 << 20;

/// How good a lossy image is to be.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Quality {
    /// From 1 to 10, as gltfpack's `-tq`.
    Level(u8),
    /// The smallest encoding with at least this PSNR, in decibels. Where the codec cannot reach it, ETC1S gives way to
    /// UASTC, and lossy WebP to lossless.
    Psnr(f32),
    /// From 0 for none to 1 for the lowest level, in steps that are fine enough to fit a size. A PNG loses too: its
    /// colours are rounded.
    Loss(f32),
}

impl Quality {
    /// The level of an image for which none is given.
    pub const DEFAULT_LEVEL: u8 = 8;

    /// The [`Quality::Loss`] that a level stands for.
    pub fn loss_at(level: u8) -> f32 {
        JPEG_LOSS + (1.0 - JPEG_LOSS) * (ABOVE_ALL_LEVELS - f32::from(level)) / (ABOVE_ALL_LEVELS - 1.0)
    }
}

/// What is to become of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recipe {
    /// JPEG loses alpha.
    pub codec: Codec,
    /// As [`Resize::apply`](crate::Resize::apply) gives it for the codec.
    pub size: [u32; 2],
    /// None is level 8.
    pub quality: Option<Quality>,
    /// Under a [`Quality::Loss`], an opaque PNG becomes a JPEG where that is smaller.
    pub may_become_jpeg: bool,
    /// For ETC1S and UASTC.
    pub basis_encoder: BasisEncoder,
    /// Turns the image upside down.
    pub flips: bool,
    /// Decodes the result to find its PSNR.
    pub measures: bool,
}

/// The result of [`convert`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// None if the source serves better as it is.
    pub file: Option<Vec<u8>>,
    /// Of the file, or else of the source.
    pub codec: Codec,
    /// Of the sampled channels of the largest level, against the source at that size. None if it was not measured.
    pub psnr: Option<f64>,
}

impl Recipe {
    /// At the default quality.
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

    /// About the most bytes that [`convert`] holds at once, besides its source.
    pub fn working_memory(&self, source: &Header, usage: &Usage) -> u64 {
        // Measured on noise, which is the worst case, and rounded up. They include the pixels and their mip levels.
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
            // The reference orders a codebook by a table of all pairs of its entries, at most one for each block.
            Codec::Etc1s => (pixels / 8).min(MAX_CODEBOOK).pow(2),
            _ => 0,
        };
        source.decoding_memory().max(pixels * per_pixel + codebooks)
    }
}

/// Decodes `source` unless its pixels come along, resizes it and encodes it. If neither the container nor the pixels
/// are to change, the result is never larger than the source.
///
/// # Errors
/// If the source cannot be decoded, an encoder fails, or a PSNR is out of reach.
pub fn convert(source: &[u8], decoded: Option<Pixels>, usage: &Usage, recipe: &Recipe) -> Result<Converted> {
    let header = Header::read_within_limits(source)?;
    let unchanged = Converted { file: None, codec: header.codec, psnr: Some(EXACT_PSNR) };
    let is_right_space = header.is_srgb.is_none_or(|is_srgb| is_srgb == (usage.class == Class::Color));
    let could_stay = header.size == recipe.size && !recipe.flips && is_right_space;
    // Its author chose a KTX2's codec, and ours could only lose more. A PNG of 16 bits would lose half of them.
    let is_final = header.codec.is_ktx2() && recipe.codec.is_ktx2() && recipe.quality.is_none();
    let is_fitted = matches!(recipe.quality, Some(Quality::Loss(_)));
    if could_stay && (is_final || header.is_deep && recipe.codec == Codec::Png && !is_fitted) {
        return Ok(unchanged);
    }

    let image = Prepared::new(decoded.map_or_else(|| decode(source), Ok)?, usage, recipe);
    let attempt = match recipe.quality {
        None => image.only_at_level(recipe, Quality::DEFAULT_LEVEL)?,
        Some(Quality::Level(level)) => image.only_at_level(recipe, level)?,
        Some(Quality::Psnr(least)) => image.smallest_holding(recipe, least.into())?,
        Some(Quality::Loss(loss)) => image.at_loss(recipe, loss.clamp(0.0, 1.0))?,
    };

    let is_same_format = match header.codec.is_ktx2() {
        true => header.codec == attempt.codec,
        false => header.codec.file_extension() == attempt.codec.file_extension(),
    };
    let loses_again = recipe.quality.is_none() && matches!(attempt.codec, Codec::Jpeg | Codec::Webp);
    let most = source.len() as f64 * if loses_again { WORTH_A_GENERATION } else { 1.0 };
    if could_stay && (is_same_format || is_fitted && recipe.codec == header.codec) && attempt.file.len() as f64 >= most
    {
        return Ok(unchanged);
    }
    Ok(Converted { file: Some(attempt.file), codec: attempt.codec, psnr: attempt.psnr })
}

/// An image as the encoders get it.
struct Prepared<'a> {
    levels: Vec<Pixels>,
    usage: &'a Usage,
}

struct Attempt {
    file: Vec<u8>,
    codec: Codec,
    psnr: Option<f64>,
}

impl<'a> Prepared<'a> {
    fn new(mut pixels: Pixels, usage: &'a Usage, recipe: &Recipe) -> Self {
        if recipe.codec.is_ktx2() && usage.is_red_alone() {
            pixels.texels_mut().iter_mut().for_each(|texel| *texel = [texel[0], texel[0], texel[0], u8::MAX]);
        } else if usage.alpha == Alpha::Unused {
            pixels.texels_mut().iter_mut().for_each(|texel| texel[3] = u8::MAX);
        }
        if recipe.flips {
            pixels.flip();
        }
        let mut levels = mips::levels(pixels, recipe.size, usage, recipe.codec.is_ktx2() && usage.has_mips);
        // A PSNR is a promise about every texel.
        let is_free = recipe.codec == Codec::Webp && !matches!(recipe.quality, Some(Quality::Psnr(_)));
        if is_free && matches!(usage.alpha, Alpha::Blend | Alpha::Mask(_)) {
            hidden::flatten(&mut levels[0]);
        }
        Self { levels, usage }
    }

    /// The pixels of a KTX2 can then go level by level, and before Zstandard starts, which lowers the peak of memory.
    fn only_at_level(self, recipe: &Recipe, level: u8) -> Result<Attempt> {
        let class = self.usage.class;
        match Encoding::at_level(recipe.codec, level, class, recipe.basis_encoder) {
            Encoding::Basis(settings) if !recipe.measures => {
                let layout = self.layout();
                let payload = basis::encode(self.levels.into(), settings, class)?;
                let file = ktx::write(payload, recipe.size, layout, class == Class::Color)?;
                Ok(Attempt { file, codec: recipe.codec, psnr: None })
            }
            _ => self.at_level(recipe, level),
        }
    }

    fn at_level(&self, recipe: &Recipe, level: u8) -> Result<Attempt> {
        let attempt = self.attempt(
            Encoding::at_level(recipe.codec, level, self.usage.class, recipe.basis_encoder),
            recipe.measures,
        )?;
        let is_simple = self.levels[0].texels().len() <= FEW_TEXELS || self.levels[0].has_at_most_colors(FEW_COLORS);
        if is_simple { self.or_lossless(attempt) } else { Ok(attempt) }
    }

    fn at_loss(&self, recipe: &Recipe, loss: f32) -> Result<Attempt> {
        let level = ABOVE_ALL_LEVELS - (ABOVE_ALL_LEVELS - 1.0) * (loss - JPEG_LOSS).max(0.0) / (1.0 - JPEG_LOSS);
        let encoding = match Encoding::jpeg(level, self.usage.class) {
            // What halving the chroma saves goes to quality at first, so that the size does not jump there.
            Encoding::Jpeg(quality) if jpeg::halves_chroma(quality, self.usage.class) => {
                Encoding::HalfChromaJpeg(quality + quality.saturating_sub(60) / 6)
            }
            full_chroma => full_chroma,
        };
        let jpeg = || self.attempt(encoding, recipe.measures);
        let step = 1.0 + 4.0 * loss.min(JPEG_LOSS) / JPEG_LOSS + ABOVE_ALL_LEVELS - level;
        let png = || self.attempt(Encoding::RoundedPng(step), recipe.measures);
        match recipe.codec {
            Codec::Jpeg => jpeg(),
            Codec::Png if !recipe.may_become_jpeg || loss < JPEG_LOSS || !self.levels[0].is_opaque() => png(),
            Codec::Png if !self.levels[0].is_mostly_flat() => jpeg(),
            Codec::Png => Ok(std::cmp::min_by_key(png()?, jpeg()?, |attempt| attempt.file.len())),
            Codec::Etc1s | Codec::Uastc => {
                self.attempt(Encoding::basis(recipe.codec, level, recipe.basis_encoder), recipe.measures)
            }
            _ => self.at_level(recipe, level.round() as u8),
        }
    }

    fn smallest_holding(&self, recipe: &Recipe, least: f64) -> Result<Attempt> {
        let holds = |attempt: &Attempt| attempt.psnr >= Some(least.min(EXACT_PSNR));
        for encodings in Encoding::family(recipe.codec, recipe.basis_encoder) {
            let Some((&finest, mut open)) = encodings.split_last() else { continue };
            let mut smallest = self.attempt(finest, true)?;
            if !holds(&smallest) {
                continue;
            }
            while let Some(&middle) = open.get(open.len() / 2) {
                let attempt = self.attempt(middle, true)?;
                open = if holds(&attempt) { &open[..open.len() / 2] } else { &open[open.len() / 2 + 1..] };
                if holds(&attempt) && attempt.file.len() < smallest.file.len() {
                    smallest = attempt;
                }
            }
            return self.or_lossless(smallest);
        }
        Err(Error::OutOfReach)
    }

    fn or_lossless(&self, lossy: Attempt) -> Result<Attempt> {
        if lossy.codec != Codec::Webp {
            return Ok(lossy);
        }
        let lossless = self.attempt(Encoding::LosslessWebp, false)?;
        Ok(if lossless.file.len() <= lossy.file.len() { lossless } else { lossy })
    }

    fn attempt(&self, encoding: Encoding, measures: bool) -> Result<Attempt> {
        let pixels = &self.levels[0];
        let is_color = self.usage.class == Class::Color;
        let file = match encoding {
            Encoding::Png => png::encode(pixels),
            Encoding::RoundedPng(step) => png::encode(&pixels.rounded(step)),
            Encoding::Jpeg(quality) => jpeg::encode(pixels, quality, jpeg::halves_chroma(quality, self.usage.class)),
            Encoding::HalfChromaJpeg(quality) => jpeg::encode(pixels, quality, true),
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
            _ if measures => Some(pixels.psnr(&decode(&file)?, self.usage.sampled())),
            _ => None,
        };
        Ok(Attempt { file, codec: encoding.codec(), psnr })
    }

    fn layout(&self) -> Layout {
        match self.levels.iter().all(Pixels::is_opaque) {
            true if self.usage.is_red_alone() => Layout::Red,
            true => Layout::Rgb,
            false => Layout::Rgba,
        }
    }
}
