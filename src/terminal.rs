//! Printing lines that may hold a user's text.

use std::io::{self, Write};

#[derive(Clone, Copy)]
pub(crate) enum Channel {
    Results,
    Errors,
}

pub(crate) fn print(channel: Channel, lines: impl IntoIterator<Item = impl AsRef<str>>) {
    let text: String = lines.into_iter().map(|line| printable(line.as_ref()) + "\n").collect();
    // A reader that has gone away, as `head` does, is no failure of the run.
    _ = match channel {
        Channel::Results => io::stdout().write_all(text.as_bytes()),
        Channel::Errors => io::stderr().write_all(text.as_bytes()),
    };
}

/// Names in a model must not be able to move the cursor or start a line of their own.
fn printable(line: &str) -> String {
    let escape = |character: char| {
        if character.is_control() { character.escape_default().collect() } else { character.to_string() }
    };
    line.chars().map(escape).collect()
}
