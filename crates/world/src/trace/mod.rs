//! What happened in a run, as checkers and reports see it.

mod event;
mod fault;
mod payload;

pub use event::{Event, EventKind, Frame, FrameFlaw, Phase};
pub use fault::{FaultKind, Site};
pub use payload::Payload;

use crate::process::ProcessId;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The name of the process that drives a test.
pub const DRIVER: &str = "scenario";

/// A process, as events name it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Label {
    /// Which process.
    pub id: ProcessId,
    /// The name of the executable it was started from, such as `proxy`.
    pub name: String,
    /// The registered program that runs there: usually the same, or a stand-in such as `puppet`.
    /// `None` for a third party's program, whose own operations are not traced.
    pub program: Option<String>,
}

impl Label {
    /// The label of a process called `name`. `program` is `None` for a third party's.
    pub fn new(id: ProcessId, name: &str, program: Option<&str>) -> Arc<Self> {
        Arc::new(Self { id, name: name.to_owned(), program: program.map(str::to_owned) })
    }

    /// Whether the registered program called `program` runs here.
    pub fn runs(&self, program: &str) -> bool {
        self.program.as_deref() == Some(program)
    }
}

/// One of the three standard streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Stream {
    Stdin,
    Stdout,
    Stderr,
}

impl Stream {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["stdin", "stdout", "stderr"][self as usize]
    }
}

/// A pipe, named after the child it was made for, whoever has inherited it since.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pipe {
    /// Such as `proxy.stdout`.
    pub name: String,
    /// That child.
    pub owner: Arc<Label>,
    /// Which of its streams.
    pub stream: Stream,
}

impl Pipe {
    /// The pipe made for one stream of `owner`.
    pub fn of(owner: &Arc<Label>, stream: Stream) -> Arc<Self> {
        Arc::new(Self { name: [&owner.name, ".", stream.name()].concat(), owner: owner.clone(), stream })
    }
}

/// How much a log line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Level {
    Info,
    Warn,
}
