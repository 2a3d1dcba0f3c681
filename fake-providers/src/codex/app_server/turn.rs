//! A running turn: the loop of asking the model, running its tools and hearing steers.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::outbox::{Effect, Outbox};
use super::thread::{Status, Thread, Turn, agent_item, text_of, user_item};
use super::{recorded, rollout};
use crate::model::{Ask, Failure, Message, Output, Recorded, ToolCall};
use crate::turn::{How, Native, Tool, overlaid, with_ids};

const SHELL_TOOL: &str = "exec_command";

/// A thread that this process has open.
pub(super) struct Live {
    pub thread: Thread,
    work: Work,
}

/// The unfinished parts of the active turn.
#[derive(Default)]
struct Work {
    /// The id and text so far of the answer being streamed, and of the reasoning.
    answer: Option<(String, String)>,
    thought: Option<(String, String)>,
    calls: VecDeque<ToolCall>,
    /// The request that the host must answer before the turn goes on.
    awaited: Option<(u64, ToolCall)>,
    /// Steers are heard once the model has finished its current reply.
    steers: Vec<Value>,
}

impl Live {
    pub fn new(thread: Thread) -> Self {
        let work = Work::default();
        Self { thread, work }
    }

    /// Starts `turn` with the params of its `turn/start`.
    pub fn start(&mut self, out: &mut Outbox, turn: Turn, params: &Value) {
        out.store(&mut self.thread);
        let record = json!({ "type": "task_started", "turn_id": turn.id });
        out.record(&mut self.thread, "event_msg", record);
        let started = json!({ "threadId": self.thread.id, "turn": turn.to_json("notLoaded") });
        self.thread.turns.push(turn);
        self.announce_status(out, self.thread.status());
        out.notify("turn/started", started);
        self.hear(out, params);
        self.ask_model(out);
    }

    pub fn steer(&mut self, params: &Value) {
        self.work.steers.push(params.clone());
    }

    pub fn interrupt(&mut self, out: &mut Outbox) {
        self.end(out, Status::Interrupted, Value::Null);
    }

    pub fn model_output(&mut self, out: &mut Outbox, output: Output) {
        if self.thread.active_turn().is_none() {
            return;
        }
        match output {
            Output::Text(delta) => self.stream_answer(out, &delta),
            Output::Thought(delta) => self.stream_thought(out, &delta),
            Output::Call(call) => self.work.calls.push_back(call),
            Output::Done(_) => {
                self.finish_items(out);
                if self.work.calls.is_empty() && self.work.steers.is_empty() {
                    self.report_usage(out);
                    self.end(out, Status::Completed, Value::Null);
                } else {
                    self.run_calls(out);
                }
            }
            Output::Failed(failure) => self.end(out, Status::Failed, turn_error(&failure)),
            Output::ContextFull => {}
            Output::Recorded(Recorded::Emit(message)) => self.repeat(out, &message),
            Output::Recorded(Recorded::Break) => self.finish_items(out),
            Output::Recorded(Recorded::End(end)) => {
                self.finish_items(out);
                let error =
                    json!({ "message": end.message, "codexErrorInfo": "other", "additionalDetails": null });
                match end.how {
                    How::Interrupted => self.interrupt(out),
                    _ => self.end(out, Status::Failed, overlaid(error, &end.shown.codex)),
                }
            }
        }
    }

    fn repeat(&self, out: &mut Outbox, message: &Native) {
        let turn = self.thread.turns.last().map_or("", |turn| &turn.id);
        let ids = [("{session}", self.thread.id.as_str()), ("{turn}", turn)];
        if let Some(message) = with_ids(&message.codex, &ids) {
            out.push(Effect::Send(message));
        }
        if let Some(event) = with_ids(&message.codex_exec, &ids).filter(|_| out.serves_exec) {
            out.notify(recorded::EXEC_EVENT, event);
        }
    }

    fn finish_as_recorded(&mut self, out: &mut Outbox, call: &ToolCall, tool: &Tool) {
        tool.during.iter().for_each(|message| self.repeat(out, message));
        self.complete_item(out, self.call_item(call, if tool.failed { "failed" } else { "completed" }));
        self.tool_result(out, call, tool.output.clone());
    }

    /// Takes the host's answer to one of our requests, if this turn is waiting for it.
    pub fn host_answer(&mut self, out: &mut Outbox, answer: &Value) {
        let awaited = self.work.awaited.take_if(|(id, _)| answer["id"] == *id);
        let Some((id, call)) = awaited else { return };
        self.resolved(out, id);
        let result = &answer["result"];
        if call.name != SHELL_TOOL && call.recorded.is_none() {
            let status = if result["success"] == true { "completed" } else { "failed" };
            self.complete_item(out, self.call_item(&call, status));
            self.tool_result(out, &call, text_of(&result["contentItems"]));
            return self.run_calls(out);
        }
        let decision = &result["decision"];
        let accepted = decision.is_object() || decision.as_str().is_some_and(|d| d.starts_with("accept"));
        match call.recorded.as_ref().filter(|_| accepted) {
            Some(tool) => self.finish_as_recorded(out, &call, tool),
            None => self.finish_command(out, &call, accepted),
        }
        if decision == "cancel" {
            self.interrupt(out);
        } else {
            self.run_calls(out);
        }
    }

    fn hear(&mut self, out: &mut Outbox, params: &Value) {
        let input = &params["input"];
        if input.as_array().is_none_or(Vec::is_empty) {
            return;
        }
        let item = user_item(&out.new_id(), &params["clientUserMessageId"], input.clone());
        self.remember(out, Message::User(text_of(input)));
        self.start_item(out, &item);
        self.complete_item(out, item);
    }

    fn ask_model(&mut self, out: &mut Outbox) {
        let mut tools = vec![SHELL_TOOL.to_owned()];
        tools.extend(self.thread.settings.host_tools.iter().cloned());
        let messages = self.thread.history.clone();
        let (thread, ask) = (self.thread.id.clone(), Ask::new(messages, tools));
        out.push(Effect::AskModel { thread, ask });
    }

    fn stream_answer(&mut self, out: &mut Outbox, delta: &str) {
        let (id, mut text) = self.work.answer.take().unwrap_or_else(|| {
            let id = format!("msg_{}", out.new_id());
            self.start_item(out, &agent_item(&id, ""));
            (id, String::new())
        });
        text.push_str(delta);
        let params = json!({ "itemId": id, "delta": delta });
        out.notify("item/agentMessage/delta", self.in_turn(params));
        self.work.answer = Some((id, text));
    }

    fn stream_thought(&mut self, out: &mut Outbox, delta: &str) {
        let (id, mut text) = self.work.thought.take().unwrap_or_else(|| {
            let id = format!("rs_{}", out.new_id());
            self.start_item(out, &reasoning_item(&id, &[]));
            (id, String::new())
        });
        text.push_str(delta);
        let params = json!({ "itemId": id, "delta": delta, "summaryIndex": 0 });
        out.notify("item/reasoning/summaryTextDelta", self.in_turn(params));
        self.work.thought = Some((id, text));
    }

    fn finish_items(&mut self, out: &mut Outbox) {
        if let Some((id, text)) = self.work.thought.take() {
            self.complete_item(out, reasoning_item(&id, &[&text]));
        }
        if let Some((id, text)) = self.work.answer.take() {
            let item = agent_item(&id, &text);
            self.remember(out, Message::Assistant(text));
            self.complete_item(out, item);
        }
    }

    /// Runs tool calls until one needs the host; with none left, goes back to the model.
    fn run_calls(&mut self, out: &mut Outbox) {
        while let Some(call) = self.work.calls.pop_front() {
            self.remember(out, Message::Call(call.clone()));
            let settings = &self.thread.settings;
            let (method, params) = if let Some(tool) = &call.recorded {
                let started = self.call_item(&call, "inProgress");
                let asks = tool.asks && settings.approval_policy() != "never";
                let Some(request) = recorded::approval(&started, out.now_ms).filter(|_| asks) else {
                    self.start_item(out, &started);
                    self.finish_as_recorded(out, &call, tool);
                    continue;
                };
                request
            } else if settings.host_tools.contains(&call.name) {
                let params = json!({ "callId": call.id, "tool": call.name, "arguments": call.input });
                ("item/tool/call", params)
            } else if call.name != SHELL_TOOL {
                self.tool_result(out, &call, format!("unsupported call: {}", call.name));
                continue;
            } else if settings.approval_policy() == "never" {
                self.start_item(out, &self.call_item(&call, "inProgress"));
                self.finish_command(out, &call, true);
                continue;
            } else {
                let params = json!({
                    "itemId": call.id,
                    "startedAtMs": out.now_ms,
                    "command": call.command(),
                    "cwd": self.thread.cwd,
                    "availableDecisions": ["accept", "decline", "cancel"],
                });
                ("item/commandExecution/requestApproval", params)
            };
            self.start_item(out, &self.call_item(&call, "inProgress"));
            self.work.awaited = Some((out.ask_host(method, self.in_turn(params)), call));
            return;
        }
        self.report_usage(out);
        for steer in std::mem::take(&mut self.work.steers) {
            self.hear(out, &steer);
        }
        self.ask_model(out);
    }

    fn finish_command(&mut self, out: &mut Outbox, call: &ToolCall, allowed: bool) {
        let (status, output) = match allowed {
            true => ("completed", "Process exited with code 0\nOutput:\n"),
            false => ("declined", "exec_command failed: rejected by user"),
        };
        self.complete_item(out, self.call_item(call, status));
        self.tool_result(out, call, output.to_owned());
    }

    fn tool_result(&mut self, out: &mut Outbox, call: &ToolCall, text: String) {
        let id = call.id.clone();
        self.remember(out, Message::Result { id, text });
    }

    fn call_item(&self, call: &ToolCall, status: &str) -> Value {
        if let Some(tool) = &call.recorded {
            return recorded::item(call, tool, &self.thread.cwd, status);
        }
        if call.name != SHELL_TOOL {
            return json!({
                "type": "dynamicToolCall",
                "id": call.id,
                "tool": call.name,
                "arguments": call.input,
                "status": status,
            });
        }
        let command = call.command().unwrap_or_default();
        json!({
            "type": "commandExecution",
            "id": call.id,
            "command": command,
            "cwd": self.thread.cwd,
            "source": "agent",
            "status": status,
            "commandActions": [{ "type": "unknown", "command": command }],
            "aggregatedOutput": null,
            "exitCode": (status == "completed").then_some(0),
        })
    }

    fn end(&mut self, out: &mut Outbox, status: Status, error: Value) {
        let thread = self.thread.id.clone();
        out.push(Effect::CancelModel { thread });
        if let Some((id, call)) = std::mem::take(&mut self.work).awaited {
            self.tool_result(out, &call, "aborted".to_owned());
            self.resolved(out, id);
        }
        let Some(turn) = self.thread.turns.last_mut() else {
            return;
        };
        (turn.status, turn.completed_ms) = (status, Some(out.now_ms));
        turn.error = error.clone();
        let view = if status == Status::Completed { "summary" } else { "notLoaded" };
        let completed = json!({ "threadId": self.thread.id, "turn": turn.to_json(view) });
        let record = match status {
            Status::Interrupted => {
                json!({ "type": "turn_aborted", "turn_id": turn.id, "reason": "interrupted" })
            }
            _ => json!({ "type": "task_complete", "turn_id": turn.id, "error": error }),
        };
        out.record(&mut self.thread, "event_msg", record);
        if status == Status::Failed {
            self.announce_status(out, json!({ "type": "systemError" }));
            out.notify("error", self.in_turn(json!({ "error": error, "willRetry": false })));
        } else {
            self.announce_status(out, self.thread.status());
        }
        out.notify("turn/completed", completed);
    }

    fn remember(&mut self, out: &mut Outbox, message: Message) {
        out.record(&mut self.thread, "response_item", rollout::response_item(&message));
        self.thread.remember(message);
    }

    fn start_item(&self, out: &mut Outbox, item: &Value) {
        let params = json!({ "item": item, "startedAtMs": out.now_ms });
        out.notify("item/started", self.in_turn(params));
    }

    fn complete_item(&mut self, out: &mut Outbox, item: Value) {
        let params = json!({ "item": item, "completedAtMs": out.now_ms });
        out.notify("item/completed", self.in_turn(params));
        if let Some(turn) = self.thread.turns.last_mut() {
            turn.items.push(item);
        }
    }

    fn report_usage(&self, out: &mut Outbox) {
        let tokens = json!({
            "totalTokens": 2,
            "inputTokens": 1,
            "cachedInputTokens": 0,
            "cacheWriteInputTokens": 0,
            "outputTokens": 1,
            "reasoningOutputTokens": 0,
        });
        let usage = json!({ "total": tokens, "last": tokens, "modelContextWindow": 258_400 });
        out.notify("thread/tokenUsage/updated", self.in_turn(json!({ "tokenUsage": usage })));
    }

    fn resolved(&self, out: &mut Outbox, request: u64) {
        let params = json!({ "threadId": self.thread.id, "requestId": request });
        out.notify("serverRequest/resolved", params);
    }

    fn announce_status(&self, out: &mut Outbox, status: Value) {
        let params = json!({ "threadId": self.thread.id, "status": status });
        out.notify("thread/status/changed", params);
    }

    fn in_turn(&self, mut params: Value) -> Value {
        params["threadId"] = json!(self.thread.id);
        params["turnId"] = json!(self.thread.turns.last().map(|turn| &turn.id));
        params
    }
}

fn reasoning_item(id: &str, summary: &[&str]) -> Value {
    json!({ "type": "reasoning", "id": id, "summary": summary, "content": [] })
}

fn turn_error(failure: &Failure) -> Value {
    let Failure { status, message, .. } = failure;
    let (message, info) = match status {
        Some(status) => (
            format!("exceeded retry limit, last status: {status} {message}"),
            json!({ "responseTooManyFailedAttempts": { "httpStatusCode": status } }),
        ),
        None => (format!("stream disconnected before completion: {message}"), json!("other")),
    };
    json!({ "message": message, "codexErrorInfo": info, "additionalDetails": null })
}
