//! Repairs values of the wrong JSON type, such as `"mesh": "0"` or `"interpolation": 0`.
//!
//! A value with one obvious meaning is converted. Any other is dropped, so that its property takes its default. The
//! parser rejects what is still invalid after that, such as a missing required property.

use std::fmt::Display;

use serde_json::Value;

use super::{Attributes, Codec, Draco, Instancing, MeshoptView, Node, Nodes, Real, Root, Uint};
use crate::extensions::{DRACO, INSTANCING, MESHOPT_EXT, MESHOPT_KHR};
use crate::{AccessorType, Filter, Interpolation, JsonMap, Warnings};

/// This is the code of the warning for a property that was converted or dropped.
pub(crate) const BAD_PROPERTY: &str = "bad-property";

/// This trait repairs the JSON that a type is parsed from.
pub(crate) trait Coerce {
    /// Converts `value` to the JSON type that `Self` is parsed from. Returns false if that is not possible.
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool;

    /// Returns the replacement for an invalid item of an array. Without one, the item is removed.
    fn placeholder() -> Option<Value> {
        None
    }
}

/// Returns the start of a value's JSON, for a message.
pub(crate) fn excerpt(value: &Value) -> String {
    value.to_string().chars().take(40).collect()
}

fn convert(value: &mut Value, converted: Value, place: &dyn Display, warnings: &mut Warnings) {
    warnings.add(BAD_PROPERTY, format_args!("{place}: cannot be {}; read as {}", excerpt(value), excerpt(&converted)));
    *value = converted;
}

fn warn_of_drop(value: &Value, place: &dyn Display, warnings: &mut Warnings) {
    warnings.add(BAD_PROPERTY, format_args!("{place}: cannot be {}; dropped", excerpt(value)));
}

/// Turns a number in quotes into the number. Returns whether the value is a number afterwards.
pub(crate) fn unquote_number(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
    if let Some(number) = value.as_str().and_then(|text| text.trim().parse().ok()) {
        convert(value, Value::Number(number), place, warnings);
    }
    value.as_f64().is_some()
}

/// Repairs an optional property, or drops it.
pub(super) fn optional<T: Coerce>(object: &mut JsonMap, key: &str, place: &dyn Display, warnings: &mut Warnings) {
    let Some(value) = object.get_mut(key).filter(|value| !value.is_null()) else { return };
    let place = format_args!("{place}/{key}");
    if !T::coerce(value, &place, warnings) {
        warn_of_drop(value, &place, warnings);
        object.shift_remove(key);
    }
}

/// Repairs a required property. A list keeps all of its items, since others refer to them by position.
pub(super) fn required<T: Coerce>(object: &mut JsonMap, key: &str, place: &dyn Display, warnings: &mut Warnings) {
    let Some(value) = object.get_mut(key) else { return };
    let list = value.as_array().cloned();
    T::coerce(value, &format_args!("{place}/{key}"), warnings);
    if let Some(list) = list.filter(|list| value.as_array().is_some_and(|left| left.len() < list.len())) {
        *value = list.into();
    }
}

/// Repairs the `name` and the `extensions` that any object may have.
pub(super) fn name_and_extensions(object: &mut JsonMap, place: &dyn Display, warnings: &mut Warnings) {
    quote_number(object, "name", place, warnings);
    // An asset's version is the one other string that exporters write as a number.
    quote_number(object, "version", place, warnings);
    optional::<String>(object, "name", place, warnings);
    optional::<JsonMap>(object, "extensions", place, warnings);
}

/// Turns a property that is a number into its text.
pub(crate) fn quote_number(object: &mut JsonMap, key: &str, place: &dyn Display, warnings: &mut Warnings) {
    if let Some(number) = object.get_mut(key).filter(|value| value.is_number()) {
        convert(number, number.to_string().into(), &format_args!("{place}/{key}"), warnings);
    }
}

/// Returns the JSON key of a field of a schema struct.
pub(super) fn camel_case(field: &str) -> String {
    let mut words = field.trim_start_matches("r#").split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |key, word| key + &word[..1].to_ascii_uppercase() + &word[1..])
}

impl Root {
    /// Repairs the parts that parse as any JSON, and are given their types only later.
    pub(crate) fn coerce_untyped(&mut self, warnings: &mut Warnings) {
        let lists =
            [("materials", &mut self.materials), ("samplers", &mut self.samplers), ("cameras", &mut self.cameras)];
        for (list, objects) in lists {
            for (index, object) in objects.iter_mut().enumerate() {
                name_and_extensions(object, &format_args!("/{list}/{index}"), warnings);
            }
        }
        for (index, view) in self.buffer_views.iter_mut().enumerate() {
            let Some(all) = &mut view.extensions else { continue };
            for name in [MESHOPT_EXT, MESHOPT_KHR] {
                required::<MeshoptView>(all, name, &format_args!("/bufferViews/{index}/extensions"), warnings);
            }
        }
        for (mesh_index, mesh) in self.meshes.iter_mut().enumerate() {
            for (index, primitive) in mesh.primitives.iter_mut().enumerate() {
                let Some(all) = &mut primitive.extensions else { continue };
                let place = format_args!("/meshes/{mesh_index}/primitives/{index}/extensions");
                required::<Draco>(all, DRACO, &place, warnings);
            }
        }
        for (index, node) in self.nodes.0.iter_mut().enumerate().filter(|(_, node)| !node.meta.extensions.is_empty()) {
            let place = format_args!("/nodes/{index}/extensions");
            optional::<Instancing>(&mut node.meta.extensions, INSTANCING, &place, warnings);
        }
    }
}

impl Coerce for Uint {
    /// Some exporters write -1 for an absent link. The parser validates any other number.
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        unquote_number(value, place, warnings) && value.as_f64() != Some(-1.0)
    }
}

impl Coerce for Real {
    /// JavaScript writes NaN as `null`, and viewers read that as 0.
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        if value.is_null() {
            convert(value, 0.into(), place, warnings);
        }
        unquote_number(value, place, warnings)
    }

    fn placeholder() -> Option<Value> {
        Some(0.into())
    }
}

impl Coerce for bool {
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        if !value.is_boolean() {
            match excerpt(value).trim_matches('"').to_ascii_lowercase().as_str() {
                "1" | "true" => convert(value, true.into(), place, warnings),
                _ => return false,
            }
        }
        true
    }
}

impl Coerce for String {
    fn coerce(value: &mut Value, _: &dyn Display, _: &mut Warnings) -> bool {
        value.is_string()
    }
}

impl Coerce for JsonMap {
    fn coerce(value: &mut Value, _: &dyn Display, _: &mut Warnings) -> bool {
        value.is_object()
    }

    fn placeholder() -> Option<Value> {
        Some(Self::new().into())
    }
}

/// Writes the name of an enum's variant in capitals. Returns whether the value is a string.
fn capitalize(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
    if let Some(word) = value.as_str().filter(|word| word.contains(|letter: char| letter.is_ascii_lowercase())) {
        let capitals = word.to_ascii_uppercase();
        convert(value, capitals.into(), place, warnings);
    }
    value.is_string()
}

impl Coerce for Interpolation {
    /// Viewers play an interpolation that they do not know as `LINEAR`.
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        capitalize(value, place, warnings) && <Self as serde::Deserialize>::deserialize(&*value).is_ok()
    }
}

/// These enums say how bytes are decoded, so an unknown value is kept and becomes an error.
macro_rules! storage_enums {
    ($($name:ty),*) => {$(
        impl Coerce for $name {
            fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
                capitalize(value, place, warnings)
            }
        }
    )*};
}
storage_enums!(Codec, Filter, AccessorType);

impl Coerce for Attributes {
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        let Value::Object(members) = value else { return false };
        members.retain(|name, index| {
            let place = format_args!("{place}/{name}");
            let stays = index.is_null() || Uint::coerce(index, &place, warnings);
            if !stays {
                warn_of_drop(index, &place, warnings);
            }
            stays
        });
        true
    }

    fn placeholder() -> Option<Value> {
        JsonMap::placeholder()
    }
}

impl<T: Coerce> Coerce for Vec<T> {
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        let Value::Array(items) = value else { return false };
        let mut index = 0;
        items.retain_mut(|item| {
            let own = index;
            index += 1;
            let place = format_args!("{place}/{own}");
            if !T::coerce(item, &place, warnings) {
                warn_of_drop(item, &place, warnings);
                return T::placeholder().map(|placeholder| *item = placeholder).is_some();
            }
            true
        });
        true
    }
}

impl<const N: usize> Coerce for [Real; N] {
    /// Viewers read the first `N` numbers of a longer list.
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        if let Some(items) = value.as_array().filter(|items| items.len() > N) {
            let first = items[..N].to_vec();
            convert(value, first.into(), place, warnings);
        }
        let Value::Array(items) = value else { return false };
        let coerce = |(index, item)| Real::coerce(item, &format_args!("{place}/{index}"), warnings);
        items.len() == N && items.iter_mut().enumerate().all(coerce)
    }
}

impl Coerce for Nodes {
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        Vec::<Node>::coerce(value, place, warnings)
    }
}

impl<T: Coerce> Coerce for Option<T> {
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        T::coerce(value, place, warnings)
    }
}

impl<T: Coerce> Coerce for Box<T> {
    fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
        T::coerce(value, place, warnings)
    }
}
