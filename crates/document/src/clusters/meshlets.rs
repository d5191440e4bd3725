//! The four buffer views of `GPRS_meshlets`.

use bytemuck::{Pod, Zeroable};
use gltfpack_core::bounds::{Cone, Sphere};
use gltfpack_core::meshlet::{Limits, Meshlet};

use super::{records, require, store};
use crate::Bytes;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MeshletRecord {
    vertex_offset: u32,
    vertex_count: u32,
    /// The offset is in bytes.
    triangle_offset: u32,
    triangle_count: u32,
    centre: [f32; 3],
    radius: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ConeRecord {
    axis: [f32; 3],
    cosine: f32,
    apex: [f32; 3],
    padding: u32,
}

/// These buffers hold at least one meshlet in the layout of the `GPRS_meshlets` extension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MeshletBuffers {
    pub(crate) meshlets: Bytes,
    pub(crate) cones: Bytes,
    pub(crate) vertices: Bytes,
    pub(crate) triangles: Bytes,
}

impl MeshletBuffers {
    /// Encodes meshlets. Their offsets continue from the ends of the buffers of `after`.
    pub(super) fn new<'a>(
        all: impl Iterator<Item = (Meshlet<'a>, &'a (Sphere, Cone))> + Clone,
        after: Option<&Self>,
    ) -> Self {
        let [first_vertex, first_byte] = after.map_or([0; 2], Self::lengths);
        let mut vertices = Vec::with_capacity(all.clone().map(|(meshlet, _)| meshlet.vertices.len()).sum());
        let mut triangles = Bytes::zeroed(all.clone().map(|(meshlet, _)| run_length(meshlet.triangles.len())).sum());
        let runs = triangles.make_mut();
        let mut filled = 0;
        let meshlets = store(all.clone().map(|(meshlet, &(Sphere { centre, radius }, _))| {
            let record = MeshletRecord {
                vertex_offset: (first_vertex + vertices.len()) as u32,
                vertex_count: meshlet.vertices.len() as u32,
                triangle_offset: (first_byte + filled) as u32,
                triangle_count: meshlet.triangles.len() as u32,
                centre,
                radius,
            };
            vertices.extend_from_slice(meshlet.vertices);
            runs[filled..][..meshlet.triangles.len() * 3].copy_from_slice(meshlet.triangles.as_flattened());
            filled += run_length(meshlet.triangles.len());
            record
        }));
        let cones = all.map(|(_, &(_, Cone { axis, cosine, apex }))| ConeRecord { axis, cosine, apex, padding: 0 });
        Self { meshlets, cones: store(cones), vertices: Bytes::from_words(vertices), triangles }
    }

    /// Returns the number of meshlets.
    pub fn count(&self) -> usize {
        self.records().len()
    }

    /// Returns the meshlet records. Each takes 32 bytes and holds a vertex range, a triangle range and a bounding
    /// sphere.
    pub fn meshlets(&self) -> &Bytes {
        &self.meshlets
    }

    /// Returns the normal cones, which take 32 bytes for each meshlet.
    pub fn cones(&self) -> &Bytes {
        &self.cones
    }

    /// Returns the meshlets' vertices as 32-bit indices into the primitive's attributes.
    pub fn vertices(&self) -> &Bytes {
        &self.vertices
    }

    /// Returns the triangles as three one-byte local indices each. Every meshlet is padded to a multiple of four bytes.
    pub fn triangles(&self) -> &Bytes {
        &self.triangles
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Meshlet<'_>> {
        let mut vertices = records::<u32>(&self.vertices);
        let mut runs = &self.triangles[..];
        self.records().iter().map_while(move |record| {
            let count = record.triangle_count as usize;
            let triangles = &runs.split_off(..run_length(count))?.as_chunks().0[..count];
            Some(Meshlet { vertices: vertices.split_off(..record.vertex_count as usize)?, triangles })
        })
    }

    pub(super) fn bounds(&self) -> impl Iterator<Item = (Sphere, Cone)> {
        let spheres = self.records().iter().map(|&MeshletRecord { centre, radius, .. }| Sphere { centre, radius });
        let cone = |&ConeRecord { axis, cosine, apex, .. }| Cone { axis, cosine, apex };
        spheres.zip(records(&self.cones).iter().map(cone))
    }

    /// Validates the buffers, given the expected first vertex and triangle offsets. Returns the offsets after the last
    /// meshlet.
    pub(super) fn check(&self, starts: [usize; 2], vertex_count: usize) -> Result<[usize; 2], &'static str> {
        require(self.count() > 0 && self.cones.len() == self.meshlets.len(), "each meshlet needs a cone")?;
        let ends = self.records().iter().try_fold(starts, |[vertex, byte], record| {
            let vertices = record.vertex_count as usize;
            let triangles = record.triangle_count as usize;
            let fits = vertices <= Limits::MAX.vertices && (1..=Limits::MAX.triangles).contains(&triangles);
            require(fits, "a meshlet is empty or too large")?;
            let follows = [record.vertex_offset as usize, record.triangle_offset as usize] == [vertex, byte];
            require(follows, "a meshlet does not follow the one before it")?;
            Ok::<_, &str>([vertex + vertices, byte + run_length(triangles)])
        })?;
        require([ends[0] - starts[0], ends[1] - starts[1]] == self.lengths(), "a view has the wrong length")?;
        let is_valid = |meshlet: Meshlet| {
            let last_corner = meshlet.triangles.as_flattened().iter().copied().fold(0, u8::max);
            let last_vertex = meshlet.vertices.iter().copied().fold(0, u32::max);
            usize::from(last_corner) < meshlet.vertices.len() && (last_vertex as usize) < vertex_count
        };
        require(self.iter().all(is_valid), "a meshlet references a vertex that does not exist")?;
        Ok(ends)
    }

    fn records(&self) -> &[MeshletRecord] {
        records(&self.meshlets)
    }

    /// Returns the lengths of the vertex and triangle buffers, in the units of their offsets.
    fn lengths(&self) -> [usize; 2] {
        [records::<u32>(&self.vertices).len(), self.triangles.len()]
    }
}

fn run_length(triangle_count: usize) -> usize {
    (triangle_count * 3).next_multiple_of(4)
}
