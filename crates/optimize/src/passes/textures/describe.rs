//! The report's entries for the output's images.

use foldhash::{HashMap, HashSet};
use gltfpack_document::Document;
use gltfpack_texture::{EXACT_PSNR, Header};

use super::install::Results;
use crate::ImageReport;
use crate::analysis::{has_mips, label};

/// Leaves out the images that are remote or that we cannot read.
pub(crate) fn images(document: &Document, results: &Results) -> Vec<ImageReport> {
    let made: HashMap<usize, _> = results.images.iter().map(|made| (made.bytes.address(), made)).collect();
    let with_mips = document.textures.iter().filter(|texture| has_mips(document, texture));
    let with_mips: HashSet<_> = with_mips.flat_map(|texture| texture.images()).collect();
    let entries = document.images.entries().filter_map(|(id, image)| {
        let bytes = image.bytes()?;
        let header = Header::read(bytes).ok()?;
        let made = made.get(&bytes.address());
        Some(ImageReport {
            index: id.index(),
            name: image
                .meta
                .name
                .as_deref()
                .or(made.and_then(|made| made.name.as_deref()))
                .or(label(image))
                .map(str::to_owned),
            format: header.codec.name().to_owned(),
            width: header.size[0],
            height: header.size[1],
            bytes: bytes.len() as u64,
            gpu_memory: header.gpu_memory(with_mips.contains(&id)),
            psnr: made.and_then(|made| made.psnr).unwrap_or(EXACT_PSNR),
        })
    });
    entries.collect()
}
