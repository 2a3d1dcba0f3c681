//! A stretch of a workload in which the seed plays the provider on the wire: mostly by the rules,
//! with each frame now and then stretched to a limit, garbled, cut short or overtaken.

use super::workload::Limits;
use serde_json::{Value, json};
use sessim_harness::Plan;

const SESSION: &str = "chat-puppet";
const THREAD: &str = "0199a213-81c0-7800-8aa1-0000000000ff";
/// Every provider is given this key, and quotes it in its errors. It does not look like one.
pub(super) const KEY: &str = "given-7fce01b2";

struct Episode<'a> {
    plan: &'a mut Plan,
    steps: Vec<Value>,
    limits: Limits,
    /// Whose place the puppet takes: `proxy` or `codex`.
    program: &'static str,
    /// One frame in this many is odd.
    oddity: usize,
    turn: Option<String>,
}

/// Adds one block of steps, so that no other workload meets the puppet in a provider's place.
pub(super) fn episode(plan: &mut Plan, limits: Limits) {
    let oddity = *plan.rng().pick(&[3, 8, 100]);
    let (program, provider) = *plan.rng().pick(&[("proxy", "opencode"), ("codex", "codex")]);
    let mut episode = Episode { plan, steps: Vec::new(), limits, program, oddity, turn: None };
    let session = format!("{SESSION}-{}", episode.plan.name());
    episode.steps.push(json!({ "programs": { program: "puppet" } }));
    episode.request("open-session", json!({ "session": session, "provider": provider }));
    episode.reply("initialize", json!({}));
    episode.reply("thread/start", json!({ "thread": { "id": THREAD } }));
    if episode.is_codex() {
        episode.reply("thread/name/set", json!({}));
    }
    for _ in 0..episode.plan.rng().between(1, 5) {
        match episode.plan.rng().below(14) {
            0 | 1 => episode.prompt(&session),
            2 => episode.restore(&session),
            3 => episode.interrupt(&session),
            4 => episode.complete_turn(),
            5 | 6 => episode.speak(&session),
            7 => episode.fall_idle(&session),
            8 => episode.fail(&session),
            9 => episode.ask(&session),
            10 => episode.let_down(&session),
            11 => episode.interrupt_early(&session),
            12 => episode.steer(&session),
            _ => episode.join(&session),
        }
    }
    episode.steps.push(json!({ "wait": "1ms" }));
    episode.steps.push(json!({ "stop-session": { "session": session } }));
    episode.steps.push(json!({ "programs": { program: program } }));
    episode.plan.steps(episode.steps);
}

impl Episode<'_> {
    fn is_codex(&self) -> bool {
        self.program == "codex"
    }

    /// Answers a look at the thread. Codex lists its turns only when it is asked for them apart.
    fn show_turns(&mut self, thread: &str, status: &str, turns: Value, is_list_wanted: bool) {
        let own = if self.is_codex() { json!([]) } else { turns.clone() };
        self.reply(
            "thread/read",
            json!({ "thread": { "id": thread, "status": { "type": status }, "turns": own } }),
        );
        if self.is_codex() && is_list_wanted {
            self.reply("thread/turns/list", json!({ "data": turns }));
        }
    }

    fn request(&mut self, method: &str, mut params: Value) {
        params["as"] = json!(self.plan.name());
        self.steps.extend([json!({ method: params }), json!("settle")]);
    }

    fn prompt(&mut self, session: &str) {
        self.request("prompt", json!({ "session": session, "text": "hello" }));
        if let Some(turn) = self.turn.clone() {
            return self.reply_or_miss_turn("turn/steer", json!({ "turnId": turn }));
        }
        let turn = self.plan.name();
        self.turn = Some(turn.clone());
        if self.plan.rng().one_in(4) {
            self.request("interrupt", json!({ "session": session }));
        }
        if self.plan.rng().one_in(4) {
            self.complete_turn();
        }
        self.reply("turn/start", json!({ "turn": { "id": turn } }));
    }

    fn restore(&mut self, session: &str) {
        self.request("restore", json!({ "session": session }));
        self.reply("initialize", json!({}));
        let thread = if self.is_odd() { "another-thread" } else { THREAD };
        self.reply("thread/resume", json!({ "thread": { "id": thread } }));
        self.turn = self.plan.rng().one_in(2).then(|| self.plan.name());
        let turns: Vec<_> = self.turn.iter().map(|id| json!({ "id": id, "status": "inProgress" })).collect();
        let is_active = self.turn.is_some();
        self.show_turns(thread, if is_active { "active" } else { "idle" }, turns.into(), is_active);
    }

    fn interrupt(&mut self, session: &str) {
        self.request("interrupt", json!({ "session": session }));
        if let Some(id) = self.turn.clone() {
            if self.plan.rng().one_in(3) {
                self.refuse("turn/interrupt");
                self.send(json!({ "json": { "method": "turn/started", "params": { "threadId": THREAD, "turn": { "id": id } } } }));
            }
            self.reply_or_miss_turn("turn/interrupt", json!({}));
            self.complete_turn();
        }
    }

    /// Refuses an interrupt that comes between the reply to a prompt and the start of its turn.
    fn interrupt_early(&mut self, session: &str) {
        self.complete_turn();
        let turn = self.plan.name();
        self.request("prompt", json!({ "session": session, "text": "hello" }));
        self.reply("turn/start", json!({ "turn": { "id": turn } }));
        self.request("interrupt", json!({ "session": session }));
        self.refuse("turn/interrupt");
        self.steps.push(json!({ "wait": "1ms" }));
        self.notify("turn/started", json!({ "turn": { "id": turn } }));
        self.reply("turn/interrupt", json!({}));
        self.steps.push(json!({ "wait": "1ms" }));
        self.turn = Some(turn);
        self.complete_turn();
    }

    /// Accepts a steer, and echoes it by its id, by its text alone as an older Codex does, or not at all.
    fn steer(&mut self, session: &str) {
        let (turn, message) = (self.running_turn(session), self.plan.name());
        self.request("prompt", json!({ "session": session, "text": message, "message": message }));
        self.reply("turn/steer", json!({ "turnId": turn }));
        let id = self.plan.rng().one_in(2).then_some(&message);
        let item = json!({ "type": "userMessage", "clientId": id, "content": [{ "text": message }] });
        if !self.plan.rng().one_in(3) {
            self.notify("item/started", json!({ "turnId": turn, "item": item }));
        }
        self.steps.push(json!({ "wait": "1ms" }));
    }

    fn notify(&mut self, method: &str, mut params: Value) {
        params["threadId"] = THREAD.into();
        self.send(json!({ "json": { "method": method, "params": params } }));
    }

    /// The running turn, which is begun if there is none.
    fn running_turn(&mut self, session: &str) -> String {
        if self.turn.is_none() {
            self.request("prompt", json!({ "session": session, "text": "hello" }));
            let turn = self.plan.name();
            self.reply("turn/start", json!({ "turn": { "id": turn } }));
            self.notify("turn/started", json!({ "turn": { "id": turn } }));
            self.turn = Some(turn);
        }
        self.turn.clone().unwrap_or_default()
    }

    /// Streams none, some or all of a message, and then completes it. A subagent may speak meanwhile.
    fn speak(&mut self, session: &str) {
        let (turn, item, pieces) =
            (self.running_turn(session), self.plan.name(), ["Do ", "né à ", "deploy."]);
        for piece in &pieces[..self.plan.rng().below(pieces.len() + 1)] {
            self.notify("item/agentMessage/delta", json!({ "turnId": turn, "itemId": item, "delta": piece }));
        }
        if self.plan.rng().one_in(3) {
            let params =
                json!({ "threadId": "subagent", "turnId": turn, "itemId": "aside", "delta": "Aside." });
            self.send(json!({ "json": { "method": "item/agentMessage/delta", "params": params } }));
        }
        if self.plan.rng().one_in(4) {
            // JavaScript writes half a surrogate pair for a cut emoji.
            let params = json!({ "threadId": THREAD, "turnId": turn, "itemId": "cut", "delta": "@" });
            let frame = json!({ "method": "item/agentMessage/delta", "params": params }).to_string();
            self.send(json!({ "text": frame.replace('@', r"\ud83d\ude00 \\ud83d \ud83d, \ude00.") }));
        }
        let item = json!({ "type": "agentMessage", "id": item, "text": pieces.concat() });
        if self.plan.rng().one_in(4) {
            self.turn = None;
            self.notify(
                "turn/completed",
                json!({ "turn": { "id": turn, "status": "completed", "items": [item] } }),
            );
        } else {
            self.notify("item/completed", json!({ "turnId": turn, "item": item }));
        }
    }

    /// Ends a turn and says only that the thread is idle.
    fn fall_idle(&mut self, session: &str) {
        let (turn, idle) = (self.running_turn(session), json!({ "type": "idle" }));
        self.notify("thread/status/changed", json!({ "status": idle }));
        self.steps.push(json!({ "wait": "6s" }));
        let id = if self.plan.rng().one_in(3) { "another-turn" } else { &turn };
        let turns = json!([{ "id": id, "status": self.plan.rng().pick(&["completed", "failed"]) }]);
        self.show_turns(THREAD, "idle", turns, true);
        self.steps.push(json!({ "wait": "2s" }));
        self.turn = None;
    }

    /// Names a new turn for a prompt, and takes the prompt up in a turn of its own.
    fn join(&mut self, session: &str) {
        self.complete_turn();
        let (message, own, named) = (self.plan.name(), self.plan.name(), self.plan.name());
        self.request("prompt", json!({ "session": session, "text": "hello", "message": message }));
        self.notify("turn/started", json!({ "turn": { "id": own } }));
        self.reply("turn/start", json!({ "turn": { "id": named } }));
        self.notify(
            "item/started",
            json!({ "turnId": own, "item": { "type": "userMessage", "clientId": message } }),
        );
        self.turn = Some(own);
        self.complete_turn();
    }

    /// Reports an error in a turn, which then fails or goes on.
    fn fail(&mut self, session: &str) {
        let (turn, will_retry) = (self.running_turn(session), self.plan.rng().one_in(2));
        let error = json!({ "message": format!("{KEY} is not valid") });
        self.notify("error", json!({ "turnId": turn, "error": error, "willRetry": will_retry }));
        if !will_retry {
            self.notify(
                "turn/completed",
                json!({ "turn": { "id": turn, "status": "failed", "error": error } }),
            );
            self.turn = None;
        }
    }

    /// Asks the caller something, and may take that back or end the turn.
    fn ask(&mut self, session: &str) {
        let (turn, id) = (self.running_turn(session), self.plan.name());
        let params = json!({ "threadId": THREAD, "turnId": turn, "itemId": id });
        self.send(json!({ "json": { "id": id, "method": "item/tool/call", "params": params } }));
        self.steps.push(json!({ "wait": "1ms" }));
        match self.plan.rng().below(3) {
            0 => self.notify("serverRequest/resolved", json!({ "requestId": id })),
            1 => self.complete_turn(),
            _ => {}
        }
        self.steps.push(json!({ "wait": "1ms" }));
    }

    /// Refuses a prompt, names no turn for it or never answers, or goes on with a turn after accepting its interrupt.
    fn let_down(&mut self, session: &str) {
        let (how, timeout) = (self.plan.rng().below(4), self.limits.reply_timeout);
        if how == 0 {
            let turns = json!([{ "id": self.running_turn(session), "status": "inProgress" }]);
            self.request("interrupt", json!({ "session": session }));
            self.reply("turn/interrupt", json!({}));
            self.steps.push(json!({ "wait": format!("{}s", timeout * 2) }));
            self.show_turns(THREAD, "active", turns, false);
            self.steps.push(json!({ "wait": "3s" }));
        } else {
            self.complete_turn();
            self.request("prompt", json!({ "session": session, "text": "hello" }));
            match how {
                1 => return self.refuse("turn/start"),
                2 => self.reply("turn/start", json!({})),
                _ => self.steps.push(json!({ "wait": format!("{}s", timeout + 2) })),
            }
        }
        self.steps.push(json!({ "wait": "1ms" }));
        self.restore(session);
    }

    fn complete_turn(&mut self) {
        if let Some(id) = self.turn.take() {
            let params = json!({ "threadId": THREAD, "turn": { "id": id, "status": "completed" } });
            self.send(json!({ "json": { "method": "turn/completed", "params": params } }));
        }
    }

    fn reply_or_miss_turn(&mut self, method: &str, result: Value) {
        if !self.plan.rng().one_in(3) {
            return self.reply(method, result);
        }
        self.refuse(method);
        self.complete_turn();
    }

    fn refuse(&mut self, method: &str) {
        let error = json!({ "code": -32600, "message": format!("not now, {KEY}") });
        self.steps.push(
            json!({ "reply": { "from": self.program, "request": { "method": method }, "error": error } }),
        );
    }

    fn reply(&mut self, method: &str, result: Value) {
        if self.is_odd() {
            self.odd_output();
        }
        self.steps.push(
            json!({ "reply": { "from": self.program, "request": { "method": method }, "result": result } }),
        );
    }

    fn odd_output(&mut self) {
        let notification = |text: Value| json!({ "method": "warning", "params": { "message": text } });
        let output = match self.plan.rng().below(6) {
            0 | 1 => {
                json!({ "json": notification(json!("$pad")), "size": near(self.plan, self.limits.frame) })
            }
            2 => {
                let character = *self.plan.rng().pick(&["é", "€", "😀"]);
                let times = self.limits.frame / character.len() * self.plan.rng().between(2, 5) / 4;
                json!({ "json": notification(json!({ "$repeat": character, "times": times })) })
            }
            3 => {
                json!({ "json": notification(json!("")), "times": near(self.plan, self.limits.held_frames) })
            }
            4 => json!({ "text": self.plan.rng().pick(&["", "\r", "not json", "{}", "[1]", KEY]) }),
            _ => {
                if self.plan.rng().one_in(2) {
                    let how = *self.plan.rng().pick(&["run", "detach"]);
                    let helper = ["puppet", "--script-json", r#"{"ignore-eof":true}"#];
                    self.steps.push(json!({ "tell": { "to": self.program, how: helper } }));
                }
                self.send(json!({ "raw": format!("{KEY} is not valid"), "stream": "stderr" }));
                self.send(json!({ "raw": "{\"id\":" }));
                return self.steps.extend([json!("settle"), json!({ "kill": self.program })]);
            }
        };
        self.send(output);
    }

    fn send(&mut self, mut output: Value) {
        output["from"] = json!(self.program);
        self.steps.push(json!({ "send": output }));
    }

    fn is_odd(&mut self) -> bool {
        self.plan.rng().one_in(self.oddity)
    }
}

/// A limit, or one to either side of it.
pub(super) fn near(plan: &mut Plan, limit: usize) -> usize {
    limit + plan.rng().below(3) - 1
}
