//! Files of a later minor version of glTF.

use serde_json::Value;

use crate::{Error, Result, json, schema};

/// This lists every property of glTF 2.0, except for those in [`FREE_FORM`].
const PROPERTIES: &str = "accessors alphaCutoff alphaMode animations aspectRatio asset baseColorFactor \
    baseColorTexture buffer buffers bufferView bufferViews byteLength byteOffset byteStride camera cameras channels \
    children componentType copyright count doubleSided emissiveFactor emissiveTexture extensionsRequired \
    extensionsUsed generator images index indices input interpolation inverseBindMatrices joints magFilter material \
    materials matrix max mesh meshes metallicFactor metallicRoughnessTexture mimeType min minFilter minVersion mode \
    name node nodes normalized normalTexture occlusionTexture orthographic output path pbrMetallicRoughness \
    perspective primitives rotation roughnessFactor sampler samplers scale scene scenes skeleton skin skins source \
    sparse strength target texCoord textures translation type uri values version weights wrapS wrapT xmag yfov ymag \
    zfar znear";
/// The specification does not restrict the keys inside these properties.
const FREE_FORM: [&str; 4] = ["attributes", "extensions", "extras", "targets"];

/// A later minor version is read as 2.0 if it has no new property. A new property may link to anything, so it can be
/// neither dropped nor preserved safely.
pub(super) fn check_properties(asset: &schema::Asset, text: &str) -> Result<()> {
    let minor = asset.version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
    if minor.is_none_or(|minor| minor == 0) {
        return Ok(());
    }
    // Padding may follow the JSON.
    let root: Value = serde::Deserialize::deserialize(&mut json::parser(text))
        .map_err(|error| Error::invalid("invalid JSON", error))?;
    match first_new_property(&root, &PROPERTIES.split(' ').collect()) {
        Some(place) => {
            let problem = format!("this property is new in glTF {}; only glTF 2.0 is supported", asset.version);
            Err(Error::at(place, problem))
        }
        None => Ok(()),
    }
}

/// Returns the JSON pointer of the first property that glTF 2.0 does not define.
fn first_new_property(value: &Value, known: &foldhash::HashSet<&str>) -> Option<String> {
    match value {
        Value::Object(members) => members.iter().find_map(|(key, member)| match key.as_str() {
            key if FREE_FORM.contains(&key) => None,
            key if known.contains(key) => Some(format!("/{key}{}", first_new_property(member, known)?)),
            key => Some(format!("/{key}")),
        }),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(at, item)| Some(format!("/{at}{}", first_new_property(item, known)?)))
        }
        _ => None,
    }
}
