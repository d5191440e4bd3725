//! Splitting points into the cells of a k-d tree.

use glam::{Vec3A, Vec4};

use crate::parallel::*;

/// Fewer sites are not worth a task.
const SMALLEST_TASK: usize = 1 << 12;

/// Something that is at a place.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Site {
    position: [f32; 3],
    pub(crate) item: u32,
}

impl Site {
    /// A coordinate that is not finite counts as zero.
    pub(crate) fn new(position: [f32; 3], item: u32) -> Self {
        Self { position: position.map(|value| if value.is_finite() { value } else { 0.0 }), item }
    }
}

/// Orders sites so that each run of `size` is a cell.
pub(crate) fn arrange(sites: &mut [Site], size: usize) {
    let cells = sites.len().div_ceil(size);
    if cells <= 1 {
        return;
    }
    let is_large = sites.len() >= SMALLEST_TASK;
    let (low, high) = split(sites, cells / 2 * size);
    if is_large {
        join(|| arrange(low, size), || arrange(high, size));
    } else {
        arrange(low, size);
        arrange(high, size);
    }
}

/// Cuts across the longest side of the box around the sites, with `count` of them before the cut.
pub(super) fn split(sites: &mut [Site], count: usize) -> (&mut [Site], &mut [Site]) {
    let grow = |[low, high]: [Vec3A; 2], site: &Site| {
        let position = Vec3A::from_vec4(bytemuck::cast::<Site, Vec4>(*site));
        [low.min(position), high.max(position)]
    };
    let [low, high] = sites.iter().fold([Vec3A::MAX, Vec3A::MIN], grow);
    match (high - low).max_position() {
        0 => select::<0>(sites, count),
        1 => select::<1>(sites, count),
        _ => select::<2>(sites, count),
    }
    sites.split_at_mut(count)
}

fn select<const AXIS: usize>(sites: &mut [Site], count: usize) {
    let order = |a: &Site, b: &Site| match a.position[AXIS] < b.position[AXIS] {
        true => std::cmp::Ordering::Less,
        false if a.position[AXIS] > b.position[AXIS] => std::cmp::Ordering::Greater,
        false => std::cmp::Ordering::Equal,
    };
    sites.select_nth_unstable_by(count, order);
}
