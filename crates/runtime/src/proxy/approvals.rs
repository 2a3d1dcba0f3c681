//! Permission requests and questions. Each gets an answer, if only a refusal.
//!
//! The server holds this thread alone, so a request from any of its sessions is ours: those with
//! another id come from subagents, at whatever depth.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};

use super::client::Client;
use super::frames::{Outbox, field};

use super::turn::Turn;

pub(super) struct Approvals {
    client: Client,
    retry_delay: Duration,

    /// OpenCode's ids. It goes on listing requests that an abort made void.
    seen: BTreeSet<String>,
    /// Those that the caller has yet to decide, by the id of our request.
    undecided: BTreeMap<u64, String>,
    next_id: u64,
}

impl Approvals {
    pub fn new(client: Client, retry_delay: Duration) -> Self {
        Self { client, retry_delay, seen: BTreeSet::new(), undecided: BTreeMap::new(), next_id: 0 }
    }

    pub fn asked(&mut self, request: &Value, thread: &str, turn: Option<&Turn>, outbox: &mut Outbox) {
        let id = field(&request["id"]);
        if !self.seen.insert(id.to_owned()) {
            return;
        }
        let patterns = request["patterns"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let command = request["metadata"]["command"].as_str();
        let command = command.map_or_else(|| patterns.collect::<Vec<_>>().join(" "), str::to_owned);
        // Nobody could approve a command that they were shown only a part of.
        let Some(turn) = turn.filter(|_| command.len() <= outbox.piece_limit) else {
            return self.reply(id, "reject");
        };
        let params = json!({
            "threadId": thread, "turnId": turn.id, "itemId": id, "command": command,
            "reason": field(&request["permission"]), "startedAtMs": self.client.world.unix_ms(),
        });
        outbox.request(self.next_id, "item/commandExecution/requestApproval", params);
        self.undecided.insert(self.next_id, id.to_owned());
        self.next_id += 1;
    }

    /// The protocol on our other side has no way to put OpenCode's questions.
    pub fn question(&mut self, request: &Value) {
        let id = field(&request["id"]);
        if self.seen.insert(id.to_owned()) {
            self.post(format!("/question/{id}/reject"), json!({}));
        }
    }

    /// Takes the caller's reply to one of our requests. An error counts as a refusal.
    pub fn decided(&mut self, frame: &Value, thread: &str, outbox: &mut Outbox) {
        let reply = match frame["result"]["decision"].as_str() {
            Some("accept") => "once",
            Some("acceptForSession") => "always",
            _ => "reject",
        };
        if let Some(ours) = frame["id"].as_u64() {
            self.resolve(ours, reply, thread, outbox);
        }
    }

    /// Withdraws the requests that OpenCode has settled by itself, as one `always` settles all its like.
    pub fn withdraw(&mut self, is_settled: impl Fn(&str) -> bool, thread: &str, outbox: &mut Outbox) {
        for (ours, _) in self.undecided.extract_if(.., |_, id| is_settled(id)) {
            outbox.notify("serverRequest/resolved", json!({ "threadId": thread, "requestId": ours }));
        }
    }

    pub fn refuse_all(&mut self, thread: &str, outbox: &mut Outbox) {
        while let Some(&ours) = self.undecided.keys().next() {
            self.resolve(ours, "reject", thread, outbox);
        }
    }

    fn resolve(&mut self, ours: u64, reply: &str, thread: &str, outbox: &mut Outbox) {
        if let Some(id) = self.undecided.remove(&ours) {
            self.reply(&id, reply);
            outbox.notify("serverRequest/resolved", json!({ "threadId": thread, "requestId": ours }));
        }
    }

    fn reply(&self, id: &str, reply: &str) {
        self.post(format!("/permission/{id}/reply"), json!({ "reply": reply }));
    }

    /// The turn waits for this call, so it is tried until the server has it or no longer wants it.
    fn post(&self, path: String, body: Value) {
        let (client, mut delay) = (self.client.clone(), self.retry_delay);
        self.client.world.spawn(async move {
            while let Err(error) = client.post(&path, &body).await {
                if error.not_found {
                    return;
                }
                client.world.warn("cannot answer a request of OpenCode's", json!({ "error": error.message }));
                client.world.sleep(delay).await;
                delay = (delay * 2).min(client.timeout);
            }
        });
    }
}
