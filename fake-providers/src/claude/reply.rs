//! Shows one reply of the model's as it comes. Each block is an `assistant` message, under an id that they share.

use serde_json::{Value, json};

use super::messages::{self, system, text_block};
use super::session::Tokens;
use super::turn::Agent;
use crate::model::{FULL_CONTEXT_TOKENS, Failure, Stop, ToolCall};
use crate::turn::{Native, with_ids};

/// A reply that came to its end.
pub(super) struct Said {
    pub id: String,
    pub stop: Stop,
    /// Of its last block of text.
    pub text: String,
    pub calls: Vec<ToolCall>,
}

pub(super) struct Draft<'a> {
    agent: &'a Agent,
    id: String,
    /// A reply that is not streamed has its reason to stop from the start.
    whole: Option<Stop>,
    has_begun: bool,
    tokens: Tokens,
    /// How many are finished.
    pub blocks: usize,
    /// The block being streamed: `text` or `thinking`, and its text so far.
    open: Option<(&'static str, String)>,
    text: String,
    calls: Vec<ToolCall>,
}

impl Agent {
    pub fn shows_pieces(&self) -> bool {
        let launch = &self.session.launch;
        self.subagent.is_none() && (launch.is_interactive || launch.flags.has("--include-partial-messages"))
    }

    fn stream(&self, event: impl FnOnce() -> Value) {
        if self.shows_pieces() {
            self.emit(json!({ "type": "stream_event", "event": event(), "parent_tool_use_id": null }));
        }
    }

    pub fn end_stream(&self, reason: Value) {
        let delta = json!({ "stop_reason": reason, "stop_sequence": null });
        self.stream(|| json!({ "type": "message_delta", "delta": delta, "usage": { "output_tokens": 5 } }));
        self.stream(|| json!({ "type": "message_stop" }));
    }

    /// Sends a message of a recorded session.
    pub fn repeat(&self, message: &Native) {
        self.turn.is_recorded.set(true);
        let message = with_ids(&message.claude, &[("{session}", &self.session.id.borrow())]);
        message.into_iter().for_each(|message| self.session.emit(message));
    }

    fn count(&self, Tokens(input, output): Tokens) {
        let add = |sum: Tokens| Tokens(sum.0 + input, sum.1 + output);
        let mut used = self.session.used.borrow_mut();
        let of_model = used.entry(self.model_id()).or_default();
        *of_model = add(*of_model);
        if self.subagent.is_none() {
            self.turn.tokens.update(add);
            self.session.context_tokens.set(input + output);
        }
    }

    /// Shows text that the model did not finish.
    pub fn keep_partial(&self, (id, text): (String, String)) {
        if !text.is_empty() && self.subagent.is_none() {
            let mut message = messages::assistant(&id, &self.model_id(), text_block(&text));
            message["aborted"] = true.into();
            self.keep(message);
        }
    }
}

impl<'a> Draft<'a> {
    pub fn new(agent: &'a Agent, whole: Option<Stop>) -> Self {
        let id = format!("msg_{}", agent.session.hex());
        agent.turn.message_id.replace(id.clone());
        Self {
            agent,
            id,
            whole,
            has_begun: false,
            tokens: Tokens(10, 5),
            blocks: 0,
            open: None,
            text: String::new(),
            calls: Vec::new(),
        }
    }

    pub fn add(&mut self, kind: &'static str, delta: &str) {
        if self.open.as_ref().is_none_or(|(open, _)| *open != kind) {
            self.open_block(block_of(kind, ""));
        }
        let (_, text) = self.open.get_or_insert((kind, String::new()));
        let tokens_before = text.len().div_ceil(4);
        text.push_str(delta);
        if kind == "thinking" && self.whole.is_none() && self.agent.subagent.is_none() {
            let tokens = text.len().div_ceil(4);
            let fields =
                json!({ "estimated_tokens": tokens, "estimated_tokens_delta": tokens - tokens_before });
            self.agent.emit(system("thinking_tokens", fields));
        }
        self.delta(|| json!({ "type": format!("{kind}_delta"), kind: delta }));
    }

    pub fn call(&mut self, call: ToolCall) {
        let block = |input| json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input });
        self.open_block(block(json!({})));
        self.delta(|| json!({ "type": "input_json_delta", "partial_json": call.input.to_string() }));
        self.agent.tell_of_progress(&call);
        self.close_block(block(call.input.clone()));
        self.calls.push(call);
    }

    pub fn fill_context(&mut self) {
        self.tokens.0 = FULL_CONTEXT_TOKENS;
    }

    pub fn close_text(&mut self) {
        if let Some((kind, text)) = self.open.take() {
            self.close_block(block_of(kind, &text));
            if kind == "text" {
                self.text = text;
            }
        }
    }

    pub fn finish(mut self, stop: Stop) -> Said {
        self.begin();
        self.count();
        self.close_text();
        // What follows a refusal may come before that.
        if stop != Stop::Refusal {
            self.end_message(stop.reason().into());
        }
        if self.agent.subagent.is_none() {
            self.agent.turn.stop_reason.set(Some(stop.reason()));
        }
        Said { id: self.id, stop, text: self.text, calls: self.calls }
    }

    /// Keeps the text so far, and gives it.
    pub fn interrupt(mut self) -> String {
        let partial = self.partial();
        let text = partial.1.clone();
        self.count();
        self.agent.keep_partial(partial);
        self.stop_open_block();
        self.end_message(Value::Null);
        text
    }

    /// Gives the text that was under way, and an id to show it under.
    pub fn abandon(&mut self, failure: &Failure) -> (String, String) {
        // An error within the stream is not paid for.
        if failure.status.is_none() {
            self.count();
        }
        let (id, text) = self.partial();
        self.stop_open_block();
        self.event(|| json!({ "type": "message_stop" }));
        (format!("msg_cut_{id}"), text)
    }

    fn count(&self) {
        if self.has_begun {
            self.agent.count(self.tokens);
        }
    }

    fn partial(&self) -> (String, String) {
        let text = self.open.iter().filter(|(kind, _)| *kind == "text").map(|(_, text)| text.as_str());
        (self.id.clone(), text.collect())
    }

    fn stop_open_block(&mut self) {
        if self.open.take().is_some() {
            self.event(|| json!({ "type": "content_block_stop", "index": self.blocks }));
        }
    }

    fn begin(&mut self) {
        if !std::mem::replace(&mut self.has_begun, true) {
            let message = || messages::api_message(&self.id, &self.agent.model_id());
            self.event(|| json!({ "type": "message_start", "message": message() }));
        }
    }

    fn open_block(&mut self, block: Value) {
        self.close_text();
        self.begin();
        self.event(|| json!({ "type": "content_block_start", "index": self.blocks, "content_block": block }));
    }

    fn close_block(&mut self, block: Value) {
        let (agent, is_call) = (self.agent, block["type"] == "tool_use");
        let mut message = messages::assistant(&self.id, &agent.model_id(), block);
        if let Some(stop) = self.whole {
            message["message"]["stop_reason"] = stop.reason().into();
            message["message"]["usage"] = messages::usage(self.tokens.0, self.tokens.1);
        }
        let forwards = || {
            let session = &agent.session;
            session.launch.flags.has("--forward-subagent-text")
                || session.declared.borrow()["forwardSubagentText"] == true
        };
        if agent.subagent.is_none() || is_call || forwards() {
            agent.keep(message);
        } else {
            agent.remember(message);
        }
        self.event(|| json!({ "type": "content_block_stop", "index": self.blocks }));
        self.blocks += 1;
    }

    fn end_message(&self, reason: Value) {
        if self.has_begun && self.whole.is_none() {
            self.agent.end_stream(reason);
        }
    }

    fn delta(&self, delta: impl FnOnce() -> Value) {
        self.event(|| json!({ "type": "content_block_delta", "index": self.blocks, "delta": delta() }));
    }

    fn event(&self, event: impl FnOnce() -> Value) {
        if self.has_begun && self.whole.is_none() {
            self.agent.stream(event);
        }
    }
}

fn block_of(kind: &str, text: &str) -> Value {
    match kind {
        "text" => text_block(text),
        _ => json!({ "type": "thinking", "thinking": text, "signature": "" }),
    }
}
