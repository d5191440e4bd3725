//! Keeps one material variant.

use gltfpack_document::extensions::VARIANTS;
use gltfpack_document::{Document, Error, Result};
use serde_json::Value;

use crate::Report;

/// Gives each primitive its material in the variant called `name`, and removes all variants.
pub(super) fn select(document: &mut Document, name: &str, report: &mut Report) -> Result<()> {
    // One flag may serve a folder in which only some models have variants.
    let Some(root) = document.meta.extensions.shift_remove(VARIANTS) else {
        report.warnings.add("no-variants", "the model has no material variants, so --variant does not apply");
        return Ok(());
    };
    let names =
        Vec::from_iter(items(&root["variants"]).iter().map(|variant| variant["name"].as_str().unwrap_or_default()));
    let exact = names.iter().position(|other| *other == name);
    let index = exact.or_else(|| names.iter().position(|other| other.to_lowercase() == name.to_lowercase()));
    let index = index.ok_or_else(|| {
        let listed = Vec::from_iter(names.iter().map(|name| format!("{name:?}"))).join(", ");
        Error::input(format_args!("no material variant is called {name:?}; the model has {listed}"))
    })?;
    for primitive in document.primitives_mut().filter(|primitive| !primitive.meta.extensions.is_empty()) {
        primitive.material = primitive.material_in(index);
        primitive.meta.extensions.shift_remove(VARIANTS);
    }
    Ok(())
}

fn items(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}
