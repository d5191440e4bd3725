//! Finding bad images, and what the good ones hold, before any encoder starts.

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Bytes, Document, Error, Id, Image, Result};
use gltfpack_texture::{self as texture, Header};

use super::TextureOptions;
use super::schedule::Scheduler;
use super::uses::Use;
use crate::Report;

/// What is known of an image that decodes.
#[derive(Clone)]
pub(super) struct Content {
    pub(super) bytes: Bytes,
    pub(super) header: Header,
    /// The least and the greatest value of each channel.
    pub(super) bounds: [[u8; 4]; 2],
    /// The same for all images with these bytes.
    pub(super) number: usize,
}

/// Has the sources of every use that is to change.
pub(super) type Contents = HashMap<Id<Image>, Content>;

/// All that is checked of an image that passes through, since decoding would be most of a run.
pub(super) fn has_sound_header(image: &Image) -> bool {
    image.bytes().is_none() || image.format().is_some() && image.size().is_some()
}

/// With `keep_bad`, the uses of a bad image lose their settings.
pub(super) fn images(
    document: &Document,
    uses: &mut [Use],
    scheduler: &Scheduler,
    options: &TextureOptions,
    report: &mut Report,
) -> Result<Contents> {
    let mut decoded = decode_sources(document, uses, scheduler, report)?;
    let mut told = HashSet::default();
    for found in uses {
        for id in found.sources(document) {
            let image = &document.images[id];
            let problem = match decoded.get(&id) {
                Some(content) => content.as_ref().err().cloned(),
                None if has_sound_header(image) => None,
                None => image.bytes().and_then(|bytes| Header::read(bytes).err()),
            };
            let Some(problem) = problem else { continue };
            let message = format!("{} {problem}", found.subject(document, id));
            if !options.keep_bad {
                return Err(Error::new(format_args!("{message}; --keep-bad-images passes it through")));
            }
            found.settings = None;
            if told.insert(id) {
                report.warnings.add("bad-image", format_args!("{message}; kept as it is"));
            }
        }
    }
    Ok(decoded.drain().filter_map(|(id, content)| Some((id, content.ok()?))).collect())
}

fn decode_sources(
    document: &Document,
    uses: &[Use],
    scheduler: &Scheduler,
    report: &mut Report,
) -> Result<HashMap<Id<Image>, texture::Result<Content>>> {
    let (mut by_image, mut by_bytes) = (HashMap::default(), HashMap::default());
    let mut distinct = Vec::new();
    for found in uses.iter().filter(|found| found.settings.is_some()) {
        for id in found.sources(document) {
            let Some(bytes) = document.images[id].bytes().filter(|_| !by_image.contains_key(&id)) else { continue };
            let number = *by_bytes.entry(bytes).or_insert(distinct.len());
            by_image.insert(id, number);
            if number == distinct.len() {
                let header = Header::read_within_limits(bytes);
                let memory = header.as_ref().map_or(0, Header::decoding_memory);
                scheduler.admit(memory, &found.subject(document, id), report)?;
                distinct.push((memory, (number, bytes, header)));
            }
        }
    }
    let contents = scheduler.run(
        distinct,
        |_| 0,
        |(number, bytes, header)| {
            Ok(Content { bytes: bytes.clone(), header: header?, bounds: texture::decode(bytes)?.bounds(), number })
        },
    );
    Ok(by_image.into_iter().map(|(id, number)| (id, contents[number].clone())).collect())
}
