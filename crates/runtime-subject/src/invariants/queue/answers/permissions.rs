//! OpenCode's requests for permission, and the caller's decisions.

use super::{PERMISSION, Proxy};
use crate::invariants::view::{NEVER, PROXY, text};
use std::time::Duration;

/// By then the proxy has caught up after a break in the events.
const RECONNECTING: Duration = Duration::from_millis(900);

impl Proxy<'_> {
    pub(super) fn judge_permissions(&self) {
        let (view, life) = (self.view, self.life);
        let is_excused =
            |from: usize, to: usize| self.is_troubled(from, to) || life.stdin_closed.min(life.ended) < to;
        for (at, event) in self.emitted().filter(|(_, event)| event["permission"].is_string()) {
            let (request, due) = (&event["permission"], view.after(at, RECONNECTING));
            let is_settled = self.emitted().any(|(_, event)| event["properties"]["requestID"] == *request);
            if !is_settled
                && self.turns.iter().any(|turn| turn.began < at && due < turn.interrupted.min(turn.ended))
            {
                let mut asked = life.sent("item/commandExecution/requestApproval");
                view.judge(
                    PERMISSION,
                    due,
                    asked.any(|it| it.data["params"]["itemId"] == *request),
                    || is_excused(view.after(at, RECONNECTING / 2).min(due - 1), due) || self.is_forged(due),
                    || format!("OpenCode waits for the permission {request}, and the caller was never asked"),
                );
            }
        }
        for question in life.sent("item/commandExecution/requestApproval") {
            let (id, request) = (&question.data["id"], &question.data["params"]["itemId"]);
            let resolved = life
                .sent("serverRequest/resolved")
                .find(|it| it.data["params"]["requestId"] == *id)
                .map_or(NEVER, |it| it.at);
            let answer =
                life.input.iter().find(|it| it.name.is_empty() && it.data["id"] == *id && it.at < resolved);
            let permit = self.server.notes("opencode.permit").find(|it| it.data["request"] == *request);
            let decided = match answer.map_or("", |it| text(&it.data["result"]["decision"])) {
                "accept" => "once",
                "acceptForSession" => "always",
                _ => "reject",
            };
            let got = permit.map_or("nothing", |it| text(&it.data["reply"]));
            let settled = self.emitted().find(|(_, event)| {
                event["type"] == "permission.replied" && event["properties"]["requestID"] == *request
            });
            if let Some((at, _)) = settled {
                let due = view.settled(at.max(question.at));
                view.judge(
                    PERMISSION,
                    due,
                    resolved < due,
                    || is_excused(at, due),
                    || format!("OpenCode has settled {request} by itself, and the caller is still asked"),
                );
            } else if let Some(since) = answer.map(|it| it.at).or(permit.map(|it| it.at)) {
                let due = view.settled(since);
                let is_void = || {
                    matches!(got, "nothing" | "reject")
                        && (is_excused(question.at, due)
                            || self.was_aborted(question.at, due)
                            || self.turns.iter().any(|turn| (question.at..due).contains(&turn.ended)))
                };
                self.judge_persistence(since, permit.is_some());
                view.judge(PERMISSION, due, got == decided, is_void, || {
                    format!("the caller decided {decided} on {request}, and OpenCode got {got}")
                });
            }
        }
    }

    /// A decision gets through a server that fails the call a few times.
    fn judge_persistence(&self, decided: usize, has_arrived: bool) {
        let (view, life) = (self.view, self.life);
        let orders = Vec::from_iter(self.server.orders.iter().filter(|it| it.data["call"] == "permit"));
        let [order] = orders[..] else { return };
        // The delay doubles with each of three failures.
        let due = view.after(decided, life.duration("queue", "retry_delay", 200) * 7);
        let is_waiting = self.turns.iter().any(|it| it.began < decided && due < it.interrupted.min(it.ended));
        if is_waiting
            && order.data["times"].as_u64().is_some_and(|times| times <= 3)
            && !self.was_aborted(self.last_calm(decided), due)
            && due < life.ended
            && view.troubles(PROXY, life.session, life.began, due).all(|it| it.from == order.at)
        {
            view.require(PERMISSION, due, has_arrived, || {
                "a decision was dropped when its call failed".to_owned()
            });
        }
    }
}
