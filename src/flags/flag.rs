//! What a row of the flag table is.

use std::ffi::{OsStr, OsString};

use super::Settings;
use super::value::Value;

pub(super) struct Flag {
    /// gltfpack's spelling without its dash, or an empty string.
    pub(super) short: &'static str,
    pub(super) long: &'static str,
    pub(super) takes: Takes,
    pub(super) help: &'static str,
    pub(super) commands: &'static [Command],
    pub(super) reach: Reach,
    /// Each use adds to the earlier ones.
    pub(super) repeats: bool,
    action: Action,
}

/// What the program is asked to do with models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Command {
    #[default]
    Pack,
    Inspect,
    Compare,
}

/// What a flag is about, which decides where in a config file it may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// One model, so a rule may set it too.
    Model,
    Run,
    /// A run over several models.
    Batch,
    /// It has no place in the file.
    Typed,
}

/// A flag with its value, as it was typed or as a config file has it.
#[derive(Clone)]
pub(crate) struct Given {
    pub(super) flag: &'static Flag,
    pub(super) value: OsString,
}

/// What follows a flag, by its name in the help.
#[derive(Clone, Copy)]
pub(super) enum Takes {
    Nothing,
    Value(&'static str),
    Optional(&'static str),
    /// Perhaps a list of texture classes.
    Classes,
    /// Perhaps a list of texture classes, and then a value.
    ClassesAndValue(&'static str),
}

enum Action {
    Switch(fn(&mut Settings)),
    Set(Setter),
}

type Setter = fn(&mut Settings, &mut Value) -> Result<(), String>;

pub(super) const fn switch(
    short: &'static str,
    long: &'static str,
    help: &'static str,
    set: fn(&mut Settings),
) -> Flag {
    Flag { action: Action::Switch(set), ..option(short, long, Takes::Nothing, help, |_, _| Ok(())) }
}

pub(super) const fn option(
    short: &'static str,
    long: &'static str,
    takes: Takes,
    help: &'static str,
    set: Setter,
) -> Flag {
    let commands = &[Command::Pack];
    let action = Action::Set(set);
    Flag { short, long, takes, help, commands, reach: Reach::Model, repeats: false, action }
}

impl Flag {
    pub(super) const fn of(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }

    pub(super) const fn serving(self, commands: &'static [Command]) -> Self {
        Self { commands, ..self }
    }

    pub(super) const fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }

    pub(super) fn takes_path(&self) -> bool {
        matches!(self.takes, Takes::Value("FILE" | "DIR" | "PATH"))
    }

    /// The short one first, with their dashes.
    pub(super) fn spellings(&self) -> impl Iterator<Item = String> + use<> {
        (!self.short.is_empty()).then(|| format!("-{}", self.short)).into_iter().chain([format!("--{}", self.long)])
    }

    pub(super) fn apply_to(&'static self, settings: &mut Settings, text: &OsStr) -> Result<(), String> {
        let name = self.spellings().next().unwrap_or_default();
        let mut value = Value { text, remark: None };
        match self.action {
            Action::Switch(set) => set(settings),
            Action::Set(set) => {
                set(settings, &mut value).map_err(|problem| format!("{name} {}: {problem}", text.display()))?
            }
        }
        settings.warnings.extend(value.remark.map(|remark| format!("{name} {}: {remark}", text.display())));
        Ok(())
    }
}
