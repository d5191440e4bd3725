//! Reads a GLB and its accessors.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use gltfpack_core::codec::{sequence, triangles, vertex};
use gltfpack_core::filter;
use serde_json::Value;

use crate::build::{glb, join};
use crate::json::{index, list};

/// A parsed GLB. Indexing it by a string gives a member of its JSON.
pub struct Model {
    /// The bytes of the whole file.
    pub bytes: Vec<u8>,
    /// The content of the JSON chunk.
    pub json: Value,
    views: Vec<Vec<u8>>,
}

impl std::ops::Index<&str> for Model {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.json[key]
    }
}

impl Model {
    /// Parses a GLB and decompresses its buffer views.
    pub fn new(bytes: Vec<u8>) -> Self {
        let glb = gltf::Glb::from_slice(&bytes).expect("a GLB");
        let json: Value = serde_json::from_slice(&glb.json).expect("valid JSON");
        let binary = glb.bin.unwrap_or_default();
        let views = list(&json["bufferViews"]).iter().map(|view| read_view(view, &binary)).collect();
        Self { json, views, bytes }
    }

    /// Builds the model that a sketch describes.
    pub fn of(sketch: &Value) -> Self {
        Self::new(glb(sketch))
    }

    /// Returns the model as a GLB without meshopt compression, which the Khronos validator cannot decode.
    pub fn decompressed(&self) -> Vec<u8> {
        let is_meshopt = |name: &str| name.ends_with("_meshopt_compression");
        let mut json = self.json.clone();
        let mut binary = Vec::new();
        for (at, bytes) in self.views.iter().enumerate() {
            let view = &mut json["bufferViews"][at];
            view["buffer"] = 0.into();
            view["byteOffset"] = binary.len().into();
            view.get_mut("extensions")
                .and_then(Value::as_object_mut)
                .into_iter()
                .for_each(|extensions| extensions.retain(|name, _| !is_meshopt(name)));
            binary.extend(bytes);
            binary.resize(binary.len().next_multiple_of(8), 0);
        }
        if !binary.is_empty() {
            json["buffers"] = serde_json::json!([{ "byteLength": binary.len() }]);
        }
        json.as_object_mut().expect("an object").retain(|key, member| match member {
            Value::Array(names) if key.starts_with("extensions") => {
                names.retain(|name| !name.as_str().is_some_and(is_meshopt));
                !names.is_empty()
            }
            _ => true,
        });
        join(&json, binary)
    }

    /// Returns the number of objects in a top-level array, such as `nodes`.
    pub fn count(&self, kind: &str) -> usize {
        list(&self[kind]).len()
    }

    /// Returns the object of a top-level array that an index in the JSON refers to.
    pub fn follow(&self, kind: &str, reference: &Value) -> &Value {
        assert!(reference.is_number(), "{reference} is not an index into {kind}");
        &list(&self[kind])[index(reference)]
    }

    /// Returns the index of the object that has a name.
    pub fn find(&self, kind: &str, name: &str) -> usize {
        let found = list(&self[kind]).iter().position(|object| object["name"] == name);
        found.unwrap_or_else(|| panic!("none of the {kind} is called {name}: {}", self[kind]))
    }

    /// Returns the object that has a name.
    pub fn named(&self, kind: &str, name: &str) -> &Value {
        &self[kind][self.find(kind, name)]
    }

    /// Returns the primitives of all meshes.
    pub fn primitives(&self) -> Vec<&Value> {
        list(&self["meshes"]).iter().flat_map(|mesh| list(&mesh["primitives"])).collect()
    }

    /// Returns whether `extensionsUsed` lists an extension.
    pub fn uses(&self, extension: &str) -> bool {
        list(&self["extensionsUsed"]).iter().any(|name| name == extension)
    }

    /// Returns the decompressed bytes of the buffer view that an index refers to.
    pub fn view(&self, reference: &Value) -> &[u8] {
        &self.views[index(reference)]
    }

    /// Returns the elements of the accessor that an index refers to, as a shader sees them.
    pub fn values(&self, reference: &Value) -> Vec<Vec<f64>> {
        let accessor = self.follow("accessors", reference);
        let width = match accessor["type"].as_str().expect("a type") {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector[3..].parse().expect("a vector"),
        };
        let component = index(&accessor["componentType"]);
        let count = index(&accessor["count"]);
        let mut elements = self.read(accessor, component, width, count);
        if let Some(sparse) = accessor.get("sparse") {
            let count = index(&sparse["count"]);
            let targets = self.read(&sparse["indices"], index(&sparse["indices"]["componentType"]), 1, count);
            for (target, value) in targets.iter().zip(self.read(&sparse["values"], component, width, count)) {
                elements[target[0] as usize] = value;
            }
        }
        if accessor["normalized"] == true {
            let scale = [127.0, 255.0, 32767.0, 65535.0][component - 5120];
            elements.iter_mut().flatten().for_each(|value| *value = (*value / scale).max(-1.0));
        }
        elements
    }

    fn read(&self, array: &Value, component: usize, width: usize, count: usize) -> Vec<Vec<f64>> {
        let Some(reference) = array.get("bufferView") else { return vec![vec![0.0; width]; count] };
        let size = [1, 1, 2, 2, 4, 4, 4][component - 5120];
        let stride = index(&self.follow("bufferViews", reference)["byteStride"]).max(size * width);
        let number = |offset: usize| -> f64 {
            let bytes = &self.view(reference)[index(&array["byteOffset"]) + offset..][..size];
            match component {
                5120 => (bytes[0] as i8).into(),
                5121 => bytes[0].into(),
                5122 => pod_read_unaligned::<i16>(bytes).into(),
                5123 => pod_read_unaligned::<u16>(bytes).into(),
                5125 => pod_read_unaligned::<u32>(bytes).into(),
                _ => pod_read_unaligned::<f32>(bytes).into(),
            }
        };
        (0..count)
            .map(|element| {
                (0..width).map(|component_index| number(element * stride + component_index * size)).collect()
            })
            .collect()
    }
}

fn read_view(view: &Value, binary: &[u8]) -> Vec<u8> {
    let stored = |range: &Value| &binary[index(&range["byteOffset"])..][..index(&range["byteLength"])];
    let extensions = &view["extensions"];
    let Some(compression) = extensions.get("EXT_meshopt_compression").or(extensions.get("KHR_meshopt_compression"))
    else {
        return stored(view).to_vec();
    };
    let len = index(&view["byteLength"]);
    let stride = index(&compression["byteStride"]);
    let mut words = vec![0u32; len.div_ceil(4)];
    let bytes = &mut cast_slice_mut::<u32, u8>(&mut words)[..len];
    match (compression["mode"].as_str(), stride) {
        (Some("ATTRIBUTES"), _) => vertex::decode(bytes, stride, stored(compression)),
        (Some("TRIANGLES"), 2) => triangles::decode::<u16>(cast_slice_mut(bytes), stored(compression)),
        (Some("TRIANGLES"), _) => triangles::decode::<u32>(cast_slice_mut(bytes), stored(compression)),
        (_, 2) => sequence::decode::<u16>(cast_slice_mut(bytes), stored(compression)),
        _ => sequence::decode::<u32>(cast_slice_mut(bytes), stored(compression)),
    }
    .expect("a valid stream");
    match (compression["filter"].as_str(), stride) {
        (Some("OCTAHEDRAL"), 4) => filter::decode_octahedral::<i8>(cast_slice_mut(bytes)),
        (Some("OCTAHEDRAL"), _) => filter::decode_octahedral::<i16>(cast_slice_mut(bytes)),
        (Some("QUATERNION"), _) => filter::decode_quaternion(cast_slice_mut(bytes)),
        (Some("EXPONENTIAL"), _) => filter::decode_exponential(cast_slice_mut(bytes)),
        (Some("COLOR"), 4) => filter::decode_color::<u8>(cast_slice_mut(bytes)),
        (Some("COLOR"), _) => filter::decode_color::<u16>(cast_slice_mut(bytes)),
        _ => {}
    }
    cast_slice(&words)[..len].to_vec()
}
