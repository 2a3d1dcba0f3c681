//! A session's run: steps that each ask the model once, until the newest user message is answered.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::script::Ending;
use super::server::{Effect, Server, named_error, step_finish};
use super::session::Session;
use crate::json::text;
use crate::model::{Ask, Failure, Output, Recorded, Stop, ToolCall};
use crate::turn::{How, Native, Tool, overlaid, with_ids};

const RETRY_LIMIT: u32 = 5;
const REAL_ENDING: [Ending; 4] = [Ending::Error, Ending::Idle, Ending::Update, Ending::Idle];

#[derive(Default)]
pub(super) struct Run {
    /// Names the request or wait in hand. Anything that carries another is late.
    ticket: u64,
    /// The assistant message of the current step; null between steps.
    assistant: Value,
    /// It has not begun, so an abort does not find it.
    lagging: bool,
    streaming: bool,
    /// The text or reasoning part that is growing, and its text so far.
    open_part: Option<(Value, String)>,
    /// Tool parts that have no result yet.
    tools: VecDeque<Value>,
    /// The permission request that the first of them waits for.
    permission: Option<String>,
    /// What came of that call, in a recorded session.
    recorded: Option<Rc<Tool>>,
    retries: u32,
}

impl Server {
    /// Stores a valid prompt, and starts a run unless there is one.
    pub fn prompt(&mut self, session: &str, body: &Value) {
        let id = body["messageID"].as_str().map_or_else(|| self.id("msg"), str::to_owned);
        let model = if body["model"].is_null() { &self.default_model } else { &body["model"] };
        let info = json!({
            "id": id, "role": "user", "sessionID": session, "time": { "created": self.now },
            "agent": body["agent"].as_str().unwrap_or("build"), "model": model,
        });
        self.emit_message(&info);
        for part in body["parts"].as_array().into_iter().flatten() {
            self.emit_part(session, &id, part.clone());
            // The real server adds such text under a new id each time, so a resend doubles it.
            if part["type"] == "file" || part["type"] == "agent" {
                let hint = format!("See the attached {}.", text(&part["type"]));
                self.emit_part(session, &id, json!({ "type": "text", "synthetic": true, "text": hint }));
            }
        }
        if !self.script.manual && body["noReply"] != true && !self.runs.contains_key(session) {
            match self.script.lag.unwrap_or_default().0 {
                Duration::ZERO => self.step(session, Run::default()),
                lag => self.wait(session, Run { lagging: true, ..Run::default() }, lag),
            }
        }
    }

    pub fn abort(&mut self, session: &str) {
        match self.runs.remove(session) {
            _ if self.script.manual => {}
            Some(run) if run.lagging => {
                self.emit_idle(session);
                self.runs.insert(session.to_owned(), run);
            }
            Some(run) if !run.assistant.is_null() => {
                self.fail(session, run, named_error("MessageAbortedError", "Aborted"));
            }
            _ => self.end(session),
        }
    }

    pub fn wake(&mut self, session: &str, ticket: u64) {
        match self.take_run(session, ticket) {
            Some(run) if run.assistant.is_null() => self.step(session, Run::default()),
            Some(run) => self.ask(session, run),
            None => {}
        }
    }

    pub fn model_said(&mut self, session: &str, ticket: u64, output: Output) {
        let Some(mut run) = self.take_run(session, ticket) else { return };
        if !matches!(output, Output::Failed(_) | Output::Recorded(Recorded::End(_)))
            && !std::mem::replace(&mut run.streaming, true)
        {
            self.emit_own_part(&run, json!({ "type": "step-start" }));
        }
        match output {
            Output::Text(delta) => self.grow(&mut run, "text", &delta),
            Output::Thought(delta) => self.grow(&mut run, "reasoning", &delta),
            Output::Call(call) => self.begin_tool(&mut run, call),
            Output::Done(stop) => {
                self.close_part(&mut run);
                return match stop {
                    _ if !run.tools.is_empty() => self.run_tools(session, run),
                    Stop::MaxTokens => self.finish_step(session, run, "length", true),
                    Stop::Refusal => self.finish_step(session, run, "content-filter", true),
                    _ => self.finish_step(session, run, "stop", true),
                };
            }
            Output::Failed(failure) => return self.model_failed(session, run, &failure),
            Output::ContextFull => {}
            Output::Recorded(Recorded::Emit(event)) => self.repeat(&run, &event),
            Output::Recorded(Recorded::Break) => self.close_part(&mut run),
            Output::Recorded(Recorded::End(end)) => {
                let error = match end.how {
                    How::Interrupted => named_error("MessageAbortedError", "Aborted"),
                    _ => named_error("UnknownError", &end.message),
                };
                self.close_part(&mut run);
                return self.fail(session, run, overlaid(error, &end.shown.opencode));
            }
        }
        self.runs.insert(session.to_owned(), run);
    }

    /// The event is not stored, so it cannot change what the run does next.
    fn repeat(&mut self, run: &Run, event: &Native) {
        let ids =
            [("{session}", text(&run.assistant["sessionID"])), ("{message}", text(&run.assistant["id"]))];
        if let Some(event) = with_ids(&event.opencode, &ids) {
            let event = self.event(text(&event["type"]), event["properties"].clone());
            self.effects.push(Effect::Publish(event));
        }
    }

    /// Replies to a permission request. Returns whether it was open.
    pub fn permit(&mut self, request: &str, reply: &str) -> bool {
        let Some(asked) = self.store.permissions.get(request) else { return false };
        let session = text(&asked["sessionID"]).to_owned();
        self.note("opencode.permit", json!({ "request": request, "reply": reply }));
        self.emit(
            "permission.replied",
            json!({ "sessionID": session, "requestID": request, "reply": reply }),
        );
        let waiting = self.runs.get(&session).filter(|run| run.permission.as_deref() == Some(request));
        if let Some(mut run) =
            waiting.map(|run| run.ticket).and_then(|ticket| self.take_run(&session, ticket))
        {
            run.permission = None;
            if reply == "reject" {
                self.fail_tools(&mut run, "The user rejected permission to use this specific tool call.");
                self.finish_step(&session, run, "tool-calls", false);
            } else {
                self.complete_tool(&mut run);
                self.run_tools(&session, run);
            }
        }
        true
    }

    fn take_run(&mut self, session: &str, ticket: u64) -> Option<Run> {
        self.runs.get(session).filter(|run| run.ticket == ticket)?;
        self.runs.remove(session)
    }

    fn step(&mut self, session: &str, mut run: Run) {
        self.emit_status(session, json!({ "type": "busy" }));
        let Some(parent) = self.store.session(session).and_then(unanswered) else {
            return self.end(session);
        };
        let id = json!(self.id("msg"));
        run.assistant = self.assistant_info(session, &id, &parent);
        self.emit_message(&run.assistant);
        self.ask(session, run);
    }

    fn ask(&mut self, session: &str, mut run: Run) {
        self.emit_status(session, json!({ "type": "busy" }));
        run.ticket = self.serial();
        let messages = self.store.session_mut(session).map(Session::conversation).unwrap_or_default();
        let ask = Ask::new(messages, vec!["bash".into()]);
        self.effects.push(Effect::Ask { session: session.to_owned(), ticket: run.ticket, ask });
        self.runs.insert(session.to_owned(), run);
    }

    fn wait(&mut self, session: &str, mut run: Run, delay: Duration) {
        run.ticket = self.serial();
        self.effects.push(Effect::Wait { session: session.to_owned(), ticket: run.ticket, delay });
        self.runs.insert(session.to_owned(), run);
    }

    fn end(&mut self, session: &str) {
        self.emit_idle(session);
        self.effects.push(Effect::Ended { session: session.to_owned() });
    }

    fn finish_step(&mut self, session: &str, mut run: Run, reason: &str, go_on: bool) {
        self.emit_own_part(&run, step_finish(reason));
        run.assistant["finish"] = json!(reason);
        run.assistant["time"]["completed"] = json!(self.now);
        self.emit_message(&run.assistant);
        match (go_on, self.script.pause.unwrap_or_default().0) {
            (false, _) => self.end(session),
            (true, Duration::ZERO) => self.step(session, Run::default()),
            (true, pause) => self.wait(session, Run::default(), pause),
        }
    }

    fn model_failed(&mut self, session: &str, mut run: Run, failure: &Failure) {
        let passing = matches!(failure.status, Some(429 | 500..));
        if passing && run.retries < RETRY_LIMIT {
            run.retries += 1;
            let delay_ms = 1000 << run.retries.min(4);
            let status = json!({
                "type": "retry", "attempt": run.retries, "message": failure.message,
                "next": self.now + delay_ms,
            });
            self.emit_status(session, status);
            return self.wait(session, run, Duration::from_millis(delay_ms));
        }
        let mut error = named_error("APIError", &failure.message);
        error["data"]["isRetryable"] = json!(passing);
        if let Some(status) = failure.status {
            error["data"]["statusCode"] = json!(status);
        }
        self.fail(session, run, error);
    }

    fn fail(&mut self, session: &str, mut run: Run, error: Value) {
        run.assistant["error"] = error.clone();
        run.assistant["time"]["completed"] = json!(self.now);
        for report in self.script.ending.clone().unwrap_or(REAL_ENDING.into()) {
            match report {
                Ending::Error => self.emit("session.error", json!({ "sessionID": session, "error": error })),
                Ending::Idle => self.emit_idle(session),
                Ending::Update => {
                    self.close_part(&mut run);
                    self.fail_tools(&mut run, "Tool execution aborted");
                    self.emit_message(&run.assistant);
                }
            }
        }
        self.effects.push(Effect::Ended { session: session.to_owned() });
    }

    fn emit_own_part(&mut self, run: &Run, part: Value) -> Value {
        self.emit_part(text(&run.assistant["sessionID"]), text(&run.assistant["id"]), part)
    }

    fn grow(&mut self, run: &mut Run, kind: &str, delta: &str) {
        if run.open_part.as_ref().is_none_or(|(part, _)| part["type"] != kind) {
            self.close_part(run);
            let part = json!({ "type": kind, "text": "", "time": { "start": self.now } });
            run.open_part = Some((self.emit_own_part(run, part), String::new()));
        }
        if let Some((part, so_far)) = &mut run.open_part {
            so_far.push_str(delta);
            self.emit_delta(part, delta);
        }
    }

    fn close_part(&mut self, run: &mut Run) {
        if let Some((mut part, whole)) = run.open_part.take() {
            (part["text"], part["time"]["end"]) = (Value::String(whole), json!(self.now));
            self.emit_own_part(run, part);
        }
    }

    fn begin_tool(&mut self, run: &mut Run, call: ToolCall) {
        self.close_part(run);
        let state = json!({ "status": "pending", "input": {}, "raw": "" });
        let part = json!({ "type": "tool", "tool": call.name, "callID": call.id, "state": state });
        let mut part = self.emit_own_part(run, part);
        part["state"] = json!({ "status": "running", "input": call.input, "time": { "start": self.now } });
        let part = self.emit_own_part(run, part);
        run.tools.push_back(part);
        run.recorded = call.recorded;
    }

    fn run_tools(&mut self, session: &str, mut run: Run) {
        while let Some(tool) = run.tools.front() {
            let as_recorded = run.recorded.as_ref().map(|tool| tool.asks && self.script.ask != Some(false));
            if as_recorded.unwrap_or(self.asks_permission) {
                let (id, input) = (self.id("per"), &tool["state"]["input"]);
                let pattern = input["command"].as_str().unwrap_or("*");
                let request = json!({
                    "id": id, "sessionID": session, "permission": tool["tool"], "patterns": [pattern],
                    "metadata": { "command": pattern }, "always": [pattern],
                    "tool": { "messageID": tool["messageID"], "callID": tool["callID"] },
                });
                self.emit("permission.asked", request);
                run.permission = Some(id);
                self.runs.insert(session.to_owned(), run);
                return;
            }
            self.complete_tool(&mut run);
        }
        self.finish_step(session, run, "tool-calls", true);
    }

    fn complete_tool(&mut self, run: &mut Run) {
        let Some(mut tool) = run.tools.pop_front() else { return };
        tool["state"]["title"] = tool["tool"].clone();
        let state = &mut tool["state"];
        (state["status"], state["output"], state["metadata"]) = (json!("completed"), json!("ok"), json!({}));
        state["time"]["end"] = json!(self.now);
        if let Some(recorded) = run.recorded.take() {
            recorded.during.iter().for_each(|event| self.repeat(run, event));
            state["output"] = json!(recorded.output);
            if recorded.failed {
                *state = json!({ "status": "error", "input": state["input"], "error": recorded.output, "time": state["time"] });
            }
            *state = overlaid(state.take(), &recorded.shown.opencode);
        }
        self.emit_own_part(run, tool);
    }

    fn fail_tools(&mut self, run: &mut Run, error: &str) {
        while let Some(mut tool) = run.tools.pop_front() {
            let state = &mut tool["state"];
            (state["status"], state["error"]) = (json!("error"), json!(error));
            state["time"]["end"] = json!(self.now);
            self.emit_own_part(run, tool);
        }
    }
}

/// The newest user message, unless the newest assistant message is its finished answer.
fn unanswered(session: &Session) -> Option<String> {
    let user = &session.latest("user")?.info["id"];
    let answer = session.latest("assistant").map(|assistant| &assistant.info);
    let finished = |info: &Value| info["finish"].is_string() && info["finish"] != "tool-calls";
    let answered = answer.is_some_and(|info| info["parentID"] == *user && finished(info));
    (!answered).then(|| text(user).to_owned())
}
