//! Writes the TypeScript type of the options from the table of flags.

use std::fmt::Write;

use anyhow::Result;
use gltfpack_pipeline::flags::{Flag, TOPICS, Takes};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../js/src/options.ts");
const START: &str = "\
// `cargo xtask options-type` writes this file from the table of flags.

type Value = string | number;
type Values = Value | Value[] | Record<string, Value>;

/** The keys of the config file that apply to one model. They apply in order, and `preset` first. */
export interface Options {
";

fn type_of(flag: &Flag) -> &'static str {
    match flag.takes {
        Takes::Nothing => "boolean",
        Takes::Required(_) | Takes::ClassesAndValue(_) => "Values",
        Takes::Optional(_) | Takes::Classes => "boolean | Values",
    }
}

fn text() -> String {
    let mut text = START.to_owned();
    for flag in TOPICS.iter().flat_map(|(_, rows)| *rows).map(|row| &row.flag) {
        _ = writeln!(text, "  /** {} */\n  {:?}?: {};", flag.help.replace("*/", "*\\/"), flag.long, type_of(flag));
    }
    text + "}\n"
}

pub(crate) fn write() -> Result<()> {
    Ok(std::fs::write(PATH, text())?)
}

#[test]
fn the_committed_type_has_every_flag() {
    assert!(std::fs::read_to_string(PATH).unwrap().replace('\r', "") == text(), "run `cargo xtask options-type`");
}
