//! Property types that read what exporters really write, and write it back in the fewest bytes.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};
use serde::{Serialize, Serializer};

use crate::{Id, json};

/// This is a JSON object whose values have one type.
pub(crate) type Members<T> = BTreeMap<String, T>;

/// Reads `null` as an absent property.
pub(super) fn or_default<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(json: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or_default())
}

/// This maps attribute names to accessors. A `null` accessor is treated as absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Attributes(Members<Uint>);

impl<'de> Deserialize<'de> for Attributes {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let members = Members::<Option<Uint>>::deserialize(json)?;
        Ok(members.into_iter().filter_map(|(name, index)| Some((name, index?))).collect())
    }
}

impl FromIterator<(String, Uint)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (String, Uint)>>(members: I) -> Self {
        Self(members.into_iter().collect())
    }
}

impl Deref for Attributes {
    type Target = Members<Uint>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Attributes {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// This is an index, a count or a size, which may be written as `1.0`. It is below 2^53, so short sums cannot overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Uint(pub(crate) u64);

impl Uint {
    pub(crate) fn get(self) -> usize {
        usize::try_from(self.0).unwrap_or(usize::MAX)
    }

    /// Converts to an id. An index that is too large becomes one that is out of every range.
    pub(crate) fn id<T>(self) -> Id<T> {
        Id::new(self.0.min(u32::MAX.into()) as usize)
    }
}

impl From<usize> for Uint {
    fn from(value: usize) -> Self {
        Self(value as u64)
    }
}

impl<T> From<Id<T>> for Uint {
    fn from(id: Id<T>) -> Self {
        id.index().into()
    }
}

impl<'de> Deserialize<'de> for Uint {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        struct UintVisitor;

        impl Visitor<'_> for UintVisitor {
            type Value = Uint;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a non-negative integer")
            }

            fn visit_u64<E: de::Error>(self, value: u64) -> Result<Uint, E> {
                self.visit_f64(value as f64)
            }

            fn visit_f64<E: de::Error>(self, value: f64) -> Result<Uint, E> {
                let whole = json::exact_integer(value).and_then(|whole| u64::try_from(whole).ok());
                whole.map(Uint).ok_or_else(|| E::invalid_value(Unexpected::Float(value), &self))
            }
        }
        json.deserialize_f64(UintVisitor)
    }
}

/// This number is written without a trailing `.0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(transparent)]
pub(crate) struct Real(pub(crate) f64);

impl Real {
    /// Returns the shortest decimal that reads back as the same single-precision value.
    pub(crate) fn single(value: f32) -> Self {
        Self(json::shortest_single(value))
    }
}

impl Serialize for Real {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        match json::exact_integer(self.0) {
            Some(whole) => json.serialize_i64(whole),
            None => json.serialize_f64(self.0),
        }
    }
}
