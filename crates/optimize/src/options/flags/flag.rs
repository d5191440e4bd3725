//! The description of one flag.

use std::ffi::OsString;

use super::Value;

/// The spellings, the value and the help of a flag.
#[derive(Debug)]
#[non_exhaustive]
pub struct Flag {
    /// This is gltfpack's spelling without its dash, or an empty string.
    pub short: &'static str,
    /// The long name has no dashes in front, and is also the key in a config file.
    pub long: &'static str,
    /// This says what follows the flag on a command line.
    pub takes: Takes,
    /// The help is one line.
    pub help: &'static str,
    /// These commands accept the flag.
    pub commands: &'static [Command],
    /// The scope decides where the flag may appear in a config file.
    pub scope: Scope,
    /// This is true if the short help lists the flag.
    pub is_common: bool,
    /// This is true if each use adds to the earlier ones, so that an array in a config file means several uses.
    pub repeats: bool,
    /// This is true if a rule of a config file adds to the uses before it, and does not replace them.
    pub accumulates: bool,
    /// The flag removes the uses of these flags that come from a preset or from an earlier table of a config file.
    pub overrides: &'static [&'static str],
    choices: fn() -> Vec<&'static str>,
}

/// A task that has flags of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// The command optimizes models.
    Pack,
    /// The command describes models.
    Inspect,
    /// The command measures one model against another.
    Compare,
}

impl Command {
    /// This list has every command.
    pub const ALL: &[Self] = &[Self::Pack, Self::Inspect, Self::Compare];
}

/// What a flag applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The flag applies to one model, so a rule of a config file may set it.
    Model,
    /// The flag applies to a whole run.
    Run,
    /// The flag applies to a whole run over several models.
    Batch,
    /// The flag is not allowed in a config file.
    CommandLine,
}

/// What follows a flag. Each string is the name of the value in the help.
#[derive(Clone, Copy, Debug)]
pub enum Takes {
    /// The flag has no value.
    Nothing,
    /// The flag needs a value.
    Required(&'static str),
    /// The flag may have a value.
    Optional(&'static str),
    /// The flag may have a list of texture classes.
    Classes,
    /// The flag may have a list of texture classes, and then needs a value. A space separates the two.
    ClassesAndValue(&'static str),
}

impl Flag {
    /// Returns the spellings with their dashes, the short one first.
    pub fn spellings(&self) -> impl Iterator<Item = String> + use<> {
        let short = (!self.short.is_empty()).then(|| format!("-{}", self.short));
        short.into_iter().chain([format!("--{}", self.long)])
    }

    /// Returns the spelling that messages use, which is the short one if there is one.
    pub fn name(&self) -> String {
        self.spellings().next().unwrap_or_default()
    }

    /// Returns whether the value is the path of a file or a folder.
    pub fn takes_path(&self) -> bool {
        matches!(self.takes, Takes::Required("FILE" | "DIR" | "PATH"))
    }

    /// Returns the words that a shell can offer for the value. The list is empty if the value is a number or free text.
    pub fn choices(&self) -> Vec<&'static str> {
        match self.takes {
            Takes::Required(names) if names.contains('|') => names.split('|').collect(),
            Takes::Classes | Takes::ClassesAndValue(_) => super::table::CLASSES.to_vec(),
            _ => (self.choices)(),
        }
    }
}

/// A row of a table of flags, which pairs a flag with what it does.
pub struct Row<A> {
    /// The flag describes the row to users.
    pub flag: Flag,
    /// The action applies the flag.
    pub action: A,
}

impl<A> Row<A> {
    /// Creates a row for a flag of [`Command::Pack`] that applies to one model.
    pub const fn new(short: &'static str, long: &'static str, takes: Takes, help: &'static str, action: A) -> Self {
        let flag = Flag {
            short,
            long,
            takes,
            help,
            commands: &[Command::Pack],
            scope: Scope::Model,
            is_common: false,
            repeats: false,
            accumulates: false,
            overrides: &[],
            choices: Vec::new,
        };
        Self { flag, action }
    }

    /// Sets [`Flag::commands`].
    pub const fn commands(mut self, commands: &'static [Command]) -> Self {
        self.flag.commands = commands;
        self
    }

    /// Sets [`Flag::scope`].
    pub const fn scope(mut self, scope: Scope) -> Self {
        self.flag.scope = scope;
        self
    }

    /// Sets [`Flag::is_common`].
    pub const fn common(mut self) -> Self {
        self.flag.is_common = true;
        self
    }

    /// Sets [`Flag::repeats`].
    pub const fn repeats(mut self) -> Self {
        self.flag.repeats = true;
        self
    }

    /// Sets [`Flag::accumulates`] and [`Flag::repeats`].
    pub const fn accumulates(mut self) -> Self {
        self.flag.accumulates = true;
        self.repeats()
    }

    /// Sets [`Flag::overrides`].
    pub const fn overrides(mut self, long_names: &'static [&'static str]) -> Self {
        self.flag.overrides = long_names;
        self
    }

    /// Sets the function behind [`Flag::choices`].
    pub const fn choices(mut self, choices: fn() -> Vec<&'static str>) -> Self {
        self.flag.choices = choices;
        self
    }
}

/// One use of a flag, on a command line, in a preset or in a config file.
#[derive(Clone, Debug)]
pub struct Given {
    /// This is the flag that was used.
    pub flag: &'static Flag,
    /// The value is empty if there is none.
    pub value: OsString,
}

impl Given {
    /// Passes the value to `read`, and returns a warning if it had to be clamped.
    ///
    /// # Errors
    /// If `read` fails. The message then starts with the flag and its value.
    pub fn read(&self, read: impl FnOnce(&mut Value) -> Result<(), String>) -> Result<Option<String>, String> {
        let describe = |problem: String| format!("{} {}: {problem}", self.flag.name(), self.value.display());
        let mut value = Value::new(&self.value);
        read(&mut value).map_err(describe)?;
        Ok(value.clamping.map(|(rule, used)| describe(format!("{rule}; using {used}"))))
    }
}

/// Returns the name in `known` that `word` most likely misspells. Dashes in front and letter case do not count.
pub fn closest(word: &str, known: impl Iterator<Item = String>) -> Option<String> {
    let bare = |spelling: &str| spelling.trim_start_matches('-').to_lowercase();
    let typed = bare(word);
    let similarity = |spelling: &str| {
        let known = bare(spelling);
        strsim::normalized_damerau_levenshtein(&typed, &known) + strsim::jaro_winkler(&typed, &known)
    };
    let rated = known.map(|spelling| (similarity(&spelling), spelling));
    let best = rated.reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.filter(|(similarity, _)| *similarity >= 1.1).map(|(_, spelling)| spelling)
}
