//! Printing lines that may hold a user's text.

use std::io::{self, Write};
use std::sync::OnceLock;

use crate::failure::{Failure, Outcome};

static LOST_RESULTS: OnceLock<io::Error> = OnceLock::new();

#[derive(Clone, Copy)]
pub(crate) enum Channel {
    Results,
    Errors,
}

pub(crate) fn print(channel: Channel, lines: impl IntoIterator<Item = impl AsRef<str>>) {
    write(channel, &String::from_iter(lines.into_iter().map(|line| printable(line.as_ref()) + "\n")));
}

/// It has JSON's own escapes for what could steer a terminal.
pub(crate) fn print_json(json: &serde_json::Value) {
    let escape =
        |own: char| if own != '\n' && is_steering(own) { format!("\\u{:04x}", u32::from(own)) } else { own.into() };
    write(Channel::Results, &String::from_iter(format!("{json:#}\n").chars().map(escape)));
}

/// The marks that turn the direction of text count too.
fn is_steering(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn write(channel: Channel, text: &str) {
    match channel {
        Channel::Errors => _ = io::stderr().write_all(text.as_bytes()),
        // A reader that has gone away, as `head` does, is no failure of the run.
        Channel::Results => match io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => _ = LOST_RESULTS.set(error),
            _ => {}
        },
    }
}

/// Fails if results could not be printed.
pub(crate) fn finish() -> Outcome {
    LOST_RESULTS.get().map_or(Ok(()), |error| Err(Failure::of("standard output".as_ref(), error)))
}

/// Names in a model must not be able to move the cursor or start a line of their own.
pub(crate) fn printable(line: &str) -> String {
    let escape = |character: char| {
        if is_steering(character) { character.escape_default().collect() } else { character.to_string() }
    };
    line.chars().map(escape).collect()
}

pub(crate) fn warn(warnings: impl IntoIterator<Item = impl std::fmt::Display>) {
    print(Channel::Errors, warnings.into_iter().map(|warning| format!("warning: {warning}")));
}

/// Rows of a label and a text, under a heading.
pub(crate) fn block(heading: String, rows: Vec<(&str, String)>) -> Vec<String> {
    [heading].into_iter().chain(rows.into_iter().map(|(label, text)| format!("  {label:<13}{text}"))).collect()
}

/// `part` as a percentage of `whole`.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}
