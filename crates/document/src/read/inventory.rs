//! Measures what the stored bytes of a glTF file are used for.

use foldhash::HashMap;
use serde_json::Value;

use super::{Limits, Source, accessors, container};
use crate::extensions::{CLUSTER_LOD, DRACO, INSTANCING, MESHLETS, MESHOPT_EXT, MESHOPT_KHR};
use crate::schema::{self, Codec, Uint};
use crate::text::decode_text;
use crate::write::Usage;
use crate::{Attribute, Content, DracoUse, Property, Result, Sizes, Warnings, json};

/// An inventory breaks down the size of a glTF file, using only its JSON.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inventory {
    /// This is the size of the JSON in bytes, without its data URIs.
    pub json_size: usize,
    /// The sizes cover all buffer views except those of images. A shared view is divided in proportion to its streams.
    pub sizes: Sizes,
    /// These are the file's `extensionsUsed`.
    pub used: Vec<String>,
    /// These are the file's `extensionsRequired`.
    pub required: Vec<String>,
    /// This describes the primitives that Draco compresses.
    pub draco: DracoUse,
}

/// A portion is one kind of data in a buffer view, with its label and its decoded size.
type Portion = (Content, String, usize);

impl Inventory {
    /// Measures a file that [`read`](crate::read) accepts. Returns `None` for a file that is not glTF, such as an OBJ.
    pub fn of(source: Source) -> Result<Option<Self>> {
        if !container::is_gltf(&source)? {
            return Ok(None);
        }
        let (bytes, _) = container::open(source, &mut Warnings::default())?;
        let (text, _) = decode_text(&bytes, None);
        let root = container::parse_json(&text, &Limits::NONE)?;
        let mut portions = portions(&root);
        let mut sizes = Sizes::default();
        for (index, view) in root.buffer_views.iter().enumerate() {
            let packed = [MESHOPT_EXT, MESHOPT_KHR].into_iter().find_map(|name| extension(&view.extensions, name));
            let stored = packed.and_then(|json| json["byteLength"].as_f64()).unwrap_or(view.byte_length.0 as f64);
            let other = || vec![(Content::Other, "other views".to_owned(), view.byte_length.get())];
            let own = portions.remove(&index.into()).unwrap_or_else(other);
            let total = own.iter().map(|portion| portion.2 as f64).sum::<f64>().max(1.0);
            let mut passed = 0.0;
            for (content, label, decoded) in own {
                let [start, end] = [passed, passed + decoded as f64].map(|at| (stored * at / total).round() as usize);
                sizes.add(content, label, decoded, end - start);
                passed += decoded as f64;
            }
        }
        let uris = root.buffers.iter().map(|buffer| &buffer.uri).chain(root.images.iter().map(|image| &image.uri));
        let inline: usize = uris.flatten().filter(|uri| uri.starts_with("data:")).map(String::len).sum();
        let json_size = bytes.len().saturating_sub(inline);
        Ok(Some(Self {
            json_size,
            sizes,
            draco: DracoUse::of(&root),
            used: root.extensions_used,
            required: root.extensions_required,
        }))
    }
}

fn extension<'a>(all: &'a Option<Box<crate::JsonMap>>, name: &str) -> Option<&'a Value> {
    all.as_ref()?.get(name)
}

/// Returns the portions of each buffer view.
fn portions(root: &schema::Root) -> HashMap<Uint, Vec<Portion>> {
    let mut portions: HashMap<Uint, Vec<Portion>> = HashMap::default();
    let mut seen = vec![false; root.accessors.len()];
    for (index, usage, draco) in uses(root) {
        let Some(accessor) = root.accessors.get(index.get()).filter(|_| !seen[index.get()]) else { continue };
        seen[index.get()] = true;
        let size = accessors::format_of(accessor, "").map_or(0, |format| format.size());
        let sparse = accessor.sparse.iter().flat_map(|sparse| {
            [(sparse.indices.buffer_view, 0), (sparse.values.buffer_view, size)]
                .map(|(view, size)| (view, sparse.count, size))
        });
        let dense = accessor.buffer_view.or(draco).map(|view| (view, accessor.count, size));
        for (view, count, size) in dense.into_iter().chain(sparse) {
            portions.entry(view).or_default().push((
                usage.content(),
                usage.label(),
                count.get().saturating_mul(size.max(1)),
            ));
        }
    }
    for primitive in root.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let sets = [MESHLETS, CLUSTER_LOD].into_iter().filter_map(|name| extension(&primitive.extensions, name));
        let members = sets.flat_map(|set| [set, &set["coarse"]]).filter_map(Value::as_object).flatten();
        let views =
            members.filter(|(key, _)| !key.to_lowercase().ends_with("count")).filter_map(|(_, view)| link(view));
        for (view, json) in views.filter_map(|view| Some((view, root.buffer_views.get(view.get())?))) {
            portions.insert(view, vec![(Content::Meshlet, "meshlets".to_owned(), json.byte_length.get())]);
        }
    }
    portions.extend(root.images.iter().filter_map(|image| Some((image.buffer_view?, Vec::new()))));
    portions
}

fn link(json: &Value) -> Option<Uint> {
    json::as_index(json).map(|index| Uint(index.into()))
}

/// Returns each accessor that a core object uses, with its usage and the buffer view of its Draco stream.
fn uses(root: &schema::Root) -> Vec<(Uint, Usage, Option<Uint>)> {
    let mut uses = Vec::new();
    for primitive in root.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let draco = extension(&primitive.extensions, DRACO).and_then(|json| link(&json["bufferView"]));
        let semantic = |name: &str| Attribute::parse(name).semantic();
        uses.extend(primitive.attributes.iter().map(|(name, &at)| (at, Usage::Attribute(semantic(name)), draco)));
        uses.extend(primitive.indices.map(|at| (at, Usage::Indices(Codec::Indices), draco)));
        uses.extend(super::triangle_data::accessors_of(primitive).map(|at| (at, Usage::Indices(Codec::Indices), None)));
        let deltas = primitive.targets.iter().flat_map(|target| target.iter());
        uses.extend(deltas.map(|(name, &at)| (at, Usage::MorphDelta(semantic(name)), None)));
    }
    for clip in &root.animations {
        for (channel, sampler) in
            clip.channels.iter().filter_map(|own| Some((own, clip.samplers.get(own.sampler.get())?)))
        {
            let keys = Usage::Keys(Property::parse(&channel.target.path).kind());
            uses.extend([(sampler.input, Usage::Times, None), (sampler.output, keys, None)]);
        }
    }
    let binds = root.skins.iter().filter_map(|skin| skin.inverse_bind_matrices);
    uses.extend(binds.map(|at| (at, Usage::InverseBindMatrices, None)));
    let instances =
        root.nodes.0.iter().filter_map(|node| node.meta.extensions.get(INSTANCING)?["attributes"].as_object());
    uses.extend(instances.flatten().filter_map(|(name, at)| Some((link(at)?, Usage::Instances(name.clone()), None))));
    uses
}
