//! One conversation, as a state machine without I/O.
//!
//! Feed it with [`Session::receive`], [`Session::hear`] and [`Session::end_input`], and carry out
//! [`Session::take_effects`] after each.

use std::collections::VecDeque;
use std::rc::Rc;

use serde_json::{Value, json};
use sessim_world::Rng;

use super::messages;
use super::options::Options;
use crate::json::texts;
use crate::model::{Failure, Message, Output, Recorded, ToolCall};
use crate::turn::{End, How, Native, overlaid, with_ids};

pub(super) enum Effect {
    Emit(Value),
    Store(Value),
    Ask(Rc<Vec<Message>>),
    /// Stop listening to the model.
    Abandon,
    Exit(i32),
}

#[derive(Default)]
struct Turn {
    /// How often it has asked the model; 0 between turns.
    steps: u32,
    /// The id of the model's message, once it has begun.
    message_id: Option<String>,
    blocks: usize,
    /// The content block being streamed: `text` or `thinking`, and its text so far.
    block: Option<(&'static str, String)>,
    last_text: String,
    calls: VecDeque<ToolCall>,
    /// The id of the permission request for the first of `calls`.
    asking: Option<String>,
    denials: Vec<Value>,
}

pub(super) struct Session {
    options: Options,
    id: String,
    cwd: String,
    version: String,
    ids: Rng,
    history: Rc<Vec<Message>>,
    queue: VecDeque<Value>,
    turn: Turn,
    input_ended: bool,
    last_turn_failed: bool,
    effects: Vec<Effect>,
}

impl Session {
    pub fn new(
        options: &Options,
        id: &str,
        cwd: String,
        version: String,
        history: Vec<Message>,
        seed: u64,
    ) -> Self {
        Self {
            options: options.clone(),
            id: id.to_owned(),
            cwd,
            version,
            ids: Rng::new(seed, "ids"),
            history: history.into(),
            queue: VecDeque::new(),
            turn: Turn::default(),
            input_ended: false,
            last_turn_failed: false,
            effects: Vec::new(),
        }
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// A message from the host. Types that it does not know are skipped.
    pub fn receive(&mut self, message: &Value) {
        match message["type"].as_str() {
            Some("user") => self.queue.push_back(message.clone()),
            Some("control_request") => self.control(&message["request_id"], &message["request"]),
            Some("control_response") => self.permission(&message["response"]),
            _ => {}
        }
        self.advance();
    }

    pub fn end_input(&mut self) {
        self.input_ended = true;
        if self.turn.asking.take().is_some() {
            self.settle_call(Err("Tool permission request failed: the stream closed".into()));
            self.next_call();
        }
        self.advance();
    }

    /// The model's next output.
    pub fn hear(&mut self, output: Output) {
        match output {
            Output::Text(delta) => self.stream("text", &delta),
            Output::Thought(delta) => self.stream("thinking", &delta),
            Output::Call(call) => {
                let block =
                    |input| json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input });
                self.open_block(block(json!({})));
                self.delta(json!({ "type": "input_json_delta", "partial_json": call.input.to_string() }));
                self.close_block(block(call.input.clone()));
                Rc::make_mut(&mut self.history).push(Message::Call(call.clone()));
                self.turn.calls.push_back(call);
            }
            Output::Done(stop) => {
                let reason = stop.reason();
                self.end_message(reason.into());
                if self.turn.calls.is_empty() {
                    let text = std::mem::take(&mut self.turn.last_text);
                    self.finish(
                        json!({ "result": text, "stop_reason": reason, "terminal_reason": "completed" }),
                    );
                } else {
                    self.next_call();
                }
            }
            Output::Failed(failure) => self.fail(&failure, &Value::Null),
            Output::ContextFull => {}
            Output::Recorded(Recorded::Emit(message)) => self.repeat(&message),
            Output::Recorded(Recorded::Break) => self.close_text(),
            Output::Recorded(Recorded::End(end)) => self.end_as_recorded(&end),
        }
        self.advance();
    }

    fn repeat(&mut self, message: &Native) {
        if let Some(message) = with_ids(&message.claude, &[("{session}", &self.id)]) {
            self.emit(message);
        }
    }

    fn end_as_recorded(&mut self, End { how, message, shown }: &End) {
        match shown.claude["subtype"].as_str() {
            _ if *how == How::Interrupted => self.interrupt(),
            None | Some("success") => {
                self.fail(&Failure { message: message.clone(), ..Failure::default() }, &shown.claude)
            }
            Some(_) => {
                self.end_message(Value::Null);
                self.finish(overlaid(json!({ "is_error": true, "errors": [message] }), &shown.claude));
            }
        }
    }

    /// Starts the next turn, or exits, if it is time to.
    fn advance(&mut self) {
        if self.turn.steps > 0 {
            return;
        }
        let Some(input) = self.queue.pop_front() else {
            if self.input_ended {
                self.effects.push(Effect::Exit(self.last_turn_failed.into()));
            }
            return;
        };
        self.emit(messages::init(
            &self.cwd,
            &self.options.model,
            &self.options.permission_mode,
            &self.version,
        ));
        let content = &input["message"]["content"];
        Rc::make_mut(&mut self.history).push(Message::User(texts(content).concat()));
        let mut prompt = messages::user(content.clone());
        prompt["uuid"] = input.get("uuid").cloned().unwrap_or_else(|| self.uuid().into());
        self.effects.push(Effect::Store(prompt.clone()));
        if self.options.replays_input {
            prompt["isReplay"] = true.into();
            self.emit(prompt);
        }
        self.ask();
    }

    fn ask(&mut self) {
        self.turn.steps += 1;
        self.effects.push(Effect::Ask(self.history.clone()));
    }

    fn control(&mut self, id: &Value, request: &Value) {
        let subtype = request["subtype"].as_str().unwrap_or_default();
        let Options { model, permission_mode, .. } = &mut self.options;
        let outcome = match subtype {
            "initialize" => Ok(messages::initialized(model, permission_mode, &self.version)),
            "interrupt" => {
                if let Some(asking) = self.turn.asking.take() {
                    self.effects.push(Effect::Emit(
                        json!({ "type": "control_cancel_request", "request_id": asking }),
                    ));
                }
                Ok(json!({ "still_queued": [] }))
            }
            "set_permission_mode" => {
                *permission_mode = request["mode"].as_str().unwrap_or("default").into();
                Ok(json!({ "mode": permission_mode }))
            }
            "set_model" => {
                *model = request["model"].as_str().unwrap_or(model).into();
                Ok(json!({}))
            }
            "set_max_thinking_tokens" | "apply_flag_settings" => Ok(json!({})),
            "mcp_status" => Ok(json!({ "mcpServers": [] })),
            _ => Err(format!("Unsupported control request subtype: {subtype}")),
        };
        self.effects.push(Effect::Emit(messages::control_response(id, outcome)));
        if subtype == "interrupt" && self.turn.steps > 0 {
            self.interrupt();
        }
    }

    fn permission(&mut self, response: &Value) {
        if self.turn.asking.take_if(|asking| response["request_id"] == **asking).is_none() {
            return;
        }
        let decision = &response["response"];
        let refusal =
            decision["message"].as_str().or(response["error"].as_str()).unwrap_or("Permission denied");
        self.settle_call(if decision["behavior"] == "allow" { Ok(()) } else { Err(refusal.into()) });
        if decision["interrupt"] == true { self.interrupt() } else { self.next_call() }
    }

    /// Settles calls until one needs the host. After the last, it asks the model again.
    fn next_call(&mut self) {
        while let Some(call) = self.turn.calls.front().cloned() {
            let options = &self.options;
            let can_ask = options.asks_host && !self.input_ended;
            let is_settled = call.recorded.as_ref().is_some_and(|tool| !(tool.asks && can_ask));
            if is_settled
                || options.permission_mode == "bypassPermissions"
                || options.allowed_tools.contains(&call.name)
            {
                self.settle_call(Ok(()));
            } else if can_ask {
                let id = self.uuid();
                self.effects.push(Effect::Emit(messages::can_use_tool(&id, &call)));
                self.turn.asking = Some(id);
                return;
            } else {
                self.settle_call(Err("This command requires approval".into()));
            }
        }
        self.ask();
    }

    fn settle_call(&mut self, outcome: Result<(), String>) {
        let Some(call) = self.turn.calls.pop_front() else { return };
        if outcome.is_err() {
            self.turn
                .denials
                .push(json!({ "tool_name": call.name, "tool_use_id": call.id, "tool_input": call.input }));
        }
        let (text, is_error, shown) = match (outcome, &call.recorded) {
            (Err(refusal), _) => (refusal, true, &Value::Null),
            (Ok(()), None) => (format!("({} completed with no output)", call.name), false, &Value::Null),
            (Ok(()), Some(tool)) => {
                tool.during.iter().for_each(|message| self.repeat(message));
                (tool.output.clone(), tool.failed, &tool.shown.claude)
            }
        };
        let block =
            json!({ "type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": is_error });
        let block = overlaid(block, shown);
        self.keep(messages::user(json!([block])));
        Rc::make_mut(&mut self.history).push(Message::Result { id: call.id, text });
    }

    fn interrupt(&mut self) {
        self.end_message(Value::Null);
        let (reason, note) = match self.turn.calls.is_empty() {
            true => ("aborted_streaming", "[Request interrupted by user]"),
            false => ("aborted_tools", "[Request interrupted by user for tool use]"),
        };
        while !self.turn.calls.is_empty() {
            self.settle_call(Err("The user doesn't want to proceed with this tool use.".into()));
        }
        self.keep(messages::user(json!([{ "type": "text", "text": note }])));
        self.finish(json!({
            "subtype": "error_during_execution", "is_error": true, "terminal_reason": reason, "errors": [note],
        }));
    }

    /// The real one reports a model failure as a reply of its own, and a `success` with `is_error`.
    fn fail(&mut self, failure: &Failure, shown: &Value) {
        self.end_message(Value::Null);
        let status = failure.status.map(|status| format!("{status} ")).unwrap_or_default();
        let text = shown["result"]
            .as_str()
            .map_or_else(|| format!("API Error: {status}{}", failure.message), str::to_owned);
        let mut notice =
            messages::assistant(&self.uuid(), "<synthetic>", json!({ "type": "text", "text": text }));
        notice["error"] = if failure.status == Some(429) { "rate_limit" } else { "unknown" }.into();
        self.keep(notice);
        let outcome = json!({
            "is_error": true, "result": text, "api_error_status": failure.status,
            "stop_reason": "stop_sequence", "terminal_reason": "api_error",
        });
        self.finish(overlaid(outcome, shown));
    }

    fn finish(&mut self, outcome: Value) {
        let turn = std::mem::take(&mut self.turn);
        self.last_turn_failed = outcome["is_error"] == true;
        self.emit(messages::result(turn.steps, &turn.denials, outcome));
    }

    fn stream(&mut self, kind: &'static str, delta: &str) {
        if self.turn.block.as_ref().is_none_or(|(open, _)| *open != kind) {
            self.open_block(json!({ "type": kind, kind: "" }));
        }
        self.turn.block.get_or_insert((kind, String::new())).1.push_str(delta);
        self.delta(json!({ "type": format!("{kind}_delta"), kind: delta }));
    }

    fn open_block(&mut self, block: Value) {
        self.close_text();
        if self.turn.message_id.is_none() {
            let id = format!("msg_{:016x}", self.ids.next_u64());
            let message = messages::api_message(&id, &self.options.model, json!([]));
            self.partial(json!({ "type": "message_start", "message": message }));
            (self.turn.message_id, self.turn.blocks) = (Some(id), 0);
        }
        self.partial(
            json!({ "type": "content_block_start", "index": self.turn.blocks, "content_block": block }),
        );
    }

    fn delta(&mut self, delta: Value) {
        self.partial(json!({ "type": "content_block_delta", "index": self.turn.blocks, "delta": delta }));
    }

    fn close_text(&mut self) {
        match self.turn.block.take() {
            Some(("text", text)) => {
                self.close_block(json!({ "type": "text", "text": text }));
                Rc::make_mut(&mut self.history).push(Message::Assistant(text.clone()));
                self.turn.last_text = text;
            }
            Some((_, text)) => {
                self.close_block(json!({ "type": "thinking", "thinking": text, "signature": "" }))
            }
            None => {}
        }
    }

    /// Each block is an `assistant` message of its own, under the id that they share.
    fn close_block(&mut self, block: Value) {
        let id = self.turn.message_id.as_deref().unwrap_or_default();
        self.keep(messages::assistant(id, &self.options.model, block));
        self.partial(json!({ "type": "content_block_stop", "index": self.turn.blocks }));
        self.turn.blocks += 1;
    }

    fn end_message(&mut self, reason: Value) {
        self.effects.push(Effect::Abandon);
        self.close_text();
        if self.turn.message_id.take().is_some() {
            let delta = json!({ "stop_reason": reason, "stop_sequence": null });
            self.partial(json!({ "type": "message_delta", "delta": delta, "usage": { "output_tokens": 1 } }));
            self.partial(json!({ "type": "message_stop" }));
        }
    }

    fn partial(&mut self, event: Value) {
        if self.options.partial_messages {
            self.emit(json!({ "type": "stream_event", "event": event, "parent_tool_use_id": null }));
        }
    }

    /// Emits a message that also belongs in the transcript.
    fn keep(&mut self, mut message: Value) {
        message["uuid"] = self.uuid().into();
        self.effects.push(Effect::Store(message.clone()));
        self.emit(message);
    }

    fn emit(&mut self, mut message: Value) {
        message["session_id"] = self.id.clone().into();
        self.effects.push(Effect::Emit(message));
    }

    fn uuid(&mut self) -> String {
        let hex = format!("{:016x}{:016x}", self.ids.next_u64(), self.ids.next_u64());
        format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }
}
