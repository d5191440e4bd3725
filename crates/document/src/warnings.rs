//! Warnings, which are returned as values and never printed.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// A warning collects all occurrences of one kind of problem that was repaired, or that the user should know about.
///
/// It prints as its first message, followed by the number of further occurrences.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// The code is a stable name for the kind of warning, such as `weights-sum`.
    pub code: Cow<'static, str>,
    /// The message describes the first occurrence.
    pub message: String,
    /// The count is the number of occurrences, including the first.
    pub count: usize,
    /// These messages describe the later occurrences, in order. At most [`Warning::MAX_OTHERS`] are kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<String>,
}

impl Warning {
    /// A warning keeps at most this many messages besides its first. Further occurrences are only counted.
    pub const MAX_OTHERS: usize = 1000;
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            1 => f.write_str(&self.message),
            count => write!(f, "{} (and {} more like it)", self.message, count - 1),
        }
    }
}

/// This list has one [`Warning`] for each code, in the order in which the codes first occurred.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Warnings(Vec<Warning>);

impl Warnings {
    /// Records one occurrence of a warning. The message is formatted only if it is kept.
    pub fn add(&mut self, code: &'static str, message: impl Display) {
        let Some(warning) = self.0.iter_mut().find(|warning| warning.code == code) else {
            self.0.push(Warning { code: code.into(), message: message.to_string(), count: 1, others: Vec::new() });
            return;
        };
        warning.count += 1;
        if warning.others.len() < Warning::MAX_OTHERS {
            warning.others.push(message.to_string());
        }
    }

    /// Removes the warnings that have any of the given codes.
    pub fn remove(&mut self, codes: &[&str]) {
        self.0.retain(|warning| !codes.contains(&&*warning.code));
    }

    /// Puts the name of a file before each message.
    #[must_use]
    pub fn in_file(mut self, file: impl Display) -> Self {
        for Warning { message, others, .. } in &mut self.0 {
            others.iter_mut().chain([message]).for_each(|text| *text = format!("{file}: {text}"));
        }
        self
    }

    /// Records all occurrences in `later`, after the ones in this list.
    pub fn append(&mut self, later: Self) {
        for new in later.0 {
            match self.0.iter_mut().find(|warning| warning.code == new.code) {
                Some(warning) => {
                    let room = Warning::MAX_OTHERS.saturating_sub(warning.others.len());
                    warning.count += new.count;
                    warning.others.extend([new.message].into_iter().chain(new.others).take(room));
                }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered(numbers: std::ops::Range<usize>) -> Warnings {
        let mut warnings = Warnings::default();
        numbers.for_each(|number| warnings.add("code", number));
        warnings
    }

    #[test]
    fn later_messages_are_kept_in_order_up_to_the_limit() {
        let total = Warning::MAX_OTHERS + 10;
        let mut appended = numbered(0..3);
        appended.append(numbered(3..total));
        assert_eq!(*appended, *numbered(0..total));
        assert_eq!(appended[0].count, total);
        assert_eq!(appended[0].others, Vec::from_iter((1..=Warning::MAX_OTHERS).map(|number| number.to_string())));
    }

    #[test]
    fn others_is_serialized_only_if_there_are_any() {
        let single = r#"[{"code":"code","message":"0","count":1}]"#;
        assert_eq!(serde_json::to_string(&numbered(0..1)).unwrap(), single);
        assert_eq!(*serde_json::from_str::<Warnings>(single).unwrap(), *numbered(0..1));
        assert!(serde_json::to_string(&numbered(0..2)).unwrap().contains(r#""others":["1"]"#));
    }
}
