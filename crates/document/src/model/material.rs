//! Materials, which are kept as JSON.

use serde_json::Value;

use crate::{JsonMap, Meta};

/// A material is kept as JSON. The extension table says where its textures are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Material {
    /// These are the material's JSON properties, except for those in `meta`.
    pub fields: JsonMap,
    pub meta: Meta,
}

/// The alpha mode says how a material's alpha is interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaMode {
    Opaque,
    Mask,
    Blend,
}

impl Material {
    /// Returns the alpha mode. An unknown mode counts as opaque.
    pub fn alpha_mode(&self) -> AlphaMode {
        match self.fields.get("alphaMode").and_then(Value::as_str) {
            Some("MASK") => AlphaMode::Mask,
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        }
    }

    /// Returns whether back faces are drawn too.
    pub fn is_double_sided(&self) -> bool {
        self.fields.get("doubleSided").is_some_and(|json| *json == true)
    }

    /// Returns the alpha below which a masked material is transparent.
    pub fn alpha_cutoff(&self) -> f64 {
        self.fields.get("alphaCutoff").and_then(Value::as_f64).unwrap_or(0.5)
    }

    /// Returns the emissive factor, without any emissive strength.
    pub fn emissive_color(&self) -> [f64; 3] {
        [0, 1, 2]
            .map(|channel| self.fields.get("emissiveFactor").and_then(|json| json[channel].as_f64()).unwrap_or(0.0))
    }
}
