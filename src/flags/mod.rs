//! From the words of a command line to a [`Request`].
//!
//! Each flag is one row of [`table`], which feeds the parser and the help. Flags are applied to [`Settings`] in the
//! order in which they were typed, so a later one wins.

mod flag;
mod help;
mod meshlets;
mod settings;
mod simplify;
mod table;
#[cfg(test)]
mod tests;
mod textures;

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command};

use flag::{Flag, Takes};
pub(crate) use help::help;
use settings::Settings;
pub(crate) use settings::{Request, Run, Verbosity, is_standard_stream};

/// The error is one line for the user.
pub(crate) fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Request, String> {
    let mut settings = Settings::default();
    apply(words, &mut settings)?;
    settings.resolve()
}

fn apply(words: impl IntoIterator<Item = OsString>, settings: &mut Settings) -> Result<(), String> {
    let matches = command().try_get_matches_from(spell_out(words)?).map_err(|error| {
        error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })?;
    let mut given = Vec::new();
    for flag in table::flags() {
        let values = matches.get_many::<OsString>(flag.long).into_iter().flatten();
        given.extend(
            matches.indices_of(flag.long).into_iter().flatten().zip(values).map(|(index, value)| (index, flag, value)),
        );
    }
    given.sort_by_key(|(index, ..)| *index);
    given.into_iter().try_for_each(|(_, flag, value)| flag.apply_to(settings, value))
}

fn command() -> Command {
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
    Command::new(env!("CARGO_PKG_NAME")).no_binary_name(true).disable_help_flag(true).args(table::flags().map(argument))
}

/// clap would read `-cc` as two flags, so gltfpack's spellings become long names, each joined to its value.
fn spell_out(words: impl IntoIterator<Item = OsString>) -> Result<Vec<OsString>, String> {
    let mut words = words.into_iter().peekable();
    let mut spelled = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let Some(flag) = table::find(&text) else {
            let name = text.split('=').next().unwrap_or_default();
            match table::find(name) {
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
    let bare = |spelling: &str| spelling.trim_start_matches('-').to_lowercase();
    let likeness = |spelling: &String| {
        let (typed, known) = (bare(word), bare(spelling));
        strsim::normalized_damerau_levenshtein(&typed, &known) + strsim::jaro_winkler(&typed, &known)
    };
    let spellings = table::flags().flat_map(Flag::spellings).map(|spelling| (likeness(&spelling), spelling));
    match spellings
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .filter(|(likeness, _)| *likeness >= 1.1)
    {
        Some((_, closest)) => format!("unknown flag {word}; did you mean {closest}?"),
        None => format!("unknown flag {word}; -h lists all flags"),
    }
}
