//! Decoding textures to pixels, for an output format that holds no image files.

use std::sync::Arc;

use foldhash::HashMap;
use gltfpack_document::{Document, Id, Image, Material, Result};
use gltfpack_texture::{self as texture, Codec, Pixels, Usage};

use super::inspect::{self, SourceImage};
use super::schedule::Scheduler;
use super::uses::{self, SlotUse};
use super::{TextureOptions, fold, repair};
use crate::analysis;
use crate::passes::scene;
use crate::support::group_by;
use crate::{Context, Keep, Report};

/// The pixels that one texture slot samples.
pub(crate) struct DecodedTexture {
    /// Slots that have the same image at the same size share the pixels. Both sides are powers of two.
    pub(crate) pixels: Arc<Pixels>,
    pub(crate) name: Option<String>,
}

/// Decodes the texture of each slot, keyed by material and slot path. A single-colour texture becomes a factor instead.
pub(crate) fn decode_slots(
    document: &mut Document,
    options: &TextureOptions,
    context: &Context,
    report: &mut Report,
) -> Result<HashMap<(Id<Material>, &'static str), DecodedTexture>> {
    let mut options = options.clone();
    options.color.codec = None;
    options.color.quality = None;
    options.color.resize.power_of_two = true;
    repair::containers(document, &options, report);
    let reachable = scene::reached(document);
    let mut uses = uses::collect(document, &reachable, &options, &Keep::default(), report);
    uses.retain(|slot_use| slot_use.slot.is_some());
    // An image that a rule excludes from conversion still has to be decoded.
    uses.iter_mut()
        .filter(|slot_use| !slot_use.sources.is_empty())
        .for_each(|slot_use| _ = slot_use.settings.get_or_insert_default());
    // The pixels are stored as they are, so nothing is gained by finding the unsampled ones.
    uses.iter_mut().for_each(|slot_use| slot_use.is_open = true);
    let mut scheduler = Scheduler::new(document, context);
    let source_images = inspect::images(document, &reachable, &mut uses, &mut scheduler, &options, report)?;
    fold::single_colors(document, &mut uses, &source_images, &Keep::default(), report);

    let mut requests = Vec::new();
    for slot_use in &uses {
        let texels = |image: &Id<Image>| source_images[image].header.size.into_iter().product::<u32>();
        let Some(mut settings) = slot_use.settings else {
            report.warnings.add("texture-lost", format_args!("{} has no image to decode; left out", slot_use.texture));
            continue;
        };
        if settings.codec.is_some() || settings.quality.is_some() {
            report.notes.add("rule-codec-idle", "a header has no use for the codec or the quality in a texture rule");
        }
        let image = slot_use.sources.iter().copied().max_by_key(texels).expect("a use with settings has a source");
        settings.resize.power_of_two = true;
        let source = &source_images[&image];
        let flips = settings.flip;
        let size = match source.needs_exact_texels {
            true => source.header.size.map(u32::next_power_of_two),
            false => settings.resize.apply(source.header.size, Codec::Png),
        };
        requests.push(((source.index, size, flips), DecodeRequest { slot_use, image, source, size, flips }));
    }

    let groups = group_by(requests);
    let tasks = groups.iter().map(|group| (group[0].source.header.decoding_memory(), group)).collect();
    let size =
        |resized: &texture::Result<Pixels>| resized.as_ref().map_or(0, |pixels| 4 * pixels.texels().len() as u64);
    let resized = scheduler.run(tasks, size, |group| {
        let DecodeRequest { slot_use, source, size, flips, .. } = group[0];
        let mut usage = group.iter().map(|request| request.slot_use.usage).fold(slot_use.usage, Usage::union);
        usage.is_pixelated |= source.needs_exact_texels;
        let pixels = source.pixels.as_deref().cloned().map_or_else(|| texture::decode(&source.bytes), Ok)?;
        Ok(texture::resize(pixels, size, flips, &usage))
    });

    let mut decoded = HashMap::default();
    for (group, pixels) in groups.iter().zip(resized) {
        let description = || analysis::describe_image(document, group[0].image, group[0].slot_use.slot);
        let pixels = Arc::new(pixels.map_err(|error| analysis::image_error(&description(), error))?);
        decoded.extend(group.iter().filter_map(|&DecodeRequest { slot_use, image, .. }| {
            let (material, slot) = slot_use.slot?;
            let name = analysis::image_name(&document.images[image]).map(str::to_owned);
            Some(((material, slot.path), DecodedTexture { pixels: pixels.clone(), name }))
        }));
    }
    Ok(decoded)
}

/// A request to decode one image at one size.
#[derive(Clone, Copy)]
struct DecodeRequest<'a> {
    slot_use: &'a SlotUse,
    image: Id<Image>,
    source: &'a SourceImage,
    size: [u32; 2],
    flips: bool,
}
