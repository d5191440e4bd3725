//! The data of `GPRS_meshlets` and `GPRS_cluster_lod`, as bytes for a GPU and as the types of `gltfpack-core`.
//!
//! ```no_run
//! use gltfpack_core::lod::Camera;
//!
//! let document = gltfpack_document::read_file("scene.glb".as_ref())?.document;
//! for clusters in document.primitives().filter_map(|primitive| primitive.geometry.clusters.as_deref()) {
//!     println!("{} bytes of triangles to upload", clusters.finest().triangles().len());
//!     if let Some(lod) = clusters.to_cluster_lod() {
//!         let cut = lod.cut(&Camera::perspective([0.0, 0.0, 50_000.0], 1.0, 10.0, 1080.0), 1.0);
//!         println!("{} of {} clusters to draw", cut.len(), lod.clusters.len());
//!     }
//! }
//! # Ok::<(), gltfpack_document::Error>(())
//! ```

mod graph;
mod meshlets;

use bytemuck::Pod;
use gltfpack_core::bounds::{Cone, Sphere};
use gltfpack_core::cluster_lod::ClusterLod;
use gltfpack_core::meshlet::{Meshlet, Meshlets};
use serde_json::Value;

pub use graph::LodBuffers;
pub use meshlets::MeshletBuffers;

use crate::Bytes;

/// This holds the meshlets of a primitive and, optionally, their coarser levels. All offsets and indices are in range.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clusters {
    pub(crate) finest: MeshletBuffers,
    pub(crate) lod: Option<LodBuffers>,
    pub(crate) extras: Option<Box<Value>>,
}

impl Clusters {
    /// Encodes at least one meshlet. `bounds` has one entry for each meshlet.
    pub fn of_meshlets(meshlets: &Meshlets, bounds: &[(Sphere, Cone)]) -> Self {
        Self { finest: MeshletBuffers::new(meshlets.iter().zip(bounds), None), lod: None, extras: None }
    }

    /// Encodes a hierarchy of at least one cluster. `bounds` has one entry for each cluster.
    pub fn of_cluster_lod(lod: &ClusterLod, bounds: &[(Sphere, Cone)]) -> Self {
        let count = lod.clusters.partition_point(|cluster| cluster.refined.is_none());
        let all = lod.meshlets.iter().zip(bounds);
        let finest = MeshletBuffers::new(all.clone().take(count), None);
        let coarse = (count < bounds.len()).then(|| MeshletBuffers::new(all.skip(count), Some(&finest)));
        Self { finest, lod: Some(LodBuffers::new(lod, coarse)), extras: None }
    }

    /// Sets the `extras` of `GPRS_meshlets`.
    pub fn with_extras(self, extras: Value) -> Self {
        Self { extras: Some(Box::new(extras)), ..self }
    }

    /// Returns the `extras` of `GPRS_meshlets`, which may record the settings that built the meshlets.
    pub fn extras(&self) -> Option<&Value> {
        self.extras.as_deref()
    }

    /// Iterates over the meshlets of the finest level, and then over those of the coarser levels.
    pub fn meshlets(&self) -> impl Iterator<Item = Meshlet<'_>> {
        self.sets().flat_map(MeshletBuffers::iter)
    }

    /// Returns the buffers of `GPRS_meshlets`, which hold the primitive's triangles at full detail.
    pub fn finest(&self) -> &MeshletBuffers {
        &self.finest
    }

    /// Returns the buffers of `GPRS_cluster_lod`, if the primitive has coarser levels.
    pub fn lod(&self) -> Option<&LodBuffers> {
        self.lod.as_ref()
    }

    /// Decodes the meshlets of the finest level.
    pub fn to_meshlets(&self) -> Meshlets {
        let mut meshlets = Meshlets::default();
        self.finest.iter().for_each(|meshlet| meshlets.push(meshlet));
        meshlets
    }

    /// Decodes all levels, if there are coarser ones. The first clusters are those of
    /// [`to_meshlets`](Self::to_meshlets).
    pub fn to_cluster_lod(&self) -> Option<ClusterLod> {
        let lod = self.lod()?;
        let mut meshlets = Meshlets::default();
        self.meshlets().for_each(|meshlet| meshlets.push(meshlet));
        Some(lod.decode(meshlets, self.bounds().map(|(sphere, _)| sphere)))
    }

    /// Iterates over the bounding spheres and normal cones, in the order of [`meshlets`](Self::meshlets).
    pub fn bounds(&self) -> impl Iterator<Item = (Sphere, Cone)> {
        self.sets().flat_map(MeshletBuffers::bounds)
    }

    /// Returns the first structural rule of the extensions that the buffers violate. Bounds are not checked.
    pub(crate) fn check(&self, vertex_count: usize) -> Result<(), &'static str> {
        self.sets().try_fold([0; 2], |starts, set| set.check(starts, vertex_count))?;
        let count = self.sets().map(MeshletBuffers::count).sum();
        self.lod().map_or(Ok(()), |lod| lod.check(self.finest.count(), count))
    }

    fn sets(&self) -> impl Iterator<Item = &MeshletBuffers> {
        [&self.finest].into_iter().chain(self.lod().and_then(LodBuffers::coarse))
    }
}

fn store<T: Pod>(records: impl IntoIterator<Item = T>) -> Bytes {
    bytemuck::cast_slice(&Vec::from_iter(records)).into()
}

/// Casts bytes to records. The slice is empty if the length is not a multiple of the record size.
fn records<T: Pod>(bytes: &Bytes) -> &[T] {
    bytemuck::try_cast_slice(bytes).unwrap_or_default()
}

fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(problem)
}
