//! A stretch of a workload in which the seed plays the provider on the wire: mostly by the rules,
//! with each frame now and then stretched to a limit, garbled, cut short or overtaken.

mod noise;
mod waiting;

use super::workload::Limits;
use serde_json::{Value, json};
use sessim_harness::Plan;

const SESSION: &str = "chat-puppet";
/// Every provider is given this key, and quotes it in its errors. It does not look like one.
pub(super) const KEY: &str = "given-7fce01b2";
/// These come with the puppet's session, and from the runtime's own variables.
const SESSION_KEY: &str = "session-90d1c4e7";
pub(super) const PASSED_KEY: &str = "passed-3b8a55f0";

struct Episode<'a> {
    plan: &'a mut Plan,
    steps: Vec<Value>,
    limits: Limits,
    /// Whose place the puppet takes: `proxy` or `codex`.
    program: &'static str,
    /// One frame in this many is odd.
    oddity: usize,
    thread: String,
    turn: Option<String>,
    /// All the keys that it was given.
    keys: String,
}

/// Adds one block of steps, so that no other workload meets the puppet in a provider's place.
pub(super) fn episode(plan: &mut Plan, limits: Limits) {
    let oddity = *plan.rng().pick(&[3, 8, 100]);
    let (program, provider) = *plan.rng().pick(&[("proxy", "opencode"), ("codex", "codex")]);
    let keys = format!("{KEY} {SESSION_KEY} {}", if limits.passes_key { PASSED_KEY } else { "" });
    // A Codex thread has one owner, so each episode needs its own.
    let thread = format!("0199a213-81c0-7800-8aa1-{:012x}", plan.rng().below(1 << 30));
    // Left to itself, it would read the script of the program whose place it takes.
    let script = *plan.rng().pick(&["{}", "{}", "{}", r#"{"ignore-eof":true,"ignore-term":true}"#]);
    let mut episode = Episode { plan, steps: Vec::new(), limits, program, oddity, thread, turn: None, keys };
    let session = format!("{SESSION}-{}", episode.plan.name());
    episode.steps.push(json!({ "programs": { program: ["puppet", "--script-json", script] } }));
    episode.request(
        "open-session",
        json!({ "session": session, "provider": provider, "env": { "OWN_TOKEN": SESSION_KEY } }),
    );
    episode.reply("initialize", json!({}));
    let thread = if episode.plan.rng().one_in(25) { String::new() } else { episode.thread.clone() };
    episode.reply("thread/start", json!({ "thread": { "id": thread } }));
    if episode.is_codex() {
        episode.reply("thread/name/set", json!({}));
    }
    for _ in 0..episode.plan.rng().between(1, 5) {
        match episode.plan.rng().below(19) {
            0 | 1 => episode.prompt(&session),
            2 | 18 => episode.restore(&session),
            3 => episode.interrupt(&session),
            4 => episode.complete_turn(),
            5 | 6 => episode.speak(&session),
            7 => episode.fall_idle(&session),
            8 => episode.fail(&session),
            9 => episode.ask(&session),
            10 => episode.let_down(&session),
            11 => episode.interrupt_early(&session),
            12 => episode.steer(&session),
            13 => episode.work_off_queue(&session),
            14 | 15 if limits.is_impatient => episode.fall_silent(&session),
            14..=16 => episode.ask(&session),
            _ => episode.join(&session),
        }
    }
    match episode.plan.rng().below(8) {
        0 | 1 => episode.vanish(&session),
        2 => episode.speak_behind_noise(&session),
        // The stop finds a launch under way.
        3 => episode.steps.push(json!({ "restore": { "session": session, "as": episode.plan.name() } })),
        // The stop finds a request open.
        4 => episode.request("prompt", json!({ "session": session, "text": "hello" })),
        _ => {}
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
    fn show_turns(&mut self, other_thread: Option<&str>, status: &str, turns: Value, is_list_wanted: bool) {
        let thread = other_thread.unwrap_or(&self.thread).to_owned();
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
        let other = self.plan.rng().one_in(3).then_some("another-thread");
        // Either reply may be the one that names another thread.
        let (resumed, thread) = *self.plan.rng().pick(&[(other, None), (None, other)]);
        self.reply("thread/resume", json!({ "thread": { "id": resumed.unwrap_or(&self.thread) } }));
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
                self.send(json!({ "json": { "method": "turn/started", "params": { "threadId": self.thread, "turn": { "id": id } } } }));
            }
            self.reply_or_miss_turn("turn/interrupt", json!({}));
            self.complete_turn();
        }
    }

    /// Refuses an interrupt that comes between the reply to a prompt and the start of its turn.
    fn interrupt_early(&mut self, session: &str) {
        self.complete_turn();
        let turn = self.start_turn(session);
        self.request("interrupt", json!({ "session": session }));
        self.refuse("turn/interrupt");
        self.steps.push(json!({ "wait": "1ms" }));
        self.notify("turn/started", json!({ "turn": { "id": turn } }));
        self.reply("turn/interrupt", json!({}));
        self.steps.push(json!({ "wait": "1ms" }));
        self.complete_turn();
    }

    /// Accepts a steer, and echoes it by its id, by its text alone as an older Codex does, or not at all.
    fn steer(&mut self, session: &str) {
        let (turn, message) = (self.running_turn(session), self.plan.name());
        if self.plan.rng().one_in(6) {
            self.request("prompt", json!({ "session": session, "input": [] }));
            return self.reply("turn/steer", json!({ "turnId": turn }));
        }
        let prompt = json!({ "session": session, "text": message, "message": message });
        self.request("prompt", prompt.clone());
        self.reply("turn/steer", json!({ "turnId": turn }));
        let id = self.plan.rng().one_in(2).then_some(&message);
        let item = json!({ "type": "userMessage", "clientId": id, "content": [{ "text": message }] });
        if !self.plan.rng().one_in(3) {
            self.notify("item/started", json!({ "turnId": turn, "item": item }));
        } else if !self.is_codex() {
            let maybe = self.plan.rng().one_in(2);
            let lost =
                json!({ "clientUserMessageId": message, "reason": "refused", "maybeDelivered": maybe });
            self.notify("message/undelivered", lost);
        }
        self.steps.push(json!({ "wait": "1ms" }));
        if self.plan.rng().one_in(2) {
            self.complete_turn();
            self.steps.push(json!({ "wait": "1ms" }));
            self.request("prompt", prompt);
        }
    }

    fn notify(&mut self, method: &str, mut params: Value) {
        params["threadId"] = self.thread.as_str().into();
        self.send(json!({ "json": { "method": method, "params": params } }));
    }

    /// Names a turn for a new prompt, and does not announce it.
    fn start_turn(&mut self, session: &str) -> String {
        self.request("prompt", json!({ "session": session, "text": "hello" }));
        let turn = self.plan.name();
        self.reply("turn/start", json!({ "turn": { "id": turn } }));
        self.turn.insert(turn).clone()
    }

    /// The running turn, which is begun if there is none.
    fn running_turn(&mut self, session: &str) -> String {
        if self.turn.is_none() {
            let turn = self.start_turn(session);
            self.notify("turn/started", json!({ "turn": { "id": turn } }));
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
            let thought = json!({ "type": "reasoning", "id": "thought", "text": "Hm." });
            self.notify("item/completed", json!({ "turnId": turn, "item": thought }));
        }
        if self.plan.rng().one_in(4) {
            // JavaScript writes half a surrogate pair for a cut emoji.
            let params = json!({ "threadId": self.thread, "turnId": turn, "itemId": "cut", "delta": "@" });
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
            for _ in 0..*self.plan.rng().pick(&[1, 1, 2]) {
                self.notify("item/completed", json!({ "turnId": turn, "item": item }));
            }
        }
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
        let error = json!({ "message": format!("{} is not valid", self.keys) });
        self.notify("error", json!({ "turnId": turn, "error": error, "willRetry": will_retry }));
        if !will_retry {
            self.notify(
                "turn/completed",
                json!({ "turn": { "id": turn, "status": "failed", "error": error } }),
            );
            self.turn = None;
        }
    }

    /// Refuses a prompt, names no turn for it or never answers, or goes on with a turn after accepting its interrupt.
    fn let_down(&mut self, session: &str) {
        let (how, timeout) = (self.plan.rng().below(4), self.limits.reply_timeout);
        let prompt = json!({ "session": session, "text": "hello", "message": self.plan.name() });
        if how == 0 {
            let turns = json!([{ "id": self.running_turn(session), "status": "inProgress" }]);
            self.request("interrupt", json!({ "session": session }));
            self.reply("turn/interrupt", json!({}));
            self.steps.push(json!({ "wait": format!("{}s", timeout * 2) }));
            self.show_turns(None, "active", turns, false);
            self.steps.push(json!({ "wait": "3s" }));
        } else {
            self.complete_turn();
            self.request("prompt", prompt.clone());
            match how {
                1 => {
                    self.refuse("turn/start");
                    self.request("prompt", prompt);
                    return self.refuse("turn/start");
                }
                2 => self.reply("turn/start", json!({})),
                _ => self.steps.push(json!({ "wait": format!("{}s", timeout + 2) })),
            }
        }
        self.steps.push(json!({ "wait": "1ms" }));
        self.restore(session);
        if how != 0 {
            self.request("prompt", prompt);
        }
    }

    fn complete_turn(&mut self) {
        if let Some(id) = self.turn.take() {
            let params = json!({ "threadId": self.thread, "turn": { "id": id, "status": "completed" } });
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
        let error = json!({ "code": -32600, "message": format!("not now, {}", self.keys) });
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
