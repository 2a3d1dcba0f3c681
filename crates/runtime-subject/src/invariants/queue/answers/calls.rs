//! The calls by which the proxy sends, recovers and interrupts, and when their turn ends.

use super::{GIVEN_UP, PARTS, Proxy, SPAN, Turn};
use crate::invariants::queue::reader::message_id;
use crate::invariants::view::{Harm, NEVER, PROXY, Said, text, within};
use std::time::Duration;

fn has_failed(call: &Said) -> bool {
    call.data["status"].as_u64().is_none_or(|status| status >= 300)
}

impl Proxy<'_> {
    /// Whether anything happened to it but the `expected` harms.
    fn is_troubled_beyond(&self, expected: &[Harm], from: usize, to: usize) -> bool {
        let mut troubles = self.view.troubles(PROXY, self.life.session, from, to);
        self.server.ended.min(self.life.stdin_closed) <= to || troubles.any(|it| !expected.contains(&it.harm))
    }

    pub(super) fn judge_calls(&self) {
        if self.is_forged(self.life.ended) {
            return;
        }
        self.judge_resendings();
        self.judge_consultations();
        self.judge_reconnections();
        self.judge_patience();
        self.judge_refreshes();
        for (place, turn) in self.turns.iter().enumerate().filter(|(_, turn)| turn.ended != NEVER) {
            let since = place.checked_sub(1).map_or(self.life.began, |last| self.turns[last].began);
            if turn.interrupted == NEVER { self.judge_end(turn, since) } else { self.judge_interrupt(turn) }
        }
    }

    fn judge_resendings(&self) {
        let (view, life) = (self.view, self.life);
        let prompts = Vec::from_iter(self.server.notes("opencode.prompt"));
        for (place, call) in prompts.iter().enumerate() {
            let id = text(&call.data["body"]["messageID"]);
            if let Some(original) = id.strip_suffix("_again") {
                self.judge_continuation(call, original);
            }
            let Some(last) = prompts[..place].iter().rfind(|it| it.data["body"]["messageID"] == id) else {
                continue;
            };
            let is_resubmitted = life.exchanges.iter().any(|it| {
                (last.at..call.at).contains(&it.replied)
                    && message_id(&it.params["clientUserMessageId"]).is_some_and(|its| its == id)
            });
            if is_resubmitted || id.ends_with("_again") {
                continue;
            }
            let since = self.last_calm(last.at);
            let is_excused = || self.is_troubled_beyond(&[Harm::FailedCall, Harm::SlowAbort], since, call.at);
            let deletion = format!("DELETE /session/{}/message/{id}", self.thread);
            view.judge(PARTS, call.at, self.wire.has_call(last.at, call.at, &deletion), is_excused, || {
                format!("{id} was sent again, and its earlier copy was not deleted first")
            });
            if has_failed(last) {
                let (waited, delay) =
                    (view.elapsed(last.at, call.at), life.duration("queue", "retry_delay", 200));
                view.judge(GIVEN_UP, call.at, waited == delay, is_excused, || {
                    format!("{id} was tried again after {waited:?}, and `retry_delay` is {delay:?}")
                });
            }
        }
    }

    fn judge_continuation(&self, call: &Said, original: &str) {
        let earlier = within(&self.server.notes, 0, call.at);
        // Otherwise an earlier proxy wrote it.
        let Some(first) = earlier.iter().rfind(|it| it.data["body"]["messageID"] == original) else { return };
        // After a compaction, the answer has a parent that nobody sent.
        let is_sequel = |it: &Said| {
            it.at > first.at
                && !earlier.iter().any(|sent| sent.data["body"]["messageID"] == it.data["parent"])
        };
        let mut aborted = earlier.iter().filter(|it| it.data["error"] == "MessageAbortedError");
        let was_cut_off = aborted.any(|it| it.data["parent"] == original || is_sequel(it));
        let is_alike = ["agent", "model"].iter().all(|key| first.data["body"][key] == call.data["body"][key]);
        self.view.require(PARTS, call.at, was_cut_off && is_alike, || {
            format!(
                "the answer to {original} was asked for again without need, or from another agent or model"
            )
        });
    }

    fn judge_consultations(&self) {
        let history = format!("GET /session/{}/message?", self.thread);
        for abort in self.server.notes("opencode.abort") {
            let request = self.life.exchanges.iter().rfind(|it| {
                it.replied < abort.at && it.is_accepted() && (it.is_prompt() || it.method == "turn/interrupt")
            });
            let last = within(&self.server.notes, 0, abort.at - 1)
                .iter()
                .rfind(|it| matches!(it.name, "opencode.prompt" | "opencode.abort"));
            let Some(last) = last.filter(|it| !has_failed(it) && request.is_some_and(|it| it.is_prompt()))
            else {
                continue;
            };
            self.view.judge(
                SPAN,
                abort.at,
                self.wire.has_call(last.at, abort.at, &history),
                || self.is_troubled(self.last_calm(last.at), abort.at),
                || "a recovery aborted the run, and had not read the history first".to_owned(),
            );
        }
    }

    /// A turn that no abort touched ends with the server's idle, or `error_grace` after an error with none.
    fn judge_end(&self, turn: &Turn, since: usize) {
        let notes = within(&self.server.notes, since, turn.ended);
        let is_plain = notes.iter().all(|it| it.name != "opencode.abort")
            && self.sent_in(turn, "message/undelivered").next().is_none();
        let last = notes.iter().rfind(|it| it.data["session"] == self.thread);
        let Some(last) = last.filter(|_| is_plain && !self.is_troubled(since, turn.ended)) else { return };
        let grace = self.life.duration("queue", "error_grace", 1000);
        let errors = self.wire.events("session.error").map(|(at, _)| at).filter(|at| *at < turn.ended);
        let (word, most) = match last.data["status"] == "idle" {
            true => (last.at, Duration::ZERO),
            false => (errors.fold(last.at, usize::max), grace),
        };
        let waited = self.view.elapsed(word, turn.ended);
        self.view.require(SPAN, turn.ended, waited <= most, || {
            format!("a turn ended {waited:?} after the server's last word on it")
        });
    }

    /// An abort is tried `call_tries` times. Once it is answered, the turn ends with the next idle or at `idle_timeout`.
    fn judge_interrupt(&self, turn: &Turn) {
        let (view, life) = (self.view, self.life);
        let notes = within(&self.server.notes, turn.interrupted, turn.ended);
        let Some(abort) = notes.iter().rfind(|it| it.name == "opencode.abort") else { return };
        if self.is_troubled_beyond(
            &[Harm::FailedCall, Harm::SlowAbort],
            self.last_calm(turn.began),
            turn.ended,
        ) {
            return;
        }
        let is_notice = |it: &&Said| it.name == "error" && it.data["params"]["willRetry"] == true;
        let notices =
            Vec::from_iter(within(&life.output, turn.interrupted, turn.ended).iter().filter(is_notice));
        let is_overflowing = self.wire.events("session.error").any(|(at, it)| {
            (turn.began..turn.ended).contains(&at) && it["error"]["name"] == "ContextOverflowError"
        });
        let held = within(&self.server.notes, turn.began, turn.ended)
            .iter()
            .filter(|it| it.name == "opencode.answer");
        let patience = life.duration("proxy", "call_timeout", 10_000);
        let is_overdue = |it: &Said| {
            let sent = held.clone().find(|sent| sent.at > it.at && sent.data["state"] == "sent");
            it.data["state"] == "held" && sent.is_none_or(|sent| view.elapsed(it.at, sent.at) >= patience)
        };
        if is_overflowing || held.clone().any(is_overdue) {
            return;
        }
        let failures = notes.iter().filter(|it| it.name == "opencode.abort" && has_failed(it)).count();
        // The tries of an earlier interrupt may still have been going on.
        let aborts = within(&self.server.notes, turn.began, turn.ended)
            .iter()
            .filter(|it| it.name == "opencode.abort");
        let failures = failures.max(aborts.rev().take_while(|it| has_failed(it)).count());
        let tries = life.size("queue", "call_tries", 3);
        // The first failure may be a recovery's, whose call was open when the caller interrupted.
        let is_told_rightly = if notices.is_empty() { !has_failed(abort) } else { failures >= tries };
        view.require(SPAN, turn.ended, is_told_rightly, || {
            format!(
                "{failures} aborts failed, `call_tries` is {tries}, and the caller got {} errors",
                notices.len()
            )
        });
        if !notices.is_empty() {
            return;
        }
        let limit = view.time(abort.at) + life.duration("queue", "idle_timeout", 10_000);
        let idle_since = |from: usize| {
            let mut later = within(&self.server.notes, from, NEVER).iter();
            let idle = later.find(|it| it.data["session"] == self.thread && it.data["status"] == "idle");
            idle.map_or(limit, |it| view.time(it.at).min(limit))
        };
        let answered = view.time(held.map(|it| it.at).next_back().unwrap_or(abort.at));
        // What followed a failed try counts too.
        let first = notes.iter().find(|it| it.name == "opencode.abort").map_or(abort.at, |it| it.at);
        let due = idle_since(view.instant(first))..=idle_since(abort.at).max(answered);
        let may_be_early =
            first != abort.at || self.wire.has_call(view.instant(first), turn.ended, "GET /session/status");
        let is_in_time =
            view.time(turn.ended) <= *due.end() && (may_be_early || due.contains(&view.time(turn.ended)));
        view.require(SPAN, turn.ended, is_in_time, || {
            format!("an interrupted turn was due to end in {due:?}")
        });
    }
}
