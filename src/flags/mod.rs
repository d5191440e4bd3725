//! Turns the words of a command line into a [`Request`].
//!
//! Each flag is one row of a table, which feeds the parser, the help, the manual page, the completions and the config
//! file. The rows for the options of a model are in the library, and [`table`] adds those for a whole run. Flags are
//! applied in the order in which they were typed, so a later one wins.

mod completions;
mod config;
mod confinement;
mod manual;
mod parser;
mod request;
mod settings;
mod spellings;
mod table;
#[cfg(test)]
mod tests;
mod wildcards;

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use gltfpack_pipeline::GENERATOR;
use gltfpack_pipeline::flags::{Command, Given};

pub(crate) use config::Config;
use parser::Help;
pub(crate) use request::Request;
pub(crate) use settings::ModelSettings;

const NAME_THE_FILES: &str = "name the files with -i INPUT -o OUTPUT";

/// Parses the arguments after the program's name. The error is one line for the user.
pub(crate) fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Request, String> {
    let words: Vec<OsString> = words.into_iter().collect();
    // gltfpack prints its version for a lone -v.
    if words == ["-v"] || words == ["--verbose"] {
        return Ok(print(GENERATOR));
    }
    let matches = match matches(&words) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() => return Err(one_line(&error, &words)),
        Err(help) => return Ok(print(&spellings::add_to_help(&help.to_string()))),
    };
    match matches.subcommand() {
        Some(("inspect", matches)) => Request::new(Command::Inspect, parser::flags_in_order(matches)),
        Some(("compare", matches)) => Request::new(Command::Compare, parser::flags_in_order(matches)),
        Some(("completions", matches)) => {
            let shell = matches.get_one::<String>(parser::SHELL).map_or("", String::as_str);
            Ok(print(&completions::script(shell)))
        }
        Some(_) => Ok(print(&manual::page())),
        None => Request::new(Command::Pack, parser::flags_in_order(&matches)),
    }
}

/// Parses flags of the main command, without checking their values.
pub(crate) fn typed(words: &[&str]) -> Result<Vec<Given>, String> {
    let words: Vec<OsString> = words.iter().map(Into::into).collect();
    matches(&words).map(|matches| parser::flags_in_order(&matches)).map_err(|error| one_line(&error, &words))
}

fn matches(words: &[OsString]) -> Result<clap::ArgMatches, clap::Error> {
    let help = if words.iter().any(|word| word == "--help") { Help::Full } else { Help::Short };
    parser::program(help).try_get_matches_from(spellings::rewrite(words)?)
}

fn print(text: &str) -> Request {
    Request::Print(text.lines().map(str::to_owned).collect())
}

/// Returns clap's message and its suggestion on one line, as every error of the program is.
fn one_line(error: &clap::Error, words: &[OsString]) -> String {
    // clap takes any stray word for a subcommand, although it is more likely a file.
    if let Some(word) = error.get(ContextKind::InvalidSubcommand)
        && error.get(ContextKind::SuggestedSubcommand).is_none()
    {
        return format!("unexpected argument '{word}' found; {NAME_THE_FILES}");
    }
    let text = error.to_string();
    let mut paragraphs = text.trim_start_matches("error: ").split("\n\n");
    let message = Vec::from_iter(paragraphs.next().unwrap_or_default().lines().map(str::trim)).join(" ");
    let mut tips = paragraphs.flat_map(str::lines).filter_map(|line| line.trim().strip_prefix("tip: "));
    let advice = match (tips.find(|tip| tip.contains("similar")), error.kind()) {
        (Some(tip), _) => tip,
        (None, ErrorKind::UnknownArgument) if message.contains("'-") => "--help lists the flags of this command",
        (None, ErrorKind::UnknownArgument) => NAME_THE_FILES,
        (None, _) => return spellings::restore(message, words),
    };
    format!("{}; {advice}", spellings::restore(message, words))
}
