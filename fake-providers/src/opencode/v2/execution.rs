//! A session's execution: steps that each ask the model once, until the inbox is empty and all is answered.

use std::time::Duration;

use serde_json::{Value, json};

use super::server::Server;
use super::session::Session;
use super::tool_calls::OpenCall;
use crate::json::{string, text};
use crate::model::{Api, Ask, Failure, Output, Recorded, Stop, TITLE};
use crate::opencode::machine::{Effect, Ticket, used_tokens};
use crate::turn::{How, overlaid};

const RETRY_LIMIT: u32 = 10;
/// The real waits grow from 2 s to 10 s.
const BACKOFF_GROWTH_MAX: u32 = 5;
/// How many replies in a row may stop at the token limit.
const TRUNCATED_MAX: u32 = 3;

const AFTER_BREAK: &str = "The previous response was interrupted. Continue from where you left off without repeating completed content.";
const AFTER_LIMIT: &str = "Your last response hit the output token limit (stop reason: length). Do not apologize, \
    recap, or repeat yourself. Break the remaining work into smaller pieces.";

#[derive(Default)]
pub(super) struct Execution {
    pub ticket: Ticket,
    pub step: Step,
    retries: u32,
    truncated: u32,
    /// The model is to be asked again, whatever is in the inbox.
    is_unfinished: bool,
    has_overflowed: bool,
}

#[derive(Default)]
pub(super) struct Step {
    /// The id of its assistant message.
    pub message: String,
    pub tools: Vec<String>,
    /// The start of its event, if it is a compaction, and the summary so far.
    compaction: Option<(Value, String)>,
    has_started: bool,
    has_streamed: bool,
    is_backing_off: bool,
    /// The text and the reasoning: how many parts of each have ended, and the one that is growing.
    parts: [(u32, Option<String>); 2],
    pub calls: Vec<OpenCall>,
    stop: Option<Stop>,
    is_full: bool,
    /// The user has declined a call, which ends the execution.
    pub is_declined: bool,
}

const PART_KINDS: [&str; 2] = ["text", "reasoning"];
const TEXT: usize = 0;
const REASONING: usize = 1;

pub(super) fn error(kind: &str, message: &str) -> Value {
    json!({ "type": kind, "message": message })
}

impl Server {
    /// Starts an execution, unless there is one or the inbox is empty.
    pub fn resume(&mut self, session: &str) {
        let has_work = self.session(session).is_some_and(|session| !session.inbox.is_empty());
        if has_work && !self.core.script.manual && !self.executions.contains_key(session) {
            self.emit("session.execution.started", session, Value::Null);
            self.core.note("opencode.status", json!({ "session": session, "status": "busy" }));
            let ticket = self.core.ticket(session);
            self.next_step(Execution { ticket, ..Execution::default() });
        }
    }

    /// Gives whether there was an execution.
    pub fn interrupt(&mut self, session: &str) -> bool {
        let children = self.parents.iter().filter(|(_, (parent, _))| parent.session == session);
        for child in Vec::from_iter(children.map(|(child, _)| child.clone())) {
            self.interrupt(&child);
        }
        let Some(mut execution) = self.executions.remove(session) else { return false };
        if let Some((event, _)) = execution.step.compaction.take() {
            let failure = json!({ "error": error("compaction.interrupted", "Compaction was interrupted") });
            self.emit("session.compaction.failed", session, overlaid(event, &failure));
        } else if !execution.step.is_backing_off {
            self.end_stream(&mut execution);
            self.cancel_calls(&mut execution);
            self.fail_step(&execution, error("aborted", "Step interrupted"));
        }
        self.end(session, "interrupted", json!({ "reason": "user" }));
        true
    }

    pub fn keep(&mut self, execution: Execution) {
        self.executions.insert(execution.ticket.session.clone(), execution);
    }

    /// Emits an event of the current step.
    pub fn emit_own(&mut self, execution: &Execution, kind: &str, data: Value) {
        let data = overlaid(json!({ "assistantMessageID": execution.step.message }), &data);
        self.emit(&format!("session.{kind}"), &execution.ticket.session, data);
    }

    /// The session's agent and model.
    pub fn choice(&self, session: &str) -> (String, Value) {
        let info = self.session(session).map_or(&Value::Null, |session| &session.info);
        let (provider, model) = match &info["model"] {
            Value::Null => self.core.default_model(),
            model => (string(&model["providerID"]), string(&model["id"])),
        };
        (info["agent"].as_str().unwrap_or("build").to_owned(), json!({ "id": model, "providerID": provider }))
    }

    fn next_step(&mut self, mut execution: Execution) {
        let id = &execution.ticket.session.clone();
        execution.step = Step::default();
        let inbox = self.session(id).map(|session| session.inbox.clone()).unwrap_or_default();
        let mut due = Vec::from_iter(inbox.iter().filter(|item| item["delivery"] == "steer"));
        if due.is_empty() && !execution.is_unfinished {
            due.extend(inbox.first());
        }
        if due.is_empty() && !execution.is_unfinished {
            return self.end(id, "succeeded", Value::Null);
        }
        if let Some(request) = due.iter().find(|item| item["type"] == "compaction") {
            self.emit("session.inbox.delivered", id, json!({ "inboxID": request["id"] }));
            return self.compact(execution, json!({ "reason": "manual", "inputID": request["id"] }));
        }
        let (agent, model) = self.choice(id);
        let settings = self.core.model(text(&model["providerID"]), text(&model["id"]));
        let limit = settings.as_ref().and_then(|it| it["limit"]["context"].as_u64()).unwrap_or(200_000);
        let used = self.session(id).and_then(|it| it.context().iter().rfind(|it| it["tokens"].is_object()));
        if used.is_some_and(|message| message["tokens"]["input"].as_u64() >= Some(limit)) {
            return self.compact(execution, json!({ "reason": "auto" }));
        }
        for item in due {
            self.emit("session.inbox.delivered", id, json!({ "inboxID": item["id"] }));
            execution.truncated = 0;
        }
        if self.agent_rules(&agent).is_none() {
            return self.fail(id, error("unknown", &format!("Agent not found: \"{agent}\"")));
        }
        if settings.is_none() {
            let message = format!("Model unavailable: {}/{}", text(&model["providerID"]), text(&model["id"]));
            return self.fail(id, error("provider.no-route", &message));
        }
        if self.session(id).is_some_and(|session| session.info["title"].is_null()) {
            self.emit("session.renamed", id, json!({ "title": TITLE }));
        }
        self.ask(execution, false);
    }

    fn ask(&mut self, mut execution: Execution, is_retry: bool) {
        let (session, step) = (&execution.ticket.session, &mut execution.step);
        if step.message.is_empty() {
            step.message = self.core.id("msg");
        }
        step.tools = self.tools(session);
        let ask = Ask::new(
            self.session(session).map(Session::conversation).unwrap_or_default().into(),
            step.tools.clone(),
        );
        self.send(execution, if is_retry { ask.again() } else { ask });
    }

    fn send(&mut self, mut execution: Execution, ask: Ask) {
        execution.ticket.number = self.core.serial();
        self.core.effects.push(Effect::Ask(execution.ticket.clone(), ask));
        self.keep(execution);
    }

    fn compact(&mut self, mut execution: Execution, event: Value) {
        let session = &execution.ticket.session;
        self.emit("session.compaction.started", session, event.clone());
        let ask = Ask::summary(&self.session(session).map(Session::conversation).unwrap_or_default());
        execution.step = Step { compaction: Some((event, String::new())), ..Step::default() };
        self.send(execution, ask);
    }

    fn summary_grew(&mut self, mut execution: Execution, output: Output) {
        let session = &execution.ticket.session.clone();
        let Some((event, summary)) = &mut execution.step.compaction else { return };
        match output {
            Output::Text(delta) => {
                summary.push_str(&delta);
                self.emit("session.compaction.delta", session, json!({ "text": delta }));
            }
            Output::Done(_) => {
                let (model, tokens) = (self.choice(session).1, used_tokens(false));
                let data = json!({ "reason": event["reason"], "model": model, "text": summary, "tokens": tokens, "cost": 0 });
                self.emit("session.compaction.ended", session, data);
                return self.next_step(execution);
            }
            Output::Failed(failure) => {
                let error = classify(&failure).0;
                self.emit(
                    "session.compaction.failed",
                    session,
                    overlaid(event.take(), &json!({ "error": error })),
                );
                return self.fail(session, error);
            }
            _ => {}
        }
        self.keep(execution);
    }

    pub fn model_said(&mut self, mut execution: Execution, output: Output) {
        if execution.step.compaction.is_some() {
            return self.summary_grew(execution, output);
        }
        if matches!(&output, Output::Failed(failure) if failure.is_overflow && !failure.is_mid_stream)
            && !std::mem::replace(&mut execution.has_overflowed, true)
        {
            execution.is_unfinished = true;
            return self.compact(execution, json!({ "reason": "auto" }));
        }
        self.start_step(&mut execution);
        execution.step.has_streamed |= !matches!(output, Output::Failed(_));
        match output {
            Output::Text(delta) => self.grow(&mut execution, TEXT, delta),
            Output::Thought(delta) => self.grow(&mut execution, REASONING, delta),
            Output::Call(call) => self.announce_call(&mut execution, call),
            Output::ContextFull => execution.step.is_full = true,
            Output::Done(stop) => {
                self.end_stream(&mut execution);
                execution.step.stop = Some(stop);
                return self.start_calls(execution);
            }
            Output::Failed(failure) => return self.model_failed(execution, &failure),
            // A recorded event is in the words of version 1.
            Output::Recorded(Recorded::Emit(_)) => {}
            Output::Recorded(Recorded::Break) => self.close(&mut execution, TEXT),
            Output::Recorded(Recorded::End(end)) => {
                let session = &execution.ticket.session.clone();
                if end.how == How::Interrupted {
                    self.keep(execution);
                    self.interrupt(session);
                    return;
                }
                self.end_stream(&mut execution);
                self.fail_step(&execution, error("unknown", &end.message));
                return self.fail(session, error("unknown", &end.message));
            }
        }
        self.keep(execution);
    }

    /// The real server says that a step has started only once it hears from the model.
    fn start_step(&mut self, execution: &mut Execution) {
        if !std::mem::replace(&mut execution.step.has_started, true) {
            let (agent, model) = self.choice(&execution.ticket.session);
            self.emit_own(
                execution,
                "step.started",
                json!({ "agent": agent, "model": model, "started": self.core.now }),
            );
        }
    }

    fn grow(&mut self, execution: &mut Execution, kind: usize, delta: String) {
        let (name, ordinal) = (PART_KINDS[kind], execution.step.parts[kind].0);
        if execution.step.parts[kind].1.is_none() {
            self.emit_own(execution, &format!("{name}.started"), json!({ "ordinal": ordinal }));
        }
        if kind == TEXT {
            self.close(execution, REASONING);
        }
        execution.step.parts[kind].1.get_or_insert_default().push_str(&delta);
        self.emit_own(execution, &format!("{name}.delta"), json!({ "ordinal": ordinal, "delta": delta }));
    }

    fn close(&mut self, execution: &mut Execution, kind: usize) {
        let (count, open) = &mut execution.step.parts[kind];
        if let Some(whole) = open.take() {
            let ordinal = std::mem::replace(count, *count + 1);
            self.emit_own(
                execution,
                &format!("{}.ended", PART_KINDS[kind]),
                json!({ "ordinal": ordinal, "text": whole }),
            );
        }
    }

    fn end_stream(&mut self, execution: &mut Execution) {
        self.start_step(execution);
        self.close(execution, REASONING);
        self.close(execution, TEXT);
        if execution.step.has_streamed && execution.step.stop.is_none() {
            self.emit_own(execution, "step.streamed", Value::Null);
        }
    }

    fn fail_step(&mut self, execution: &Execution, error: Value) {
        let mut data = execution.step.account();
        if data["finish"] != "content-filter" {
            data.as_object_mut().map(|data| data.shift_remove("finish"));
        }
        data["error"] = error;
        self.emit_own(execution, "step.failed", data);
    }

    fn fail(&mut self, session: &str, error: Value) {
        self.end(session, "failed", json!({ "error": error }));
    }

    /// Called once the model has finished and every tool call has its result.
    pub fn finish_step(&mut self, mut execution: Execution) {
        let (session, stop) = (&execution.ticket.session.clone(), execution.step.stop);
        if execution.step.is_declined {
            self.fail_step(&execution, error("aborted", "Step interrupted"));
            return self.end(session, "interrupted", json!({ "reason": "shutdown" }));
        }
        if stop == Some(Stop::Refusal) {
            let error = error("provider.content-filter", "Provider blocked the response");
            self.fail_step(&execution, error.clone());
            return self.fail(session, error);
        }
        self.emit_own(&execution, "step.ended", execution.step.account());
        let tokens = self.session(session).map(|session| session.info["tokens"].clone());
        self.emit("session.usage.updated", session, json!({ "cost": 0, "tokens": tokens }));
        (execution.retries, execution.has_overflowed) = (0, false);
        execution.is_unfinished = stop == Some(Stop::ToolUse);
        execution.truncated = if stop == Some(Stop::MaxTokens) { execution.truncated + 1 } else { 0 };
        match execution.truncated {
            0 => self.next_step(execution),
            TRUNCATED_MAX => {
                self.fail(
                    session,
                    error(
                        "output-limit",
                        "Response still truncated after two output token limit continuations",
                    ),
                );
            }
            _ => self.ask_to_go_on(execution, AFTER_LIMIT),
        }
    }

    fn ask_to_go_on(&mut self, mut execution: Execution, words: &str) {
        self.emit("session.synthetic", &execution.ticket.session, json!({ "text": words }));
        execution.step = Step::default();
        self.ask(execution, true);
    }

    fn model_failed(&mut self, mut execution: Execution, failure: &Failure) {
        let (session, (error, is_passing)) = (&execution.ticket.session.clone(), classify(failure));
        let tries_again = is_passing && execution.retries < RETRY_LIMIT;
        if execution.step.has_streamed || !tries_again {
            self.end_stream(&mut execution);
            self.fail_step(&execution, error.clone());
        }
        if !tries_again {
            return self.fail(session, error);
        }
        execution.retries += 1;
        let backoff = self.core.script.backoff(execution.retries, BACKOFF_GROWTH_MAX);
        let wait = backoff.max(failure.retry_after.unwrap_or(Duration::ZERO));
        let at = self.core.now + wait.as_millis() as u64;
        self.emit_own(
            &execution,
            "retry.scheduled",
            json!({ "attempt": execution.retries + 1, "at": at, "error": error }),
        );
        self.core.note("opencode.status", json!({ "session": session, "status": "retry" }));
        (execution.step.is_backing_off, execution.ticket.number) = (true, self.core.serial());
        self.core.effects.push(Effect::Wait(execution.ticket.clone(), wait));
        self.keep(execution);
    }

    /// A step that said nothing is tried again under its id. One that did is followed by another.
    pub fn retry(&mut self, mut execution: Execution) {
        if execution.step.has_streamed {
            return self.ask_to_go_on(execution, AFTER_BREAK);
        }
        execution.step = Step { message: std::mem::take(&mut execution.step.message), ..Step::default() };
        self.ask(execution, true);
    }
}

impl Step {
    /// Why the model stopped and what that cost, if it did stop.
    fn account(&self) -> Value {
        let (finish, raw) = match self.stop {
            None => return json!({}),
            Some(Stop::ToolUse) => ("tool-calls", "tool_calls"),
            Some(Stop::MaxTokens) => ("length", "length"),
            Some(Stop::Refusal) => ("content-filter", "content_filter"),
            Some(_) => ("stop", "stop"),
        };
        json!({ "finish": finish, "rawFinish": raw, "tokens": used_tokens(self.is_full), "cost": 0 })
    }
}

/// The error as the server reports it, and whether it is tried again.
fn classify(failure: &Failure) -> (Value, bool) {
    let Some(status) = failure.status else {
        let message = format!("Connection lost while reading the response: {}", failure.message);
        return (json!({ "type": "provider.transport", "message": message, "status": 200 }), true);
    };
    let (kind, is_passing) = match status {
        401 | 403 => ("provider.auth", false),
        402 => ("provider.quota", false),
        429 => ("provider.rate-limit", true),
        408 | 409 | 500.. => ("provider.internal", true),
        _ => ("provider.invalid-request", false),
    };
    let mut error = error(kind, &failure.message);
    error["status"] = json!(if failure.is_mid_stream { 200 } else { status });
    error["response"] = json!({ "body": Api::Chat.error_body(failure).to_string() });
    if is_passing && !failure.is_mid_stream {
        error["retryAfterMs"] = json!(failure.retry_after.map_or(10, |wait| wait.as_millis() as u64));
    }
    (error, is_passing)
}
