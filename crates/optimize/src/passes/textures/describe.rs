//! Describing the output's images for the report.

use foldhash::{HashMap, HashSet};
use gltfpack_document::Document;
use gltfpack_texture::{EXACT_PSNR, Header};

use super::install::Results;
use crate::ImageReport;
use crate::analysis::{has_mips, image_name};

/// Describes each image, except those that are remote or cannot be read.
pub(crate) fn images(document: &Document, results: &Results) -> Vec<ImageReport> {
    let encoded: HashMap<usize, _> = results.images.iter().map(|encoded| (encoded.bytes.address(), encoded)).collect();
    let with_mips = document.textures.iter().filter(|texture| has_mips(document, texture));
    let with_mips: HashSet<_> = with_mips.flat_map(|texture| texture.images()).collect();
    let entries = document.images.entries().filter_map(|(id, image)| {
        let bytes = image.bytes()?;
        let header = Header::read(bytes).ok()?;
        let encoded = encoded.get(&bytes.address());
        Some(ImageReport {
            index: id.index(),
            name: image
                .meta
                .name
                .as_deref()
                .or(encoded.and_then(|encoded| encoded.name.as_deref()))
                .or(image_name(image))
                .map(str::to_owned),
            format: header.codec.name().to_owned(),
            width: header.size[0],
            height: header.size[1],
            bytes: bytes.len() as u64,
            gpu_memory: header.gpu_memory(with_mips.contains(&id)),
            psnr: encoded.and_then(|encoded| encoded.psnr).unwrap_or(EXACT_PSNR),
        })
    });
    entries.collect()
}
