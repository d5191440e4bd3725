//! Collecting each use of a texture: how it is sampled, and which settings the options give it.

use std::path::Path;

use foldhash::HashSet;
use gltfpack_document::extensions::TextureSlot;
use gltfpack_document::{Document, Id, Image, ImageFormat, Material, PerObject, Pin, Texture, TextureUse};
use gltfpack_texture::{Alpha, Class, Codec, Usage};

use super::{TextureOptions, TextureSettings};
use crate::analysis::{MaterialSlot, texture_usage};
use crate::{Keep, Report};

/// One use of a texture by a material slot.
pub(super) struct SlotUse {
    /// There is no slot for a texture that no known slot samples. Such a texture can only be unpacked.
    pub(super) slot: Option<MaterialSlot>,
    pub(super) texture: Id<Texture>,
    pub(super) sources: Vec<Id<Image>>,
    pub(super) usage: Usage,
    /// `None` leaves the texture unchanged. The default settings change only what a fallback or unpacking requires.
    pub(super) settings: Option<TextureSettings>,
    /// Other meshes or other materials than this document's may use the image, so it must not be fitted to these.
    pub(super) is_open: bool,
}

impl SlotUse {
    /// Returns whether the options ask for a smaller image, and not only for a format that more viewers read.
    pub(super) fn is_optimized(&self) -> bool {
        self.settings.is_some_and(TextureSettings::is_set)
    }

    /// Returns the slot, if the texels that the document's UVs do not reach through it may be replaced. Whether a viewer
    /// undoes a flip is not known.
    pub(super) fn closed_slot(&self) -> Option<MaterialSlot> {
        self.slot
            .filter(|_| self.is_optimized() && !self.is_open && self.settings.is_some_and(|settings| !settings.flip))
    }
}

/// Returns the images that could be converted. AVIF and DDS are included only if there is no other, to cause an error.
fn sources(document: &Document, texture: Id<Texture>) -> Vec<Id<Image>> {
    let mut images = document.textures[texture].images();
    images.retain(|&image| document.images[image].bytes().is_some());
    let is_undecodable =
        |&image: &Id<Image>| matches!(document.images[image].format(), Some(ImageFormat::Avif | ImageFormat::Dds));
    if !images.iter().all(is_undecodable) {
        images.retain(|image| !is_undecodable(image));
    }
    images
}

/// Returns the uses of all `reachable` textures.
pub(super) fn collect(
    document: &Document,
    reachable: &PerObject<bool>,
    options: &TextureOptions,
    keep: &Keep,
    report: &mut Report,
) -> Vec<SlotUse> {
    // Models go on sharing an image in a folder only if they all encode it alike.
    let is_open = options.keep_texels || options.folder.is_some() || keep.scene || keep.data;
    let mut matched = vec![false; options.rules.len()];
    let mut uses = Vec::new();
    for (id, material) in document.materials.entries().filter(|&(id, _)| reachable[id]) {
        for TextureUse { slot, texture, .. } in material.textures() {
            let names = names(document, material, slot, &document.textures[texture]);
            let mut settings = Some(options.of_class(slot.class));
            for (rule, matched) in options.rules.iter().zip(&mut matched) {
                if names.iter().any(|name| rule.pattern.matches(name)) {
                    settings = rule.apply(settings);
                    *matched = true;
                }
            }
            let usage = texture_usage(document, material, slot, &document.textures[texture]);
            let mut slot_use = SlotUse {
                slot: Some((id, slot)),
                texture,
                sources: sources(document, texture),
                usage,
                settings,
                is_open,
            };
            slot_use.settings = settings.filter(|_| needs_conversion(document, &slot_use, options));
            // An editor or an unknown extension may read any channel.
            if !slot_use.is_optimized() || document.stable_indices || material.meta.pinned(Pin::VALUES) {
                slot_use.usage.channels = [true; 3];
                slot_use.usage.alpha = if usage.alpha == Alpha::Unused { Alpha::Data } else { usage.alpha };
            } else if options.keep_texels {
                slot_use.usage.channels = [true; 3];
            }
            uses.push(slot_use);
        }
    }
    for (rule, _) in options.rules.iter().zip(matched).filter(|(_, matched)| !matched) {
        let message = format_args!("no image, material or slot is called {}, so its rule does not apply", rule.pattern);
        report.warnings.add("no-such-texture", message);
    }
    let unslotted = without_slots(document, reachable, &uses, options, report);
    uses.into_iter().chain(unslotted).collect()
}

fn without_slots(
    document: &Document,
    reachable: &PerObject<bool>,
    slotted: &[SlotUse],
    options: &TextureOptions,
    report: &mut Report,
) -> Vec<SlotUse> {
    let sampled: HashSet<Id<Texture>> = slotted.iter().map(|slot_use| slot_use.texture).collect();
    let mut uses = Vec::new();
    for texture in document.textures.ids().filter(|&texture| reachable[texture] && !sampled.contains(&texture)) {
        let sources = sources(document, texture);
        let usage = Usage::new(Class::Data);
        let mut slot_use = SlotUse { slot: None, texture, sources, usage, settings: None, is_open: true };
        slot_use.usage.alpha = Alpha::Data;
        slot_use.settings = needs_conversion(document, &slot_use, options).then(TextureSettings::default);
        uses.push(slot_use);
        if options.any_class(TextureSettings::is_set) {
            let messages = if options.any_class(|class| class.flip) { &mut report.warnings } else { &mut report.notes };
            messages
                .add("texture-unknown", format_args!("{texture} is in no known slot, so texture flags do not apply"));
        }
    }
    uses
}

fn names<'a>(document: &'a Document, material: &'a Material, slot: &TextureSlot, texture: &'a Texture) -> Vec<&'a str> {
    let mut names = vec![Some(slot.name()), material.meta.name.as_deref(), texture.meta.name.as_deref()];
    for Image { meta, path, .. } in texture.images().into_iter().map(|image| &document.images[image]) {
        let file = path.as_ref().and_then(|path| Path::new(path).file_name()?.to_str());
        names.extend([meta.name.as_deref(), path.as_deref(), file]);
    }
    names.into_iter().flatten().collect()
}

fn needs_conversion(document: &Document, slot_use: &SlotUse, options: &TextureOptions) -> bool {
    let texture = &document.textures[slot_use.texture];
    let sources = &slot_use.sources;
    let images = || sources.iter().map(|&image| &document.images[image]);
    let is_pinned = texture.meta.pinned(Pin::VALUES) || images().any(|image| image.meta.pinned(Pin::VALUES));
    let codec_of = |image: &Image| match image.format()? {
        ImageFormat::Jpeg => Some(Codec::Jpeg),
        ImageFormat::Webp => Some(Codec::Webp),
        ImageFormat::Ktx2 => Some(Codec::Etc1s),
        _ => None,
    };
    let lacks_fallback = options.fallback && texture.source.is_none();
    let needs_other_format =
        images().filter_map(codec_of).any(|codec| options.unpacks(codec) || lacks_fallback && !codec.is_plain());
    !is_pinned && !sources.is_empty() && (slot_use.is_optimized() || needs_other_format)
}
