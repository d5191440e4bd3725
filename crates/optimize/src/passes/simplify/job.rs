//! Simplifying one mesh, and all that have the very same geometry.

use gltfpack_core::simplify::{Obstacle, Options, Regularize};
use gltfpack_core::weld::remove_duplicate_triangles;
use gltfpack_document::{Document, Geometry, Id, Mesh, Mode};
use rayon::prelude::*;

use super::Effort;
use super::effort::{self, Level};
use super::goal::Goal;
use super::whole::{Locks, Whole};
use super::{SimplifyOptions, assemble, clouds, weld};
use crate::analysis;
use crate::passes::mesh::MeshOverride;

#[derive(Clone)]
pub(super) struct Job {
    pub(super) meshes: Vec<Id<Mesh>>,
    /// Of the meshes' primitives.
    pub(super) geometries: Vec<Geometry>,
    pub(super) locks: Locks,
    /// The share of each coarser level. There are none if no node could show them.
    pub(super) levels: Vec<f32>,
    pub(super) ruling: MeshOverride,
    pub(super) copies: u64,
    /// From the units of the mesh to those of the world.
    pub(super) scale: f64,
    /// The longest side of its box, in the world.
    pub(super) size: f64,
    pub(super) is_blended: bool,
    /// Something depends on the places of the primitives, so none may go.
    pub(super) keeps_primitives: bool,
}

/// What one level of a mesh has come to.
#[derive(Clone, Copy)]
pub(super) struct Reached {
    pub(super) triangles: usize,
    pub(super) wanted: usize,
    /// Those that stay for the sake of a pose.
    pub(super) held: usize,
    pub(super) points: usize,
    /// In the units of the mesh.
    pub(super) error: f32,
    pub(super) obstacle: Option<Obstacle>,
    pub(super) effort: Effort,
}

pub(super) struct Done {
    pub(super) job: Job,
    /// The finest first.
    pub(super) levels: Vec<Reached>,
}

impl Job {
    pub(super) fn triangle_count(&self) -> usize {
        self.geometries.iter().map(Geometry::triangle_count).sum()
    }

    /// Takes out the triangles. Also returns which primitives they are, and how to simplify them.
    pub(super) fn take_surface(&mut self, share: f32, options: &SimplifyOptions) -> (Whole, Vec<usize>, Options) {
        let slots: Vec<usize> =
            (0..self.geometries.len()).filter(|&slot| is_drawn_as(&self.geometries[slot], Mode::Triangles)).collect();
        let mut geometries: Vec<Geometry> =
            slots.iter().map(|&slot| std::mem::take(&mut self.geometries[slot])).collect();
        geometries.par_iter_mut().for_each(|geometry| weld::tidy(geometry, self.is_blended));
        let deforms = geometries.iter().any(|geometry| geometry.is_skinned() || !geometry.targets.is_empty());
        let mut settings = Options::default();
        settings.update = options.update;
        settings.lock_border = options.lock_borders;
        settings.keep_order = self.is_blended;
        settings.prune = true;
        settings.clamp_attribute_error = true;
        settings.regularize = if deforms { Regularize::Light } else { Regularize::Off };
        (Whole::new(geometries, share, &self.locks, self.is_blended), slots, settings)
    }

    pub(super) fn run(mut self, goal: Goal, options: &SimplifyOptions) -> Done {
        let mut levels = self.simplify_surface(goal, options);
        for cloud in self.geometries.iter_mut().filter(|geometry| is_drawn_as(geometry, Mode::Points)) {
            for (level, (points, error)) in
                levels.iter_mut().zip(clouds::thin_out(cloud, goal.share_of_points, &self.levels))
            {
                (level.points, level.error) = (level.points + points, level.error.max(error));
            }
        }
        levels.resize(options.levels.len() + 1, Reached { wanted: levels[0].triangles, ..levels[0] });
        Done { job: self, levels }
    }

    fn simplify_surface(&mut self, goal: Goal, options: &SimplifyOptions) -> Vec<Reached> {
        let wishes = goal.wishes(self, options);
        let first_share = self.levels.first().filter(|_| goal.share >= 1.0);
        let source_count = self.triangle_count();
        let (whole, slots, settings) = self.take_surface(*first_share.unwrap_or(&goal.share), options);
        let made = effort::make_levels(&whole, source_count, settings, &wishes, options.at_any_cost);

        let mut lists = Vec::new();
        let mut moved = Vec::new();
        let mut levels = Vec::new();
        for Level { simplified: mut level, wanted, effort } in made {
            if !self.is_blended {
                remove_duplicate_triangles(&mut level.indices, whole.vertex_count());
            }
            let mut own = whole.split(&level.indices);
            // A primitive that has to stay draws one triangle without area.
            let staying = if self.keeps_primitives { own.len() } else { own.iter().all(Vec::is_empty).into() };
            own.iter_mut().take(staying).filter(|list| list.is_empty()).for_each(|list| *list = vec![0; 3]);
            let triangles = own.iter().map(Vec::len).sum::<usize>() / 3;
            let error = level.absolute_error();
            let obstacle = level.obstacle;
            levels.push(Reached { triangles, wanted, held: whole.held_count(), points: 0, error, obstacle, effort });
            moved.extend(options.update.then(|| whole.moved(&level.moved)));
            lists.push(own);
        }
        for (number, (slot, source)) in slots.into_iter().zip(whole.into_geometries()).enumerate() {
            let own = lists.iter_mut().map(|lists| std::mem::take(&mut lists[number]));
            self.geometries[slot] = match options.update {
                true => assemble::side_by_side(moved.iter().map(|all| all[number].clone()).zip(own)),
                false => assemble::with_levels(source, own),
            };
        }
        levels
    }
}

impl Done {
    pub(super) fn drawn(&self, level: usize) -> u64 {
        self.levels[level].triangles as u64 * self.job.copies
    }

    pub(super) fn put_back(self, document: &mut Document) {
        for id in self.job.meshes {
            let mesh = &mut document.meshes[id];
            mesh.primitives
                .iter_mut()
                .zip(&self.job.geometries)
                .for_each(|(primitive, geometry)| primitive.geometry = geometry.clone());
            mesh.primitives.retain(|primitive| primitive.geometry.indices.as_ref().is_none_or(|list| list.count() > 0));
            let bounds = if self.levels.len() > 1 { analysis::mesh_reach(mesh) } else { continue };
            let radius = (bounds.min.distance(bounds.max) / 2.0).max(f64::MIN_POSITIVE);
            mesh.level_errors = self.levels[1..].iter().map(|level| (f64::from(level.error) / radius) as f32).collect();
        }
    }
}

fn is_drawn_as(geometry: &Geometry, mode: Mode) -> bool {
    geometry.mode == mode && geometry.positions().is_some()
}
