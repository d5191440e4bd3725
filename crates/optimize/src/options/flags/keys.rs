//! Options as a map from the keys of the config file to their values, which is their serde form.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Map, Value as Json};

use super::{Builder, Flag, Given, Layer, Takes, closest, merge, table};
use crate::options::{Level, Options};

/// Returns the value of each use of `flag` that the value of its key stands for.
///
/// # Errors
/// If the value has the wrong type for the flag.
pub fn texts_of_key(flag: &Flag, value: &Json) -> Result<Vec<String>, String> {
    let text_of = |value: &Json| match value {
        Json::String(text) => Ok(text.clone()),
        Json::Number(number) => Ok(number.to_string()),
        _ => Err(format!("{}: expected a number or a string", flag.long)),
    };
    match (value, flag.takes) {
        (Json::Bool(false), _) => Ok(Vec::new()),
        (Json::Bool(true), Takes::Nothing | Takes::Optional(_) | Takes::Classes) => Ok(vec![String::new()]),
        (_, Takes::Nothing) => Err(format!("{}: expected true or false", flag.long)),
        (Json::Object(members), takes) => {
            let separator = if matches!(takes, Takes::ClassesAndValue(_)) { ' ' } else { '=' };
            members.iter().map(|(key, value)| Ok(format!("{key}{separator}{}", text_of(value)?))).collect()
        }
        (Json::Array(items), _) => {
            let texts: Vec<String> = items.iter().map(text_of).collect::<Result<_, _>>()?;
            Ok(if flag.repeats || texts.is_empty() { texts } else { vec![texts.join(",")] })
        }
        _ => Ok(vec![text_of(value)?]),
    }
}

/// Returns the message for a key that is neither one of `flags` nor one of `other_keys`.
pub fn unknown_key(key: &str, flags: &[&Flag], other_keys: &[&str]) -> String {
    let by_short_name = flags.iter().find(|flag| !key.is_empty() && flag.short == key).map(|flag| flag.long.to_owned());
    let known = flags.iter().map(|flag| flag.long).chain(other_keys.iter().copied()).map(str::to_owned);
    match by_short_name.or_else(|| closest(key, known)) {
        Some(name) => format!("unknown key {key:?}; did you mean {name}?"),
        None => format!("unknown key {key:?}; the keys are the long flags of --help"),
    }
}

fn uses(flag: &'static Flag, value: &Json) -> Result<Vec<Given>, String> {
    Ok(texts_of_key(flag, value)?.into_iter().map(|text| Given { flag, value: text.into() }).collect())
}

fn from_keys(keys: &Map<String, Json>) -> Result<Options, String> {
    let mut layer = Layer::default();
    for (key, value) in keys {
        let unknown = || unknown_key(key, &Vec::from_iter(table::rows().map(|row| &row.flag)), &[]);
        let flag = &table::find(key).ok_or_else(unknown)?.flag;
        layer.add(flag, uses(flag, value)?)?;
    }
    let mut builder = Builder::default();
    builder.apply_defaults(&merge([&layer], &[]))?;
    Ok(builder.options)
}

fn to_keys(options: &Options) -> Map<String, Json> {
    let mut options = options.clone();
    table::rows().filter_map(|row| Some((row.flag.long.to_owned(), row.action.get(&mut options)?))).collect()
}

/// Fails if an option has a value that its flag would refuse or clamp.
pub(crate) fn check_ranges(options: &Options) -> Result<(), String> {
    let mut options = options.clone();
    let mut scratch = Builder::default();
    // Globs and rules were checked when they were parsed. A program may lift the limits on inputs altogether.
    for row in table::rows_without_limits().filter(|row| !row.flag.repeats) {
        let Some(value) = row.action.get(&mut options) else { continue };
        for given in uses(&row.flag, &value)? {
            given.read(|value| {
                row.action.set(&mut scratch, value)?;
                value.clamping.take().map_or(Ok(()), |(rule, _)| Err(rule))
            })?;
        }
    }
    Ok(())
}

/// Returns a text that is equal for two sets of options if they give the same output.
fn fingerprint(options: &Options) -> String {
    let mut options = options.clone();
    if options.compression.level == Level::Auto && options.compression.is_customized() {
        options.compression.level = Level::Basic;
    }
    options.quantization.explicit = false;
    options.textures.describe = false;
    options.checks.pictures = false;
    options.checks.brotli = false;
    options.reading.input_folder = None;
    options.reading.common_folder = None;
    format!("{options:?}")
}

impl<'de> Deserialize<'de> for Options {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_keys(&Map::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Serialize for Options {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        check_ranges(self).map_err(ser::Error::custom)?;
        let keys = to_keys(self);
        if fingerprint(&from_keys(&keys).map_err(ser::Error::custom)?) != fingerprint(self) {
            return Err(ser::Error::custom("an option has a value that no key of the config file can express"));
        }
        Portable(&Json::Object(keys)).serialize(serializer)
    }
}

/// A value that any format can serialize. With `arbitrary_precision`, only serde_json understands its own numbers.
struct Portable<'a>(&'a Json);

impl Serialize for Portable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Json::Number(number) => match number.as_u64() {
                Some(integer) => serializer.serialize_u64(integer),
                None => serializer.serialize_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::Array(items) => serializer.collect_seq(items.iter().map(Portable)),
            Json::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key, Portable(value)))),
            other => other.serialize(serializer),
        }
    }
}
