//! Encodes a primitive for `KHR_draco_mesh_compression`.
//!
//! The encoder rounds nothing. It gives Draco the quantization grid that the values already lie on, so primitives that
//! share a grid stay closed where they touch. Floats that lie on no grid are stored as they are.

mod grid;
mod values;

use draco_core::{DecoderBuffer, EncoderBuffer, EncoderOptions, Mesh, MeshDecoder, MeshEncoder, PointIndex};
use gltfpack_core::order;

use crate::extensions::DRACO;
use crate::{Attribute, Attributes, Bytes, Component, Geometry, Mode, Stream, schema};
use values::{Prediction, Values};

/// This is Draco's `MESH_SEQUENTIAL_ENCODING`, which keeps the order of the triangles.
const SEQUENTIAL: i32 = 0;
/// At this speed, Draco predicts positions from several parallelograms, and normals and UVs from the positions.
const SPEED: i32 = 1;

/// These options control the compression of primitives with Draco.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draco {
    /// If this is set, a primitive is not compressed unless all its attributes are [common](Attribute::is_common).
    pub skips_uncommon_attributes: bool,
    /// For a primitive with at most this many triangles, the encoder tries several predictions and keeps the best.
    pub max_searched_triangles: usize,
    /// Normals are coded with at least this many bits, even if they lie on a coarser grid.
    pub min_normal_bits: u32,
}

/// A primitive as a Draco stream. The id of each attribute is its position among those of the geometry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DracoStream {
    /// These are the bytes of the stream.
    pub bytes: Bytes,
    /// The stream decodes to this many vertices.
    pub vertex_count: usize,
    /// The stream decodes to this many indices.
    pub index_count: usize,
    /// Draco cannot hold morph targets, so they are here, in the order of the decoded vertices.
    pub targets: Vec<Attributes>,
    /// These are the positions that the triangles use, from which the accessor takes its bounds.
    pub(crate) positions: Stream,
}

/// What the compressed primitives of a file have, of the things that some viewers drop from them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DracoUse {
    /// A primitive has an attribute that is not [common](Attribute::is_common).
    pub has_uncommon_attributes: bool,
    /// A primitive has morph targets.
    pub has_morph_targets: bool,
}

impl DracoUse {
    pub(crate) fn of(root: &schema::Root) -> Self {
        let is_compressed =
            |primitive: &&schema::Primitive| primitive.extensions.as_ref().is_some_and(|all| all.contains_key(DRACO));
        let primitives = || root.meshes.iter().flat_map(|mesh| &mesh.primitives).filter(is_compressed);
        let mut names = primitives().flat_map(|primitive| primitive.attributes.keys());
        Self {
            has_uncommon_attributes: names.any(|name| !Attribute::parse(name).is_common()),
            has_morph_targets: primitives().any(|primitive| !primitive.targets.is_empty()),
        }
    }
}

impl Draco {
    /// Returns whether a geometry can be compressed, once its attributes have types that core glTF allows.
    pub fn suits(self, geometry: &Geometry) -> bool {
        let is_vector = |stream: &Stream| stream.format().accessor_type.rows_and_columns().1 == 1;
        let has_base = |attribute: &Attribute| geometry.attributes.contains_key(attribute);
        let has_derived_data =
            geometry.clusters.is_some() || geometry.extra_indices.is_some() || geometry.opacity_maps.is_some();
        geometry.mode == Mode::Triangles
            && geometry.can_rotate_triangles
            && geometry.index_list().len() >= 3
            && has_base(&Attribute::Position)
            && geometry
                .attributes
                .values()
                .all(|stream| is_vector(stream) && stream.format().component != Component::U32)
            && geometry.targets.iter().flat_map(Attributes::keys).all(has_base)
            && !has_derived_data
            && (!self.skips_uncommon_attributes || geometry.attributes.keys().all(Attribute::is_common))
    }

    /// Encodes a geometry, or returns `None` if Draco cannot hold it.
    ///
    /// Edgebreaker reorders the triangles. With `keeps_order` they are stored in sequence, which takes more bytes.
    pub fn encode(self, geometry: &Geometry, keeps_order: bool) -> Option<DracoStream> {
        let is_quantized =
            |(attribute, stream): (&Attribute, &Stream)| attribute.is_quantized_as(stream.format(), false);
        if !self.suits(geometry) || geometry.attributes.iter().any(is_quantized) {
            return None;
        }
        let geometry = without_unused_vertices(geometry);
        let attributes = Vec::from_iter(geometry.attributes.keys().map(|attribute| Values::of(&geometry, attribute)));
        let mut options = EncoderOptions::new();
        options.set_compression_level(10 - SPEED);
        if keeps_order {
            options.set_encoding_method(SEQUENTIAL);
        }
        let targets = match geometry.targets.is_empty() || keeps_order {
            true => geometry.targets.clone(),
            false => reordered_targets(&geometry, &attributes, &options)?,
        };

        let mut mesh = triangles_of(&geometry);
        for (id, values) in (0..).zip(&attributes) {
            mesh.add_attribute(values.attribute(id, self.min_normal_bits, &mut options));
            if keeps_order {
                // The other predictions need Edgebreaker's connectivity, and Google's decoder refuses them without it.
                Prediction::Difference.select(id, &mut options);
            }
        }
        let mut encoder = MeshEncoder::new();
        let mut buffer = EncoderBuffer::new();
        encoder.set_mesh(mesh);
        let counts = encoder.encode_with_info(&options, &mut buffer).ok()?;
        if geometry.triangle_count() <= self.max_searched_triangles && !keeps_order {
            buffer = search_predictions(&mut encoder, options, buffer, &attributes);
        }
        Some(DracoStream {
            bytes: buffer.data().into(),
            vertex_count: counts.num_encoded_points,
            index_count: 3 * counts.num_encoded_faces,
            targets,
            positions: geometry.positions()?.clone(),
        })
    }
}

/// Levels of detail share their vertices, and each uses only some of them.
fn without_unused_vertices(geometry: &Geometry) -> Geometry {
    let mut compact = geometry.clone();
    let vertex_count = geometry.vertex_count();
    let Some(indices) = &mut compact.indices else { return compact };
    let remap = indices.edit_indices(|indices| {
        indices.truncate(indices.len() / 3 * 3);
        order::for_vertex_fetch(indices, vertex_count)
    });
    for (_, stream) in compact.streams_mut().filter(|_| !remap.is_identity()) {
        stream.remap(&remap);
    }
    compact
}

/// Returns a mesh that has the triangles of `geometry`, and no attributes yet.
fn triangles_of(geometry: &Geometry) -> Mesh {
    let mut mesh = Mesh::new();
    mesh.set_num_points(geometry.vertex_count());
    mesh.set_num_faces(geometry.triangle_count());
    mesh.set_faces_from_flat_indices(geometry.index_list());
    mesh
}

/// Returns the smallest stream that results from changing the prediction of one attribute after another.
fn search_predictions(
    encoder: &mut MeshEncoder,
    mut options: EncoderOptions,
    mut smallest: EncoderBuffer,
    attributes: &[Values],
) -> EncoderBuffer {
    for (id, values) in (0..).zip(attributes) {
        for &prediction in values.other_predictions() {
            let mut trial = options.clone();
            let mut buffer = EncoderBuffer::new();
            prediction.select(id, &mut trial);
            if encoder.encode(&trial, &mut buffer).is_ok() && buffer.size() < smallest.size() {
                options = trial;
                smallest = buffer;
            }
        }
    }
    smallest
}

/// Returns the morph targets in the order in which a decoder produces the vertices.
///
/// That order follows from the connectivity and the seams alone. So a mesh with the same ones, whose values are the
/// indices of the source's vertices, decodes to the order.
fn reordered_targets(geometry: &Geometry, attributes: &[Values], options: &EncoderOptions) -> Option<Vec<Attributes>> {
    let mut mesh = triangles_of(geometry);
    let mut options = options.clone();
    for (id, values) in (0..).zip(attributes) {
        mesh.add_attribute(values.source_vertices(id, &mut options));
    }
    let mut encoder = MeshEncoder::new();
    let mut buffer = EncoderBuffer::new();
    encoder.set_mesh(mesh);
    encoder.encode(&options, &mut buffer).ok()?;
    let mut decoded = Mesh::new();
    MeshDecoder::new().decode(&mut DecoderBuffer::new(buffer.data()), &mut decoded).ok()?;

    let mut targets = geometry.targets.clone();
    for (id, attribute) in (0..).zip(geometry.attributes.keys()) {
        let stored = decoded.attribute_by_unique_id(id)?;
        let values: Vec<u32> = bytemuck::pod_collect_to_vec(stored.buffer().data());
        let source = |point: u32| values[stored.mapped_index(PointIndex(point)).0 as usize];
        let sources = Vec::from_iter((0..decoded.num_points() as u32).map(source));
        targets.iter_mut().filter_map(|target| target.get_mut(attribute)).for_each(|deltas| deltas.select(&sources));
    }
    Some(targets)
}
