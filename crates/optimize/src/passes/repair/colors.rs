//! Vertex colours outside 0 to 1, which glTF forbids and viewers show.
//!
//! A viewer multiplies the colour by the material's factor, so a factor below 1 can take over the excess exactly. What
//! is left is clamped, and the source's values then stay in a custom attribute.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec4;
use gltfpack_document::{Attribute, Document, Geometry, Id, Material, Pin, Primitive, Stream, number, shortest_single};

use crate::Report;
use crate::support::for_each_geometry;

const COLOR: Attribute = Attribute::Color(0);
/// The attribute that keeps the colours which had to be clamped.
const UNCLAMPED: &str = "_COLOR_0";
/// Exporters' rounding leaves values this far outside the range. Those are clamped without a warning.
pub(super) const TOLERANCE: f32 = 0.004;

/// How far the colours of a primitive reach outside 0 to 1.
pub(super) fn excess(geometry: &Geometry) -> f32 {
    let colors = geometry.attributes.get(&COLOR).filter(|colors| colors.format().is_float());
    colors.map_or(0.0, |colors| colors.values().iter().fold(0.0, |most: f32, value| most.max(value - 1.0).max(-value)))
}

pub(super) fn clamp(geometry: &mut Geometry) {
    if let Some(colors) = geometry.attributes.get_mut(&COLOR) {
        colors.edit_values(|values| values.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0)));
    }
}

/// Brings all colours into range, for the primitives that `may_change` allows.
pub(super) fn bring_into_range(document: &mut Document, may_change: impl Fn(&Primitive) -> bool, report: &mut Report) {
    let is_flawed = |primitive: &Primitive| may_change(primitive) && excess(&primitive.geometry) > 0.0;
    let gains = raise_factors(document, is_flawed);
    let plan = |_: &Document, _, _, primitive: &Primitive| {
        let gain = primitive.material.and_then(|material| gains.get(&material)).unwrap_or(&Vec4::ONE);
        is_flawed(primitive).then(|| gain.to_array().map(f32::to_bits))
    };
    let repair = |geometry: &mut Geometry, gain: &[u32; 4]| {
        let source = geometry.attributes[&COLOR].clone();
        let streams = geometry.streams_mut().filter(|(attribute, _)| **attribute == COLOR);
        streams.for_each(|(_, stream)| divide(stream, gain.map(f32::from_bits)));
        let is_lossy = excess(geometry) > TOLERANCE;
        clamp(geometry);
        if is_lossy {
            geometry.attributes.entry(Attribute::Custom(UNCLAMPED.to_owned())).or_insert(source);
        }
        is_lossy
    };
    for (place, is_lossy) in for_each_geometry(document, plan, repair) {
        if is_lossy {
            let text =
                format_args!("{place}: colours outside 0 to 1 were clamped; {UNCLAMPED} has the source's values");
            report.warnings.add("color-clamped", text);
        } else {
            let text = format_args!("{place}: colours outside 0 to 1 were scaled down, and the material's factor up");
            report.warnings.add("color-range", text);
        }
    }
}

/// The primitives that are drawn with one material.
#[derive(Default)]
struct Users {
    /// The greatest value in each channel of those whose colours are to be divided.
    peak: Option<Vec4>,
    has_others: bool,
}

/// Raises the base colour factors of the flawed primitives as far as they need and glTF allows. Returns the gain of
/// each material that has changed. A material that others use too is copied.
fn raise_factors(document: &mut Document, is_flawed: impl Fn(&Primitive) -> bool) -> BTreeMap<Id<Material>, Vec4> {
    // The variants of a primitive would all have to agree on the gain.
    let takes_gain = |primitive: &Primitive| primitive.materials().len() == 1 && is_flawed(primitive);
    let mut users: BTreeMap<Id<Material>, Users> = BTreeMap::new();
    for primitive in document.primitives() {
        let peak = takes_gain(primitive).then(|| peak(&primitive.geometry.attributes[&COLOR]));
        for material in primitive.materials() {
            let users = users.entry(material).or_default();
            users.peak = users.peak.into_iter().chain(peak).reduce(Vec4::max);
            users.has_others |= peak.is_none();
        }
    }

    let channels = document.animations.iter().flat_map(|clip| &clip.channels);
    let animated: BTreeSet<Id<Material>> = channels.filter_map(|channel| channel.pointer()?.0.of()).collect();
    let mut gains = BTreeMap::new();
    let mut copies = BTreeMap::new();
    for (id, Users { peak, has_others }) in users {
        let material = &document.materials[id];
        // A copy of a material that is looked up by name would be missed, and a clip would set the old factor again.
        let is_fixed = has_others && material.meta.pinned(Pin::IDENTITY) || animated.contains(&id);
        let Some(peak) = peak.filter(|_| !is_fixed && !material.is_glossy()) else { continue };
        let factor = Vec4::from(material.base_color().map(|value| value as f32));
        let gain = peak.min(factor.recip()).max(Vec4::ONE);
        if gain == Vec4::ONE {
            continue;
        }
        let raised = if has_others { document.materials.add(material.clone()) } else { id };
        let factor = (factor * gain).min(Vec4::ONE).to_array().map(|value| number(shortest_single(value)));
        let fields = &mut document.materials[raised].fields;
        fields.entry("pbrMetallicRoughness").or_insert(serde_json::Value::Null)["baseColorFactor"] = factor.into();
        copies.insert(id, raised);
        gains.insert(raised, gain);
    }
    for primitive in document.primitives_mut().filter(|primitive| takes_gain(primitive)) {
        primitive.material = primitive.material.map(|id| copies.get(&id).copied().unwrap_or(id));
    }
    gains
}

/// The greatest value in each colour channel, and at least 1. Alpha takes no gain, since other colours may lack it.
fn peak(colors: &Stream) -> Vec4 {
    let mut peak = [1.0f32; 4];
    for color in colors.values().chunks_exact(colors.format().accessor_type.width()) {
        peak[..3].iter_mut().zip(color).for_each(|(peak, &value)| *peak = peak.max(value));
    }
    peak.into()
}

fn divide(colors: &mut Stream, gain: [f32; 4]) {
    let width = colors.format().accessor_type.width();
    colors.edit_values(|values| {
        values.iter_mut().zip(gain[..width].iter().cycle()).for_each(|(value, gain)| *value /= gain);
    });
}
