//! What goes into a script, and what comes out of each slice.

use super::values::Values;
use serde_json::Value;
use std::time::Duration;

/// What a script starts with.
pub(in crate::cells) struct Program {
    pub source: String,
    pub tools: Vec<Tool>,
    pub values: Values,
    /// Seeds `Math.random`.
    pub seed: u64,
}

pub(in crate::cells) struct Tool {
    pub name: String,
    pub description: String,
}

/// Something the script asked for.
#[derive(Debug, PartialEq)]
pub(in crate::cells) enum Effect {
    Text(String),
    Yield,
    Notify(String),
    /// `tool` is an index into [`Program::tools`]. Ids count from 1.
    Call {
        id: u32,
        tool: usize,
        input: Option<Value>,
    },
    SetTimer {
        id: u32,
        delay: Duration,
    },
    ClearTimer {
        id: u32,
    },
}

/// Something an idle script was waiting for.
#[derive(Debug)]
pub(in crate::cells) enum Event {
    Timer { id: u32 },
    Answer { id: u32, result: Result<Value, String> },
}

#[derive(Debug, PartialEq)]
pub(in crate::cells) enum Status {
    /// Paused in the middle of a computation.
    Busy,
    /// Waiting for an [`Event`].
    Idle,
    Finished {
        error: Option<String>,
        writes: Values,
    },
}

#[derive(Debug, PartialEq)]
pub(in crate::cells) struct Slice {
    pub effects: Vec<Effect>,
    pub status: Status,
}

pub(super) enum Resume {
    Run { unix_ms: u64, event: Option<Event> },
    Stop,
}
