//! Chooses the neighbour that a point collapses onto.
//!
//! A candidate's cost is computed in three stages: the quadric distance, the attribute error, and the distance to the
//! triangles that would remain. Each stage takes longer and never lowers the cost, so only the cheapest candidate so
//! far advances to its next stage.

use glam::Vec3A;

use super::fans::{Endpoint, FanCorner, FanSubset, Fans};
use super::metric::Metric;
use super::queue::{Priority, quantize_cost};
use super::seams::Seams;
use super::surface::Surface;
use super::{Obstacle, Options, VertexFlags, collapse_distance};

/// Among collapses with no error, the shortest edge goes first.
const TIE_BREAK: f32 = 1e-9;

pub(super) enum Choice {
    /// The point collapses now. [`Chooser::fan`] and [`Seams::successors`] describe this collapse, and the error is
    /// squared.
    Now {
        target: u32,
        error: f32,
    },
    /// The point collapses later. `is_blocked` means that a change nearby may well make its priority come sooner.
    Later {
        priority: Priority,
        is_blocked: bool,
    },
    Never(Obstacle),
}

#[derive(Clone, Copy, PartialEq)]
enum CostStage {
    Distance,
    Attributes,
    Complete,
}

#[derive(Clone, Copy)]
struct Candidate {
    target: Endpoint,
    /// This distance is squared, as is `error`, which includes the attributes.
    distance: f32,
    error: f32,
    tie_break: f32,
    stage: CostStage,
}

impl Candidate {
    #[inline]
    fn new(target: Endpoint, offset: Vec3A, distance: f32, stage: CostStage) -> Self {
        let distance = positive(distance);
        Self { target, distance, error: distance, tie_break: offset.length_squared() * TIE_BREAK, stage }
    }

    #[inline]
    fn cost(&self) -> f32 {
        self.error + self.tie_break
    }
}

/// Clamps a sum of squares that rounding may have left below zero.
#[inline]
fn positive(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}

pub(super) struct Chooser<'a> {
    surface: &'a Surface,
    clamps: bool,
    /// This limit is a squared error.
    limit: f32,
    pub(super) seams: Seams<'a>,
    pub(super) fan: Vec<FanCorner>,
    candidates: Vec<Candidate>,
}

/// Returns the priority of a collapse, where lower values go first. The squared error alone would minimize the largest
/// distance, and its product with the area would minimize the mean. This lies between the two.
#[inline]
pub(super) fn priority(error: f32, area: f32) -> Priority {
    quantize_cost(error * area.sqrt().sqrt())
}

impl<'a> Chooser<'a> {
    pub(super) fn new(surface: &'a Surface, options: &Options, limit: f32) -> Self {
        let seams = Seams::new(surface, options.permissive);
        let clamps = options.clamp_attribute_error;
        Self { surface, clamps, limit, seams, fan: Vec::new(), candidates: Vec::new() }
    }

    /// Chooses a collapse for a point. It happens now if its priority is at most `due`.
    #[inline]
    pub(super) fn choose(&mut self, point: u32, fans: &mut Fans, metric: &Metric, due: Option<Priority>) -> Choice {
        let surface = self.surface;
        let region = &metric.regions[point as usize];
        let is_interior = fans.is_interior(point);
        if surface.flags[point as usize].has(VertexFlags::LOCK | VertexFlags::SHARED) {
            return Choice::Never(Obstacle::Locks);
        } else if surface.flags[point as usize].has(VertexFlags::UNDONE) {
            return Choice::Never(Obstacle::Limit);
        } else if fans.valence(point) > FanSubset::MAX_LEN {
            // The point waits until it has fewer triangles, which bounds the time for one choice.
            return Choice::Never(Obstacle::Shape);
        }
        fans.gather(point, &mut self.fan);
        let max_attribute_error = if self.clamps { region.area() } else { f32::INFINITY };
        self.candidates.clear();
        match is_interior {
            true => self.list_all(point, metric, max_attribute_error),
            false => self.list_allowed(point, metric),
        }

        let mut obstacle = Obstacle::Seams;
        let mut is_blocked = false;
        let importance = metric.error_factor(point);
        while let Some(i) = self.cheapest() {
            let candidate = &mut self.candidates[i];
            let Candidate { target, distance, error, stage, .. } = *candidate;
            let priority = priority(candidate.cost() * importance, region.area());
            let offset = || surface.position(target.point) - surface.position(point);
            if error > self.limit {
                return Choice::Never(Obstacle::Limit);
            } else if stage == CostStage::Distance {
                if self.seams.find_successors(&self.fan, target.point, offset(), metric) {
                    candidate.error += positive(self.seams.error(point, offset(), metric)).min(max_attribute_error);
                    candidate.stage = CostStage::Attributes;
                } else {
                    self.candidates.swap_remove(i);
                }
            } else if due < Some(priority) {
                return Choice::Later { priority, is_blocked };
            } else if stage == CostStage::Complete {
                match is_interior {
                    true => self.seams.set_successor(self.fan[0].wedge, target.wedge),
                    false => _ = self.seams.find_successors(&self.fan, target.point, offset(), metric),
                }
                return Choice::Now { target: target.point, error };
            } else if let Some(squared_distance) =
                collapse_distance::squared_distance(surface, fans, region, point, &self.fan, target.point)
            {
                candidate.error = error + positive(squared_distance - distance);
                candidate.stage = CostStage::Complete;
            } else {
                obstacle = Obstacle::Shape;
                is_blocked = true;
                self.candidates.swap_remove(i);
            }
        }
        Choice::Never(obstacle)
    }

    #[inline]
    fn cheapest(&self) -> Option<usize> {
        let keyed = |(i, candidate): (usize, &Candidate)| u64::from(candidate.cost().to_bits()) << 32 | i as u64;
        self.candidates.iter().enumerate().map(keyed).min().map(|key| key as u32 as usize)
    }

    /// Lists the candidates of an interior point, which is the common case. Each neighbour has one wedge, so the
    /// attribute error is added at once.
    #[inline]
    fn list_all(&mut self, point: u32, metric: &Metric, max_attribute_error: f32) {
        let surface = self.surface;
        let origin = self.surface.position(point);
        let quadric = metric.distance(point);
        let by_distance = |corner: &FanCorner| {
            let offset = surface.position(corner.next.point) - origin;
            (offset, Candidate::new(corner.next, offset, quadric.at(offset), CostStage::Attributes))
        };
        if surface.blocks == 0 {
            return self.candidates.extend(self.fan.iter().map(|corner| by_distance(corner).1));
        }
        let attribute_quadric = *metric.attribute_quadric(point);
        let wedge = metric.wedge(surface, self.fan[0].wedge);
        self.candidates.extend(self.fan.iter().map(by_distance).map(|(offset, candidate)| {
            let error =
                positive(attribute_quadric.at(offset) + wedge.error(offset, surface.values(candidate.target.wedge)));
            Candidate {
                error: candidate.error + if error < max_attribute_error { error } else { max_attribute_error },
                ..candidate
            }
        }));
    }

    fn list_allowed(&mut self, point: u32, metric: &Metric) {
        let surface = self.surface;
        let origin = self.surface.position(point);
        let quadric = metric.distance(point);

        self.seams.for_each_target(&self.fan, |target| {
            let offset = surface.position(target.point) - origin;
            self.candidates.push(Candidate::new(target, offset, quadric.at(offset), CostStage::Distance));
        });
    }
}
