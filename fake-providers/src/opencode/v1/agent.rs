//! A session's run: steps that each ask the model once, until the newest user message is answered.

use std::time::Duration;

use serde_json::{Value, json};

use super::failure::{Response, assess};
use super::server::{Server, named_error, step_finish};
use super::session::Session;
use super::tool_calls::OpenCall;
use crate::json::text;
use crate::model::{Ask, Failure, Output, Recorded, Stop};
use crate::opencode::machine::{Effect, Ticket, used_tokens};
use crate::opencode::rules::Rule;
use crate::opencode::script::Ending;
use crate::turn::{How, Native, overlaid, with_ids};

const RETRY_LIMIT: u32 = 5;
/// The real waits grow from 2 s to 30 s.
const BACKOFF_GROWTH_MAX: u32 = 15;
const REAL_ENDING: [Ending; 4] = [Ending::Error, Ending::Idle, Ending::Update, Ending::Idle];

#[derive(Default)]
pub(super) struct Run {
    pub ticket: Ticket,
    pub step: Step,
    /// It has not begun, so an abort does not find it.
    lagging: bool,
    steps: u32,
    /// How many of its prompts have a caller who no longer waits.
    unawaited: u32,
    pub overflows: u32,
}

#[derive(Default)]
pub(super) struct Step {
    /// Its message. It is null between steps.
    pub assistant: Value,
    pub purpose: Purpose,
    ask: Option<Ask>,
    /// The rules of the agent and then the session.
    pub rules: Vec<Rule>,
    streaming: bool,
    /// The parts that are growing, with their text so far.
    text: Option<(Value, String)>,
    reasoning: Option<(Value, String)>,
    /// The tool calls that have no result yet.
    pub calls: Vec<OpenCall>,
    finish: &'static str,
    is_full: bool,
    /// The user has refused a call, which ends the run.
    pub is_blocked: bool,
    retries: u32,
    is_backing_off: bool,
}

#[derive(Default)]
pub(super) enum Purpose {
    #[default]
    Answer,
    /// For this part of the type `compaction`.
    Summary(Value),
    /// The user's part of the type `subtask`, which asks no model.
    Subtask,
}

impl Run {
    pub fn session(&self) -> String {
        self.ticket.session.clone()
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.offered().iter().any(|offered| offered == tool)
    }

    pub fn offered(&self) -> &[String] {
        self.step.ask.as_ref().map_or(&[], |ask| &ask.tools)
    }
}

impl Server {
    /// Starts a run unless there is one.
    pub fn ensure_running(&mut self, session: &str, is_awaited: bool) {
        let unawaited = u32::from(!is_awaited);
        match (self.runs.get_mut(session), self.core.script.lag.unwrap_or_default().0) {
            _ if self.core.script.manual => {}
            (Some(run), _) => run.unawaited += unawaited,
            (None, lag) => {
                let run = Run { ticket: self.core.ticket(session), unawaited, ..Run::default() };
                if lag.is_zero() { self.step(run) } else { self.wait(Run { lagging: true, ..run }, lag) }
            }
        }
    }

    pub fn abort(&mut self, session: &str) {
        let children = self.parents.iter().filter(|(_, (parent, _))| parent.session == session);
        for child in Vec::from_iter(children.map(|(child, _)| child.clone())) {
            self.abort(&child);
        }
        match self.runs.remove(session) {
            _ if self.core.script.manual => {}
            Some(run) if run.lagging => {
                self.emit_idle(session);
                self.keep(run);
            }
            Some(mut run) if matches!(run.step.purpose, Purpose::Subtask) => {
                self.cancel_calls(&mut run);
                self.finish_subtask(&mut run);
                self.end(session);
            }
            // The real server then marks the message as finished, with no error.
            Some(mut run) if run.step.is_backing_off => {
                self.close_parts(&mut run);
                run.step.assistant["time"]["completed"] = json!(self.core.now);
                self.emit_message(&run.step.assistant);
                self.end(session);
            }
            Some(run) if !run.step.assistant.is_null() => {
                self.fail(run, named_error("MessageAbortedError", "Aborted"))
            }
            _ => self.end(session),
        }
    }

    pub fn wake(&mut self, mut run: Run) {
        match run.step.ask.take() {
            Some(ask) => {
                // What the failed attempt streamed stays an empty, unfinished part.
                let step = &mut run.step;
                (step.is_backing_off, step.streaming, step.text, step.reasoning) = (false, false, None, None);
                self.ask(run, ask.again());
            }
            None => self.step(run),
        }
    }

    pub fn model_said(&mut self, mut run: Run, output: Output) {
        if !matches!(output, Output::Failed(_) | Output::Recorded(Recorded::End(_)))
            && !std::mem::replace(&mut run.step.streaming, true)
        {
            self.emit_own_part(&run, json!({ "type": "step-start" }));
        }
        match output {
            Output::Text(delta) | Output::Thought(delta) if delta.is_empty() => {}
            Output::Text(delta) => self.grow(&mut run, "text", &delta),
            Output::Thought(delta) => self.grow(&mut run, "reasoning", &delta),
            Output::Call(call) => {
                self.close_part(run.step.reasoning.take());
                self.announce_call(&mut run, call);
            }
            Output::ContextFull => run.step.is_full = true,
            Output::Done(stop) => {
                self.close_parts(&mut run);
                run.step.finish = match stop {
                    Stop::MaxTokens => "length",
                    Stop::Refusal => "content-filter",
                    Stop::ToolUse => "tool-calls",
                    _ => "stop",
                };
                return self.start_calls(run);
            }
            Output::Failed(failure) => return self.model_failed(run, &failure),
            Output::Recorded(Recorded::Emit(event)) => self.repeat(&run, &event),
            Output::Recorded(Recorded::Break) => self.close_parts(&mut run),
            Output::Recorded(Recorded::End(end)) => {
                let error = match end.how {
                    How::Interrupted => named_error("MessageAbortedError", "Aborted"),
                    _ => named_error("UnknownError", &end.message),
                };
                self.close_parts(&mut run);
                return self.fail(run, overlaid(error, &end.shown.opencode));
            }
        }
        self.keep(run);
    }

    /// The event is not stored, so it cannot change what the run does next.
    pub fn repeat(&mut self, run: &Run, event: &Native) {
        let ids =
            [("{session}", run.ticket.session.as_str()), ("{message}", text(&run.step.assistant["id"]))];
        if let Some(event) = with_ids(&event.opencode, &ids) {
            let event = self.event(text(&event["type"]), event["properties"].clone());
            self.core.publish(event);
        }
    }

    pub fn keep(&mut self, run: Run) {
        self.runs.insert(run.session(), run);
    }

    fn step(&mut self, mut run: Run) {
        let session = &run.session();
        (run.lagging, run.step) = (false, Step::default());
        self.emit_status(session, json!({ "type": "busy" }));
        let Some(user) = self.store.session(session).and_then(unanswered) else { return self.end(session) };
        run.steps += 1;
        if run.steps == 1 {
            self.name_session(session);
        }
        let (provider, model) = (text(&user["model"]["providerID"]), text(&user["model"]["modelID"]));
        if self.core.model(provider, model).is_none() {
            let message = format!("Model not found: {provider}/{model}.");
            self.emit_error(session, &named_error("UnknownError", &message));
            return self.break_off(run, &format!("ProviderModelNotFoundError: {message}"));
        }
        let id = json!(self.core.id("msg"));
        run.step.assistant = self.assistant_info(session, &id, text(&user["id"]));
        run.step.rules = self.rules_for(session, text(&user["agent"]));
        match self.store.session(session).and_then(open_task) {
            Some(task) if task["type"] == "subtask" => return self.begin_subtask(run, &task),
            Some(task) => return self.begin_summary(run, task),
            None => self.emit_message(&run.step.assistant),
        }
        if run.steps == 1 {
            self.sum_up_changes(session, text(&user["id"]));
        }
        let messages = self.store.session_mut(session).map(Session::conversation).unwrap_or_default();
        let ask = Ask::new(messages, super::tool_calls::tools(&run.step.rules, &user));
        self.ask(run, ask);
    }

    pub fn ask(&mut self, mut run: Run, ask: Ask) {
        self.emit_status(&run.ticket.session, json!({ "type": "busy" }));
        run.ticket.number = self.core.serial();
        run.step.ask = Some(ask.clone());
        self.core.effects.push(Effect::Ask(run.ticket.clone(), ask));
        self.keep(run);
    }

    fn wait(&mut self, mut run: Run, delay: Duration) {
        run.ticket.number = self.core.serial();
        self.core.effects.push(Effect::Wait(run.ticket.clone(), delay));
        self.keep(run);
    }

    /// Takes the next step, after the script's pause or this one.
    pub fn go_on(&mut self, mut run: Run, pause: Duration) {
        run.step = Step::default();
        match pause.max(self.core.script.pause.unwrap_or_default().0) {
            Duration::ZERO => self.step(run),
            pause => self.wait(run, pause),
        }
    }

    fn end(&mut self, session: &str) {
        self.emit_idle(session);
        self.ended(session, false);
    }

    /// Ends a run as an exception does. The real server adds its stack to the `cause`.
    pub fn break_off(&mut self, run: Run, cause: &str) {
        self.emit_idle(&run.ticket.session);
        for _ in 0..run.unawaited {
            self.emit_error(&run.ticket.session, &named_error("UnknownError", cause));
        }
        self.ended(&run.ticket.session, true);
    }

    /// The real server asks the model, and ours gives every session the same title.
    fn name_session(&mut self, id: &str) {
        let Some(session) = self.store.session(id) else { return };
        let mut prompts = session.messages().iter().filter(|message| message.info["role"] == "user");
        if text(&session.info["title"]).starts_with("New session - ") && prompts.nth(1).is_none() {
            self.update_session(id, json!({ "title": crate::model::TITLE }), false);
        }
    }

    /// The real server does this beside the run, so a prompt is announced again, even after idle.
    fn sum_up_changes(&mut self, session: &str, prompt: &str) {
        self.update_session(
            session,
            json!({ "summary": { "additions": 0, "deletions": 0, "files": 0 } }),
            true,
        );
        self.emit("session.diff", json!({ "sessionID": session, "diff": [] }));
        let user =
            self.store.session(session).and_then(|it| it.message(prompt)).map(|user| user.info.clone());
        if let Some(mut user) =
            user.filter(|user| self.core.here.config["snapshot"] != false && user["format"].is_null())
        {
            user["summary"] = json!({ "diffs": [] });
            self.emit_message(&user);
        }
    }

    /// Called once the model has finished and every tool call has its result.
    pub fn finish_step(&mut self, mut run: Run) {
        let (session, mut tokens) = (&run.session(), used_tokens(run.step.is_full));
        let total = tokens["input"].as_u64().unwrap_or(0) + tokens["output"].as_u64().unwrap_or(0);
        tokens["total"] = json!(total);
        self.emit_own_part(&run, step_finish(run.step.finish, tokens.clone()));
        let (Step { assistant, finish, .. }, now) = (&mut run.step, self.core.now);
        let parent = text(&assistant["parentID"]).to_owned();
        (assistant["finish"], assistant["tokens"], assistant["time"]["completed"]) =
            (json!(finish), tokens, json!(now));
        let user = self.store.session(session).and_then(|session| session.message(&parent));
        let wants_structure = user.is_some_and(|user| user.info["format"]["type"] == "json_schema");
        let error = match *finish {
            "content-filter" => Some(named_error(
                "ContentFilterError",
                "The response was blocked by the provider's content filter",
            )),
            "stop" | "length" if wants_structure && assistant["summary"] != true => {
                let data = json!({ "message": "Model did not produce structured output", "retries": 0 });
                Some(json!({ "name": "StructuredOutputError", "data": data }))
            }
            _ => None,
        };
        let is_final = error.is_some() || !assistant["structured"].is_null();
        error.iter().for_each(|error| assistant["error"] = error.clone());
        for _ in 0..2 + u8::from(is_final) {
            self.emit_message(&run.step.assistant);
        }
        if let Some(error) = error.filter(|_| run.step.finish == "content-filter") {
            self.emit_error(session, &error);
        }
        match std::mem::take(&mut run.step.purpose) {
            Purpose::Summary(request) => self.finish_summary(run, &request),
            _ if !is_final && self.is_over_limit(&run.step.assistant, total) => self.compact(run, false),
            _ if is_final || run.step.is_blocked => self.end(session),
            _ => self.go_on(run, Duration::ZERO),
        }
        self.sum_up_changes(session, &parent);
    }

    fn model_failed(&mut self, mut run: Run, failure: &Failure) {
        let provider = &self.core.here.config["provider"][text(&run.step.assistant["providerID"])];
        let (error, response) = assess(failure, provider["options"]["baseURL"].as_str());
        match response {
            Response::Retry(message, wait) if run.step.retries < RETRY_LIMIT => {
                let step = &mut run.step;
                (step.retries, step.is_backing_off) = (step.retries + 1, true);
                let wait = wait.unwrap_or_else(|| self.core.script.backoff(step.retries, BACKOFF_GROWTH_MAX));
                let next = self.core.now + wait.as_millis() as u64;
                let status =
                    json!({ "type": "retry", "attempt": step.retries, "message": message, "next": next });
                self.emit_status(&run.ticket.session, status);
                self.wait(run, wait);
            }
            Response::Compact if self.compacts() && matches!(run.step.purpose, Purpose::Answer) => {
                self.emit_error(&run.ticket.session, &error);
                run.step.assistant["time"]["completed"] = json!(self.core.now);
                self.emit_message(&run.step.assistant);
                self.compact(run, true);
            }
            Response::Compact => {
                run.step.assistant["finish"] = json!("error");
                self.fail(run, error);
            }
            _ => self.fail(run, error),
        }
    }

    fn fail(&mut self, mut run: Run, error: Value) {
        let session = &run.session();
        run.step.assistant["error"] = error.clone();
        run.step.assistant["time"]["completed"] = json!(self.core.now);
        for report in self.core.script.ending.clone().unwrap_or(REAL_ENDING.into()) {
            match report {
                Ending::Error => self.emit_error(session, &error),
                Ending::Idle => self.emit_idle(session),
                Ending::Update => {
                    self.close_parts(&mut run);
                    self.cancel_calls(&mut run);
                    self.emit_message(&run.step.assistant);
                }
            }
        }
        // A scripted ending may lack the idle.
        self.store.statuses.remove(session);
        self.ended(session, false);
    }

    pub fn emit_own_part(&mut self, run: &Run, part: Value) -> Value {
        self.emit_part(&run.ticket.session, text(&run.step.assistant["id"]), part)
    }

    /// Text ends a thought, but a thought does not end the text.
    fn grow(&mut self, run: &mut Run, kind: &str, delta: &str) {
        let mut open = run.step.reasoning.take();
        if kind == "text" {
            self.close_part(std::mem::replace(&mut open, run.step.text.take()));
        }
        let (part, mut so_far) = open.unwrap_or_else(|| {
            let part = json!({ "type": kind, "text": "", "time": { "start": self.core.now } });
            (self.emit_own_part(run, part), String::new())
        });
        so_far.push_str(delta);
        self.emit_delta(&part, delta);
        *(if kind == "text" { &mut run.step.text } else { &mut run.step.reasoning }) = Some((part, so_far));
    }

    fn close_parts(&mut self, run: &mut Run) {
        self.close_part(run.step.reasoning.take());
        self.close_part(run.step.text.take());
    }

    fn close_part(&mut self, open: Option<(Value, String)>) {
        if let Some((mut part, whole)) = open {
            (part["text"], part["time"]["end"]) = (Value::String(whole), json!(self.core.now));
            self.emit_again(part);
        }
    }

    /// Emits a new state of a part.
    pub fn emit_again(&mut self, part: Value) -> Value {
        let [session, message] = ["sessionID", "messageID"].map(|key| text(&part[key]).to_owned());
        self.emit_part(&session, &message, part)
    }
}

/// The newest user message, unless the newest assistant message is its finished answer.
fn unanswered(session: &Session) -> Option<Value> {
    let user = &session.latest("user")?.info;
    let answer = session.latest("assistant").map(|assistant| &assistant.info);
    let finished = |info: &Value| info["finish"].is_string() && info["finish"] != "tool-calls";
    let answered = answer.is_some_and(|info| info["parentID"] == user["id"] && finished(info));
    (!answered).then(|| user.clone())
}

/// The newest request for a summary or a subtask since the last finished step.
fn open_task(session: &Session) -> Option<Value> {
    let recent = session.messages().iter().rev().take_while(|message| message.info["finish"].is_null());
    let mut parts = recent.flat_map(|message| message.parts.values().rev());
    parts.find(|part| part["type"] == "compaction" || part["type"] == "subtask").cloned()
}
