//! The extensions that a file declares although no object has them.

use crate::{Document, extensions};

impl Document {
    /// Removes the known declarations whose claim does not hold for the document, and returns their names.
    pub fn drop_false_declarations(&mut self) -> Vec<String> {
        let is_false = |name: &String| extensions::find(name).is_some_and(|row| !row.is_declared_by(self));
        let dropped = Vec::from_iter(self.declared.iter().filter(|name| is_false(name)).cloned());
        self.declared.retain(|name| !dropped.contains(name));
        dropped
    }
}
