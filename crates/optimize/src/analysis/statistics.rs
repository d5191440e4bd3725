//! The size of a scene, in counts and on the GPU.

use gltfpack_document::{Document, Geometry, Hierarchy, LodBuffers, Mesh, MeshletBuffers};
use serde::{Deserialize, Serialize};

use crate::ImageReport;
use crate::analysis;

/// The size of a scene. What is drawn is counted over all scenes, and a node that several share counts once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "counts of the specification's own nouns")]
pub struct Statistics {
    pub nodes: usize,
    pub meshes: usize,
    pub materials: usize,
    pub textures: usize,
    pub animations: usize,
    /// Stored vertices, however often they are drawn.
    pub vertices: usize,
    /// Stored meshlets that hold the primitives' own triangles.
    pub meshlets: usize,
    /// Stored meshlets of the coarser levels of cluster LOD.
    pub coarse_meshlets: usize,
    /// Stored animation keys.
    pub keys: usize,
    /// Primitives of nodes. All instances of an instanced node are one call.
    pub draw_calls: u64,
    /// Drawn copies of primitives.
    pub instances: u64,
    /// Drawn triangles.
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
            let copies = node.instances.as_ref().map_or(1, |instances| instances.count()) as u64;
            let primitives = document.meshes[mesh].primitives.len() as u64;
            statistics.draw_calls += primitives;
            statistics.instances += primitives * copies;
            statistics.triangles += triangles[mesh.index()] as u64 * copies;
        }
        statistics
    }
}

/// The bytes that a GPU holds for a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GpuMemory {
    /// Vertices, morph targets, indices, instances, meshlets and opacity maps, once they are decompressed.
    pub geometry: u64,
    /// With their mip levels.
    pub images: u64,
}

impl GpuMemory {
    /// Geometry and images together.
    pub fn total(self) -> u64 {
        self.geometry + self.images
    }

    /// Computes the GPU memory of a document, given the descriptions of its images.
    pub fn of(document: &Document, images: &[ImageReport]) -> Self {
        let mut arrays = foldhash::HashMap::default();
        for geometry @ Geometry { indices, clusters, .. } in document.primitives().map(|own| &own.geometry) {
            let streams = geometry.streams().map(|(_, stream)| stream);
            arrays.extend(streams.map(|own| (own.bytes(), own.count() * own.format().padded_size())));
            let index_size = if geometry.vertex_count() <= u16::MAX.into() { 2 } else { 4 };
            let further = geometry.extra_indices.iter().flat_map(|all| all.lists());
            arrays.extend(indices.iter().chain(further).map(|own| (own.bytes(), own.count() * index_size)));
            let sets = clusters.iter().flat_map(|all| [Some(all.finest()), all.lod().and_then(LodBuffers::coarse)]);
            let views = sets.flatten().flat_map(|set| [set.meshlets(), set.cones(), set.vertices(), set.triangles()]);
            let views = views.chain(geometry.opacity_maps.iter().flat_map(|maps| maps.views()));
            arrays.extend(views.map(|bytes| (bytes, bytes.len())));
        }
        let instances = document.nodes.iter().flat_map(|node| &node.instances).flat_map(|all| all.attributes.values());
        arrays.extend(instances.map(|own| (own.bytes(), own.bytes().len())));
        Self { geometry: arrays.values().sum::<usize>() as u64, images: images.iter().map(|own| own.gpu_memory).sum() }
    }
}
