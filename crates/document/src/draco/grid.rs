//! Finds the quantization under which Draco reproduces floats.

use glam::Vec3;

/// Draco rounds by adding a half in single precision, which is exact for this many bits.
const MAX_BITS: u32 = 23;
/// With more bits than this, the rounding of a float is no longer small against a step of the octahedral grid.
const MAX_OCTAHEDRAL_BITS: u32 = 16;
/// A unit vector is on an octahedral grid if no component is farther from it than this, which allows for a few roundings.
const OCTAHEDRAL_TOLERANCE: f32 = 5e-7;

/// A uniform grid whose step is a power of two, and which starts at the minimum of the values.
#[derive(Debug, PartialEq)]
pub(super) struct Grid {
    pub(super) bits: u32,
    /// This is the last point of the grid on every axis.
    pub(super) far_corner: Vec<f32>,
}

impl Grid {
    /// Returns the coarsest grid that holds vectors of `width` components exactly, if Draco has enough bits for it.
    pub(super) fn of(values: &[f32], width: usize) -> Option<Self> {
        if !values.iter().all(|value| value.is_finite()) {
            return None;
        }
        let axis = |axis: usize| values[axis..].iter().step_by(width).map(|&value| f64::from(value));
        let min = Vec::from_iter((0..width).map(|index| axis(index).fold(f64::INFINITY, f64::min)));
        let offsets = || min.iter().enumerate().flat_map(|(index, min)| axis(index).map(move |value| value - min));
        let step = offsets().filter(|&offset| offset > 0.0).map(lowest_bit).reduce(f64::min).unwrap_or(1.0);
        let steps = offsets().fold(0.0, f64::max) / step;
        let bits = (steps as u64).max(1).ilog2() + 1;
        if bits > MAX_BITS || !(step as f32).is_normal() {
            return None;
        }
        let range = step * f64::from((1 << bits) - 1);
        let exact = |value: f64| Some(value as f32).filter(|&single| f64::from(single) == value);
        exact(range)?;
        Some(Self { bits, far_corner: min.iter().map(|min| exact(min + range)).collect::<Option<_>>()? })
    }
}

/// Returns the largest power of two of which a positive `value` is a multiple.
fn lowest_bit(value: f64) -> f64 {
    const MANTISSA: u64 = (1 << (f64::MANTISSA_DIGITS - 1)) - 1;
    let bits = value.to_bits();
    if bits & MANTISSA == 0 { value } else { value - f64::from_bits(bits & (bits - 1)) }
}

/// Returns the fewest bits, from `min_bits` up, with which Draco's octahedral grid holds all `normals`, if it does with any.
pub(super) fn octahedral_bits(normals: &[[f32; 3]], min_bits: u32) -> Option<u32> {
    (min_bits.max(2)..=MAX_OCTAHEDRAL_BITS).find(|bits| {
        let one = ((1 << (bits - 1)) - 1) as f32;
        normals.iter().map(|&normal| Vec3::from(normal)).all(|normal| {
            let on_grid = (normal * (one / normal.abs().element_sum())).round();
            on_grid.abs().element_sum() == one && on_grid.normalize().abs_diff_eq(normal, OCTAHEDRAL_TOLERANCE)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_coarsest_grid_of_a_power_of_two() {
        assert_eq!(Grid::of(&[-1.0, 8.0, 0.25, 8.5], 2), Some(Grid { bits: 3, far_corner: vec![0.75, 9.75] }));
        assert_eq!(Grid::of(&[3.0, 3.0], 1), Some(Grid { bits: 1, far_corner: vec![4.0] }));
        assert_eq!(Grid::of(&[0.0, 0.1, 1.0], 1), None);
        assert_eq!(Grid::of(&[0.0, f32::NAN], 1), None);
    }

    #[test]
    fn finds_the_coarsest_octahedral_grid() {
        assert_eq!(octahedral_bits(&[[0.0, -1.0, 0.0], [1.0, 0.0, 0.0]], 0), Some(2));
        assert_eq!(octahedral_bits(&[[0.0, -1.0, 0.0]], 8), Some(8));
        assert_eq!(octahedral_bits(&[Vec3::new(100.0, -20.0, 7.0).normalize().into()], 0), Some(8));
        assert_eq!(octahedral_bits(&[[0.0; 3]], 0), None);
        assert_eq!(octahedral_bits(&[[0.0, 2.0, 0.0]], 0), None);
    }
}
