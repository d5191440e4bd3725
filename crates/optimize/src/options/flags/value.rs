//! Parsing the value of a flag.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

/// The value of a flag, with a parser for each kind of value. Each error says what was expected.
pub struct Value<'a> {
    pub(super) text: &'a OsStr,
    /// If the value was clamped, these are the rule that it broke and the number that is used.
    pub(super) clamping: Option<(String, String)>,
}

impl<'a> Value<'a> {
    pub(super) fn new(text: &'a OsStr) -> Self {
        Self { text, clamping: None }
    }

    /// Parses a path, which must not be empty.
    pub fn path(&self) -> Result<PathBuf, String> {
        if self.text.is_empty() { Err("expected a path".to_owned()) } else { Ok(self.text.into()) }
    }

    /// Parses the value with [`FromStr`].
    pub fn parsed<T: FromStr<Err: ToString>>(&self) -> Result<T, String> {
        self.text.to_string_lossy().parse().map_err(|error: T::Err| error.to_string())
    }

    /// Parses a number from 0 up. As in gltfpack, it is rounded down and clamped to `range`.
    pub fn clamped(&mut self, range: RangeInclusive<u32>) -> Result<u32, String> {
        let requested = self.at_least(0.0).map_err(|_| "expected a whole number from 0 up")?;
        let (min, max) = range.into_inner();
        let used = (requested as u32).clamp(min, max);
        if requested.fract() != 0.0 {
            self.clamping = Some(("not a whole number".to_owned(), used.to_string()));
        } else if used as f32 != requested {
            self.clamping = Some((format!("the range is {min} to {max}"), used.to_string()));
        }
        Ok(used)
    }

    /// Parses a number from 0 up. As in gltfpack, it is clamped to `max`.
    pub(super) fn up_to(&mut self, max: f32) -> Result<f32, String> {
        let requested = self.at_least(0.0)?;
        self.clamping = (requested > max).then(|| (format!("the range is 0 to {max}"), max.to_string()));
        Ok(requested.min(max))
    }

    pub(super) fn at_least(&self, min: f32) -> Result<f32, String> {
        let number = self.parsed().ok().filter(|number: &f32| number.is_finite() && *number >= min);
        number.ok_or_else(|| format!("expected a number from {min} up"))
    }

    pub(super) fn within(&self, range: RangeInclusive<f32>) -> Result<f32, String> {
        let number = self.parsed().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }

    /// Parses one of the names in `choices`, in any letter case.
    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, String> {
        let names = || Vec::from_iter(choices.iter().map(|(name, _)| *name)).join(", ");
        let chosen = choices.iter().find(|(name, _)| self.text.eq_ignore_ascii_case(name));
        chosen.map(|(_, choice)| *choice).ok_or_else(|| format!("expected one of {}", names()))
    }

    /// Parses one of the names in `choices`, or returns the default if the value was left out.
    pub(super) fn one_of_or_default<T: Copy + Default>(&self, choices: &[(&str, T)]) -> Result<T, String> {
        if self.is_absent() { Ok(T::default()) } else { self.one_of(choices) }
    }

    /// Parses a comma-separated list of the names in `choices`.
    pub(super) fn some_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<Vec<T>, String> {
        let choose = |name: &str| Value::new(name.trim().as_ref()).one_of(choices);
        let chosen: Result<_, String> = self.text.to_string_lossy().split(',').map(choose).collect();
        chosen.map_err(|problem| problem + ", or several with commas")
    }

    /// Parses a number of bytes. The unit is required, since a bare number probably means megabytes.
    pub fn size_with_unit(&self) -> Result<u64, String> {
        let has_unit = self.text.to_string_lossy().ends_with(char::is_alphabetic);
        let bytes = self.size().ok().filter(|_| has_unit);
        bytes.ok_or_else(|| "expected a size with its unit, such as 2GB or 512MiB".to_owned())
    }

    /// Parses a number of bytes, with or without a unit.
    pub(super) fn size(&self) -> Result<u64, String> {
        let bytes = parse_size::parse_size(self.text.as_encoded_bytes()).ok().filter(|&bytes| bytes > 0);
        bytes.ok_or_else(|| "expected a size, such as 2MB or 500kB".to_owned())
    }

    /// Returns whether an optional value was left out.
    pub(super) fn is_absent(&self) -> bool {
        self.text.is_empty()
    }
}
