//! Converts an image file to another codec, size or quality.

use std::borrow::Cow;

use crate::decode::jpeg_noise;
use crate::{
    Alpha, BasisEncoder, Class, Codec, EXACT_PSNR, Error, Header, Importance, Pixels, Quality, Result, Usage, decode,
    decode_levels, detail, encoding, quality, resize, transparent,
};

/// With at most this many colours or texels, a lossless WebP is quick to encode and often smaller than a lossy one.
const FEW_COLORS: usize = 16;
const FEW_TEXELS: usize = 128 * 128;
/// Unless a quality is requested, a lossy image is re-encoded only if that shrinks it to this ratio of its size.
const MAX_REENCODED_RATIO: f64 = 0.9;
/// Lambda is at least this many times the noise of a JPEG source. At 1.4 times, the result would have as much error
/// again as the source has.
const NOISE_LAMBDA_RATIO: f32 = 0.5;

/// The largest number of entries in an ETC1S codebook.
const MAX_CODEBOOK: u64 = 16128;
/// The native ETC1S encoder keeps at most this many bytes of samples to train a codebook.
const MAX_SAMPLE_BYTES: u64 = 32 << 20;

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
    /// This says how much a squared error in the image shows, where 1 stands for a base colour. At a quality level, an
    /// image with a lower sensitivity gets fewer bytes.
    pub sensitivity: f32,
    /// This flag lets a lossy image at a quality level be smaller than `size`, if that loses no detail.
    pub may_shrink: bool,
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
    /// The PSNR of the base level's sampled texels and channels against the resized source, in decibels. It is `None`
    /// if it was not measured.
    pub psnr: Option<f64>,
}

impl Recipe {
    /// Creates a recipe for `codec` and `size` at the default quality.
    pub fn new(codec: Codec, size: [u32; 2]) -> Self {
        Self {
            codec,
            size,
            quality: None,
            sensitivity: 1.0,
            may_shrink: false,
            basis_encoder: BasisEncoder::default(),
            flips: false,
            measures: false,
        }
    }

    /// Estimates the peak memory of [`convert`] in bytes, not counting the source file.
    pub fn working_memory(&self, source: &Header, usage: &Usage) -> u64 {
        // These sizes were measured on noise, the worst case, and rounded up. They include the pixels and their mip
        // levels.
        let is_native = self.codec.is_ktx2() && !self.uses_reference_encoder();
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

    fn uses_reference_encoder(&self) -> bool {
        self.codec.is_ktx2() && self.basis_encoder == BasisEncoder::Reference
    }
}

/// Decodes, resizes and encodes the image file `source`. A caller that already has its pixels passes them as `decoded`.
///
/// The texels and the channels that `importance` and `usage` call unsampled are not preserved. If no pixel has to
/// change, the source is kept in place of a larger result in the same container, or of a larger JPEG or lossy WebP.
///
/// # Errors
///
/// Returns an error if the source cannot be decoded, the encoder fails or is not part of this build, or the requested
/// PSNR cannot be reached.
pub fn convert(
    source: &[u8],
    decoded: Option<Pixels>,
    usage: &Usage,
    importance: &Importance,
    recipe: &Recipe,
) -> Result<Converted> {
    let header = Header::read_within_limits(source)?;
    let unchanged = Converted { file: None, codec: header.codec, psnr: Some(EXACT_PSNR) };
    let has_right_color_space = header.is_srgb.is_none_or(|is_srgb| is_srgb == (usage.class == Class::Color));
    let can_keep_source = header.size == recipe.size && !recipe.flips && has_right_color_space;
    // The author of a KTX2 chose its codec, and re-encoding could only add error. A 16-bit PNG would lose half its
    // bits.
    let keeps_ktx2 = header.codec.is_ktx2() && recipe.codec.is_ktx2() && recipe.quality.is_none();
    if can_keep_source && (keeps_ktx2 || header.is_16_bit && recipe.codec == Codec::Png) {
        return Ok(unchanged);
    }

    let pixels = resize(decoded.map_or_else(|| decode(source), Ok)?, recipe.size, recipe.flips, usage);
    let conversion = Conversion::new(usage, importance, recipe);
    let encoded = match recipe.quality.unwrap_or(Quality::Level(Quality::DEFAULT_LEVEL)) {
        Quality::Level(level) => conversion.at_lambda(pixels, lambda_at(level, source, &header, recipe))?,
        Quality::Psnr(min_psnr) => conversion.smallest_with_psnr(pixels, min_psnr.into())?,
    };
    if can_keep_source && !encoded.is_worth_more_than(source, &header, recipe) {
        return Ok(unchanged);
    }
    Ok(Converted { file: Some(encoded.file), codec: encoded.codec, psnr: encoded.psnr })
}

/// Encodes `pixels` for the least distortion plus `lambda` times the bits, unless the recipe has a quality of its own.
///
/// It also returns the mip levels that the file decodes to, for a search that measures its own distortion.
///
/// # Errors
///
/// Returns an error if the encoder fails or is not part of this build.
pub fn encode_at(
    pixels: Pixels,
    usage: &Usage,
    importance: &Importance,
    recipe: &Recipe,
    lambda: f32,
) -> Result<(Converted, Vec<Pixels>)> {
    let pixels = resize(pixels, recipe.size, recipe.flips, usage);
    let recipe = &Recipe { may_shrink: false, measures: false, ..*recipe };
    let conversion = Conversion::new(usage, importance, recipe);
    let of_level =
        |level: u8| quality::level_lambdas(recipe.codec)[usize::from(level.clamp(1, 10) - 1)] / recipe.sensitivity;
    let Encoded { file, codec, .. } = match recipe.quality {
        None => conversion.at_lambda(pixels.clone(), lambda),
        Some(Quality::Level(level)) => conversion.at_lambda(pixels.clone(), of_level(level)),
        Some(Quality::Psnr(min_psnr)) => match conversion.smallest_with_psnr(pixels.clone(), min_psnr.into()) {
            Err(Error::OutOfReach) => conversion.encode(vec![pixels.clone()].into(), Codec::Png, 0.0, false),
            result => result,
        },
    }?;
    let levels = decode_levels(&file)?;
    let psnr = pixels.sampled_psnr(&levels[0], usage.sampled(), &conversion.importance);
    Ok((Converted { file: Some(file), codec, psnr: Some(psnr) }, levels))
}

/// Returns the lambda of a quality level, which is clamped to `1..=10`.
fn lambda_at(level: u8, source: &[u8], header: &Header, recipe: &Recipe) -> f32 {
    let lambda = quality::level_lambdas(recipe.codec)[usize::from(level.clamp(1, 10) - 1)];
    // The reference encoder has its ten levels and nothing between them.
    if recipe.uses_reference_encoder() {
        return lambda;
    }
    // Shrinking averages the noise.
    let texels = |[width, height]: [u32; 2]| width as f32 * height as f32;
    let noise = if header.codec == Codec::Jpeg { jpeg_noise(source).unwrap_or(0.0) } else { 0.0 };
    let noise = noise * (texels(recipe.size) / texels(header.size)).min(1.0);
    (lambda / recipe.sensitivity).max(NOISE_LAMBDA_RATIO * noise) * quality::lambda_scale(recipe.codec, recipe.size)
}

/// The settings that all attempts to encode one image share.
struct Conversion<'a> {
    usage: &'a Usage,
    importance: Importance,
    recipe: &'a Recipe,
}

struct Encoded {
    file: Vec<u8>,
    codec: Codec,
    psnr: Option<f64>,
}

impl Encoded {
    /// Returns whether this file should replace a source that has the right pixels.
    fn is_worth_more_than(&self, source: &[u8], header: &Header, recipe: &Recipe) -> bool {
        let is_same_format = match header.codec.is_ktx2() {
            true => header.codec == self.codec,
            false => header.codec.file_extension() == self.codec.file_extension(),
        };
        // These codecs have no other benefit than their size, and every viewer reads the source.
        let is_for_size = matches!(recipe.codec, Codec::Jpeg | Codec::Webp) && header.codec.is_plain();
        let is_lossy_reencode =
            is_same_format && recipe.quality.is_none() && matches!(self.codec, Codec::Jpeg | Codec::Webp);
        let max_size = source.len() as f64 * if is_lossy_reencode { MAX_REENCODED_RATIO } else { 1.0 };
        !(is_same_format || is_for_size) || (self.file.len() as f64) < max_size
    }
}

impl<'a> Conversion<'a> {
    fn new(usage: &'a Usage, importance: &Importance, recipe: &'a Recipe) -> Self {
        let sampled = usage.sampled();
        let importance = if recipe.flips { importance.flipped() } else { importance.clone() };
        let channels =
            std::array::from_fn(|channel| if sampled[channel] { importance.channels()[channel] } else { 0.0 });
        let importance = match recipe.quality {
            Some(Quality::Psnr(_)) => importance.uniform(sampled),
            _ => importance.with_channels(channels),
        };
        Self { usage, importance, recipe }
    }

    fn at_lambda(&self, mut pixels: Pixels, mut lambda: f32) -> Result<Encoded> {
        let Self { usage, ref importance, recipe: &Recipe { codec, may_shrink, .. } } = *self;
        let is_simple =
            codec == Codec::Webp && (pixels.texels().len() <= FEW_TEXELS || pixels.has_at_most_colors(FEW_COLORS));
        let lossless = is_simple.then(|| self.lossless_webp(pixels.clone())).transpose()?;
        while may_shrink && let Some(half) = detail::halved_without_loss(&pixels, codec, lambda, usage, importance) {
            pixels = half;
            // Each texel now covers four times the surface.
            lambda /= if self.recipe.uses_reference_encoder() { 1.0 } else { 4.0 };
        }
        let lossy = self.encode(self.prepare(pixels, codec).into(), codec, lambda, self.recipe.measures)?;
        Ok(lossless.filter(|lossless| lossless.file.len() <= lossy.file.len()).unwrap_or(lossy))
    }

    fn smallest_with_psnr(&self, pixels: Pixels, min_psnr: f64) -> Result<Encoded> {
        let codec = self.recipe.codec;
        // Lossless WebP may be the smaller one at any PSNR, and UASTC is never smaller than ETC1S.
        let lossless = (codec == Codec::Webp).then(|| self.lossless_webp(pixels.clone())).transpose()?;
        let levels = self.prepare(pixels, codec);
        let mut smallest = self.bisect(&levels, codec, min_psnr)?;
        if smallest.is_none() && codec == Codec::Etc1s {
            smallest = self.bisect(&levels, Codec::Uastc, min_psnr)?;
        }
        lossless.into_iter().chain(smallest).min_by_key(|encoded| encoded.file.len()).ok_or(Error::OutOfReach)
    }

    /// Returns the smallest encoding with at least `min_psnr`, if `codec` reaches that.
    fn bisect(&self, levels: &[Pixels], codec: Codec, min_psnr: f64) -> Result<Option<Encoded>> {
        let attempt = |lambda: f32| {
            let encoded = self.encode(levels.into(), codec, lambda, true)?;
            Ok(Some(encoded).filter(|encoded| encoded.psnr >= Some(min_psnr.min(EXACT_PSNR))))
        };
        let lambdas = quality::searched_lambdas(codec, self.recipe.basis_encoder);
        let Some(mut smallest) = attempt(lambdas[0])? else { return Ok(None) };
        let mut remaining = &lambdas[1..];
        while let Some(&lambda) = remaining.get(remaining.len() / 2) {
            let (finer, coarser) = remaining.split_at(remaining.len() / 2);
            let encoded = attempt(lambda)?;
            remaining = if encoded.is_some() { &coarser[1..] } else { finer };
            smallest = encoded.filter(|encoded| encoded.file.len() < smallest.file.len()).unwrap_or(smallest);
        }
        Ok(Some(smallest))
    }

    fn lossless_webp(&self, pixels: Pixels) -> Result<Encoded> {
        self.encode(self.prepare(pixels, Codec::LosslessWebp).into(), Codec::LosslessWebp, 0.0, false)
    }

    fn prepare(&self, pixels: Pixels, codec: Codec) -> Vec<Pixels> {
        let mut levels = encoding::prepare(pixels, codec, self.usage, &self.importance);
        // A PSNR target covers transparent texels too.
        let may_flatten = self.recipe.codec == Codec::Webp && !matches!(self.recipe.quality, Some(Quality::Psnr(_)));
        if may_flatten && matches!(self.usage.alpha, Alpha::Blend | Alpha::Mask(_)) {
            transparent::flatten(&mut levels[0]);
        }
        levels
    }

    fn encode(&self, levels: Cow<[Pixels]>, codec: Codec, lambda: f32, measures: bool) -> Result<Encoded> {
        let encode = |levels| {
            encoding::encode_at(levels, codec, lambda, self.usage, &self.importance, self.recipe.basis_encoder)
        };
        if codec.is_lossless() || !measures {
            return Ok(Encoded { file: encode(levels)?, codec, psnr: codec.is_lossless().then_some(EXACT_PSNR) });
        }
        let file = encode(Cow::Borrowed(&levels))?;
        let psnr = levels[0].sampled_psnr(&decode(&file)?, self.usage.sampled(), &self.importance);
        Ok(Encoded { file, codec, psnr: Some(psnr) })
    }
}
