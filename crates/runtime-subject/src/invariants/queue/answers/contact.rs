//! How the proxy keeps in touch with a server that is silent, slow or out of reach.

use super::{Proxy, SERVER, SPAN};
use crate::invariants::view::{Harm, NEVER, PROXY, text, within};
use std::time::Duration;

const HEARTBEAT: Duration = Duration::from_secs(10);

impl Proxy<'_> {
    /// Whether the proxy next asks for the status, from `at` on, with the event stream that it has.
    fn catches_up_unbroken(&self, at: usize) -> bool {
        self.wire
            .calls(at, NEVER)
            .take_while(|call| *call != "GET /event")
            .any(|call| call == "GET /session/status")
    }

    pub(super) fn judge_reconnections(&self) {
        let (view, life) = (self.view, self.life);
        let delay = life.duration("proxy", "reconnect_delay", 200);
        let patience = life.duration("proxy", "silence_timeout", 45_000);
        let changes = Vec::from_iter(self.server.notes("opencode.stream"));
        for (place, opened) in changes.iter().enumerate().filter(|(_, it)| it.data["state"] == "open") {
            let Some(next) = changes.get(place + 1) else { continue };
            let (least, most) = match text(&next.data["state"]) {
                "open" => {
                    let is_excused = || {
                        patience <= HEARTBEAT
                            || self.is_troubled(view.instant(opened.at).saturating_sub(1), next.at)
                    };
                    view.judge(SERVER, next.at, false, is_excused, || {
                        "a sound event stream was given up".into()
                    });
                    continue;
                }
                // Catching up starts the wait anew.
                "silence" if self.catches_up_unbroken(next.at) => continue,
                "silence" => ((patience + delay).saturating_sub(HEARTBEAT), patience + delay),
                _ => (delay, delay),
            };
            let reopened = changes[place + 1..].iter().find(|it| it.data["state"] == "open");
            let (reopened, due) = (reopened.map_or(NEVER, |it| it.at), view.after(next.at, most));
            let is_its_own = |from: usize| changes.iter().any(|it| it.at == from && from >= next.at);
            let mut troubles =
                view.troubles(PROXY, life.session, self.last_calm(next.at).max(opened.at), due);
            let is_disturbed = troubles.any(|it| {
                !is_its_own(it.from)
                    && !matches!(it.harm, Harm::FailedCall | Harm::SlowAbort | Harm::LateAbort)
            });
            if !is_disturbed && opened.at < view.instant(next.at) && due < life.stdin_closed.min(life.ended) {
                view.require(SERVER, due, reopened < due && view.elapsed(next.at, reopened) >= least, || {
                    format!("the event stream was not opened again {least:?} to {most:?} after its break")
                });
            }
        }
    }

    /// The proxy waits `call_timeout` for an answer, and `connect_timeout` for a server that stays out of reach.
    pub(super) fn judge_patience(&self) {
        let (view, life) = (self.view, self.life);
        let is_only = |causes: &[usize], due: usize| {
            due != NEVER
                && due.min(self.server.ended) < life.stdin_closed
                && view
                    .troubles(PROXY, life.session, life.began, due.min(self.server.ended) - 1)
                    .all(|it| causes.contains(&it.from))
        };
        if let [order, cut, ..] = &self.server.orders[..]
            && order.data["call"] == "events"
            && order.data["times"] == "always"
            && let Some(note) =
                self.server.notes("opencode.stream").find(|it| it.at > cut.at && it.data["state"] == "cut")
        {
            let most = life.duration("proxy", "connect_timeout", 25_000)
                + life.duration("proxy", "reconnect_delay", 200);
            let due = view.after(note.at, most);
            if is_only(&[order.at, note.at], due) && within(&self.server.orders, note.at, due).is_empty() {
                view.require(SERVER, due, self.server.ended < due, || {
                    format!("the proxy kept a server that was out of reach for {most:?}")
                });
            }
        }
        let first = self.server.notes("opencode.answer").next().filter(|it| it.data["call"] == "abort");
        let Some(held) = first.filter(|it| it.data["state"] == "held") else { return };
        let timeout = life.duration("proxy", "call_timeout", 10_000);
        let wait = timeout + life.duration("queue", "retry_delay", 200);
        let (due, retry) = (
            view.after(held.at, wait),
            self.server.notes("opencode.abort").find(|it| view.time(it.at) > view.time(held.at)),
        );
        let is_held = self
            .server
            .notes("opencode.answer")
            .all(|it| it.data["state"] != "sent" || view.elapsed(held.at, it.at) >= wait);
        let is_interrupt = self.turns.iter().any(|it| it.interrupted < held.at && held.at < it.ended);
        if is_held
            && is_interrupt
            && due < self.server.ended
            && life.size("queue", "call_tries", 3) > 1
            && is_only(&[held.at], due)
        {
            view.require(
                SPAN,
                due,
                retry.is_some_and(|it| [timeout, wait].contains(&view.elapsed(held.at, it.at))),
                || format!("an abort that got no answer was not tried again after {wait:?}"),
            );
        }
    }

    /// A read with `refresh` has the proxy ask whether a run that shows nothing goes on.
    pub(super) fn judge_refreshes(&self) {
        let (view, life) = (self.view, self.life);
        for read in life.exchanges.iter().filter(|it| it.params["refresh"] == true && it.is_accepted()) {
            let due = view.after(read.replied, life.duration("queue", "error_grace", 1000));
            let is_running = self.replies.iter().any(|it| it.asked < view.instant(read.at) && due < it.ended);
            let has_one_prompt = self.server.notes("opencode.prompt").filter(|it| it.at < due).count() == 1;
            if is_running
                && has_one_prompt
                && due < life.stdin_closed
                && !self.was_aborted(0, due)
                && !self.is_troubled(life.began, due)
            {
                view.require(SPAN, due, self.wire.has_call(read.at, due, "GET /session/status"), || {
                    "a read with `refresh` did not make the proxy ask for the status".to_owned()
                });
            }
        }
    }
}
