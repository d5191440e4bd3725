//! Reads JSON values that may be absent.

use serde_json::Value;

/// Returns the items of an array, or no items if the value is absent.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns an index or a size, or zero if the value is absent.
pub fn index(value: &Value) -> usize {
    value.as_f64().unwrap_or(0.0) as usize
}

pub(crate) fn numbers(value: &Value) -> Vec<f64> {
    list(value).iter().filter_map(Value::as_f64).collect()
}
