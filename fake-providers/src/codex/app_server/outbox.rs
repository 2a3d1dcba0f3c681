//! What the state machine asks its driver to do, and the time and ids that it stamps on it.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::rollout;
use super::thread::Thread;
use crate::model::Ask;

pub(super) enum Effect {
    Send(Value),
    Stderr(String),
    Append {
        path: String,
        text: String,
    },
    /// Become the only writer of a new thread.
    Claim {
        thread: String,
    },
    Release {
        thread: String,
    },
    /// Read a stored thread, claiming it if `claim`, and pass it to `Server::loaded` with `request`.
    Load {
        thread: String,
        claim: bool,
        request: Value,
    },
    /// Read every stored thread and pass them to `Server::listed` with `request`.
    List {
        request: Value,
    },
    /// Pass the model's reply, piece by piece, to `Server::model_output`.
    AskModel {
        thread: String,
        ask: Ask,
    },
    CancelModel {
        thread: String,
    },
}

#[derive(Default)]
pub(super) struct Outbox {
    pub effects: VecDeque<Effect>,
    pub now_ms: i64,
    /// The host's name, from `initialize`.
    pub originator: String,
    /// Its client is our own `codex exec`.
    pub serves_exec: bool,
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

    pub fn notify(&mut self, method: &str, params: Value) {
        let mut message = json!({ "method": method });
        message["params"] = params;
        message["emittedAtMs"] = json!(self.now_ms);
        self.push(Effect::Send(message));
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

    /// Writes the rollout's header, unless it is there already.
    pub fn store(&mut self, thread: &mut Thread) {
        if !std::mem::replace(&mut thread.stored, true) {
            let header = rollout::header(thread, &self.originator);
            self.record(thread, "session_meta", header);
        }
    }

    pub fn record(&mut self, thread: &mut Thread, kind: &str, payload: Value) {
        let Some(path) = thread.path.clone() else {
            return;
        };
        let text = rollout::line(self.now_ms, thread.records, kind, payload);
        thread.records += 1;
        self.push(Effect::Append { path, text });
    }
}
