//! The rules that tie one property of a material, a camera or a light to another.

use std::f64::consts::FRAC_PI_4;

use foldhash::HashSet;
use serde_json::{Value, json};

use crate::extensions::{EMISSIVE_STRENGTH, LIGHTS, VARIANTS};
use crate::read::ensure;
use crate::{Camera, Document, Error, Id, Result, Warnings, json, number};

/// An emissive factor above 1 has a valid form that looks the same, so it is not left to be clamped.
pub(super) fn before_properties(document: &mut Document, warnings: &mut Warnings) {
    for (id, material) in document.materials.entries_mut() {
        let Some(factor) = material.fields.get("emissiveFactor").and_then(json::as_numbers::<3>) else { continue };
        let peak = factor.into_iter().fold(0.0, f64::max);
        if peak > 1.0 {
            material.fields["emissiveFactor"] = factor.map(|channel| number(channel / peak)).into();
            let extension = json::object_entry(&mut material.meta.extensions, EMISSIVE_STRENGTH);
            let strength = extension.get("emissiveStrength").and_then(Value::as_f64).unwrap_or(1.0);
            extension.insert("emissiveStrength".to_owned(), number(strength * peak));
            warnings.add("out-of-range", format_args!("{id}: its emissiveFactor above 1 became {EMISSIVE_STRENGTH}"));
        }
    }
}

pub(super) fn after_properties(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    document.cameras.entries_mut().try_for_each(|(id, own)| camera(id, own))?;
    if !document.meta.extensions.is_empty() {
        json::select_mut(&mut document.meta.extensions, &format!("{LIGHTS}/lights/*"), &mut |own| light(own, warnings));
    }
    let extended = document.primitives_mut().filter(|primitive| !primitive.meta.extensions.is_empty());
    for extension in extended.filter_map(|primitive| primitive.meta.extensions.get_mut(VARIANTS)) {
        let Value::Array(mappings) = &mut extension["mappings"] else { continue };
        let mut seen = HashSet::default();
        mappings.retain_mut(|mapping| {
            let Value::Array(variants) = &mut mapping["variants"] else { return false };
            let before = variants.len();
            variants.retain(|variant| seen.insert(variant.as_u64()));
            if variants.len() < before {
                warnings.add("variant-twice", "a primitive had several materials for one variant; the first stays");
            }
            !variants.is_empty()
        });
    }
    Ok(())
}

fn camera(id: Id<Camera>, Camera { fields, .. }: &mut Camera) -> Result<()> {
    let [own, other] =
        if fields["type"] == "perspective" { ["perspective", "orthographic"] } else { ["orthographic", "perspective"] };
    fields.shift_remove(other);
    let lens = fields.get(own).ok_or_else(|| Error::at(id, format!("has no valid {own}")))?;
    let [near, far] = ["znear", "zfar"].map(|key| lens[key].as_f64());
    ensure(far.is_none() || far > near, id, || "its zfar is not beyond its znear")
}

fn light(light: &mut Value, warnings: &mut Warnings) {
    if light["type"] != "spot" {
        return;
    }
    if light["spot"].is_null() {
        light["spot"] = json!({});
    }
    let spot = &mut light["spot"];
    let outer = spot["outerConeAngle"].as_f64().unwrap_or(FRAC_PI_4).max(1e-6);
    if spot["innerConeAngle"].as_f64().unwrap_or(0.0) >= outer || spot["outerConeAngle"].as_f64() == Some(0.0) {
        (spot["innerConeAngle"], spot["outerConeAngle"]) = (number(outer * 0.999), number(outer));
        warnings.add("out-of-range", "the inner cone of a spot light was not inside the outer one; narrowed");
    }
}
