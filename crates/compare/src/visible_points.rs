//! Sorts the points of a dense, opaque cloud into bands of rows, without those that others hide.

use glam::{DAffine3, Vec3};
use rayon::prelude::*;

use crate::instance::{Face, Instance};
use crate::raster::{BAND_ROWS, STROKE_WIDTH};

/// Each task fills an image of its own, so it takes many points.
const TASK_POINTS: usize = 1 << 20;
/// A point reaches this many samples to each side.
const REACH: usize = STROKE_WIDTH as usize / 2;

/// The column, the row and the depth of a point, and its element.
type Point = (Vec3, u32);

pub(crate) struct VisiblePoints<'a> {
    instance: &'a Instance<'a>,
    /// Each task has a list for each band.
    tasks: Vec<Vec<Vec<Point>>>,
}

impl<'a> VisiblePoints<'a> {
    /// `projection` maps world space to column, row and depth, in a square of `side` samples. A point is hidden if it is
    /// more than `tolerance` behind others.
    pub(crate) fn new(instance: &'a Instance<'a>, projection: &DAffine3, side: usize, tolerance: f32) -> Self {
        let projection = (*projection * instance.matrix).as_affine3a();
        let positions = &instance.vertices().positions[..];
        let tasks = || {
            instance.primitive.indices.par_chunks(TASK_POINTS).enumerate().map(|(task, points)| {
                let project = |[vertex, ..]: &[u32; 3]| projection.transform_point3(positions[*vertex as usize].into());
                points.iter().map(project).zip((task * TASK_POINTS) as u32..).filter(|(point, _)| point.is_finite())
            })
        };
        let cell = |point: Vec3| {
            let [column, row] = [point.x as i32 as usize, point.y as i32 as usize];
            (column.max(row) < side && point.x.min(point.y) >= 0.0).then(|| row * side + column)
        };
        let nearest = tasks().map(|points| {
            let mut depths = vec![f32::INFINITY; side * side];
            for (at, depth) in points.filter_map(|(point, _)| Some((cell(point)?, point.z))) {
                depths[at] = depths[at].min(depth);
            }
            depths
        });
        let nearest = nearest.reduce_with(|a, b| a.into_iter().zip(b).map(|(a, b)| a.min(b)).collect());
        // A sample is covered by the points in the four cells around it.
        let covering = filtered(&nearest.unwrap_or_default(), side, [1, 0], f32::min);
        let limits = filtered(&covering, side, [REACH, REACH], f32::max);

        let tasks = tasks().map(|points| {
            let mut bands = vec![Vec::new(); side / BAND_ROWS];
            for point in points.filter(|(point, _)| cell(*point).is_none_or(|at| point.z < limits[at] + tolerance)) {
                let [first, last] = [-1.0, 1.0].map(|way| (point.0.y + way * REACH as f32) as usize / BAND_ROWS);
                bands.iter_mut().take(last.saturating_add(1)).skip(first).for_each(|band| band.push(point));
            }
            bands
        });
        Self { instance, tasks: tasks.collect() }
    }

    /// Returns the points that may show in a band, with their column, row and depth.
    pub(crate) fn in_band(&self, band: usize) -> impl Iterator<Item = (Face<'a>, Vec3)> {
        let points = self.tasks.iter().flat_map(move |bands| &bands[band]);
        points.map(|&(position, element)| (Face { instance: self.instance, element }, position))
    }
}

/// Combines each value of a square image with up to `before` values before it and `after` after it, along both axes.
fn filtered(image: &[f32], side: usize, [before, after]: [usize; 2], combine: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    [1, side].into_iter().fold(image.to_vec(), |source, step| {
        let mut result = source.clone();
        for (line, source) in result.chunks_mut(step * side).zip(source.chunks(step * side)) {
            for shift in (1..=before).map(|count| count * step) {
                line[shift..].iter_mut().zip(source).for_each(|(value, &other)| *value = combine(*value, other));
            }
            for shift in (1..=after).map(|count| count * step) {
                line.iter_mut().zip(&source[shift..]).for_each(|(value, &other)| *value = combine(*value, other));
            }
        }
        result
    })
}
