//! Why a command could not do its work.

use crate::report::terminal::wants_colour;
use sessim_wire::redact::Redactor;
use sessim_wire::text::{Problem, plain, render_problems};
use std::io::Write;

/// A command's exit status, or why it has no results.
pub type Status = Result<u8, Error>;

#[derive(Debug)]
pub enum Error {
    /// Exit status 2.
    BadInput(String),
    /// The same, at places in files.
    Problems(Vec<Problem>),
    /// Exit status 3.
    CannotRun(String),
}

impl From<Vec<Problem>> for Error {
    fn from(problems: Vec<Problem>) -> Self {
        Self::Problems(problems)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Problems(vec![problem])
    }
}

impl Error {
    /// What went wrong, as text for a report.
    pub fn cause(&self) -> String {
        match self {
            Self::BadInput(message) | Self::CannotRun(message) => Redactor::shared().text(message).into(),
            Self::Problems(problems) => render_problems(problems, false).replacen("error: ", "", 1),
        }
    }

    /// Says it on stderr, and returns the exit status.
    pub fn complain(self) -> u8 {
        let (text, status) = match &self {
            Self::BadInput(_) => (format!("error: {}", plain(&self.cause())), 2),
            Self::Problems(problems) => (render_problems(problems, wants_colour(&std::io::stderr())), 2),
            Self::CannotRun(_) => (format!("error: {}", plain(&self.cause())), 3),
        };
        let _ = writeln!(std::io::stderr(), "{text}");
        status
    }
}
