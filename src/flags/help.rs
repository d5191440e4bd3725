//! The text of `-h`.

use gltfpack_pipeline::GENERATOR;

use super::flag::{Flag, Takes};
use super::table::{PRESETS, TOPICS};

pub(crate) fn help() -> Vec<String> {
    let mut lines = vec![
        format!("{GENERATOR}: writes the same glTF scene in fewer bytes"),
        String::new(),
        "Usage: gltfpack-rs -i INPUT -o OUTPUT [FLAGS]".to_owned(),
    ];
    let width = super::table::flags().map(|flag| synopsis(flag).len()).max().unwrap_or(0);
    for (topic, flags) in TOPICS {
        lines.extend([String::new(), format!("{topic}:")]);
        lines.extend(flags.iter().map(|flag| format!("  {:width$}  {}", synopsis(flag), flag.help)));
    }
    lines.extend([String::new(), "Presets:".to_owned()]);
    lines.extend(PRESETS.iter().map(|(name, (purpose, flags))| format!("  {name:10}{purpose}: {flags}")));
    lines.extend([String::new(), "Exit status: 0 done, 1 an input or an output failed, 2 wrong usage.".to_owned()]);
    lines
}

fn synopsis(flag: &Flag) -> String {
    let short = if flag.short.is_empty() { String::new() } else { format!("-{},", flag.short) };
    let value = match flag.takes {
        Takes::Nothing => String::new(),
        Takes::Value(name) => format!(" {name}"),
        Takes::Optional(name) => format!(" [{name}]"),
        Takes::Classes => " [C]".to_owned(),
        Takes::ClassesAndValue(name) => format!(" [C] {name}"),
    };
    format!("{short:5} --{}{value}", flag.long)
}
