//! Weighing the images that are to be encoded, with their channels and their mip levels.

use std::sync::Arc;

use foldhash::HashMap;
use gltfpack_document::{Document, Id, Material};
use gltfpack_texture::{Alpha, Importance};

use super::inspect::SourceImages;
use super::job::Job;
use super::uses::SlotUse;
use crate::analysis::{self, Finish, MaterialInputs, Workflow};

/// Without a known distance, this much of the error is seen through each mip level.
const LEVELS: [f32; Importance::LEVELS] = [0.66, 0.22, 0.08, 0.04];
/// An image counts more if its texels are larger in the world than those of the other images, by the nearest of these
/// ratios of their sides. With so few steps, a small edit of one mesh leaves the other images in the cache.
const TEXEL_RATIOS: [f32; 7] = [0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8];
/// The sensitivity of an image is an estimate, so it is held to this range.
const MIN_SENSITIVITY: f32 = 0.12;
const MAX_SENSITIVITY: f32 = 6.0;

/// Sets the weights of each job's channels, mip levels and whole image. The jobs' alpha must be resolved.
pub(super) fn weigh(jobs: &mut [Job]) {
    let texel_side = |job: &Job| {
        let texels: f64 = job.recipe.size.into_iter().map(f64::from).product();
        Some((job.source.coverage.area? / texels).sqrt())
    };
    let mut sides = Vec::from_iter(jobs.iter().filter_map(texel_side));
    sides.sort_by(f64::total_cmp);
    for job in jobs {
        if job.usage.alpha == Alpha::Unused {
            job.sensitivities[3] = 0.0;
        }
        let importance = Importance::clone(&job.source.coverage.importance).with_channels(job.sensitivities);
        job.importance = Arc::new(if job.usage.has_mips { importance.with_levels(LEVELS) } else { importance });

        let ratio = texel_side(job).map_or(1.0, |side| (side / sides[sides.len() / 2]) as f32);
        let step = TEXEL_RATIOS.array_windows().filter(|[low, high]| ratio * ratio > low * high).count();
        let [red, green, blue, alpha] = job.sensitivities;
        let colors = red + green + blue;
        let sensitivity = TEXEL_RATIOS[step] * if colors > 0.0 { colors } else { alpha };
        job.recipe.sensitivity = sensitivity.clamp(MIN_SENSITIVITY, MAX_SENSITIVITY);
    }
}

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
