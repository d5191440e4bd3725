//! Turns a JSON sketch into a glTF file.
//!
//! A sketch is glTF JSON that holds an accessor's data inline where glTF has the accessor's index. It may leave out
//! `asset`, `extensionsUsed` and `scenes`. Without `scenes`, one scene shows all root nodes.

use std::collections::{BTreeSet, HashMap};
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::Pod;
use serde_json::{Value, json};

use crate::json::{index, list};

const DATA: &str = "$data";

/// Returns an inline accessor of any component type.
pub fn accessor<T: Pod + Into<f64>, const N: usize>(elements: &[[T; N]]) -> Value {
    let code =
        ["i8", "u8", "i16", "u16", "i32", "u32", "f32"].iter().position(|name| *name == std::any::type_name::<T>());
    let accessor_type = match N {
        1 => "SCALAR".to_owned(),
        16 => "MAT4".to_owned(),
        _ => format!("VEC{N}"),
    };
    let extremes = |pick: fn(f64, f64) -> f64| -> Vec<f64> {
        let component = |component: usize| elements.iter().map(move |element| element[component].into());
        (0..N).map(|at| component(at).filter(|value| value.is_finite()).reduce(pick).unwrap_or(0.0)).collect()
    };
    json!({
        "type": accessor_type,
        "componentType": 5120 + code.expect("a component type of glTF"),
        "count": elements.len(),
        "min": extremes(f64::min),
        "max": extremes(f64::max),
        DATA: BASE64_STANDARD.encode(bytemuck::cast_slice::<T, u8>(elements.as_flattened())),
    })
}

/// Returns an inline accessor of float vectors.
pub fn floats<const N: usize>(elements: &[[f32; N]]) -> Value {
    accessor(elements)
}

/// Returns an inline accessor of float scalars.
pub fn scalars(values: &[f32]) -> Value {
    accessor::<f32, 1>(values.as_chunks().0)
}

/// Returns an inline accessor of 32-bit indices.
pub fn indices(values: &[u32]) -> Value {
    accessor::<u32, 1>(values.as_chunks().0)
}

/// Marks an accessor as normalized.
pub fn normalized(mut accessor: Value) -> Value {
    accessor["normalized"] = true.into();
    accessor
}

/// Returns a glTF image with a chequered pattern of `color` and white.
pub fn png(side: u32, color: [u8; 3]) -> Value {
    let texel =
        |x: u32, y: u32| image::Rgb(if (x * 8 / side + y * 8 / side).is_multiple_of(2) { color } else { [255; 3] });
    let mut file = Cursor::new(Vec::new());
    image::RgbImage::from_fn(side, side, texel).write_to(&mut file, image::ImageFormat::Png).expect("in memory");
    json!({ "uri": format!("data:image/png;base64,{}", BASE64_STANDARD.encode(file.into_inner())) })
}

/// Converts a sketch to a GLB.
pub fn glb(sketch: &Value) -> Vec<u8> {
    let (json, binary) = gltf(sketch, None);
    join(&json, binary)
}

/// Joins JSON and a binary buffer into a GLB.
pub fn join(json: &Value, binary: Vec<u8>) -> Vec<u8> {
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    let bin = (!binary.is_empty()).then(|| binary.into());
    gltf::Glb { header, json: json.to_string().into_bytes().into(), bin }.to_vec().expect("in memory")
}

/// Converts a sketch to glTF JSON and the content of its buffer, which gets the given URI.
pub fn gltf(sketch: &Value, uri: Option<&str>) -> (Value, Vec<u8>) {
    let mut json = sketch.clone();
    let mut collector = Collector::default();
    collector.collect(&mut json);
    let mut binary = Vec::new();
    let mut views = Vec::new();
    for accessor in &mut collector.accessors {
        let data = accessor.as_object_mut().and_then(|fields| fields.shift_remove(DATA)).unwrap_or_default();
        let bytes = BASE64_STANDARD.decode(data.as_str().unwrap_or_default()).expect("made by `accessor`");
        accessor["bufferView"] = views.len().into();
        views.push(json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": bytes.len() }));
        binary.extend(bytes);
        binary.resize(binary.len().next_multiple_of(4), 0);
    }
    let mut buffer = json!({ "byteLength": binary.len() });
    uri.into_iter().for_each(|uri| buffer["uri"] = uri.into());

    let children: BTreeSet<usize> =
        list(&json["nodes"]).iter().flat_map(|node| list(&node["children"])).map(index).collect();
    let roots: Vec<usize> = (0..list(&json["nodes"]).len()).filter(|node| !children.contains(node)).collect();
    let defaults = [
        ("asset", json!({ "version": "2.0" })),
        ("extensionsUsed", json!(collector.extensions)),
        ("scenes", json!([{ "nodes": roots }])),
        ("buffers", if views.is_empty() { json!([]) } else { json!([buffer]) }),
        ("bufferViews", views.into()),
        ("accessors", collector.accessors.into()),
    ];
    for (key, value) in defaults.into_iter().filter(|(_, value)| *value != json!([])) {
        json.as_object_mut().expect("a sketch is an object").entry(key).or_insert(value);
    }
    (json, binary)
}

#[derive(Default)]
struct Collector {
    accessors: Vec<Value>,
    accessor_indices: HashMap<Value, usize>,
    extensions: BTreeSet<String>,
}

impl Collector {
    /// Replaces each inline accessor by its index. Equal accessors share one index.
    fn collect(&mut self, value: &mut Value) {
        if value.get(DATA).is_some() {
            let index = *self.accessor_indices.entry(value.clone()).or_insert(self.accessors.len());
            let accessor = std::mem::replace(value, index.into());
            self.accessors.extend((index == self.accessors.len()).then_some(accessor));
        } else if let Some(members) = value.as_object_mut() {
            let extensions = members.get("extensions").and_then(Value::as_object);
            self.extensions.extend(extensions.into_iter().flat_map(|object| object.keys().cloned()));
            members.values_mut().for_each(|member| self.collect(member));
        } else if let Some(items) = value.as_array_mut() {
            items.iter_mut().for_each(|item| self.collect(item));
        }
    }
}
