//! Stops a turn, however early or late in its life the user asks.

use super::Session;
use super::session::Live;
use crate::Result;
use serde_json::json;
use sessim_world::Either;

impl Session {
    /// Takes no lock, since it must not wait behind the prompt that it is meant to stop.
    pub(super) async fn interrupt(&self) -> Result<&'static str> {
        self.interrupts.set(self.interrupts.get() + 1);
        match self.usable().and_then(|live| Some((live.active_turn()?, live))) {
            Some((turn, live)) => Ok(if self.interrupt_turn(&live, &turn).await? { "sent" } else { "idle" }),
            None if self.prompts_under_way.count() > 0 => Ok("pending"),
            None => Ok("idle"),
        }
    }

    /// Returns false if the provider refused, as it does when the turn is over already.
    pub(super) async fn interrupt_turn(&self, live: &Live, turn: &str) -> Result<bool> {
        let early = !live.turns.borrow().is_announced(turn);
        if self.send_interrupt(live, turn).await? {
            return Ok(true);
        }
        // Codex also refuses between its reply to `turn/start` and its `turn/started`.
        if early {
            let settled = live.until(|turns| turns.is_announced(turn) || !turns.is_open(turn));
            let _ = self.world().timeout(self.shared.settings.reply_timeout, settled).await;
            if live.turns.borrow().is_announced(turn) {
                self.world().mark("interrupt-too-early");
                return self.send_interrupt(live, turn).await;
            }
        }
        self.world().mark("interrupt-too-late");
        Ok(false)
    }

    async fn send_interrupt(&self, live: &Live, turn: &str) -> Result<bool> {
        let params = json!({ "threadId": self.thread(), "turnId": turn });
        let ticket = live.connection.request("turn/interrupt", params, false).await?;
        // Some versions of Codex never answer an interrupt that crosses the end of its turn.
        let accepted =
            match self.world().select(ticket.reply(), live.until(|turns| !turns.is_open(turn))).await {
                Either::Left(reply) => reply?.is_ok(),
                Either::Right(()) => true,
            };
        let mut turns = live.turns.borrow_mut();
        // A provider that refuses may have ended the turn without saying so.
        if turns.is_open(turn) {
            match accepted {
                true => drop(turns.interrupted.get_or_insert((turn.to_owned(), self.world().now()))),
                false => turns.idle_at = Some(self.world().now()),
            }
            live.turns_changed.notify_waiters();
        }
        Ok(accepted)
    }
}
