//! The size of a scene, in counts and on the GPU.

use gltfpack_document::{Document, Geometry, Hierarchy, LodBuffers, Mesh, MeshletBuffers};
use serde::{Deserialize, Serialize};

use crate::ImageReport;
use crate::analysis;

/// The counts of what a document stores and draws. Drawing is counted over all scenes, and a node that several scenes
/// share counts once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Statistics {
    /// The number of nodes in the document.
    pub nodes: usize,
    /// The number of meshes in the document.
    pub meshes: usize,
    /// The number of materials in the document.
    pub materials: usize,
    /// The number of textures in the document.
    pub textures: usize,
    /// The number of animations in the document.
    pub animations: usize,
    /// The number of stored vertices, however often they are drawn.
    pub vertices: usize,
    /// The number of stored meshlets that hold the full-detail triangles.
    pub meshlets: usize,
    /// The number of stored meshlets in the coarser levels of cluster LOD.
    pub coarse_meshlets: usize,
    /// The number of stored animation keyframes.
    pub keys: usize,
    /// The number of draw calls: one per primitive of each node, however many instances the node has.
    pub draw_calls: u64,
    /// The number of primitives that are drawn, with each instance counted.
    pub instances: u64,
    /// The number of triangles that are drawn, with each instance counted.
    pub triangles: u64,
}

impl Statistics {
    /// Counts what a document stores and draws.
    pub fn of(document: &Document) -> Self {
        let mut stored = foldhash::HashSet::default();
        let positions = document.primitives().filter_map(|primitive| primitive.geometry.positions());
        let samplers = document.animations.iter().flat_map(|animation| &animation.samplers);
        let mut statistics = Self {
            nodes: document.nodes.len(),
            meshes: document.meshes.len(),
            materials: document.materials.len(),
            textures: document.textures.len(),
            animations: document.animations.len(),
            vertices: positions
                .filter(|stream| stored.insert(stream.bytes().address()))
                .map(|stream| stream.count())
                .sum(),
            keys: samplers.map(|sampler| sampler.times.count()).sum(),
            ..Self::default()
        };
        let clusters = document.primitives().filter_map(|primitive| primitive.geometry.clusters.as_deref());
        for clusters in clusters.filter(|clusters| stored.insert(clusters.finest().meshlets().address())) {
            statistics.meshlets += clusters.finest().count();
            statistics.coarse_meshlets += clusters.lod().and_then(LodBuffers::coarse).map_or(0, MeshletBuffers::count);
        }
        let triangles: Vec<usize> = document.meshes.iter().map(Mesh::triangle_count).collect();
        let shown = analysis::shown(document, &Hierarchy::new(&document.nodes));
        for (node, _) in document.nodes.iter().zip(shown).filter(|(_, shown)| *shown) {
            let Some(mesh) = node.mesh else { continue };
            let instance_count = node.instances.as_ref().map_or(1, |instances| instances.count()) as u64;
            let primitives = document.meshes[mesh].primitives.len() as u64;
            statistics.draw_calls += primitives;
            statistics.instances += primitives * instance_count;
            statistics.triangles += triangles[mesh.index()] as u64 * instance_count;
        }
        statistics
    }
}

/// The GPU memory that a model takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GpuMemory {
    /// The size of the decompressed vertices, morph targets, indices, instances, meshlets and opacity maps, in bytes.
    pub geometry: u64,
    /// The size of the images with their mip levels, in bytes.
    pub images: u64,
}

impl GpuMemory {
    /// Returns the size of the geometry and the images together, in bytes.
    pub fn total(self) -> u64 {
        self.geometry + self.images
    }

    /// Computes the GPU memory of a document, given the descriptions of its images.
    pub fn of(document: &Document, images: &[ImageReport]) -> Self {
        let mut arrays = foldhash::HashMap::default();
        for geometry @ Geometry { indices, clusters, .. } in document.primitives().map(|primitive| &primitive.geometry)
        {
            let streams = geometry.streams().map(|(_, stream)| stream);
            arrays.extend(streams.map(|stream| (stream.bytes(), stream.count() * stream.format().padded_size())));
            let index_size = if geometry.vertex_count() <= u16::MAX.into() { 2 } else { 4 };
            let extra_lists = geometry.extra_indices.iter().flat_map(|extra| extra.lists());
            arrays
                .extend(indices.iter().chain(extra_lists).map(|stream| (stream.bytes(), stream.count() * index_size)));
            let sets = clusters
                .iter()
                .flat_map(|clusters| [Some(clusters.finest()), clusters.lod().and_then(LodBuffers::coarse)]);
            let views = sets.flatten().flat_map(|set| [set.meshlets(), set.cones(), set.vertices(), set.triangles()]);
            let views = views.chain(geometry.opacity_maps.iter().flat_map(|maps| maps.views()));
            arrays.extend(views.map(|bytes| (bytes, bytes.len())));
        }
        let instances =
            document.nodes.iter().flat_map(|node| &node.instances).flat_map(|instances| instances.attributes.values());
        arrays.extend(instances.map(|stream| (stream.bytes(), stream.bytes().len())));
        Self {
            geometry: arrays.values().sum::<usize>() as u64,
            images: images.iter().map(|image| image.gpu_memory).sum(),
        }
    }
}
