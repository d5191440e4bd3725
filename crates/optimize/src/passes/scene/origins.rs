//! Origins from which floats can describe a group of placements.

use glam::DVec3;

use super::anchors::Placement;
use crate::support::{Bounds, shortest_within};

/// A part that lies this many times its own size from an origin would lose its shape in floats.
const MAX_DISTANCE_IN_SIZES: f64 = 8192.0;

/// Divides placements among origins, usually one. Those without a size are left out, since none suits them.
pub(super) fn clusters(mut placements: Vec<&Placement>) -> Vec<(DVec3, Vec<&Placement>)> {
    placements.retain(|placement| placement.bounds.extent().is_normal());
    let mut clusters = Vec::new();
    let mut pending = vec![placements];
    while let Some(group) = pending.pop().filter(|group| !group.is_empty()) {
        let fits = |Placement { bounds, .. }: &Placement, origin: DVec3| {
            (bounds.centre() - origin).abs().max_element() <= MAX_DISTANCE_IN_SIZES * bounds.extent()
        };
        let all: Bounds = group.iter().map(|placement| placement.bounds).collect();
        // The frame's own origin keeps positions as their author made them, and costs no translation.
        if all.centre().length() <= 4.0 * all.extent() && group.iter().all(|placement| fits(placement, DVec3::ZERO)) {
            clusters.push((DVec3::ZERO, group));
            continue;
        }
        let origin = all.centre().map(|value| shortest_within(value, all.extent() / 64.0));
        let (near, mut far): (Vec<_>, Vec<_>) = group.into_iter().partition(|placement| fits(placement, origin));
        clusters.extend((!near.is_empty()).then_some((origin, near)));
        // One alone stays where it is.
        if far.len() > 1 {
            let axis = (all.max - all.min).max_position();
            far.sort_by(|a, b| a.bounds.centre()[axis].total_cmp(&b.bounds.centre()[axis]));
            pending.extend([far.split_off(far.len() / 2), far]);
        }
    }
    clusters
}
