//! How much of each message is sent.

use serde_json::Value;

use crate::turn::overlaid;

/// `Brief` leaves out what tells a host nothing about its turn, which keeps transcripts short and exploration quick.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::codex) enum Detail {
    #[default]
    Brief,
    Verbose,
}

impl Detail {
    /// Adds the `rest` of a map's fields, unless it is to be brief.
    pub fn with(self, brief: Value, rest: impl FnOnce() -> Value) -> Value {
        if self == Self::Verbose { overlaid(brief, &rest()) } else { brief }
    }
}
