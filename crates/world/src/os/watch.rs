//! What a watched process and its supervisor say to each other.
//!
//! Events go through the [journal](super::journal). Each process also connects twice to the
//! supervisor's socket: it blocks on one connection for the decision at each point, and listens on
//! the other for cues and for the release of what was held. All messages are JSON lines.

use super::{sys, table};
use crate::backend::Endpoint;
use crate::observe::{Op, Side, Verdict};
use crate::process::ProcessId;
use crate::task;
use crate::trace::{Event, EventKind, Label};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// Holds a launcher's [`Briefing`].
pub(super) const VARIABLE: &str = "SESSIM_WATCH";

/// The way to the trace, for the driver or for a process under it.
pub(super) trait Watch {
    fn run(&self) -> &Run;
    fn set_acting(&self, acting: bool);
    /// Adds an event to the trace. The supervisor drops a process's second `Exit`.
    fn record(&self, process: &Arc<Label>, kind: EventKind);
    /// Reports an act that the run's bounds have ruled out.
    fn refuse(&self, cause: String);
}

/// What a confined run may reach; see [`confine`](super::confine).
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Bounds {
    /// Files and folders besides the root, with no links in their paths.
    pub allowed: Vec<PathBuf>,
    /// The one binary that a launcher may name.
    pub interpreter: String,
}

/// What all the processes of a run share.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Run {
    pub root: PathBuf,
    /// Holds the journal, the socket and the ptys, out of the scenario's sight.
    pub private: PathBuf,
    /// On the monotonic clock.
    pub began: Duration,
    /// See [`table::wear_tag`].
    pub tag: u64,
    pub driver: ProcessId,
    /// `None` unless the run is confined.
    pub bounds: Option<Bounds>,
}

impl Run {
    pub fn journal(&self) -> PathBuf {
        self.private.join("journal")
    }

    pub fn socket(&self) -> PathBuf {
        self.private.join("socket")
    }

    pub fn ptys(&self) -> PathBuf {
        self.private.join("ptys")
    }

    /// Holds a file named after each address that the run has listened on.
    pub fn ports(&self) -> PathBuf {
        self.private.join("ports")
    }

    /// Holds a copy of each script that the tester has installed.
    pub fn trusted(&self) -> PathBuf {
        self.private.join("trusted")
    }

    /// Whether this process was started in the run.
    pub fn started(&self, id: ProcessId) -> bool {
        id.started >= self.driver.started && table::wears_tag(id.pid, self.tag)
    }

    pub fn event(&self, process: &Arc<Label>, kind: EventKind) -> Event {
        let actor = task::current_actor().filter(|_| !matches!(kind, EventKind::Exit { .. }));
        Event::new(sys::monotonic().saturating_sub(self.began), process.clone(), actor, kind)
    }
}

/// What a watched parent tells a launcher about itself.
#[derive(Serialize, Deserialize)]
pub(super) struct Briefing {
    pub run: Run,
    pub name: String,
    /// `None` is a pipe made for the child, and so named after a label that its parent cannot know yet.
    pub streams: [Option<Endpoint>; 3],
    pub terminal: Option<Arc<str>>,
}

impl Briefing {
    pub fn of_this_process() -> io::Result<Option<Self>> {
        Ok(std::env::var(VARIABLE).ok().map(|text| serde_json::from_str(&text)).transpose()?)
    }
}

/// A line of the journal.
#[derive(Serialize, Deserialize)]
pub(super) enum Record {
    Event(Event),
    Refusal(String),
    Shortage(String),
    /// Here and not on a socket, so that it keeps its place ahead of the process's exit.
    Answer {
        cue: u64,
        answer: Result<Value, String>,
    },
}

/// The first line on a connection.
#[derive(Serialize, Deserialize)]
pub(super) enum Hello {
    /// [`Question`]s follow. An empty line only says that the journal has grown, and a text says
    /// what shortage keeps it from growing.
    Asking(Arc<Label>),
    /// For [`Directive`]s.
    Listening(ProcessId),
}

/// A [`Point`](crate::observe::Point). The reply is a [`Verdict`], or `null` if a [`Directive::Release`] will bring it.
#[derive(Serialize, Deserialize)]
pub(super) struct Question {
    pub ticket: u64,
    pub side: Side,
    pub op: Op,
    pub target: String,
    pub size: usize,
    pub actor: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Directive {
    Cue { number: u64, data: Value },
    Release { ticket: u64, verdict: Verdict },
}

pub(super) fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages have only text for keys");
    line.push(b'\n');
    line
}
