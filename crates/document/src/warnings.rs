//! Warnings, as values.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// Something that was repaired or that the user should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// A stable name for the kind of warning, such as `weights-sum`.
    pub code: Cow<'static, str>,
    /// The first occurrence.
    pub message: String,
    /// How often it occurred.
    pub count: usize,
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            1 => f.write_str(&self.message),
            count => write!(f, "{} (and {} more like it)", self.message, count - 1),
        }
    }
}

/// Warnings in the order in which they arose, one for each code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Warnings(Vec<Warning>);

impl Warnings {
    /// Records an occurrence. Only the first message for a code is formatted and kept.
    pub fn add(&mut self, code: &'static str, message: impl Display) {
        match self.0.iter_mut().find(|warning| warning.code == code) {
            Some(warning) => warning.count += 1,
            None => self.0.push(Warning { code: code.into(), message: message.to_string(), count: 1 }),
        }
    }

    /// Forgets those with any of these codes.
    pub fn remove(&mut self, codes: &[&str]) {
        self.0.retain(|warning| !codes.contains(&&*warning.code));
    }

    /// Records the occurrences of `later`.
    pub fn append(&mut self, later: Self) {
        for new in later.0 {
            match self.0.iter_mut().find(|warning| warning.code == new.code) {
                Some(warning) => warning.count += new.count,
                None => self.0.push(new),
            }
        }
    }
}

impl std::ops::Deref for Warnings {
    type Target = [Warning];

    fn deref(&self) -> &[Warning] {
        &self.0
    }
}
