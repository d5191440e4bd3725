//! Chooses the quantization grids for positions.
//!
//! All meshes share one grid over their combined bounds as long as it is fine enough. A mesh that needs more precision
//! gets a finer grid, together with all meshes that must match it. Surfaces that would z-fight are then refined to
//! fractions of a step. A smooth surface may instead get a coarser grid.

use foldhash::HashSet;
use glam::{DVec3, Vec3};
use gltfpack_core::{VertexStream, weld};
use gltfpack_document::{
    AccessorType, Attribute, Component, Document, Format, Geometry, Id, Mesh, Pin, Primitive, Stream, shortest_single,
};
use rayon::prelude::*;

use super::coarsening::{self, Moves};
use super::components::Components;
use super::encode::{convert, exponent_below, with_exponent};
use super::layers::{self, Layer, Rounding};
use super::refinement::{self, Refinement};
use super::{clamp_bits, detail, scene_size, source_grid, transforms};
use crate::analysis;
use crate::passes::mesh::MeshOverrides;
use crate::support::{Bounds, UnionFind};
use crate::{Options, PositionFormat, Report};

const DEFAULT_BITS: u32 = 14;
const MAX_STEPS: f64 = u16::MAX as f64;
/// A step in world space may be this ratio of the scene's extent, which is one bit coarser than the default for a mesh
/// that fills the scene.
const MAX_WORLD_STEP: f64 = 2.0 / (1 << DEFAULT_BITS) as f64;
/// A grid that is too coarse for a mesh's details is made this much finer than the coarsest acceptable one.
const DETAIL_MARGIN: f64 = 4.0;
/// A grid that is too coarse in world space is made this much finer than the coarsest acceptable one.
const WORLD_MARGIN: f64 = 1.5;
/// A vertex on a coarsened grid may move this many times as far as rounding to the nearest point would move it.
const COARSENING_MARGIN: f64 = 2.0;
const ADVICE: &str = "-vp sets one precision";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Grid {
    /// Positions are integer steps from an origin, and need a dequantization transform. The step is longer than
    /// `precision` only if the positions already lie on a regular grid.
    Integer { bounds: Bounds, step: f64, precision: f64 },
    /// Positions are floats that are rounded to multiples of a power of two, and need no transform.
    Float { exponent: i32 },
}

impl Grid {
    fn rounding(&self) -> Rounding {
        match *self {
            Self::Integer { bounds, step, precision } => Rounding { origin: bounds.min, step, precision },
            Self::Float { exponent } => {
                let step = 2f64.powi(exponent);
                Rounding { origin: DVec3::ZERO, step, precision: step }
            }
        }
    }
}

/// The requirements of a mesh for its grid.
#[derive(Clone, Copy, PartialEq)]
struct Requirement {
    /// The scene's step, halved as often as needed. Zero leaves the positions unchanged.
    step: f64,
    /// The positions must be floats, since no dequantization transform can be added.
    needs_floats: bool,
}

#[derive(Default)]
pub(super) struct PositionPlan {
    grids: Vec<Grid>,
    /// The index into `grids` for each mesh, or `None` if its positions are left unchanged.
    by_mesh: Vec<Option<usize>>,
    /// The refinement of each grid. The list is empty if no grid is refined.
    refinements: Vec<Refinement>,
    moves: Moves,
    normalized: bool,
    requantize: bool,
}

impl PositionPlan {
    pub(super) fn new(
        document: &Document,
        all_options: &Options,
        overrides: &MeshOverrides,
        report: &mut Report,
    ) -> Self {
        let options = &all_options.quantization;
        let override_bits: Vec<Option<u32>> =
            document.meshes.iter().map(|mesh| overrides.of(mesh).position_bits).collect();
        let scale = overrides.position_scale.map_or(1.0, f64::from);
        let requantize = options.position_bits.is_some()
            || scale > 1.0
            || all_options.compression.draco
            || override_bits.iter().any(Option::is_some)
            || options.position_format != PositionFormat::Integer;
        let normalized = options.position_format == PositionFormat::Normalized;
        let mut plan = Self { normalized, requantize, ..Self::default() };
        let floats_in_skins = all_options.has_floats_in_skins();

        let mesh_components =
            |mesh: &Mesh| mesh.primitives.par_iter().map(|primitive| Components::of(&primitive.geometry)).collect();
        let components: Vec<Vec<Components>> = document.meshes.par_iter().map(mesh_components).collect();
        let primitive_bounds = |primitive: &Primitive| analysis::rest_bounds(&primitive.geometry);
        let boxes: Vec<Vec<Bounds>> =
            document.meshes.par_iter().map(|mesh| mesh.primitives.par_iter().map(primitive_bounds).collect()).collect();
        let mesh_bounds: Vec<Bounds> = boxes.iter().map(|boxes| boxes.iter().copied().collect()).collect();
        let may_quantize = |mesh: &Mesh| mesh.primitives.iter().any(|primitive| plan.quantizes(primitive));
        let scene_bounds: Bounds = document
            .meshes
            .iter()
            .zip(&mesh_bounds)
            .filter(|(mesh, _)| may_quantize(mesh))
            .map(|(_, bounds)| *bounds)
            .collect();
        let step = step_across(&scene_bounds, options.position_bits.unwrap_or(DEFAULT_BITS), scale);

        let elements = document.primitives().map(|primitive| primitive.geometry.element_count()).sum();
        let may_coarsen = all_options.tries_encodings(elements) && !requantize;
        let coarsest = if may_coarsen { step * coarsening::FACTORS[0] * COARSENING_MARGIN } else { step };
        let users = analysis::mesh_users(document);
        let scene_sizes = scene_size::scene_sizes(document, &mesh_bounds);
        let requirement = |(index, mesh): (usize, &Mesh)| {
            let detail = (mesh.primitives.par_iter().zip(&components[index]).zip(&boxes[index]))
                .filter(|((primitive, _), _)| plan.quantizes(primitive) && !overrides.ignores_small_parts)
                .map(|((primitive, components), bounds)| {
                    detail::coarsest_step(&primitive.geometry, components, bounds, coarsest)
                })
                .reduce(|| coarsest, f64::min);
            let in_world = scene_sizes[index] * MAX_WORLD_STEP * scale;
            let limits = [(detail, DETAIL_MARGIN), (in_world, WORLD_MARGIN)]
                .into_iter()
                .filter(|(limit, _)| *limit < step && *limit > 0.0);
            let wanted = limits.map(|(limit, margin)| limit / margin).fold(step, f64::min);
            let is_fixed =
                |primitive: &Primitive| primitive.geometry.positions().is_some() && !plan.quantizes(primitive);
            let step = if mesh.primitives.iter().any(is_fixed) {
                0.0
            } else {
                step * 2f64.powi(exponent_below(wanted / step))
            };
            let needs_floats = options.position_format == PositionFormat::Float
                || mesh.primitives.iter().any(|primitive| all_options.uses_draco_for(&primitive.geometry))
                || !transforms::can_take_transform(document, mesh, &users[index], floats_in_skins);
            (Requirement { step, needs_floats: needs_floats || step == 0.0 }, detail)
        };
        let (mut requirements, details): (Vec<Requirement>, Vec<f64>) =
            document.meshes.par_iter().enumerate().map(requirement).unzip();
        if let Some(bits) = options.position_bits {
            for (id, _) in document.meshes.ids().zip(&details).filter(|(_, detail)| **detail * DETAIL_MARGIN < step) {
                let advice = "leave out -vp to have precision chosen for each mesh";
                report.warnings.add(
                    "coarse-positions",
                    format_args!("{id} has parts that lose their shape at {bits} bits; {advice}"),
                );
            }
            requirements
                .iter_mut()
                .filter(|requirement| requirement.step > 0.0)
                .for_each(|requirement| requirement.step = step);
        }
        for ((requirement, bounds), bits) in requirements.iter_mut().zip(&mesh_bounds).zip(&override_bits) {
            if let Some(bits) = bits.filter(|_| requirement.step > 0.0 && bounds.extent() > 0.0) {
                requirement.step = step_across(bounds, bits, 1.0);
            }
        }
        let refined = plan.assign(document, &requirements, &mesh_bounds, (scene_bounds, step));
        if refined > 0 {
            let count = requirements.len();
            let text = format_args!("gave {refined} of {count} meshes finer positions to keep their shape; {ADVICE}");
            report.notes.add("positions-refined", text);
        }

        if options.position_bits.is_some() {
            return plan;
        }
        let mut layers = layers::find(document, &components, &mesh_bounds, &plan.roundings(), |_| {});
        let max_step = details.into_iter().fold(coarsest, f64::min) / COARSENING_MARGIN;
        if may_coarsen
            && layers.is_empty()
            && let Some((grid, mut moves)) = plan.coarsened(document, &scene_sizes, max_step)
        {
            let roundings = Vec::from_iter(plan.by_mesh.iter().map(|index| index.map(|_| grid.rounding())));
            // The gaps between layers are tested for rounding to the nearest point.
            let cancel = |corners: [[f32; 3]; 3]| corners.into_iter().for_each(|corner| moves.cancel(corner));
            // Refined positions are floats, which take more bytes than the coarser grid saves.
            if layers::find(document, &components, &mesh_bounds, &roundings, cancel).is_empty() {
                (plan.grids[0], plan.moves) = (grid, moves);
            }
        }
        layers.retain(|layer| override_bits[layer.mesh.index()].is_none());
        if !layers.is_empty() {
            plan.refine(&layers);
            let text = format_args!("gave finer positions to surfaces that lie close above others; {ADVICE}");
            report.notes.add("layers-refined", text);
        }
        plan
    }

    /// Returns a coarser grid to replace the only one, if there is one that is as accurate.
    fn coarsened(&self, document: &Document, scene_sizes: &[f64], max_step: f64) -> Option<(Grid, Moves)> {
        let [Grid::Integer { bounds, step, precision }] = self.grids[..] else { return None };
        let meshes = document.meshes.iter().zip(scene_sizes).zip(&self.by_mesh).filter(|(_, grid)| grid.is_some());
        let geometries = Vec::from_iter(meshes.flat_map(|((mesh, &scene_size), _)| {
            mesh.primitives.iter().map(move |primitive| (&primitive.geometry, bounds.extent() / scene_size))
        }));
        let surface = (step == precision).then(|| coarsening::Surface::new(&geometries, bounds))??;
        let (step, moves) = surface.coarser_step(step, max_step)?;
        Some((Grid::Integer { bounds, step, precision: step }, moves))
    }

    fn roundings(&self) -> Vec<Option<Rounding>> {
        self.by_mesh.iter().map(|grid| grid.map(|grid| self.grids[grid].rounding())).collect()
    }

    fn refine(&mut self, layers: &[Layer]) {
        self.refinements = vec![Refinement::default(); self.grids.len()];
        for layer in layers {
            let Some(grid) = self.by_mesh[layer.mesh.index()] else { continue };
            self.refinements[grid].add(layer, self.grids[grid].rounding().step);
        }
    }

    /// Coarsens each integer grid whose positions already lie on a regular grid, so that the two coincide.
    fn fit_regular_grids(&mut self, document: &Document) {
        let mut members = vec![Vec::new(); self.grids.len()];
        for (mesh, grid) in document.meshes.iter().zip(&self.by_mesh) {
            grid.iter()
                .for_each(|&grid| members[grid].extend(mesh.primitives.iter().map(|primitive| &primitive.geometry)));
        }
        self.grids.par_iter_mut().zip(members).for_each(|(grid, geometries)| {
            // Morph deltas use the same step, and they need not lie on the regular grid.
            let morphs = geometries.iter().any(|geometry| !geometry.targets.is_empty());
            let (Grid::Integer { bounds, step, .. }, false) = (grid, morphs) else { return };
            let mut seen = HashSet::default();
            let streams = geometries.into_iter().filter_map(Geometry::positions);
            let lists =
                Vec::from_iter(streams.filter(|stream| seen.insert(stream.bytes().address())).map(Stream::vectors));
            let points = lists.iter().flat_map(|list| list.iter().copied());
            let max_steps = bounds.extent() / *step / 2.0;
            if let Some(steps) = source_grid::steps_across(bounds, points, max_steps as u32) {
                *step = bounds.extent() / f64::from(steps);
            }
        });
    }

    /// Gives each group of meshes one grid that meets all their requirements. Returns how many meshes get a finer step
    /// than the scene's.
    fn assign(
        &mut self,
        document: &Document,
        requirements: &[Requirement],
        bounds: &[Bounds],
        (scene_bounds, step): (Bounds, f64),
    ) -> usize {
        let (group_of_mesh, count) = grid_groups(document, requirements).numbered();
        let mut merged = vec![(Requirement { step: f64::INFINITY, needs_floats: false }, Bounds::EMPTY); count];
        for ((&group, of_mesh), bounds) in group_of_mesh.iter().zip(requirements).zip(bounds) {
            let (requirement, group_bounds) = &mut merged[group as usize];
            *requirement = Requirement {
                step: requirement.step.min(of_mesh.step),
                needs_floats: requirement.needs_floats || of_mesh.needs_floats,
            };
            *group_bounds = group_bounds.union(*bounds);
        }
        let mut scene_grid = None;
        let mut grid_for = |(requirement, group_bounds): &(Requirement, Bounds)| {
            let fitting = [scene_bounds, *group_bounds]
                .into_iter()
                .find(|bounds| bounds.extent() / requirement.step < MAX_STEPS + 0.5);
            let grid = match fitting.filter(|_| !requirement.needs_floats) {
                _ if requirement.step == 0.0 || group_bounds.is_empty() => return None,
                Some(bounds) => Grid::Integer { bounds, step: requirement.step, precision: requirement.step },
                None => Grid::Float { exponent: exponent_below(requirement.step) },
            };
            let mut add = || {
                self.grids.push(grid);
                self.grids.len() - 1
            };
            Some(if *requirement == (Requirement { step, needs_floats: false }) {
                *scene_grid.get_or_insert_with(add)
            } else {
                add()
            })
        };
        let grids: Vec<Option<usize>> = merged.iter().map(&mut grid_for).collect();
        self.by_mesh = group_of_mesh.iter().map(|&group| grids[group as usize]).collect();
        if !self.normalized {
            self.fit_regular_grids(document);
        }
        let steps = group_of_mesh.iter().map(|&group| merged[group as usize].0.step);
        steps.filter(|&mesh_step| mesh_step > 0.0 && mesh_step < step).count()
    }

    fn quantizes(&self, primitive: &Primitive) -> bool {
        let may_quantize = |positions: &Stream| self.requantize || !positions.is_quantized();
        !primitive.meta.pinned(Pin::VALUES) && primitive.geometry.positions().is_some_and(may_quantize)
    }

    pub(super) fn grid_of(&self, mesh: Id<Mesh>, primitive: &Primitive) -> Option<usize> {
        self.by_mesh[mesh.index()].filter(|_| self.quantizes(primitive))
    }

    /// Returns the dequantization transform of a mesh, or `None` if its positions need none.
    pub(super) fn dequantization_of(&self, mesh: Id<Mesh>) -> Option<super::transforms::Dequantization> {
        let grid = self.by_mesh[mesh.index()]?;
        match self.grids[grid] {
            Grid::Integer { bounds, step, precision } => {
                let precision =
                    self.refinements.get(grid).map_or(precision, |refinement| refinement.finest(step).min(precision));
                Some(super::transforms::Dequantization { origin: bounds.min, scale: self.scale(step), step: precision })
            }
            Grid::Float { .. } => None,
        }
    }

    fn scale(&self, step: f64) -> f64 {
        if self.normalized { step * MAX_STEPS } else { step }
    }

    pub(super) fn apply(&self, geometry: &mut Geometry, grid: Option<usize>) {
        let Some(index) = grid else { return };
        let grid = self.grids[index];
        self.moves.apply(geometry);
        let refinement = self.refinements.get(index).zip(geometry.positions());
        let extra_bits = refinement.and_then(|(refinement, positions)| refinement.extra_bits(positions));
        let streams = geometry.streams_mut().filter(|(attribute, _)| **attribute == Attribute::Position);
        for (index, (_, stream)) in streams.enumerate() {
            if let Some(extra_bits) = &extra_bits {
                let Rounding { origin, step, .. } = grid.rounding();
                let unit = if matches!(grid, Grid::Float { .. }) { 1.0 } else { self.scale(step) };
                // Morph deltas are scaled but not translated.
                let origin = if index == 0 { origin } else { DVec3::ZERO };
                stream.set(refinement::round(stream, extra_bits, origin, step, unit));
                continue;
            }
            stream.set(match grid {
                Grid::Float { exponent } => with_exponent(stream, exponent),
                Grid::Integer { bounds, step, .. } if index == 0 => self.positions_in_steps(stream, bounds.min, step),
                Grid::Integer { step, .. } => self.deltas_in_steps(stream, step),
            });
        }
    }

    fn positions_in_steps(&self, source: &Stream, origin: DVec3, step: f64) -> Stream {
        let format =
            Format { component: Component::U16, accessor_type: AccessorType::Vec3, normalized: self.normalized };
        let per_unit = step.recip();
        convert(source, format, |position| {
            let steps = (Vec3::from_slice(position).as_dvec3() - origin) * per_unit + 0.5;
            [steps.x as u16, steps.y as u16, steps.z as u16, 0]
        })
    }

    /// Quantizes morph deltas, which are scaled but not translated, and which may extend far outside the grid.
    fn deltas_in_steps(&self, source: &Stream, step: f64) -> Stream {
        let steps = |delta: &[f32]| (Vec3::from_slice(delta).as_dvec3() / step).round().extend(0.0).to_array();
        let max_delta = (f64::from(source.values().iter().fold(0f32, |max_delta, value| max_delta.max(value.abs())))
            / step)
            .round();
        if self.normalized || max_delta > i16::MAX.into() {
            let scale = self.scale(step);
            let format = Format::float(AccessorType::Vec3);
            let scaled =
                convert(source, format, |delta| (Vec3::from_slice(delta).as_dvec3() / scale).as_vec3().to_array());
            with_exponent(&scaled, exponent_below(step / scale))
        } else if max_delta > i8::MAX.into() {
            convert(source, Format::plain(Component::I16, AccessorType::Vec3), |delta| {
                steps(delta).map(|value| value as i16)
            })
        } else {
            convert(source, Format::plain(Component::I8, AccessorType::Vec3), |delta| {
                steps(delta).map(|value| value as i8)
            })
        }
    }
}

/// Returns the step of a grid with `bits` bits, times `scale`. It is rounded to print with few digits, since loaders
/// hold it in an `f32` anyway.
fn step_across(bounds: &Bounds, bits: u32, scale: f64) -> f64 {
    let step =
        if bounds.extent() > 0.0 { scale * bounds.extent() / f64::from((1 << clamp_bits(bits)) - 1) } else { 1.0 };
    Some(step as f32).filter(|single| single.is_normal()).map_or(step, shortest_single)
}

/// Groups the meshes that must have one grid: those that share a skin, and those that would crack where they touch.
fn grid_groups(document: &Document, requirements: &[Requirement]) -> UnionFind {
    let grid_groups = UnionFind::new(requirements.len());
    if requirements.iter().all(|requirement| *requirement == requirements[0]) {
        grid_groups.join_all(0..requirements.len());
        return grid_groups;
    }
    let mut first_with_skin = vec![None; document.skins.len()];
    for (mesh, skin) in document.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)) {
        grid_groups.join(*first_with_skin[skin.index()].get_or_insert(mesh.index()), mesh.index());
    }

    let mut points: Vec<[f32; 3]> = Vec::new();
    let mut ends = Vec::new();
    for mesh in document.meshes.iter() {
        let streams = mesh.primitives.iter().filter_map(|primitive| primitive.geometry.positions());
        streams
            .filter(|stream| stream.format().is_float())
            .for_each(|stream| points.extend(stream.vectors::<3>().iter()));
        ends.push(points.len());
    }
    points.as_flattened_mut().iter_mut().for_each(|value| *value += 0.0);
    let welded = weld::exact(&[VertexStream::new(&points)]);
    let mut first_at_position = vec![u32::MAX; welded.vertex_count()];
    for (mesh, &end) in ends.iter().enumerate() {
        for &position in &welded.table()[mesh.checked_sub(1).map_or(0, |before| ends[before])..end] {
            let first = &mut first_at_position[position as usize];
            *first = (*first).min(mesh as u32);
            grid_groups.join(*first as usize, mesh);
        }
    }
    grid_groups
}
