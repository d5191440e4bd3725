//! The interface to a cache of encoded images.

use gltfpack_texture::Codec;

/// The hash of a source image and of all settings that its encoding depends on.
pub(crate) type CacheKey = [u8; 32];

/// A store of encoded images that outlives one run.
///
/// A key is the hash of a source image and its settings. It does not cover the version of the encoders, so a cache that
/// outlives the program has to add that.
pub trait ImageCache: Send + Sync {
    /// Returns the image that was stored under `key`, if the cache still has it.
    fn get(&self, key: &[u8; 32]) -> Option<CachedImage>;

    /// Stores an image under `key`. The cache may decline to.
    fn put(&self, key: &[u8; 32], image: &CachedImage);
}

/// The result of encoding one image.
#[derive(Clone, Debug)]
pub struct CachedImage {
    /// The encoded file is `None` if the source image is kept as it is.
    pub file: Option<Vec<u8>>,
    /// The codec is that of the file, or of the source if that is kept.
    pub codec: Codec,
    /// The PSNR against the source is in decibels, and is `None` if it was not measured.
    pub psnr: Option<f64>,
}
