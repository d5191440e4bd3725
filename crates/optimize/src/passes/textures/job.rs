//! Encoding one image.

use std::sync::Arc;

use gltfpack_document::{Bytes, Result};
use gltfpack_texture::{self as texture, Alpha, Codec, EXACT_PSNR, Importance, Recipe, Usage};

use super::inspect::SourceImage;
use crate::analysis::image_error;
use crate::context::CacheKey;
use crate::{CachedImage, ImageCache, Report, TextureSettings};

/// One image to encode, for all the slots that can share it.
#[derive(Clone)]
pub(super) struct Job {
    pub(super) source: SourceImage,
    pub(super) usage: Usage,
    /// These are the highest sensitivities of red, green, blue and alpha in any of the slots.
    pub(super) sensitivities: [f32; 4],
    /// [`weigh`](super::weights::weigh) completes these weights.
    pub(super) importance: Arc<Importance>,
    pub(super) recipe: Recipe,
    /// This is the size that the image would have as a PNG, which needs no whole blocks.
    pub(super) unpadded_size: [u32; 2],
    /// The codec was requested explicitly, so the image is encoded again even if the source already uses it.
    pub(super) forces_encoding: bool,
    /// A search chooses what these settings leave open. The recipe then gives the largest size.
    pub(super) search: Option<TextureSettings>,
    pub(super) name: Option<String>,
    pub(super) description: String,
}

/// An encoded image, or a source that is kept.
#[derive(Clone)]
pub struct EncodedImage {
    pub(super) source: Bytes,
    /// These are the source's own bytes, at the same address, if the image is unchanged.
    pub(super) bytes: Bytes,
    pub(super) codec: Codec,
    pub(super) psnr: Option<f64>,
    /// This is the source's name, which the document may have dropped by now.
    pub(super) name: Option<String>,
    /// The warning says why the codec is not the requested one.
    pub(super) psnr_warning: Option<String>,
}

impl EncodedImage {
    /// Returns the bytes of the image file.
    pub fn file(&self) -> &Bytes {
        &self.bytes
    }
}

/// The new file, or `None` if the source is kept, with its codec and its PSNR.
type Converted = (Option<Bytes>, Codec, Option<f64>);

impl Job {
    /// Drops an opaque alpha channel, and avoids JPEG where alpha is needed. All uses of the job must be known.
    pub(super) fn resolve_alpha(&mut self, report: &mut Report) {
        if self.source.statistics.min[3] == u8::MAX {
            self.usage.alpha = Alpha::Unused;
        } else if self.usage.alpha != Alpha::Unused && self.recipe.codec == Codec::Jpeg {
            self.recipe.codec = Codec::Png;
            if self.search.is_none_or(|settings| settings.codec.is_some()) {
                report.notes.add("jpeg-alpha", format_args!("{} needs its alpha, so it is a PNG", self.description));
            }
        }
    }

    pub(super) fn has_work(&self) -> bool {
        let header = self.source.header;
        let Recipe { codec, size, quality, flips, .. } = self.recipe;
        let drops_alpha = codec == Codec::Png && header.has_alpha && self.usage.alpha == Alpha::Unused;
        self.forces_encoding
            || self.search.is_some()
            || drops_alpha
            || flips
            || quality.is_some()
            || (codec, size) != (header.codec, header.size)
    }

    pub(super) fn memory(&self) -> u64 {
        if self.has_work() { self.recipe.working_memory(&self.source.header, &self.usage) } else { 0 }
    }

    pub(super) fn cache_key(&self) -> CacheKey {
        let settings = format!("{:?}\n", (self.usage, self.recipe));
        let mut hasher = blake3::Hasher::new();
        hasher.update(settings.as_bytes());
        self.importance.as_bytes().into_iter().for_each(|bytes| _ = hasher.update(bytes));
        hasher.update(&self.source.bytes).finalize().into()
    }

    pub(super) fn run(mut self, cache: Option<&dyn ImageCache>) -> Result<EncodedImage> {
        let (file, codec, psnr) = match self.has_work().then(|| self.convert(cache)) {
            None => (None, self.source.header.codec, Some(EXACT_PSNR)),
            Some(Ok(converted)) => converted,
            Some(Err(error @ texture::Error::OutOfReach)) => {
                let psnr_warning = Some(format!("{} {error}, so it is stored without loss", self.description));
                return Ok(EncodedImage { psnr_warning, ..self.into_lossless().run(cache)? });
            }
            Some(Err(error)) => return Err(image_error(&self.description, error)),
        };
        Ok(self.result(file, codec, psnr))
    }

    /// Returns the result for a new `file`, or for keeping the source.
    pub(super) fn result(&self, file: Option<Bytes>, codec: Codec, psnr: Option<f64>) -> EncodedImage {
        let source = self.source.bytes.clone();
        let bytes = file.unwrap_or_else(|| source.clone());
        EncodedImage { source, bytes, codec, psnr, name: self.name.clone(), psnr_warning: None }
    }

    fn convert(&mut self, cache: Option<&dyn ImageCache>) -> texture::Result<Converted> {
        let entry = cache.map(|cache| (cache, self.cache_key()));
        let image = match entry.and_then(|(cache, key)| cache.get(&key)) {
            Some(image) => image,
            None => {
                let decoded = self.source.pixels.take().map(Arc::unwrap_or_clone);
                let converted =
                    texture::convert(&self.source.bytes, decoded, &self.usage, &self.importance, &self.recipe)?;
                let image = CachedImage { file: converted.file, codec: converted.codec, psnr: converted.psnr };
                entry.inspect(|(cache, key)| cache.put(key, &image));
                image
            }
        };
        Ok((image.file.map(|file| file[..].into()), image.codec, image.psnr))
    }

    /// Returns a job that keeps the source if no pixel has to change, and otherwise writes a PNG.
    fn into_lossless(mut self) -> Self {
        let header = self.source.header;
        let codec = if header.size == self.unpadded_size && !self.recipe.flips { header.codec } else { Codec::Png };
        self.recipe.codec = codec;
        self.recipe.size = self.unpadded_size;
        self.recipe.quality = None;
        Self { forces_encoding: false, ..self }
    }
}
