//! An error that knows whose fault it is, which decides the verdict and the exit code.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The lab worked, and did not do what the scenario says.
    Failed,
    /// The user's file, flag or request is wrong.
    BadInput,
    /// The host or the lab gave out. An error is of this kind unless it is marked otherwise.
    Inconclusive,
}

/// It is no `std::error::Error` on purpose, so `?` cannot turn it into one that has lost its kind.
#[derive(Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub source: anyhow::Error,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn failed(source: impl Into<anyhow::Error>) -> Error {
        Error {
            kind: ErrorKind::Failed,
            source: source.into(),
        }
    }

    pub fn bad_input(source: impl Into<anyhow::Error>) -> Error {
        Error {
            kind: ErrorKind::BadInput,
            source: source.into(),
        }
    }

    pub fn inconclusive(source: impl Into<anyhow::Error>) -> Error {
        Error {
            kind: ErrorKind::Inconclusive,
            source: source.into(),
        }
    }

    /// Says what was being done, and keeps the kind.
    pub fn context(self, doing: impl Display + Send + Sync + 'static) -> Error {
        Error {
            source: self.source.context(doing),
            ..self
        }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Error {
    fn from(source: E) -> Error {
        Error::inconclusive(source)
    }
}

/// It displays as the whole chain of causes.
impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.source)
    }
}
