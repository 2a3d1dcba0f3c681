use super::{FaultKind, Label, Level, Payload, Pipe, Site};
use crate::process::{ExitStatus, ProcessId, Signal};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

macro_rules! kinds {
    ($($name:literal $summary:literal $variant:ident { $($field:ident: $type:ty),* })*) => {
        /// What an event was. An `error` field holds a name such as `ENOENT` if the operation
        /// failed. Paths inside the run's root are relative to it. A kind may gain fields, so end
        /// its patterns with `..`.
        #[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum EventKind {
            $(#[doc = $summary] #[serde(rename = $name)] $variant { $($field: $type),* },)*
        }

        impl EventKind {
            /// Each kind's name, summary and fields.
            #[doc(hidden)]
            pub const CATALOGUE: &[(&str, &str, &[&str])] = &[$(($name, $summary, &[$(stringify!($field)),*]),)*];

            /// This kind's name in scenarios.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$variant { .. } => $name,)* }
            }
        }
    };
}

kinds! {
    "spawn" "A process was started, perhaps as the root of a pty or under one."
    Spawn { child: Arc<Label>, args: Vec<String>, env: BTreeMap<String, String>, group: u32, pty: Option<Arc<str>> }
    "spawn-failed" "A process could not be started."
    SpawnFailed { name: String, error: String }
    "exit" "A process ended."
    Exit { status: ExitStatus }
    "signal" "A signal reached one process, alone or as a member of a group."
    Signal { to: Arc<Label>, signal: Signal, group: bool }
    "process-read" "A pid was looked up."
    ProcessRead { pid: u32, found: Option<ProcessId>, error: Option<String> }
    "process-env" "A variable of another process was read."
    ProcessEnv { pid: u32, key: String, value: Option<String>, error: Option<String> }
    "process-list" "The processes were listed."
    ProcessList { found: Vec<ProcessId>, error: Option<String> }
    "pipe-write" "Bytes went into a pipe."
    PipeWrite { pipe: Arc<Pipe>, text: Payload, error: Option<String> }
    "pipe-read" "Bytes came out of a pipe; size 0 is its end. Only a third party's have `text`."
    PipeRead { pipe: Arc<Pipe>, size: usize, text: Option<Payload>, error: Option<String> }
    "pipe-close" "A child's stdin was closed."
    PipeClose { pipe: Arc<Pipe> }
    "pty-write" "Keys were typed into a pty."
    PtyWrite { pty: Arc<str>, text: Payload, error: Option<String> }
    "pty-output" "A program wrote to its terminal."
    PtyOutput { pty: Arc<str>, text: Payload }
    "file-open" "A file was opened: for writing if there is a `mode`."
    FileOpen { path: String, mode: Option<u32>, emptied: bool, error: Option<String> }
    "file-read" "A file was read."
    FileRead { path: String, text: Payload, error: Option<String> }
    "file-write" "Bytes were added to the file that was opened as `path`."
    FileWrite { path: String, text: Payload, error: Option<String> }
    "file-sync" "A file or folder was flushed to disk."
    FileSync { path: String, error: Option<String> }
    "rename" "A file or folder was renamed."
    Rename { from: String, to: String, error: Option<String> }
    "exchange" "Two names swapped their files, in one step."
    Exchange { from: String, to: String, error: Option<String> }
    "remove" "A file or folder was removed."
    Remove { path: String, error: Option<String> }
    "link" "A link was made at `path`."
    Link { path: String, to: String, symbolic: bool, error: Option<String> }
    "make-dir" "A folder was made."
    MakeDir { path: String, error: Option<String> }
    "list-dir" "A folder was listed."
    ListDir { path: String, error: Option<String> }
    "stat" "A path was examined."
    Stat { path: String, error: Option<String> }
    "set-mode" "Permissions were changed."
    SetMode { path: String, mode: u32, error: Option<String> }
    "set-time" "The time of a file's last change was set."
    SetTime { path: String, error: Option<String> }
    "power-loss" "The power failed. Exits and `disk` events follow."
    PowerLoss {}
    "disk" "What a power loss left of a file that it changed; no `text` if it is gone."
    Disk { path: String, text: Option<Payload>, mode: u32 }
    "tcp-connect" "A connection was attempted."
    TcpConnect { address: Arc<str>, error: Option<String> }
    "tcp-write" "Bytes went into a connection."
    TcpWrite { address: Arc<str>, text: Payload, error: Option<String> }
    "tcp-read" "Bytes came out of a connection; size 0 is its end."
    TcpRead { address: Arc<str>, size: usize, error: Option<String> }
    "log" "A program logged a line."
    Log { level: Level, message: String, fields: Value }
    "note" "A fake reported what it saw. Scenarios use the note's own name as the kind."
    Note { name: String, data: Value }
    "mark" "A rare situation was reached."
    Mark { name: String }
    "frame" "A whole message went into a pipe."
    Frame { frame: Frame }
    "request" "The scenario asked the subject for something. The id is the actor."
    Request { id: Arc<str>, method: String, params: Arc<Value> }
    "reply" "The subject answered a request."
    Reply { id: Arc<str>, method: String, result: Option<Arc<Value>>, error: Option<Arc<Value>> }
    "callback" "The subject asked its caller for something."
    Callback { id: Value, method: String, params: Arc<Value> }
    "answer" "A callback was answered."
    Answer { id: Value, method: String, result: Option<Arc<Value>>, error: Option<Arc<Value>> }
    "notice" "The subject told its caller something."
    Notice { method: String, params: Arc<Value> }
    "settings" "The subject's settings were set, for its next start. Absent keys have their defaults."
    Settings { settings: Arc<Value> }
    "step" "A step of the scenario began."
    Step { number: usize }
    "hold" "An operation was parked."
    Hold { name: String, point: String, site: Site }
    "release" "A parked operation went on."
    Release { name: String }
    "fault" "A fault was injected, at an operation or by a step."
    Fault { action: String, point: String, kind: FaultKind, site: Site }
    "phase" "The run entered its next phase."
    Phase { phase: Phase }
    "rule-due" "A message rule's turn first came in this process or, with `error`, it could not act. Rules are numbered through the run."
    RuleDue { rule: usize, error: Option<String> }
}

/// The stages of a run after its steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// Faults and holds are over, and time is about to pass.
    Calm,
    /// Every timeout has had its time. The subject's stdin is about to close.
    Shutdown,
    /// The subject has exited, or has had the time to.
    End,
}

/// Why a frame is no message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FrameFlaw {
    /// It has passed its channel's limit. It is reported then, since its end may never come.
    Oversized,
    /// It is not JSON.
    Malformed,
    /// Its pipe's process ended in the middle of it.
    Unfinished,
}

/// One message of a pipe, decoded from the bytes written to it.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frame {
    /// The pipe.
    pub pipe: Arc<Pipe>,
    /// Its length in bytes without framing; for an oversized line, as far as it had come.
    pub size: usize,
    /// The message, unless it is flawed.
    pub json: Option<Arc<Value>>,
    /// What is wrong with it.
    pub flaw: Option<FrameFlaw>,
    /// The start of a frame that is flawed, or a line of stderr.
    pub text: Option<String>,
}

impl Frame {
    /// A frame that holds a message.
    pub fn message(pipe: Arc<Pipe>, size: usize, json: Value) -> Self {
        Self { pipe, size, json: Some(Arc::new(json)), flaw: None, text: None }
    }

    /// A frame that holds none.
    pub fn other(pipe: Arc<Pipe>, size: usize, flaw: Option<FrameFlaw>, text: String) -> Self {
        Self { pipe, size, json: None, flaw, text: Some(text) }
    }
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
    /// An event that `process` caused on behalf of `actor`. Tests of a checker make their own.
    pub fn new(at: Duration, process: Arc<Label>, actor: Option<Arc<str>>, kind: EventKind) -> Self {
        Self { at, process, actor, kind }
    }
}
