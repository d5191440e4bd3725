//! Choosing the neighbour that a point should collapse onto.
//!
//! A candidate is priced in three steps, each dearer to take and none lowering the price: by distance, with
//! attributes, and by a look at the triangles that it would leave. Only the cheapest so far takes its next step.

use glam::Vec3A;

use super::fans::{End, Fans, Spoke, Spokes};
use super::metric::Metric;
use super::queue::{Rank, rank};
use super::seams::Seams;
use super::surface::Surface;
use super::{Obstacle, Options, VertexFlags, aftermath};

/// Among collapses that cost nothing, the shortest goes first.
const TIE_BREAK: f32 = 1e-9;

pub(super) enum Choice {
    /// [`Chooser::fan`] and [`Seams::successors`] are those of this collapse. The error is squared.
    Now {
        target: u32,
        error: f32,
    },
    /// `is_hindered` says that a change nearby may well lower the rank.
    Later {
        rank: Rank,
        is_hindered: bool,
    },
    Never(Obstacle),
}

#[derive(Clone, Copy, PartialEq)]
enum Priced {
    Distance,
    Attributes,
    Fully,
}

#[derive(Clone, Copy)]
struct Candidate {
    target: End,
    /// Squared, as is `error`, which adds the attributes.
    distance: f32,
    error: f32,
    tie_break: f32,
    priced: Priced,
}

impl Candidate {
    #[inline]
    fn new(target: End, offset: Vec3A, distance: f32, priced: Priced) -> Self {
        let distance = positive(distance);
        Self { target, distance, error: distance, tie_break: offset.length_squared() * TIE_BREAK, priced }
    }

    #[inline]
    fn price(&self) -> f32 {
        self.error + self.tie_break
    }
}

/// Rounding may leave a sum of squares below zero.
#[inline]
fn positive(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}

pub(super) struct Chooser<'a> {
    surface: &'a Surface,
    clamps: bool,
    /// Squared.
    limit: f32,
    pub(super) seams: Seams<'a>,
    pub(super) fan: Vec<Spoke>,
    candidates: Vec<Candidate>,
}

/// What orders the steps. The squared error alone would keep the greatest distance low, and times the area it would
/// keep the mean low. This lies between.
#[inline]
pub(super) fn urgency(error: f32, area: f32) -> Rank {
    rank(error * area.sqrt().sqrt())
}

impl<'a> Chooser<'a> {
    pub(super) fn new(surface: &'a Surface, options: &Options, limit: f32) -> Self {
        let seams = Seams::new(surface, options.permissive);
        let clamps = options.clamp_attribute_error;
        Self { surface, clamps, limit, seams, fan: Vec::new(), candidates: Vec::new() }
    }

    /// A collapse is for now if its rank is at most `due`.
    #[inline]
    pub(super) fn choose(&mut self, point: u32, fans: &mut Fans, metric: &Metric, due: Option<Rank>) -> Choice {
        let surface = self.surface;
        let patch = &metric.patches[point as usize];
        let is_plain = fans.is_plain(point);
        if surface.flags[point as usize].has(VertexFlags::LOCK | VertexFlags::SHARED) {
            return Choice::Never(Obstacle::Locks);
        } else if surface.flags[point as usize].has(VertexFlags::HELD) {
            return Choice::Never(Obstacle::Limit);
        } else if fans.degree(point) > Spokes::MOST {
            // It waits until it has fewer triangles, which bounds the time for one choice.
            return Choice::Never(Obstacle::Shape);
        }
        fans.gather(point, &mut self.fan);
        let most_shading = if self.clamps { patch.area() } else { f32::INFINITY };
        self.candidates.clear();
        match is_plain {
            true => self.list_all(point, metric, most_shading),
            false => self.list_allowed(point, metric),
        }

        let mut obstacle = Obstacle::Seams;
        let mut is_hindered = false;
        while let Some(at) = self.cheapest() {
            let candidate = &mut self.candidates[at];
            let Candidate { target, distance, error, priced, .. } = *candidate;
            let rank = urgency(candidate.price(), patch.area());
            let offset = || surface.position(target.point) - surface.position(point);
            if error > self.limit {
                return Choice::Never(Obstacle::Limit);
            } else if priced == Priced::Distance {
                if self.seams.find_successors(&self.fan, target.point, offset(), metric) {
                    candidate.error += positive(self.seams.error(point, offset(), metric)).min(most_shading);
                    candidate.priced = Priced::Attributes;
                } else {
                    self.candidates.swap_remove(at);
                }
            } else if due < Some(rank) {
                return Choice::Later { rank, is_hindered };
            } else if priced == Priced::Fully {
                match is_plain {
                    true => self.seams.set_successor(self.fan[0].wedge, target.wedge),
                    false => _ = self.seams.find_successors(&self.fan, target.point, offset(), metric),
                }
                return Choice::Now { target: target.point, error };
            } else if let Some(gap) = aftermath::gap(surface, fans, patch, point, &self.fan, target.point) {
                candidate.error = error + positive(gap - distance);
                candidate.priced = Priced::Fully;
            } else {
                obstacle = Obstacle::Shape;
                is_hindered = true;
                self.candidates.swap_remove(at);
            }
        }
        Choice::Never(obstacle)
    }

    #[inline]
    fn cheapest(&self) -> Option<usize> {
        let keyed = |(at, candidate): (usize, &Candidate)| u64::from(candidate.price().to_bits()) << 32 | at as u64;
        self.candidates.iter().enumerate().map(keyed).min().map(|key| key as u32 as usize)
    }

    /// Most points are plain. Each neighbour then has one wedge to offer, so attributes are priced at once.
    #[inline]
    fn list_all(&mut self, point: u32, metric: &Metric, most_shading: f32) {
        let surface = self.surface;
        let origin = self.surface.position(point);
        let quadric = metric.distance(point);
        let by_distance = |spoke: &Spoke| {
            let offset = surface.position(spoke.next.point) - origin;
            (offset, Candidate::new(spoke.next, offset, quadric.at(offset), Priced::Attributes))
        };
        if surface.blocks == 0 {
            return self.candidates.extend(self.fan.iter().map(|spoke| by_distance(spoke).1));
        }
        let shading = *metric.shading(point);
        let wedge = metric.wedge(surface, self.fan[0].wedge);
        self.candidates.extend(self.fan.iter().map(by_distance).map(|(offset, candidate)| {
            let error = positive(shading.at(offset) + wedge.error(offset, surface.values(candidate.target.wedge)));
            Candidate { error: candidate.error + if error < most_shading { error } else { most_shading }, ..candidate }
        }));
    }

    fn list_allowed(&mut self, point: u32, metric: &Metric) {
        let surface = self.surface;
        let origin = self.surface.position(point);
        let quadric = metric.distance(point);

        self.seams.for_each_way(&self.fan, |target| {
            let offset = surface.position(target.point) - origin;
            self.candidates.push(Candidate::new(target, offset, quadric.at(offset), Priced::Distance));
        });
    }
}
