//! Splits points into the cells of a k-d tree.

use glam::{Vec3A, Vec4};

use crate::parallel::*;

/// Fewer items than this are not worth a parallel task.
const MIN_TASK_LEN: usize = 1 << 12;

/// The index of an item together with its position.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct PointItem {
    position: [f32; 3],
    pub(crate) item: u32,
}

impl PointItem {
    /// Creates an item. A non-finite coordinate counts as zero.
    pub(crate) fn new(position: [f32; 3], item: u32) -> Self {
        Self { position: position.map(|value| if value.is_finite() { value } else { 0.0 }), item }
    }
}

/// Reorders items so that each run of `size` items is one cell.
pub(crate) fn arrange(items: &mut [PointItem], size: usize) {
    let cells = items.len().div_ceil(size);
    if cells <= 1 {
        return;
    }
    let is_large = items.len() >= MIN_TASK_LEN;
    let (low, high) = split(items, cells / 2 * size);
    if is_large {
        join(|| arrange(low, size), || arrange(high, size));
    } else {
        arrange(low, size);
        arrange(high, size);
    }
}

/// Splits the items across the longest side of their bounding box, with `count` of them in the first part.
pub(super) fn split(items: &mut [PointItem], count: usize) -> (&mut [PointItem], &mut [PointItem]) {
    let grow = |[low, high]: [Vec3A; 2], point_item: &PointItem| {
        let position = Vec3A::from_vec4(bytemuck::cast::<PointItem, Vec4>(*point_item));
        [low.min(position), high.max(position)]
    };
    let [low, high] = items.iter().fold([Vec3A::MAX, Vec3A::MIN], grow);
    match (high - low).max_position() {
        0 => select::<0>(items, count),
        1 => select::<1>(items, count),
        _ => select::<2>(items, count),
    }
    items.split_at_mut(count)
}

fn select<const AXIS: usize>(items: &mut [PointItem], count: usize) {
    let order = |a: &PointItem, b: &PointItem| match a.position[AXIS] < b.position[AXIS] {
        true => std::cmp::Ordering::Less,
        false if a.position[AXIS] > b.position[AXIS] => std::cmp::Ordering::Greater,
        false => std::cmp::Ordering::Equal,
    };
    items.select_nth_unstable_by(count, order);
}
