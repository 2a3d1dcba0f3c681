//! Turns what a provider sends of its own accord into notices and callbacks.

use super::Session;
use super::session::{Live, stopped};
use super::turns::Turns;
use crate::waiting::until_some;
use crate::wire::Message;
use crate::{Result, fail};
use serde_json::{Value, json};
use sessim_world::Task;
use std::rc::Rc;

impl Live {
    pub(super) fn active_turn(&self) -> Option<String> {
        self.turns.borrow().open.last().cloned()
    }

    pub(super) async fn until(&self, wanted: impl Fn(&Turns) -> bool) {
        until_some(&self.turns_changed, || wanted(&self.turns.borrow()).then_some(())).await;
    }
}

impl Session {
    pub(super) async fn handle_events(self: Rc<Self>, live: Rc<Live>) {
        // Dropping one of these cancels its callback.
        let mut asked: Vec<(Value, Task<()>)> = Vec::new();
        let failure = loop {
            match live.connection.next().await {
                Ok(Message::Notification { method, params }) if method == "serverRequest/resolved" => {
                    asked.retain(|(id, _)| *id != params["requestId"]);
                }
                Ok(Message::Notification { method, params }) => self.notified(&live, &method, &params),
                Ok(Message::Request { id, method, params }) => {
                    asked.retain(|(_, task)| !task.is_finished());
                    let task =
                        self.in_background(self.clone().ask_caller(live.clone(), id.clone(), method, params));
                    asked.push((id, task.abort_on_drop()));
                }
                Ok(Message::Reply { .. }) => unreachable!("a reply goes to its ticket"),
                Err(failure) => break failure,
            }
        };
        let (lost, open) = (failure != stopped(), live.turns.borrow().open.clone());
        for turn in open {
            self.turn_ended(
                &live,
                &turn,
                if lost { "failed" } else { "interrupted" },
                json!(failure.message),
            );
        }
        if lost && live.thread_open.get() {
            self.notice("session/closed", json!({ "reason": failure }));
        }
        self.in_background(self.clone().clean_up(live, lost));
    }

    async fn clean_up(self: Rc<Self>, live: Rc<Live>, lost: bool) {
        let locked = self.lock_in_background().await;
        // Whoever had the lock first may have retired it, and started another.
        if lost && self.live().is_some_and(|current| Rc::ptr_eq(&current, &live)) {
            self.retire_or_warn(&locked).await;
        }
        if lost && live.thread_open.get() {
            self.reopen_for_queued(&locked).await;
        }
    }

    fn notified(self: &Rc<Self>, live: &Live, method: &str, params: &Value) {
        // Subagents report under thread ids of their own.
        if params["threadId"].as_str() != self.record.borrow().thread.as_deref() {
            return;
        }
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (turn, item) = (&params["turn"], &params["item"]);
        match (method, turn["id"].as_str()) {
            ("turn/started", Some(id)) => {
                self.turn_started(live, id);
                live.turns.borrow_mut().announced = Some(id.to_owned());
                live.turns_changed.notify_waiters();
            }
            ("turn/completed", Some(id)) => {
                let status = turn["status"].as_str().unwrap_or("completed");
                self.turn_ended(live, id, status, turn["error"]["message"].clone());
            }
            ("item/agentMessage/delta", _) => {
                live.turns.borrow_mut().streamed.insert(text(&params["itemId"]));
                self.notice("turn/text", json!({ "turn": params["turnId"], "text": params["delta"] }));
            }
            ("item/completed", _) if item["type"] == "agentMessage" => {
                let was_streamed = live.turns.borrow_mut().streamed.remove(&text(&item["id"]));
                if !was_streamed && item["text"] != "" {
                    self.notice("turn/text", json!({ "turn": params["turnId"], "text": item["text"] }));
                }
            }
            ("error", _) => {
                let (error, goes_on) = (&params["error"]["message"], params["willRetry"] == true);
                self.notice(
                    "turn/error",
                    json!({ "turn": params["turnId"], "error": error, "will_retry": goes_on }),
                );
            }
            ("message/undelivered", _) => {
                self.report_undelivered(
                    &text(&params["clientUserMessageId"]),
                    &text(&params["reason"]),
                    params["maybeDelivered"] == true,
                );
            }
            // A newer provider may send kinds that we have never heard of.
            _ => {}
        }
    }

    pub(super) fn turn_started(&self, live: &Live, turn: &str) {
        let mut turns = live.turns.borrow_mut();
        if !turns.is_open(turn) {
            turns.open.push(turn.to_owned());
            self.notice("turn/started", json!({ "turn": turn }));
        }
    }

    fn turn_ended(self: &Rc<Self>, live: &Live, turn: &str, status: &str, error: Value) {
        let mut turns = live.turns.borrow_mut();
        let Some(index) = turns.open.iter().position(|open| open == turn) else { return };
        turns.open.remove(index);
        turns.streamed.clear();
        live.turns_changed.notify_waiters();
        self.notice("turn/ended", json!({ "turn": turn, "status": status, "error": error }));
        self.send_queued_soon();
    }

    async fn ask_caller(self: Rc<Self>, live: Rc<Live>, id: Value, method: String, params: Value) {
        let question = self.named(json!({ "method": method, "params": params }));
        let answer = self.shared.context.caller.call("provider/request", question).await;
        let answer =
            answer.and_then(|result| self.check_size("answer", result.to_string().len()).map(|()| result));
        // In a task of its own, since this one may be cancelled and a frame must be written whole.
        self.in_background(async move { live.connection.answer(id, answer).await });
    }

    pub(super) fn check_size(&self, what: &str, size: usize) -> Result<()> {
        let limit = self.shared.settings.prompt_limit;
        if size > limit {
            return fail!("too-large", "the {what} is {size} bytes, and the limit is {limit}");
        }
        Ok(())
    }
}
