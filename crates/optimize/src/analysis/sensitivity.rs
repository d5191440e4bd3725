//! Estimates how much an error in each channel of a texture shows in the shaded colour.
//!
//! A sensitivity is the mean squared error on the screen, in 8-bit levels, that an error of one level causes. The three
//! channels of a white material's base colour add up to 1.

use gltfpack_document::extensions::{ChannelGroup, TextureClass, TextureSlot};
use gltfpack_document::{Material, Pin};

/// Occlusion darkens only indirect light, and its error is compressed by the sRGB curve.
const OCCLUSION: f32 = 0.07;
const METALNESS: f32 = 0.05;
/// This holds for the data of material extensions.
const OTHER_DATA: f32 = 0.3;
/// A tilted normal changes diffuse light by this much along each axis.
const DIFFUSE_NORMAL: f32 = 0.2;
/// Z changes the direction of a normal only as far as the normal is tilted.
const NORMAL_Z_RATIO: f32 = 0.15;
/// An error in alpha shows as much as the surface differs from what is behind it.
const OPACITY: f32 = 0.5;
/// No factor lowers a sensitivity below this ratio, since an application may raise the factor.
const MIN_FACTOR: f32 = 0.25;

/// The mean roughness and metalness of a surface, from 0 to 1.
#[derive(Clone, Copy)]
pub(crate) struct Finish {
    pub(crate) roughness: f32,
    pub(crate) metalness: f32,
}

impl Finish {
    /// This stands for a surface whose finish is not known.
    pub(crate) const TYPICAL: Self = Self { roughness: 0.5, metalness: 0.5 };

    /// Returns the sensitivity of reflections to a normal, which grows as they get brighter and sharper.
    fn reflections(self) -> f32 {
        (0.1 + 0.4 * self.metalness) / (self.roughness * self.roughness).max(0.1)
    }
}

/// Returns the sensitivities of red, green, blue and alpha in a slot. Factors count only if `material` is given.
pub(crate) fn sensitivities(slot: &TextureSlot, material: Option<&Material>, finish: Finish) -> [f32; 4] {
    // An animation pointer may change any factor.
    let parent = material
        .filter(|material| !material.meta.pinned(Pin::NAME_AND_EXTRAS))
        .and_then(|material| material.slot_parent(slot));
    // The scale of a normal map and the strength of an occlusion map are in the texture info.
    let number = |key: &str| parent?.get(slot.name())?[key].as_f64();
    let gain = number("scale").or(number("strength")).map_or(1.0, |gain| (gain * gain) as f32);
    let mut sensitivities = [0.0; 4];
    for group in slot.channel_groups {
        let factors = parent.filter(|_| slot.class == TextureClass::Color).and_then(|parent| group.factor_in(parent));
        for (index, channel) in group.channels.clone().enumerate() {
            let factor = factors.as_ref().map_or(gain, |factors| factors[index] as f32);
            sensitivities[channel] = of_channel(slot, group, channel, finish) * factor.clamp(MIN_FACTOR, 1.0);
        }
    }
    sensitivities
}

fn of_channel(slot: &TextureSlot, group: &ChannelGroup, channel: usize, finish: Finish) -> f32 {
    match (slot.class, channel, group.factor.map(|(key, _)| key)) {
        (_, 3, _) if slot.is_opacity => OPACITY,
        // The eye is most sensitive to green.
        (TextureClass::Color, 0..3, _) => [0.32, 0.42, 0.26][channel],
        (TextureClass::Normal, ..) => (DIFFUSE_NORMAL + finish.reflections()) * [1.0, 1.0, NORMAL_Z_RATIO][channel],
        (.., Some("roughnessFactor")) => 0.02 + 0.06 * finish.reflections(),
        (.., Some("metallicFactor")) => METALNESS,
        _ if slot.path == "occlusionTexture" => OCCLUSION,
        _ => OTHER_DATA,
    }
}
