//! From a [`Document`] to the bytes of its files.

mod accessors;
mod binary;
mod clusters;
mod draco;
mod encode;
mod file;
mod objects;
mod packing;
mod parts;
mod scene_counts;
mod sizes;
mod slots;
mod triangle_data;
mod views;

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::extensions::{self, CLUSTER_LOD, DRACO, EXTRA_INDICES, INSTANCING, MESHLETS, OPACITY_MAPS, QUANTIZATION};
use crate::schema::{self, HasMeta};
use crate::uri::path_to_uri;
use crate::{Bytes, Document, Draco, DracoUse, Error, Filter, Owner, Result, Stream};
use accessors::Accessors;
use binary::Binary;
pub use sizes::{Content, Size, Sizes};
pub(crate) use views::Usage;

/// The container is the kind of file to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Container {
    /// The output is one binary file.
    #[default]
    Glb,
    /// The output is JSON, with a `.bin` file and any external images beside it.
    Gltf,
}

/// This selects which of the two meshopt extensions to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Meshopt {
    /// The output uses `EXT_meshopt_compression`.
    #[default]
    Ext,
    /// The output uses `KHR_meshopt_compression`, which adds a better vertex codec and the colour filter.
    Khr,
}

impl Meshopt {
    /// Returns the name of the extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ext => extensions::MESHOPT_EXT,
            Self::Khr => extensions::MESHOPT_KHR,
        }
    }

    /// Returns whether the extension defines `filter`.
    pub fn allows(self, filter: Filter) -> bool {
        self == Self::Khr || filter != Filter::Color
    }
}

/// The size target says which size the vertex codec minimizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizeTarget {
    /// The codec minimizes the size of the file itself.
    Shortest,
    /// The codec accepts a somewhat larger file that is smaller after gzip or brotli. In a small file it tries a few
    /// encodings of each buffer view.
    Compressible,
    /// The codec compresses several encodings of each buffer view with brotli, and takes the smallest.
    Searched,
}

/// These settings control the meshopt compression of buffer views.
#[derive(Clone, Debug)]
pub struct Compression {
    /// The output declares this extension.
    pub extension: Meshopt,
    /// The vertex codec minimizes this size.
    pub size_target: SizeTarget,
    /// If this is set, an uncompressed copy is written under this file name, which makes the extension optional.
    pub fallback: Option<String>,
}

/// These options control how [`write()`] lays out a document.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// The container selects `.glb` or `.gltf` output.
    pub container: Container,
    /// The `.bin` file beside a `.gltf` gets this name.
    pub bin_name: String,
    /// If this is set, images that have a path are written as separate files even for a GLB.
    pub separate_images: bool,
    /// If this is `None`, buffer views are stored uncompressed.
    pub compression: Option<Compression>,
    /// If this is set, the triangle primitives that Draco can hold are compressed with it.
    pub draco: Option<Draco>,
    /// If this is set, the attributes of each primitive are interleaved in one buffer view.
    pub interleave: bool,
}

/// A sidecar is a buffer or an image that belongs beside the main file.
#[derive(Clone, Debug)]
pub struct Sidecar {
    /// The path is relative to the main file, and is not percent-encoded.
    pub path: String,
    /// The bytes are the content of the file.
    pub bytes: Bytes,
}

/// The output holds the files of a serialized document, and a breakdown of their size.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The main file is the GLB or the JSON.
    pub main: Vec<u8>,
    /// The main file references these files.
    pub sidecars: Vec<Sidecar>,
    /// This is the size of the JSON in bytes.
    pub json_size: usize,
    /// The sizes cover all binary data, in the main file and in the sidecars.
    pub sizes: Sizes,
    /// These are the output's `extensionsUsed`.
    pub used: Vec<String>,
    /// These are the output's `extensionsRequired`.
    pub required: Vec<String>,
    /// This describes the primitives that Draco compresses.
    pub draco: DracoUse,
}

/// Serializes a document. Equal streams are stored once, and the bytes are the same for any thread count.
///
/// # Errors
/// Fails if a transform, a position or a keyframe is not finite as a 32-bit float, or if a GLB would exceed 4 GiB.
pub fn write(mut document: Document, options: &WriteOptions) -> Result<Output> {
    check_ranges(&document)?;
    extensions::vrm::gather_material_properties(&mut document);
    scene_counts::update(&mut document);
    document.drop_false_declarations();
    let mut used = std::mem::take(&mut document.declared);
    let mut required = std::mem::take(&mut document.required);
    document.visit_extensions(|_, name, _| {
        if !used.contains(name) {
            used.insert(name.to_owned());
        }
    });
    if needs_quantization(&document) {
        used.insert(QUANTIZATION.to_owned());
        required.insert(QUANTIZATION.to_owned());
    }
    if document.nodes.iter().any(|node| node.instances.is_some()) {
        used.insert(INSTANCING.to_owned());
    }
    for geometry in document.primitives().map(|primitive| &primitive.geometry) {
        let own = [
            geometry.clusters.as_ref().map(|_| MESHLETS),
            geometry.clusters.as_ref().and_then(|clusters| clusters.lod()).map(|_| CLUSTER_LOD),
            geometry.extra_indices.as_ref().map(|_| EXTRA_INDICES),
            geometry.opacity_maps.as_ref().map(|_| OPACITY_MAPS),
        ];
        used.extend(own.into_iter().flatten().map(str::to_owned));
    }

    let draco_streams = options.draco.map(|how| draco::Streams::encode(&document, how)).unwrap_or_default();
    if !draco_streams.is_empty() {
        used.insert(DRACO.to_owned());
        required.insert(DRACO.to_owned());
    }
    let buffer_meta = std::mem::take(&mut document.buffer);
    let has_unknown = used.iter().any(|name| extensions::find(name).is_none());
    // An unknown extension that has views of its own may store 64-bit values too.
    let has_64_bit_values = used.iter().filter_map(|name| extensions::find(name)).any(|row| row.has_64_bit_values)
        || has_unknown && document.views.iter().any(|view| view.bytes.is_some());
    let alignment = if has_64_bit_values { binary::OPAQUE_ALIGNMENT } else { 1 };
    let mut accessors = Accessors::new(&mut document, has_unknown, options)?;
    let (mut root, mut sidecars) = objects::convert(document, &draco_streams, &mut accessors, options);
    let views = accessors.finish(&mut root)?;
    let Binary { mut parts, fallback, mut sizes } = binary::lay_out(views, &mut root, options);
    for Sidecar { bytes, .. } in &sidecars {
        sizes.add(Content::Image, "images".to_owned(), bytes.len(), bytes.len());
    }

    let in_own_file = options.container == Container::Gltf;
    parts.pad_to_multiple_of(alignment);
    if parts.len() > 0 {
        let uri = in_own_file.then(|| path_to_uri(&options.bin_name));
        root.buffers
            .push(schema::Buffer { byte_length: parts.len().into(), uri, ..Default::default() }.with_meta(buffer_meta));
        let bytes = in_own_file.then(|| std::mem::take(&mut parts).into_bytes());
        sidecars.extend(bytes.map(|bytes| Sidecar { path: options.bin_name.clone(), bytes }));
    }
    if let (Some(compression), Some(fallback)) = (&options.compression, fallback) {
        let name = compression.extension.name();
        root.buffers.push(fallback.buffer(name, compression.fallback.as_deref().map(path_to_uri)));
        used.insert(name.to_owned());
        match compression.fallback.clone().zip(fallback.bytes) {
            Some((path, bytes)) => {
                sidecars.push(Sidecar { path, bytes });
                required.remove(name)
            }
            None => required.insert(name.to_owned()),
        };
    }
    let required: BTreeSet<String> = &required & &used;
    root.extensions_used = used.into_iter().collect();
    root.extensions_required = required.into_iter().collect();

    let json = file::json(&mut root)?;
    let json_size = json.len();
    let main = if in_own_file { file::gltf(json) } else { file::glb(json, parts, alignment)? };
    Ok(Output {
        main,
        sidecars,
        json_size,
        sizes,
        draco: DracoUse::of(&root),
        used: root.extensions_used,
        required: root.extensions_required,
    })
}

/// Products of finite numbers need not be finite. Positions are checked with their bounds.
fn check_ranges(document: &Document) -> Result<()> {
    let check = |owner: Owner, stream: &Stream| match !stream.format().is_float()
        || stream.values().iter().all(|value| value.is_finite())
    {
        true => Ok(()),
        false => Err(Error::at(owner, "its data overflows 32-bit floats")),
    };
    let check_node = |(index, node): (usize, &crate::Node)| {
        let id = crate::Id::new(index);
        let mut streams = node.instances.iter().flat_map(|all| all.transform_streams());
        node.transform.check_range(id).and_then(|()| streams.try_for_each(|stream| check(id.into(), stream))).err()
    };
    document.nodes.par_iter().enumerate().with_min_len(1024).find_map_first(check_node).map_or(Ok(()), Err)?;
    for (id, skin) in document.skins.entries() {
        skin.inverse_bind_matrices.iter().try_for_each(|stream| check(id.into(), stream))?;
    }
    let check_clip = |(index, clip): (usize, &crate::Animation)| {
        let mut streams = clip.samplers.iter().flat_map(|sampler| [&sampler.times, &sampler.values]);
        streams.try_for_each(|stream| check(crate::Id::<crate::Animation>::new(index).into(), stream)).err()
    };
    document.animations.par_iter().enumerate().find_map_first(check_clip).map_or(Ok(()), Err)
}

fn needs_quantization(document: &Document) -> bool {
    document.primitives().any(|primitive| {
        let base = primitive.geometry.attributes.iter().map(|entry| (entry, false));
        let targets = primitive.geometry.targets.iter().flatten().map(|entry| (entry, true));
        base.chain(targets)
            .any(|((attribute, stream), in_target)| attribute.is_quantized_as(stream.format(), in_target))
    })
}
