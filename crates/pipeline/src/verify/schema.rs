//! Validating an output with the `gltf` crate, a reader that shares no code with our writer.
//!
//! That crate refuses a few things that glTF allows. Those are hidden from it or excused, and all else is held to it.

use std::collections::BTreeMap;

use gltf::json::validation::{Error as Defect, Validate};
use gltf::json::{Path, Root};
use gltfpack_document::{Error, Result};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

/// Parses the GLB container and the JSON of `file`, and checks its required properties, enumerations and indices.
///
/// Our own reader has to accept the file first, since the crate panics on a position accessor that does not exist.
pub(super) fn validate(file: &[u8]) -> Result<()> {
    let json = match file.starts_with(b"glTF") {
        true => gltf::Glb::from_slice(file).map_err(refusal)?.json,
        false => file.into(),
    };
    let root = parse(&json).map_err(refusal)?;
    let mut first_defect = None;
    root.validate(&root, Path::new, &mut |path, defect| {
        if first_defect.is_none() && !is_allowed_by_gltf(path().as_str(), defect) {
            first_defect = Some(Error::check(format_args!("the gltf crate refuses it: {defect}")).with_place(path()));
        }
    });
    first_defect.map_or(Ok(()), Err)
}

fn refusal(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::check(format_args!("the gltf crate refuses it: {error}")).with_source(error)
}

/// The crate cannot parse a scene without `nodes`, or a channel without a target node, as with `KHR_animation_pointer`.
fn parse(json: &[u8]) -> serde_json::Result<Root> {
    let mut root: BTreeMap<String, Box<RawValue>> = serde_json::from_slice(json)?;
    let mut edit_each = |list: &str, edit: fn(&mut BTreeMap<String, Box<RawValue>>) -> serde_json::Result<()>| {
        let Some(raw) = root.get_mut(list) else { return Ok(()) };
        let mut objects: Vec<_> = serde_json::from_str(raw.get())?;
        objects.iter_mut().try_for_each(edit)?;
        to_raw_value(&objects).map(|edited| *raw = edited)
    };
    edit_each("scenes", |scene| {
        to_raw_value(&json!([])).map(|empty| _ = scene.entry("nodes".into()).or_insert(empty))
    })?;
    edit_each("animations", |animation| {
        let Some(raw) = animation.get_mut("channels") else { return Ok(()) };
        let mut channels: Vec<&RawValue> = serde_json::from_str(raw.get())?;
        channels.retain(|channel| serde_json::from_str(channel.get()).is_ok_and(|channel: Channel| channel.has_node()));
        *raw = to_raw_value(&channels)?;
        Ok(())
    })?;
    Root::from_slice(&serde_json::to_vec(&root)?)
}

/// The part of an animation channel that says whether it has a target node.
#[derive(serde::Deserialize)]
struct Channel {
    target: Target,
}

#[derive(serde::Deserialize)]
struct Target {
    node: Option<Value>,
}

impl Channel {
    fn has_node(&self) -> bool {
        self.target.node.is_some()
    }
}

fn is_allowed_by_gltf(path: &str, defect: Defect) -> bool {
    match defect {
        // The crate knows few extensions.
        Defect::Unsupported => true,
        // An accessor without a view is all zeros, and a primitive may lack positions.
        Defect::Missing => {
            path.starts_with("accessors") && path.ends_with("].bufferView") || path.ends_with(r#"["POSITION"]"#)
        }
        // Applications and extensions define attributes and animation paths of their own.
        Defect::Invalid => path.contains(".attributes[\"<invalid") || path.ends_with(".target.path"),
        Defect::IndexOutOfBounds | Defect::Oversize => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(mut file: Value) -> std::result::Result<(), String> {
        file["asset"] = json!({ "version": "2.0" });
        validate(file.to_string().as_bytes()).map_err(|error| error.to_string())
    }

    #[test]
    fn defects_are_found_with_their_places() {
        let accessors = json!([{ "type": "VEC3", "componentType": 5126, "count": 3, "max": [0, 0, 0] }]);
        let meshes = json!([{ "primitives": [{ "attributes": { "POSITION": 0 } }] }]);
        let cases = [
            (json!({ "nodes": [{ "mesh": 0 }] }), "nodes[0].mesh"),
            (json!({ "samplers": [{ "wrapS": 1 }] }), "samplers[0].wrapS"),
            (json!({ "accessors": accessors, "meshes": meshes }), "[\"POSITION\"].min"),
            (json!({ "bufferViews": [{ "buffer": 0 }] }), "missing field `byteLength`"),
        ];
        for (file, place) in cases {
            let error = result(file).unwrap_err();
            assert!(error.contains(place), "{error}");
        }
    }

    #[test]
    fn what_gltf_allows_and_the_crate_does_not_is_excused() {
        let file = json!({
            "extensionsRequired": ["KHR_animation_pointer"],
            "scenes": [{}],
            "accessors": [{ "type": "SCALAR", "componentType": 5126, "count": 1 }],
            "meshes": [{ "primitives": [{ "attributes": { "_HEAT": 0, "EXT_x:COLD": 0 } }] }],
            "animations": [{
                "samplers": [{ "input": 0, "output": 0 }],
                "channels": [{ "sampler": 0, "target": { "path": "pointer" } }],
            }],
        });
        assert_eq!(result(file), Ok(()));
    }
}
