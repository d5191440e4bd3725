//! Skin weights.

use gltfpack_document::{AccessorType, Component, Format, Geometry};

use crate::passes::mesh::Influences;

/// Stores weights in 255 steps that sum to exactly one over all sets, heaviest first. A fixed order lets equal vertices
/// weld, and a viewer that reads only one set gets the four that matter most.
pub(super) fn quantize(geometry: &mut Geometry) {
    let Some(mut influences) = Influences::read(geometry) else { return };
    let mut remainders = Vec::new();
    for vertex in influences.vertices_mut() {
        apportion(vertex, u8::MAX.into(), &mut remainders);
        vertex.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    }
    // A viewer that reads one set of several normalizes it in place, for which bytes are too coarse.
    if influences.vertices().any(|vertex| vertex.get(4).is_some_and(|(_, weight)| *weight > 0.0)) {
        influences
            .write(geometry, Format::normalized(Component::U16, AccessorType::Vec4), |weight| weight as u16 * 257);
    } else {
        influences.write(geometry, Format::normalized(Component::U8, AccessorType::Vec4), |weight| weight as u8);
    }
}

/// Makes the weights whole numbers that sum to `total`, by the method of largest remainders.
fn apportion(vertex: &mut [(u16, f32)], total: f32, remainders: &mut Vec<(f32, usize)>) {
    let scale = total / vertex.iter().map(|(_, weight)| weight).sum::<f32>();
    let mut missing = total;
    remainders.clear();
    for (lane, (_, weight)) in vertex.iter_mut().enumerate().filter(|(_, (_, weight))| *weight > 0.0) {
        let share = *weight * scale;
        *weight = f32::from(share as u16);
        missing -= *weight;
        remainders.push((share - *weight, lane));
    }
    remainders.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    remainders.iter().take(missing as usize).for_each(|&(_, lane)| vertex[lane].1 += 1.0);
}
