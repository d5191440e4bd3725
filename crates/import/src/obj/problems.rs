//! The faults of an OBJ that are skipped.

use gltfpack_document::{Error, Warnings};

use crate::text::excerpt;

#[derive(Default)]
pub(super) struct Problems {
    pub(super) warnings: Warnings,
    /// This is the first fault that lost data. It becomes the error if no valid element remains.
    pub(super) first_error: Option<Error>,
}

impl Problems {
    pub(super) fn stray_text(&mut self, line: usize, text: &str) {
        self.warnings.add("stray-text", format_args!("line {line}: the stray text in {:?} was ignored", excerpt(text)));
    }

    pub(super) fn loss(&mut self, code: &'static str, line: usize, problem: &str, outcome: &str) {
        self.warnings.add(code, format_args!("line {line}: {problem}; {outcome}"));
        self.first_error.get_or_insert_with(|| Error::at(format!("line {line}"), problem));
    }

    pub(super) fn append(&mut self, later: Self) {
        self.warnings.append(later.warnings);
        self.first_error = self.first_error.take().or(later.first_error);
    }
}
