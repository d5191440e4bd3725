//! Simplifying one mesh, together with all meshes that share its geometry.

use std::cell::LazyCell;

use gltfpack_core::simplify::{Obstacle, Options, Regularize};
use gltfpack_core::weld::remove_duplicate_triangles;
use gltfpack_document::{Document, Geometry, Id, Mesh, Mode};
use rayon::prelude::*;

use super::effort::{self, Lod};
use super::merged_mesh::{Locks, MergedMesh};
use super::targets::MeshTarget;
use super::{assemble, overlaps, point_clouds, weld};
use crate::passes::mesh::MeshOverride;
use crate::{SimplifyEffort, SimplifyOptions, analysis};

/// The meshes that share one geometry, and all that simplifying it depends on.
#[derive(Clone)]
pub(super) struct Job {
    pub(super) meshes: Vec<Id<Mesh>>,
    /// There is one geometry for each primitive.
    pub(super) geometries: Vec<Geometry>,
    pub(super) locks: Locks,
    /// These are the ratios of the coarser levels. The list is empty if no node can carry them.
    pub(super) levels: Vec<f32>,
    pub(super) rule: MeshOverride,
    pub(super) instance_count: u64,
    /// The scale converts the mesh's units to world units.
    pub(super) scale: f64,
    /// This is the longest side of the mesh's bounding box, in world units.
    pub(super) size: f64,
    /// This is the longest side of the smallest scene that draws the mesh, in world units. It is not zero.
    pub(super) scene_size: f64,
    pub(super) is_blended: bool,
    /// All materials are opaque and have the same sides, so a triangle hides any other with the same corners.
    pub(super) hides_covered: bool,
    /// Maps will be baked for the result.
    pub(super) is_baked: bool,
    /// The vertices of each level are fitted to the source.
    pub(super) is_fitted: bool,
    /// Something refers to the primitives by index, so none may be removed.
    pub(super) keeps_primitives: bool,
}

/// The result for one level of a mesh.
#[derive(Clone, Copy)]
pub(super) struct LodResult {
    pub(super) triangles: usize,
    pub(super) requested: usize,
    /// This many triangles were left unsimplified because a pose needs them.
    pub(super) fixed: usize,
    pub(super) points: usize,
    /// The error is in the mesh's units.
    pub(super) error: f32,
    pub(super) obstacle: Option<Obstacle>,
    pub(super) effort: SimplifyEffort,
}

pub(super) struct JobResult {
    pub(super) job: Job,
    /// The finest level is first.
    pub(super) levels: Vec<LodResult>,
}

impl Job {
    pub(super) fn triangle_count(&self) -> usize {
        self.geometries.iter().map(Geometry::triangle_count).sum()
    }

    /// Moves the triangle primitives into a merged mesh. Also returns their indices and the simplifier's options.
    pub(super) fn take_merged_mesh(
        &mut self,
        ratio: f32,
        options: &SimplifyOptions,
    ) -> (MergedMesh, Vec<usize>, Options) {
        let primitives: Vec<usize> = (0..self.geometries.len())
            .filter(|&primitive_index| is_drawn_as(&self.geometries[primitive_index], Mode::Triangles))
            .collect();
        let mut geometries: Vec<Geometry> =
            primitives.iter().map(|&primitive_index| std::mem::take(&mut self.geometries[primitive_index])).collect();
        if self.hides_covered && !self.keeps_primitives {
            overlaps::drop_covered(&mut geometries);
        }
        geometries.par_iter_mut().for_each(|geometry| weld::clean_up(geometry, self.is_blended));
        let deforms = geometries.iter().any(|geometry| geometry.is_skinned() || !geometry.targets.is_empty());
        let mut settings = Options::default();
        settings.update = options.update;
        settings.lock_border = options.lock_borders;
        settings.keep_order = self.is_blended;
        settings.prune = true;
        settings.clamp_attribute_error = true;
        settings.regularize = if deforms { Regularize::Light } else { Regularize::Off };
        (MergedMesh::new(geometries, ratio, &self.locks, self.is_blended), primitives, settings)
    }

    pub(super) fn run(mut self, target: MeshTarget, options: &SimplifyOptions) -> JobResult {
        let mut levels = self.simplify_triangles(target, options);
        for cloud in self.geometries.iter_mut().filter(|geometry| is_drawn_as(geometry, Mode::Points)) {
            for (level, (points, error)) in
                levels.iter_mut().zip(point_clouds::simplify_points(cloud, target.point_ratio, &self.levels))
            {
                level.points += points;
                level.error = level.error.max(error);
            }
        }
        levels.resize(options.levels.len() + 1, LodResult { requested: levels[0].triangles, ..levels[0] });
        JobResult { job: self, levels }
    }

    fn simplify_triangles(&mut self, target: MeshTarget, options: &SimplifyOptions) -> Vec<LodResult> {
        let lod_targets = target.lod_targets(self, options);
        let first_ratio = self.levels.first().filter(|_| target.ratio >= 1.0);
        let source_count = self.triangle_count();
        let (merged, primitives, settings) = self.take_merged_mesh(*first_ratio.unwrap_or(&target.ratio), options);
        let lods = effort::build_levels(&merged, source_count, settings, &lod_targets, options.at_any_cost);

        let mut lists = Vec::new();
        let mut moved = Vec::new();
        let mut levels = Vec::new();
        let fitter = LazyCell::new(|| merged.fitter());
        for Lod { simplified: mut level, requested, effort } in lods {
            if self.is_fitted && level.error > 0.0 {
                fitter.fit(&mut level);
            }
            if !self.is_blended {
                remove_duplicate_triangles(&mut level.indices, merged.vertex_count());
            }
            let mut level_lists = merged.split(&level.indices);
            // A primitive that must not be removed draws one degenerate triangle.
            let required =
                if self.keeps_primitives { level_lists.len() } else { level_lists.iter().all(Vec::is_empty).into() };
            level_lists.iter_mut().take(required).filter(|list| list.is_empty()).for_each(|list| *list = vec![0; 3]);
            let triangles = level_lists.iter().map(Vec::len).sum::<usize>() / 3;
            let error = level.absolute_error();
            let obstacle = level.obstacle;
            levels.push(LodResult {
                triangles,
                requested,
                fixed: merged.fixed_triangle_count(),
                points: 0,
                error,
                obstacle,
                effort,
            });
            moved.extend(options.update.then(|| merged.with_moved_vertices(&level.moved)));
            lists.push(level_lists);
        }
        drop(fitter);
        for (index, (primitive_index, source)) in primitives.into_iter().zip(merged.into_geometries()).enumerate() {
            let level_lists = lists.iter_mut().map(|lists| std::mem::take(&mut lists[index]));
            self.geometries[primitive_index] = match options.update {
                true => assemble::concatenate_levels(
                    moved.iter().map(|geometries| geometries[index].clone()).zip(level_lists),
                ),
                false => assemble::with_levels(source, level_lists),
            };
        }
        levels
    }
}

impl JobResult {
    pub(super) fn drawn_triangles(&self, level: usize) -> u64 {
        self.levels[level].triangles as u64 * self.job.instance_count
    }

    pub(super) fn write_back(self, document: &mut Document) {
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

pub(super) fn is_drawn_as(geometry: &Geometry, mode: Mode) -> bool {
    geometry.mode == mode && geometry.positions().is_some()
}
