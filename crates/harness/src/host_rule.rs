//! The five rules of hosts, by which the checks judge a command and the stock invariants judge a subject.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum HostRule {
    Faithful,
    Honest,
    Apart,
    Lasting,
    Live,
}

impl HostRule {
    pub const ALL: [Self; 5] = [Self::Faithful, Self::Honest, Self::Apart, Self::Lasting, Self::Live];

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Faithful => {
                "the model gets the user's prompt, and the user gets its reply, each once and whole"
            }
            Self::Honest => {
                "a turn that failed is not passed off as a success, and a crash is not a clean failure"
            }
            Self::Apart => "no text of one session reaches another",
            Self::Lasting => {
                "a session goes on in its thread, also after the provider or the host has restarted"
            }
            Self::Live => "every prompt ends, every request is answered, and nothing is left running",
        }
    }
}

impl fmt::Display for HostRule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
