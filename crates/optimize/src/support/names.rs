//! Choosing names that differ from each other.

use foldhash::HashMap;

/// The names that are taken, each with the last number that was tried after it.
#[derive(Default)]
pub(crate) struct UniqueNames(HashMap<String, usize>);

impl UniqueNames {
    /// Takes `name` if it is free, and otherwise the first free one of `name-2`, `name-3` and so on.
    pub(crate) fn claim(&mut self, name: &str) -> String {
        let mut number = self.0.get(name).copied().unwrap_or(1);
        let mut candidate = name.to_owned();
        while self.0.contains_key(&candidate) {
            number += 1;
            candidate = format!("{name}-{number}");
        }
        self.0.insert(candidate.clone(), 1);
        self.0.insert(name.to_owned(), number);
        candidate
    }

    /// Takes `name` if it is free, and otherwise claims `alternative`.
    pub(crate) fn claim_or(&mut self, name: &str, alternative: &str) -> String {
        self.claim(if self.0.contains_key(name) { alternative } else { name })
    }
}

impl FromIterator<String> for UniqueNames {
    fn from_iter<I: IntoIterator<Item = String>>(names: I) -> Self {
        Self(names.into_iter().map(|name| (name, 1)).collect())
    }
}

#[test]
fn numbers_a_name_that_is_taken() {
    let mut names = UniqueNames::from_iter(["a-2".to_owned()]);
    assert_eq!(["a", "a", "a", "a-3"].map(|name| names.claim(name)), ["a", "a-3", "a-4", "a-3-2"]);
    assert_eq!([names.claim_or("b", "c"), names.claim_or("b", "c")], ["b", "c"]);
}
