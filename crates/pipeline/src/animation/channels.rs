//! Removing channels without changing what a clip is.

use gltfpack_document::{Animation, Channel, Curve};

/// The first and the last time of a curve.
fn span(curve: &Curve) -> (f32, f32) {
    let times = curve.times.values();
    (times[0], times[times.len() - 1])
}

/// Removes the channels that `wanted` refuses, but for any that the clip needs to keep its start and its end.
pub(crate) fn retain_channels(animation: &mut Animation, mut wanted: impl FnMut(usize, &Channel) -> bool) {
    let mut keep: Vec<bool> =
        animation.channels.iter().enumerate().map(|(index, channel)| wanted(index, channel)).collect();
    let spans: Vec<(f32, f32)> =
        animation.channels.iter().map(|channel| span(&animation.curves[channel.curve])).collect();
    for reach in [|(_, end): (f32, f32)| end, |(start, _): (f32, f32)| -start] {
        let furthest =
            (0..keep.len()).max_by(|&a, &b| reach(spans[a]).total_cmp(&reach(spans[b])).then(keep[a].cmp(&keep[b])));
        furthest.into_iter().for_each(|channel| keep[channel] = true);
    }
    let mut keep = keep.into_iter();
    animation.channels.retain(|_| keep.next() == Some(true));
    drop_unused_curves(animation);
}

pub(crate) fn drop_unused_curves(animation: &mut Animation) {
    let mut unused: Vec<Option<Curve>> = std::mem::take(&mut animation.curves).into_iter().map(Some).collect();
    let mut renumbered = vec![0; unused.len()];
    for channel in &mut animation.channels {
        if let Some(curve) = unused[channel.curve].take() {
            renumbered[channel.curve] = animation.curves.len();
            animation.curves.push(curve);
        }
        channel.curve = renumbered[channel.curve];
    }
}
