//! Simplifying one group, as a small mesh of its own.

use glam::Vec3;

use super::locks::Locks;
use super::{Options, Permissive};
use crate::meshlet::{Meshlet, Meshlets};
use crate::numbering::Numbering;
use crate::simplify::{self, Simplifier, VertexFlags, Vertices};

/// A copy of all that a group needs, which then stays in the cache.
pub(super) struct Patch<'a> {
    indices: Vec<u32>,
    /// For each vertex, the source's.
    originals: Vec<u32>,
    positions: Vec<[f32; 3]>,
    attributes: Vec<f32>,
    weights: &'a [f32],
    flags: Vec<VertexFlags>,
    groups: Vec<u32>,
}

impl<'a> Patch<'a> {
    pub(super) fn of<'m>(
        meshlets: impl Iterator<Item = Meshlet<'m>> + Clone,
        source: &Vertices<'a>,
        locks: &Locks,
    ) -> Self {
        let total = |count: fn(Meshlet) -> usize| meshlets.clone().map(count).sum::<usize>();
        // Twice the room makes collisions rare.
        let mut used = Numbering::new(total(|meshlet| meshlet.vertices.len()) * 2, source.positions.len());
        let mut triangles = Vec::with_capacity(total(|meshlet| meshlet.triangles.len()));
        let mut numbers = [0; 256];
        for meshlet in meshlets {
            numbers.iter_mut().zip(meshlet.vertices).for_each(|(number, &vertex)| *number = used.add(vertex));
            triangles.extend(meshlet.triangles.iter().map(|corners| corners.map(|at| numbers[usize::from(at)])));
        }
        Self {
            indices: triangles.into_flattened(),
            positions: used.gather(source.positions, 1),
            attributes: used.gather(source.attributes, source.weights.len()),
            weights: source.weights,
            flags: used.items.iter().map(|&vertex| locks.flags(vertex)).collect(),
            groups: used.gather(source.groups, 1),
            originals: used.items,
        }
    }

    /// The clusters of its simplified form, over the source's vertices, and their error. None if it is stuck.
    pub(super) fn reduce(&self, options: &Options) -> Option<(Meshlets, f32)> {
        let (indices, error) = self.simplify(options)?;
        let limit = options.edge_error_limit.map_or(f32::INFINITY, |limit| limit * self.longest_edge());
        let mut meshlets = options.meshlets(&indices, &self.positions);
        meshlets.vertices.iter_mut().for_each(|vertex| *vertex = self.originals[*vertex as usize]);
        Some((meshlets, error.min(limit)))
    }

    fn simplify(&self, options: &Options) -> Option<(Vec<u32>, f32)> {
        let vertices = Vertices::new(&self.positions)
            .with_attributes(&self.attributes, self.weights)
            .with_flags(&self.flags)
            .with_groups(&self.groups);
        let share = |ratio: f32| ((self.indices.len() / 3) as f64 * f64::from(ratio)) as usize;
        let (target, most) = (share(options.ratio).max(1), share(options.stuck_ratio) * 3);
        let settings = simplify::Options {
            permissive: options.permissive == Permissive::Always,
            regularize: options.regularize,
            ..Default::default()
        };
        let mut simplifier = Simplifier::new(&self.indices, &vertices, &settings);
        let mut result = simplifier.reduce(target);
        if result.indices.len() > most && options.permissive == Permissive::Fallback {
            simplifier.allow(None, true);
            result = simplifier.reduce(target);
        }
        if result.indices.len() > most && options.sloppy_fallback {
            result = simplify::sloppy_sealed(&self.indices, &vertices, target);
            result.error *= options.sloppy_error_factor;
        }
        let error = result.absolute_error();
        (1..=most).contains(&result.indices.len()).then_some((result.indices, error))
    }

    fn longest_edge(&self) -> f32 {
        let longest = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| Vec3::from(self.positions[vertex as usize]));
            a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a))
        };
        self.indices.as_chunks().0.iter().map(longest).fold(0.0, f32::max).sqrt()
    }
}
