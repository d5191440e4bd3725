//! Thins point clouds to the point that is nearest to the eye in each sample, since those hide nearly all others.

use std::ops::Range;

use glam::{DAffine3, Vec3};
use rayon::prelude::*;

use crate::instance::{Face, Instance};
use crate::shading::Fragment;

/// Each task fills an image of its own, so it takes many points.
const TASK_POINTS: usize = 1 << 21;

pub(crate) struct NearestPoints<'a> {
    /// Each cloud has an image, row by row.
    clouds: Vec<(&'a Instance<'a>, Vec<Point>)>,
    side: usize,
}

#[derive(Clone, Copy)]
struct Point {
    /// These are the column, the row and the depth.
    position: Vec3,
    element: u32,
}

impl Point {
    const NONE: Self = Self { position: Vec3::INFINITY, element: 0 };

    fn nearer(self, other: Self) -> Self {
        if other.position.z < self.position.z { other } else { self }
    }
}

impl<'a> NearestPoints<'a> {
    /// `projection` maps world space to column, row and depth, in a square of `side` samples.
    pub(crate) fn new(instances: &[&'a Instance<'a>], projection: &DAffine3, side: usize) -> Self {
        Self { clouds: instances.iter().map(|&instance| (instance, draw(instance, projection, side))).collect(), side }
    }

    /// Returns the points in these rows, with their column, row and depth.
    pub(crate) fn in_rows(&self, rows: Range<usize>) -> impl Iterator<Item = (Face<'a>, Vec3)> {
        let samples = rows.start * self.side..rows.end.min(self.side) * self.side;
        self.clouds.iter().flat_map(move |&(instance, ref image)| {
            let points = image[samples.clone()].iter().filter(|point| point.position.z.is_finite());
            points.map(move |point| (Face { instance, element: point.element }, point.position))
        })
    }
}

fn draw(instance: &Instance, projection: &DAffine3, side: usize) -> Vec<Point> {
    let projection = (*projection * instance.matrix).as_affine3a();
    let positions = &instance.vertices().positions[..];
    let of_task = |(task, points): (usize, &[[u32; 3]])| {
        let mut image = vec![Point::NONE; side * side];
        for (element, [vertex, ..]) in ((task * TASK_POINTS) as u32..).zip(points) {
            let position = projection.transform_point3a(positions[*vertex as usize].into());
            let fragment = Fragment { face: Face { instance, element }, weights: Vec3::X, area: 1.0 };
            let [column, row] = [position.x as i32 as usize, position.y as i32 as usize];
            if column.max(row) < side && position.is_finite() && !fragment.is_masked() {
                let sample = &mut image[row * side + column];
                *sample = sample.nearer(Point { position: position.into(), element });
            }
        }
        image
    };
    let images = instance.primitive.indices.par_chunks(TASK_POINTS).enumerate().map(of_task);
    let merged = images.reduce_with(|a, b| a.into_iter().zip(b).map(|(a, b)| a.nearer(b)).collect());
    merged.unwrap_or_else(|| vec![Point::NONE; side * side])
}
