//! The table of options, with a file for each topic. To add an option, add a field and one row.

mod animation;
mod bake;
mod checks;
mod compression;
mod edits;
mod engines;
mod look;
mod meshes;
mod meshlets;
mod scene;
mod simplify;
mod textures;

use serde_json::Value as Json;

use super::{Builder, Row, Takes, Value};
use crate::options::Options;
pub(super) use textures::CLASSES;

type Rows = &'static [Row<Access>];

/// This table has every option, under the headings of the help.
///
/// Options are serialized in this order, so a flag that others override, such as `--keep-data`, comes after them.
pub static TOPICS: &[(&str, &[Row<Access>])] = &[
    ("Compression", compression::COMPRESSION),
    ("The smallest file for a look, or the best look for a size", look::LOOK),
    ("Vertex precision", compression::PRECISION),
    ("Textures (C is color, normal or attrib, or several with commas; the default is all)", textures::TEXTURES),
    ("Meshes", meshes::MESHES),
    ("Simplification", simplify::SIMPLIFICATION),
    ("Atlases and baking", bake::BAKING),
    ("Meshlets", meshlets::MESHLETS),
    ("Strips, extra indices and opacity maps", engines::ENGINES),
    ("Animation", animation::ANIMATION),
    ("Scene", scene::SCENE),
    ("Edits", edits::EDITS),
    ("Checks", checks::CHECKS),
    (LIMITS, checks::LIMITS),
];

const LIMITS: &str = "Limits on untrusted input";

pub(super) fn rows() -> impl Iterator<Item = &'static Row<Access>> {
    TOPICS.iter().flat_map(|(_, rows)| *rows)
}

pub(super) fn rows_without_limits() -> impl Iterator<Item = &'static Row<Access>> {
    TOPICS.iter().filter(|(heading, _)| *heading != LIMITS).flat_map(|(_, rows)| *rows)
}

pub(super) fn find(long: &str) -> Option<&'static Row<Access>> {
    rows().find(|row| row.flag.long == long)
}

/// The functions that set an option from its flag, and read it back as the value of its key.
pub struct Access(Functions);

enum Functions {
    Toggle(fn(&mut Options) -> &mut bool),
    Switch(fn(&mut Builder), fn(&Options) -> bool),
    Option(Setter, fn(&Options) -> Json),
}

type Setter = fn(&mut Builder, &mut Value) -> Result<(), String>;

impl Access {
    pub(super) fn set(&self, builder: &mut Builder, value: &mut Value) -> Result<(), String> {
        match self.0 {
            Functions::Toggle(field) => *field(&mut builder.options) = true,
            Functions::Switch(set, _) => set(builder),
            Functions::Option(set, _) => set(builder, value)?,
        }
        Ok(())
    }

    /// Returns the value of the key, unless the option has its default. It does not change `options`.
    pub(super) fn get(&self, options: &mut Options) -> Option<Json> {
        let value = match self.0 {
            Functions::Toggle(field) => Json::Bool(*field(options)),
            Functions::Switch(_, get) => Json::Bool(get(options)),
            Functions::Option(_, get) => get(options),
        };
        match &value {
            Json::Null | Json::Bool(false) => None,
            Json::Array(items) if items.is_empty() => None,
            Json::Object(members) if members.is_empty() => None,
            _ => Some(value),
        }
    }
}

/// Creates the row of a flag that only sets one field to true.
const fn toggle(
    short: &'static str,
    long: &'static str,
    help: &'static str,
    field: fn(&mut Options) -> &mut bool,
) -> Row<Access> {
    Row::new(short, long, Takes::Nothing, help, Access(Functions::Toggle(field)))
}

/// Creates the row of any other flag without a value.
const fn switch(
    short: &'static str,
    long: &'static str,
    help: &'static str,
    set: fn(&mut Builder),
    get: fn(&Options) -> bool,
) -> Row<Access> {
    Row::new(short, long, Takes::Nothing, help, Access(Functions::Switch(set, get)))
}

/// Creates the row of a flag with a value. `get` returns null or an empty list for the default.
const fn option(
    short: &'static str,
    long: &'static str,
    takes: Takes,
    help: &'static str,
    set: Setter,
    get: fn(&Options) -> Json,
) -> Row<Access> {
    Row::new(short, long, takes, help, Access(Functions::Option(set, get)))
}

/// Converts a float. One that JSON cannot hold becomes a string, so that the check of ranges sees it.
fn float(number: Option<impl ToString>) -> Json {
    let convert = |text: String| text.parse().map_or(Json::String(text), Json::Number);
    number.map_or(Json::Null, |number| convert(number.to_string()))
}

fn texts(items: &[impl ToString]) -> Json {
    items.iter().map(ToString::to_string).collect()
}

fn unless_default<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

fn names<T>(choices: &[(&'static str, T)]) -> Vec<&'static str> {
    choices.iter().map(|(name, _)| *name).collect()
}

fn name_of<T: PartialEq>(choices: &[(&str, T)], chosen: Option<T>) -> Json {
    choices.iter().find(|(_, choice)| Some(choice) == chosen.as_ref()).map(|(name, _)| *name).into()
}
