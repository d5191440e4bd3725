//! The breakdown of a file's size by kind of data.

use serde::{Deserialize, Serialize};

/// The content is the broad category of the data in a buffer view.
#[allow(missing_docs, reason = "the names say it")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Vertex,
    Index,
    Meshlet,
    Animation,
    /// The data is inverse bind matrices or instance attributes.
    Transform,
    Image,
    /// The data is in buffer views that extensions link to.
    Other,
}

/// A size counts the bytes of one kind of stream.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Size {
    /// The content is the broad category of the data.
    pub content: Content,
    /// The label names the kind of stream, such as `NORMAL` or `rotation keys`.
    pub label: String,
    /// This is the number of bytes after decompression.
    pub decoded: usize,
    /// This is the number of bytes in the file.
    pub stored: usize,
}

/// This list has one [`Size`] for each kind of stream.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sizes(Vec<Size>);

impl Sizes {
    pub(crate) fn add(&mut self, content: Content, label: String, decoded: usize, stored: usize) {
        match self.0.iter_mut().find(|size| size.label == label) {
            Some(size) => {
                size.decoded += decoded;
                size.stored += stored;
            }
            None => self.0.push(Size { content, label, decoded, stored }),
        }
    }

    /// Returns the number of bytes in the file that hold `content`.
    pub fn stored(&self, content: Content) -> usize {
        self.0.iter().filter(|size| size.content == content).map(|size| size.stored).sum()
    }
}

impl std::ops::Deref for Sizes {
    type Target = [Size];

    fn deref(&self) -> &[Size] {
        &self.0
    }
}
