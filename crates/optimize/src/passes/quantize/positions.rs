//! Grids for positions.
//!
//! Meshes share one grid over all of them, as long as that is fine enough. Those that need more get a finer one
//! together with all meshes that must agree with them. Surfaces that lie close above one another are then refined to
//! fractions of a step.

use foldhash::HashSet;
use glam::{DVec3, Vec3};
use gltfpack_core::{VertexStream, weld};
use gltfpack_document::{
    AccessorType, Attribute, Component, Document, Format, Geometry, Id, Mesh, Pin, Primitive, Stream, shortest_single,
};
use rayon::prelude::*;

use super::encode::{convert, exponent_below, on_lattice};
use super::layers::{self, Layer, Rounding};
use super::parts::Parts;
use super::refinement::{self, Refinement};
use super::{clamp_bits, detail, frames, lattice, placements};
use crate::analysis;
use crate::passes::mesh::MeshOverrides;
use crate::support::{Bounds, UnionFind};
use crate::{Options, PositionFormat, Report};

const DEFAULT_BITS: u32 = 14;
const MAX_STEPS: f64 = u16::MAX as f64;
/// A step in the world may be this share of the scene: one bit less than the default gives a mesh that fills it.
const MAX_WORLD_STEP: f64 = 2.0 / (1 << DEFAULT_BITS) as f64;
/// A grid that has to be refined is made this much finer than the coarsest that would do.
const DETAIL_MARGIN: f64 = 4.0;
const WORLD_MARGIN: f64 = 1.5;
const ADVICE: &str = "-vp sets one precision";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Grid {
    /// Whole steps from an origin, which a transform turns back into lengths. Only those of a lattice are longer
    /// than the `precision`.
    Integer { bounds: Bounds, step: f64, precision: f64 },
    /// Multiples of a power of two, with their real values.
    Real { exponent: i32 },
}

impl Grid {
    fn rounding(&self) -> Rounding {
        match *self {
            Self::Integer { bounds, step, precision } => Rounding { origin: bounds.min, step, precision },
            Self::Real { exponent } => {
                let step = 2f64.powi(exponent);
                Rounding { origin: DVec3::ZERO, step, precision: step }
            }
        }
    }
}

/// What a mesh asks of its grid.
#[derive(Clone, Copy, PartialEq)]
struct Demand {
    /// The scene's step, halved as often as needed. Zero leaves the positions as they are.
    step: f64,
    /// No transform can be added.
    real: bool,
}

#[derive(Default)]
pub(super) struct PositionPlan {
    grids: Vec<Grid>,
    /// For each mesh, an index into `grids`, or none if its positions stay as they are.
    by_mesh: Vec<Option<usize>>,
    /// The refinement of each grid. It is empty if none has any.
    refinements: Vec<Refinement>,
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
        let own_bits: Vec<Option<u32>> = document.meshes.iter().map(|mesh| overrides.of(mesh).position_bits).collect();
        let requantize = options.position_bits.is_some()
            || own_bits.iter().any(Option::is_some)
            || options.position_format != PositionFormat::Integer;
        let normalized = options.position_format == PositionFormat::Normalized;
        let mut plan = Self { normalized, requantize, ..Self::default() };
        let floats_in_skins = all_options.has_floats_in_skins();

        let own_parts = |mesh: &Mesh| mesh.primitives.par_iter().map(|own| Parts::of(&own.geometry)).collect();
        let parts: Vec<Vec<Parts>> = document.meshes.par_iter().map(own_parts).collect();
        let own_bounds = |primitive: &Primitive| analysis::rest_bounds(&primitive.geometry);
        let boxes: Vec<Vec<Bounds>> =
            document.meshes.par_iter().map(|mesh| mesh.primitives.par_iter().map(own_bounds).collect()).collect();
        let mesh_bounds: Vec<Bounds> = boxes.iter().map(|boxes| boxes.iter().copied().collect()).collect();
        let is_open = |mesh: &Mesh| mesh.primitives.iter().any(|primitive| plan.changes(primitive));
        let all: Bounds = document
            .meshes
            .iter()
            .zip(&mesh_bounds)
            .filter(|(mesh, _)| is_open(mesh))
            .map(|(_, bounds)| *bounds)
            .collect();
        let step = step_across(&all, options.position_bits.unwrap_or(DEFAULT_BITS));

        let users = analysis::mesh_users(document);
        let scene_sizes = placements::scene_sizes(document, &mesh_bounds);
        let demand = |(index, mesh): (usize, &Mesh)| {
            let detail = (mesh.primitives.par_iter().zip(&parts[index]).zip(&boxes[index]))
                .filter(|((primitive, _), _)| plan.changes(primitive))
                .map(|((primitive, parts), bounds)| detail::coarsest_step(&primitive.geometry, parts, bounds, step))
                .reduce(|| step, f64::min);
            let in_world = scene_sizes[index] * MAX_WORLD_STEP;
            let limits = [(detail, DETAIL_MARGIN), (in_world, WORLD_MARGIN)]
                .into_iter()
                .filter(|(limit, _)| *limit < step && *limit > 0.0);
            let wanted = limits.map(|(limit, margin)| limit / margin).fold(step, f64::min);
            let is_fixed = |primitive: &Primitive| primitive.geometry.positions().is_some() && !plan.changes(primitive);
            let step = if mesh.primitives.iter().any(is_fixed) {
                0.0
            } else {
                step * 2f64.powi(exponent_below(wanted / step))
            };
            let real = options.position_format == PositionFormat::Float
                || !frames::can_be_dequantized(document, mesh, &users[index], floats_in_skins);
            (Demand { step, real: real || step == 0.0 }, detail)
        };
        let (mut demands, details): (Vec<Demand>, Vec<f64>) =
            document.meshes.par_iter().enumerate().map(demand).unzip();
        if let Some(bits) = options.position_bits {
            for (id, _) in document.meshes.ids().zip(details).filter(|(_, detail)| *detail * DETAIL_MARGIN < step) {
                let advice = "leave out -vp to have precision chosen for each mesh";
                report.warnings.add(
                    "coarse-positions",
                    format_args!("{id} has parts that lose their shape at {bits} bits; {advice}"),
                );
            }
            demands.iter_mut().filter(|demand| demand.step > 0.0).for_each(|demand| demand.step = step);
        }
        for ((demand, bounds), bits) in demands.iter_mut().zip(&mesh_bounds).zip(&own_bits) {
            if let Some(bits) = bits.filter(|_| demand.step > 0.0 && bounds.extent() > 0.0) {
                demand.step = step_across(bounds, bits);
            }
        }
        let refined = plan.assign(document, &demands, &mesh_bounds, (all, step));
        if refined > 0 {
            let count = demands.len();
            let text = format_args!("gave {refined} of {count} meshes finer positions to keep their shape; {ADVICE}");
            report.notes.add("positions-refined", text);
        }

        if options.position_bits.is_some() {
            return plan;
        }
        let mut layers = layers::find(document, &parts, &mesh_bounds, &plan.roundings());
        layers.retain(|layer| own_bits[layer.mesh.index()].is_none());
        if !layers.is_empty() {
            plan.refine(&layers);
            let text = format_args!("gave finer positions to surfaces that lie close above others; {ADVICE}");
            report.notes.add("layers-refined", text);
        }
        plan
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

    fn meet_lattices(&mut self, document: &Document) {
        let mut members = vec![Vec::new(); self.grids.len()];
        for (mesh, grid) in document.meshes.iter().zip(&self.by_mesh) {
            grid.iter().for_each(|&grid| members[grid].extend(mesh.primitives.iter().map(|own| &own.geometry)));
        }
        self.grids.par_iter_mut().zip(members).for_each(|(grid, geometries)| {
            // Morph deltas are in the same steps.
            let morphs = geometries.iter().any(|geometry| !geometry.targets.is_empty());
            let (Grid::Integer { bounds, step, .. }, false) = (grid, morphs) else { return };
            let mut seen = HashSet::default();
            let streams = geometries.into_iter().filter_map(Geometry::positions);
            let lists = Vec::from_iter(streams.filter(|own| seen.insert(own.bytes().address())).map(Stream::vectors));
            let points = lists.iter().flat_map(|list| list.iter().copied());
            let most = bounds.extent() / *step / 2.0;
            if let Some(steps) = lattice::steps_across(bounds, points, most as u32) {
                *step = bounds.extent() / f64::from(steps);
            }
        });
    }

    /// Gives one grid to each family of meshes, which meets the demands of all of them. Returns how many meshes get a
    /// finer step than the scene's.
    fn assign(
        &mut self,
        document: &Document,
        demands: &[Demand],
        bounds: &[Bounds],
        (all, step): (Bounds, f64),
    ) -> usize {
        let (families, count) = families(document, demands).numbered();
        let mut merged = vec![(Demand { step: f64::INFINITY, real: false }, Bounds::EMPTY); count];
        for ((&family, own), bounds) in families.iter().zip(demands).zip(bounds) {
            let (demand, around) = &mut merged[family as usize];
            *demand = Demand { step: demand.step.min(own.step), real: demand.real || own.real };
            *around = around.union(*bounds);
        }
        let mut scene_grid = None;
        let mut grid_for = |(demand, around): &(Demand, Bounds)| {
            let fitting = [all, *around].into_iter().find(|bounds| bounds.extent() / demand.step < MAX_STEPS + 0.5);
            let grid = match fitting.filter(|_| !demand.real) {
                _ if demand.step == 0.0 || around.is_empty() => return None,
                Some(bounds) => Grid::Integer { bounds, step: demand.step, precision: demand.step },
                None => Grid::Real { exponent: exponent_below(demand.step) },
            };
            let mut add = || {
                self.grids.push(grid);
                self.grids.len() - 1
            };
            Some(if *demand == (Demand { step, real: false }) { *scene_grid.get_or_insert_with(add) } else { add() })
        };
        let grids: Vec<Option<usize>> = merged.iter().map(&mut grid_for).collect();
        self.by_mesh = families.iter().map(|&family| grids[family as usize]).collect();
        if !self.normalized {
            self.meet_lattices(document);
        }
        let steps = families.iter().map(|&family| merged[family as usize].0.step);
        steps.filter(|&own| own > 0.0 && own < step).count()
    }

    fn changes(&self, primitive: &Primitive) -> bool {
        let is_open = |positions: &Stream| self.requantize || !positions.is_quantized();
        !primitive.meta.pinned(Pin::VALUES) && primitive.geometry.positions().is_some_and(is_open)
    }

    pub(super) fn grid_of(&self, mesh: Id<Mesh>, primitive: &Primitive) -> Option<usize> {
        self.by_mesh[mesh.index()].filter(|_| self.changes(primitive))
    }

    /// The translation and the uniform scale that turn a mesh's stored positions back into real ones, with its step.
    pub(super) fn frame_of(&self, mesh: Id<Mesh>) -> Option<super::frames::Frame> {
        let grid = self.by_mesh[mesh.index()]?;
        match self.grids[grid] {
            Grid::Integer { bounds, step, precision } => {
                let precision = self.refinements.get(grid).map_or(precision, |own| own.finest(step).min(precision));
                Some(super::frames::Frame { origin: bounds.min, scale: self.scale(step), step: precision })
            }
            Grid::Real { .. } => None,
        }
    }

    fn scale(&self, step: f64) -> f64 {
        if self.normalized { step * MAX_STEPS } else { step }
    }

    pub(super) fn apply(&self, geometry: &mut Geometry, grid: Option<usize>) {
        let Some(index) = grid else { return };
        let grid = self.grids[index];
        let refinement = self.refinements.get(index).zip(geometry.positions());
        let extra_bits = refinement.and_then(|(refinement, positions)| refinement.extra_bits(positions));
        let streams = geometry.streams_mut().filter(|(attribute, _)| **attribute == Attribute::Position);
        for (index, (_, stream)) in streams.enumerate() {
            if let Some(extra_bits) = &extra_bits {
                let Rounding { origin, step, .. } = grid.rounding();
                let unit = if matches!(grid, Grid::Real { .. }) { 1.0 } else { self.scale(step) };
                // Morph deltas take the scale but not the origin.
                let origin = if index == 0 { origin } else { DVec3::ZERO };
                stream.set(refinement::round(stream, extra_bits, origin, step, unit));
                continue;
            }
            stream.set(match grid {
                Grid::Real { exponent } => on_lattice(stream, exponent),
                Grid::Integer { bounds, step, .. } if index == 0 => self.in_steps(stream, bounds.min, step),
                Grid::Integer { step, .. } => self.deltas_in_steps(stream, step),
            });
        }
    }

    fn in_steps(&self, source: &Stream, origin: DVec3, step: f64) -> Stream {
        let format =
            Format { component: Component::U16, accessor_type: AccessorType::Vec3, normalized: self.normalized };
        let per_unit = step.recip();
        convert(source, format, |position| {
            let steps = (Vec3::from_slice(position).as_dvec3() - origin) * per_unit + 0.5;
            [steps.x as u16, steps.y as u16, steps.z as u16, 0]
        })
    }

    /// Morph deltas take the scale but not the origin, and may reach far outside the grid.
    fn deltas_in_steps(&self, source: &Stream, step: f64) -> Stream {
        let steps = |delta: &[f32]| (Vec3::from_slice(delta).as_dvec3() / step).round().extend(0.0).to_array();
        let reach =
            (f64::from(source.values().iter().fold(0f32, |reach, value| reach.max(value.abs()))) / step).round();
        if self.normalized || reach > i16::MAX.into() {
            let scale = self.scale(step);
            let format = Format::float(AccessorType::Vec3);
            let scaled =
                convert(source, format, |delta| (Vec3::from_slice(delta).as_dvec3() / scale).as_vec3().to_array());
            on_lattice(&scaled, exponent_below(step / scale))
        } else if reach > i8::MAX.into() {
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

/// The step of a grid of so many bits, rounded to print short. Loaders hold it in a float anyway.
fn step_across(bounds: &Bounds, bits: u32) -> f64 {
    let step = if bounds.extent() > 0.0 { bounds.extent() / f64::from((1 << clamp_bits(bits)) - 1) } else { 1.0 };
    Some(step as f32).filter(|single| single.is_normal()).map_or(step, shortest_single)
}

/// The meshes that must have one grid: those that share a skin, and those that would crack where they touch.
fn families(document: &Document, demands: &[Demand]) -> UnionFind {
    let families = UnionFind::new(demands.len());
    if demands.iter().all(|demand| *demand == demands[0]) {
        families.join_all(0..demands.len());
        return families;
    }
    let mut first_with_skin = vec![None; document.skins.len()];
    for (mesh, skin) in document.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)) {
        families.join(*first_with_skin[skin.index()].get_or_insert(mesh.index()), mesh.index());
    }

    let (mut points, mut ends): (Vec<[f32; 3]>, Vec<usize>) = Default::default();
    for mesh in document.meshes.iter() {
        let streams = mesh.primitives.iter().filter_map(|primitive| primitive.geometry.positions());
        streams
            .filter(|stream| stream.format().is_float())
            .for_each(|stream| points.extend(stream.vectors::<3>().iter()));
        ends.push(points.len());
    }
    points.as_flattened_mut().iter_mut().for_each(|value| *value += 0.0);
    let places = weld::exact(&[VertexStream::new(&points)]);
    let mut first_at_place = vec![u32::MAX; places.vertex_count()];
    for (mesh, &end) in ends.iter().enumerate() {
        for &place in &places.table()[mesh.checked_sub(1).map_or(0, |before| ends[before])..end] {
            let first = &mut first_at_place[place as usize];
            *first = (*first).min(mesh as u32);
            families.join(*first as usize, mesh);
        }
    }
    families
}
