//! The orthonormal 8×8 discrete cosine transform of T.81, section A.3.3.

use std::array::from_fn;

/// The samples of a block, row by row.
pub(super) type Samples = [[f32; 8]; 8];
/// A value for each frequency of a block, in zig-zag order.
pub(super) type Spectrum = [f32; 64];

/// The horizontal and the vertical frequency at each position of the zig-zag order.
pub(super) const ZIGZAG: [[usize; 2]; 64] = {
    let mut order = [[0; 2]; 64];
    let mut position = 0;
    let mut candidate = 0;
    while position < 64 {
        let (diagonal, along) = (candidate / 8, candidate % 8);
        if along <= diagonal && diagonal - along < 8 {
            order[position] = if diagonal % 2 == 0 { [along, diagonal - along] } else { [diagonal - along, along] };
            position += 1;
        }
        candidate += 1;
    }
    order
};

// Cn is half the cosine of nπ/16.
const C1: f32 = 0.490_392_63;
const C2: f32 = 0.461_939_75;
const C3: f32 = 0.415_734_8;
const C4: f32 = 0.353_553_38;
const C5: f32 = 0.277_785_12;
const C6: f32 = 0.191_341_71;
const C7: f32 = 0.097_545_16;

pub(super) fn forward(samples: &Samples) -> Spectrum {
    let by_frequency = on_columns(&transposed(&on_columns(samples, analyze)), analyze);
    from_fn(|position| by_frequency[ZIGZAG[position][0]][ZIGZAG[position][1]])
}

/// Transforms the given coefficients, each with its zig-zag position. The others are zero.
pub(super) fn inverse(coefficients: impl Iterator<Item = (usize, f32)>) -> Samples {
    let mut by_frequency = [[0.0; 8]; 8];
    coefficients.for_each(|(position, value)| by_frequency[ZIGZAG[position][0]][ZIGZAG[position][1]] = value);
    on_columns(&transposed(&on_columns(&by_frequency, synthesize)), synthesize)
}

/// The compiler vectorizes this loop, with one column in each lane.
#[inline(never)]
fn on_columns(rows: &Samples, transform: impl Fn([f32; 8]) -> [f32; 8]) -> Samples {
    let mut result = [[0.0; 8]; 8];
    for x in 0..8 {
        let column = transform(from_fn(|y| rows[y][x]));
        (0..8).for_each(|y| result[y][x] = column[y]);
    }
    result
}

fn transposed(rows: &Samples) -> Samples {
    from_fn(|x| from_fn(|y| rows[y][x]))
}

#[inline(always)]
fn analyze([a, b, c, d, e, f, g, h]: [f32; 8]) -> [f32; 8] {
    let (outer, inner) = ((a + h) + (d + e), (b + g) + (c + f));
    let [f2, f6] = rotate((a + h) - (d + e), (b + g) - (c + f));
    let [f1, f3, f5, f7] = odd_part([a - h, b - g, c - f, d - e]);
    [C4 * (outer + inner), f1, f2, f3, C4 * (outer - inner), f5, f6, f7]
}

#[inline(always)]
fn synthesize([f0, f1, f2, f3, f4, f5, f6, f7]: [f32; 8]) -> [f32; 8] {
    let (outer, inner) = (C4 * (f0 + f4), C4 * (f0 - f4));
    let [p, q] = rotate(f2, f6);
    let [a, b, c, d] = [outer + p, inner + q, inner - q, outer - p];
    let [e, f, g, h] = odd_part([f1, f3, f5, f7]);
    [a + e, b + f, c + g, d + h, d - h, c - g, b - f, a - e]
}

/// This matrix and that of [`odd_part`] are symmetric, so they serve both directions.
#[inline(always)]
fn rotate(a: f32, b: f32) -> [f32; 2] {
    [C2 * a + C6 * b, C6 * a - C2 * b]
}

#[inline(always)]
fn odd_part([a, b, c, d]: [f32; 4]) -> [f32; 4] {
    [
        C1 * a + C3 * b + C5 * c + C7 * d,
        C3 * a - C7 * b - C1 * c - C5 * d,
        C5 * a - C1 * b + C7 * c + C3 * d,
        C7 * a - C5 * b + C3 * c - C1 * d,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_zigzag_order_is_that_of_the_specification() {
        assert_eq!(ZIGZAG[..7], [[0, 0], [1, 0], [0, 1], [0, 2], [1, 1], [2, 0], [3, 0]]);
        assert_eq!(ZIGZAG[58..], [[5, 7], [6, 6], [7, 5], [7, 6], [6, 7], [7, 7]]);
    }

    #[test]
    fn each_coefficient_stands_for_its_cosine() {
        let wave = |frequency: usize, at: usize| {
            let amplitude = if frequency == 0 { 0.125f32.sqrt() } else { 0.5 };
            amplitude * libm::cosf((2 * at + 1) as f32 * frequency as f32 * std::f32::consts::PI / 16.0)
        };
        for (position, [u, v]) in ZIGZAG.into_iter().enumerate() {
            let samples: Samples = from_fn(|y| from_fn(|x| wave(u, x) * wave(v, y)));
            let spectrum: Spectrum = from_fn(|other| f32::from(other == position));
            let are_close = |a: &[f32], b: &[f32]| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-5);
            assert!(are_close(&forward(&samples), &spectrum), "{u} {v}");
            assert!(are_close(inverse([(position, 1.0)].into_iter()).as_flattened(), samples.as_flattened()));
        }
    }
}
