//! The text of `-h`.

use gltfpack_pipeline::GENERATOR;

use super::flag::{Command, Flag, Takes};
use super::table::{PRESETS, TOPICS};

pub(super) const PURPOSE: &str = "writes the same glTF scene in fewer bytes";
pub(super) const EXIT_STATUS: &str = "0 done, 1 an input, an output or a check failed, 2 wrong usage.";
/// What follows the program's name, and what that does.
pub(super) const USAGE: [(&str, &str); 6] = [
    ("-i INPUT -o OUTPUT [FLAGS]", "optimize a model"),
    ("-i PATH... -o FOLDER/ [FLAGS]", "optimize several, or whole folders"),
    ("inspect PATH... [FLAGS]", "show what a model costs, what would help, and its faults"),
    ("compare BEFORE AFTER [FLAGS]", "measure how far two models are apart"),
    ("completions SHELL", "print completions for bash, zsh, fish or powershell"),
    ("manual", "print the manual page"),
];

/// That of the main command lists the flags of all.
pub(super) fn help(command: Command) -> Vec<String> {
    let is_listed = |flag: &&Flag| command == Command::Pack || flag.commands.contains(&command);
    let mut lines = vec![format!("{GENERATOR}: {PURPOSE}"), String::new(), "Usage:".to_owned()];
    let usages = USAGE.iter().filter(|(usage, _)| usage.starts_with(command.name()));
    lines.extend(usages.map(|(usage, purpose)| format!("  gltfpack-rs {usage:31}{purpose}")));
    let width = super::table::flags().filter(is_listed).map(|flag| synopsis(flag).len()).max().unwrap_or(0);
    for (topic, flags) in TOPICS.iter().filter(|(_, flags)| flags.iter().any(|flag| is_listed(&flag))) {
        lines.extend([String::new(), format!("{topic}:")]);
        lines.extend(flags.iter().filter(is_listed).map(|flag| format!("  {:width$}  {}", synopsis(flag), flag.help)));
    }
    if command == Command::Pack {
        lines.extend([String::new(), "Presets:".to_owned()]);
        lines.extend(PRESETS.iter().map(|(name, (purpose, flags))| format!("  {name:10}{purpose}: {flags}")));
    }
    lines.extend([String::new(), format!("Exit status: {EXIT_STATUS}")]);
    lines
}

pub(super) fn synopsis(flag: &Flag) -> String {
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
