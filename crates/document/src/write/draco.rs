//! From geometries to `KHR_draco_mesh_compression`.

use foldhash::HashMap;
use rayon::prelude::*;
use serde_json::json;

use super::Content;
use super::accessors::Accessors;
use crate::extensions::DRACO;
use crate::schema::{self, Uint};
use crate::{Document, Draco, DracoStream, Geometry, Meta};

/// The Draco streams of a document's primitives.
#[derive(Default)]
pub(super) struct Streams {
    /// Equal geometries share one of these.
    distinct: Vec<Option<DracoStream>>,
    /// Each primitive of each mesh has an index into `distinct`.
    by_primitive: Vec<Vec<usize>>,
}

impl Streams {
    /// Encodes each distinct geometry, on all cores.
    pub(super) fn encode(document: &Document, draco: Draco) -> Self {
        let mut jobs = Vec::new();
        let mut indices = HashMap::default();
        let mut by_primitive = vec![Vec::new(); document.meshes.len()];
        for (mesh, list) in document.meshes.iter().zip(&mut by_primitive) {
            for primitive in &mesh.primitives {
                let job = (&primitive.geometry, primitive.is_blended(&document.materials));
                list.push(*indices.entry(job).or_insert_with(|| {
                    jobs.push(job);
                    jobs.len() - 1
                }));
            }
        }
        let encode = |(geometry, is_blended)| draco.encode(geometry, is_blended);
        Self { distinct: jobs.into_par_iter().with_max_len(1).map(encode).collect(), by_primitive }
    }

    /// Returns the stream of a primitive, if it is compressed.
    pub(super) fn get(&self, mesh: usize, primitive: usize) -> Option<&DracoStream> {
        self.distinct[self.by_primitive.get(mesh)?[primitive]].as_ref()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.distinct.iter().all(Option::is_none)
    }
}

/// Adds the extension to `meta`, and returns a primitive with the accessors that the stream decodes to.
pub(super) fn primitive(
    geometry: &Geometry,
    stream: &DracoStream,
    meta: &mut Meta,
    accessors: &mut Accessors,
) -> schema::Primitive {
    let decoded_size = geometry.attributes.values().map(|stream| stream.format().size()).sum::<usize>();
    let decoded_size = decoded_size * stream.vertex_count + stream.index_size() * stream.index_count;
    let view = accessors.views.add_encoded(Content::Vertex, "Draco streams", stream.bytes.clone(), decoded_size);
    let ids = geometry.attributes.keys().zip(0..).map(|(attribute, id)| (attribute.to_string(), Uint(id)));
    let extension = schema::Draco { buffer_view: view.into(), attributes: ids.collect(), ..Default::default() };
    meta.extensions.insert(DRACO.to_owned(), json!(extension));
    let (attributes, indices) = accessors.add_draco(geometry, stream, view);
    let targets = stream.targets.iter().map(|target| accessors.add_attributes(target, true)).collect();
    schema::Primitive { attributes, indices, targets, ..Default::default() }
}

impl DracoStream {
    fn index_size(&self) -> usize {
        super::accessors::index_type(self.vertex_count).size()
    }
}
