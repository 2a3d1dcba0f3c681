//! Sees to it that every turn ends, also if the provider never says so.

use super::Session;
use super::record::Provider;
use super::session::Live;
use crate::Result;
use serde_json::{Value, json};
use sessim_world::Instant;
use sessim_world::units::show_duration;
use std::rc::Rc;
use std::time::Duration;

/// Idle alone is not the end of a turn: Codex says it just before `turn/completed`.
const IDLE_GRACE: Duration = Duration::from_secs(5);
/// For notifications that came just ahead of the provider's answer to be handled.
const CATCH_UP: Duration = Duration::from_secs(1);
const TURNS_LISTED: usize = 8;

impl Session {
    /// Runs until the connection fails.
    pub(super) async fn watch_turns(self: Rc<Self>, live: Rc<Live>) -> Result<()> {
        let (mut checked_at, mut updated) = (self.world().now(), None);
        loop {
            let changed = live.turns_changed.notified();
            match self.next_check(&live, checked_at) {
                None => changed.await,
                Some(due) if self.world().now() < due => drop(self.world().timeout_at(due, changed).await),
                Some(_) => {
                    self.check_turns(&live, &mut updated).await?;
                    self.enforce_limits(&live).await?;
                    checked_at = self.world().now();
                }
            }
        }
    }

    fn interrupt_limit(&self) -> Duration {
        self.shared.settings.reply_timeout * 2
    }

    fn next_check(&self, live: &Live, checked_at: Instant) -> Option<Instant> {
        let (turns, settings) = (live.turns.borrow(), &self.shared.settings);
        let due = [
            turns.heard_at.max(checked_at).checked_add(settings.turn_check.min(settings.turn_silence)),
            turns.idle_at.map(|at| at + IDLE_GRACE),
            turns.interrupted.as_ref().and_then(|(_, at)| at.checked_add(self.interrupt_limit())),
        ];
        due.into_iter().flatten().min().filter(|_| !turns.open.is_empty() && live.thread_open.get())
    }

    /// Asks the provider about the open turns, and ends those that it no longer runs.
    async fn check_turns(self: &Rc<Self>, live: &Live, updated: &mut Option<Value>) -> Result<()> {
        let open = live.turns.borrow().open.clone();
        live.turns.borrow_mut().idle_at = None;
        // A refusal tells nothing, so it counts as an empty answer.
        let ask = async |method, params| -> Result<Value> {
            Ok(live.connection.request(method, params, false).await?.reply().await?.unwrap_or_default())
        };
        let is_proxy = self.record.borrow().options.provider == Provider::Opencode;
        let mut params = json!({ "threadId": self.thread(), "includeTurns": is_proxy });
        if is_proxy {
            params["refresh"] = true.into();
        }
        let read = ask("thread/read", params).await?;
        let (thread, mut listed) = (&read["thread"], read["thread"]["turns"].clone());
        let is_idle = thread["status"]["type"].as_str().is_some_and(|status| status != "active");
        if is_idle && !is_proxy {
            let latest =
                json!({ "threadId": self.thread(), "limit": TURNS_LISTED, "itemsView": "notLoaded" });
            listed = ask("thread/turns/list", latest).await?["data"].clone();
        }
        // The proxy passes on no tool calls, so only this shows that they go on.
        if updated.replace(thread["updatedAt"].clone()).is_some_and(|before| before != thread["updatedAt"]) {
            live.turns.borrow_mut().heard_at = self.world().now();
        }
        self.world().sleep(CATCH_UP).await;
        // A turn's last words and its end may be among what is held back.
        if is_idle && live.connection.is_holding() {
            live.turns.borrow_mut().idle_at = Some(self.world().now());
            return Ok(());
        }
        for turn in &open {
            let found = listed.as_array().into_iter().flatten().find(|found| found["id"] == *turn);
            let may_yet_begin = !live.turns.borrow().is_announced(turn)
                && self.world().now() - live.turns.borrow().heard_at < self.shared.settings.reply_timeout;
            match found.map(|found| (found["status"].as_str(), &found["error"]["message"])) {
                Some((Some(status @ ("completed" | "interrupted" | "failed")), error)) => {
                    self.turn_ended(live, turn, status, error.clone());
                }
                None if is_idle && may_yet_begin => {
                    live.turns.borrow_mut().idle_at = Some(self.world().now())
                }
                None if is_idle => {
                    self.turn_ended(
                        live,
                        turn,
                        "failed",
                        json!("the provider is idle, and does not know this turn"),
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    async fn enforce_limits(&self, live: &Live) -> Result<()> {
        let (now, limit) = (self.world().now(), self.interrupt_limit());
        let interrupted = live.turns.borrow().interrupted.clone();
        if let Some((turn, at)) = interrupted {
            if now - at < limit {
                return Ok(());
            }
            let what =
                format!("did not end the turn {turn} within {} of its interrupt", show_duration(limit));
            return Err(live.connection.blame("timeout", &what));
        }
        // A turn that waits for the caller's answer is not silent.
        if live.asked.borrow().iter().any(|asked| !asked.task.is_finished()) {
            live.turns.borrow_mut().heard_at = now;
        }
        let silence = self.shared.settings.turn_silence;
        if let Some(turn) = live.active_turn().filter(|_| now - live.turns.borrow().heard_at >= silence) {
            let error =
                format!("the turn has been silent for {}, and is interrupted", show_duration(silence));
            self.notice("turn/error", json!({ "turn": turn, "error": error, "will_retry": false }));
            live.turns.borrow_mut().interrupted = Some((turn.clone(), now));
            self.interrupt_turn(live, &turn).await?;
        }
        Ok(())
    }
}
