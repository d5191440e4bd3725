//! Estimates how many bytes the parts of a document take in a file, without writing one.

use foldhash::HashSet;
use gltfpack_core::codec::vertex::{self, Effort, Version};
use gltfpack_core::codec::{sequence, triangles};
use gltfpack_document::{Document, DracoStream, Geometry, Mode, Primitive, Stream, quick_brotli_size};
use rayon::prelude::*;

use super::{MeshGroups, Tunable, TunedGeometry};
use crate::support::identity;
use crate::{Level, Meshopt};

/// The vertex codec takes elements of up to this many bytes, in multiples of four.
const MAX_STRIDE: usize = 256;

/// A stream, and the mode of the primitive if it holds indices.
type Part<'a> = (&'a Stream, Option<Mode>);

impl Tunable<'_> {
    /// Estimates the bytes of each group of meshes. Those are the bytes after brotli, unless there is a size budget.
    pub fn mesh_sizes(&self, geometry: &TunedGeometry, groups: &MeshGroups) -> Vec<u64> {
        let document = &geometry.document;
        let mut members = vec![Vec::new(); groups.count];
        for (mesh, &group) in document.meshes.iter().zip(&groups.of_mesh) {
            members[group].extend(&mesh.primitives);
        }
        members.into_par_iter().map(|primitives| self.primitives_size(document, primitives)).collect()
    }

    fn primitives_size(&self, document: &Document, mut primitives: Vec<&Primitive>) -> u64 {
        let mut seen = HashSet::default();
        primitives.retain(|primitive| seen.insert(identity(&primitive.geometry)));
        let encode = |primitive: &&Primitive| {
            let mut draco = self.options.draco()?;
            draco.max_searched_triangles = 0;
            draco.encode(&primitive.geometry, primitive.is_blended(&document.materials))
        };
        let streams: Vec<Option<DracoStream>> = primitives.par_iter().map(encode).collect();
        let mut parts = Vec::new();
        for (primitive, stream) in primitives.iter().zip(&streams) {
            match stream {
                Some(stream) => parts.extend(stream.targets.iter().flatten().map(|(_, deltas)| (deltas, None))),
                None => parts.extend(parts_of(&primitive.geometry)),
            }
        }
        self.size(parts) + streams.iter().flatten().map(|stream| stream.bytes.len() as u64).sum::<u64>()
    }

    /// Estimates the bytes of all keyframes in the same way.
    pub fn animation_size(&self, geometry: &TunedGeometry) -> u64 {
        let samplers = geometry.document.animations.iter().flat_map(|animation| &animation.samplers);
        self.size(samplers.flat_map(|sampler| [(&sampler.times, None), (&sampler.values, None)]).collect())
    }

    fn size(&self, mut parts: Vec<Part>) -> u64 {
        let mut seen = HashSet::default();
        parts.retain(|(stream, _)| seen.insert(stream.bytes().address()));
        let compression = &self.options.compression;
        let version = if compression.extension == Meshopt::Khr { Version::V1 } else { Version::V0 };
        let encode = |&(stream, mode): &Part| match (mode, stream.stride()) {
            _ if compression.level == Level::Off => stream.bytes().to_vec(),
            (Some(Mode::Triangles), _) if stream.count().is_multiple_of(3) => {
                triangles::encode(stream.indices(), triangles::Version::V1)
            }
            (Some(_), _) => sequence::encode(stream.indices()),
            (None, stride @ ..=MAX_STRIDE)
                if stride.is_multiple_of(4) && stream.bytes().len().is_multiple_of(stride) =>
            {
                vertex::encode(stream.bytes(), stride, version, Effort::Best)
            }
            (None, _) => stream.bytes().to_vec(),
        };
        let encoded = parts.par_iter().map(encode).collect::<Vec<_>>().concat();
        if self.options.size_budget.is_some() { encoded.len() as u64 } else { quick_brotli_size(&encoded) }
    }
}

fn parts_of(geometry: &Geometry) -> impl Iterator<Item = Part<'_>> {
    // The writer leaves out the indices of points.
    let lists = geometry.indices.iter().chain(&geometry.levels).filter(|_| geometry.mode != Mode::Points);
    geometry.streams().map(|(_, stream)| (stream, None)).chain(lists.map(|list| (list, Some(geometry.mode))))
}
