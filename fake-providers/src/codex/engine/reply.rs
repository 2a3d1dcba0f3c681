//! One reply of the model's: its items as they stream, its tokens, and what follows if it fails.

use std::time::Duration;

use serde_json::{Value, json};

use super::detail::Detail;
use super::outbox::{Job, Outbox};
use super::retry::{Trouble, Verdict, turn_error};
use super::thread::{CONTEXT_WINDOW, Status, Thread, Tokens, Usage, agent_item};
use super::turn::{Live, MODEL};
use crate::model::{FULL_CONTEXT_TOKENS, Message, Output, Recorded, Stop, ToolCall};
use crate::turn::{How, overlaid};

/// The model's reply so far.
#[derive(Default)]
pub(super) struct Reply {
    has_begun: bool,
    is_whole: bool,
    fills_context: bool,
    /// The item being streamed.
    open: Option<Value>,
    text: String,
    calls: Vec<ToolCall>,
}

impl Live {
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
                    // A reviewer's tokens are not the thread's.
                    _ if stop == Stop::Refusal || self.work.special == Some("review") => {}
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

    /// Ends the request to the model. An item that it was streaming is never completed.
    pub(super) fn close_reply(&mut self, out: &mut Outbox) {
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

    pub(super) fn report_usage(&mut self, out: &mut Outbox) {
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
