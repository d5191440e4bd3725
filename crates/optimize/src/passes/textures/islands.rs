//! Where the faces of a primitive lie in UV space.

use std::sync::OnceLock;

use foldhash::HashMap;
use glam::Vec2;
use gltfpack_document::{Attribute, Geometry, Stream};

use crate::analysis;
use crate::support::UnionFind;

/// So many triangles, evenly spaced, stand for a primitive.
const MAX_SAMPLES: usize = 256;

/// The least and the greatest UVs of something.
pub(super) type UvBounds = [Vec2; 2];

/// One UV set of a primitive. It is read only when it is asked about, and then once for all images.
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
    /// None if the geometry has no triangles with these UVs.
    pub(super) fn new(geometry: &'a Geometry, uv_set: u32) -> Option<Self> {
        let has_uvs = geometry.attributes.contains_key(&Attribute::TexCoord(uv_set));
        let is_mapped = has_uvs && geometry.positions().is_some() && geometry.triangle_count() > 0;
        is_mapped.then(|| Self { geometry, uv_set, faces: OnceLock::new(), islands: OnceLock::new() })
    }

    pub(super) fn triangle_count(&self) -> usize {
        self.geometry.triangle_count()
    }

    /// The bounds of each sampled triangle.
    pub(super) fn faces(&self) -> &[UvBounds] {
        cached::<Vec<_>>(&self.faces, || {
            let list = analysis::as_list(self.geometry);
            let corners = Vec::from_iter(samples(list.index_list()).flatten());
            let uvs = self.uvs(&corners);
            uvs.chunks(3).map(|triangle| triangle.iter().fold(EMPTY, widen)).collect()
        })
    }

    /// For each of [`Self::faces`], the bounds of its UV island: all triangles that it is joined to by vertices with
    /// the same position and UVs. A face whose UVs are one point is an island by itself.
    pub(super) fn islands(&self) -> &[UvBounds] {
        &self.find_islands().of_samples
    }

    /// The bounds of [`Self::islands`], and of those that no sampled triangle is in.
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
                *island = widen(*island, uv);
            }
            let sampled = (0..bounds.len()).step_by(spacing(bounds.len())).zip(self.faces());
            let island =
                |(face, &own): (usize, &UvBounds)| if own[0] == own[1] { own } else { bounds[sets.find(face)] };
            let of_samples = sampled.map(island).collect();
            Islands { of_samples, all: bounds.iter().copied().filter(|&island| island != EMPTY).collect() }
        })
    }

    fn uvs(&self, corners: &[u32]) -> Vec<Vec2> {
        let uvs = gather(&self.geometry.attributes[&Attribute::TexCoord(self.uv_set)], corners);
        uvs.vectors().iter().map(|&uv| Vec2::from(uv)).collect()
    }
}

/// No lock is held during the `work`, which may run other tasks of the thread pool that ask for the same value.
fn cached<T>(cell: &OnceLock<T>, work: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = work();
        cell.get_or_init(|| value)
    })
}

/// Many primitives may share a long stream, so only their own vertices are converted.
fn gather(stream: &Stream, vertices: &[u32]) -> Stream {
    let mut own = stream.clone();
    own.select(vertices);
    own
}

const EMPTY: UvBounds = [Vec2::INFINITY, Vec2::NEG_INFINITY];

fn widen([least, greatest]: UvBounds, uv: &Vec2) -> UvBounds {
    [least.min(*uv), greatest.max(*uv)]
}

/// It is odd, so that the samples do not fall on the same triangle of each quad or box.
fn spacing(triangle_count: usize) -> usize {
    (triangle_count / MAX_SAMPLES) | 1
}

fn samples(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    indices.as_chunks().0.iter().copied().step_by(spacing(indices.len() / 3))
}
