//! One turn: its text, forwarded exactly once, and how it ends.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::frames::{Outbox, clip, field};

#[derive(Default)]
pub(super) enum Outcome {
    #[default]
    Completed,
    Interrupted,
    Failed(String),
}

/// A text part of an assistant message.
#[derive(Default)]
struct Item {
    forwarded: usize,
    /// Where in the text the next delta belongs. Unknown after a gap in the events.
    cursor: Option<usize>,
    /// The text, as long as it fits one frame.
    kept: String,
    completed: bool,
}

#[derive(Default)]
pub(super) struct Turn {
    pub id: String,
    thread: String,
    /// The user messages that belong to it.
    pub prompts: BTreeSet<String>,
    pub assistants: BTreeSet<String>,
    /// How it would end now.
    pub outcome: Outcome,
    pub interrupt_asked: bool,
    /// The assistant message that ran last. An error that names none is about this one.
    pub latest_assistant: String,
    /// Each assistant message's errors that the caller has heard, since OpenCode reports them twice.
    errors_told: BTreeSet<(String, String)>,
    items: BTreeMap<String, Item>,
}

impl Turn {
    pub fn begin(id: String, thread: &str, outbox: &mut Outbox) -> Self {
        let turn = Self { id, thread: thread.to_owned(), ..Self::default() };
        outbox.notify("turn/started", json!({ "threadId": thread, "turn": turn.describe() }));
        turn
    }

    pub fn describe(&self) -> Value {
        json!({ "id": self.id, "items": [], "status": "inProgress", "error": null })
    }

    pub fn notify(&self, outbox: &mut Outbox, method: &str, mut params: Value) {
        (params["threadId"], params["turnId"]) = (json!(self.thread), json!(self.id));
        outbox.notify(method, params);
    }

    pub fn tell_error(&self, outbox: &mut Outbox, message: &str, will_retry: bool) {
        self.notify(outbox, "error", json!({ "error": { "message": message }, "willRetry": will_retry }));
    }

    /// Takes the latest word on an assistant message. A failure is told at once, since the answer to
    /// a queued message may yet make the turn a success.
    pub fn conclude(&mut self, assistant: Option<&str>, outcome: Outcome, outbox: &mut Outbox) {
        let assistant = assistant.unwrap_or(&self.latest_assistant);
        if let Outcome::Failed(message) = &outcome
            && self.errors_told.insert((assistant.to_owned(), message.clone()))
        {
            self.tell_error(outbox, clip(message), false);
        }
        self.outcome = outcome;
    }

    /// OpenCode compacts the history and goes on. The turn has failed only if no answer follows.
    pub fn overflowed(&mut self, outcome: Outcome, outbox: &mut Outbox) {
        if let Outcome::Failed(message) = &outcome
            && self.errors_told.insert((self.latest_assistant.clone(), message.clone()))
        {
            self.tell_error(outbox, clip(message), true);
        }
        self.outcome = outcome;
    }

    /// Takes a whole part, from an event (`live`) or from the history.
    pub fn part(&mut self, part: &Value, live: bool, outbox: &mut Outbox) {
        let Some(text) = part["text"].as_str().filter(|_| part["type"] == "text") else { return };
        if !self.assistants.contains(field(&part["messageID"])) {
            return;
        }
        let id = field(&part["id"]);
        if !self.items.contains_key(id) {
            self.notify(
                outbox,
                "item/started",
                json!({ "item": { "type": "agentMessage", "id": id, "text": "" } }),
            );
        }
        self.items.entry(id.to_owned()).or_default().cursor = live.then_some(text.len());
        self.forward(id, 0, text, outbox);
        if !part["time"]["end"].is_null() {
            self.complete_item(id, outbox);
        }
    }

    pub fn delta(&mut self, id: &str, delta: &str, outbox: &mut Outbox) {
        if let Some(cursor) = self.items.get_mut(id).and_then(|item| item.cursor.as_mut()) {
            let offset = std::mem::replace(cursor, *cursor + delta.len());
            self.forward(id, offset, delta, outbox);
        }
    }

    /// Deltas cannot be placed after a gap, so the rest of each text waits for its whole part.
    pub fn gap(&mut self) {
        self.items.values_mut().for_each(|item| item.cursor = None);
    }

    /// Forwards what is new in `text`, which begins at `offset` of its part.
    fn forward(&mut self, id: &str, offset: usize, text: &str, outbox: &mut Outbox) {
        let Some(item) = self.items.get_mut(id).filter(|item| !item.completed) else { return };
        let Some(new) = item.forwarded.checked_sub(offset).and_then(|known| text.get(known..)) else {
            return;
        };
        item.forwarded += new.len();
        if item.forwarded <= outbox.piece_limit {
            item.kept.push_str(new);
        }
        for piece in outbox.pieces(new) {
            self.notify(outbox, "item/agentMessage/delta", json!({ "itemId": id, "delta": piece }));
        }
    }

    fn complete_item(&mut self, id: &str, outbox: &mut Outbox) {
        let Some(item) = self.items.get_mut(id).filter(|item| !item.completed) else { return };
        item.completed = true;
        let mut shown = json!({ "type": "agentMessage", "id": id, "text": std::mem::take(&mut item.kept) });
        if item.forwarded > outbox.piece_limit {
            shown["truncated"] = json!(true);
        }
        self.notify(outbox, "item/completed", json!({ "item": shown }));
    }

    pub fn end(mut self, outbox: &mut Outbox) {
        for id in self.items.keys().cloned().collect::<Vec<_>>() {
            self.complete_item(&id, outbox);
        }
        let mut turn = self.describe();
        turn["status"] = match &self.outcome {
            _ if self.interrupt_asked => json!("interrupted"),
            Outcome::Completed => json!("completed"),
            Outcome::Interrupted => json!("interrupted"),
            Outcome::Failed(message) => {
                turn["error"] = json!({ "message": clip(message) });
                json!("failed")
            }
        };
        outbox.notify("turn/completed", json!({ "threadId": self.thread, "turn": turn }));
    }
}
