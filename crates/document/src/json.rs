//! Helpers for the parts of a document that are kept as JSON.

use serde_json::Value;

/// This JSON object preserves the order of its members and every digit of its numbers.
pub type JsonMap = serde_json::Map<String, Value>;

/// Parses text whose depth has already been checked against the [`Limits`](crate::Limits).
pub(crate) fn parse<'a, T: serde::Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    let mut parser = parser(text);
    T::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value))
}

/// Returns a parser without a recursion limit, for text whose depth has already been checked.
pub(crate) fn parser(text: &str) -> serde_json::Deserializer<serde_json::de::StrRead<'_>> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    parser
}

/// Converts a value to a JSON number in its shortest exact form, such as `2` instead of `2.0`.
pub fn number(value: f64) -> Value {
    exact_integer(value).map_or_else(|| value.into(), Value::from)
}

/// Returns the value as an integer, if it is one that a double represents exactly.
pub(crate) fn exact_integer(value: f64) -> Option<i64> {
    (value.fract() == 0.0 && value.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64).then_some(value as i64)
}

/// Returns the value as an index. Some exporters write `1.0`.
pub(crate) fn as_index(value: &Value) -> Option<u32> {
    u32::try_from(exact_integer(value.as_f64()?)?).ok()
}

/// Returns the numbers of an array of length `N`.
pub(crate) fn as_numbers<const N: usize>(value: &Value) -> Option<[f64; N]> {
    value.as_array()?.iter().map(Value::as_f64).collect::<Option<Vec<f64>>>()?.try_into().ok()
}

/// Visits the values at `path`: keys joined by `/`, where `*` is every element or member. Nulls count as absent.
pub(crate) fn select<'a>(object: &'a JsonMap, path: &str, visit: &mut dyn FnMut(&'a Value)) {
    fn descend<'a>(value: &'a Value, path: Option<&str>, visit: &mut dyn FnMut(&'a Value)) {
        match (value, path.map(|path| (path, first_step(path)))) {
            (Value::Null, _) => {}
            (_, None) => visit(value),
            (Value::Array(items), Some((_, ("*", rest)))) => items.iter().for_each(|item| descend(item, rest, visit)),
            (Value::Object(members), Some((path, _))) => select(members, path, visit),
            _ => {}
        }
    }
    match first_step(path) {
        ("*", rest) => object.values().for_each(|member| descend(member, rest, visit)),
        (key, rest) => object.get(key).into_iter().for_each(|member| descend(member, rest, visit)),
    }
}

/// Visits the same values as [`select`], mutably.
pub(crate) fn select_mut(object: &mut JsonMap, path: &str, visit: &mut dyn FnMut(&mut Value)) {
    fn descend(value: &mut Value, path: Option<&str>, visit: &mut dyn FnMut(&mut Value)) {
        match (value, path.map(|path| (path, first_step(path)))) {
            (Value::Null, _) => {}
            (value, None) => visit(value),
            (Value::Array(items), Some((_, ("*", rest)))) => {
                items.iter_mut().for_each(|item| descend(item, rest, visit))
            }
            (Value::Object(members), Some((path, _))) => select_mut(members, path, visit),
            _ => {}
        }
    }
    match first_step(path) {
        ("*", rest) => object.values_mut().for_each(|member| descend(member, rest, visit)),
        (key, rest) => object.get_mut(key).into_iter().for_each(|member| descend(member, rest, visit)),
    }
}

/// Returns the remainders of the `paths` that pass through the member `key`.
pub(crate) fn paths_below<'a>(paths: &[&'a str], key: &str) -> Vec<&'a str> {
    let steps = paths.iter().filter(|path| !path.is_empty()).map(|path| first_step(path));
    steps.filter(|&(step, _)| step == "*" || step == key).map(|(_, rest)| rest.unwrap_or_default()).collect()
}

fn first_step(path: &str) -> (&str, Option<&str>) {
    path.split_once('/').map_or((path, None), |(step, rest)| (step, Some(rest)))
}

/// Returns the object under `key`. An empty object replaces a value that is absent or of another type.
pub(crate) fn object_entry<'a>(object: &'a mut JsonMap, key: &str) -> &'a mut JsonMap {
    let entry = object.entry(key).or_insert(Value::Null);
    if !entry.is_object() {
        *entry = JsonMap::new().into();
    }
    entry.as_object_mut().expect("just made an object")
}

/// Returns the double with the fewest decimal digits that rounds to `value`.
pub fn shortest_single(value: f32) -> f64 {
    if value.fract() == 0.0 && value.abs() < 1e7 {
        return value.into();
    }
    // Readers round twice, through a double, which in rare cases gives a neighbour.
    zmij::Buffer::new().format(value).parse().ok().filter(|&short: &f64| short as f32 == value).unwrap_or(value.into())
}
