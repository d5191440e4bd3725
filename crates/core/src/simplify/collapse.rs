//! Collapsing edges, the cheapest first, on one thread.
//!
//! A collapse nearly always makes those around it dearer, so nothing is priced again until its old price comes up.

use super::choice::{Choice, Chooser, urgency};
use super::components::Components;
use super::fans::Fans;
use super::history::History;
use super::metric::Metric;
use super::queue::{Queue, Rank};
use super::surface::Surface;
use super::{Obstacle, Options, outlines};
use crate::mesh::NONE;

/// A collapse that has become dearer by up to this, twice as dear, is taken without a second turn in the queue.
const SLACK: Rank = 8;
/// A point that has just taken in another is rarely cheap again, and is not asked before prices are four times as high.
const REST: Rank = 16;
/// What a mesh of so many points needs stays in a processor's cache.
const LARGEST_CACHED: u32 = 1 << 12;

/// When to stop.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub(super) triangles: usize,
    /// The greatest squared error.
    pub(super) limit: f32,
    /// The first rank that is not taken.
    pub(super) rank: Rank,
}

/// A collapse, or the removal of a component.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    /// Squared.
    pub(super) error: f32,
    pub(super) triangles: u32,
    pub(super) rank: Rank,
}

/// Tells `take` of each step, and adds it to the `history`. Returns what is in the way, if no step is left.
pub(super) fn run(
    surface: &mut Surface,
    metric: &mut Metric,
    options: &Options,
    goal: Goal,
    history: Option<&mut History>,
    mut take: impl FnMut(Taken),
) -> Option<Obstacle> {
    let mut fans = Fans::new(surface);
    outlines::trace(surface, &mut fans, metric, options);
    let points = surface.positions.len() as u32;
    let components = options.prune.then(|| Components::of(surface));
    let mut work = Work {
        chooser: Chooser::new(surface, options, goal.limit),
        queue: Queue::new(points as usize + components.as_ref().map_or(0, |components| components.all.len())),
        hindrances: vec![None; points as usize],
        surface,
        fans,
        metric,
        history,
    };
    (0..points).for_each(|point| _ = work.visit(point, None));
    components.iter().for_each(|components| work.enqueue(components, goal.limit));

    let obstacle = loop {
        let before = work.fans.triangle_count;
        if before <= goal.triangles {
            break None;
        }
        let Some((item, rank)) = work.queue.pop().filter(|&(_, rank)| rank < goal.rank) else {
            break Some(work.main_obstacle());
        };
        if points > LARGEST_CACHED {
            work.look_ahead();
        }
        let error = match item.checked_sub(points).zip(components.as_ref()) {
            Some((component, components)) => work.prune(components, component),
            None => work.visit(item, Some(rank)),
        };
        if let Some(error) = error {
            take(Taken { error, triangles: (before - work.fans.triangle_count) as u32, rank });
        }
    };
    surface.triangles = work.fans.triangles();
    obstacle
}

struct Work<'a> {
    surface: &'a Surface,
    fans: Fans,
    metric: &'a mut Metric,
    history: Option<&'a mut History>,
    chooser: Chooser<'a>,
    /// Of points, and after them of components.
    queue: Queue,
    /// What keeps each point from its cheapest collapse. It gets another try when a neighbour goes.
    hindrances: Vec<Option<Obstacle>>,
}

impl Work<'_> {
    /// The queue jumps all over the mesh. Each load here needs the one that a point further back got.
    #[inline]
    fn look_ahead(&self) {
        let point = |after: usize| self.queue.upcoming(after).filter(|&item| (item as usize) < self.hindrances.len());
        if let Some(point) = point(5) {
            self.fans.prefetch_list(point);
            self.metric.prefetch_point(point);
        }
        if let Some(point) = point(3) {
            self.fans.prefetch_faces(point);
        }
        if let Some(wedge) = point(1).and_then(|point| self.fans.some_wedge(point)) {
            self.metric.prefetch_wedge(wedge);
        }
    }

    /// Collapses a point and returns the error, if that is `due`.
    #[inline]
    fn visit(&mut self, point: u32, due: Option<Rank>) -> Option<f32> {
        if self.fans.degree(point) == 0 {
            return None;
        }
        self.hindrances[point as usize] =
            match self.chooser.choose(point, &mut self.fans, self.metric, due.map(|due| due + SLACK)) {
                Choice::Now { target, error } => {
                    self.collapse(point, target, error, due?);
                    return Some(error);
                }
                Choice::Later { rank, is_hindered } => {
                    self.queue.set(point, rank);
                    is_hindered.then_some(Obstacle::Shape)
                }
                Choice::Never(obstacle) => Some(obstacle),
            };
        None
    }

    #[inline]
    fn collapse(&mut self, point: u32, target: u32, error: f32, rank: Rank) {
        let fan = &self.chooser.fan;
        let successors = &self.chooser.seams.successors;
        if let Some(history) = &mut self.history {
            history.record(self.surface, successors, error);
        }
        self.metric.merge(self.surface, point, target, successors);
        let successor = |wedge: u32| successors.iter().find(|pair| pair[0] == wedge).map_or(wedge, |pair| pair[1]);
        self.fans.collapse(point, fan, target, successor);
        self.queue.raise(target, rank + REST);
        for spoke in fan {
            let may_yield = |obstacle: &mut Obstacle| match obstacle {
                Obstacle::Locks => false,
                Obstacle::Seams => spoke.reaches(target),
                Obstacle::Shape | Obstacle::Limit => true,
            };
            for neighbour in [spoke.next.point, spoke.previous.point] {
                if self.hindrances[neighbour as usize].take_if(may_yield).is_some() {
                    self.queue.set(neighbour, rank);
                }
            }
        }
    }

    fn enqueue(&mut self, components: &Components, limit: f32) {
        for (number, component) in (0..).zip(&components.all) {
            let triangles = &components.triangles[number];
            if !component.is_locked && component.error <= limit && !triangles.is_empty() {
                let corners =
                    triangles.iter().flat_map(|&face| self.surface.points_of(self.surface.triangles[face as usize]));
                let area: f32 = corners.map(|point| self.metric.patches[point as usize].area()).sum();
                let rank = urgency(component.error, area / (3 * triangles.len()) as f32);
                self.queue.set(self.hindrances.len() as u32 + number, rank);
            }
        }
    }

    fn prune(&mut self, components: &Components, number: u32) -> Option<f32> {
        let left: Vec<u32> = components.triangles[number].iter().copied().filter(|&face| self.fans.has(face)).collect();
        (1..self.fans.triangle_count).contains(&left.len()).then(|| {
            let error = components.all[number as usize].error;
            self.record_pruning(&left, error);
            left.into_iter().for_each(|face| self.fans.remove(face));
            error
        })
    }

    fn record_pruning(&mut self, faces: &[u32], error: f32) {
        let Some(history) = &mut self.history else { return };
        let mut points = Vec::from_iter(faces.iter().flat_map(|&face| self.fans.points(face)));
        points.sort_unstable();
        points.dedup();
        for point in points {
            let fan = &mut self.chooser.fan;
            self.fans.gather(point, fan);
            history.record(self.surface, &[[fan[0].wedge, NONE]], error);
        }
    }

    fn main_obstacle(&self) -> Obstacle {
        let held_by = |obstacle: &Obstacle| {
            let held = (0..).zip(&self.hindrances).filter(|(_, hindrance)| **hindrance == Some(*obstacle));
            held.map(|(point, _)| self.fans.degree(point)).sum::<usize>()
        };
        let all = [Obstacle::Locks, Obstacle::Seams, Obstacle::Limit, Obstacle::Shape];
        all.into_iter().max_by_key(held_by).unwrap_or(Obstacle::Shape)
    }
}
