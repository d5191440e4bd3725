//! Textures as pixels, for an output that holds no image files.

use std::sync::Arc;

use foldhash::HashMap;
use gltfpack_document::{Document, Error, Id, Image, Material, Result};
use gltfpack_texture::{self as texture, Codec, Pixels, Usage, Wrap};

use super::inspect::{self, Content};
use super::schedule::Scheduler;
use super::uses::{self, Use};
use super::{TextureOptions, fold, repair};
use crate::analysis;
use crate::passes::scene;
use crate::support::group_by;
use crate::{Context, Keep, Report};

/// What one slot samples.
pub(crate) struct Decoded {
    /// Shared by the slots that have the same image at the same size. The sides are powers of two.
    pub(crate) pixels: Arc<Pixels>,
    pub(crate) wrap: [Wrap; 2],
    pub(crate) name: Option<String>,
}

/// By the material and the path of the slot. A texture of one colour becomes a factor instead.
pub(crate) fn decode_slots(
    document: &mut Document,
    options: &TextureOptions,
    context: &Context,
    report: &mut Report,
) -> Result<HashMap<(Id<Material>, &'static str), Decoded>> {
    let mut options = options.clone();
    options.color.codec = None;
    options.color.quality = None;
    options.color.resize.power_of_two = true;
    repair::containers(document, &options, report);
    let reached = scene::reached(document);
    let mut uses = uses::survey(document, &reached, &options, report);
    uses.retain(|found| found.slot.is_some());
    // What a rule spares is needed as pixels all the same.
    uses.iter_mut()
        .filter(|found| !found.sources.is_empty())
        .for_each(|found| _ = found.settings.get_or_insert_default());
    let mut scheduler = Scheduler::new(document, context);
    let contents = inspect::images(document, &reached, &mut uses, &mut scheduler, &options, report)?;
    fold::single_colors(document, &mut uses, &contents, &Keep::default(), report);

    let mut orders = Vec::new();
    for found in &uses {
        let texels = |image: &Id<Image>| contents[image].header.size.into_iter().product::<u32>();
        let Some(mut settings) = found.settings else {
            report.warnings.add("texture-lost", format_args!("{} has no image to decode; left out", found.texture));
            continue;
        };
        if settings.codec.is_some() || settings.quality.is_some() {
            report.notes.add("rule-codec-idle", "a header has no use for the codec or the quality in a texture rule");
        }
        let image = found.sources.iter().copied().max_by_key(texels).expect("it has settings");
        settings.resize.power_of_two = true;
        let source = &contents[&image];
        let flips = settings.flip;
        let size = match source.is_exact {
            true => source.header.size.map(u32::next_power_of_two),
            false => settings.resize.apply(source.header.size, Codec::Png),
        };
        orders.push(((source.number, size, flips), Order { found, image, source, size, flips }));
    }

    let groups = group_by(orders);
    let tasks = groups.iter().map(|group| (group[0].source.header.decoding_memory(), group)).collect();
    let size = |made: &texture::Result<Pixels>| made.as_ref().map_or(0, |pixels| 4 * pixels.texels().len() as u64);
    let made = scheduler.run(tasks, size, |group| {
        let Order { found, source, size, flips, .. } = group[0];
        let mut usage = group.iter().map(|order| order.found.usage).fold(found.usage, Usage::union);
        usage.is_pixelated |= source.is_exact;
        let pixels = source.pixels.as_deref().cloned().map_or_else(|| texture::decode(&source.bytes), Ok)?;
        Ok(texture::resize(pixels, size, flips, &usage))
    });

    let mut decoded = HashMap::default();
    for (group, pixels) in groups.iter().zip(made) {
        let subject = || analysis::subject(document, group[0].image, group[0].found.slot);
        let pixels = Arc::new(pixels.map_err(|error| Error::input(format_args!("{} {error}", subject())))?);
        decoded.extend(group.iter().filter_map(|&Order { found, image, .. }| {
            let (material, slot) = found.slot?;
            let name = analysis::label(&document.images[image]).map(str::to_owned);
            Some(((material, slot.path), Decoded { pixels: pixels.clone(), wrap: found.usage.wrap, name }))
        }));
    }
    Ok(decoded)
}

#[derive(Clone, Copy)]
struct Order<'a> {
    found: &'a Use,
    image: Id<Image>,
    source: &'a Content,
    size: [u32; 2],
    flips: bool,
}
