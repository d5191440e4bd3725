//! The bounds of a primitive's triangles and UV islands in UV space.

use std::sync::OnceLock;

use foldhash::HashMap;
use glam::Vec2;
use gltfpack_document::{Attribute, Geometry, Stream};

use crate::analysis;
use crate::support::UnionFind;

/// About this many evenly spaced triangles are sampled from each primitive.
const MAX_SAMPLES: usize = 256;

/// The minimum and the maximum corner of a box in UV space.
pub(super) type UvBounds = [Vec2; 2];

/// One UV set of a primitive. Its bounds are computed on first use, and shared by all images.
pub(super) struct UvLayout<'a> {
    geometry: &'a Geometry,
    uv_set: u32,
    faces: OnceLock<Vec<UvBounds>>,
    islands: OnceLock<Islands>,
}

struct Islands {
    of_samples: Vec<UvBounds>,
    all: Vec<UvBounds>,
}

impl<'a> UvLayout<'a> {
    /// Returns `None` if the geometry has no triangles with this UV set.
    pub(super) fn new(geometry: &'a Geometry, uv_set: u32) -> Option<Self> {
        let has_uvs = geometry.attributes.contains_key(&Attribute::TexCoord(uv_set));
        let is_mapped = has_uvs && geometry.positions().is_some() && geometry.triangle_count() > 0;
        is_mapped.then(|| Self { geometry, uv_set, faces: OnceLock::new(), islands: OnceLock::new() })
    }

    pub(super) fn triangle_count(&self) -> usize {
        self.geometry.triangle_count()
    }

    /// Returns the bounds of each sampled triangle.
    pub(super) fn faces(&self) -> &[UvBounds] {
        cached::<Vec<_>>(&self.faces, || {
            let list = analysis::as_list(self.geometry);
            let corners = Vec::from_iter(samples(list.index_list()).flatten());
            let uvs = self.uvs(&corners);
            uvs.chunks(3).map(|triangle| triangle.iter().fold(EMPTY, expand)).collect()
        })
    }

    /// Returns the bounds of the UV island of each of [`Self::faces`]. An island is a set of triangles that are
    /// connected by vertices with equal positions and UVs. A triangle whose UVs are a single point is an island by
    /// itself.
    pub(super) fn islands(&self) -> &[UvBounds] {
        &self.find_islands().of_samples
    }

    /// Returns the bounds in [`Self::islands`], followed by those of every island, sampled or not.
    pub(super) fn all_islands(&self) -> impl Iterator<Item = UvBounds> {
        self.islands().iter().chain(&self.find_islands().all).copied()
    }

    fn find_islands(&self) -> &Islands {
        cached(&self.islands, || {
            let list = analysis::as_list(self.geometry);
            let corners = list.index_list();
            let positions = &list.attributes[&Attribute::Position];
            let uvs = self.uvs(corners);
            let positions = gather(positions, corners);
            let sets = UnionFind::new(corners.len() / 3);
            let mut first_faces = HashMap::default();
            for (corner, (position, uv)) in positions.vectors::<3>().iter().zip(&uvs).enumerate() {
                let key = (position.map(f32::to_bits), uv.to_array().map(f32::to_bits));
                sets.join(*first_faces.entry(key).or_insert(corner / 3), corner / 3);
            }
            let mut bounds = vec![EMPTY; corners.len() / 3];
            for (corner, uv) in uvs.iter().enumerate() {
                let island = &mut bounds[sets.find(corner / 3)];
                *island = expand(*island, uv);
            }
            let sampled = (0..bounds.len()).step_by(spacing(bounds.len())).zip(self.faces());
            let island = |(face, &face_bounds): (usize, &UvBounds)| {
                if face_bounds[0] == face_bounds[1] { face_bounds } else { bounds[sets.find(face)] }
            };
            let of_samples = sampled.map(island).collect();
            Islands { of_samples, all: bounds.iter().copied().filter(|&island| island != EMPTY).collect() }
        })
    }

    fn uvs(&self, corners: &[u32]) -> Vec<Vec2> {
        let uvs = gather(&self.geometry.attributes[&Attribute::TexCoord(self.uv_set)], corners);
        uvs.vectors().iter().map(|&uv| Vec2::from(uv)).collect()
    }
}

/// Initializes a cell without holding its lock during `work`, which may run other rayon tasks that ask for the same
/// value.
fn cached<T>(cell: &OnceLock<T>, work: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = work();
        cell.get_or_init(|| value)
    })
}

/// Copies the given vertices, so that only those are converted to floats. Many primitives may share one long stream.
fn gather(stream: &Stream, vertices: &[u32]) -> Stream {
    let mut selected = stream.clone();
    selected.select(vertices);
    selected
}

const EMPTY: UvBounds = [Vec2::INFINITY, Vec2::NEG_INFINITY];

fn expand([min, max]: UvBounds, uv: &Vec2) -> UvBounds {
    [min.min(*uv), max.max(*uv)]
}

/// Returns the step between samples. It is odd, so that they do not all fall on the same triangle of each quad or box.
fn spacing(triangle_count: usize) -> usize {
    (triangle_count / MAX_SAMPLES) | 1
}

fn samples(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    indices.as_chunks().0.iter().copied().step_by(spacing(indices.len() / 3))
}
