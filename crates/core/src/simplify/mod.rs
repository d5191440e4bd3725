//! Fewer triangles or points that look the same.
//!
//! ```
//! use gltfpack_core::simplify::{Limit, Options, Vertices, simplify};
//!
//! let positions = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 2.0, 0.0], [0.0, 2.0, 0.0], [1.0, 1.0, 0.0]];
//! let indices = [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4];
//! let mut options = Options::default();
//! options.limit = Some(Limit::Relative(0.01));
//! let square = simplify(&indices, &Vertices::new(&positions), 0, &options);
//! assert_eq!((square.indices.len(), square.error), (6, 0.0));
//! ```
//!
//! # Panics
//! Every function panics if its indices are not a triangle list over its vertices, or its slices disagree in length.

mod aftermath;
mod choice;
mod cloud;
mod collapse;
mod components;
mod fans;
mod metric;
mod options;
mod outlines;
mod quadric;
mod queue;
mod seams;
mod sloppy;
mod stages;
mod surface;
mod update;

pub use cloud::points;
pub use options::{Limit, Moved, Obstacle, Options, Regularize, Simplified, Step, VertexFlags, Vertices};
pub use sloppy::sloppy;
pub(crate) use sloppy::sloppy_sealed;

use collapse::{Goal, Taken};
use components::Components;
use metric::Metric;
use queue::Rank;
use stages::Stage;
use surface::{SIDE, Surface};

/// Collapses edges until at most `target` triangles are left, or no collapse is allowed.
pub fn simplify(indices: &[u32], vertices: &Vertices, target: usize, options: &Options) -> Simplified {
    Simplifier::new(indices, vertices, options).reduce(target)
}

/// Simplifies one mesh further and further, for a chain of levels of detail.
///
/// Each level is made from the last, and its error is still measured from the source.
pub struct Simplifier<'a> {
    source: Vertices<'a>,
    options: Options,
    surface: Surface,
    /// None until the first step.
    metric: Option<Metric>,
    scale: f32,
    /// Squared, on the scale of the surface.
    error: f32,
}

impl<'a> Simplifier<'a> {
    /// Starts from a source.
    pub fn new(indices: &[u32], vertices: &Vertices<'a>, options: &Options) -> Self {
        let (surface, cube) = Surface::new(indices, vertices, options.sparse);
        Self { source: *vertices, options: *options, surface, metric: None, scale: cube.side.min(f32::MAX), error: 0.0 }
    }

    /// Goes on until at most `target` triangles are left, or no collapse is allowed.
    pub fn reduce(&mut self, target: usize) -> Simplified {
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

    /// Goes as far as it can, and lists the steps by their error: what any error would save, for sharing a budget of
    /// triangles among meshes.
    pub fn steps(mut self) -> Vec<Step> {
        let (mut steps, unit) = (Vec::new(), self.scale / SIDE);
        self.advance(0, |step| steps.push(Step { error: step.error.sqrt() * unit, triangles: step.triangles }));
        steps.sort_by(|a, b| a.error.total_cmp(&b.error));
        steps
    }

    /// Replaces [`Options::limit`] and [`Options::permissive`] for the steps to come.
    pub fn allow(&mut self, limit: Option<Limit>, permissive: bool) {
        (self.options.limit, self.options.permissive) = (limit, permissive);
    }

    /// How many are left.
    pub fn triangle_count(&self) -> usize {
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
        while let Some(outcome) =
            (Stage { surface: &self.surface, metric: self.metric.as_ref(), options: &self.options }).run(goal)
        {
            let share = 1.0 - outcome.surface.triangles.len() as f64 / self.surface.triangles.len() as f64;
            (self.surface, self.metric) = (outcome.surface, Some(outcome.metric));
            outcome.steps.into_iter().for_each(&mut take);
            if share < stages::MIN_SHARE {
                break;
            }
        }
        let metric = self.metric.get_or_insert_with(|| Metric::new(&self.surface, &self.options));
        collapse::run(&mut self.surface, metric, &self.options, goal, take)
    }
}

/// Removes the connected pieces whose radius is within `limit`, and changes nothing else.
pub fn prune(indices: &[u32], positions: &[[f32; 3]], limit: Limit) -> Vec<u32> {
    let (surface, cube) = Surface::new(indices, &Vertices::new(positions), false);
    let (components, limit) = (Components::of(&surface), (Limit::relative(Some(limit), cube.side) * SIDE).powi(2));
    let large = (0..).zip(&components.all).filter(|(_, component)| component.error > limit);
    let mut kept: Vec<u32> = large.flat_map(|(number, _)| &components.triangles[number]).copied().collect();
    kept.sort_unstable();
    kept.into_iter().flat_map(|triangle| surface.triangles[triangle as usize]).collect()
}

/// A weight for both components of `uvs`, from their density: a texture that slides by some distance then counts about
/// as much as a surface that moves by it, once `target` triangles are left. It is zero if the UVs cover no area.
pub fn uv_weight(indices: &[u32], uvs: &[[f32; 2]], target: usize) -> f32 {
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| glam::Vec2::from(uvs[vertex as usize]).as_dvec2());
        (b - a).perp_dot(c - a).abs() / 2.0
    };
    let total: f64 = crate::mesh::triangles(indices).iter().map(area).filter(|area| area.is_finite()).sum();
    Some((target.max(1) as f64 / total).sqrt() as f32).filter(|weight| weight.is_finite()).unwrap_or(0.0)
}
