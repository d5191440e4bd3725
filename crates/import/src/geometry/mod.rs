//! What the readers of meshes share.

pub(crate) mod colors;
pub(crate) mod polygon;
mod weld;

use glam::DVec3;
use gltfpack_document::{
    AccessorType, Document, Error, Format, Id, Limits, Mesh, Meta, Node, Primitive, Result, Scene, Stream, Transform,
    Trs,
};
use rayon::prelude::*;

pub(crate) use weld::{Welded, Welder};

/// A model that is this many times further from the origin than it is wide would lose too much precision in floats.
const FAR: f64 = 64.0;
/// One parallel task takes at least this many vertices.
pub(crate) const CHUNK: usize = 1 << 14;

/// Returns the offset to subtract from positions. It is zero unless they are far from the origin, as in a survey.
pub(crate) fn origin(positions: &[DVec3]) -> DVec3 {
    const EMPTY: (DVec3, DVec3) = (DVec3::MAX, DVec3::MIN);
    let finite = positions.par_iter().with_min_len(CHUNK).filter(|position| position.is_finite());
    let (min, max) = finite.map(|&at| (at, at)).reduce(|| EMPTY, |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let centre = (min + max) / 2.0;
    let size = (max - min).max_element();
    if size >= 0.0 && centre.abs().max_element() > FAR * size { centre } else { DVec3::ZERO }
}

/// Returns a stream with the `value` of each item.
pub(crate) fn gather<T: Sync, const N: usize>(items: &[T], value: impl Fn(&T) -> [f32; N] + Sync + Send) -> Stream {
    let accessor_type = [AccessorType::Scalar, AccessorType::Vec2, AccessorType::Vec3, AccessorType::Vec4][N - 1];
    Stream::build(Format::float(accessor_type), items.len(), |elements: &mut [[f32; N]]| {
        elements.par_iter_mut().zip(items).with_min_len(CHUNK).for_each(|(element, item)| *element = value(item));
    })
}

pub(crate) fn check_face(corners: usize, limits: &Limits) -> Result<()> {
    let max = limits.max_face_corners;
    match corners <= max as usize {
        true => Ok(()),
        false => Err(Error::limit(format!("the face has more than the {max} corners of --max-face-corners"))),
    }
}

/// Returns the name as the metadata of an object. An empty name is no name.
pub(crate) fn named(name: &str) -> Meta {
    Meta { name: (!name.is_empty()).then(|| name.to_owned()), ..Meta::default() }
}

pub(crate) fn translated(translation: DVec3) -> Transform {
    Transform::Trs(Trs { translation, ..Trs::IDENTITY })
}

/// Returns the only scene of a document, and adds it on first use.
pub(crate) fn scene(document: &mut Document) -> &mut Scene {
    let scene = *document.scene.get_or_insert_with(|| document.scenes.add(Scene::default()));
    &mut document.scenes[scene]
}

/// Adds a root node at `origin` that draws `primitives`.
pub(crate) fn add_root(document: &mut Document, name: &str, origin: DVec3, primitives: Vec<Primitive>) {
    let mesh = document.meshes.add(Mesh { primitives, meta: named(name), ..Mesh::default() });
    let node = Node { mesh: Some(mesh), transform: translated(origin), meta: named(name), ..Node::default() };
    let node: Id<Node> = document.nodes.add(node);
    scene(document).nodes.push(node);
}
