//! Folding single-colour textures and unused channels into material factors.

use gltfpack_document::extensions::{CORE_MATERIAL, ChannelGroup, Shading, TextureClass, TextureSlot};
use gltfpack_document::{Document, Id, JsonMap, Meta, Pin, Texture, TextureUse, number, shortest_single};
use gltfpack_texture::{Alpha, ChannelStatistics, linear_from_srgb};
use serde_json::Value;

use super::inspect::{SourceImage, SourceImages};
use super::uses::SlotUse;
use crate::analysis::{MaterialSlot, describe_image};
use crate::{Keep, Report};

/// A flat normal is stored as 127 or 128, and JPEG's colour conversion can add an error of one more.
const NEUTRAL_TOLERANCE: u8 = 1;
/// In a lossy source, a channel is constant if its values span at most this many levels.
const NOISE_RANGE: u8 = 4;
/// A lossy codec leaks the detail of one channel into the others. A channel of data is taken to be zero if its mean and
/// its maximum are no more than these.
const LEAKED_MEAN: f32 = 2.0;
const LEAKED_MAX: u8 = 64;

/// Folds each single-colour texture and removes its use from `uses`. Pruning later deletes what is left unused.
pub(super) fn single_colors(
    document: &mut Document,
    uses: &mut Vec<SlotUse>,
    source_images: &SourceImages,
    keep: &Keep,
    report: &mut Report,
) {
    // The base normal map comes last, since whether it can be removed depends on which other maps remain.
    for is_last in [false, true] {
        uses.retain(|slot_use| {
            let is_in_round = |&(_, slot): &MaterialSlot| is_base_normal(slot) == is_last && slot_use.is_optimized();
            !slot_use
                .slot
                .filter(is_in_round)
                .is_some_and(|slot| fold(document, slot_use, slot, source_images, keep, report))
        });
    }
}

/// Stops sampling each channel of data that is zero or has a zero factor, if the texture has other channels that vary.
/// Most often that is metalness, which leaves a grey image of roughness.
///
/// A factor cannot replace any other constant, since the channel that it multiplies would still have to be white.
pub(super) fn zero_channels(document: &mut Document, uses: &mut [SlotUse], source_images: &SourceImages, keep: &Keep) {
    for slot_use in uses {
        let Some((material, slot)) = slot_use.closed_slot() else { continue };
        if slot.class != TextureClass::Data
            || slot.channel_groups.len() < 2
            || !may_fold(document, (material, slot), slot_use.texture, keep)
        {
            continue;
        }
        let Some(parent) = document.materials[material].slot_parent_mut(slot) else { continue };
        let source = &source_images[&slot_use.sources[0]];
        let zero = slot.channel_groups.iter().rev().find_map(|group| {
            let (key, _) = group.factor?;
            let channel = group.channels.start;
            let [factor] = group.factor_in(parent)?[..] else { return None };
            (channel < 3 && (factor == 0.0 || is_zero(source, channel))).then_some((key, channel))
        });
        if let Some((key, channel)) = zero {
            parent.insert(key.to_owned(), number(0.0));
            slot_use.usage.channels[channel] = false;
        }
    }
}

fn is_zero(source: &SourceImage, channel: usize) -> bool {
    let ChannelStatistics { max, mean, .. } = source.statistics;
    let is_leaked = !source.header.codec.is_lossless() && mean[channel] <= LEAKED_MEAN && max[channel] <= LEAKED_MAX;
    max[channel] == 0 || is_leaked
}

/// Returns the value of a channel, if that is the same in all sampled texels but for the noise of a lossy source.
fn constant(source: &SourceImage, channel: usize) -> Option<u8> {
    let ChannelStatistics { min, max, mean, .. } = source.statistics;
    let is_exact = source.header.codec.is_lossless() || source.needs_exact_texels || channel == 3;
    (max[channel] - min[channel] <= if is_exact { 0 } else { NOISE_RANGE }).then_some(mean[channel].round() as u8)
}

fn is_base_normal(slot: &TextureSlot) -> bool {
    slot.class == TextureClass::Normal && CORE_MATERIAL.textures.contains(slot)
}

/// Folds one texture if that is possible, and returns whether it was.
fn fold(
    document: &mut Document,
    slot_use: &SlotUse,
    (material, slot): MaterialSlot,
    source_images: &SourceImages,
    keep: &Keep,
    report: &mut Report,
) -> bool {
    if !may_fold(document, (material, slot), slot_use.texture, keep) {
        return false;
    }
    let image = slot_use.sources[0];
    let Some(parent) = document.materials[material].slot_parent_mut(slot) else { return false };
    let Some(folded) = folded(parent, slot, slot_use.usage.alpha, &source_images[&image]) else { return false };
    *parent = folded;
    // Keeping an object's name is no reason to keep the object.
    for image in document.textures[slot_use.texture].images() {
        document.images[image].meta.pins = Pin::empty();
    }
    document.textures[slot_use.texture].meta.pins = Pin::empty();
    let description = describe_image(document, image, slot_use.slot);
    let advice = "--texture-rule GLOB=keep keeps the texture";
    report.notes.add("textures-folded", format_args!("{description} has one colour and is now a factor; {advice}"));
    true
}

fn may_fold(document: &Document, (material, slot): MaterialSlot, texture: Id<Texture>, keep: &Keep) -> bool {
    let material = &document.materials[material];
    let texture = &document.textures[texture];
    let is_kept_by_name = |meta: &Meta| {
        meta.pinned(Pin::NAME_AND_EXTRAS)
            || meta.name.as_ref().is_some_and(|name| keep.names.iter().any(|glob| glob.matches(name)))
    };
    let mut metas = texture.images().into_iter().map(|image| &document.images[image].meta).chain([&texture.meta]);
    let has_extras = material.slot_parent(slot).is_some_and(|parent| parent[slot.name()].get("extras").is_some());
    let is_kept = metas.any(|meta| is_kept_by_name(meta) || keep.extras && meta.extras.is_some());
    // Viewers derive missing tangents from the UVs of the base normal map, for the other normal maps too.
    let is_other_normal = |other: &TextureUse| other.slot.class == TextureClass::Normal && !is_base_normal(other.slot);
    let defines_tangents = is_base_normal(slot)
        && (material.layers().any(|(row, _)| row.shading == Shading::Directional)
            || material.textures().iter().any(is_other_normal));
    !(keep.scene
        || keep.data
        || keep.extras && has_extras
        || is_kept
        || is_kept_by_name(&material.meta)
        || defines_tangents)
}

/// Returns `parent` with the texture multiplied into its factors, or `None` if the factors cannot replace the texture.
fn folded(parent: &JsonMap, slot: &TextureSlot, alpha: Alpha, source: &SourceImage) -> Option<JsonMap> {
    let ChannelStatistics { min, max, .. } = source.statistics;
    let value = |channel: usize| match channel {
        3 if alpha == Alpha::Unused => Some(1.0),
        0..3 if slot.class == TextureClass::Color => constant(source, channel).map(linear_from_srgb),
        _ => constant(source, channel).map(|byte| f64::from(byte) / 255.0),
    };
    let mut folded = parent.clone();
    folded.shift_remove(slot.name());
    for group @ ChannelGroup { channels, factor, neutral, .. } in slot.channel_groups {
        let Some((key, _)) = *factor else {
            let is_near = |texel: [u8; 4], neutral: [u8; 3]| {
                channels.clone().all(|channel| texel[channel].abs_diff(neutral[channel]) <= NEUTRAL_TOLERANCE)
            };
            neutral.filter(|&neutral| is_near(min, neutral) && is_near(max, neutral))?;
            continue;
        };
        let product =
            |(factor, channel): (f64, usize)| Some(number(shortest_single((factor * value(channel)?) as f32)));
        let mut products: Vec<Value> =
            group.factor_in(parent)?.into_iter().zip(channels.clone()).map(product).collect::<Option<_>>()?;
        folded.insert(key.to_owned(), if products.len() == 1 { products.pop()? } else { products.into() });
    }
    Some(folded)
}
