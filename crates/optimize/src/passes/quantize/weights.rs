//! Quantizes skin weights.

use gltfpack_document::{AccessorType, Component, Format, Geometry};

use crate::support::Influences;

/// Quantizes weights to 255 steps that sum to exactly one over all sets, and sorts them in descending order. A fixed
/// order lets equal vertices weld, and a viewer that reads only one set gets the four largest influences.
pub(super) fn quantize(geometry: &mut Geometry) {
    let Some(mut influences) = Influences::read(geometry) else { return };
    let mut remainders = Vec::new();
    for vertex in influences.vertices_mut() {
        apportion(vertex, u8::MAX.into(), &mut remainders);
        vertex.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    }
    // A viewer that reads only one of several sets renormalizes it in place, and bytes are too coarse for that.
    if influences.vertices().any(|vertex| vertex.get(4).is_some_and(|(_, weight)| *weight > 0.0)) {
        influences
            .write(geometry, Format::normalized(Component::U16, AccessorType::Vec4), |weight| weight as u16 * 257);
    } else {
        influences.write(geometry, Format::normalized(Component::U8, AccessorType::Vec4), |weight| weight as u8);
    }
}

/// Rounds the weights to integers that sum to `total`, by the largest remainder method.
fn apportion(vertex: &mut [(u16, f32)], total: f32, remainders: &mut Vec<(f32, usize)>) {
    let scale = total / vertex.iter().map(|(_, weight)| weight).sum::<f32>();
    let mut missing = total;
    remainders.clear();
    for (slot, (_, weight)) in vertex.iter_mut().enumerate().filter(|(_, (_, weight))| *weight > 0.0) {
        let quota = *weight * scale;
        *weight = f32::from(quota as u16);
        missing -= *weight;
        remainders.push((quota - *weight, slot));
    }
    remainders.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    remainders.iter().take(missing as usize).for_each(|&(_, slot)| vertex[slot].1 += 1.0);
}
