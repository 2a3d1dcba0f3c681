//! A reference model of when cell requests are answered, while nothing slows anyone down.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use sessim_world::process::{ProcessId, Signal};
use sessim_world::trace::{Event, EventKind, FaultKind};

use super::script::{self, Statement};
use super::wire::{CellKey, Ending, Message, Wire, is_our_server, is_server, text};
use sessim_harness::{Checker, Invariant};

/// More than any chain of prompt steps takes.
const SLACK: Duration = Duration::from_secs(5);
/// Faults that keep nobody waiting.
const PROMPT_FAULTS: [FaultKind; 4] =
    [FaultKind::Kill, FaultKind::PowerLoss, FaultKind::Swap, FaultKind::Fragment];
const YIELD_TIME_MS_DEFAULT: u64 = 10_000;
/// A longer script may be paused on the way.
const SHORT_SCRIPT_MAX: usize = 16;

pub(crate) fn invariant() -> Invariant {
    Invariant::model::<Promptness>(
        "MODEL-cell-times",
        "Unless an operation is held or delayed: a cell answers by its yield time, a script that waits for nothing \
         gives its result at once, a server's death fails its open requests at once, and the next execute starts a new server.",
    )
}

#[derive(Default)]
struct Promptness {
    wire: Wire,
    slowed: bool,
    /// When each request to a server is due.
    due: BTreeMap<(ProcessId, i64), Duration>,
    /// When the deadlines were last checked. Nothing more is overdue until time has passed.
    checked: Duration,
    /// Cells whose script has nothing to wait for.
    instant: BTreeSet<CellKey>,
    /// The running runtime's server.
    server: Option<ProcessId>,
    /// The runtime has said that its server is lost, and has started no other.
    server_lost: bool,
    /// When a server died with requests open, until one of them has failed.
    failure_owed_since: Option<Duration>,
    /// Executes made with no server, until the runtime tries to start another.
    needing_server: BTreeSet<Arc<str>>,
}

impl Checker for Promptness {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        self.slowed |= match &event.kind {
            EventKind::Hold { .. } | EventKind::Signal { signal: Signal::Stop, .. } => true,
            EventKind::Fault { kind, .. } => !PROMPT_FAULTS.contains(kind),
            _ => false,
        };
        if self.slowed {
            return Ok(());
        }
        self.check_deadlines(event.at)?;
        self.check_server(event)?;
        self.check_runtime(event)
    }
}

impl Promptness {
    fn check_deadlines(&mut self, now: Duration) -> Result<(), String> {
        if std::mem::replace(&mut self.checked, now) == now {
            return Ok(());
        }
        for ((server, id), due) in self.due.extract_if(.., |_, due| now > due.saturating_add(SLACK)) {
            if self.wire.unanswered(server).any(|open| open == id) {
                return Err(format!(
                    "the server (pid {}) has not answered request {id}, whose yield time ended at {due:?}",
                    server.pid
                ));
            }
        }
        match self.failure_owed_since {
            Some(died) if now > died + SLACK => {
                Err(format!("the cell server died at {died:?}, and its open requests were left waiting"))
            }
            _ => Ok(()),
        }
    }

    fn check_server(&mut self, event: &Event) -> Result<(), String> {
        let Some((server, message)) = self.wire.read(event).filter(|(server, _)| is_our_server(server))
        else {
            return Ok(());
        };
        match message {
            Message::Request { id, request } if self.server == Some(server.id) => {
                let default = if request["method"] == "session/execute" { YIELD_TIME_MS_DEFAULT } else { 0 };
                let yield_time =
                    Duration::from_millis(request["request"]["yield_time_ms"].as_u64().unwrap_or(default));
                self.due.insert((server.id, id), event.at.saturating_add(yield_time));
            }
            Message::Started { cell, source } => {
                let waits_for_nothing = |statement: &Statement| {
                    use Statement::*;
                    matches!(statement, Text(_) | TextOfKey(_) | Store(..) | IdleTimer | Throw(_))
                };
                if script::parse(&source)
                    .is_some_and(|all| all.len() <= SHORT_SCRIPT_MAX && all.iter().all(waits_for_nothing))
                {
                    self.instant.insert(cell);
                }
            }
            Message::Response { cell, ending, .. }
                if self.instant.remove(&cell) && !matches!(ending, Ending::Result { .. }) =>
            {
                return Err(format!("{cell} is still running, although its script has ended"));
            }
            _ => {}
        }
        Ok(())
    }

    fn check_runtime(&mut self, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Spawn { child, .. } if is_server(child) && event.process.runs("runtime") => {
                (self.server, self.server_lost) = (is_our_server(child).then_some(child.id), false);
                self.needing_server.clear();
            }
            EventKind::SpawnFailed { .. } => self.needing_server.clear(),
            EventKind::Log { message, .. } if message == "cell host lost" => self.server_lost = true,
            EventKind::Exit { .. } if event.process.runs("runtime") => {
                *self = Self { wire: std::mem::take(&mut self.wire), ..Self::default() }
            }
            EventKind::Exit { .. } if self.server == Some(event.process.id) => {
                self.server = None;
                self.due.clear();
                self.failure_owed_since = self.wire.unanswered(event.process.id).next().map(|_| event.at);
            }
            EventKind::Request { id, method, .. } if method == "cell-execute" && self.server_lost => {
                self.needing_server.insert(id.clone());
            }
            EventKind::Reply { id, error: Some(error), .. } if text(&error["code"]) == "cell-host-failed" => {
                self.failure_owed_since = None;
                if self.needing_server.contains(id) {
                    return Err(format!(
                        "{id} failed on a cell server that was already dead, and no new one was started"
                    ));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
