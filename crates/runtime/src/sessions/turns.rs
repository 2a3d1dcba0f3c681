//! Which of a provider's turns are open.

use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct Turns {
    /// More than one only while the end of an earlier turn is still held back.
    pub open: Vec<String>,
    /// The turn of the latest `turn/started`.
    pub announced: Option<String>,
    /// The items whose text came as deltas, and must not be passed on again when they complete.
    pub streamed: BTreeSet<String>,
}

impl Turns {
    pub fn is_open(&self, turn: &str) -> bool {
        self.open.iter().any(|open| open == turn)
    }

    pub fn is_announced(&self, turn: &str) -> bool {
        self.is_open(turn) && self.announced.as_deref() == Some(turn)
    }
}
