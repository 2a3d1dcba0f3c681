use serde::{Deserialize, Serialize};
use std::{fmt, io};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What a caller is told when a request fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Error {
    /// Stable, for programs.
    pub code: String,
    /// For people.
    pub message: String,
}

impl Error {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new("io", error.to_string())
    }
}

/// An `Err` with a code and a formatted message.
macro_rules! fail {
    ($code:expr, $($message:tt)+) => { Err($crate::Error::new($code, format!($($message)+))) };
}
pub(crate) use fail;
