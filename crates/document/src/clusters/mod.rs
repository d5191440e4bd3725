//! What `GPRS_meshlets` and `GPRS_cluster_lod` hold for a primitive: as bytes for a GPU, and as the core crate's types.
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

/// The meshlets of a primitive, and perhaps their coarser levels. Every number in them is in range.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clusters {
    pub(crate) finest: MeshletBuffers,
    pub(crate) lod: Option<LodBuffers>,
    pub(crate) extras: Option<Box<Value>>,
}

impl Clusters {
    /// `bounds` are those of each meshlet, of which there is at least one.
    pub fn of_meshlets(meshlets: &Meshlets, bounds: &[(Sphere, Cone)]) -> Self {
        Self { finest: MeshletBuffers::new(meshlets.iter().zip(bounds), None), lod: None, extras: None }
    }

    /// `bounds` are those of each cluster, of which there is at least one.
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

    /// The `extras` of `GPRS_meshlets`, which may hold the settings that it was built with.
    pub fn extras(&self) -> Option<&Value> {
        self.extras.as_deref()
    }

    /// Each meshlet, and then each cluster of the coarser levels.
    pub fn meshlets(&self) -> impl Iterator<Item = Meshlet<'_>> {
        self.sets().flat_map(MeshletBuffers::iter)
    }

    /// The views of `GPRS_meshlets`, which hold the primitive's own triangles.
    pub fn finest(&self) -> &MeshletBuffers {
        &self.finest
    }

    /// The views of `GPRS_cluster_lod`.
    pub fn lod(&self) -> Option<&LodBuffers> {
        self.lod.as_ref()
    }

    /// The primitive's own triangles.
    pub fn to_meshlets(&self) -> Meshlets {
        let mut meshlets = Meshlets::default();
        self.finest.iter().for_each(|meshlet| meshlets.push(meshlet));
        meshlets
    }

    /// All levels. The first clusters are those of [`to_meshlets`](Self::to_meshlets).
    pub fn to_cluster_lod(&self) -> Option<ClusterLod> {
        let lod = self.lod()?;
        let mut meshlets = Meshlets::default();
        self.meshlets().for_each(|meshlet| meshlets.push(meshlet));
        Some(lod.decode(meshlets, self.bounds().map(|(sphere, _)| sphere)))
    }

    /// Of each meshlet, and then of each cluster of the coarser levels.
    pub fn bounds(&self) -> impl Iterator<Item = (Sphere, Cone)> {
        self.sets().flat_map(MeshletBuffers::bounds)
    }

    /// Names the first rule of the specifications that the bytes break, but for those on geometry.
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

/// Empty if the bytes are not a whole number of them.
fn records<T: Pod>(bytes: &Bytes) -> &[T] {
    bytemuck::try_cast_slice(bytes).unwrap_or_default()
}

fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(problem)
}
