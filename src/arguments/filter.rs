//! The globs of `--include` and `--exclude`.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

/// A glob that matches the end of a path, or the end of one of its ancestors. `*` stops at a slash, and `**` does not.
pub(crate) struct PathGlob {
    text: String,
    matcher: GlobMatcher,
}

impl PathGlob {
    pub(crate) fn matches(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.matcher.is_match(path) || path.ends_with(&self.text))
    }
}

impl FromStr for PathGlob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let trimmed = text.replace('\\', "/");
        let trimmed = trimmed.trim_start_matches("./").trim_matches('/');
        let glob = GlobBuilder::new(&format!("**/{trimmed}")).literal_separator(true).case_insensitive(true).build();
        match glob {
            _ if trimmed.is_empty() => Err("expected a glob, such as 'props/**' or '*.obj'".to_owned()),
            Ok(glob) => Ok(Self { text: trimmed.to_owned(), matcher: glob.compile_matcher() }),
            Err(error) => Err(error.kind().to_string()),
        }
    }
}

impl fmt::Display for PathGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.text)
    }
}

#[derive(Default)]
pub(crate) struct Filter {
    pub(crate) include: Vec<PathGlob>,
    pub(crate) exclude: Vec<PathGlob>,
}
