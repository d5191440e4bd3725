//! Compares the values that extensions store, in their JSON and in the data that it refers to.
//!
//! Objects are merged, dropped and renumbered, so values cannot be paired. Instead, each value of the second model must
//! be one that the first model has for the same extension.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use gltfpack_document::extensions::{self, ANIMATION_POINTER, Extension, LOD, TEXTURE_TRANSFORM};
use gltfpack_document::{Attribute, Document, Id, JsonMap, Kind, Owner, Stream, splats};
use rayon::prelude::*;
use serde_json::Value;

/// The textures of these extensions hold ids and numbers, which must not change.
const DATA_TEXTURE_EXTENSIONS: [&str; 2] = ["EXT_mesh_features", METADATA];
const METADATA: &str = "EXT_structural_metadata";

/// The values of these extensions describe the output, and not its source.
const REWRITTEN: [&str; 4] = [TEXTURE_TRANSFORM, LOD, ANIMATION_POINTER, "FB_geometry_metadata"];
/// Unused items may be dropped from these lists at the root.
const LISTS: [(&str, &str); 2] = [("KHR_lights_punctual", "lights"), ("KHR_materials_variants", "variants")];

/// The hashes of one value of an extension.
struct Entry {
    full_hash: u64,
    /// This hash leaves out the factors into which a single-colour texture may be folded.
    hash_without_factors: u64,
    has_textures: bool,
}

/// A summary of the extension values in a document.
#[derive(Default)]
pub(crate) struct ExtensionValues {
    entries: BTreeMap<String, Vec<Entry>>,
    /// The names of the extensions, including those nested in others.
    pub(crate) names: BTreeSet<String>,
    /// The relative URIs that the extensions contain, each with the name of its extension.
    pub(crate) uris: BTreeMap<String, String>,
    /// Whether an unknown extension is present, which may refer to any buffer view.
    has_unknown_links: bool,
}

impl ExtensionValues {
    pub(crate) fn of(document: &Document) -> Self {
        let mut copy = document.clone();
        let mut stored = Self { has_unknown_links: copy.has_unknown_links(), ..Self::default() };
        copy.visit_extensions(|_, name, _| _ = stored.names.insert(name.to_owned()));
        // Indices change, so each is replaced by a hash of the data that it refers to, or by zero.
        let mut contents = HashMap::default();
        copy.visit_links(|_, link| {
            let is_data = link.kind != Kind::Texture || DATA_TEXTURE_EXTENSIONS.contains(&link.extension);
            *link.index = match !link.extension.is_empty() && is_data {
                true => *contents
                    .entry((link.kind, *link.index))
                    .or_insert_with(|| content_hash(document, link.kind, *link.index)),
                false => 0,
            };
        });
        // Unknown extensions may be dropped, and texture transforms added, inside a known extension.
        copy.retain_extensions(|owner, name, value| match extensions::find(name) {
            None => {
                find_extensions(value, &mut stored.names);
                stored.add(owner, name, value);
                false
            }
            Some(row) => row.image_format.is_none() && !REWRITTEN.contains(&name),
        });
        copy.visit_extensions(|owner, name, value| stored.add(owner, name, value));
        stored
    }

    fn add(&mut self, owner: Owner, name: &str, value: &Value) {
        // VRM 0 needs properties for each material, so the writer adds empty ones where there are none.
        if value["shader"] == "VRM_USE_GLTFSHADER" {
            return;
        }
        let mut uris = BTreeSet::new();
        find_uris(value, &mut uris);
        self.uris.extend(uris.into_iter().map(|uri| (uri, name.to_owned())));
        let list = LISTS.iter().find(|(extension, _)| *extension == name).and_then(|(_, key)| value[key].as_array());
        let is_of_material = owner.handle().is_some_and(|owner| owner.kind == Kind::Material);
        let row = extensions::find(name).filter(|_| is_of_material);
        let entry = |value: &Value| match row.zip(value.as_object()) {
            Some((row, object)) => Entry::of_material(row, object),
            None => Entry { full_hash: digest(value), hash_without_factors: 0, has_textures: false },
        };
        let values = list.map_or(std::slice::from_ref(value), Vec::as_slice);
        self.entries.entry(name.to_owned()).or_default().extend(values.iter().map(entry));
    }

    pub(crate) fn has(&self, extension: &str) -> bool {
        self.entries.contains_key(extension)
    }
}

impl Entry {
    fn of_material(row: &Extension, object: &JsonMap) -> Self {
        let mut object = object.clone();
        let take = |object: &mut JsonMap, path: &str| match path.split_once('/') {
            Some((parent, key)) => object.get_mut(parent)?.as_object_mut()?.shift_remove(key),
            None => object.shift_remove(path),
        };
        let has_textures = row.textures.iter().filter_map(|slot| take(&mut object, slot.path)).count() > 0;
        // These lengths are scaled with the mesh.
        object.retain(|key, _| !row.mesh_lengths.contains(&key.as_str()));
        let full_hash = digest(&object.clone().into());
        for (factor, _) in row.textures.iter().flat_map(|slot| slot.channel_groups).filter_map(|group| group.factor) {
            object.shift_remove(factor);
        }
        Self { full_hash, hash_without_factors: digest(&object.into()), has_textures }
    }
}

/// Returns the extensions, attributes and buffer views for which `after` has a value that `before` does not.
pub(crate) fn changed([before, after]: [&Document; 2], [old, new]: [&ExtensionValues; 2]) -> Vec<String> {
    let has_new_value = |(name, entries): &(&String, &Vec<Entry>)| {
        let Some(known) = old.entries.get(*name) else { return false };
        let full_hash: HashSet<u64> = known.iter().map(|entry| entry.full_hash).collect();
        let hash_without_factors: HashSet<u64> =
            known.iter().filter(|entry| entry.has_textures).map(|entry| entry.hash_without_factors).collect();
        entries.iter().any(|entry| {
            !full_hash.contains(&entry.full_hash) && !hash_without_factors.contains(&entry.hash_without_factors)
        })
    };
    let mut changed = Vec::from_iter(new.entries.iter().filter(has_new_value).map(|(name, _)| name.clone()));

    let [old_streams, new_streams] = [before, after].map(exact_streams);
    let has_new_element = |(name, streams): &(&String, &Vec<&Stream>)| {
        let Some(known) = old_streams.get(*name).map(|streams| element_hashes(streams)) else { return false };
        element_hashes(streams).par_iter().any(|element| known.binary_search(element).is_err())
    };
    changed.extend(new_streams.iter().filter(has_new_element).map(|(name, _)| name.clone()));

    if old.has_unknown_links && new.has_unknown_links {
        let kept: HashSet<_> = after.views.iter().filter_map(|view| view.bytes.as_deref()).collect();
        let is_lost = |id: &Id<_>| before.views[*id].bytes.as_deref().is_some_and(|bytes| !kept.contains(bytes));
        changed.extend(before.views.ids().filter(is_lost).map(|id| id.to_string()));
    }
    changed
}

/// Returns, by name, the attributes whose exact values an application or an extension depends on.
fn exact_streams(document: &Document) -> BTreeMap<String, Vec<&Stream>> {
    let metadata = document.meta.extensions.get(METADATA).and_then(|json| json["propertyAttributes"].as_array());
    let properties = metadata.into_iter().flatten().filter_map(|group| group["properties"].as_object()).flatten();
    let named: HashSet<Attribute> =
        properties.filter_map(|(_, property)| property["attribute"].as_str()).map(Attribute::parse).collect();
    let mut streams: BTreeMap<String, Vec<&Stream>> = BTreeMap::new();
    for primitive in document.primitives() {
        let has = |extension: &str| primitive.meta.extensions.contains_key(extension);
        let is_exact = |attribute: &Attribute| {
            match primitive.is_splats() {
                // Pictures compare the attributes of splats, which may be rounded and dropped.
                true => false,
                false => {
                    matches!(attribute, Attribute::Custom(_))
                        || has(splats::EXTENSION)
                        || has(METADATA) && named.contains(attribute)
                }
            }
        };
        for (attribute, stream) in primitive.geometry.attributes.iter().filter(|(attribute, _)| is_exact(attribute)) {
            streams.entry(attribute.to_string()).or_default().push(stream);
        }
    }
    let of_instances =
        document.nodes.iter().filter_map(|node| node.instances.as_ref()).flat_map(|instancing| &instancing.attributes);
    for (name, stream) in of_instances.filter(|(name, _)| name.starts_with('_')) {
        streams.entry(name.clone()).or_default().push(stream);
    }
    streams
}

/// Returns the sorted, distinct hashes of all elements. A non-finite number counts as the zero that it is repaired to.
fn element_hashes(streams: &[&Stream]) -> Vec<u64> {
    let mut hashes = Vec::new();
    for stream in HashSet::from_iter(streams) {
        let hash = |element: &[f32]| {
            let mut hasher = FixedState::default().build_hasher();
            element
                .iter()
                .for_each(|&value| hasher.write_u32(if value.is_finite() { value + 0.0 } else { 0.0 }.to_bits()));
            hasher.finish()
        };
        hashes.extend(stream.values().chunks(stream.format().accessor_type.width()).map(hash));
    }
    hashes.par_sort_unstable();
    hashes.dedup();
    hashes
}

/// Returns a hash of an object's data, or zero if it has no data that must stay the same.
fn content_hash(document: &Document, kind: Kind, index: u32) -> u32 {
    let index = index as usize;
    match kind {
        Kind::BufferView => hash(document.views[Id::new(index)].bytes.as_deref()) as u32,
        Kind::Texture => {
            let image = document.textures[Id::new(index)].images().first().map(|&image| &document.images[image]);
            let pixels = image.and_then(|image| gltfpack_texture::decode(image.bytes()?).ok());
            hash(pixels.as_ref().map(|pixels| pixels.texels())) as u32
        }
        _ => 0,
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Returns a hash that depends on neither the order of members nor the spelling of numbers.
fn digest(value: &Value) -> u64 {
    match value {
        Value::Number(number) => match number.as_f64().filter(|number| number.abs() < 1e15) {
            Some(number) => hash((number + 0.0).to_bits()),
            // A double cannot tell all integers of this size apart.
            None => hash(number.as_str()),
        },
        Value::Array(items) => items.iter().fold(0, |state, item| hash((state, digest(item)))),
        Value::Object(members) => {
            members.iter().map(|(key, member)| hash((key, digest(member)))).fold(0, u64::wrapping_add)
        }
        _ => hash(value),
    }
}

/// Collects the extensions nested in an unknown one, which the document's visitors do not enter.
fn find_extensions(value: &Value, names: &mut BTreeSet<String>) {
    names.extend(value["extensions"].as_object().into_iter().flat_map(|object| object.keys().cloned()));
    let members = value.as_object().into_iter().flat_map(|object| object.values());
    members.chain(value.as_array().into_iter().flatten()).for_each(|member| find_extensions(member, names));
}

fn find_uris(value: &Value, uris: &mut BTreeSet<String>) {
    let is_relative = |uri: &str| !uri.contains(':') && !uri.starts_with(['/', '#']);
    for (key, member) in value.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras") {
        match member.as_str() {
            Some(uri) if (key == "uri" || key.ends_with("Uri")) && is_relative(uri) => _ = uris.insert(uri.to_owned()),
            _ => find_uris(member, uris),
        }
    }
    value.as_array().into_iter().flatten().for_each(|item| find_uris(item, uris));
}
