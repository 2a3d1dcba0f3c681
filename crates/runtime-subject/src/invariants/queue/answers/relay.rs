//! What an event of the server's calls for happens at once.

use super::{PERMISSION, Proxy, STATUS, TEXT, Turn};
use crate::invariants::view::{NEVER, items, show, text, within};
use serde_json::Value;
use std::collections::BTreeSet;

impl<'a> Proxy<'a> {
    /// The turn that is open all through the instant of `at`.
    fn turn_around(&self, at: usize) -> Option<&Turn<'a>> {
        self.turns.iter().find(|turn| turn.began < at && self.view.settled(at) < turn.ended)
    }

    /// Judges what must be so once the instant of `at` is over.
    fn judge_reaction(&self, rule: &'static str, at: usize, holds: bool, complaint: impl FnOnce() -> String) {
        let (since, due) = (self.last_calm(at), self.view.settled(at));
        if due != NEVER && due < self.life.stdin_closed.min(self.life.ended) && !self.is_forged(due) {
            self.view.judge(rule, at, holds, || self.is_troubled(since, due), complaint);
        }
    }

    fn sent_by(&self, at: usize, method: &'static str) -> impl Iterator<Item = &'a Value> {
        let sent = within(&self.life.output, 0, self.view.settled(at)).iter().rev();
        sent.filter(move |it| it.name == method).map(|it| &it.data["params"])
    }

    pub(super) fn judge_relay(&self) {
        self.judge_streaming();
        self.judge_errors();
        self.judge_requests();
    }

    fn judge_streaming(&self) {
        let is_live = |at: usize, part: &Value| {
            // After catching up, the proxy cannot place a delta, and waits for the whole text.
            self.turn_around(at).is_some_and(|turn| {
                self.sent_in(turn, "item/started").any(|it| it["item"]["id"] == *part)
                    && !self.wire.has_call(self.last_calm(at), self.view.settled(at), "GET /session/status")
            })
        };
        for (at, event) in
            self.wire.events("message.part.delta").filter(|(at, it)| is_live(*at, &it["partID"]))
        {
            let sent = within(&self.life.output, at, self.view.settled(at));
            let holds =
                event["delta"] == "" || sent.iter().any(|it| it.data["params"]["itemId"] == event["partID"]);
            self.judge_reaction(TEXT, at, holds, || format!("the proxy held back {}", show(event)));
        }
        for (at, event) in self.wire.events("message.part.updated") {
            let part = &event["part"];
            if !part["time"]["end"].is_null() && is_live(at, &part["id"]) {
                let holds = self.sent_by(at, "item/completed").any(|it| it["item"]["id"] == part["id"]);
                self.judge_reaction(TEXT, at, holds, || {
                    format!("{} has ended, and is still open", part["id"])
                });
            }
        }
    }

    /// Whether the proxy may end the turn, or read the history, before it reads the error at `at`.
    fn may_miss_error(&self, turn: &Turn, at: usize) -> bool {
        let (instant, due) = (self.view.instant(at), self.view.settled(at));
        let is_running = self.replies_in(turn).last().is_some_and(|it| it.asked < at && it.ended >= instant);
        let has_other_end = turn.has_empty_prompt
            || !is_running
            || self.was_aborted(turn.began, due)
            || self.replies_in(turn).iter().filter(|it| it.ended >= instant).count() > 1;
        turn.ended < due && has_other_end || self.wire.has_call(instant, due, "GET /session/status")
    }

    fn judge_errors(&self) {
        for (at, event) in self.wire.events("session.error").filter(|(_, it)| it["sessionID"] == self.thread)
        {
            let (name, message) = (text(&event["error"]["name"]), text(&event["error"]["data"]["message"]));
            let turn = self.turns.iter().find(|turn| turn.began < self.view.instant(at) && at < turn.ended);
            let Some(turn) = turn.filter(|it| name != "MessageAbortedError" && it.interrupted == NEVER)
            else {
                continue;
            };
            if self.may_miss_error(turn, at) {
                continue;
            }
            let message = if message.is_empty() { name } else { message };
            let told = Vec::from_iter(
                self.sent_in(turn, "error")
                    .filter(|it| it["error"]["message"] == message[..message.floor_char_boundary(4 << 10)]),
            );
            let is_told = told.iter().any(|it| it["willRetry"] == (name == "ContextOverflowError"));
            // It is told once for each assistant message, and once if there was none.
            let notes = within(&self.server.notes, self.view.instant(turn.began), turn.ended).iter();
            let runs = BTreeSet::from_iter(
                notes.filter(|it| it.name == "opencode.assistant").map(|it| text(&it.data["id"])),
            );
            let errors =
                self.wire.events("session.error").filter(|it| (turn.began..turn.ended).contains(&it.0));
            let is_repeated = told.len() > runs.len().max(errors.count());
            self.judge_reaction(STATUS, at, is_told && !is_repeated, || {
                format!("the server reported {}, and the caller got {told:?}", show(event))
            });
        }
    }

    fn judge_requests(&self) {
        let is_posted = |at: usize, path: String| self.wire.has_call(0, self.view.settled(at), &path);
        for (at, question) in self.wire.events("question.asked") {
            let holds = is_posted(at, format!("POST /question/{}/reject", text(&question["id"])));
            self.judge_reaction(PERMISSION, at, holds, || format!("{} was not refused", question["id"]));
        }
        let is_whole = |request: &Value| request["id"].is_string() && request["permission"].is_string();
        for (at, request) in self.wire.events("permission.asked").filter(|(_, request)| is_whole(request)) {
            let patterns = Vec::from_iter(items(&request["patterns"]).iter().map(text)).join(" ");
            let command = request["metadata"]["command"].as_str().unwrap_or(&patterns);
            let can_be_shown = command.len() <= self.life.size("sessions", "frame_limit", 4 << 20) / 8;
            let mut asked = self.sent_by(at, "item/commandExecution/requestApproval");
            let holds = match asked.find(|it| it["itemId"] == request["id"]) {
                Some(it) => can_be_shown && it["command"] == command && it["reason"] == request["permission"],
                None => {
                    (!can_be_shown || self.turn_around(at).is_none())
                        && is_posted(at, format!("POST /permission/{}/reply", text(&request["id"])))
                }
            };
            self.judge_reaction(PERMISSION, at, holds, || {
                format!("{} was neither put to the caller as it is, nor rightly refused", show(request))
            });
        }
        for question in self.life.sent("item/commandExecution/requestApproval") {
            let (id, params) = (&question.data["id"], &question.data["params"]);
            let Some(turn) = self.turns.iter().find(|it| it.ending["id"] == params["turnId"]) else {
                continue;
            };
            let (request, at) = (text(&params["itemId"]), turn.ended);
            let is_settled = self.wire.events("permission.replied").any(|(_, it)| it["requestID"] == request);
            let holds = self.sent_by(at, "serverRequest/resolved").any(|it| it["requestId"] == *id)
                && (is_settled || is_posted(at, format!("POST /permission/{request}/reply")));
            self.judge_reaction(PERMISSION, at, holds, || format!("{request} has outlasted its turn"));
        }
    }
}
