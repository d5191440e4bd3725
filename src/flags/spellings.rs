//! Translates between gltfpack's spellings and those that clap knows. clap would read `-cc` as two flags.

use std::ffi::{OsStr, OsString};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use gltfpack_pipeline::flags::{Flag, Takes, closest};

use super::table;

/// Returns the words with each of gltfpack's spellings replaced by its long name.
pub(super) fn rewrite(words: &[OsString]) -> Result<Vec<OsString>, clap::Error> {
    let mut words = words.iter().peekable();
    let mut rewritten = Vec::new();
    while let Some(word) = words.next() {
        let Some(flag) = flag_spelled(word) else {
            check_spelling(&word.to_string_lossy())?;
            rewritten.push(word.clone());
            if word == "--" {
                rewritten.extend(words.by_ref().cloned());
            }
            continue;
        };
        let mut long = OsString::from(format!("--{}", flag.long));
        let has_classes = matches!(flag.takes, Takes::ClassesAndValue(_));
        let classes = words.next_if(|next| has_classes && next.to_string_lossy().starts_with(char::is_alphabetic));
        // clap takes one word as the value, and that word may start with a dash only after an equals sign.
        let needs_value = has_classes || matches!(flag.takes, Takes::Required(_));
        let needs_joining = |next: &OsStr| classes.is_some() || next != "-" && next.to_string_lossy().starts_with('-');
        if let Some(value) = words.next_if(|next| needs_value && needs_joining(next) && flag_spelled(next).is_none()) {
            long.push("=");
            long.extend(classes.into_iter().flat_map(|classes| [classes.as_os_str(), " ".as_ref()]));
            long.push(value);
        }
        rewritten.push(long);
    }
    Ok(rewritten)
}

fn flag_spelled(word: &OsStr) -> Option<&'static Flag> {
    let name = word.to_str()?.strip_prefix('-')?;
    match name.strip_prefix('-') {
        Some(long) => table::find(long),
        None => table::flags().find(|flag| !name.is_empty() && flag.short == name),
    }
}

/// Fails for a word that is no flag but resembles one of gltfpack's spellings, such as `-nog` or `--cc`.
fn check_spelling(word: &str) -> Result<(), clap::Error> {
    let Some(rest) = word.strip_prefix('-').filter(|rest| !rest.is_empty()) else { return Ok(()) };
    if rest.starts_with('-') && flag_spelled(rest.as_ref()).is_none() {
        return Ok(());
    }
    let mut error = clap::Error::new(ErrorKind::UnknownArgument);
    error.insert(ContextKind::InvalidArg, ContextValue::String(word.to_owned()));
    let name = word.split('=').next().unwrap_or_default();
    if let Some(similar) = closest(name, table::flags().flat_map(Flag::spellings)) {
        error.insert(ContextKind::SuggestedArg, ContextValue::String(similar));
    }
    Err(error)
}

/// Returns clap's message with each flag spelled as it is in `words`.
pub(super) fn restore(mut message: String, words: &[OsString]) -> String {
    for (word, flag) in words.iter().filter_map(|word| Some((word.to_str()?, flag_spelled(word)?))) {
        for end in ["'", " "] {
            message = message.replace(&format!("'--{}{end}", flag.long), &format!("'{word}{end}"));
        }
    }
    message
}

/// Returns clap's help with gltfpack's spelling in front of each long name.
pub(super) fn add_to_help(help: &str) -> String {
    let add = |line: &str| {
        // clap leaves four columns for a short flag, after an indent of two.
        let rest = line.get(6..).filter(|_| line.starts_with("  -") || line.starts_with("      --"))?;
        let flag = table::find(rest.strip_prefix("--")?.split(' ').next()?)?;
        let short = if flag.short.is_empty() { String::new() } else { format!("-{},", flag.short) };
        Some(format!("  {short:5} {rest}"))
    };
    help.lines().map(|line| add(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

/// Returns clap's manual page with gltfpack's spelling in front of each long name.
pub(super) fn add_to_manual(mut page: String) -> String {
    let bold = |spelling: String| format!("\\fB{}\\fR", spelling.replace('-', "\\-"));
    for flag in table::flags().filter(|flag| flag.short.len() > 1) {
        let long = bold(format!("--{}", flag.long));
        page = page.replace(&format!(".TP\n{long}"), &format!(".TP\n{}, {long}", bold(flag.name())));
    }
    page
}
