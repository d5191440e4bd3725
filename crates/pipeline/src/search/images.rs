//! Chooses the format, the size and the quality of one image.
//!
//! The quality needs no search, since each encoder takes the price of a bit. Formats and sizes are tried, starting from
//! the best so far and moving to neighbouring sizes while that pays. Every candidate is a real file, measured on the model.
//! The errors of the best one give more weight to the places that have suffered most.

use gltfpack_compare::{Distortion, ErrorMap, ImageProbe, Sensitivity, Studio};
use gltfpack_document::Result;
use gltfpack_optimize::options::Codec;
use gltfpack_optimize::{EncodedImage, TunableImage};
use gltfpack_texture::{Pixels, decode_levels};

use super::cost::{Cost, Prices};

/// When the price of a byte changes, an image's bytes and its error change by about these powers of the ratio.
const BYTES_EXPONENT: f64 = -0.45;
const ERROR_EXPONENT: f64 = 0.55;
/// Before anything is encoded, a sampled texel is expected to take this many bytes, and the codec's error to cost as much
/// as this ratio of them.
const TYPICAL_BYTES_PER_TEXEL: f64 = 0.07;
const TYPICAL_CODEC_ERROR: f64 = 0.9;
/// An image is encoded again only if its lambda has changed by more than this factor.
const SAME_LAMBDA: f32 = 1.04;
/// Other formats and sizes are tried again only if the prices have changed by more than this factor.
const SAME_PRICES: f64 = 1.8;
/// A codec is not tried again if it has cost this many times as much as the best one.
const HOPELESS: f64 = 1.2;
/// A larger size is tried only if its resolution removes at least this ratio of the whole cost.
const MIN_RESOLUTION_GAIN: f64 = 0.1;
/// A smaller size is tried only if its resolution adds at most this ratio of the whole cost.
const MAX_RESOLUTION_LOSS: f64 = 0.45;
/// The encoders take lambdas in this range.
const LAMBDAS: [f32; 2] = [0.02, 2000.0];

/// One encoding of the image.
#[derive(Clone)]
pub(super) struct Candidate {
    pub(super) image: EncodedImage,
    pub(super) cost: Cost,
    errors: ErrorMap,
    /// The source's own file has no settings.
    settings: Option<Settings>,
}

#[derive(Clone, Copy)]
struct Settings {
    codec: Codec,
    /// This is an index into the sizes.
    size: usize,
    lambda: f32,
    /// This is true if the errors of an earlier candidate have steered the encoder.
    is_reweighted: bool,
}

/// The best lossy candidate of the last refinement, from which others are predicted.
#[derive(Clone, Copy)]
struct Anchor {
    candidate: usize,
    prices: Prices,
}

/// The state of the search for one image.
pub(super) struct ImageSearch<'a> {
    pub(super) image: TunableImage<'a>,
    probe: ImageProbe<'a>,
    /// There is none if the image has only one candidate.
    sensitivity: Option<Sensitivity>,
    /// Each size, from the largest down, with the distortion that its resolution alone causes.
    sizes: Vec<([u32; 2], Distortion)>,
    /// The ratio of the texels that surfaces sample.
    coverage: f64,
    candidates: Vec<Candidate>,
    anchor: Option<Anchor>,
    /// Formats and sizes were last compared at these prices.
    explored_at: Option<Prices>,
    hopeless: Vec<Codec>,
}

impl<'a> ImageSearch<'a> {
    /// Measures the image's sensitivity, and the error of each size.
    pub(super) fn new(image: TunableImage<'a>, studio: &'a Studio) -> Result<Self> {
        let probe = studio.image(image.textures());
        let mut search = Self {
            coverage: image.coverage().coverage().into(),
            image,
            probe,
            sensitivity: None,
            sizes: Vec::new(),
            candidates: Vec::new(),
            anchor: None,
            explored_at: None,
            hopeless: Vec::new(),
        };
        let Self { image, probe, .. } = &search;
        let unchanged = image.unchanged();
        let sizes = image.sizes();
        // The loss in an image that no surface shows cannot be measured, so it gets none that was not asked for.
        if sizes.is_empty() || probe.is_empty() {
            let encoded = unchanged.map_or_else(|| image.encode_as_requested(), Ok)?;
            let errors = decode_levels(encoded.file()).map(|levels| probe.errors(levels, image.is_flipped()));
            search.add(encoded, errors.unwrap_or_default(), None);
            return Ok(search);
        }
        let sensitivity = probe.sensitivity();
        let source = image.decode()?;
        let measure = |size: [u32; 2]| match size == source.size() {
            true => Distortion::default(),
            false => {
                probe.errors(vec![image.shrink(&source, size, sensitivity.magnification(side(size)))], false).distortion
            }
        };
        search.sizes = sizes.into_iter().map(|size| (size, measure(size))).collect();
        search.sensitivity = Some(sensitivity);
        if let Some(unchanged) = unchanged {
            search.add(unchanged, ErrorMap::default(), None);
        }
        Ok(search)
    }

    /// Returns the cheapest candidate. There is one once [`Self::refine`] has run.
    pub(super) fn best(&self, prices: Prices) -> Option<&Candidate> {
        prices.cheapest(&self.candidates, |candidate| candidate.cost)
    }

    /// Predicts the costs of the best candidate after refining at `prices`.
    pub(super) fn predict(&self, prices: Prices) -> Cost {
        let extrapolated = self.anchor.map(|anchor| self.extrapolate(anchor, prices));
        let lossy = extrapolated.or_else(|| Some(self.typical_cost(self.first_size(prices)?, prices)));
        let others = self.candidates.iter().filter(|candidate| candidate.settings.is_none());
        prices.cheapest(others.map(|candidate| candidate.cost).chain(lossy), |&cost| cost).unwrap_or_default()
    }

    fn extrapolate(&self, anchor: Anchor, prices: Prices) -> Cost {
        let Candidate { cost, settings, .. } = self.candidates[anchor.candidate];
        let power = |exponent: f64| libm::pow(prices.byte / anchor.prices.byte, exponent);
        // No quality of the codec removes the error of the resolution.
        let of_resolution = settings.map_or_else(Distortion::default, |settings| self.sizes[settings.size].1);
        let scaled = |error: f64, fixed: f64| fixed.min(error) + (error - fixed).max(0.0) * power(ERROR_EXPONENT);
        let distortion = cost.distortion.zip_with(of_resolution, scaled);
        Cost { bytes: cost.bytes * power(BYTES_EXPONENT), distortion, ..cost }
    }

    fn first_size(&self, prices: Prices) -> Option<usize> {
        prices.cheapest(0..self.sizes.len(), |&size| self.typical_cost(size, prices))
    }

    fn typical_cost(&self, size: usize, prices: Prices) -> Cost {
        let bytes = TYPICAL_BYTES_PER_TEXEL * self.sampled_texels(size);
        let mut codec = Distortion::unmeasured(TYPICAL_CODEC_ERROR * prices.byte * bytes);
        codec.pictures = codec.weighted / 2.0;
        Cost { bytes, gpu_memory: 0.0, distortion: self.sizes[size].1 + codec }
    }

    fn sampled_texels(&self, size: usize) -> f64 {
        let [width, height] = self.sizes[size].0.map(f64::from);
        width * height * self.coverage
    }

    /// Adds the candidates that are likely to be the cheapest at `prices`.
    pub(super) fn refine(&mut self, prices: Prices) -> Result<()> {
        let Some(first_size) = self.first_size(prices) else { return Ok(()) };
        let source = self.image.decode()?;
        let anchor = match self.anchor {
            Some(anchor) => anchor,
            None => {
                // A first encoding shows where the errors concentrate.
                let candidate = self.attempt(&source, self.image.codecs(false)[0], first_size, prices)?;
                *self.anchor.insert(Anchor { candidate, prices })
            }
        };
        let Settings { codec, size, .. } =
            self.candidates[anchor.candidate].settings.expect("an anchor has been encoded");
        let is_near = |a: f64, b: f64| a <= b * SAME_PRICES && b <= a * SAME_PRICES;
        let is_explored =
            self.explored_at.is_some_and(|then| is_near(then.byte, prices.byte) && then.gpu_byte == prices.gpu_byte);
        let best = if is_explored {
            self.attempt(&source, codec, size, prices)?
        } else {
            // The typical cost is a poor guide to the size, but a good one to how the size moves with the price.
            let then = self.first_size(anchor.prices).unwrap_or(first_size);
            let size = (size + first_size).saturating_sub(then).min(self.sizes.len() - 1);
            self.explored_at = Some(prices);
            self.explore(&source, size, prices)?
        };
        self.anchor = Some(Anchor { candidate: best, prices });
        Ok(())
    }

    /// Tries each codec at one size, and then other sizes with the best codec for the download and for the GPU.
    fn explore(&mut self, source: &Pixels, size: usize, prices: Prices) -> Result<usize> {
        let mut tried = Vec::new();
        for codec in self.image.codecs(prices.gpu_byte > 0.0) {
            if !self.hopeless.contains(&codec) {
                tried.push((codec, self.attempt(source, codec, size, prices)?));
            }
        }
        let mut bests = Vec::new();
        for is_ktx2 in [false, true] {
            let family = Vec::from_iter(tried.iter().copied().filter(|(codec, _)| codec.is_ktx2() == is_ktx2));
            let Some((codec, best)) =
                prices.cheapest(family.iter().copied(), |&(_, index)| self.candidates[index].cost)
            else {
                continue;
            };
            // Both KTX2 codecs stay in the search, since their order changes with the price of GPU memory.
            let limit = HOPELESS * self.price_of(best, prices);
            let hopeless = Vec::from_iter(
                family.into_iter().filter(|&(_, index)| !is_ktx2 && self.price_of(index, prices) > limit),
            );
            self.hopeless.extend(hopeless.into_iter().map(|(codec, _)| codec));
            bests.push(self.climb(source, codec, (size, best), prices)?);
        }
        Ok(prices.cheapest(bests, |&index| self.candidates[index].cost).expect("the best codec is never hopeless"))
    }

    /// Moves to smaller sizes, or else to larger ones, while that lowers the cost.
    fn climb(
        &mut self,
        source: &Pixels,
        codec: Codec,
        (start, mut best): (usize, usize),
        prices: Prices,
    ) -> Result<usize> {
        let first = best;
        let smaller = Vec::from_iter(start + 1..self.sizes.len());
        let larger = Vec::from_iter((0..start).rev());
        for (sizes, limit) in [(smaller, MAX_RESOLUTION_LOSS), (larger, -MIN_RESOLUTION_GAIN)] {
            let mut current = start;
            for size in sizes {
                let loss = prices.of_error(self.sizes[size].1) - prices.of_error(self.sizes[current].1);
                if loss > limit * self.price_of(best, prices) {
                    break;
                }
                let index = self.attempt(source, codec, size, prices)?;
                if self.price_of(index, prices) >= self.price_of(best, prices) {
                    break;
                }
                (best, current) = (index, size);
            }
            if best != first {
                break;
            }
        }
        Ok(best)
    }

    fn price_of(&self, candidate: usize, prices: Prices) -> f64 {
        prices.of(self.candidates[candidate].cost)
    }

    /// Returns the index of the candidate for a codec and a size at `prices`, and encodes it if it is new.
    fn attempt(&mut self, source: &Pixels, codec: Codec, size: usize, prices: Prices) -> Result<usize> {
        let sensitivity = self.sensitivity.as_ref().expect("an image with sizes has a sensitivity");
        let errors = self.anchor.map(|anchor| &self.candidates[anchor.candidate].errors);
        let reweighted = errors.map(|errors| sensitivity.with_penalty(errors, prices.penalty()));
        let sensitivity = reweighted.as_ref().unwrap_or(sensitivity);
        let per_texel = sensitivity.total() / self.sampled_texels(size);
        let is_reweighted = reweighted.is_some() && self.image.takes_lambda(codec);
        let lambda = if self.image.takes_lambda(codec) { (prices.byte / 8.0 / per_texel) as f32 } else { 0.0 };
        let lambda = lambda.clamp(LAMBDAS[0], LAMBDAS[1]);
        let is_same = |other: Settings| {
            (other.codec, other.size, other.is_reweighted) == (codec, size, is_reweighted)
                && other.lambda.max(lambda) <= other.lambda.min(lambda) * SAME_LAMBDA
        };
        if let Some(index) = self.candidates.iter().position(|candidate| candidate.settings.is_some_and(is_same)) {
            return Ok(index);
        }
        let dimensions = self.sizes[size].0;
        let pixels = self.image.shrink(source, dimensions, sensitivity.magnification(side(dimensions)));
        let importance = sensitivity.importance(self.image.coverage(), side(dimensions));
        let (encoded, levels) = self.image.encode(pixels, codec, &importance, lambda)?;
        let errors = self.probe.errors(levels, self.image.is_flipped());
        Ok(self.add(encoded, errors, Some(Settings { codec, size, lambda, is_reweighted })))
    }

    fn add(&mut self, image: EncodedImage, errors: ErrorMap, settings: Option<Settings>) -> usize {
        let mut distortion = errors.distortion;
        let mut gpu_memory = self.image.gpu_memory(image.file()) as f64;
        // A viewer loads only one of a texture's images.
        if self.image.is_fallback() {
            (distortion.pictures, distortion.surface, gpu_memory) = (0.0, 0.0, 0.0);
        }
        let cost = Cost { bytes: image.file().len() as f64, gpu_memory, distortion };
        self.candidates.push(Candidate { image, cost, errors, settings });
        self.candidates.len() - 1
    }
}

fn side([width, height]: [u32; 2]) -> u32 {
    width.max(height)
}
