//! Rounding numbers so that they print with few digits.

/// Powers of ten up to this one are exact in a double, so a quotient by them is the double nearest to a decimal.
const MAX_PLACES: i32 = 22;

/// Returns the number with the fewest decimal places that is within `tolerance` of `value`.
pub(crate) fn shortest_within(value: f64, tolerance: f64) -> f64 {
    let mut scale = 1.0;
    for _ in 0..=MAX_PLACES {
        let rounded = round_to_integer(value * scale) / scale;
        if (rounded - value).abs() <= tolerance {
            return rounded + 0.0;
        }
        scale *= 10.0;
    }
    value
}

/// Rounds to an integer without `f64::round`, whose call into the C library on x86-64 is measurable in large scenes.
fn round_to_integer(value: f64) -> f64 {
    const LEAST_WITHOUT_FRACTION: f64 = (1u64 << 52) as f64;
    if value.abs() < LEAST_WITHOUT_FRACTION { (value + 0.5f64.copysign(value)) as i64 as f64 } else { value }
}

/// Shortens each component of a vector, with a tolerance of `ratio` times the largest component.
pub(crate) fn shortest_relative<const N: usize>(values: [f64; N], ratio: f64) -> [f64; N] {
    let largest = values.iter().fold(0f64, |largest, value| largest.max(value.abs()));
    values.map(|value| shortest_within(value, largest * ratio))
}

#[test]
fn keeps_only_the_places_that_matter() {
    assert_eq!(shortest_within(0.30000001192092896, 1e-7), 0.3);
    assert_eq!(shortest_within(6378137.123456789, 1e-3), 6378137.123);
    assert_eq!(shortest_within(-1e-9, 1e-6).to_string(), "0");
    assert_eq!(shortest_within(1e-30, 0.0), 1e-30);
}
