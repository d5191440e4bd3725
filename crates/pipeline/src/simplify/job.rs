//! Simplifying one mesh, and all that have the very same geometry.

use foldhash::HashSet;
use gltfpack_core::simplify::{Limit, Obstacle, Options, Regularize};
use gltfpack_core::weld::remove_duplicate_triangles;
use gltfpack_document::{Document, Geometry, Id, Mesh, Mode, Pin, Primitive};
use rayon::prelude::*;

use super::effort::{self, Effort, Wish};
use super::goal::Goal;
use super::stage::Stage;
use super::whole::{Place, Whole};
use super::{SimplifyOptions, assemble, clouds, contacts, weld};
use crate::Report;
use crate::mesh::{self, Ruling, Rulings};
use crate::support::{group_by, identity};

#[derive(Clone)]
pub(super) struct Job {
    meshes: Vec<Id<Mesh>>,
    /// Of the meshes' primitives.
    geometries: Vec<Geometry>,
    locked: HashSet<Place>,
    pub(super) ruling: Ruling,
    pub(super) copies: u64,
    /// From the units of the mesh to those of the world.
    pub(super) scale: f64,
    /// The longest side of its box, in the world.
    pub(super) size: f64,
    is_blended: bool,
    /// Something depends on the places of the primitives, so none may go.
    keeps_primitives: bool,
}

/// What one level of a mesh has come to.
#[derive(Clone, Copy, Default)]
pub(super) struct Reached {
    pub(super) triangles: usize,
    pub(super) wanted: usize,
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
    /// Takes the geometry out of each mesh that is to change.
    pub(super) fn take_all(
        document: &mut Document,
        stage: &Stage,
        options: &SimplifyOptions,
        rulings: &Rulings,
        report: &mut Report,
    ) -> Vec<Self> {
        let applies_to_all = options.target.is_some() || !options.levels.is_empty();
        let is_wanted = |ruling: Ruling| !ruling.is_exempt && (applies_to_all || ruling.ratio.is_some());
        let is_pinned = |mesh: &Mesh| mesh.primitives.iter().any(|primitive| primitive.meta.pinned(Pin::DATA));
        let wanted = document.meshes.entries().filter(|(_, mesh)| is_wanted(rulings.of(mesh)));
        let (pinned, open): (Vec<_>, Vec<_>) = wanted.partition(|(_, mesh)| is_pinned(mesh));
        if !pinned.is_empty() {
            let text =
                format_args!("left {} meshes unsimplified, since an extension depends on their vertices", pinned.len());
            report.notes.add("simplify-pinned", text);
        }
        let key = |mesh: &Mesh| {
            (mesh.tag, Vec::from_iter(mesh.primitives.iter().map(|primitive| identity(&primitive.geometry))))
        };
        let groups = group_by(open.into_iter().map(|(id, mesh)| (key(mesh), id)));
        let mut locked = contacts::find(document, stage);
        let job = |meshes: Vec<Id<Mesh>>| {
            let any = |test: &dyn Fn(&Mesh, &Primitive) -> bool| {
                meshes
                    .iter()
                    .map(|&id| &document.meshes[id])
                    .any(|mesh| mesh.primitives.iter().any(|primitive| test(mesh, primitive)))
            };
            let is_blended = any(&|_, primitive| mesh::is_blended(document, primitive));
            let keeps_primitives =
                any(&|mesh, primitive| mesh.meta.pinned(Pin::LABELS) || primitive.meta.pinned(Pin::IDENTITY));
            let mut take = |&id: &Id<Mesh>| {
                document.meshes[id]
                    .primitives
                    .iter_mut()
                    .map(|primitive| std::mem::take(&mut primitive.geometry))
                    .collect()
            };
            let scale = meshes.iter().map(|id| stage.scales[id.index()]).fold(0.0, f64::max);
            Self {
                geometries: meshes.iter().map(&mut take).last().unwrap_or_default(),
                locked: meshes.iter().flat_map(|id| std::mem::take(&mut locked[id.index()])).collect(),
                ruling: rulings.of(&document.meshes[meshes[0]]),
                copies: meshes.iter().map(|id| stage.copies[id.index()].len() as u64).sum(),
                scale,
                size: stage.bounds[meshes[0].index()].extent() * scale,
                is_blended,
                keeps_primitives,
                meshes,
            }
        };
        groups.into_iter().map(job).collect()
    }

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
        let deforms = geometries.iter().any(|geometry| geometry.is_bound() || !geometry.targets.is_empty());
        let mut settings = Options::default();
        (settings.update, settings.lock_border, settings.keep_order) =
            (options.update, options.lock_borders, self.is_blended);
        (settings.prune, settings.clamp_attribute_error) = (true, true);
        settings.regularize = if deforms { Regularize::Light } else { Regularize::Off };
        (Whole::new(geometries, share, &self.locked), slots, settings)
    }

    pub(super) fn run(mut self, goal: Goal, options: &SimplifyOptions) -> Done {
        let mut levels = self.simplify_surface(goal, options);
        for cloud in self.geometries.iter_mut().filter(|geometry| is_drawn_as(geometry, Mode::Points)) {
            let errors = clouds::thin_out(cloud, goal.share_of_points, &options.levels);
            levels.iter_mut().zip(errors).for_each(|(level, error)| level.error = level.error.max(error));
        }
        Done { job: self, levels }
    }

    fn simplify_surface(&mut self, goal: Goal, options: &SimplifyOptions) -> Vec<Reached> {
        let (wanted, first_share) = (goal.levels(self, options), options.levels.first().filter(|_| goal.share >= 1.0));
        let (whole, slots, settings) = self.take_surface(*first_share.unwrap_or(&goal.share), options);
        let wish = |&(triangles, limit): &(usize, Limit)| Wish {
            triangles: triangles.saturating_sub(whole.folded.len() / 3).max(1),
            limit,
        };
        let efforts = [goal.effort, if options.at_any_cost { Effort::Sloppy } else { goal.effort }];
        let made = effort::make_levels(&whole, settings, &Vec::from_iter(wanted.iter().map(wish)), efforts);

        let (mut lists, mut moved, mut levels) = (Vec::new(), Vec::new(), Vec::new());
        for ((mut level, effort), (wanted, _)) in made.into_iter().zip(wanted) {
            if !self.is_blended {
                remove_duplicate_triangles(&mut level.indices, whole.vertices().positions.len());
            }
            let mut own = whole.split(&level.indices);
            // A primitive that has to stay draws one triangle without area.
            let staying = if self.keeps_primitives { own.len() } else { own.iter().all(Vec::is_empty).into() };
            own.iter_mut().take(staying).filter(|list| list.is_empty()).for_each(|list| *list = vec![0; 3]);
            let triangles = own.iter().map(Vec::len).sum::<usize>() / 3;
            levels.push(Reached { triangles, wanted, error: level.absolute_error(), obstacle: level.obstacle, effort });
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
            let bounds = if self.levels.len() > 1 { crate::scene::mesh_reach(mesh) } else { continue };
            let radius = (bounds.min.distance(bounds.max) / 2.0).max(f64::MIN_POSITIVE);
            mesh.level_errors = self.levels[1..].iter().map(|level| (f64::from(level.error) / radius) as f32).collect();
        }
    }
}

fn is_drawn_as(geometry: &Geometry, mode: Mode) -> bool {
    geometry.mode == mode && geometry.positions().is_some()
}
