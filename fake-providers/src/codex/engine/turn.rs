//! A running turn: the loop of asking the model, running its tools and hearing steers. It does no I/O.
//!
//! `tools.rs` is the other half of this state machine.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};

use super::detail::Detail;
use super::outbox::{Effect, Job, Outbox};
use super::retry::{Retries, Trouble, Verdict, turn_error};
use super::thread::{CONTEXT_WINDOW, Status, Thread, Tokens, Turn, Usage, agent_item, text_of, user_item};
use super::tools::{self, Pending, Terminal};
use super::{recorded, rollout};
use crate::json::{items, string};
use crate::model::{Ask, FULL_CONTEXT_TOKENS, Message, Output, Recorded, Stop, ToolCall};
use crate::turn::{How, Native, overlaid, with_ids};

/// The name of the job that asks the model, or waits to ask again. Other jobs have their call's id.
pub(super) const MODEL: &str = "";

/// What the user says at the start of a turn, or into one.
#[derive(Default)]
pub(in crate::codex) struct Prompt {
    /// The list of parts that the host sees.
    pub input: Value,
    pub client_id: Value,
    /// What the model gets beside their text.
    pub extras: Vec<Message>,
}

impl Prompt {
    pub fn text(text: &str) -> Self {
        Self { input: json!([{ "type": "text", "text": text, "text_elements": [] }]), ..Self::default() }
    }
}

/// A thread that this process has open.
pub(in crate::codex) struct Live {
    pub thread: Thread,
    pub(super) work: Work,
    /// The commands that the host has accepted for the session.
    pub(super) approved: BTreeSet<String>,
    /// The commands that go on in the background.
    pub terminals: Vec<Terminal>,
    /// How each subagent's turn ended, or null.
    pub(super) children: BTreeMap<String, Value>,
}

/// The unfinished parts of the active turn.
#[derive(Default)]
pub(super) struct Work {
    /// `compact` or `review`, for a turn that takes no steer.
    special: Option<&'static str>,
    reviewers_turn: Option<String>,
    /// The item of a compaction under way.
    compaction: Option<Value>,
    reply: Reply,
    retries: Retries,
    /// Whether the model is being asked, or is about to be asked again.
    is_asking: bool,
    pub pending: Vec<Pending>,
    unheard: Vec<Prompt>,
    pub diff: String,
    /// Requests to the host that the end of the turn withdraws.
    pub withdrawn: Vec<u64>,
}

/// The model's reply so far.
#[derive(Default)]
struct Reply {
    has_begun: bool,
    is_whole: bool,
    fills_context: bool,
    /// The item being streamed.
    open: Option<Value>,
    text: String,
    calls: Vec<ToolCall>,
}

impl Live {
    pub fn new(mut thread: Thread) -> Self {
        thread.status = json!({ "type": "idle" });
        Self {
            thread,
            work: Work::default(),
            approved: BTreeSet::new(),
            terminals: Vec::new(),
            children: BTreeMap::new(),
        }
    }

    pub fn start(&mut self, out: &mut Outbox, turn: Turn, prompt: Prompt) {
        self.warn_of_model(out);
        self.open_turn(out, turn);
        self.announce_turn(out);
        self.work.unheard.push(prompt);
        self.go_on(out);
    }

    pub fn start_compaction(&mut self, out: &mut Outbox) {
        self.interrupt(out);
        let turn = Turn::new(out.new_id(), out.now_ms);
        self.open_turn(out, turn);
        self.announce_turn(out);
        self.work.special = Some("compact");
        self.compact(out);
    }

    /// `subject` is for the user, and `prompt` for the model.
    pub fn start_review(&mut self, out: &mut Outbox, turn: Turn, subject: &str, prompt: &str) {
        self.interrupt(out);
        self.warn_of_model(out);
        self.open_turn(out, turn);
        let entered = json!({ "type": "enteredReviewMode", "id": out.new_id(), "review": subject });
        self.show_item(out, entered);
        // The reviewer is an agent of its own. Its turn is the one that is announced, and that never completes.
        self.warn_of_model(out);
        let root = self.thread.turns.last().map(|turn| turn.id.clone());
        self.thread.turns.push(Turn { root, ..Turn::new(out.new_id(), out.now_ms) });
        self.announce_turn(out);
        self.work.reviewers_turn = self.thread.turns.pop().map(|turn| turn.id);
        self.work.special = Some("review");
        self.work.unheard.push(Prompt::text(prompt));
        self.go_on(out);
    }

    /// The id that `turn/started` gave the active turn, which an interrupt must name.
    pub fn announced_turn(&self) -> Option<&String> {
        self.work.reviewers_turn.as_ref().or(self.thread.active_turn().map(|turn| &turn.id))
    }

    /// The kind of the active turn, if it is one that takes no steer.
    pub fn special_turn(&self) -> Option<&'static str> {
        self.work.special
    }

    /// A steer waits for the tools. Unless it `is_instant`, it also waits for the reply under way.
    pub fn steer(&mut self, out: &mut Outbox, prompt: Prompt, is_instant: bool) {
        self.work.unheard.push(prompt);

        if is_instant && self.work.is_asking && self.work.compaction.is_none() {
            self.go_on(out);
        }
    }

    /// The part of an interrupt that Codex does before it replies.
    pub fn break_off(&mut self, out: &mut Outbox) {
        self.abandon_calls(out);
        self.close_reply(out);
    }

    /// Does nothing to an idle thread.
    pub fn interrupt(&mut self, out: &mut Outbox) {
        if self.thread.active_turn().is_some() {
            self.break_off(out);
            self.end(out, Status::Interrupted, Value::Null);
        }
    }

    fn warn_of_model(&self, out: &mut Outbox) {
        let (thread, model) = (&self.thread, self.thread.settings.model());
        if thread.settings.config.is_strict()
            && !["gpt-5", "gpt-6"].iter().any(|known| model.starts_with(known))
        {
            let message = format!(
                "Model metadata for `{model}` not found. \
                Defaulting to fallback metadata; this can degrade performance and cause issues."
            );
            out.mention("warning", || json!({ "threadId": thread.id, "message": message }));
        }
    }

    fn open_turn(&mut self, out: &mut Outbox, turn: Turn) {
        let record =
            json!({ "type": "task_started", "turn_id": turn.id, "settings": self.thread.settings.lasting() });
        out.record(&mut self.thread, "event_msg", record);
        self.thread.turns.push(turn);
    }

    fn announce_turn(&mut self, out: &mut Outbox) {
        self.set_status(out, json!({ "type": "active", "activeFlags": [] }));
        let turn = self.thread.turns.last().map(|turn| turn.to_json("notLoaded", out.detail));
        out.notify("turn/started", json!({ "threadId": self.thread.id, "turn": turn }));
    }

    /// Takes the turn to its next request to the model.
    pub(super) fn go_on(&mut self, out: &mut Outbox) {
        self.close_reply(out);
        self.work.retries = Retries::default();

        let limit = self.thread.settings.config.values["model_auto_compact_token_limit"].as_u64();
        if self.thread.usage.last.all >= limit.unwrap_or(CONTEXT_WINDOW * 9 / 10).max(1) {
            return self.compact(out);
        }
        self.hear_and_ask(out);
    }

    fn hear_and_ask(&mut self, out: &mut Outbox) {
        for prompt in std::mem::take(&mut self.work.unheard) {
            self.hear(out, prompt);
        }
        self.ask_model(out, false);
    }

    fn hear(&mut self, out: &mut Outbox, Prompt { input, client_id, extras }: Prompt) {
        extras.into_iter().for_each(|extra| self.remember(out, extra, json!({ "id": null })));
        if items(&input).is_empty() {
            return;
        }
        let id = out.new_id();
        let mut shown = json!({ "id": id, "client_id": client_id });
        if !matches!(items(&input), [part] if part["type"] == "text") {
            shown["input"] = input.clone();
        }
        self.remember(out, Message::User(text_of(&input)), shown);
        self.show_item(out, user_item(&id, &client_id, input));
    }

    fn compact(&mut self, out: &mut Outbox) {
        let item = json!({ "type": "contextCompaction", "id": out.new_id() });
        self.work.compaction = Some(self.start_item(out, item));
        self.ask_model(out, false);
    }

    pub(super) fn ask_model(&mut self, out: &mut Outbox, is_retry: bool) {
        let tools = tools::NAMES.into_iter().chain(self.thread.settings.host_tools()).map(str::to_owned);
        let ask = match (&self.work.compaction, Ask::new(self.thread.history.clone(), tools.collect())) {
            (Some(_), _) => Ask::summary(&self.thread.history),
            (None, ask) if is_retry => ask.again(),
            (None, ask) => ask,
        };
        self.work.is_asking = true;
        self.start_job(out, MODEL, Job::Ask(ask));
    }

    pub(super) fn start_job(&self, out: &mut Outbox, name: &str, job: Job) {
        out.push(Effect::Start { thread: self.thread.id.clone(), name: name.to_owned(), job });
    }

    pub(super) fn cancel_job(&self, out: &mut Outbox, name: &str) {
        out.push(Effect::Cancel { thread: self.thread.id.clone(), name: name.to_owned() });
    }

    pub(super) fn model_output(&mut self, out: &mut Outbox, output: Output) {
        if !self.work.is_asking {
            return;
        }
        let is_shown = self.work.compaction.is_none() && self.work.special.is_none();
        self.work.reply.has_begun |=
            !matches!(&output, Output::Failed(it) if it.status.is_some() && !it.is_overflow);
        match output {
            Output::Text(delta) if is_shown => self.stream(out, "agentMessage", &delta),
            Output::Text(delta) => {
                if self.work.compaction.is_none() && self.work.reply.text.is_empty() {
                    let never_completed = agent_item(&format!("msg_{}", out.new_id()), "", out.detail);
                    self.start_item(out, never_completed);
                }
                self.work.reply.text += &delta;
            }
            Output::Thought(delta) => self.stream(out, "reasoning", &delta),
            Output::Call(call) => self.work.reply.calls.push(call),
            Output::ContextFull => self.work.reply.fills_context = true,
            Output::Done(stop) => {
                self.finish_item(out);
                if self.work.compaction.is_some() {
                    self.report_usage(out);
                }
                let tokens =
                    Tokens::new(if self.work.reply.fills_context { FULL_CONTEXT_TOKENS } else { 10 }, 5);
                let usage = &mut self.thread.usage;
                match stop {
                    Stop::Refusal => {}
                    Stop::MaxTokens => usage.total = usage.total.plus(tokens),
                    _ => (usage.total, usage.last) = (usage.total.plus(tokens), tokens),
                }
                match stop {
                    Stop::MaxTokens => self.suffer(out, Trouble::fatal(incomplete("max_output_tokens"))),
                    Stop::Refusal => self.suffer(out, Trouble::broken_stream(&incomplete("content_filter"))),
                    _ => self.take_reply(out),
                }
            }
            Output::Failed(failure) => {
                if failure.is_overflow {
                    self.close_reply(out);
                    let full = Tokens::estimate(CONTEXT_WINDOW);
                    (self.thread.usage.total, self.thread.usage.last) = (full, full);
                    self.report_usage(out);
                }
                self.suffer(out, Trouble::of(&failure, &self.thread.settings.config));
            }
            Output::Recorded(Recorded::Emit(message)) => self.repeat(out, &message),
            Output::Recorded(Recorded::Break) => self.finish_item(out),
            Output::Recorded(Recorded::End(end)) => {
                self.finish_item(out);
                let error = turn_error(&end.message, json!("other"), None, out.detail);
                match end.how {
                    How::Interrupted => self.interrupt(out),
                    _ => self.end(out, Status::Failed, overlaid(error, &end.shown.codex)),
                }
            }
        }
    }

    pub(super) fn suffer(&mut self, out: &mut Outbox, trouble: Trouble) {
        self.close_reply(out);
        match self.work.retries.judge(trouble, &self.thread.settings.config, out.detail) {
            Verdict::GiveUp(error) => self.end(out, Status::Failed, error),
            Verdict::Retry { after, notice } => {
                if let Some(error) = notice {
                    out.notify("error", self.in_turn(json!({ "error": error, "willRetry": true })));
                }
                self.work.is_asking = true;
                match after {
                    Duration::ZERO => self.ask_model(out, true),
                    after => self.start_job(out, MODEL, Job::Sleep(after)),
                }
            }
        }
    }

    fn take_reply(&mut self, out: &mut Outbox) {
        let reply = &mut self.work.reply;
        (reply.is_whole, self.work.is_asking) = (true, false);

        let (text, calls) = (std::mem::take(&mut reply.text), std::mem::take(&mut reply.calls));
        if let Some(item) = self.work.compaction.take() {
            self.finish_compaction(out, item, &text);
        } else if !calls.is_empty() {
            self.run_calls(out, calls);
        } else if !self.work.unheard.is_empty() {
            self.go_on(out);
        } else if self.work.special.is_some() {
            self.finish_review(out, &text);
        } else {
            self.close_reply(out);
            self.end(out, Status::Completed, Value::Null);
        }
    }

    fn finish_compaction(&mut self, out: &mut Outbox, item: Value, summary: &str) {
        self.close_reply(out);
        self.thread.compact(summary);
        out.record(&mut self.thread, "compacted", json!({ "message": summary }));
        self.thread.usage.last = Tokens::estimate(summary.len() as u64 / 4);
        self.report_usage(out);
        self.complete_item(out, item);
        match self.work.special {
            Some("compact") => self.end(out, Status::Completed, Value::Null),
            _ => self.hear_and_ask(out),
        }
    }

    fn finish_review(&mut self, out: &mut Outbox, review: &str) {
        let exited = json!({ "type": "exitedReviewMode", "id": out.new_id(), "review": review });
        self.show_item(out, exited);
        let id = format!("msg_{}", out.new_id());
        self.remember(out, Message::Assistant(review.to_owned()), json!({ "id": id }));
        self.show_item(out, agent_item(&id, review, out.detail));
        self.end(out, Status::Completed, Value::Null);
    }

    /// Ends the request to the model. An item that it was streaming is never completed.
    fn close_reply(&mut self, out: &mut Outbox) {
        if std::mem::take(&mut self.work.is_asking) {
            self.cancel_job(out, MODEL);
        }
        let reply = std::mem::take(&mut self.work.reply);
        if reply.is_whole && out.detail == Detail::Brief {
            let usage = Usage { total: Tokens::new(1, 1), last: Tokens::new(1, 1), turn: 0 }.to_json();
            out.notify("thread/tokenUsage/updated", self.in_turn(json!({ "tokenUsage": usage })));
        } else if reply.has_begun {
            self.report_usage(out);
        }
    }

    fn report_usage(&mut self, out: &mut Outbox) {
        self.thread.usage.turn = self.thread.turns.len().saturating_sub(1);
        self.mention_usage(out);
        if !out.muted.contains(&self.thread.id) {
            out.mention("account/rateLimits/updated", || json!({ "rateLimits": rate_limits() }));
        }
    }

    pub fn mention_usage(&self, out: &mut Outbox) {
        let Thread { id, turns, usage, .. } = &self.thread;
        if let Some(turn) = turns.get(usage.turn).filter(|_| usage.total.all > 0) {
            out.mention(
                "thread/tokenUsage/updated",
                || json!({ "threadId": id, "turnId": turn.id, "tokenUsage": usage.to_json() }),
            );
        }
    }

    pub(super) fn repeat(&self, out: &mut Outbox, message: &Native) {
        let turn = self.thread.turns.last().map_or("", |turn| &turn.id);
        let ids = [("{session}", self.thread.id.as_str()), ("{turn}", turn)];
        if let Some(message) = with_ids(&message.codex, &ids) {
            out.push(Effect::Send(message));
        }
        if let Some(event) = with_ids(&message.codex_exec, &ids).filter(|_| out.serves_exec) {
            out.notify(recorded::EXEC_EVENT, event);
        }
    }

    /// `kind` is `agentMessage` or `reasoning`.
    fn stream(&mut self, out: &mut Outbox, kind: &str, delta: &str) {
        let is_thought = kind == "reasoning";
        if self.work.reply.open.as_ref().is_none_or(|item| item["type"] != kind) {
            self.finish_item(out);
            let item = match is_thought {
                true => {
                    json!({ "type": kind, "id": format!("rs_{}", out.new_id()), "summary": [], "content": [] })
                }
                false => agent_item(&format!("msg_{}", out.new_id()), "", out.detail),
            };
            let item = self.start_item(out, item);
            if is_thought {
                let part = || self.in_turn(json!({ "itemId": item["id"], "summaryIndex": 0 }));
                out.mention("item/reasoning/summaryPartAdded", part);
            }
            self.work.reply.open = Some(item);
        }
        self.work.reply.text += delta;
        let id = self.work.reply.open.as_ref().map(|item| &item["id"]);
        let params = self.in_turn(json!({ "itemId": id, "delta": delta }));
        match is_thought {
            true => {
                out.notify("item/reasoning/summaryTextDelta", overlaid(params, &json!({ "summaryIndex": 0 })))
            }
            false => out.notify("item/agentMessage/delta", params),
        }
    }

    fn finish_item(&mut self, out: &mut Outbox) {
        let Some(mut item) = self.work.reply.open.take() else { return };
        let text = std::mem::take(&mut self.work.reply.text);
        if item["type"] == "reasoning" {
            item["summary"] = json!([text]);
        } else {
            item["text"] = json!(text);
            self.remember(out, Message::Assistant(text), json!({ "id": item["id"] }));
        }
        self.complete_item(out, item);
    }

    fn end(&mut self, out: &mut Outbox, status: Status, error: Value) {
        self.cancel_job(out, MODEL);
        let (work, thread) = (std::mem::take(&mut self.work), self.thread.id.clone());
        if status == Status::Completed && !work.diff.is_empty() {
            out.notify("turn/diff/updated", self.in_turn(json!({ "diff": work.diff })));
        }
        let Some(turn) = self.thread.turns.last_mut() else { return };
        (turn.status, turn.completed_ms, turn.error) = (status, Some(out.now_ms), error.clone());
        let mut shown = turn.to_json("notLoaded", out.detail);
        let answer = turn.answer().filter(|_| status == Status::Completed);
        if let Some(answer) = answer {
            (shown["items"], shown["itemsView"]) = (json!([answer]), json!("summary"));
        }
        let report = self.thread.origin.parent().map(|parent| {
            let (state, message) = match status {
                Status::Failed => ("errored", json!(error["message"])),
                Status::Interrupted => ("interrupted", Value::Null),
                _ => ("completed", json!(answer.map(|it| string(&it["text"])))),
            };
            let state = json!({ "status": state, "message": message });
            Effect::Report { parent: parent.to_owned(), child: thread.clone(), state }
        });
        let mut record = match status {
            Status::Interrupted => {
                json!({ "type": "turn_aborted", "turn_id": turn.id, "reason": "interrupted" })
            }
            _ => json!({ "type": "task_complete", "turn_id": turn.id, "error": error }),
        };
        record["usage"] = json!(self.thread.usage);
        out.record(&mut self.thread, "event_msg", record);
        self.set_status(
            out,
            json!({ "type": if status == Status::Failed { "systemError" } else { "idle" } }),
        );
        if status == Status::Failed {
            out.notify("error", self.in_turn(json!({ "error": error, "willRetry": false })));
        }
        out.notify("turn/completed", json!({ "threadId": thread, "turn": shown }));
        work.withdrawn.into_iter().for_each(|request| self.resolved(out, request));
        out.effects.extend(report);
    }

    /// `shown` is what the rollout needs, beside the message, to rebuild its item.
    pub(super) fn remember(&mut self, out: &mut Outbox, message: Message, shown: Value) {
        out.record(&mut self.thread, "response_item", overlaid(rollout::response_item(&message), &shown));
        self.thread.remember(message);
    }

    /// Gives the item back, for [`Self::complete_item`].
    pub(super) fn start_item(&self, out: &mut Outbox, item: Value) -> Value {
        let item = out.detail.with(item, || json!({ "startedAtMs": out.now_ms, "completedAtMs": null }));
        out.notify("item/started", self.in_turn(json!({ "item": item, "startedAtMs": out.now_ms })));
        item
    }

    pub(super) fn complete_item(&mut self, out: &mut Outbox, item: Value) {
        let turn = self.thread.turns.len().saturating_sub(1);
        self.complete_item_of(out, turn, item);
    }

    /// `turn` is a place among the thread's turns.
    pub(super) fn complete_item_of(&mut self, out: &mut Outbox, turn: usize, item: Value) {
        let item = out.detail.with(item, || json!({ "completedAtMs": out.now_ms }));
        if item["type"] != "userMessage" && item["type"] != "agentMessage" {
            let record = json!({ "type": "item_completed", "threadId": self.thread.id, "item": item });
            out.record(&mut self.thread, "event_msg", record);
        }
        let Some(turn) = self.thread.turns.get_mut(turn) else { return };
        let params = json!({ "item": item, "completedAtMs": out.now_ms, "threadId": self.thread.id, "turnId": turn.id });
        out.notify("item/completed", out.detail.with(params, || json!({ "contentTokenCount": null })));
        turn.items.push(item);
    }

    fn show_item(&mut self, out: &mut Outbox, item: Value) {
        let item = self.start_item(out, item);
        self.complete_item(out, item);
    }

    pub(super) fn resolved(&self, out: &mut Outbox, request: u64) {
        out.notify("serverRequest/resolved", json!({ "threadId": self.thread.id, "requestId": request }));
    }

    pub fn set_status(&mut self, out: &mut Outbox, status: Value) {
        out.notify("thread/status/changed", json!({ "threadId": self.thread.id, "status": status }));
        self.thread.status = status;
    }

    pub(super) fn in_turn(&self, mut params: Value) -> Value {
        params["threadId"] = json!(self.thread.id);
        params["turnId"] = json!(self.thread.turns.last().map(|turn| &turn.id));
        params
    }
}

fn incomplete(reason: &str) -> String {
    format!("Incomplete response returned, reason: {reason}")
}

/// What a model provider that reports no limits gives.
pub(in crate::codex) fn rate_limits() -> Value {
    json!({
        "limitId": "codex", "limitName": null, "normalModelSlug": null, "primary": null, "secondary": null,
        "credits": null, "individualLimit": null, "spendControlReached": null, "planType": null,
        "rateLimitReachedType": null,
    })
}
