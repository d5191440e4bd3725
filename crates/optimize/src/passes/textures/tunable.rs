//! The images of a plan, as a search sees them.

use std::iter::successors;
use std::sync::Arc;

use gltfpack_document::{Id, Result, Texture};
use gltfpack_texture::{self as texture, Alpha, Codec, EXACT_PSNR, Header, Importance, Pixels, Resize};

use super::job::{EncodedImage, Job};
use crate::analysis::image_error;

/// No image is shrunk below this longer side, where its header takes as many bytes as its texels.
const MIN_SIDE: u32 = 8;
/// A trial holds this many bytes for each texel of the source besides the encoder's own, in copies and mip levels.
const BYTES_PER_TEXEL: u64 = 16;

/// One image that has to be encoded, with the choices that the options leave open.
pub struct TunableImage<'a> {
    pub(super) job: &'a Job,
    pub(super) textures: Vec<Id<Texture>>,
    pub(super) is_fallback: bool,
}

impl TunableImage<'_> {
    /// Returns the textures of the reference model that get this image.
    pub fn textures(&self) -> &[Id<Texture>] {
        &self.textures
    }

    /// Returns whether only viewers without an extension show this image.
    pub fn is_fallback(&self) -> bool {
        self.is_fallback
    }

    /// Returns whether the image is stored upside down.
    pub fn is_flipped(&self) -> bool {
        self.job.recipe.flips
    }

    /// Returns which texels and channels are sampled.
    pub fn coverage(&self) -> &Importance {
        &self.job.importance
    }

    /// Returns the sizes that the image may have, from the largest down. There are none if the options, or the needs of a
    /// palette, leave no choice.
    ///
    /// Each is half the one before. A size between them has mip levels that match none of the source's, and the error
    /// of that costs more than its texels save.
    pub fn sizes(&self) -> Vec<[u32; 2]> {
        let halve = |size: &[u32; 2]| {
            Some(size.map(|side| (side / 2).max(1))).filter(|&[width, height]| width.max(height) >= MIN_SIDE)
        };
        successors(self.job.search.map(|_| self.job.unpadded_size), halve).collect()
    }

    /// Returns the codecs that the image may have. KTX2 is among them only `for_gpu`, or if it was asked for.
    pub fn codecs(&self, for_gpu: bool) -> Vec<Codec> {
        let Some(formats) = self.job.search.filter(|settings| settings.codec.is_none()).and_then(|it| it.search) else {
            return vec![self.job.recipe.codec];
        };
        let allowed = formats.allowed;
        let takes_jpeg = allowed.jpeg && self.job.usage.alpha == Alpha::Unused;
        let choices = [
            (Codec::Webp, allowed.webp),
            (Codec::Jpeg, takes_jpeg),
            (Codec::Png, !takes_jpeg && !allowed.webp),
            (Codec::Etc1s, for_gpu && allowed.ktx2),
            (Codec::Uastc, for_gpu && allowed.ktx2),
        ];
        choices
            .into_iter()
            .filter(|&(codec, is_allowed)| is_allowed && codec.can_be_written())
            .map(|(codec, _)| codec)
            .collect()
    }

    /// Returns whether lambda has an effect with `codec`. It has none without loss, or if a quality was asked for.
    pub fn takes_lambda(&self, codec: Codec) -> bool {
        !codec.is_lossless() && self.job.recipe.quality.is_none()
    }

    /// Returns the GPU memory that an encoded `file` of this image takes, in bytes.
    pub fn gpu_memory(&self, file: &[u8]) -> u64 {
        Header::read(file).map_or(0, |header| header.gpu_memory(self.job.usage.has_mips))
    }

    /// Estimates the peak memory of a trial, in bytes.
    pub fn memory(&self) -> u64 {
        let [width, height] = self.job.source.header.size.map(u64::from);
        self.job.memory() + width * height * BYTES_PER_TEXEL
    }

    /// Returns the source's file as a result, if the options allow keeping it.
    pub fn unchanged(&self) -> Option<EncodedImage> {
        let Job { source, recipe, search, .. } = self.job;
        let codec = source.header.codec;
        let has_right_format = match search.as_ref()?.codec {
            Some(Codec::Jpeg | Codec::Webp) if codec.is_plain() => true,
            _ => codec.file_extension() == recipe.codec.file_extension(),
        };
        let is_allowed =
            has_right_format && source.header.size == recipe.size && !recipe.flips && recipe.quality.is_none();
        is_allowed.then(|| self.job.result(None, codec, Some(EXACT_PSNR)))
    }

    /// Encodes the image as the options alone say.
    ///
    /// # Errors
    /// If the encoder fails.
    pub fn encode_as_requested(&self) -> Result<EncodedImage> {
        let mut job = self.job.clone();
        job.search = None;
        job.recipe.measures = true;
        job.run(None)
    }

    /// Returns the source's pixels.
    ///
    /// # Errors
    /// If the image cannot be decoded.
    pub fn decode(&self) -> Result<Arc<Pixels>> {
        let decode = || texture::decode(&self.job.source.bytes).map(Arc::new);
        self.job
            .source
            .pixels
            .clone()
            .map_or_else(decode, Ok)
            .map_err(|error| image_error(&self.job.description, error))
    }

    /// Shrinks the source's pixels, as [`gltfpack_texture::shrink`] does.
    pub fn shrink(&self, source: &Pixels, size: [u32; 2], magnification: f32) -> Pixels {
        texture::shrink(source, size, &self.job.usage, magnification)
    }

    /// Encodes shrunk pixels, and returns the result with the mip levels that it decodes to.
    ///
    /// # Errors
    /// If the encoder fails.
    pub fn encode(
        &self,
        pixels: Pixels,
        codec: Codec,
        importance: &Importance,
        lambda: f32,
    ) -> Result<(EncodedImage, Vec<Pixels>)> {
        let mut recipe = self.job.recipe;
        let mut padding = Resize::default();
        padding.limit = self.job.search.and_then(|settings| settings.resize.limit);
        recipe.codec = codec;
        recipe.size = padding.apply(pixels.size(), codec);
        let (converted, levels) = texture::encode_at(pixels, &self.job.usage, importance, &recipe, lambda)
            .map_err(|error| image_error(&self.job.description, error))?;
        Ok((self.job.result(converted.file.map(|file| file[..].into()), converted.codec, converted.psnr), levels))
    }
}
