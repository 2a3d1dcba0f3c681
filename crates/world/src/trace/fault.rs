//! What a fault did and where, as values for checkers.
//!
//! An event's `action` and `point` say the same in words, for people and scenarios. A run's digest
//! covers those words, so these types add nothing to a hash.

use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};

/// What a fault did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FaultKind {
    /// Ended a process.
    Kill,
    /// Ended a process and started its like.
    Swap,
    /// Cut the machine's power.
    PowerLoss,
    /// Failed an operation.
    Error,
    /// Kept an operation or a whole process waiting.
    Wait,
    /// Had a stream's bytes move in smaller pieces.
    Fragment,
    /// Applied a message rule to what crossed a pipe or a connection.
    Message,
}

/// Where a fault or a hold acted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Site {
    /// The name of the process.
    pub process: String,
    /// What it was acting on, such as a path or `proxy.stdout`. It may be empty.
    pub target: String,
}

impl Site {
    #[doc(hidden)]
    pub fn new(process: &str, target: &str) -> Self {
        Self { process: process.to_owned(), target: target.to_owned() }
    }
}

impl Hash for FaultKind {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Hash for Site {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
