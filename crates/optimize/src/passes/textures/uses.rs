//! Each slot that samples a texture: how it does so, and what the options want for it.

use std::path::Path;

use foldhash::HashSet;
use gltfpack_document::extensions::TextureSlot;
use gltfpack_document::{Document, Id, Image, ImageFormat, Material, PerObject, Pin, Texture, TextureUse};
use gltfpack_texture::{Alpha, Class, Usage};

use super::{TextureOptions, TextureSettings};
use crate::Report;
use crate::analysis::{Slot, usage};

pub(super) struct Use {
    /// None for a texture that no known slot samples, which can only be unpacked.
    pub(super) slot: Option<Slot>,
    pub(super) texture: Id<Texture>,
    pub(super) sources: Vec<Id<Image>>,
    pub(super) usage: Usage,
    /// None leaves the texture alone. The default changes no more than a fallback or unpacking calls for.
    pub(super) settings: Option<TextureSettings>,
}

impl Use {
    /// Whether the user wants the image smaller, and not just in a form that more viewers read.
    pub(super) fn is_optimized(&self) -> bool {
        self.settings.is_some_and(TextureSettings::is_set)
    }
}

/// The images that could be converted. AVIF and DDS count only if there is nothing else, to be refused.
fn sources(document: &Document, texture: Id<Texture>) -> Vec<Id<Image>> {
    let mut images = document.textures[texture].images();
    images.retain(|&image| document.images[image].bytes().is_some());
    let is_foreign =
        |&image: &Id<Image>| matches!(document.images[image].format(), Some(ImageFormat::Avif | ImageFormat::Dds));
    if !images.iter().all(is_foreign) {
        images.retain(|image| !is_foreign(image));
    }
    images
}

/// The uses of all textures that are `reached`.
pub(super) fn survey(
    document: &Document,
    reached: &PerObject<bool>,
    options: &TextureOptions,
    report: &mut Report,
) -> Vec<Use> {
    let mut matched = vec![false; options.rules.len()];
    let mut uses = Vec::new();
    for (id, material) in document.materials.entries().filter(|&(id, _)| reached[id]) {
        for TextureUse { slot, texture, .. } in material.textures() {
            let names = names(document, material, slot, &document.textures[texture]);
            let mut settings = Some(options.of_class(slot.class));
            for (rule, matched) in options.rules.iter().zip(&mut matched) {
                if names.iter().any(|name| rule.pattern.matches(name)) {
                    settings = rule.apply(settings);
                    *matched = true;
                }
            }
            let usage = usage(document, material, slot, &document.textures[texture]);
            let mut found =
                Use { slot: Some((id, slot)), texture, sources: sources(document, texture), usage, settings };
            found.settings = settings.filter(|_| is_to_change(document, &found, options));
            // An editor, or an extension that we cannot read, may want any channel.
            if !found.is_optimized() || document.stable_indices || material.meta.pinned(Pin::VALUES) {
                found.usage.channels = [true; 3];
                found.usage.alpha = if usage.alpha == Alpha::Unused { Alpha::Data } else { usage.alpha };
            }
            uses.push(found);
        }
    }
    for (rule, _) in options.rules.iter().zip(matched).filter(|(_, matched)| !matched) {
        let message = format_args!("no image, material or slot is called {}, so its rule does not apply", rule.pattern);
        report.warnings.add("no-such-texture", message);
    }
    let unslotted = without_slots(document, reached, &uses, options, report);
    uses.into_iter().chain(unslotted).collect()
}

fn without_slots(
    document: &Document,
    reached: &PerObject<bool>,
    slotted: &[Use],
    options: &TextureOptions,
    report: &mut Report,
) -> Vec<Use> {
    let sampled: HashSet<Id<Texture>> = slotted.iter().map(|found| found.texture).collect();
    let mut uses = Vec::new();
    for texture in document.textures.ids().filter(|&texture| reached[texture] && !sampled.contains(&texture)) {
        let sources = sources(document, texture);
        let usage = Usage::new(Class::Data);
        let mut found = Use { slot: None, texture, sources, usage, settings: None };
        found.usage.alpha = Alpha::Data;
        found.settings = is_to_change(document, &found, options).then(TextureSettings::default);
        uses.push(found);
        if options.any_class(TextureSettings::is_set) {
            let remarks = if options.any_class(|class| class.flip) { &mut report.warnings } else { &mut report.notes };
            remarks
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

fn is_to_change(document: &Document, found: &Use, options: &TextureOptions) -> bool {
    let texture = &document.textures[found.texture];
    let sources = &found.sources;
    let images = || sources.iter().map(|&image| &document.images[image]);
    let is_pinned = texture.meta.pinned(Pin::VALUES) || images().any(|image| image.meta.pinned(Pin::VALUES));
    let is_packed = images().any(|image| matches!(image.format(), Some(ImageFormat::Ktx2 | ImageFormat::Webp)));
    let needs_plain = is_packed && (options.unpack || options.fallback && texture.source.is_none());
    !is_pinned && !sources.is_empty() && (found.is_optimized() || needs_plain)
}
