//! Makes materials unlit.

use foldhash::HashSet;
use gltfpack_document::extensions::{self, Shading, UNLIT};
use gltfpack_document::{AlphaMode, Document, Id, JsonMap, Material, TextureUse};
use serde_json::{Value, json};

use crate::Report;

const WORKFLOW: &str = "pbrMetallicRoughness";

/// Makes every material unlit, the default one included, and drops the properties that only lighting needs.
pub(super) fn convert(document: &mut Document, report: &mut Report) {
    if document.primitives().any(|primitive| primitive.material.is_none()) {
        let white = document.materials.add(Material::default());
        document.primitives_mut().for_each(|primitive| _ = primitive.material.get_or_insert(white));
    }
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    let animated: HashSet<Id<Material>> = channels.filter_map(|channel| channel.pointer()?.0.of()).collect();
    for (id, material) in document.materials.entries_mut() {
        if has_baked_lighting(material) && has_separate_opacity(material) {
            let reason = "its colour is all emission, and its opacity is in another texture";
            report.notes.add("unlit-kept", format_args!("{id} is left as it is, since {reason}"));
            continue;
        }
        // An animation pointer needs its property to stay, and toon shading shares the core textures.
        if !animated.contains(&id) && !material.layers().any(|(row, _)| row.shading == Shading::Toon) {
            drop_lighting(material);
        }
        material.meta.extensions.entry(UNLIT).or_insert_with(|| json!({}));
    }
}

/// Exporters store baked lighting as emission over black, and unlit materials have no emission.
fn has_baked_lighting(material: &Material) -> bool {
    material.base_color()[..3] == [0.0; 3] && material.emissive_color() != [0.0; 3] && !material.is_unlit()
}

/// Returns whether a texture other than the emissive one cuts the surface out, or blends it.
fn has_separate_opacity(material: &Material) -> bool {
    let textures = material.textures();
    let emissive = textures.iter().find(|texture| texture.slot.name() == "emissiveTexture");
    let is_separate = |base: TextureUse| {
        emissive
            .is_none_or(|own| (own.texture, own.uv_set, own.transform) != (base.texture, base.uv_set, base.transform))
    };
    material.alpha_mode() != AlphaMode::Opaque && material.base_texture().is_some_and(is_separate)
}

fn drop_lighting(material: &mut Material) {
    let is_baked = has_baked_lighting(material);
    let [red, green, blue] = material.emissive_color();
    let alpha = material.base_color()[3];
    let mut workflow = match material.fields.shift_remove(WORKFLOW) {
        Some(Value::Object(workflow)) => workflow,
        _ => JsonMap::new(),
    };
    if is_baked {
        workflow.insert("baseColorFactor".to_owned(), json!([red, green, blue, alpha]));
        workflow.shift_remove("baseColorTexture");
        workflow
            .extend(material.fields.get("emissiveTexture").map(|info| ("baseColorTexture".to_owned(), info.clone())));
    }
    workflow.retain(|key, _| key != "roughnessFactor" && key != "metallicRoughnessTexture");
    // A viewer without the extension then shows a rough dielectric, which comes closest.
    workflow.insert("metallicFactor".to_owned(), 0.into());
    material.fields.retain(|key, _| !key.ends_with("Texture") && key != "emissiveFactor");
    material.fields.insert(WORKFLOW.to_owned(), workflow.into());
    material
        .meta
        .extensions
        .retain(|name, _| name == UNLIT || !extensions::find(name).is_some_and(|row| row.is_for_materials()));
}
