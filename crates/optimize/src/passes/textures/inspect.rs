//! Finding bad images, and what the good ones hold, before any encoder starts.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Bytes, Document, Error, Id, Image, ImageData, PerObject, Result};
use gltfpack_texture::{self as texture, Codec, Header, Pixels};
use rayon::prelude::*;

use super::TextureOptions;
use super::schedule::Scheduler;
use super::swatches::Mappings;
use super::uses::Use;
use crate::Report;
use crate::analysis::subject;

/// What is known of an image that decodes.
#[derive(Clone)]
pub(super) struct Content {
    pub(super) bytes: Bytes,
    pub(super) header: Header,
    /// The least and the greatest value of each channel.
    pub(super) bounds: [[u8; 4]; 2],
    /// Kept where decoding again would be a good part of the work, or would save no memory.
    pub(super) pixels: Option<Arc<Pixels>>,
    /// Its single texels are whole faces, so it gets no lossy codec and no other size.
    pub(super) is_exact: bool,
    /// The same for all images with these bytes.
    pub(super) number: usize,
}

/// Has the sources of every use that is to change.
pub(super) type Contents = HashMap<Id<Image>, Content>;

/// What is wrong with an image, as far as its header tells. One that passes through is not decoded, since that would
/// be most of a run.
pub(super) fn flaw(image: &Image) -> Option<String> {
    match (&image.data, image.format().and(image.size())) {
        (ImageData::Remote(_), _) => None,
        (ImageData::Unreadable { problem, .. }, _) => Some(format!("is missing or unreadable ({problem})")),
        (ImageData::Bytes(_), Some([width, height])) if width.min(height) > 0 => None,
        (ImageData::Bytes(bytes), _) => Header::read_within_limits(bytes).err().map(|error| error.to_string()),
    }
}

/// Checks the size of each image, as its decoder would read it.
///
/// # Errors
/// If an image has a side of more than `limit` pixels.
pub fn check_image_sizes(document: &Document, limit: u32) -> Result<()> {
    let size = |image: &Image| Some(Header::read(image.bytes()?).ok()?.size);
    let sizes: Vec<_> = document.images.par_iter().map(size).collect();
    match document.images.ids().zip(sizes).find_map(|(id, size)| Some((id, size.filter(|[x, y]| *x.max(y) > limit)?))) {
        Some((id, [width, height])) => Err(Error::limit(format_args!(
            "{} is {width} by {height} pixels, and --max-image-side allows {limit}",
            subject(document, id, None)
        ))),
        None => Ok(()),
    }
}

/// With `keep_bad`, the uses of a bad image lose their settings.
pub(super) fn images(
    document: &Document,
    reached: &PerObject<bool>,
    uses: &mut [Use],
    scheduler: &mut Scheduler,
    options: &TextureOptions,
    report: &mut Report,
) -> Result<Contents> {
    let decoded = decode_sources(document, reached, uses, scheduler, report)?;
    let mut slots = HashMap::default();
    for found in uses.iter().rev() {
        let images = document.textures[found.texture].images();
        slots.extend(found.slot.into_iter().flat_map(|slot| images.iter().map(move |&image| (image, slot))));
    }
    let mut bad = HashSet::default();
    for (id, image) in document.images.entries().filter(|&(id, _)| reached[id]) {
        let problem =
            decoded.get(&id).map_or_else(|| flaw(image), |content| content.as_ref().err().map(ToString::to_string));
        let (Some(problem), slot) = (problem, slots.get(&id).copied()) else { continue };
        let message = format!("{} {problem}", subject(document, id, slot));
        // An extension that we cannot read may have a kind of its own.
        if !options.keep_bad && (slot.is_some() || image.bytes().is_none()) {
            return Err(Error::input(format_args!("{message}; --keep-bad-images passes it through")));
        }
        report.warnings.add("bad-image", format_args!("{message}; kept as it is"));
        bad.insert(id);
    }
    for found in uses {
        found.settings.take_if(|_| document.textures[found.texture].images().iter().any(|image| bad.contains(image)));
    }
    Ok(decoded.into_iter().filter_map(|(id, content)| Some((id, content.ok()?))).collect())
}

fn decode_sources(
    document: &Document,
    reached: &PerObject<bool>,
    uses: &[Use],
    scheduler: &mut Scheduler,
    report: &mut Report,
) -> Result<HashMap<Id<Image>, texture::Result<Content>>> {
    let mut by_image = HashMap::default();
    let mut by_bytes = HashMap::default();
    let mut distinct = Vec::new();
    // The encoders then hold all images at once anyway.
    let are_few = document.images.len() <= scheduler.threads();
    for found in uses.iter().filter(|found| found.settings.is_some()) {
        for &id in &found.sources {
            let Some(bytes) = document.images[id].bytes().filter(|_| !by_image.contains_key(&id)) else { continue };
            let number = *by_bytes.entry(bytes).or_insert(distinct.len());
            by_image.insert(id, number);
            if number == distinct.len() {
                let header = Header::read_within_limits(bytes);
                let memory = header.as_ref().map_or(0, Header::decoding_memory);
                scheduler.admit(memory, &subject(document, id, found.slot), "", report)?;
                let is_slow = found.settings.and_then(|settings| settings.codec).is_some_and(Codec::is_ktx2);
                let size = header.as_ref().map_or(0, |header| 4 * u64::from(header.size[0] * header.size[1]));
                distinct.push((memory, (number, bytes, header, (are_few || !is_slow) && scheduler.spare(size))));
            }
        }
    }
    let mappings = Mappings::of(document, reached, uses);
    let mut sharers = vec![Vec::new(); distinct.len()];
    document.images.ids().filter_map(|id| Some((id, *by_image.get(&id)?))).for_each(|(id, at)| sharers[at].push(id));
    let inspect = |(number, bytes, header, keeps): (usize, &Bytes, texture::Result<Header>, bool)| {
        let header = header?;
        let pixels = texture::decode(bytes)?;
        let is_exact = mappings.needs_exact_texels(&sharers[number], &pixels);
        let bounds = pixels.bounds();
        let pixels = keeps.then(|| Arc::new(pixels));
        Ok(Content { bytes: bytes.clone(), header, bounds, pixels, is_exact, number })
    };
    let contents = scheduler.run(distinct, |_| 0, inspect);
    Ok(by_image.into_iter().map(|(id, number)| (id, contents[number].clone())).collect())
}
