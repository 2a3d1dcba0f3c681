//! Turns what a provider sends of its own accord into notices and callbacks.

use super::Session;
use super::record::Delivery;
use super::session::{Asked, Live, stopped};
use super::turns::{Accepted, Turns, Way};
use crate::waiting::until_some;
use crate::wire::Message;
use crate::{Error, Result, fail};
use serde_json::{Value, json};
use std::rc::Rc;
use std::time::Duration;

/// A caller may answer `session/closed` with a `restore`, which would cut short a message that we had just sent again.
const RESTORE_GRACE: Duration = Duration::from_secs(5);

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
        let (session, watched) = (self.clone(), live.clone());
        let watchdog =
            self.in_background(async move { drop(session.watch_turns(watched).await) }).abort_on_drop();
        let failure = loop {
            let message = live.connection.next().await;
            live.turns.borrow_mut().heard_at = self.world().now();
            match message {
                Ok(Message::Notification { method, params }) if method == "serverRequest/resolved" => {
                    live.asked.borrow_mut().retain(|asked| asked.id != params["requestId"]);
                }
                Ok(Message::Notification { method, params }) => self.notified(&live, &method, &params),
                Ok(Message::Request { id, method, params }) => {
                    let (turn, mut asked) = (params["turnId"].clone(), live.asked.borrow_mut());
                    asked.retain(|asked| !asked.task.is_finished());
                    let task =
                        self.in_background(self.clone().ask_caller(live.clone(), id.clone(), method, params));
                    asked.push(Asked { id, turn, task: task.abort_on_drop() });
                }
                Ok(Message::Reply { .. }) => unreachable!("a reply goes to its ticket"),
                Err(failure) => break failure,
            }
        };
        drop((watchdog, live.asked.take()));
        let (lost, open) = (failure != stopped(), live.turns.borrow().open.clone());
        if lost && live.thread_open.get() {
            // A message that two proxies were lost over must not have them replaced without end.
            let inherited = live.turns.borrow_mut().take_inherited();
            inherited.iter().for_each(|message| self.report_undelivered(message, &failure.message, true));
        }
        self.with_proxy.borrow_mut().extend(live.turns.borrow().with_proxy());
        for turn in open {
            self.turn_ended(
                &live,
                &turn,
                if lost { "failed" } else { "interrupted" },
                json!(failure.message),
            );
        }
        // The reply to a steer may have named a turn that was never announced.
        let unheard = std::mem::take(&mut live.turns.borrow_mut().accepted);
        self.give_up_steers(unheard);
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
            self.reopen_for_waiting(&locked, false).await;
        }
        drop(locked);
        if lost && !self.with_proxy.borrow().is_empty() {
            self.world().sleep(RESTORE_GRACE).await;
            let locked = self.lock_in_background().await;
            let still_wait = !self.with_proxy.borrow().is_empty();
            self.reopen_for_waiting(&locked, still_wait).await;
        }
    }

    fn notified(self: &Rc<Self>, live: &Live, method: &str, params: &Value) {
        // Subagents report under thread ids of their own.
        if params["threadId"].as_str() != live.thread.borrow().as_deref() {
            return;
        }
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (turn, item) = (&params["turn"], &params["item"]);
        let in_turn = params["turnId"].as_str().unwrap_or_default();
        match (method, turn["id"].as_str()) {
            ("thread/status/changed", _) => {
                let mut turns = live.turns.borrow_mut();
                let is_idle = params["status"]["type"] != "active" && !turns.open.is_empty();
                turns.idle_at = is_idle.then(|| self.world().now());
                live.turns_changed.notify_waiters();
            }
            ("turn/started", Some(id)) => {
                self.turn_started(live, id);
                live.turns.borrow_mut().announced = Some(id.to_owned());
                live.turns_changed.notify_waiters();
            }
            ("turn/completed", Some(id)) => {
                if !live.turns.borrow().has_text(id) {
                    turn["items"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .for_each(|item| self.item_completed(live, id, item));
                }
                let status = turn["status"].as_str().unwrap_or("completed");
                self.turn_ended(live, id, status, turn["error"]["message"].clone());
            }
            ("item/agentMessage/delta", _) => {
                let limit = self.shared.settings.frame_limit(self.record.borrow().options.provider);
                let piece = text(&params["delta"]);
                live.turns.borrow_mut().streamed(in_turn, &text(&params["itemId"]), &piece, limit);
                self.notice("turn/text", json!({ "turn": params["turnId"], "text": piece }));
            }
            ("item/started" | "item/completed", _) if item["type"] == "userMessage" => {
                let heard = live.turns.borrow_mut().echoed(in_turn, item);
                if let Some(steer) = heard.filter(|prompt| prompt.way == Way::CodexSteer) {
                    self.settle_steer(steer.message, Delivery::Steered { turn: steer.turn, unheard: false });
                }
            }
            ("item/completed", _) => self.item_completed(live, in_turn, item),
            ("error", _) => {
                let (error, goes_on) = (&params["error"]["message"], params["willRetry"] == true);
                self.notice(
                    "turn/error",
                    json!({ "turn": params["turnId"], "error": error, "will_retry": goes_on }),
                );
            }
            ("message/undelivered", _) => {
                live.turns
                    .borrow_mut()
                    .accepted
                    .retain(|prompt| params["clientUserMessageId"] != prompt.message);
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

    fn item_completed(&self, live: &Live, turn: &str, item: &Value) {
        let Some(whole) = item["text"].as_str().filter(|_| item["type"] == "agentMessage") else { return };
        let rest = live.turns.borrow_mut().completed(turn, item["id"].as_str().unwrap_or_default(), whole);
        if !rest.is_empty() {
            self.notice("turn/text", json!({ "turn": turn, "text": rest }));
        }
    }

    fn settle_steer(self: &Rc<Self>, message: String, delivery: Delivery) {
        let session = self.clone();
        self.in_background(async move {
            let locked = session.lock_in_background().await;
            if matches!(session.record.borrow().delivery(&message), Some(Delivery::Steered { .. })) {
                session.remember(&locked, |record| record.set_delivery(&message, delivery)).await;
            }
        });
    }

    fn give_up_steers(self: &Rc<Self>, unheard: Vec<Accepted>) {
        for steer in unheard.into_iter().filter(|prompt| prompt.way == Way::CodexSteer) {
            self.report_undelivered(&steer.message, "its turn ended before it took the message up", true);
            self.settle_steer(steer.message, Delivery::Unknown);
        }
    }

    pub(super) fn turn_started(&self, live: &Live, turn: &str) {
        let mut turns = live.turns.borrow_mut();
        if !turns.is_open(turn) {
            turns.open.push(turn.to_owned());
            (turns.heard_at, turns.idle_at) = (self.world().now(), None);
            live.turns_changed.notify_waiters();
            self.notice("turn/started", json!({ "turn": turn }));
        }
    }

    pub(super) fn turn_ended(self: &Rc<Self>, live: &Live, turn: &str, status: &str, error: Value) {
        if !live.turns.borrow().is_open(turn) {
            return;
        }
        let unheard = live.turns.borrow_mut().close(turn);
        self.give_up_steers(unheard);
        self.withdraw_requests(live, turn);
        live.turns_changed.notify_waiters();
        self.notice("turn/ended", json!({ "turn": turn, "status": status, "error": error }));
        let joined = live.turns.borrow().joined.clone();
        for (joiner, _) in joined.iter().filter(|(_, taker)| *taker == turn) {
            self.turn_ended(live, joiner, status, error.clone());
        }
        self.send_queued_soon();
    }

    /// Cancels the callbacks of a turn that is over. The provider gets a refusal, in case it still waits.
    fn withdraw_requests(&self, live: &Live, turn: &str) {
        let mut asked = live.asked.borrow_mut();
        for Asked { id, .. } in asked.extract_if(.., |asked| asked.turn == turn && !asked.task.is_finished())
        {
            let (connection, over) = (live.connection.clone(), Error::new("cancelled", "the turn is over"));
            self.in_background(async move { connection.answer(id, Err(over)).await });
        }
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
