//! Making all links to equal objects point at the first of them.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use gltfpack_document::{Arena, Document, Kind, Mesh, Meta, Object, Pin, Stream};
use rayon::prelude::*;

use crate::support::identity;

/// Also images, samplers and textures. Each kind may become equal through the one before it.
pub(crate) fn merge_equal_materials(document: &mut Document) {
    super::materials::tidy(document);
    first_equals(&document.images, |image| (&image.meta, &image.data)).redirect(document);
    first_equals(&document.samplers, |sampler| (&sampler.meta, &sampler.fields)).redirect(document);
    first_equals(&document.textures, |texture| (&texture.meta, (texture.source, texture.sampler, texture.tag)))
        .redirect(document);
    first_equals(&document.materials, |material| (&material.meta, &material.fields)).redirect(document);
}

/// Also skins. Afterwards equal streams share their bytes, so that equal geometry is known by its addresses.
pub(crate) fn merge_equal_meshes(document: &mut Document) {
    first_equals(&document.skins, |skin| (&skin.meta, skin)).redirect(document);
    share_equal_streams(document);
    let content = |mesh| {
        let Mesh { primitives, weights, meta, tag, .. }: &Mesh = mesh;
        let primitives =
            primitives.iter().map(|primitive| (identity(&primitive.geometry), primitive.material, &primitive.meta));
        (meta, (*tag, Vec::from_iter(primitives), Vec::from_iter(weights.iter().map(|weight| weight.to_bits()))))
    };
    let is_unshareable = super::bindings::unshareable_meshes(document);
    first_equals(&document.meshes, content).except(&is_unshareable).redirect(document);
}

/// For each object of one kind, the index of the first that equals it.
struct Firsts(Kind, Vec<u32>);

fn first_equals<'a, T: Object, K: Hash + Eq>(arena: &'a Arena<T>, key: impl Fn(&'a T) -> (&'a Meta, K)) -> Firsts {
    let mut firsts = HashMap::with_capacity_and_hasher(arena.len(), Default::default());
    let first = |(object, index): (&'a T, u32)| match key(object) {
        (meta, _) if arena.len() == 1 || meta.pinned(Pin::IDENTITY) => index,
        key => *firsts.entry(key).or_insert(index),
    };
    Firsts(T::KIND, arena.iter().zip(0..).map(first).collect())
}

impl Firsts {
    /// The objects that are marked stand for themselves alone. The next of their equals becomes the first.
    fn except(mut self, is_alone: &[bool]) -> Self {
        let mut successors = vec![None; is_alone.len()];
        for ((first, &is_alone), index) in self.1.iter_mut().zip(is_alone).zip(0..) {
            *first = if is_alone { index } else { *successors[*first as usize].get_or_insert(index) };
        }
        self
    }

    fn redirect(self, document: &mut Document) {
        let Self(kind, firsts) = self;
        if firsts.iter().zip(0..).any(|(&first, index)| first != index) {
            document.visit_links(|_, link| {
                if link.kind == kind {
                    *link.index = firsts[*link.index as usize];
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
    // Only a stream with a rival of its size is read, and only once however many primitives hold it.
    let shape = |stream: &Stream| (stream.format(), stream.bytes().len());
    let distinct: HashMap<usize, Stream> =
        streams.iter().map(|stream| (stream.bytes().address(), (*stream).clone())).collect();
    let mut rivals = HashMap::default();
    distinct.values().for_each(|stream| *rivals.entry(shape(stream)).or_insert(0) += 1);
    let contested: Vec<&Stream> = distinct.values().filter(|stream| rivals[&shape(stream)] > 1).collect();
    let hashes: Vec<u64> = contested.par_iter().map(|stream| distinct.hasher().hash_one(stream)).collect();

    let mut by_hash = HashMap::<u64, Vec<&Stream>>::default();
    let mut replacements = HashMap::default();
    for (stream, hash) in contested.into_iter().zip(hashes) {
        let known = by_hash.entry(hash).or_default();
        match known.iter().find(|other| **other == stream) {
            Some(&equal) => _ = replacements.insert(stream.bytes().address(), equal),
            None => known.push(stream),
        }
    }
    for stream in streams {
        replacements.get(&stream.bytes().address()).into_iter().for_each(|&equal| stream.set(equal.clone()));
    }
}
