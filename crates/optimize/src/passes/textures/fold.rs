//! Replacing a texture of one colour by its factor.

use gltfpack_document::extensions::{CORE_MATERIAL, Reading, Shading, TextureClass, TextureSlot};
use gltfpack_document::{Document, Id, JsonMap, Meta, Pin, Texture, TextureUse, number, shortest_single};
use gltfpack_texture::{Alpha, linear_from_srgb};
use serde_json::Value;

use super::inspect::Contents;
use super::uses::Use;
use crate::analysis::{Slot, subject};
use crate::{Keep, Report};

/// A flat normal is saved as 127 or 128, and JPEG's own colour space costs another step.
const NEUTRAL_TOLERANCE: u8 = 1;

/// Removes the uses that it folds. What is then unused is left for pruning.
pub(super) fn single_colors(
    document: &mut Document,
    uses: &mut Vec<Use>,
    contents: &Contents,
    keep: &Keep,
    report: &mut Report,
) {
    // Whether the base normal map can go depends on which other maps stay.
    for is_last in [false, true] {
        uses.retain(|found| {
            let is_due = |&(_, slot): &Slot| is_base_normal(slot) == is_last && found.is_optimized();
            !found.slot.filter(is_due).is_some_and(|slot| fold(document, found, slot, contents, keep, report))
        });
    }
}

fn is_base_normal(slot: &TextureSlot) -> bool {
    slot.class == TextureClass::Normal && CORE_MATERIAL.textures.contains(slot)
}

/// Returns whether the texture is gone from its slot.
fn fold(
    document: &mut Document,
    found: &Use,
    (material, slot): Slot,
    contents: &Contents,
    keep: &Keep,
    report: &mut Report,
) -> bool {
    if !may_fold(document, (material, slot), found.texture, keep) {
        return false;
    }
    let image = found.sources[0];
    let Some(holder) = document.materials[material].holder_mut(slot) else { return false };
    let Some(folded) = folded(holder, slot, found.usage.alpha, contents[&image].bounds) else { return false };
    *holder = folded;
    // A name that is kept for an object is no reason to keep the object.
    for image in document.textures[found.texture].images() {
        document.images[image].meta.pins = Pin::empty();
    }
    document.textures[found.texture].meta.pins = Pin::empty();
    let subject = subject(document, image, found.slot);
    let advice = "--texture-rule GLOB=keep spares it";
    report.notes.add("textures-folded", format_args!("{subject} has one colour and is now a factor; {advice}"));
    true
}

fn may_fold(document: &Document, (material, slot): Slot, texture: Id<Texture>, keep: &Keep) -> bool {
    let material = &document.materials[material];
    let texture = &document.textures[texture];
    let is_asked_for = |meta: &Meta| {
        meta.pinned(Pin::LABELS)
            || meta.name.as_ref().is_some_and(|name| keep.names.iter().any(|glob| glob.matches(name)))
    };
    let mut metas = texture.images().into_iter().map(|image| &document.images[image].meta).chain([&texture.meta]);
    let has_extras = material.holder(slot).is_some_and(|holder| holder[slot.name()].get("extras").is_some());
    let is_kept = metas.any(|meta| is_asked_for(meta) || keep.extras && meta.extras.is_some());
    // Viewers derive missing tangents from the UVs of the base normal map, for the other normal maps too.
    let is_other_normal = |other: &TextureUse| other.slot.class == TextureClass::Normal && !is_base_normal(other.slot);
    let gives_tangents = is_base_normal(slot)
        && (material.layers().any(|(row, _)| row.shading == Shading::Directional)
            || material.textures().iter().any(is_other_normal));
    !(keep.scene || keep.data || keep.extras && has_extras || is_kept || is_asked_for(&material.meta) || gives_tangents)
}

/// `holder` without the texture, if it can do without.
fn folded(holder: &JsonMap, slot: &TextureSlot, alpha: Alpha, [least, greatest]: [[u8; 4]; 2]) -> Option<JsonMap> {
    let value = |channel: usize| match channel {
        3 if alpha == Alpha::Unused => Some(1.0),
        _ if least[channel] != greatest[channel] => None,
        0..3 if slot.class == TextureClass::Color => Some(linear_from_srgb(least[channel])),
        _ => Some(f64::from(least[channel]) / 255.0),
    };
    let mut folded = holder.clone();
    folded.shift_remove(slot.name());
    for reading @ Reading { channels, factor, neutral, .. } in slot.readings {
        let Some((key, _)) = *factor else {
            let is_near = |texel: [u8; 4], neutral: [u8; 3]| {
                channels.clone().all(|at| texel[at].abs_diff(neutral[at]) <= NEUTRAL_TOLERANCE)
            };
            neutral.filter(|&neutral| is_near(least, neutral) && is_near(greatest, neutral))?;
            continue;
        };
        let product =
            |(factor, channel): (f64, usize)| Some(number(shortest_single((factor * value(channel)?) as f32)));
        let mut products: Vec<Value> =
            reading.factor_in(holder)?.into_iter().zip(channels.clone()).map(product).collect::<Option<_>>()?;
        folded.insert(key.to_owned(), if products.len() == 1 { products.pop()? } else { products.into() });
    }
    Some(folded)
}
