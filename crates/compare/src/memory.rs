//! Estimates the memory that a comparison takes, and decides how many of its tasks may run at once.

use gltfpack_document::{Document, Error, Mesh, Result};

use crate::images::{self, MEASURED_SIDE};
use crate::instance::Instance;
use crate::model::{self, Deformation};

/// A face takes this much for its indices, its BVH nodes, its area, and the scratch space for building the BVH.
const BYTES_PER_FACE: u64 = 56;
/// A vertex takes this much once it is converted to floats.
const BYTES_PER_VERTEX: u64 = 64;
/// Each morph target adds this much to a vertex.
const BYTES_PER_MORPH_DELTA: u64 = 24;
/// An instance takes this much with its BVH nodes and the samples that every instance gets.
const BYTES_PER_INSTANCE: u64 = size_of::<Instance>() as u64 + 96;
/// A node takes this much for its matrix in a pose.
const BYTES_PER_NODE: u64 = 128;
/// Pictures and surface samples take this much for any model. A limit is raised to at least twice this.
const BASE_BYTES: u64 = 32 << 20;
/// The close-ups of a gallery can show mip levels of up to this side.
const GALLERY_SIDE: u32 = 2048;
/// A gallery gets those levels only if they add at most this much.
const MAX_GALLERY_BYTES: u64 = 512 << 20;

/// The settings with which a comparison stays within a memory limit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The estimated peak memory of the comparison in bytes, without the documents themselves.
    pub bytes: u64,
    /// The number of images that are decoded at once.
    pub(crate) images: usize,
    /// The number of animations that are measured at once.
    pub(crate) clips: usize,
    /// The longest side of a mip level that the gallery samples.
    pub(crate) gallery_side: u32,
    /// The bytes that finer mip levels for a gallery would add, if there are such levels and they fit.
    gallery_bytes: Option<u64>,
}

impl Plan {
    /// Returns the fastest plan that compares two documents within `limit` bytes. All plans give the same figures.
    ///
    /// # Errors
    /// Returns an error of the kind [`LimitExceeded`](gltfpack_document::ErrorKind::LimitExceeded) if no plan fits.
    pub fn new(documents: [&Document; 2], limit: u64) -> Result<Self> {
        let limit = limit.max(2 * BASE_BYTES);
        let (mip_chains, per_image) = images::memory(documents, MEASURED_SIDE);
        let [old, new] = documents.map(geometry);
        let fixed = BASE_BYTES + mip_chains + old.primitives + new.primitives + old.pose + new.pose;
        // An animation holds its first pose and a later one.
        let per_clip = if documents[0].animations.is_empty() { 0 } else { 2 * (old.pose + new.pose) };
        let minimum = fixed + per_image.max(per_clip);
        if minimum > limit {
            let [needed, allowed] = [minimum.div_ceil(1_000_000), limit / 1_000_000];
            let message = format!("the comparison needs about {needed} MB, but --memory-limit allows {allowed} MB");
            return Err(Error::limit(message));
        }
        // One large pose keeps all threads busy, so measuring several at once would only cost memory.
        let clip_budget = (limit - fixed).min(8 * BASE_BYTES);
        let tasks = |budget: u64, each: u64| (budget / each.max(1)).clamp(1, rayon::current_num_threads() as u64);
        let images = tasks(limit - fixed, per_image);
        let clips = tasks(clip_budget, per_clip);
        let bytes = fixed + (images * per_image).max(clips * per_clip);
        let finer_levels = images::memory(documents, GALLERY_SIDE).0 - mip_chains;
        let gallery_bytes = (1..=MAX_GALLERY_BYTES.min(limit - bytes)).contains(&finer_levels).then_some(finer_levels);
        Ok(Self { bytes, images: images as usize, clips: clips as usize, gallery_side: MEASURED_SIDE, gallery_bytes })
    }

    /// Lets the pictures of a gallery show textures at up to 2048 texels instead of 1024, if the limit leaves room.
    ///
    /// This raises [`bytes`](Self::bytes), and changes no figure of the comparison.
    #[must_use]
    pub fn for_gallery(self) -> Self {
        match self.gallery_bytes {
            Some(extra) => Self { bytes: self.bytes + extra, gallery_side: GALLERY_SIDE, gallery_bytes: None, ..self },
            None => self,
        }
    }
}

/// Returns the bytes that a document's geometry takes in one pose.
pub(crate) fn of_posed_geometry(document: &Document) -> u64 {
    let GeometryBytes { primitives, pose } = geometry(document);
    primitives + pose
}

/// The memory for the decoded primitives of a document, and for one pose of it.
struct GeometryBytes {
    primitives: u64,
    pose: u64,
}

fn geometry(document: &Document) -> GeometryBytes {
    let bytes = |mesh: &Mesh, with_targets: bool| -> u64 {
        let of_primitive = |geometry: &gltfpack_document::Geometry| {
            let targets = if with_targets { geometry.targets.len() as u64 } else { 0 };
            geometry.element_count() as u64 * BYTES_PER_FACE
                + geometry.vertex_count() as u64 * (BYTES_PER_VERTEX + targets * BYTES_PER_MORPH_DELTA)
        };
        mesh.primitives.iter().map(|primitive| of_primitive(&primitive.geometry)).sum()
    };
    let deformed_bytes = Vec::from_iter(document.meshes.iter().map(|mesh| bytes(mesh, false)));
    let deformable = model::deformable_meshes(document);
    let is_animated = crate::pose::nodes_with_animated_weights(document);
    let mut deformations = foldhash::HashSet::default();
    let mut pose = document.nodes.len() as u64 * BYTES_PER_NODE;
    for (id, node) in document.nodes.entries() {
        let Some(mesh) = node.mesh else { continue };
        let copies = node.instances.as_ref().map_or(1, |instances| instances.count());
        pose += (copies * document.meshes[mesh].primitives.len()) as u64 * BYTES_PER_INSTANCE;
        if let Some(deformation) = Deformation::of(document, node, None, &deformable)
            && (is_animated.contains(&id) || deformations.insert(deformation))
        {
            pose += deformed_bytes[mesh.index()];
        }
    }
    GeometryBytes { primitives: document.meshes.iter().map(|mesh| bytes(mesh, true)).sum(), pose }
}
