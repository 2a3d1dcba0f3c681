//! A running turn: the loop of asking the model, running its tools and hearing steers. It does no I/O.
//!
//! The files beside this one that extend `Live` are parts of one state machine.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::commands::Terminal;
use super::outbox::{Effect, Job, Outbox};
use super::reply::Reply;
use super::retry::{Retries, turn_error};
use super::thread::{CONTEXT_WINDOW, Status, Thread, Tokens, Turn, agent_item, text_of, user_item};
use super::tools::{self, Pending};
use super::{recorded, rollout};
use crate::json::{items, string};
use crate::model::{Ask, Message};
use crate::turn::{Native, overlaid, with_ids};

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
    pub special: Option<&'static str>,
    reviewers_turn: Option<String>,
    /// The item of a compaction under way.
    pub compaction: Option<Value>,
    pub reply: Reply,
    pub retries: Retries,
    /// Whether the model is being asked, or is about to be asked again.
    pub is_asking: bool,
    pub pending: Vec<Pending>,
    pub unheard: Vec<Prompt>,
    pub diff: String,
    /// Requests to the host that the end of the turn withdraws.
    pub withdrawn: Vec<u64>,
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

    /// The turn has been accepted, and neither starts nor completes.
    pub fn fail_to_start(&mut self, out: &mut Outbox, turn: &Turn, why: &str) {
        self.interrupt(out);
        self.warn_of_model(out);
        self.set_status(out, json!({ "type": "systemError" }));
        let error = turn_error(why, json!("other"), None, out.detail);
        out.notify(
            "error",
            json!({ "error": error, "willRetry": false, "threadId": self.thread.id, "turnId": turn.id }),
        );
    }

    /// The id that `turn/started` gave the active turn, which an interrupt must name.
    pub fn announced_turn(&self) -> Option<&String> {
        self.work.reviewers_turn.as_ref().or(self.thread.active_turn().map(|turn| &turn.id))
    }

    /// The kind of the active turn, if it is one that takes no steer.
    pub fn special_turn(&self) -> Option<&'static str> {
        self.work.special
    }

    /// A steer waits for the tools, and breaks off the reply under way unless that feature is off.
    pub fn steer(&mut self, out: &mut Outbox, prompt: Prompt) {
        self.work.unheard.push(prompt);
        let is_instant = self.thread.settings.config.feature("instant_interrupt") != Some(false);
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
        self.thread.offer_preview_of(&input);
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

    pub(super) fn finish_compaction(&mut self, out: &mut Outbox, item: Value, summary: &str) {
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

    pub(super) fn finish_review(&mut self, out: &mut Outbox, review: &str) {
        let exited = json!({ "type": "exitedReviewMode", "id": out.new_id(), "review": review });
        self.show_item(out, exited);
        let id = format!("msg_{}", out.new_id());
        self.remember(out, Message::Assistant(review.to_owned()), json!({ "id": id }));
        self.show_item(out, agent_item(&id, review, out.detail));
        self.end(out, Status::Completed, Value::Null);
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

    pub(super) fn end(&mut self, out: &mut Outbox, status: Status, error: Value) {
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
