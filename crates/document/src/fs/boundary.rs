//! Which files a model may read, and what to tell the user about the others.

use std::io;
use std::path::{Component, Path, PathBuf};

/// A boundary is the part of the file system that a model may read. All its paths are canonical.
#[derive(Debug)]
pub(super) struct Boundary {
    /// This is the folder that the user named: the model's own, or the input folder of a batch.
    pub(super) folder: PathBuf,
    /// The folder of `--root` replaces `folder`.
    pub(super) root: Option<PathBuf>,
    /// This is the real folder of a model that the user named through a symlink. Content-addressed caches keep all
    /// files there.
    pub(super) symlink_target: Option<PathBuf>,
    /// The other inputs of the run are below this path, so a suggested `--root` must contain it too.
    pub(super) other_inputs: Option<PathBuf>,
}

impl Boundary {
    pub(super) fn contains(&self, real: &Path) -> bool {
        match &self.root {
            Some(root) => real.starts_with(root),
            None => real.starts_with(&self.folder) || real.parent().is_some_and(|own| self.is_symlink_target(own)),
        }
    }

    fn is_symlink_target(&self, folder: &Path) -> bool {
        self.symlink_target.as_deref() == Some(folder)
    }

    /// Returns whether a component of the path starts with a dot. The ancestors of the model do not count, since the
    /// user named them.
    pub(super) fn is_hidden(&self, path: &Path) -> bool {
        let is_named = |step: &Path| self.symlink_target.iter().chain([&self.folder]).any(|own| own.starts_with(step));
        let is_dotted = |step: &Path| step.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        path.ancestors().any(|step| is_dotted(step) && !is_named(step))
    }

    /// Returns the narrowest root that contains both this boundary and the `wanted` paths.
    pub(super) fn widened(&self, wanted: impl IntoIterator<Item = PathBuf>) -> PathBuf {
        let mut wider = self.root.as_ref().unwrap_or(&self.folder).clone();
        let inputs = self.symlink_target.iter().chain(&self.other_inputs).filter(|_| self.root.is_none());
        for path in wanted.into_iter().chain(inputs.cloned()) {
            while !path.starts_with(&wider) && wider.pop() {}
        }
        wider
    }

    /// Returns the error for a file outside the boundary. It suggests a `--root` that allows the `wanted` paths.
    pub(super) fn refuse_outside(&self, wanted: impl IntoIterator<Item = PathBuf>) -> io::Error {
        let wider = self.widened(wanted);
        refusal(match &self.root {
            None => format!("it is outside the input's folder; to allow that, add --root {}", shell_argument(&wider)),
            Some(root) if wider == *root => "it leads out of the folder of --root".to_owned(),
            Some(_) => {
                format!("it leads out of the folder of --root; to allow that, use --root {}", shell_argument(&wider))
            }
        })
    }
}

pub(super) fn refuse_hidden() -> io::Error {
    refusal("it is hidden or in a hidden folder, and no model may read such a file".to_owned())
}

fn refusal(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, message)
}

/// Joins paths and resolves `..` without asking the file system.
pub(super) fn join_lexically(base: &Path, path: &Path) -> PathBuf {
    let mut joined = base.to_owned();
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir => _ = joined.pop(),
            _ => joined.push(step),
        }
    }
    joined
}

/// Formats a canonical folder as a shell argument, relative to the working folder where possible.
fn shell_argument(folder: &Path) -> String {
    let working = Path::new(".").canonicalize().unwrap_or_default();
    let path = match (folder.strip_prefix(&working), working.strip_prefix(folder)) {
        (Ok(_), Ok(_)) => ".".into(),
        (Ok(below), _) if !below.as_os_str().as_encoded_bytes().starts_with(b"-") => below.to_owned(),
        (_, Ok(above)) if folder.parent().is_some() => above.iter().map(|_| Component::ParentDir).collect(),
        _ => dunce::simplified(folder).to_owned(),
    };
    let text = path.to_string_lossy();
    let is_plain = |own: char| own.is_alphanumeric() || std::path::is_separator(own) || "._-+:@".contains(own);
    match text.chars().all(is_plain) {
        true => text.into_owned(),
        false if cfg!(windows) => format!("\"{text}\""),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
