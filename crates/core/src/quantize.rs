//! Conversions of single numbers to narrower forms.

const F32_MANTISSA_BITS: u32 = 23;
const F32_INFINITY: u32 = 0x7f80_0000;
const HALF_INFINITY: u32 = 0x7c00;
const HALF_NAN: u32 = 0x7e00;
const HALF_MIN_NORMAL: u32 = 0x0400;
/// How many more mantissa bits `f32` has than a half.
const EXTRA_MANTISSA_BITS: u32 = 13;
/// The difference between the two exponent biases, in the place of an `f32` exponent.
const EXTRA_BIAS: u32 = (127 - 15) << F32_MANTISSA_BITS;

/// Maps `0.0..=1.0` to the nearest integer in `0..=2^bits - 1`. Other values are clamped, and NaN gives 0.
///
/// # Panics
///
/// If `bits` is not in `1..=32`.
#[inline]
pub fn unorm(value: f32, bits: u32) -> u32 {
    assert!((1..=32).contains(&bits), "a unorm has 1 to 32 bits");
    let one = f64::from(u32::MAX >> (32 - bits));
    (f64::from(value.clamp(0.0, 1.0)) * one + 0.5) as u32
}

/// Maps `-1.0..=1.0` to the nearest integer in `-max..=max`, where `max` is `2^(bits - 1) - 1`. Other values are
/// clamped, and NaN gives 0.
///
/// # Panics
///
/// If `bits` is not in `1..=32`.
#[inline]
pub fn snorm(value: f32, bits: u32) -> i32 {
    assert!((1..=32).contains(&bits), "an snorm has 1 to 32 bits");
    let scaled = f64::from(value.clamp(-1.0, 1.0)) * f64::from(i32::MAX >> (32 - bits));
    (scaled + 0.5f64.copysign(scaled)) as i32
}

/// Returns the bits of the nearest IEEE 754 half, with ties to even. Subnormals, infinities and NaN are kept.
#[inline]
pub fn to_half(value: f32) -> u16 {
    let sign = value.to_bits() >> 16 & 0x8000;
    let magnitude = value.abs();
    let half = if magnitude.is_nan() {
        HALF_NAN
    } else if magnitude < from_half(HALF_MIN_NORMAL as u16) {
        // Above 0.5, floats are as far apart as subnormal halves are, so the addition does the rounding.
        (magnitude + 0.5).to_bits() - 0.5f32.to_bits()
    } else {
        let rounded = round_off(magnitude.to_bits() - EXTRA_BIAS, EXTRA_MANTISSA_BITS);
        (rounded >> EXTRA_MANTISSA_BITS).min(HALF_INFINITY)
    };
    (sign | half) as u16
}

/// Returns the exact value of an IEEE 754 half.
#[inline]
pub fn from_half(half: u16) -> f32 {
    let sign = u32::from(half & 0x8000) << 16;
    let magnitude = match u32::from(half & 0x7fff) {
        subnormal @ ..HALF_MIN_NORMAL => (subnormal as f32 / (1 << 24) as f32).to_bits(),
        normal @ HALF_MIN_NORMAL..HALF_INFINITY => (normal << EXTRA_MANTISSA_BITS) + EXTRA_BIAS,
        special => special << EXTRA_MANTISSA_BITS | F32_INFINITY,
    };
    f32::from_bits(sign | magnitude)
}

/// Rounds to the nearest float that uses only the top `bits` of the 23 mantissa bits, which compresses better.
/// Finite values stay finite; infinities and NaN are kept.
///
/// # Panics
///
/// If `bits` is over 23.
#[inline]
pub fn reduce_mantissa(value: f32, bits: u32) -> f32 {
    assert!(bits <= F32_MANTISSA_BITS, "a float has 23 mantissa bits");
    if !value.is_finite() || bits == F32_MANTISSA_BITS {
        return value;
    }
    let dropped = F32_MANTISSA_BITS - bits;
    let largest = F32_INFINITY - (1 << dropped);
    f32::from_bits(round_off(value.abs().to_bits(), dropped).min(largest)).copysign(value)
}

/// Rounds to a multiple of `2^dropped`, with ties to even. A carry out of a mantissa rightly raises its exponent.
#[inline]
fn round_off(bits: u32, dropped: u32) -> u32 {
    let low = (1 << dropped) - 1;
    (bits + low / 2 + (bits >> dropped & 1)) & !low
}
