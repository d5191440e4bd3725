//! The ways in which the program fails, and their exit codes.

use std::path::Path;
use std::process::ExitCode;

use gltfpack_pipeline::Error;

use crate::terminal::{Stream, print};

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) enum Failure {
    /// The arguments are wrong, and nothing has been written. The exit code is 2.
    Usage(String),
    /// The work failed, with one message for each error. The exit code is 1.
    Errors(Vec<String>),
}

impl Failure {
    /// Creates a failure with one message about the file or folder at `path`.
    pub(crate) fn at(path: &Path, problem: impl std::fmt::Display) -> Self {
        Self::Errors(vec![format!("{}: {problem}", path.display())])
    }

    /// Fails if the model at `path` has any `problems`.
    pub(crate) fn if_any(path: &Path, problems: &[String]) -> Outcome {
        let lines: Vec<String> = problems.iter().map(|problem| format!("{}: {problem}", path.display())).collect();
        if lines.is_empty() { Ok(()) } else { Err(Self::Errors(lines)) }
    }

    /// Prints the messages to standard error, and returns the exit code.
    pub(crate) fn print(self) -> ExitCode {
        let (lines, code) = match self {
            Self::Errors(lines) => (lines, 1),
            Self::Usage(line) => (vec![line], 2),
        };
        print(Stream::Stderr, lines.iter().map(|line| format!("error: {line}")));
        ExitCode::from(code)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Errors(vec![error.to_string()])
    }
}
