//! Where the bytes of a file go.

use serde::{Deserialize, Serialize};

/// What bytes hold.
#[allow(missing_docs, reason = "the names say it")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Vertex,
    Index,
    Meshlet,
    Animation,
    /// Inverse bind matrices and instances.
    Transform,
    Image,
    /// Views that extensions link to.
    Other,
}

/// The bytes of one kind of stream.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Size {
    /// The broad kind.
    pub content: Content,
    /// The narrow kind, such as `NORMAL` or `rotation keys`.
    pub label: String,
    /// After decompression.
    pub decoded: usize,
    /// In the file.
    pub stored: usize,
}

/// One entry for each kind of stream.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sizes(Vec<Size>);

impl Sizes {
    pub(crate) fn add(&mut self, content: Content, label: String, decoded: usize, stored: usize) {
        match self.0.iter_mut().find(|size| size.label == label) {
            Some(size) => (size.decoded, size.stored) = (size.decoded + decoded, size.stored + stored),
            None => self.0.push(Size { content, label, decoded, stored }),
        }
    }

    /// The bytes in the file that hold `content`.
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
