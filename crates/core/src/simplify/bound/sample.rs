//! A few triangles that stand for a mesh which is dense beside the limit.
//!
//! The distance to some triangles of a mesh is never less than that to all of them. So a sample can prove the limit, and
//! a poor one only leaves more to be measured against the whole.

use glam::Vec3A;

use super::bvh::{Bvh, Corners, Face};
use crate::order;
use crate::parallel::*;
use crate::runs::RUN;

/// The side of a cell, as a share of the reach.
const CELL: f32 = 0.4;

/// Of `count` triangles, those that are larger than a cell of a grid, and one of the others in each cell. None if they
/// are more than `most`.
pub(super) fn of(
    count: usize,
    corners: &(impl Fn(u32) -> Option<Corners> + Sync),
    reach: f32,
    most: usize,
) -> Option<Bvh> {
    let side = reach * CELL;
    let of_run = |run: usize| {
        let mut large = Vec::new();
        let mut small: Vec<(u64, u32)> = Vec::new();
        for at in (run * RUN..count).take(RUN).map(|at| at as u32) {
            let Some(own @ [a, b, c]) = corners(at) else { continue };
            let cell = cell(a / side);
            if (a.max(b).max(c) - a.min(b).min(c)).max_element() > side {
                large.push(at);
            } else if small.last().is_none_or(|&(last, _)| last != cell) && Face::of(&own).is_some() {
                small.push((cell, at));
            }
        }
        (large, one_per_cell(small))
    };
    let runs: Vec<_> = (0..count.div_ceil(RUN)).into_par_iter().map(of_run).collect();
    let small = one_per_cell(runs.iter().flat_map(|(_, small)| small).copied().collect());
    let mut chosen = Vec::from_iter(small.into_iter().map(|(_, at)| at));
    chosen.extend(runs.into_iter().flat_map(|(large, _)| large));
    if chosen.len() > most {
        return None;
    }
    let centre = |&at: &u32| corners(at).iter().flatten().sum::<Vec3A>().to_array();
    let curve = order::points_spatially(&chosen.par_iter().map(centre).collect::<Vec<_>>());
    let in_order = curve.sources().iter().map(|&place| chosen[place as usize]);
    Some(Bvh::new(in_order.filter_map(|at| Some((at, corners(at)?))).collect()))
}

/// A key for the unit cell around a point. Cells that are two million apart may share one.
#[inline]
fn cell(point: Vec3A) -> u64 {
    let [x, y, z] = point.as_uvec3().to_array().map(u64::from);
    x << 42 ^ y << 21 ^ z
}

fn one_per_cell(mut triangles: Vec<(u64, u32)>) -> Vec<(u64, u32)> {
    triangles.sort_unstable();
    triangles.dedup_by_key(|&mut (cell, _)| cell);
    triangles.shrink_to_fit();
    triangles
}
