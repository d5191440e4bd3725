//! Collapses edges on one thread, cheapest first.
//!
//! A collapse nearly always raises the cost of those around it, so costs are updated lazily, when their old value
//! reaches the front of the queue.

use super::choice::{Choice, Chooser, priority};
use super::components::Components;
use super::fans::Fans;
use super::history::History;
use super::metric::Metric;
use super::queue::{Priority, Queue};
use super::surface::Surface;
use super::{Obstacle, Options, feature_edges};
use crate::mesh::NONE;

/// A collapse whose priority has risen by up to this, which is twice the cost, is made without being queued again.
const SLACK: Priority = 8;
/// The target of a collapse is rarely cheap again, so it is not evaluated until costs are four times as high.
const TARGET_DELAY: Priority = 16;
/// The data of a mesh with up to this many points fits the CPU cache.
const MAX_CACHED_POINTS: u32 = 1 << 12;

/// The conditions under which simplification stops.
#[derive(Clone, Copy)]
pub(super) struct StopCondition {
    pub(super) triangles: usize,
    /// This is the largest squared error.
    pub(super) limit: f32,
    /// This is the first priority that is not collapsed.
    pub(super) priority: Priority,
}

/// A completed collapse, or the removal of a component.
#[derive(Clone, Copy)]
pub(super) struct CollapseStep {
    /// This error is squared.
    pub(super) error: f32,
    /// This is the factor by which the importance scaled the squared error.
    pub(super) importance: f32,
    pub(super) triangles: u32,
    pub(super) priority: Priority,
}

/// Simplifies a surface, calling `on_step` for each step and adding it to the `history`. Returns the main obstacle if
/// no step is left before the target.
pub(super) fn run(
    surface: &mut Surface,
    metric: &mut Metric,
    options: &Options,
    stop: StopCondition,
    history: Option<&mut History>,
    mut on_step: impl FnMut(CollapseStep),
) -> Option<Obstacle> {
    let mut fans = Fans::new(surface);
    feature_edges::add_constraints(surface, &mut fans, metric, options);
    let points = surface.positions.len() as u32;
    let components = options.prune.then(|| Components::of(surface, metric));
    let mut collapser = Collapser {
        chooser: Chooser::new(surface, options, stop.limit),
        queue: Queue::new(points as usize + components.as_ref().map_or(0, |components| components.list.len())),
        obstacles: vec![None; points as usize],
        surface,
        fans,
        metric,
        history,
    };
    (0..points).for_each(|point| _ = collapser.visit(point, None));
    components.iter().for_each(|components| collapser.enqueue(components, stop.limit));

    let obstacle = loop {
        let before = collapser.fans.triangle_count;
        if before <= stop.triangles {
            break None;
        }
        let Some((item, priority)) = collapser.queue.pop().filter(|&(_, priority)| priority < stop.priority) else {
            break Some(collapser.main_obstacle());
        };
        if points > MAX_CACHED_POINTS {
            collapser.prefetch_upcoming();
        }
        let (importance, error) = match item.checked_sub(points).zip(components.as_ref()) {
            Some((component, components)) => {
                (components.list[component as usize].importance, collapser.prune(components, component))
            }
            None => (collapser.metric.error_factor(item), collapser.visit(item, Some(priority))),
        };
        if let Some(error) = error {
            on_step(CollapseStep {
                error,
                importance,
                triangles: (before - collapser.fans.triangle_count) as u32,
                priority,
            });
        }
    };
    surface.triangles = collapser.fans.triangles();
    obstacle
}

struct Collapser<'a> {
    surface: &'a Surface,
    fans: Fans,
    metric: &'a mut Metric,
    history: Option<&'a mut History>,
    chooser: Chooser<'a>,
    /// The queue holds points, and components with the indices after those.
    queue: Queue,
    /// This holds what blocks each point's cheapest collapse. The point is retried when a neighbour collapses.
    obstacles: Vec<Option<Obstacle>>,
}

impl Collapser<'_> {
    /// Prefetches data for upcoming points, because the queue jumps all over the mesh. Each stage depends on what the
    /// previous one loaded for the same point.
    #[inline]
    fn prefetch_upcoming(&self) {
        let point = |after: usize| self.queue.upcoming(after).filter(|&item| (item as usize) < self.obstacles.len());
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

    /// Collapses a point and returns the error if its priority is `due`, and queues it again otherwise.
    #[inline]
    fn visit(&mut self, point: u32, due: Option<Priority>) -> Option<f32> {
        if self.fans.valence(point) == 0 {
            return None;
        }
        self.obstacles[point as usize] =
            match self.chooser.choose(point, &mut self.fans, self.metric, due.map(|due| due + SLACK)) {
                Choice::Now { target, error } => {
                    self.collapse(point, target, error, due?);
                    return Some(error);
                }
                Choice::Later { priority, is_blocked } => {
                    self.queue.set(point, priority);
                    is_blocked.then_some(Obstacle::Shape)
                }
                Choice::Never(obstacle) => Some(obstacle),
            };
        None
    }

    #[inline]
    fn collapse(&mut self, point: u32, target: u32, error: f32, priority: Priority) {
        let fan = &self.chooser.fan;
        let successors = &self.chooser.seams.successors;
        if let Some(history) = &mut self.history {
            history.record(self.surface, successors, error);
        }
        self.metric.merge(self.surface, point, target, successors);
        let successor = |wedge: u32| successors.iter().find(|pair| pair[0] == wedge).map_or(wedge, |pair| pair[1]);
        self.fans.collapse(point, fan, target, successor);
        self.queue.raise(target, priority + TARGET_DELAY);
        for corner in fan {
            let may_unblock = |obstacle: &mut Obstacle| match obstacle {
                Obstacle::Locks => false,
                Obstacle::Seams => corner.touches(target),
                Obstacle::Shape | Obstacle::Limit => true,
            };
            for neighbour in [corner.next.point, corner.previous.point] {
                if self.obstacles[neighbour as usize].take_if(may_unblock).is_some() {
                    self.queue.set(neighbour, priority);
                }
            }
        }
    }

    fn enqueue(&mut self, components: &Components, limit: f32) {
        for (number, component) in (0..).zip(&components.list) {
            let triangles = &components.triangles[number];
            if !component.is_locked && component.error <= limit && !triangles.is_empty() {
                let corners =
                    triangles.iter().flat_map(|&face| self.surface.points_of(self.surface.triangles[face as usize]));
                let area: f32 = corners.map(|point| self.metric.regions[point as usize].area()).sum();
                let priority = priority(component.error * component.importance, area / (3 * triangles.len()) as f32);
                self.queue.set(self.obstacles.len() as u32 + number, priority);
            }
        }
    }

    fn prune(&mut self, components: &Components, number: u32) -> Option<f32> {
        let remaining: Vec<u32> =
            components.triangles[number].iter().copied().filter(|&face| self.fans.has(face)).collect();
        (1..self.fans.triangle_count).contains(&remaining.len()).then(|| {
            let error = components.list[number as usize].error;
            self.record_pruning(&remaining, error);
            remaining.into_iter().for_each(|face| self.fans.remove(face));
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
        let blocked_triangles = |obstacle: &Obstacle| {
            let blocked = (0..).zip(&self.obstacles).filter(|(_, blocker)| **blocker == Some(*obstacle));
            blocked.map(|(point, _)| self.fans.valence(point)).sum::<usize>()
        };
        let kinds = [Obstacle::Locks, Obstacle::Seams, Obstacle::Limit, Obstacle::Shape];
        kinds.into_iter().max_by_key(blocked_triangles).unwrap_or(Obstacle::Shape)
    }
}
