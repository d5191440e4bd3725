//! Decodes the textures of a model for the studio, within a fixed amount of memory.

use std::sync::Arc;

use foldhash::HashMap;
use gltfpack_document::{Bytes, Document, Image, Texture};
use gltfpack_texture::decode_levels;

use super::material::ViewerMaterial;
use super::scene::DecodedTexture;
use crate::images::MipChain;
use crate::parallel::map_limited;

/// The finest mip levels are left out of the pictures until all images together have at most this many texels.
const MAX_TEXELS: u64 = 48 << 20;
/// Images are decoded at the same time while they have at most this many texels together.
const MAX_TEXELS_AT_ONCE: u64 = 32 << 20;
/// Decoding an image takes this many bytes for each texel.
const DECODING_BYTES_PER_TEXEL: u64 = 12;

/// An encoded image that stands in for that of a texture.
#[derive(Clone)]
pub struct ImageFile {
    /// The bytes of the image file.
    pub bytes: Bytes,
    /// The image is stored upside down, for an engine whose V axis points upwards.
    pub is_flipped: bool,
}

type Chains = [Option<Arc<MipChain>>; 2];

/// The decoded images of the reference model, by their files.
pub(super) struct TextureCache {
    chains: HashMap<Bytes, Chains>,
    max_side: u32,
    at_once: usize,
}

fn texel_counts(document: &Document) -> impl Iterator<Item = u64> + Clone {
    document.images.iter().filter_map(Image::size).map(|[width, height]| width as u64 * height as u64)
}

/// Returns the peak memory for the textures of a reference model and of one other, in bytes.
pub(super) fn memory(document: &Document) -> u64 {
    let total: u64 = texel_counts(document).sum();
    let at_once = total.min(MAX_TEXELS_AT_ONCE).max(texel_counts(document).max().unwrap_or(0));
    2 * total.min(MAX_TEXELS) * 16 / 3 + at_once * DECODING_BYTES_PER_TEXEL
}

/// Returns the file of a texture. Like a viewer, this prefers an extension's image to the fallback.
pub(super) fn file_of(document: &Document, texture: &Texture) -> Option<ImageFile> {
    let images = texture.images().into_iter().rev().map(|image| &document.images[image]);
    let bytes = images.filter(|image| image.size().is_some()).find_map(Image::bytes)?;
    Some(ImageFile { bytes: bytes.clone(), is_flipped: false })
}

/// Decodes all mip levels of a file, for the colour spaces that are set in `is_read_as`.
pub(super) fn decode(file: &[u8], is_read_as: [bool; 2], max_side: u32) -> Chains {
    let chains = decode_levels(file).map(|levels| MipChain::for_color_spaces(levels, is_read_as)).unwrap_or_default();
    chains.map(|chain| Some(Arc::new(chain?.up_to(max_side))))
}

impl TextureCache {
    /// Decodes the textures of the reference model.
    pub(super) fn new(document: &Document, materials: &[ViewerMaterial]) -> (Self, Vec<DecodedTexture>) {
        let counts = texel_counts(document);
        let fits =
            |side: &u32| counts.clone().map(|count| count.min(u64::from(*side).pow(2))).sum::<u64>() <= MAX_TEXELS;
        let max_side = (0..=15).rev().map(|exponent| 1 << exponent).find(fits).unwrap_or(1);
        let at_once = (MAX_TEXELS_AT_ONCE / counts.clone().max().unwrap_or(1).max(1)).max(1) as usize;
        let mut cache = Self { chains: HashMap::default(), max_side, at_once };
        let files = Vec::from_iter(document.textures.iter().map(|texture| file_of(document, texture)));
        cache.chains = cache.decode_missing(&files, materials);
        let textures = cache.textures(&files, materials);
        (cache, textures)
    }

    /// Returns the texture for each of `files`, and decodes those that the reference model does not have.
    pub(super) fn textures(&self, files: &[Option<ImageFile>], materials: &[ViewerMaterial]) -> Vec<DecodedTexture> {
        let decoded = self.decode_missing(files, materials);
        let texture = |ImageFile { bytes, is_flipped }: &ImageFile| {
            let chains = decoded.get(bytes).or_else(|| self.chains.get(bytes))?.clone();
            Some(DecodedTexture { chains, is_flipped: *is_flipped })
        };
        files.iter().map(|file| file.as_ref().and_then(texture).unwrap_or_default()).collect()
    }

    fn decode_missing(&self, files: &[Option<ImageFile>], materials: &[ViewerMaterial]) -> HashMap<Bytes, Chains> {
        let mut color_spaces = vec![[false; 2]; files.len()];
        for map in materials.iter().flat_map(|material| &material.maps) {
            color_spaces[map.texture.index()][usize::from(map.sampling.is_srgb)] = true;
        }
        let mut wanted = HashMap::<&Bytes, [bool; 2]>::default();
        for (file, is_read_as) in
            files.iter().zip(color_spaces).filter_map(|(file, spaces)| Some((file.as_ref()?, spaces)))
        {
            let merged = wanted.entry(&file.bytes).or_default();
            *merged = [0, 1].map(|space| merged[space] || is_read_as[space]);
        }
        wanted.retain(|&bytes, is_read_as| {
            let chains = self.chains.get(bytes);
            (0..2).any(|space| is_read_as[space] && chains.is_none_or(|chains| chains[space].is_none()))
        });
        let decode = |&(bytes, is_read_as): &(&Bytes, _)| (bytes.clone(), decode(bytes, is_read_as, self.max_side));
        map_limited(&Vec::from_iter(wanted), self.at_once, decode).into_iter().collect()
    }
}
