//! Conversions of single numbers, on the coordinates of the meshes.

use glam::Vec3;
use gltfpack_core::quantize;

use super::{Meshes, each};
use crate::bench::contest::Contests;

pub(super) fn all(contests: &mut Contests, models: &Meshes) {
    fn race<T: Copy, A, B>(
        contests: &mut Contests,
        name: &str,
        lists: &[Vec<Vec<T>>],
        ours: impl Fn(T) -> A,
        peer: impl Fn(T) -> B,
    ) {
        contests.time(
            name,
            lists,
            |all| Vec::from_iter(all.iter().map(|&one| ours(one))),
            |all| Vec::from_iter(all.iter().map(|&one| peer(one))),
        );
    }
    let floats = each(models, |mesh| mesh.positions.as_flattened().to_vec());
    race(contests, "To half floats", &floats, quantize::to_half, meshopt::quantize_half);
    let halves =
        each(models, |mesh| mesh.positions.as_flattened().iter().map(|&value| quantize::to_half(value)).collect());
    race(contests, "From half floats", &halves, quantize::from_half, meshopt::dequantize_half);
    race(
        contests,
        "Shorter mantissas",
        &floats,
        |value| quantize::reduce_mantissa(value, 12),
        |value| meshopt::quantize_float(value, 12),
    );
    let boxes = each(models, |mesh| {
        let around =
            |&[a, b]: &[[f32; 3]; 2]| [Vec3::from(a).min(b.into()), Vec3::from(a).max(b.into())].map(<[f32; 3]>::from);
        mesh.positions.as_chunks().0.iter().map(around).collect()
    });
    race(
        contests,
        "Exponent of positions",
        &boxes,
        |[low, high]| quantize::position_exponent(low, high, -20, 16),
        |[low, high]| meshopt::compute_position_exponent(low, high, -20, 16),
    );
}
