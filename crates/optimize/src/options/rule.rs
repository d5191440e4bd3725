//! The form that rules share: `GLOB=SETTING,KEY=VALUE`.

use gltfpack_document::{Error, Result};

use super::Pattern;

/// One word of a rule, in lower case.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub(crate) text: &'a str,
    pub(crate) key: &'a str,
    /// The value is empty if there is none.
    pub(crate) value: &'a str,
}

impl Setting<'_> {
    pub(crate) fn number(&self, least: f32, most: f32) -> Result<f32> {
        let key = self.key;
        let number = self.value.parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| {
            Error::input(format_args!("{key} takes a number from {least} to {most}, as in {key}={most}"))
        })
    }
}

pub(crate) fn parse<T>(rule: &str, read: impl Fn(Setting) -> Result<T>) -> Result<(Pattern, Vec<T>)> {
    let (glob, settings) = rule.split_once('=').ok_or_else(|| Error::input("expected GLOB=SETTINGS"))?;
    let setting = |text: &str| {
        let text = &text.trim().to_lowercase();
        let (key, value) = text.split_once('=').unwrap_or((text, ""));
        read(Setting { text, key, value })
    };
    Ok((glob.parse()?, settings.split(',').map(setting).collect::<Result<_>>()?))
}
