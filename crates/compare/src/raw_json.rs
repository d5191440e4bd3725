//! Reads what a file's JSON says and its [`Document`](gltfpack_document::Document) does not.
//!
//! The JSON is parsed independently, so a mistake that our reader and writer share cannot hide a defect.

use std::collections::{BTreeMap, BTreeSet};

use gltfpack_document::extensions::{self, DRACO, QUANTIZATION};
use gltfpack_document::{Document, Source};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::comparison::describe_list;
use crate::extension_values::ExtensionValues;

/// The JSON of a GLB starts after the file header and the header of the first chunk.
const JSON_OFFSET: usize = 20;
/// glTF 2.0 defines these properties of the root.
const ROOT_PROPERTIES: &str = "accessors animations asset bufferViews buffers cameras extensions extensionsRequired \
    extensionsUsed extras images materials meshes nodes samplers scene scenes skins textures";
/// This extension's tables hold 64-bit values, so it requires chunks that end on multiples of 8 bytes.
const METADATA: &str = "EXT_structural_metadata";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RawJson {
    asset: Value,
    extensions_used: BTreeSet<String>,
    extensions_required: BTreeSet<String>,
    accessors: Vec<Accessor>,
    meshes: Vec<Mesh>,
    /// The root properties that only a glTF version after 2.0 defines.
    #[serde(skip)]
    later_properties: BTreeSet<String>,
    /// The known, declared extensions whose names occur as keys somewhere in the JSON.
    #[serde(skip)]
    extension_keys: BTreeSet<String>,
    /// The byte offsets at which the chunks of a GLB end.
    #[serde(skip)]
    chunk_ends: Option<[u64; 2]>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Accessor {
    name: Option<Box<Value>>,
    buffer_view: Option<IgnoredAny>,
    sparse: Option<IgnoredAny>,
    count: f64,
    min: Option<Vec<Option<f64>>>,
    max: Option<Vec<Option<f64>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Mesh {
    primitives: Vec<Primitive>,
}

/// Indices are read as floats, because some exporters write `1.0`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Primitive {
    attributes: BTreeMap<String, f64>,
    targets: Vec<BTreeMap<String, f64>>,
    extensions: Option<BTreeMap<String, IgnoredAny>>,
}

impl RawJson {
    /// Returns `None` for a file that is not glTF, and for JSON that can only be read with repairs.
    pub(crate) fn read(file: &Source) -> Option<Self> {
        let mut start = Vec::new();
        let append = |piece: &[u8]| {
            let wanted = json_end(if start.is_empty() { piece } else { &start }).saturating_sub(start.len());
            start.extend_from_slice(&piece[..wanted.min(piece.len())]);
        };
        file.scan(append).ok()?;
        let is_glb = start.starts_with(b"glTF");
        let text = String::from_utf8_lossy(if is_glb { start.get(JSON_OFFSET..)? } else { &start });
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
        let mut raw_json: Self = serde_json::from_str(text).ok()?;
        let is_key =
            |name: &&String| text.split(&format!("\"{name}\"")).skip(1).any(|rest| rest.trim_start().starts_with(':'));
        let known = raw_json.extensions_used.iter().filter(|name| extensions::find(name).is_some());
        raw_json.extension_keys = known.filter(is_key).cloned().collect();
        raw_json.chunk_ends = is_glb.then(|| [start.len() as u64, file.size()]);
        if raw_json.asset["version"].as_str().is_some_and(|version| version > "2.0") {
            let root: BTreeMap<String, IgnoredAny> = serde_json::from_str(text).ok()?;
            let is_later = |key: &String| !ROOT_PROPERTIES.split(' ').any(|known| known == key);
            raw_json.later_properties = root.into_keys().filter(is_later).collect();
        }
        Some(raw_json)
    }

    pub(crate) fn declares(&self, extension: &str) -> bool {
        self.extensions_used.contains(extension)
    }

    /// Returns the names of the accessors that hold a mesh's position deltas, if each morph target has its own name.
    pub(crate) fn target_names(&self, mesh: usize) -> Vec<&str> {
        let targets = self
            .meshes
            .get(mesh)
            .and_then(|mesh| mesh.primitives.first())
            .map_or(&[][..], |primitive| &primitive.targets);
        let name = |target: &BTreeMap<String, f64>| self.accessor(*target.get("POSITION")?)?.name.as_ref()?.as_str();
        let names = Vec::from_iter(targets.iter().filter_map(name));
        if BTreeSet::from_iter(&names).len() == targets.len() { names } else { Vec::new() }
    }

    fn accessor(&self, index: f64) -> Option<&Accessor> {
        self.accessors.get(index as usize)
    }

    /// Returns the attributes that have no data because an extension of their primitive provides it.
    ///
    /// Each attribute name comes with a description of the accessor's count and bounds.
    fn placeholders(&self, meshes: impl Iterator<Item = usize>) -> BTreeSet<(&str, String)> {
        let has_providing_extension = |primitive: &&Primitive| {
            primitive.extensions.as_ref().is_some_and(|names| !names.is_empty() && !names.contains_key(DRACO))
        };
        let describe = |index: f64| {
            let Accessor { buffer_view: None, sparse: None, count, min, max, .. } = self.accessor(index)? else {
                return None;
            };
            let bounds = [min, max].into_iter().flatten().flatten().flatten().map(|&bound| bound as f32);
            Some(format!("{count} {:?}", Vec::from_iter(bounds)))
        };
        let primitives = meshes.filter_map(|mesh| self.meshes.get(mesh)).flat_map(|mesh| &mesh.primitives);
        let attributes = primitives.filter(has_providing_extension).flat_map(|primitive| &primitive.attributes);
        attributes.filter_map(|(name, &index)| Some((&**name, describe(index)?))).collect()
    }

    /// Returns the unknown extensions that this file declares and `after` does not. Nothing tells whether they are in
    /// use.
    pub(crate) fn lost_declarations<'a>(&'a self, after: &'a Self) -> impl Iterator<Item = &'a String> {
        self.extensions_used.difference(&after.extensions_used).filter(|name| extensions::find(name).is_none())
    }

    /// Returns the extensions that this file declares and `before` does not, although nothing in `document` uses them.
    pub(crate) fn unused_new_declarations(
        &self,
        before: &Self,
        document: &Document,
        stored: &ExtensionValues,
    ) -> Vec<&String> {
        let is_used = |name: &String| match extensions::find(name) {
            Some(row) => name == QUANTIZATION || self.extension_keys.contains(name) || row.is_declared_by(document),
            None => stored.names.contains(name),
        };
        self.extensions_used.iter().filter(|name| !before.declares(name) && !is_used(name)).collect()
    }

    /// Returns a sentence for each kind of thing that `after` lacks or breaks. `shown` holds the meshes that a scene
    /// draws.
    pub(crate) fn defects(&self, after: &Self, shown: impl Iterator<Item = usize>) -> Vec<String> {
        let is_unknown = |name: &&String| extensions::find(name).is_none();
        let optional = self.extensions_required.difference(&after.extensions_required);
        let optional = optional.filter(is_unknown).filter(|name| after.declares(name));
        let placeholders = &self.placeholders(shown) - &after.placeholders(0..after.meshes.len());
        // Unless an unknown extension provides their data, such accessors are just zeros.
        let providers = self.extensions_used.intersection(&after.extensions_used).filter(is_unknown);
        let providers = Vec::from_iter(providers.map(String::as_str)).join(" or ");
        let placeholders = placeholders.into_iter().filter(|_| !providers.is_empty()).map(|(name, _)| name);
        let is_misaligned =
            after.declares(METADATA) && after.chunk_ends.is_some_and(|ends| ends.map(|end| end % 8) != [0; 2]);
        let lists = [
            describe_list("extensions are no longer required", optional),
            describe_list(
                &format!("accessors that {providers} fills in have lost their bounds, or got data"),
                placeholders,
            ),
            describe_list(
                "properties of a later glTF version are lost",
                self.later_properties.difference(&after.later_properties),
            ),
            is_misaligned.then(|| format!("its chunks are not padded to 8 bytes, as {METADATA} asks")),
        ];
        lists.into_iter().flatten().collect()
    }
}

/// Returns how many bytes of a file that begins with `start` are needed to read its JSON.
fn json_end(start: &[u8]) -> usize {
    match start.first_chunk::<16>() {
        Some([b'g', b'l', b'T', b'F', .., a, b, c, d]) => JSON_OFFSET + u32::from_le_bytes([*a, *b, *c, *d]) as usize,
        _ if start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start().starts_with(b"{") => usize::MAX,
        _ => 0,
    }
}
