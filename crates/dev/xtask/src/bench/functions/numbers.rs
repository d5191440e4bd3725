//! Benchmarks conversions of single numbers, on the coordinates of the meshes.

use glam::Vec3;
use gltfpack_core::quantize;

use super::{Meshes, map_meshes};
use crate::bench::scoreboard::Scoreboard;

pub(super) fn conversions(scoreboard: &mut Scoreboard, models: &Meshes) {
    fn time_conversion<T: Copy, A, B>(
        scoreboard: &mut Scoreboard,
        name: &str,
        lists: &[Vec<Vec<T>>],
        ours: impl Fn(T) -> A,
        peer: impl Fn(T) -> B,
    ) {
        scoreboard.time(
            name,
            lists,
            |values| Vec::from_iter(values.iter().map(|&value| ours(value))),
            |values| Vec::from_iter(values.iter().map(|&value| peer(value))),
        );
    }
    let floats = map_meshes(models, |mesh| mesh.positions.as_flattened().to_vec());
    time_conversion(scoreboard, "To half floats", &floats, quantize::to_half, meshopt::quantize_half);
    let halves = map_meshes(models, |mesh| {
        mesh.positions.as_flattened().iter().map(|&value| quantize::to_half(value)).collect()
    });
    time_conversion(scoreboard, "From half floats", &halves, quantize::from_half, meshopt::dequantize_half);
    time_conversion(
        scoreboard,
        "Shorter mantissas",
        &floats,
        |value| quantize::reduce_mantissa(value, 12),
        |value| meshopt::quantize_float(value, 12),
    );
    let boxes = map_meshes(models, |mesh| {
        let around =
            |&[a, b]: &[[f32; 3]; 2]| [Vec3::from(a).min(b.into()), Vec3::from(a).max(b.into())].map(<[f32; 3]>::from);
        mesh.positions.as_chunks().0.iter().map(around).collect()
    });
    time_conversion(
        scoreboard,
        "Exponent of positions",
        &boxes,
        |[low, high]| quantize::position_exponent(low, high, -20, 16),
        |[low, high]| meshopt::compute_position_exponent(low, high, -20, 16),
    );
}
