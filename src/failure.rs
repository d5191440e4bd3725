//! The ways in which the program fails.

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use gltfpack_pipeline::Error;

use crate::terminal::{Channel, print};

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) enum Failure {
    /// The command cannot work as it is. Nothing has been written.
    Usage(String),
    /// Each with a line for the user.
    Errors(Vec<String>),
}

impl Failure {
    pub(crate) fn of(path: &Path, problem: impl Display) -> Self {
        Error::input(problem).in_file(path.display()).into()
    }

    /// Fails if there are any `problems`.
    pub(crate) fn check(path: &Path, problems: &[String]) -> Outcome {
        let lines: Vec<String> = problems.iter().map(|problem| format!("{}: {problem}", path.display())).collect();
        if lines.is_empty() { Ok(()) } else { Err(Self::Errors(lines)) }
    }

    pub(crate) fn announce(self) -> ExitCode {
        let (lines, status) = match self {
            Self::Errors(lines) => (lines, 1),
            Self::Usage(line) => (vec![line], 2),
        };
        print(Channel::Errors, lines.iter().map(|line| format!("error: {line}")));
        ExitCode::from(status)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Errors(vec![error.to_string()])
    }
}
