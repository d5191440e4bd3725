//! Simplifies one group as a small mesh of its own.

use glam::Vec3;

use super::locks::Locks;
use super::{Options, Permissive};
use crate::Vectors;
use crate::meshlet::{Meshlet, Meshlets};
use crate::numbering::Numbering;
use crate::simplify::{self, Limit, Simplified, VertexFlags, Vertices};

/// Breaking protected seams counts as this ratio of the mean edge length, because the damage is as large as the
/// triangles. Keeping them is not worth a larger error: where there are many seams, the last allowed collapses ruin the
/// shape.
const BROKEN_SEAM_ERROR: f32 = 1.0 / 3.0;

/// A copy of all the data that a group needs, small enough to stay in the CPU cache.
pub(super) struct GroupMesh<'a> {
    indices: Vec<u32>,
    /// This maps each local vertex to the source's vertex.
    originals: Vec<u32>,
    positions: Vec<[f32; 3]>,
    attributes: Vec<f32>,
    weights: &'a [f32],
    flags: Vec<VertexFlags>,
    groups: Vec<u32>,
}

impl<'a> GroupMesh<'a> {
    pub(super) fn of<'m>(
        meshlets: impl Iterator<Item = Meshlet<'m>> + Clone,
        source: &Vertices<'a>,
        locks: &Locks,
    ) -> Self {
        let total = |count: fn(Meshlet) -> usize| meshlets.clone().map(count).sum::<usize>();
        // Twice the capacity makes hash collisions rare.
        let mut used = Numbering::new(total(|meshlet| meshlet.vertices.len()) * 2, source.positions.len());
        let mut triangles = Vec::with_capacity(total(|meshlet| meshlet.triangles.len()));
        let mut local_indices = [0; 256];
        for meshlet in meshlets {
            local_indices
                .iter_mut()
                .zip(meshlet.vertices)
                .for_each(|(local_index, &vertex)| *local_index = used.add(vertex));
            triangles.extend(meshlet.triangles.iter().map(|corners| corners.map(|i| local_indices[usize::from(i)])));
        }
        Self {
            indices: triangles.into_flattened(),
            positions: source.positions_of(&used.items),
            attributes: source.attributes_of(&used.items),
            weights: source.weights,
            flags: used.items.iter().map(|&vertex| locks.flags(vertex)).collect(),
            groups: used.gather(source.groups),
            originals: used.items,
        }
    }

    /// Returns the clusters of the simplified group, which index the source's vertices, and their error. Returns `None`
    /// if the group is stuck.
    pub(super) fn reduce(&self, options: &Options) -> Option<(Meshlets, f32)> {
        let (indices, error) = self.simplify(options)?;
        let limit = options.edge_error_limit.map_or(f32::INFINITY, |limit| limit * self.longest_edge());
        let mut meshlets = options.meshlets(&indices, Vectors::new(&self.positions));
        meshlets.vertices.iter_mut().for_each(|vertex| *vertex = self.originals[*vertex as usize]);
        Some((meshlets, error.min(limit)))
    }

    /// Tries to reach the target with fewer and fewer constraints. Each attempt starts from the original group, because
    /// an attempt that got stuck has already made its worst collapses.
    fn simplify(&self, options: &Options) -> Option<(Vec<u32>, f32)> {
        let vertices = Vertices::new(&self.positions)
            .with_attributes(&self.attributes, self.weights)
            .with_flags(&self.flags)
            .with_groups(&self.groups);
        let triangles_at = |ratio: f32| ((self.indices.len() / 3) as f64 * f64::from(ratio)) as usize;
        let target = triangles_at(options.ratio).max(1);
        let max_triangles = triangles_at(options.stuck_ratio);
        let accept = |result: Simplified| {
            let error = result.absolute_error();
            (1..=max_triangles).contains(&(result.indices.len() / 3)).then_some((result.indices, error))
        };
        let collapse = |vertices: &Vertices, permissive: bool, limit: Option<f32>| {
            let regularize = options.regularize;
            let limit = limit.map(Limit::Absolute);
            let settings =
                simplify::Options { permissive, regularize, limit, estimate_only: true, ..Default::default() };
            accept(simplify::simplify(&self.indices, vertices, target, &settings))
        };

        let unprotected: Vec<VertexFlags> =
            self.flags.iter().map(|flags| flags.without(VertexFlags::PROTECT)).collect();
        let may_break_seams =
            options.sloppy_fallback && options.permissive != Permissive::Never && unprotected != self.flags;
        let broken_seam_error = may_break_seams.then(|| BROKEN_SEAM_ERROR * self.mean_edge());
        let keep_seams = |permissive: bool| collapse(&vertices, permissive, broken_seam_error);
        let kept = match options.permissive {
            Permissive::Never => keep_seams(false),
            Permissive::Fallback => keep_seams(false).or_else(|| keep_seams(true)),
            Permissive::Always => keep_seams(true),
        };
        if kept.is_some() || !options.sloppy_fallback {
            return kept;
        }
        let with_broken_seams =
            may_break_seams.then(|| collapse(&vertices.with_flags(&unprotected), true, None)).flatten();
        let (indices, error) =
            with_broken_seams.or_else(|| accept(simplify::sloppy_sealed(&self.indices, &vertices, target)))?;
        Some((indices, error.max(broken_seam_error.unwrap_or(0.0)) * options.sloppy_error_factor))
    }

    /// Iterates over the three edge lengths of each triangle.
    fn edge_lengths(&self) -> impl Iterator<Item = Vec3> {
        self.indices.as_chunks::<3>().0.iter().map(|triangle| {
            let [a, b, c] = triangle.map(|vertex| Vec3::from(self.positions[vertex as usize]));
            Vec3::new(a.distance(b), b.distance(c), c.distance(a))
        })
    }

    fn mean_edge(&self) -> f32 {
        self.edge_lengths().filter(|lengths| lengths.is_finite()).sum::<Vec3>().element_sum()
            / self.indices.len() as f32
    }

    fn longest_edge(&self) -> f32 {
        self.edge_lengths().map(Vec3::max_element).fold(0.0, f32::max)
    }
}
