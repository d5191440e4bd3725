//! Chooses local origins, so that `f32` positions keep their precision in a large scene.

use glam::DVec3;

use super::partition::Placement;
use crate::support::{Bounds, shortest_within};

/// A mesh farther from its origin than this multiple of its own extent would be distorted by `f32` rounding.
const MAX_DISTANCE_IN_EXTENTS: f64 = 8192.0;

/// Clusters placements around local origins, of which there is usually one. Placements without an extent are left out,
/// since no origin is close enough to them.
pub(super) fn clusters(mut placements: Vec<&Placement>) -> Vec<(DVec3, Vec<&Placement>)> {
    placements.retain(|placement| placement.bounds.extent().is_normal());
    let mut clusters = Vec::new();
    let mut pending = vec![placements];
    while let Some(group) = pending.pop().filter(|group| !group.is_empty()) {
        let fits = |Placement { bounds, .. }: &Placement, origin: DVec3| {
            (bounds.centre() - origin).abs().max_element() <= MAX_DISTANCE_IN_EXTENTS * bounds.extent()
        };
        let total: Bounds = group.iter().map(|placement| placement.bounds).collect();
        // The rigid group's own origin keeps the authored positions and needs no translation.
        if total.centre().length() <= 4.0 * total.extent() && group.iter().all(|placement| fits(placement, DVec3::ZERO))
        {
            clusters.push((DVec3::ZERO, group));
            continue;
        }
        let origin = total.centre().map(|value| shortest_within(value, total.extent() / 64.0));
        let (near, mut far): (Vec<_>, Vec<_>) = group.into_iter().partition(|placement| fits(placement, origin));
        clusters.extend((!near.is_empty()).then_some((origin, near)));
        // A single distant placement stays on its own node.
        if far.len() > 1 {
            let axis = (total.max - total.min).max_position();
            far.sort_by(|a, b| a.bounds.centre()[axis].total_cmp(&b.bounds.centre()[axis]));
            pending.extend([far.split_off(far.len() / 2), far]);
        }
    }
    clusters
}
