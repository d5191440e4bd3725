//! What a file says that its [`Document`](gltfpack_document::Document) does not.
//!
//! It is read from the JSON itself, so a slip that the reader and the writer share cannot hide it.

use std::collections::{BTreeMap, BTreeSet};

use gltfpack_document::extensions::{self, DRACO, QUANTIZATION};
use gltfpack_document::{Document, Source};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::values::Stored;
use crate::verdict::listed;

/// The bytes of a GLB's header, and of the header of its first chunk.
const JSON_OFFSET: usize = 20;
/// The properties of the root in glTF 2.0.
const ROOT_PROPERTIES: &str = "accessors animations asset bufferViews buffers cameras extensions extensionsRequired \
    extensionsUsed extras images materials meshes nodes samplers scene scenes skins textures";
/// Its tables hold 64-bit values, so it asks for chunks that end on multiples of 8 bytes.
const METADATA: &str = "EXT_structural_metadata";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Outline {
    asset: Value,
    extensions_used: BTreeSet<String>,
    extensions_required: BTreeSet<String>,
    accessors: Vec<Accessor>,
    meshes: Vec<Mesh>,
    /// The properties of its root that a later version than 2.0 defines.
    #[serde(skip)]
    later_properties: BTreeSet<String>,
    /// The declared extensions with a row whose names are keys somewhere in the JSON.
    #[serde(skip)]
    extension_keys: BTreeSet<String>,
    /// Where the chunks of a GLB end.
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

/// Some exporters write an index as `1.0`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Primitive {
    attributes: BTreeMap<String, f64>,
    targets: Vec<BTreeMap<String, f64>>,
    extensions: Option<BTreeMap<String, IgnoredAny>>,
}

impl Outline {
    /// None for an OBJ, and for JSON that only the repairs of the reader make sense of.
    pub(crate) fn read(file: &Source) -> Option<Self> {
        let mut start = Vec::new();
        let keep = |piece: &[u8]| {
            let wanted = json_end(if start.is_empty() { piece } else { &start }).saturating_sub(start.len());
            start.extend_from_slice(&piece[..wanted.min(piece.len())]);
        };
        file.scan(keep).ok()?;
        let is_glb = start.starts_with(b"glTF");
        let text = String::from_utf8_lossy(if is_glb { start.get(JSON_OFFSET..)? } else { &start });
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
        let mut outline: Self = serde_json::from_str(text).ok()?;
        let is_key =
            |name: &&String| text.split(&format!("\"{name}\"")).skip(1).any(|rest| rest.trim_start().starts_with(':'));
        let known = outline.extensions_used.iter().filter(|name| extensions::find(name).is_some());
        outline.extension_keys = known.filter(is_key).cloned().collect();
        outline.chunk_ends = is_glb.then(|| [start.len() as u64, file.size()]);
        if outline.asset["version"].as_str().is_some_and(|version| version > "2.0") {
            let root: BTreeMap<String, IgnoredAny> = serde_json::from_str(text).ok()?;
            let is_later = |key: &String| !ROOT_PROPERTIES.split(' ').any(|known| known == key);
            outline.later_properties = root.into_keys().filter(is_later).collect();
        }
        Some(outline)
    }

    pub(crate) fn declares(&self, extension: &str) -> bool {
        self.extensions_used.contains(extension)
    }

    /// The names of the accessors that hold the position deltas of a mesh, if they tell its targets apart.
    pub(crate) fn target_names(&self, mesh: usize) -> Vec<&str> {
        let targets =
            self.meshes.get(mesh).and_then(|mesh| mesh.primitives.first()).map_or(&[][..], |own| &own.targets);
        let name = |target: &BTreeMap<String, f64>| self.accessor(*target.get("POSITION")?)?.name.as_ref()?.as_str();
        let names = Vec::from_iter(targets.iter().filter_map(name));
        if BTreeSet::from_iter(&names).len() == targets.len() { names } else { Vec::new() }
    }

    fn accessor(&self, index: f64) -> Option<&Accessor> {
        self.accessors.get(index as usize)
    }

    /// The attributes of some meshes that have no data, since an extension of their primitive fills them in. Each comes
    /// with its count and its bounds.
    fn placeholders(&self, meshes: impl Iterator<Item = usize>) -> BTreeSet<(&str, String)> {
        let has_filler = |primitive: &&Primitive| {
            primitive.extensions.as_ref().is_some_and(|all| !all.is_empty() && !all.contains_key(DRACO))
        };
        let describe = |index: f64| {
            let Accessor { buffer_view: None, sparse: None, count, min, max, .. } = self.accessor(index)? else {
                return None;
            };
            let bounds = [min, max].into_iter().flatten().flatten().flatten().map(|&bound| bound as f32);
            Some(format!("{count} {:?}", Vec::from_iter(bounds)))
        };
        let primitives = meshes.filter_map(|mesh| self.meshes.get(mesh)).flat_map(|mesh| &mesh.primitives);
        let attributes = primitives.filter(has_filler).flat_map(|primitive| &primitive.attributes);
        attributes.filter_map(|(name, &index)| Some((&**name, describe(index)?))).collect()
    }

    /// The extensions without a row that it declares and `after` does not. Nothing tells whether they are in use.
    pub(crate) fn lost_declarations<'a>(&'a self, after: &'a Self) -> impl Iterator<Item = &'a String> {
        self.extensions_used.difference(&after.extensions_used).filter(|name| extensions::find(name).is_none())
    }

    /// The extensions that it declares and `before` does not, although nothing in its `document` uses them.
    pub(crate) fn unused_new_declarations(&self, before: &Self, document: &Document, stored: &Stored) -> Vec<&String> {
        let is_used = |name: &String| match extensions::find(name) {
            Some(row) => name == QUANTIZATION || self.extension_keys.contains(name) || row.is_declared_by(document),
            None => stored.names.contains(name),
        };
        self.extensions_used.iter().filter(|name| !before.declares(name) && !is_used(name)).collect()
    }

    /// A sentence for each kind of thing that `after` lacks or breaks. `shown` are the meshes that a scene draws.
    pub(crate) fn defects(&self, after: &Self, shown: impl Iterator<Item = usize>) -> Vec<String> {
        let is_unknown = |name: &&String| extensions::find(name).is_none();
        let optional = self.extensions_required.difference(&after.extensions_required);
        let optional = optional.filter(is_unknown).filter(|name| after.declares(name));
        let placeholders = &self.placeholders(shown) - &after.placeholders(0..after.meshes.len());
        // Without an unknown extension that may fill them in, they are zeros.
        let is_filled = self.extensions_used.intersection(&after.extensions_used).any(|name| is_unknown(&name));
        let placeholders = placeholders.into_iter().filter(|_| is_filled).map(|(name, _)| name);
        let is_misaligned =
            after.declares(METADATA) && after.chunk_ends.is_some_and(|ends| ends.map(|end| end % 8) != [0; 2]);
        let lists = [
            listed("extensions are no longer required", optional),
            listed("accessors that an extension fills in have lost their bounds, or got data", placeholders),
            listed(
                "properties of a later glTF version are lost",
                self.later_properties.difference(&after.later_properties),
            ),
            is_misaligned.then(|| format!("its chunks are not padded to 8 bytes, as {METADATA} asks")),
        ];
        lists.into_iter().flatten().collect()
    }
}

/// How much of a file that has this `start` is needed to read its JSON.
fn json_end(start: &[u8]) -> usize {
    match start.first_chunk::<16>() {
        Some([b'g', b'l', b'T', b'F', .., a, b, c, d]) => JSON_OFFSET + u32::from_le_bytes([*a, *b, *c, *d]) as usize,
        _ if start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start().starts_with(b"{") => usize::MAX,
        _ => 0,
    }
}
