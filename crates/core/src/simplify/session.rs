//! One mesh on its way to fewer triangles.

use super::collapse::{self, Goal, Taken};
use super::metric::Metric;
use super::queue::Rank;
use super::stages::{self, Stage};
use super::surface::{SIDE, Surface};
use super::{Limit, Obstacle, Options, Simplified, Step, Vertices, update};

/// A [`Simplifier`](super::Simplifier) of any type of indices.
pub(super) struct Session<'a> {
    source: Vertices<'a>,
    options: Options,
    surface: Surface,
    /// None until the first step.
    metric: Option<Metric>,
    scale: f32,
    /// Squared, on the scale of the surface.
    error: f32,
}

impl<'a> Session<'a> {
    pub(super) fn new(indices: &[u32], vertices: &Vertices<'a>, options: &Options) -> Self {
        let (surface, cube) = Surface::new(indices, vertices, options.sparse);
        Self { source: *vertices, options: *options, surface, metric: None, scale: cube.side.min(f32::MAX), error: 0.0 }
    }

    pub(super) fn reduce(&mut self, target: usize) -> Simplified {
        let obstacle = self.advance(target, |_| {});
        let metric = self.metric.as_ref().filter(|_| self.options.update);
        Simplified {
            indices: self.surface.indices(&self.surface.triangles),
            error: self.error.sqrt() / SIDE,
            scale: self.scale,
            obstacle,
            moved: metric
                .map(|metric| update::moved(&self.surface, metric, &self.source, self.scale))
                .unwrap_or_default(),
        }
    }

    pub(super) fn steps(mut self) -> Vec<Step> {
        let (mut steps, unit) = (Vec::new(), self.scale / SIDE);
        self.advance(0, |step| steps.push(Step { error: step.error.sqrt() * unit, triangles: step.triangles }));
        steps.sort_by(|a, b| a.error.total_cmp(&b.error));
        steps
    }

    pub(super) fn allow(&mut self, limit: Option<Limit>, permissive: bool) {
        (self.options.limit, self.options.permissive) = (limit, permissive);
    }

    pub(super) fn triangle_count(&self) -> usize {
        self.surface.triangles.len()
    }

    fn advance(&mut self, target: usize, mut listen: impl FnMut(Taken)) -> Option<Obstacle> {
        if self.triangle_count() <= target {
            return None;
        }
        let limit = (Limit::relative(self.options.limit, self.scale) * SIDE).powi(2);
        let goal = Goal { triangles: target, limit, rank: Rank::MAX };
        let mut take = |step: Taken| {
            self.error = self.error.max(step.error);
            listen(step);
        };
        if self.metric.is_none() && !self.options.keep_order && self.surface.triangles.len() > stages::LARGEST_WHOLE {
            stages::sort(&mut self.surface);
        }
        while let Some(pieces) =
            (Stage { surface: &self.surface, metric: self.metric.as_ref(), options: &self.options }).run(goal)
        {
            let before = self.surface.triangles.len();
            self.metric = Some(stages::join(&mut self.surface, self.metric.take(), pieces, &mut take));
            if 1.0 - (self.surface.triangles.len() as f64 / before as f64) < stages::MIN_SHARE {
                break;
            }
        }
        let metric = self.metric.get_or_insert_with(|| Metric::new(&self.surface, &self.options));
        collapse::run(&mut self.surface, metric, &self.options, goal, take)
    }
}
