//! Quantizes single numbers to normalized integers, half floats and reduced-precision floats.

const F32_MANTISSA_BITS: u32 = 23;
const F32_INFINITY: u32 = 0x7f80_0000;
/// Setting this bit turns a half's infinity into a NaN.
const HALF_QUIET: u32 = 0x0200;
const HALF_MIN_NORMAL: f32 = 1.0 / (1 << 14) as f32;
/// An `f32` has this many more mantissa bits than a half.
const EXTRA_MANTISSA_BITS: u32 = 13;
/// This is the difference between the two exponent biases, shifted to the position of an `f32` exponent.
const EXTRA_BIAS: u32 = (127 - 15) << F32_MANTISSA_BITS;

/// Maps `0.0..=1.0` to the nearest integer in `0..=2^bits - 1`. Other values are clamped, and NaN gives 0.
///
/// ```
/// assert_eq!(gltfpack_core::quantize::unorm(0.5, 8), 128);
/// ```
///
/// # Panics
///
/// Panics if `bits` is not in `1..=32`.
#[inline]
pub fn unorm(value: f32, bits: u32) -> u32 {
    assert!((1..=32).contains(&bits), "a unorm has 1 to 32 bits");
    let one = f64::from(u32::MAX >> (32 - bits));
    (f64::from(value.clamp(0.0, 1.0)) * one + 0.5) as u32
}

/// Maps `-1.0..=1.0` to the nearest integer in `-max..=max`, where `max` is `2^(bits - 1) - 1`. Other values are
/// clamped, and NaN gives 0.
///
/// ```
/// assert_eq!(gltfpack_core::quantize::snorm(-1.0, 8), -127);
/// ```
///
/// # Panics
///
/// Panics if `bits` is not in `1..=32`.
#[inline]
pub fn snorm(value: f32, bits: u32) -> i32 {
    assert!((1..=32).contains(&bits), "an snorm has 1 to 32 bits");
    let scaled = f64::from(value.clamp(-1.0, 1.0)) * f64::from(i32::MAX >> (32 - bits));
    (scaled + 0.5f64.copysign(scaled)) as i32
}

/// Returns the bits of the nearest IEEE 754 half, with ties to even. Subnormals, infinities and NaN are kept.
///
/// ```
/// assert_eq!(gltfpack_core::quantize::to_half(1.0), 0x3c00);
/// ```
#[inline]
pub fn to_half(value: f32) -> u16 {
    let magnitude = value.abs();
    // 65,536 converts to the bits of infinity.
    let capped = if magnitude < 65_536.0 { magnitude } else { 65_536.0 };
    let power = f32::from_bits(capped.to_bits() & F32_INFINITY);
    let power = if power > HALF_MIN_NORMAL { power } else { HALF_MIN_NORMAL };
    // Floats above `coarse` are as far apart as halves are at `power`, so the addition leaves the rounded mantissa in
    // the low bits.
    let coarse = power * (1 << EXTRA_MANTISSA_BITS) as f32;
    let half = (capped + coarse).to_bits() + ((power.to_bits() - HALF_MIN_NORMAL.to_bits()) >> EXTRA_MANTISSA_BITS);
    (value.to_bits() >> 16 & 0x8000 | half | (u32::from(value.is_nan()) * HALF_QUIET)) as u16
}

/// Returns the exact value of an IEEE 754 half.
///
/// ```
/// assert_eq!(gltfpack_core::quantize::from_half(0xc000), -2.0);
/// ```
#[inline]
pub fn from_half(half: u16) -> f32 {
    let sign = u32::from(half & 0x8000) << 16;
    let bits = u32::from(half & 0x7fff) << EXTRA_MANTISSA_BITS;
    let magnitude = f32::from_bits(bits + EXTRA_BIAS);
    // A subnormal now has a leading one and half its scale. Undoing that gives a smaller value only for subnormals.
    let subnormal = magnitude + magnitude - HALF_MIN_NORMAL;
    let finite = if subnormal < magnitude { subnormal } else { magnitude };
    f32::from_bits(sign | finite.to_bits() | if magnitude >= 65_536.0 { F32_INFINITY } else { 0 })
}

/// Rounds to the nearest float that uses only the top `bits` of the 23 mantissa bits, which compresses better.
/// Finite values stay finite; infinities and NaN are kept.
///
/// ```
/// assert_eq!(gltfpack_core::quantize::reduce_mantissa(1.3, 2), 1.25);
/// ```
///
/// # Panics
///
/// Panics if `bits` is over 23.
#[inline]
pub fn reduce_mantissa(value: f32, bits: u32) -> f32 {
    assert!(bits <= F32_MANTISSA_BITS, "a float has 23 mantissa bits");
    let dropped = F32_MANTISSA_BITS - bits;
    let low = (1 << dropped) - 1;
    // Ties round to even. A carry out of the mantissa correctly raises the exponent, but must not reach infinity.
    let rounding = low / 2 + (value.to_bits() >> dropped & 1 & low);
    let rounding = if value.abs() < f32::from_bits(F32_INFINITY - 1 - low) { rounding } else { 0 };
    f32::from_bits((value.to_bits() + rounding) & if value.is_nan() { u32::MAX } else { !low })
}

/// Returns the smallest exponent, at least `min_exponent`, for a quantization grid with a step of `2^exponent`. On that
/// grid the box from `low` to `high` spans at most `2^bits - 1` steps, and every coordinate fits a signed 24-bit
/// integer.
///
/// Clusters that are quantized to such a grid can be stored as small offsets from an anchor, and still meet exactly if
/// they share the exponent.
///
/// ```
/// // Four metres in 12 bits are millimetres.
/// assert_eq!(gltfpack_core::quantize::position_exponent([0.0; 3], [3.9, 1.0, 1.0], -16, 12), -10);
/// ```
///
/// # Panics
///
/// Panics if the box is not finite, `min_exponent` is not in `-126..=127`, or `bits` is not in `2..=24`.
pub fn position_exponent(low: [f32; 3], high: [f32; 3], min_exponent: i32, bits: u32) -> i32 {
    assert!((-126..=127).contains(&min_exponent) && (2..=24).contains(&bits), "an argument is out of range");
    let [low, high] = [low, high].map(|corner| glam::Vec3::from(corner).as_dvec3());
    assert!(low.is_finite() && high.is_finite(), "the box must be finite");
    // This gives the exponent of the smallest power of two that is at least `value`.
    let ceiling = |value: f64| ((value.to_bits() + (1 << 52) - 1) >> 52) as i32 - 1023;
    let steps = f64::from((1 << bits) - 1);
    let max_magnitude = low.abs().max(high.abs()).max_element();
    let exponent = min_exponent
        .max(ceiling(max_magnitude / f64::from((1 << 23) - 1)))
        .max(ceiling((high - low).abs().max_element() / steps));
    // Rounding may move each end of the box outwards, whichever way it breaks ties.
    let scale = f64::from_bits(((1023 - exponent) as u64) << 52);
    let nearest = |value: f64| (value * scale + f64::from(1 << 24) + 0.5) as i32;
    let fits = (0..3).all(|axis| nearest(high[axis]) + nearest(-low[axis]) - (2 << 24) < 1 << bits);
    exponent + i32::from(!fits)
}
