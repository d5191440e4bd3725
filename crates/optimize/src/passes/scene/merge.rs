//! Deduplicates objects by redirecting every link to the first equal object.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use gltfpack_document::{Arena, Document, Kind, Mesh, Meta, Object, Pin, Stream};
use rayon::prelude::*;

use crate::support::identity;

/// Deduplicates images, samplers, textures and materials, in that order, since each kind links to the earlier ones.
pub(crate) fn merge_equal_materials(document: &mut Document) {
    super::materials::canonicalize(document);
    find_duplicates(&document.images, |image| (&image.meta, &image.data)).redirect(document);
    find_duplicates(&document.samplers, |sampler| (&sampler.meta, &sampler.fields)).redirect(document);
    find_duplicates(&document.textures, |texture| (&texture.meta, (texture.source, texture.sampler, texture.tag)))
        .redirect(document);
    find_duplicates(&document.materials, |material| (&material.meta, &material.fields)).redirect(document);
}

/// Deduplicates skins and meshes. Afterwards equal streams share their bytes, so equal geometry has equal addresses.
pub(crate) fn merge_equal_meshes(document: &mut Document) {
    find_duplicates(&document.skins, |skin| (&skin.meta, skin)).redirect(document);
    share_equal_streams(document);
    let content = |mesh| {
        let Mesh { primitives, weights, meta, tag, .. }: &Mesh = mesh;
        let primitives =
            primitives.iter().map(|primitive| (identity(&primitive.geometry), primitive.material, &primitive.meta));
        (meta, (*tag, Vec::from_iter(primitives), Vec::from_iter(weights.iter().map(|weight| weight.to_bits()))))
    };
    let is_unshareable = super::bindings::unshareable_meshes(document);
    find_duplicates(&document.meshes, content).except(&is_unshareable).redirect(document);
}

/// A remap table that gives, for each object of one kind, the index of the first equal object.
struct Duplicates(Kind, Vec<u32>);

fn find_duplicates<'a, T: Object, K: Hash + Eq>(
    arena: &'a Arena<T>,
    key: impl Fn(&'a T) -> (&'a Meta, K),
) -> Duplicates {
    let mut remap = HashMap::with_capacity_and_hasher(arena.len(), Default::default());
    let first = |(object, index): (&'a T, u32)| match key(object) {
        (meta, _) if arena.len() == 1 || meta.pinned(Pin::IDENTITY) => index,
        key => *remap.entry(key).or_insert(index),
    };
    Duplicates(T::KIND, arena.iter().zip(0..).map(first).collect())
}

impl Duplicates {
    /// Maps each excluded object to itself. Its duplicates map to the first of them that is not excluded.
    fn except(mut self, is_excluded: &[bool]) -> Self {
        let mut successors = vec![None; is_excluded.len()];
        for ((first, &is_excluded), index) in self.1.iter_mut().zip(is_excluded).zip(0..) {
            *first = if is_excluded { index } else { *successors[*first as usize].get_or_insert(index) };
        }
        self
    }

    fn redirect(self, document: &mut Document) {
        let Self(kind, remap) = self;
        if remap.iter().zip(0..).any(|(&first, index)| first != index) {
            document.visit_links(|_, link| {
                if link.kind == kind {
                    *link.index = remap[*link.index as usize];
                }
            });
        }
    }
}

fn share_equal_streams(document: &mut Document) {
    let mut streams: Vec<&mut Stream> = Vec::new();
    for geometry in document.primitives_mut().map(|primitive| &mut primitive.geometry) {
        let targets = geometry.targets.iter_mut().flat_map(|target| target.values_mut());
        streams.extend(geometry.attributes.values_mut().chain(targets).chain(&mut geometry.indices));
    }
    // A stream is hashed only if another has the same format and size, and only once however many primitives use it.
    let layout = |stream: &Stream| (stream.format(), stream.bytes().len());
    let distinct: HashMap<usize, Stream> =
        streams.iter().map(|stream| (stream.bytes().address(), (*stream).clone())).collect();
    let mut layout_counts = HashMap::default();
    distinct.values().for_each(|stream| *layout_counts.entry(layout(stream)).or_insert(0) += 1);
    let candidates: Vec<&Stream> = distinct.values().filter(|stream| layout_counts[&layout(stream)] > 1).collect();
    let hashes: Vec<u64> = candidates.par_iter().map(|stream| distinct.hasher().hash_one(stream)).collect();

    let mut by_hash = HashMap::<u64, Vec<&Stream>>::default();
    let mut replacements = HashMap::default();
    for (stream, hash) in candidates.into_iter().zip(hashes) {
        let bucket = by_hash.entry(hash).or_default();
        match bucket.iter().find(|other| **other == stream) {
            Some(&equal) => _ = replacements.insert(stream.bytes().address(), equal),
            None => bucket.push(stream),
        }
    }
    for stream in streams {
        replacements.get(&stream.bytes().address()).into_iter().for_each(|&equal| stream.set(equal.clone()));
    }
}
