//! The prompts that wait, and the life of each from its arrival to its result.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use serde_json::{Value, json};

use super::catalog::OTHER_COMMANDS;
use super::messages::{self, informational, text_block};
use super::output::Effect;
use super::session::Session;
use super::turn::{Agent, Interruption, Turn};
use crate::json::{items, text, texts};
use crate::turn::overlaid;

#[derive(Default)]
pub(super) struct Queue {
    /// The host's `user` messages, and the notices of background tasks.
    waiting: VecDeque<Value>,
    seen: BTreeSet<String>,
    turn: Option<Rc<Turn>>,
    pub has_input_ended: bool,
    /// How many control requests are still being served.
    pub errands: usize,
    is_shutting_down: bool,
    has_failed: bool,
    result_count: u64,
    /// The model refused the prompt before this one, and had called no tool for it.
    pub was_refused: bool,
}

fn uuid_of(prompt: &Value) -> Option<&str> {
    prompt["uuid"].as_str()
}

/// The name of the slash command that a prompt is, and what follows that.
fn command_in(prompt: &Value) -> Option<(&str, &str)> {
    let content = &prompt["message"]["content"];
    let line = content.as_str().or_else(|| items(content).last()?["text"].as_str())?.strip_prefix('/')?;
    let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let mut known =
        "compact clear reset new usage cost stats context".split(' ').chain(OTHER_COMMANDS.split(' '));
    known.any(|known| known == name).then_some((name, rest.trim()))
}

/// Whether it can share a turn with others.
fn is_plain(prompt: &Value) -> bool {
    command_in(prompt).is_none() && prompt["shouldQuery"] != false
}

fn joined(prompts: &[Value]) -> Value {
    let contents = || prompts.iter().map(|prompt| &prompt["message"]["content"]);
    if let Some(lines) = contents().map(Value::as_str).collect::<Option<Vec<_>>>() {
        return lines.join("\n").into();
    }
    contents()
        .flat_map(|content| content.as_str().map(text_block).into_iter().chain(items(content).to_vec()))
        .collect()
}

impl Session {
    pub fn enqueue(self: &Rc<Self>, prompt: Value) {
        let content = &prompt["message"]["content"];
        let is_new = uuid_of(&prompt).is_none_or(|uuid| self.queue.borrow_mut().seen.insert(uuid.to_owned()));
        if !is_new || !(content.is_string() || content.is_array()) {
            return;
        }
        self.enter_state_unless_busy("running");
        self.tell_of(&prompt["uuid"], "queued");
        if prompt["priority"] == "now" {
            self.interrupt(Interruption::ByPrompt);
        }
        self.queue.borrow_mut().waiting.push_back(prompt);
        self.advance();
    }

    fn enter_state_unless_busy(&self, state: &'static str) {
        if !self.is_in_turn() {
            self.enter_state(state);
        }
    }

    pub fn is_in_turn(&self) -> bool {
        self.queue.borrow().turn.is_some()
    }

    /// Tells the model of an idle session something. That takes a turn, whose result is empty.
    pub async fn remind(self: &Rc<Self>, words: &str) {
        let note = messages::user(format!("<system-reminder>\n{words}\n</system-reminder>").into());
        let note = overlaid(note, &json!({ "uuid": self.uuid(), "shouldQuery": false, "isMeta": true }));
        let agent = Agent::main(self);
        self.queue.borrow_mut().turn = Some(agent.turn.clone());
        self.tell_of(&note["uuid"], "started");
        agent.take_turn(vec![note]).await;
    }

    fn tell_of(&self, uuid: &Value, state: &str) {
        if uuid.is_string() {
            self.emit(json!({ "type": "command_lifecycle", "command_uuid": uuid, "state": state }));
        }
    }

    pub fn waiting_uuids(&self) -> Vec<String> {
        self.queue.borrow().waiting.iter().filter_map(uuid_of).map(str::to_owned).collect()
    }

    /// Drops waiting prompts, and gives the ids of those.
    pub fn cancel_waiting(&self, is_picked: impl Fn(&Value) -> bool) -> Vec<Value> {
        let waiting = std::mem::take(&mut self.queue.borrow_mut().waiting);
        let (cancelled, kept): (VecDeque<_>, _) = waiting.into_iter().partition(is_picked);
        self.queue.borrow_mut().waiting = kept;
        cancelled.iter().for_each(|prompt| self.tell_of(&prompt["uuid"], "cancelled"));
        cancelled.iter().filter_map(|prompt| prompt.get("uuid").cloned()).collect()
    }

    pub fn interrupt(&self, how: Interruption) {
        let Some(turn) = self.queue.borrow().turn.clone() else { return };
        turn.interrupt(how);
        self.withdraw_requests(|_, request| request["subtype"] != "mcp_message");
    }

    pub fn end_input(self: &Rc<Self>) {
        self.queue.borrow_mut().has_input_ended = true;
        let closed = Err("AbortError: Tool permission stream closed before response received".into());
        self.close_requests(|_, _| true, &closed);
        self.advance();
    }

    /// Ends the turn and then the launch, with status 0.
    pub fn shut_down(self: &Rc<Self>) {
        self.queue.borrow_mut().is_shutting_down = true;
        self.interrupt(Interruption::ByUser);
        self.advance();
    }

    /// Starts the next turn, or exits, if it is time to.
    pub fn advance(self: &Rc<Self>) {
        let mut queue = self.queue.borrow_mut();
        if queue.turn.is_some() {
            return;
        } else if queue.is_shutting_down {
            return self.effect(Effect::Exit(0));
        }
        let Some(first) = queue.waiting.front() else {
            self.enter_state("idle");
            if queue.has_input_ended && queue.errands == 0 && !self.has_running_tasks() {
                self.effect(Effect::Exit(queue.has_failed.into()));
            }
            return;
        };
        let is_alike = |prompt: &&Value| is_plain(prompt) && prompt["origin"] == first["origin"];
        let count = queue.waiting.iter().take_while(is_alike).count().max(1);
        let prompts = Vec::from_iter(queue.waiting.drain(..count));
        let agent = Agent::main(self);
        queue.turn = Some(agent.turn.clone());
        self.enter_state("running");
        let named = Vec::from_iter(prompts.iter().filter(|prompt| uuid_of(prompt).is_some()));
        // The last of them lends its id to the echo of the whole.
        named
            .iter()
            .take(named.len().saturating_sub(1))
            .filter_map(|prompt| self.replay_of(prompt))
            .for_each(|it| self.emit(it));
        prompts.iter().for_each(|prompt| self.tell_of(&prompt["uuid"], "started"));
        self.world.spawn(async move { agent.take_turn(prompts).await });
    }

    fn replay_of(&self, prompt: &Value) -> Option<Value> {
        let is_hosts = prompt["origin"]["kind"] != "task-notification" && prompt["isMeta"] != true;
        (is_hosts && self.launch.flags.has("--replay-user-messages")).then(|| {
            let mut replay = messages::user(prompt["message"]["content"].clone());
            replay["uuid"] = prompt.get("uuid").cloned().unwrap_or_else(|| self.uuid().into());
            replay["isReplay"] = true.into();
            replay
        })
    }
}

impl Agent {
    async fn take_turn(&self, prompts: Vec<Value>) {
        let (session, turn) = (&self.session, &self.turn);
        let uuids = Vec::from_iter(prompts.iter().filter_map(|prompt| prompt.get("uuid").cloned()));
        turn.answer_to(&uuids, prompts[0]["isMeta"] == true);
        let mut prompt = prompts[prompts.len() - 1].clone();
        prompt["message"]["content"] = joined(&prompts);
        uuids.last().into_iter().for_each(|uuid| prompt["uuid"] = uuid.clone());
        session.identify(&mut prompt);
        self.unless_interrupted(session.servers_connected()).await;
        let outcome =
            match command_in(&prompt).filter(|_| !session.launch.flags.has("--disable-slash-commands")) {
                Some((name, rest)) => {
                    overlaid(self.obey(name, rest, &prompt).await, &json!({ "local_command": name }))
                }
                None => self.answer(&prompt).await,
            };

        let is_cut = turn.interruption().is_some()
            || (outcome["is_error"] == true && outcome["terminal_reason"] != "max_turns");
        let end = if is_cut { "cancelled" } else { "completed" };
        turn.prompt_uuids.borrow()[uuids.len()..].iter().for_each(|uuid| session.tell_of(uuid, end));
        let mut result = self.result(&outcome);
        if let Some(origin) = prompt.get("origin") {
            result["origin"] = origin.clone();
        }
        {
            let mut queue = session.queue.borrow_mut();
            result["result_index"] = queue.result_count.into();
            result["queued_turn_count"] = 0.into();
            queue.was_refused = result["stop_reason"] == "refusal" && result["num_turns"] == 2;
            (queue.has_failed, queue.turn) = (result["is_error"] == true, None);
            queue.result_count += 1;
        }
        self.emit(result);
        uuids.iter().for_each(|uuid| session.tell_of(uuid, end));
        session.advance();
    }

    async fn answer(&self, prompt: &Value) -> Value {
        let session = &self.session;
        let words = texts(&prompt["message"]["content"]).join("\n");
        if prompt["message"]["content"].as_str().is_some_and(|it| !it.is_empty() && it.trim().is_empty()) {
            const BLANK: &str =
                "Blank prompt — the message was only whitespace, so nothing was sent to the model.";
            self.emit(session.init());
            self.emit(informational("warning", BLANK));
            return json!({ "result": BLANK, "num_turns": 0 });
        }
        let hooked = self.hook("UserPromptSubmit", "", json!({ "prompt": words })).await;
        self.emit(session.init());
        let objection = match (hooked["decision"] == "block", hooked["continue"] == false) {
            (true, _) => Some(format!(
                "UserPromptSubmit operation blocked by hook:\n{}\n\nOriginal prompt: {words}",
                text(&hooked["reason"])
            )),
            (_, true) => Some(format!("Operation stopped by hook: {}", text(&hooked["stopReason"]))),
            _ => None,
        };
        if let Some(objection) = objection {
            self.emit(overlaid(
                informational("warning", &objection),
                &json!({ "prevent_continuation": true }),
            ));
            return json!({ "result": objection, "num_turns": 0 });
        }
        session.files.borrow_mut().checkpoint(text(&prompt["uuid"]));
        self.remember(prompt.clone());
        self.turn.replay.replace(session.replay_of(prompt));
        match prompt["shouldQuery"] == false {
            true => json!({ "result": "", "num_turns": 0 }),
            false => self.converse().await,
        }
    }

    /// Gives the model the prompts that have come since the turn began.
    pub fn take_in_waiting(&self) {
        let session = &self.session;
        let waiting = std::mem::take(&mut session.queue.borrow_mut().waiting);
        let (taken, kept): (VecDeque<_>, _) =
            waiting.into_iter().partition(|prompt| is_plain(prompt) && prompt["priority"] != "later");
        session.queue.borrow_mut().waiting = kept;
        taken.iter().filter_map(|prompt| session.replay_of(prompt)).for_each(|replay| session.emit(replay));
        for mut prompt in taken {
            session.tell_of(&prompt["uuid"], "started");
            self.turn.prompt_uuids.borrow_mut().extend(prompt.get("uuid").cloned());
            session.identify(&mut prompt);
            self.remember(prompt);
        }
    }

    /// Only a command that the host gave an id is echoed.
    fn replay_command(&self, name: &str, prompt: &Value) {
        let mut command = prompt.clone();
        command["message"]["content"] = format!("<command-name>/{name}</command-name>").into();
        let is_named = !self.turn.prompt_uuids.borrow().is_empty();
        self.turn.replay.replace(self.session.replay_of(&command).filter(|_| is_named));
    }

    /// Carries out a slash command, and gives the outcome.
    async fn obey(&self, name: &str, rest: &str, prompt: &Value) -> Value {
        let session = &self.session;
        let nothing = json!({ "result": "", "num_turns": 0 });
        let said = match name {
            "compact" if self.history.borrow().is_empty() => "Error: No messages to compact".to_owned(),
            "compact" => {
                self.compact_on_request(rest).await;
                self.replay_command(name, prompt);
                return nothing;
            }
            "clear" | "reset" | "new" => {
                let id = session.uuid();
                self.emit(json!({
                    "type": "conversation_reset", "new_conversation_id": id, "uuid": id, "trigger": "clear",
                    "user_message_uuid": prompt["uuid"],
                }));
                session.tell_of_tasks();
                session.id.replace(session.uuid());
                session.used.take();
                self.begin_anew();
                self.emit(session.init());
                self.replay_command("clear", prompt);
                return nothing;
            }
            "usage" | "cost" | "stats" => session.cost_in_words(),
            "context" => format!(
                "## Context Usage\n\n**Model:** {}  \n**Tokens:** {} / 1m",
                session.model_id(),
                session.context_tokens.get()
            ),
            _ => crate::unimplemented::report(&session.world, &format!("Claude Code's `/{name}`")),
        };
        self.emit(session.init());
        self.emit(messages::synthetic(&session.uuid(), &said, "end_turn"));
        json!({ "result": said, "num_turns": 0 })
    }
}
