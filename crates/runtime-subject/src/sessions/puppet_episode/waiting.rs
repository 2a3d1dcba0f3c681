//! Stretches in which the puppet waits for the caller, or keeps the runtime waiting.

use super::{Episode, near};
use serde_json::{Value, json};

impl Episode<'_> {
    /// Says only that the thread is idle. Its turn may be over, unknown, about to begin or running after all.
    pub(super) fn fall_idle(&mut self, session: &str) {
        if self.plan.rng().one_in(4) {
            self.complete_turn();
            self.start_turn(session);
        }
        let turn = self.running_turn(session);
        self.notify("thread/status/changed", json!({ "status": { "type": "idle" } }));
        if self.plan.rng().one_in(5) {
            self.notify("thread/status/changed", json!({ "status": { "type": "active" } }));
            return self.steps.push(json!({ "wait": "6s" }));
        }
        self.steps.push(json!({ "wait": "6s" }));
        let id = if self.plan.rng().one_in(3) { "another-turn" } else { &turn };
        let status = *self.plan.rng().pick(&["completed", "failed", "interrupted", "inProgress"]);
        let error = (status == "failed").then(|| json!({ "message": "out of tokens" }));
        let is_active = status == "inProgress";
        let turns = json!([{ "id": id, "status": status, "error": error }]);
        self.show_turns(None, if is_active { "active" } else { "idle" }, turns, !is_active);
        self.steps.push(json!({ "wait": "2s" }));
        self.complete_turn();
    }

    /// Says nothing for as long as a turn may. Meanwhile it may work unseen, or wait for an answer.
    pub(super) fn fall_silent(&mut self, session: &str) {
        let turn = self.running_turn(session);
        let (is_working, turns) =
            (self.plan.rng().one_in(3), json!([{ "id": turn, "status": "inProgress" }]));
        if self.plan.rng().one_in(3) {
            self.question(&turn);
        }
        for look in 0..3 {
            self.steps.push(json!({ "wait": "18s" }));
            let updated = if is_working { look } else { 0 };
            let thread = json!({ "id": self.thread, "status": { "type": "active" }, "turns": turns, "updatedAt": updated });
            self.reply("thread/read", json!({ "thread": thread }));
        }
        self.steps.push(json!({ "wait": "2s" }));
        self.complete_turn();
    }

    fn question(&mut self, turn: &str) -> Value {
        let item = self.plan.name();
        let id = if self.plan.rng().one_in(2) { json!(item) } else { json!(self.steps.len()) };
        let params = json!({ "threadId": self.thread, "turnId": turn, "itemId": item });
        self.send(json!({ "json": { "id": id, "method": "item/tool/call", "params": params } }));
        self.steps.push(json!({ "wait": "1ms" }));
        id
    }

    /// Asks the caller one thing or two, perhaps ahead of a reply. It may take one back, or end the turn.
    pub(super) fn ask(&mut self, session: &str) {
        let (turn, is_steered) = (self.running_turn(session), self.plan.rng().one_in(4));
        if is_steered {
            self.request("prompt", json!({ "session": session, "text": "hello" }));
        }
        let id = self.question(&turn);
        if is_steered {
            self.reply("turn/steer", json!({ "turnId": turn }));
        }
        if self.plan.rng().one_in(2) {
            let other = *self.plan.rng().pick(&[&turn, "of-a-subagent"]);
            self.question(other);
        }
        match self.plan.rng().below(4) {
            0 => self.notify("serverRequest/resolved", json!({ "requestId": id })),
            1 => self.complete_turn(),
            2 => {
                let result = json!({ "$repeat": "x", "size": near(self.plan, self.limits.prompt.min(self.limits.frame / 2)) - 2 });
                self.steps.push(json!({ "reply": { "callback": "provider/request", "result": result } }));
            }
            _ => {}
        }
        self.steps.push(json!({ "wait": "1ms" }));
    }

    /// Has prompts queued behind a turn, and refuses or takes each when its turn comes.
    pub(super) fn work_off_queue(&mut self, session: &str) {
        self.running_turn(session);
        let count = self.plan.rng().between(1, 2);
        for _ in 0..count {
            self.request("prompt", json!({ "session": session, "text": "hello", "during_turn": "wait" }));
        }
        for _ in 0..count {
            self.complete_turn();
            self.steps.push(json!({ "wait": "1ms" }));
            if self.plan.rng().one_in(3) {
                self.refuse("turn/start");
            } else {
                let turn = self.plan.name();
                self.reply("turn/start", json!({ "turn": { "id": turn } }));
                self.turn = Some(turn);
            }
        }
    }
}
