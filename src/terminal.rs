//! Prints lines that may contain untrusted text.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;

use gltfpack_pipeline::{Error, Result};

/// The first error in writing to standard output, which fails the run at its end.
static STDOUT_ERROR: OnceLock<Error> = OnceLock::new();

#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

/// Prints each line with its control characters escaped.
pub(crate) fn print(stream: Stream, lines: impl IntoIterator<Item = impl AsRef<str>>) {
    write(stream, &String::from_iter(lines.into_iter().map(|line| printable(line.as_ref()) + "\n")));
}

/// Prints JSON to standard output, with JSON's escapes for all control characters.
pub(crate) fn print_json(json: &serde_json::Value) {
    let escape = |character: char| match character {
        _ if character != '\n' && is_control(character) => format!("\\u{:04x}", u32::from(character)),
        _ => character.into(),
    };
    write(Stream::Stdout, &String::from_iter(format!("{json:#}\n").chars().map(escape)));
}

/// Prints each warning as a line on standard error.
pub(crate) fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    print(Stream::Stderr, warnings.into_iter().map(|warning| format!("warning: {warning}")));
}

fn write(stream: Stream, text: &str) {
    match stream {
        Stream::Stderr => _ = io::stderr().write_all(text.as_bytes()),
        Stream::Stdout => match io::stdout().write_all(text.as_bytes()) {
            // A reader that closes the pipe early, as `head` does, does not fail the run.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => _ = STDOUT_ERROR.set(error.into()),
            _ => {}
        },
    }
}

/// Fails if anything could not be written to standard output.
pub(crate) fn check_stdout() -> Result<()> {
    STDOUT_ERROR.get().map_or(Ok(()), |error| Err(error.clone().in_file("standard output")))
}

/// Returns whether a character is a control character, or one that overrides the direction of text.
fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes control characters, so that a name in a model cannot move the cursor or start a new line.
pub(crate) fn printable(line: &str) -> String {
    let escape = |character: char| {
        if is_control(character) { character.escape_default().collect() } else { character.to_string() }
    };
    line.chars().map(escape).collect()
}

/// Lays out rows of a label and a text under a heading.
pub(crate) fn block(heading: String, rows: Vec<(&str, String)>) -> Vec<String> {
    [heading].into_iter().chain(rows.into_iter().map(|(label, text)| format!("  {label:<13}{text}"))).collect()
}

/// Formats `part` as a percentage of `total`.
pub(crate) fn percent(part: u64, total: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / total.max(1) as f64)
}
