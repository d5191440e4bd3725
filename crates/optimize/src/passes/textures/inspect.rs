//! Decoding and checking the source images before any encoder starts.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Bytes, Document, Error, Id, Image, ImageData, PerObject, Result};
use gltfpack_texture::{self as texture, ChannelStatistics, Codec, Header, Pixels};
use rayon::prelude::*;

use super::TextureOptions;
use super::schedule::Scheduler;
use super::swatches::TexelMappings;
use super::uses::SlotUse;
use crate::Report;
use crate::analysis::{self, Coverage, SampledImage, describe_image};

/// A source image that decodes, and the facts about its pixels.
#[derive(Clone)]
pub(super) struct SourceImage {
    pub(super) bytes: Bytes,
    pub(super) header: Header,
    /// The coverage holds for all slots that sample the image.
    pub(super) coverage: Coverage,
    /// The statistics are those of the sampled texels.
    pub(super) statistics: ChannelStatistics,
    /// The pixels are retained where decoding again would be much of the work, or would save no memory.
    pub(super) pixels: Option<Arc<Pixels>>,
    /// Single texels cover whole faces, so the image must not be resized or encoded with loss.
    pub(super) needs_exact_texels: bool,
    /// All images with the same bytes have the same index.
    pub(super) index: usize,
}

/// The source images of every use that is to be converted.
pub(super) type SourceImages = HashMap<Id<Image>, SourceImage>;

/// Returns the defect that an image's header shows, if any. An image that passes through is not decoded, since that
/// would take most of a run.
pub(super) fn header_defect(image: &Image) -> Option<String> {
    match (&image.data, image.format().and(image.size())) {
        (ImageData::Remote(_), _) => None,
        (ImageData::Unreadable { problem, .. }, _) => Some(format!("is missing or unreadable ({problem})")),
        (ImageData::Bytes(_), Some([width, height])) if width.min(height) > 0 => None,
        (ImageData::Bytes(bytes), _) => Header::read_within_limits(bytes).err().map(|error| error.to_string()),
    }
}

/// Checks the dimensions that each image's header gives.
///
/// # Errors
/// Fails with [`LimitExceeded`](gltfpack_document::ErrorKind::LimitExceeded) if an image has a side of more than
/// `limit` pixels.
pub fn check_image_sizes(document: &Document, limit: u32) -> Result<()> {
    let size = |image: &Image| Some(Header::read(image.bytes()?).ok()?.size);
    let sizes: Vec<_> = document.images.par_iter().map(size).collect();
    match document.images.ids().zip(sizes).find_map(|(id, size)| Some((id, size.filter(|[x, y]| *x.max(y) > limit)?))) {
        Some((id, [width, height])) => Err(Error::limit(format_args!(
            "{} is {width} by {height} pixels, and --max-image-side allows {limit}",
            describe_image(document, id, None)
        ))),
        None => Ok(()),
    }
}

/// Decodes the images that are to be converted, and checks the headers of the others. A bad image is an error unless
/// `keep_bad` is set, in which case its uses lose their settings.
pub(super) fn images(
    document: &Document,
    reachable: &PerObject<bool>,
    uses: &mut [SlotUse],
    scheduler: &mut Scheduler,
    options: &TextureOptions,
    report: &mut Report,
) -> Result<SourceImages> {
    let decoded = decode_sources(document, reachable, uses, scheduler, report)?;
    let mut slots = HashMap::default();
    for slot_use in uses.iter().rev() {
        let images = document.textures[slot_use.texture].images();
        slots.extend(slot_use.slot.into_iter().flat_map(|slot| images.iter().map(move |&image| (image, slot))));
    }
    let mut bad = HashSet::default();
    for (id, image) in document.images.entries().filter(|&(id, _)| reachable[id]) {
        let problem = decoded
            .get(&id)
            .map_or_else(|| header_defect(image), |source_image| source_image.as_ref().err().map(ToString::to_string));
        let (Some(problem), slot) = (problem, slots.get(&id).copied()) else { continue };
        let message = format!("{} {problem}", describe_image(document, id, slot));
        // An unknown extension may use an image format of its own.
        if !options.keep_bad && (slot.is_some() || image.bytes().is_none()) {
            return Err(Error::input(format_args!("{message}; --keep-bad-images passes it through")));
        }
        report.warnings.add("bad-image", format_args!("{message}; kept as it is"));
        bad.insert(id);
    }
    for slot_use in uses {
        slot_use
            .settings
            .take_if(|_| document.textures[slot_use.texture].images().iter().any(|image| bad.contains(image)));
    }
    Ok(decoded.into_iter().filter_map(|(id, source_image)| Some((id, source_image.ok()?))).collect())
}

fn decode_sources(
    document: &Document,
    reachable: &PerObject<bool>,
    uses: &[SlotUse],
    scheduler: &mut Scheduler,
    report: &mut Report,
) -> Result<HashMap<Id<Image>, texture::Result<SourceImage>>> {
    let mut by_image = HashMap::default();
    let mut by_bytes = HashMap::default();
    let mut distinct = Vec::new();
    // With so few images, the encoders hold all of them in memory at once anyway.
    let are_few = document.images.len() <= scheduler.threads();
    for slot_use in uses.iter().filter(|slot_use| slot_use.settings.is_some()) {
        for &id in &slot_use.sources {
            let Some(bytes) = document.images[id].bytes().filter(|_| !by_image.contains_key(&id)) else { continue };
            let index = *by_bytes.entry(bytes).or_insert(distinct.len());
            by_image.insert(id, index);
            if index == distinct.len() {
                let header = Header::read_within_limits(bytes);
                let memory = header.as_ref().map_or(0, Header::decoding_memory);
                scheduler.context.memory.check(memory, &describe_image(document, id, slot_use.slot), "", report)?;
                let is_slow = slot_use.settings.and_then(|settings| settings.codec).is_some_and(Codec::is_ktx2);
                let size = header.as_ref().map_or(0, |header| 4 * u64::from(header.size[0] * header.size[1]));
                distinct.push((memory, (index, bytes, header, (are_few || !is_slow) && scheduler.try_retain(size))));
            }
        }
    }
    let mappings = TexelMappings::of(document, reachable, uses);
    let sizes = distinct.iter().map(|(_, (_, _, header, _))| header.as_ref().map_or([1, 1], |header| header.size));
    let coverages = analysis::coverage(document, reachable, &sampled_images(sizes, uses, &by_image));
    let mut images_by_index = vec![Vec::new(); distinct.len()];
    document
        .images
        .ids()
        .filter_map(|id| Some((id, *by_image.get(&id)?)))
        .for_each(|(id, index)| images_by_index[index].push(id));
    let inspect = |(index, bytes, header, retains_pixels): (usize, &Bytes, texture::Result<Header>, bool)| {
        let header = header?;
        let pixels = texture::decode(bytes)?;
        let needs_exact_texels = mappings.needs_exact_texels(&images_by_index[index], &pixels);
        let coverage = if needs_exact_texels { Coverage::default() } else { coverages[index].clone() };
        let statistics = ChannelStatistics::of(&pixels, &coverage.importance);
        let pixels = retains_pixels.then(|| Arc::new(pixels));
        Ok(SourceImage { bytes: bytes.clone(), header, coverage, statistics, pixels, needs_exact_texels, index })
    };
    let source_images = scheduler.run(distinct, |_| 0, inspect);
    Ok(by_image.into_iter().map(|(id, index)| (id, source_images[index].clone())).collect())
}

/// Lists the slots of each distinct image. One that any use may sample anywhere gets none.
fn sampled_images(
    sizes: impl Iterator<Item = [u32; 2]>,
    uses: &[SlotUse],
    indices: &HashMap<Id<Image>, usize>,
) -> Vec<SampledImage> {
    let mut images = Vec::from_iter(sizes.map(|size| SampledImage { size, slots: Vec::new() }));
    let mut open = Vec::new();
    for slot_use in uses.iter().filter(|slot_use| slot_use.settings.is_some()) {
        for index in slot_use.sources.iter().map(|image| indices[image]) {
            match slot_use.closed_slot() {
                Some(slot) => images[index].slots.push(slot),
                None => open.push(index),
            }
        }
    }
    open.into_iter().for_each(|index| images[index].slots.clear());
    images
}
