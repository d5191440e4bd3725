//! The rules that tie one property of a material, a camera or a light to another.

use std::f64::consts::FRAC_PI_4;

use foldhash::HashSet;
use serde_json::{Value, json};

use crate::extensions::{EMISSIVE_STRENGTH, LIGHTS, VARIANTS};
use crate::read::ensure;
use crate::schema::coerce::{BAD_PROPERTY, excerpt, unquote_number};
use crate::{Camera, Document, Error, Id, Result, Warnings, json, number};

/// This is the key of a required projection property, its validity test, and the value that replaces an invalid one.
type Required = (&'static str, fn(f64) -> bool, f64);

const PERSPECTIVE: &[Required] = &[("yfov", |angle| angle > 0.0, 0.8), ("znear", |_| true, 0.1)];
const ORTHOGRAPHIC: &[Required] = &[
    ("xmag", |width| width != 0.0, 1.0),
    ("ymag", |height| height != 0.0, 1.0),
    ("znear", |_| true, 0.0),
    ("zfar", |distance| distance > 0.0, 1000.0),
];

pub(super) fn before_properties(document: &mut Document, warnings: &mut Warnings) {
    document.cameras.entries_mut().for_each(|(id, camera)| complete_projection(id, camera, warnings));
    move_emission_to_strength(document, warnings);
}

/// Fills in missing projection properties. Viewers draw a model with an incomplete camera, so it is not an error.
fn complete_projection(id: Id<Camera>, Camera { fields, .. }: &mut Camera, warnings: &mut Warnings) {
    let (kind, required) = match fields.get("type").and_then(Value::as_str) {
        Some("perspective") => ("perspective", PERSPECTIVE),
        Some("orthographic") => ("orthographic", ORTHOGRAPHIC),
        _ => return,
    };
    let projection = json::object_entry(fields, kind);
    for &(key, holds, default) in required {
        let place = format_args!("{id}/{kind}/{key}");
        let value = projection.entry(key).or_insert(Value::Null);
        unquote_number(value, &place, warnings);
        if !value.as_f64().is_some_and(holds) {
            warnings.add(BAD_PROPERTY, format_args!("{place}: cannot be {}; using {default}", excerpt(value)));
            *value = number(default);
        }
    }
}

/// An emissive factor above 1 has a valid form that looks the same, so it is not left to be clamped.
fn move_emission_to_strength(document: &mut Document, warnings: &mut Warnings) {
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
    document.cameras.entries_mut().try_for_each(|(id, own)| camera(id, own, warnings))?;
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
                warnings.add("variant-twice", "a primitive had several materials for one variant; the first was kept");
            }
            !variants.is_empty()
        });
    }
    Ok(())
}

fn camera(id: Id<Camera>, Camera { fields, .. }: &mut Camera, warnings: &mut Warnings) -> Result<()> {
    let [own, other] =
        if fields["type"] == "perspective" { ["perspective", "orthographic"] } else { ["orthographic", "perspective"] };
    fields.shift_remove(other);
    let projection = fields.get_mut(own).and_then(Value::as_object_mut);
    let projection = projection.ok_or_else(|| Error::at(id, format!("has no valid {own}")))?;
    let [near, far] = ["znear", "zfar"].map(|key| projection.get(key).and_then(Value::as_f64));
    if far.is_none() || far > near {
        return Ok(());
    }
    // Only a perspective projection can be infinite.
    ensure(own == "perspective", id, || "its zfar is not beyond its znear")?;
    projection.shift_remove("zfar");
    warnings.add(BAD_PROPERTY, format_args!("{id}: its zfar is not beyond its znear; dropped"));
    Ok(())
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
        spot["innerConeAngle"] = number(outer * 0.999);
        spot["outerConeAngle"] = number(outer);
        warnings.add("out-of-range", "the inner cone of a spot light was not inside the outer one; narrowed");
    }
}
