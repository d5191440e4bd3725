//! The part that each model file plays in an output.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// What a model file holds. That decides its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// The file has the name that the user gave.
    Main,
    /// The file holds this coarser level of detail, counting from 1.
    Level(usize),
    /// The file holds one animation. The text is its name, in a form that suits a file name.
    Clip(String),
}

impl Role {
    /// Returns the path of the file, such as `scene.lod1.glb` or `scene.clip-Walk.glb` beside `scene.glb`.
    pub fn path(&self, main: &Path) -> PathBuf {
        let label = match self {
            Self::Main => return main.to_owned(),
            Self::Level(level) => format!("lod{level}"),
            Self::Clip(name) => format!("clip-{name}"),
        };
        main.with_extension(label).with_added_extension(main.extension().unwrap_or_default())
    }

    /// Returns the role that has `path` beside `main`, if there is one.
    pub fn of(path: &Path, main: &Path) -> Option<Self> {
        let label = Path::new(path.file_stem()?).extension().unwrap_or_default().to_str()?;
        let level = label.strip_prefix("lod").and_then(|level| level.parse().ok()).map(Self::Level);
        let clip = label.strip_prefix("clip-").map(|name| Self::Clip(name.to_owned()));
        [Some(Self::Main), level, clip].into_iter().flatten().find(|role| role.path(main) == path)
    }

    /// Returns the end of the file's `asset.generator`.
    ///
    /// The main file does not refer to the others, so this is the only record of which output they belong to.
    pub fn generator_suffix(&self, main: &Path) -> String {
        match self {
            Self::Main => String::new(),
            _ => format!(", {self} of {}", main.file_name().unwrap_or_default().display()),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Main => f.write_str("the model"),
            Self::Level(level) => write!(f, "level {level}"),
            Self::Clip(name) => write!(f, "clip {name}"),
        }
    }
}
