//! Making one image.

use std::sync::Arc;

use gltfpack_document::{Bytes, Error, Result};
use gltfpack_texture::{self as texture, Alpha, Codec, EXACT_PSNR, Recipe, Usage};

use super::inspect::Content;
use crate::context::CacheKey;
use crate::{CachedImage, ImageCache, Report};

pub(super) struct Job {
    pub(super) source: Content,
    pub(super) usage: Usage,
    pub(super) recipe: Recipe,
    /// Its size as a PNG, which need not be made of blocks.
    pub(super) plain_size: [u32; 2],
    /// The codec was asked for, so the image is encoded again even if the source has it.
    pub(super) insists: bool,
    pub(super) name: Option<String>,
    pub(super) subject: String,
}

pub(super) struct Made {
    pub(super) source: Bytes,
    /// The very bytes of the source, if they stay.
    pub(super) bytes: Bytes,
    pub(super) codec: Codec,
    pub(super) psnr: Option<f64>,
    /// The source's, which the document may have dropped.
    pub(super) name: Option<String>,
    /// Why the codec is not the one that was asked for.
    pub(super) shortfall: Option<String>,
}

/// A new file unless the source stays, its codec, and its PSNR.
type Converted = (Option<Bytes>, Codec, Option<f64>);

impl Job {
    /// For when all of its uses are known.
    pub(super) fn settle_alpha(&mut self, report: &mut Report) {
        if self.source.bounds[0][3] == u8::MAX {
            self.usage.alpha = Alpha::Unused;
        } else if self.usage.alpha != Alpha::Unused && self.recipe.codec == Codec::Jpeg {
            self.recipe.codec = Codec::Png;
            report.notes.add("jpeg-alpha", format_args!("{} needs its alpha, so it is a PNG", self.subject));
        }
    }

    pub(super) fn has_work(&self) -> bool {
        let header = self.source.header;
        let Recipe { codec, size, quality, flips, .. } = self.recipe;
        let drops_alpha = codec == Codec::Png && header.has_alpha && self.usage.alpha == Alpha::Unused;
        self.insists || drops_alpha || flips || quality.is_some() || (codec, size) != (header.codec, header.size)
    }

    pub(super) fn memory(&self) -> u64 {
        if self.has_work() { self.recipe.working_memory(&self.source.header, &self.usage) } else { 0 }
    }

    pub(super) fn cache_key(&self) -> CacheKey {
        let settings = format!("{:?}\n", (self.usage, self.recipe));
        blake3::Hasher::new().update(settings.as_bytes()).update(&self.source.bytes).finalize().into()
    }

    pub(super) fn run(mut self, cache: Option<&dyn ImageCache>) -> Result<Made> {
        let (file, codec, psnr) = match self.has_work().then(|| self.convert(cache)) {
            None => (None, self.source.header.codec, Some(EXACT_PSNR)),
            Some(Ok(converted)) => converted,
            Some(Err(error @ texture::Error::OutOfReach)) => {
                let shortfall = Some(format!("{} {error}, so it is stored without loss", self.subject));
                return Ok(Made { shortfall, ..self.without_loss().run(cache)? });
            }
            Some(Err(error)) => return Err(Error::input(format_args!("{} {error}", self.subject))),
        };
        let bytes = file.unwrap_or_else(|| self.source.bytes.clone());
        Ok(Made { source: self.source.bytes, bytes, codec, psnr, name: self.name, shortfall: None })
    }

    fn convert(&mut self, cache: Option<&dyn ImageCache>) -> texture::Result<Converted> {
        let entry = cache.map(|cache| (cache, self.cache_key()));
        let image = match entry.and_then(|(cache, key)| cache.get(&key)) {
            Some(image) => image,
            None => {
                let decoded = self.source.pixels.take().map(Arc::unwrap_or_clone);
                let converted = texture::convert(&self.source.bytes, decoded, &self.usage, &self.recipe)?;
                let image = CachedImage { file: converted.file, codec: converted.codec, psnr: converted.psnr };
                entry.inspect(|(cache, key)| cache.put(key, &image));
                image
            }
        };
        Ok((image.file.map(|file| file[..].into()), image.codec, image.psnr))
    }

    /// The source if its pixels can stay, and otherwise a PNG.
    fn without_loss(mut self) -> Self {
        let header = self.source.header;
        let codec = if header.size == self.plain_size && !self.recipe.flips { header.codec } else { Codec::Png };
        (self.recipe.codec, self.recipe.size, self.recipe.quality) = (codec, self.plain_size, None);
        Self { insists: false, ..self }
    }
}
