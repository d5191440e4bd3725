//! Estimates how much noise the quantization of a JPEG has left in its pixels.

use super::end_marker::segments;

const DEFINE_QUANTIZATION_TABLES: u8 = 0xdb;
/// Only this many coefficients count, in zigzag order. Most later ones are quantized to zero, which adds no noise.
const LOW_FREQUENCIES: usize = 10;

/// Returns the mean squared error of the low frequencies in a JPEG's first quantization table, which is that of luma.
pub(crate) fn jpeg_noise(file: &[u8]) -> Option<f32> {
    let (_, table) = segments(file).find(|&(marker, _)| marker == DEFINE_QUANTIZATION_TABLES)?;
    // The first byte is zero for table 0 with 8-bit steps.
    let steps = table.strip_prefix(&[0])?.get(..LOW_FREQUENCIES)?;
    let squares: f32 = steps.iter().map(|&step| f32::from(step) * f32::from(step)).sum();
    Some(squares / (12.0 * LOW_FREQUENCIES as f32))
}
