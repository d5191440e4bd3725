//! How much memory a comparison takes, and how many of its tasks may run at once.

use gltfpack_document::{Document, Error, Mesh, Result};

use crate::images;
use crate::model::{self, Deformation};
use crate::part::Part;

/// For the indices of an element, its share of a tree, its area, and what building the tree takes.
const PER_ELEMENT: u64 = 56;
/// For a vertex that is widened to floats, and for each set of its deltas.
const PER_VERTEX: [u64; 2] = [64, 24];
/// For a part, its share of a tree and the samples that every part gets.
const PER_PART: u64 = size_of::<Part>() as u64 + 96;
/// For the matrix of a node in a pose.
const PER_NODE: u64 = 128;
/// For the pictures and the samples, which are the same for any model. No limit is taken to be less than twice this.
const BASE: u64 = 32 << 20;

/// How a comparison keeps within a limit on memory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// An estimate of the most bytes that it holds at one time, besides the documents.
    pub bytes: u64,
    /// How many images are decoded at once.
    pub(crate) images: usize,
    /// How many animations are measured at once.
    pub(crate) clips: usize,
}

impl Plan {
    /// The fastest way to compare two documents in `limit` bytes. The figures are the same for every plan.
    ///
    /// # Errors
    /// If there is none.
    pub fn new(documents: [&Document; 2], limit: u64) -> Result<Self> {
        let limit = limit.max(2 * BASE);
        let (kept, per_image) = images::memory(documents);
        let [old, new] = documents.map(geometry);
        let fixed = BASE + kept + old.shapes + new.shapes + old.pose + new.pose;
        // An animation holds its first pose and a later one.
        let per_clip = if documents[0].animations.is_empty() { 0 } else { 2 * (old.pose + new.pose) };
        let least = fixed + per_image.max(per_clip);
        if least > limit {
            let [needed, allowed] = [least.div_ceil(1_000_000), limit / 1_000_000];
            let problem = format!("comparing it takes about {needed} MB, and --memory-limit allows {allowed} MB");
            return Err(Error::input(problem));
        }
        // Large poses keep all threads busy by themselves.
        let clip_room = (limit - fixed).min(8 * BASE);
        let tasks = |room: u64, each: u64| (room / each.max(1)).clamp(1, rayon::current_num_threads() as u64);
        let [images, clips] = [tasks(limit - fixed, per_image), tasks(clip_room, per_clip)];
        let bytes = fixed + (images * per_image).max(clips * per_clip);
        Ok(Self { bytes, images: images as usize, clips: clips as usize })
    }
}

/// In bytes.
struct Geometry {
    shapes: u64,
    pose: u64,
}

fn geometry(document: &Document) -> Geometry {
    let bytes = |mesh: &Mesh, with_targets: bool| -> u64 {
        let of_primitive = |geometry: &gltfpack_document::Geometry| {
            let targets = if with_targets { geometry.targets.len() as u64 } else { 0 };
            geometry.element_count() as u64 * PER_ELEMENT
                + geometry.vertex_count() as u64 * (PER_VERTEX[0] + targets * PER_VERTEX[1])
        };
        mesh.primitives.iter().map(|primitive| of_primitive(&primitive.geometry)).sum()
    };
    let deformed_bytes = Vec::from_iter(document.meshes.iter().map(|mesh| bytes(mesh, false)));
    let deformable = model::deformable_meshes(document);
    let is_animated = crate::pose::nodes_with_animated_weights(document);
    let mut deformations = foldhash::HashSet::default();
    let mut pose = document.nodes.len() as u64 * PER_NODE;
    for (id, node) in document.nodes.entries() {
        let Some(mesh) = node.mesh else { continue };
        let copies = node.instances.as_ref().map_or(1, |instances| instances.count());
        pose += (copies * document.meshes[mesh].primitives.len()) as u64 * PER_PART;
        if let Some(deformation) = Deformation::of(document, node, None, &deformable)
            && (is_animated.contains(&id) || deformations.insert(deformation))
        {
            pose += deformed_bytes[mesh.index()];
        }
    }
    Geometry { shapes: document.meshes.iter().map(|mesh| bytes(mesh, true)).sum(), pose }
}
