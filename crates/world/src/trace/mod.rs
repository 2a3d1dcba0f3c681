//! What happened in a run, as checkers and reports see it.

mod fault;
mod kind;
mod payload;

pub use fault::{FaultKind, Site};
pub use kind::{EventKind, Frame, FrameFlaw, Phase};
pub use payload::Payload;

use crate::process::ProcessId;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;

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
    /// A label.
    #[doc(hidden)]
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
    #[doc(hidden)]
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

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// The time since the run began.
    pub at: Duration,
    /// Who did it. For an exit, the process that ended.
    pub process: Arc<Label>,
    /// On whose behalf; see [`World::on_behalf_of`](crate::World::on_behalf_of).
    pub actor: Option<Arc<str>>,
    /// What it was.
    pub kind: EventKind,
}

impl Event {
    /// An event.
    #[doc(hidden)]
    pub fn new(at: Duration, process: Arc<Label>, actor: Option<Arc<str>>, kind: EventKind) -> Self {
        Self { at, process, actor, kind }
    }
}
