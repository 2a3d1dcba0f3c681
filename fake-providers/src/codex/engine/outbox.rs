//! What a thread's state machine asks the engine to do, and the time and ids that it stamps on it.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use serde_json::{Value, json};

use super::detail::Detail;
use super::rollout;
use super::thread::Thread;
use crate::model::Ask;

pub(in crate::codex) enum Effect {
    Send(Value),
    Stderr(String),
    /// Report that the fake lacks this.
    Lack(String),
    Append {
        path: String,
        text: String,
    },
    /// Start a job, in place of any that the thread has under this name.
    Start {
        thread: String,
        name: String,
        job: Job,
    },
    Cancel {
        thread: String,
        name: String,
    },
    /// Open a subagent's thread, and start its turn.
    Spawn {
        parent: String,
        child: String,
        prompt: String,
    },
    /// Tell a thread how its subagent's turn ended.
    Report {
        parent: String,
        child: String,
        state: Value,
    },
}

/// Work that takes time. What comes of it goes to the thread, with the job's name.
pub(in crate::codex) enum Job {
    Ask(Ask),
    Sleep(Duration),
    Read { path: String },
    Write { path: String, text: String },
}

#[derive(Default)]
pub(in crate::codex) struct Outbox {
    pub effects: VecDeque<Effect>,
    pub now_ms: i64,
    pub detail: Detail,
    /// Every command needs approval, as if the model asked to leave the sandbox.
    pub always_asks: bool,
    /// Its client is our own `codex exec`.
    pub serves_exec: bool,
    /// The notifications that the host has opted out of, and the threads that it has left.
    pub muted: BTreeSet<String>,
    /// The file that holds the threads' names.
    pub names: String,
    id_prefix: u64,
    ids: u64,
    requests: u64,
}

impl Outbox {
    pub fn new(seed: u64) -> Self {
        Self { id_prefix: seed, ..Self::default() }
    }

    pub fn push(&mut self, effect: Effect) {
        self.effects.push_back(effect);
    }

    /// A version 7 UUID, as Codex uses for threads, turns and items.
    pub fn new_id(&mut self) -> String {
        self.ids += 1;
        let (ms, random) = (self.now_ms, self.id_prefix);
        format!(
            "{:08x}-{:04x}-7{:03x}-8{:03x}-{:012x}",
            ms >> 16,
            ms & 0xffff,
            random >> 52,
            (random >> 40) & 0xfff,
            (random & 0xff_ffff_ffff) + self.ids,
        )
    }

    /// The id of a command's process, which is no pid.
    pub fn new_process_id(&mut self) -> String {
        self.ids += 1;
        (10_000 + self.ids).to_string()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        // A host that has left a thread still hears what happens to the thread as a whole.
        let is_for_all = method.starts_with("thread/") && method != "thread/tokenUsage/updated";
        let has_left = || params["threadId"].as_str().is_some_and(|thread| self.muted.contains(thread));
        if self.muted.contains(method) || (!is_for_all && has_left()) {
            return;
        }
        let mut message = json!({ "method": method });
        message["params"] = params;
        message["emittedAtMs"] = json!(self.now_ms);
        self.push(Effect::Send(message));
    }

    /// Notifies, unless it is to be brief.
    pub fn mention(&mut self, method: &str, params: impl FnOnce() -> Value) {
        if self.detail == Detail::Verbose {
            self.notify(method, params());
        }
    }

    /// Sends a request to the host and returns its id. Codex counts them from 0.
    pub fn ask_host(&mut self, method: &str, params: Value) -> u64 {
        let id = self.requests;
        self.requests += 1;
        let message = json!({ "method": method, "id": id, "params": params });
        self.push(Effect::Send(message));
        id
    }

    pub fn reply(&mut self, id: &Value, result: Value) {
        let mut message = json!({ "id": id });
        message["result"] = result;
        self.push(Effect::Send(message));
    }

    /// Names are kept in one file for all threads, in which a thread's last line counts.
    pub fn name(&mut self, thread: &mut Thread, name: &str) {
        thread.name = Some(name.to_owned());
        self.store(thread);
        let entry = json!({ "id": thread.id, "thread_name": name, "updated_at": rollout::instant(self.now_ms).to_string() });
        self.effects.extend(
            thread.stored.then(|| Effect::Append { path: self.names.clone(), text: format!("{entry}\n") }),
        );
    }

    /// Writes the rollout's header, unless it is there already.
    pub fn store(&mut self, thread: &mut Thread) {
        if thread.path.is_some() && !std::mem::replace(&mut thread.stored, true) {
            self.record(thread, "session_meta", rollout::header(thread));
        }
    }

    pub fn record(&mut self, thread: &mut Thread, kind: &str, payload: Value) {
        self.store(thread);
        let Some(path) = thread.path.clone() else { return };
        let text = rollout::line(self.now_ms, thread.records, kind, payload);
        thread.records += 1;
        self.push(Effect::Append { path, text });
    }
}
