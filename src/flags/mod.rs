//! From the words of a command line to a [`Request`].
//!
//! Each flag is one row of [`table`], which feeds the parser, the help, the manual, the completions and the config
//! file. Flags are applied to [`Settings`] in the order in which they were typed, so a later one wins.

mod completions;
mod config;
mod confinement;
mod engines;
mod flag;
mod help;
mod manual;
mod meshlets;
mod request;
mod running;
mod settings;
mod simplify;
mod table;
#[cfg(test)]
mod tests;
mod textures;
mod value;

use std::ffi::{OsStr, OsString};

use clap::{Arg, ArgAction};
use gltfpack_pipeline::GENERATOR;

pub(crate) use config::Config;
use flag::{Command, Flag, Given, Takes};
pub(crate) use request::Request;
pub(crate) use settings::ModelSettings;
use settings::Settings;

/// The error is one line for the user.
pub(crate) fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Request, String> {
    let words: Vec<OsString> = words.into_iter().collect();
    let (command, words) = match (words.first().and_then(|word| word.to_str()), words.get(1..).unwrap_or_default()) {
        (Some("completions"), shell) => return completions::for_shell(shell).map(Request::Print),
        (Some("manual"), []) => return Ok(Request::Print(manual::page())),
        (Some("inspect"), rest) => (Command::Inspect, rest),
        (Some("compare"), rest) => (Command::Compare, rest),
        _ => (Command::Pack, &words[..]),
    };
    let typed = read(words.iter().cloned(), command)?;
    let mut settings = Settings::default();
    settings.apply(&typed)?;
    if settings.wants_help {
        Ok(Request::Print(help::help(command)))
    } else if settings.wants_version || matches!(&typed[..], [only] if only.flag.short == "v") {
        Ok(Request::Print(vec![GENERATOR.to_owned()]))
    } else {
        Request::new(command, settings, typed)
    }
}

pub(crate) fn typed(words: &[&str]) -> Result<Vec<Given>, String> {
    read(words.iter().map(Into::into), Command::Pack)
}

fn preset_flags(name: &OsStr) -> Result<Vec<Given>, String> {
    let (_, words) = value::Value { text: name, remark: None }.one_of(&table::PRESETS)?;
    typed(&Vec::from_iter(words.split(' ')))
}

/// The flags, in the order in which they stand.
fn read(words: impl IntoIterator<Item = OsString>, command: Command) -> Result<Vec<Given>, String> {
    let words = spell_out(words, command)?;
    let matches = parser(&words).try_get_matches_from(&words).map_err(|error| {
        error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })?;
    let mut given = Vec::new();
    for flag in matches.ids().filter_map(|id| table::find(&format!("--{id}"))) {
        let values = matches.get_many::<OsString>(flag.long).into_iter().flatten().cloned();
        given
            .extend(matches.indices_of(flag.long).into_iter().flatten().zip(values.map(|value| Given { flag, value })));
    }
    given.sort_by_key(|(index, _)| *index);
    given.into_iter().map(|(_, given)| command.admit(given.flag).map(|()| given)).collect()
}

/// It knows only the flags that `words` name, which saves a good part of a small run.
fn parser(words: &[OsString]) -> clap::Command {
    let argument = |flag: &'static Flag| {
        let argument =
            Arg::new(flag.long).long(flag.long).action(ArgAction::Append).value_parser(clap::value_parser!(OsString));
        match flag.takes {
            Takes::Nothing => argument.num_args(0).default_missing_value(""),
            Takes::Value(name) | Takes::ClassesAndValue(name) => argument.value_name(name),
            Takes::Optional(_) | Takes::Classes => {
                argument.num_args(0..=1).require_equals(true).default_missing_value("")
            }
        }
    };
    let is_named =
        |flag: &&Flag| words.iter().any(|word| word.as_encoded_bytes()[2..].starts_with(flag.long.as_bytes()));
    let parser = clap::Command::new(env!("CARGO_PKG_NAME")).no_binary_name(true).disable_help_flag(true);
    parser.args(table::flags().filter(is_named).map(argument))
}

/// clap would read `-cc` as two flags, so gltfpack's spellings become long names, each joined to its value.
/// Bare words are inputs, after another input or the name of a command.
fn spell_out(words: impl IntoIterator<Item = OsString>, command: Command) -> Result<Vec<OsString>, String> {
    let mut words = words.into_iter().peekable();
    let mut spelled: Vec<OsString> = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let Some(flag) = table::find(&text) else {
            let name = text.split('=').next().unwrap_or_default();
            let follows_input = spelled.last().is_some_and(|last| last.as_encoded_bytes().starts_with(b"--input="));
            let is_bare = !text.starts_with('-') || text == "-";
            match table::find(name) {
                _ if is_bare && (follows_input || command != Command::Pack) => {
                    spelled.push(["--input=".into(), word].into_iter().collect::<OsString>())
                }
                Some(_) if name.starts_with("--") => spelled.push(word),
                _ => return Err(unknown(name)),
            }
            continue;
        };
        let is_classed = matches!(flag.takes, Takes::ClassesAndValue(_));
        let classes = words.next_if(|next| is_classed && next.to_string_lossy().starts_with(char::is_alphabetic));
        let value = match flag.takes {
            Takes::Nothing => None,
            Takes::Value(name) | Takes::ClassesAndValue(name) => {
                let value = words.next_if(|next| table::find(&next.to_string_lossy()).is_none());
                let value = value.ok_or_else(|| format!("{text} needs a value: {text} {name}"))?;
                Some(classes.into_iter().flat_map(|classes| [classes, " ".into()]).chain([value]).collect())
            }
            Takes::Optional(_) | Takes::Classes => words.next_if(|next| !next.to_string_lossy().starts_with('-')),
        };
        let equals = if value.is_some() { "=" } else { "" };
        spelled.push([format!("--{}{equals}", flag.long).into(), value.unwrap_or_default()].into_iter().collect());
    }
    Ok(spelled)
}

fn unknown(word: &str) -> String {
    if !word.starts_with('-') {
        return format!("unexpected {word:?}; name the files with -i INPUT -o OUTPUT");
    }
    match closest(word, table::flags().flat_map(Flag::spellings)) {
        Some(closest) => format!("unknown flag {word}; did you mean {closest}?"),
        None => format!("unknown flag {word}; -h lists all flags"),
    }
}

/// The one of `known` that `word` is most likely a slip for.
fn closest(word: &str, known: impl Iterator<Item = String>) -> Option<String> {
    let bare = |spelling: &str| spelling.trim_start_matches('-').to_lowercase();
    let likeness = |spelling: &String| {
        let typed = bare(word);
        let known = bare(spelling);
        strsim::normalized_damerau_levenshtein(&typed, &known) + strsim::jaro_winkler(&typed, &known)
    };
    let rated = known.map(|spelling| (likeness(&spelling), spelling));
    let best = rated.reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.filter(|(likeness, _)| *likeness >= 1.1).map(|(_, spelling)| spelling)
}
