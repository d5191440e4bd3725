//! The error type that reading, optimizing and writing share.

use std::fmt::{self, Display};
use std::io;
use std::sync::Arc;

/// This is the result of an operation that fails with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind is the category of an [`Error`], which a program can match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is not a valid model, or it holds something that the requested output cannot.
    BadInput,
    /// The input exceeds a stated limit, or needs more memory than is allowed.
    LimitExceeded,
    /// A file could not be read or written.
    Io,
    /// An option is out of range, or contradicts another option or the output format.
    InvalidOptions,
    /// The output failed verification, or cannot meet a budget.
    CheckFailed,
    /// The optimizer panicked or reached a state that should be impossible, which is a bug.
    Internal,
}

/// An error has a kind and a message, and may name a file, a place in that file and a lower-level cause.
///
/// It prints as one line: the file, the place in that file, and the message. The message already describes the
/// [`source`](std::error::Error::source), if there is one.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    file: Option<String>,
    place: Option<String>,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// Creates an error that has no file, place or source yet.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new(Details { kind, file: None, place: None, message: message.to_string(), source: None }))
    }

    /// Creates an error of the kind [`ErrorKind::BadInput`].
    pub fn input(message: impl Display) -> Self {
        Self::new(ErrorKind::BadInput, message)
    }

    /// Creates an error of the kind [`ErrorKind::BadInput`] at a JSON pointer or a line.
    pub fn at(place: impl Display, message: impl Display) -> Self {
        Self::input(message).with_place(place)
    }

    /// Creates an error of the kind [`ErrorKind::LimitExceeded`].
    pub fn limit(message: impl Display) -> Self {
        Self::new(ErrorKind::LimitExceeded, message)
    }

    /// Creates an error of the kind [`ErrorKind::BadInput`] whose message is `context`, a colon and `source`.
    pub fn invalid(context: impl Display, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::input(format_args!("{context}: {source}")).with_source(source)
    }

    /// Creates an error of the kind [`ErrorKind::InvalidOptions`].
    pub fn options(message: impl Display) -> Self {
        Self::new(ErrorKind::InvalidOptions, message)
    }

    /// Creates an error of the kind [`ErrorKind::CheckFailed`].
    pub fn check(message: impl Display) -> Self {
        Self::new(ErrorKind::CheckFailed, message)
    }

    /// Creates an error of the kind [`ErrorKind::Io`] whose message is `context`, a colon and `source`.
    pub fn io(context: impl Display, source: io::Error) -> Self {
        Self::new(ErrorKind::Io, format_args!("{context}: {source}")).with_source(source)
    }

    /// Names the file, unless the error names one already.
    #[must_use]
    pub fn in_file(mut self, file: impl Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Sets the JSON pointer or the line at which the error arose.
    #[must_use]
    pub fn with_place(mut self, place: impl Display) -> Self {
        self.0.place = Some(place.to_string());
        self
    }

    /// Sets the lower-level error that caused this one.
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Returns the category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns the name of the file that the error is about, if it is about one.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// Returns the JSON pointer or the line at which the error arose, if that is known.
    pub fn place(&self) -> Option<&str> {
        self.0.place.as_deref()
    }

    /// Returns what went wrong, without the file and the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl From<io::Error> for Error {
    fn from(source: io::Error) -> Self {
        Self::new(ErrorKind::Io, &source).with_source(source)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for context in [self.file(), self.place()].into_iter().flatten() {
            write!(f, "{context}: ")?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}
