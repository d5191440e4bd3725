//! Weighing the channels and the mip levels of the images that are to be encoded.

use foldhash::HashMap;
use gltfpack_document::{Document, Id, Material};
use gltfpack_texture::Importance;

use super::inspect::SourceImages;
use super::uses::SlotUse;
use crate::analysis::{self, Finish, MaterialInputs, Workflow};

/// Without a known distance, this much of the error is seen through each mip level.
pub(super) const LEVELS: [f32; Importance::LEVELS] = [0.55, 0.25, 0.12, 0.08];

/// Estimates how much an error in each channel of a texture use shows.
pub(super) struct Sensitivities {
    finishes: HashMap<Id<Material>, Finish>,
}

impl Sensitivities {
    pub(super) fn of(document: &Document, uses: &[SlotUse], source_images: &SourceImages) -> Self {
        let means: HashMap<_, _> = (uses.iter().filter(|slot_use| slot_use.settings.is_some()))
            .map(|slot_use| (slot_use.texture, source_images[&slot_use.sources[0]].statistics.mean))
            .collect();
        let finish = |material: &Material| {
            let Workflow::MetallicRoughness { metallic, roughness, texture } = MaterialInputs::of(material).workflow
            else {
                return None;
            };
            let [_, green, blue, _] = texture.map_or(Some(&[255.0; 4]), |info| means.get(&info.texture))?;
            let product = |factor: f64, mean: f32| factor.clamp(0.0, 1.0) as f32 * mean / 255.0;
            Some(Finish { roughness: product(roughness, *green), metalness: product(metallic, *blue) })
        };
        Self {
            finishes: document.materials.entries().filter_map(|(id, material)| Some((id, finish(material)?))).collect(),
        }
    }

    /// Returns the sensitivities of red, green, blue and alpha, which are positive for the channels that are sampled.
    pub(super) fn of_use(&self, document: &Document, slot_use: &SlotUse) -> [f32; 4] {
        let Some((id, slot)) = slot_use.slot else { return [1.0 / 3.0; 4] };
        let material = Some(&document.materials[id]).filter(|_| !slot_use.is_open);
        let finish = material.and(self.finishes.get(&id)).copied().unwrap_or(Finish::TYPICAL);
        let known = analysis::sensitivities(slot, material, finish);
        let sampled = slot_use.usage.sampled();
        std::array::from_fn(|channel| match (sampled[channel], known[channel]) {
            (false, _) => 0.0,
            (true, 0.0) => 1.0 / 3.0,
            (true, known) => known,
        })
    }
}
