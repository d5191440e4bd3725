//! The state of one mesh while it is being simplified.

use super::bound::Bound;
use super::collapse::{self, CollapseStep, StopCondition};
use super::history::History;
use super::metric::Metric;
use super::queue::Priority;
use super::stages::{self, Stage};
use super::surface::{SIDE, Surface};
use super::{Limit, Moved, Obstacle, Options, Simplified, Step, VertexFlags, Vertices, update};

/// After collapses were undone, simplification is retried at most this many times.
const MAX_RETRIES: usize = 8;
/// If the target cannot be met anyway, it is retried only if undoing added this ratio of triangles.
const MIN_RETRY_RATIO: f32 = 0.02;

/// The implementation of [`Simplifier`](super::Simplifier), for any index type.
pub(super) struct SimplifierState<'a> {
    source: Vertices<'a>,
    options: Options,
    surface: Surface,
    /// This is `None` before the first step, and after steps were undone.
    metric: Option<Metric>,
    /// This is `None` before the first step, and after a step was made without a limit.
    bound: Option<Bound>,
    scale: f32,
    /// This error is squared, and on the scale of the surface.
    error: f32,
}

impl<'a> SimplifierState<'a> {
    pub(super) fn new(indices: &[u32], vertices: &Vertices<'a>, options: &Options) -> Self {
        let (surface, cube) = Surface::new(indices, vertices, options.sparse);
        let scale = cube.side.min(f32::MAX);
        Self { source: *vertices, options: *options, surface, metric: None, bound: None, scale, error: 0.0 }
    }

    pub(super) fn reduce(&mut self, target: usize) -> Simplified {
        let obstacle = self.advance_within_limit(target);
        Simplified {
            indices: self.surface.indices(&self.surface.triangles),
            error: self.error.sqrt() / SIDE,
            scale: self.scale,
            obstacle,
            moved: if self.options.update { self.moved() } else { Moved::default() },
        }
    }

    pub(super) fn steps(mut self) -> Vec<Step> {
        let mut steps = Vec::new();
        let unit = self.scale / SIDE;
        self.options.estimate_only = true;
        self.advance(0, |step| {
            steps.push(Step { error: (step.error * step.importance).sqrt() * unit, triangles: step.triangles })
        });
        steps.sort_by(|a, b| a.error.total_cmp(&b.error));
        steps
    }

    pub(super) fn allow(&mut self, limit: Option<Limit>, permissive: bool) {
        self.options.limit = limit;
        self.options.permissive = permissive;
    }

    pub(super) fn triangle_count(&self) -> usize {
        self.surface.triangles.len()
    }

    fn moved(&mut self) -> Moved {
        self.resume();
        let Some(metric) = &self.metric else { return Moved::default() };
        update::moved(&self.surface, metric, self.bound.as_mut(), &self.source, self.scale)
    }

    /// Returns the limit on the scale of the surface.
    fn tolerance(&self) -> f32 {
        Limit::relative(self.options.limit, self.scale) * SIDE
    }

    fn advance_within_limit(&mut self, target: usize) -> Option<Obstacle> {
        let mut retries = 0;
        loop {
            let (obstacle, history) = self.advance(target, |_| {});
            let Some(bound) = self.bound.as_mut().filter(|_| !history.collapses.is_empty()) else { return obstacle };
            if !bound.enforce(history) {
                return obstacle;
            }
            let before = self.surface.triangles.len();
            self.metric = None;
            self.surface = bound.surface();
            self.error = bound.error();
            let undone = self.surface.triangles.len() - before;
            let is_worth_retrying = obstacle.is_none() || undone as f32 > MIN_RETRY_RATIO * before as f32;
            if retries == MAX_RETRIES || !is_worth_retrying {
                return (self.triangle_count() > target).then_some(obstacle.unwrap_or(Obstacle::Limit));
            }
            retries += 1;
        }
    }

    /// Rebuilds the metric after steps were undone.
    fn resume(&mut self) {
        if let (None, Some(bound)) = (&self.metric, &self.bound) {
            self.metric = Some(bound.resume(&mut self.surface, &self.source, &self.options));
        }
    }

    fn prepare(&mut self) {
        let is_measured = self.options.limit.is_some() && !self.options.estimate_only;
        self.resume();
        if self.metric.is_none() {
            if !self.options.keep_order && self.surface.triangles.len() > stages::MAX_UNSPLIT {
                stages::sort(&mut self.surface);
            }
            self.bound = is_measured.then(|| Bound::new(&self.surface));
        }
        self.bound.take_if(|_| !is_measured);
        let tolerance = self.tolerance();
        if self.bound.as_mut().is_none_or(|bound| bound.raise_tolerance(tolerance)) {
            self.surface.flags.iter_mut().for_each(|flags| *flags = flags.without(VertexFlags::UNDONE));
        }
    }

    /// Makes the steps whose estimates are within the limit. The history is empty unless there is a bound.
    fn advance(&mut self, target: usize, mut on_step: impl FnMut(CollapseStep)) -> (Option<Obstacle>, History) {
        let mut history = History::default();
        if self.triangle_count() <= target {
            return (None, history);
        }
        self.prepare();
        let stop = StopCondition { triangles: target, limit: self.tolerance().powi(2), priority: Priority::MAX };
        let records = self.bound.is_some();
        let mut record_step = |step: CollapseStep| {
            self.error = self.error.max(step.error);
            on_step(step);
        };
        while let Some(partitions) =
            (Stage { surface: &self.surface, metric: self.metric.as_ref(), options: &self.options, records }).run(stop)
        {
            let before = self.surface.triangles.len();
            self.metric =
                Some(stages::join(&mut self.surface, self.metric.take(), partitions, &mut history, &mut record_step));
            if 1.0 - (self.surface.triangles.len() as f64 / before as f64) < stages::MIN_RATIO {
                break;
            }
        }
        let metric = self.metric.get_or_insert_with(|| Metric::new(&self.surface, &self.options));
        let record = records.then_some(&mut history);
        let obstacle = collapse::run(&mut self.surface, metric, &self.options, stop, record, record_step);
        (obstacle, history)
    }
}
