//! Repairs vertex colours outside 0 to 1, which glTF forbids although viewers display them.
//!
//! A viewer multiplies the vertex colour by the base colour factor, so a factor below 1 can absorb the excess exactly.
//! Any remaining excess is clamped, and the original values are then kept in a custom attribute.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec4;
use gltfpack_document::{Attribute, Document, Geometry, Id, Material, Pin, Primitive, Stream, number, shortest_single};

use crate::Report;
use crate::support::for_each_geometry;

const COLOR: Attribute = Attribute::Color(0);
/// This custom attribute keeps the original values of clamped colours.
const UNCLAMPED: &str = "_COLOR_0";
/// Rounding in exporters leaves values up to this far outside the range. Those are clamped without a warning.
pub(super) const TOLERANCE: f32 = 0.004;

/// Returns how far the colours of a geometry lie outside 0 to 1.
pub(super) fn excess(geometry: &Geometry) -> f32 {
    let colors = geometry.attributes.get(&COLOR).filter(|colors| colors.format().is_float());
    colors.map_or(0.0, |colors| colors.values().iter().fold(0.0, |max: f32, value| max.max(value - 1.0).max(-value)))
}

pub(super) fn clamp(geometry: &mut Geometry) {
    if let Some(colors) = geometry.attributes.get_mut(&COLOR) {
        colors.edit_values(|values| values.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0)));
    }
}

/// Brings the colours of the primitives that `may_change` accepts into the range 0 to 1.
pub(super) fn bring_into_range(document: &mut Document, may_change: impl Fn(&Primitive) -> bool, report: &mut Report) {
    let is_out_of_range = |primitive: &Primitive| may_change(primitive) && excess(&primitive.geometry) > 0.0;
    let gains = raise_factors(document, is_out_of_range);
    let plan = |_: &Document, _, _, primitive: &Primitive| {
        let gain = primitive.material.and_then(|material| gains.get(&material)).unwrap_or(&Vec4::ONE);
        is_out_of_range(primitive).then(|| gain.to_array().map(f32::to_bits))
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
    for (owner, is_lossy) in for_each_geometry(document, plan, repair) {
        if is_lossy {
            let text =
                format_args!("{owner}: colours outside 0 to 1 were clamped; {UNCLAMPED} has the source's values");
            report.warnings.add("color-clamped", text);
        } else {
            let text = format_args!("{owner}: colours outside 0 to 1 were scaled down, and the material's factor up");
            report.warnings.add("color-range", text);
        }
    }
}

/// A summary of the primitives that use one material.
#[derive(Default)]
struct MaterialUsers {
    /// The maximum of each channel over the primitives whose colours will be scaled down.
    peak: Option<Vec4>,
    /// The material is also used by primitives whose colours will not be scaled.
    has_others: bool,
}

/// Raises the base colour factors of the out-of-range primitives as far as needed and as glTF allows, and returns the
/// gain of each changed material. A material that other primitives use too is copied first.
fn raise_factors(
    document: &mut Document,
    is_out_of_range: impl Fn(&Primitive) -> bool,
) -> BTreeMap<Id<Material>, Vec4> {
    // A primitive with material variants is skipped, since all its materials would need the same gain.
    let takes_gain = |primitive: &Primitive| primitive.materials().len() == 1 && is_out_of_range(primitive);
    let mut users: BTreeMap<Id<Material>, MaterialUsers> = BTreeMap::new();
    for primitive in document.primitives() {
        let peak = takes_gain(primitive).then(|| peak(&primitive.geometry.attributes[&COLOR]));
        for material in primitive.materials() {
            let users = users.entry(material).or_default();
            users.peak = users.peak.into_iter().chain(peak).reduce(Vec4::max);
            users.has_others |= peak.is_none();
        }
    }

    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    let animated: BTreeSet<Id<Material>> = channels.filter_map(|channel| channel.pointer()?.0.of()).collect();
    let mut gains = BTreeMap::new();
    let mut copies = BTreeMap::new();
    for (id, MaterialUsers { peak, has_others }) in users {
        let material = &document.materials[id];
        // A lookup by name would miss the copy of a material, and an animation would restore the old factor.
        let is_fixed = has_others && material.meta.pinned(Pin::IDENTITY) || animated.contains(&id);
        let Some(peak) = peak.filter(|_| !is_fixed && !material.is_specular_glossiness()) else { continue };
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

/// Returns the maximum of each colour channel, and at least 1. Alpha gets no gain, since other colour sets may lack it.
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
