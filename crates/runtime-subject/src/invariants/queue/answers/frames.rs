//! The proxy's output is consistent with itself, whatever the server does.

use super::{PARTS, PERMISSION, Proxy, REFUSAL, SPAN, STATUS, TEXT};
use crate::invariants::queue::reader::message_id;
use crate::invariants::view::{Exchange, Harm, NEVER, NULL, PROXY, Said, items, show, text};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The rule that a frame breaks, and how.
type Flaw = (&'static str, &'static str);

fn require(holds: bool, rule: &'static str, flaw: &'static str) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err((rule, flaw)) }
}

/// What the caller knows from the frames so far.
#[derive(Default)]
struct Caller<'a> {
    piece_limit: usize,
    turn: Option<&'a Value>,
    /// The turn that a reply has named ahead of its `turn/started`.
    promised: Option<&'a Value>,
    past_turns: Vec<&'a Value>,
    /// The turn's items, with the size of their text until they are completed.
    items: BTreeMap<&'a str, Option<usize>>,
    /// Each request for approval, by its id, and whether it is open.
    questions: BTreeMap<String, bool>,
    permissions: Vec<&'a Value>,
}

impl<'a> Caller<'a> {
    fn hear(&mut self, frame: &Said<'a>, thread: &str) -> Result<(), Flaw> {
        let params = &frame.data["params"];
        if frame.name == "thread/started" {
            return require(params["thread"]["id"] == thread, SPAN, "names another thread");
        }
        require(params["threadId"] == thread, SPAN, "names another thread")?;
        let is_in_turn = self.turn == Some(&params["turnId"]);
        match frame.name {
            "turn/started" => self.begin_turn(&params["turn"]),
            "turn/completed" => self.end_turn(&params["turn"]),
            "message/undelivered" => Ok(()),
            "serverRequest/resolved" => {
                let was_open = self.questions.insert(params["requestId"].to_string(), false);
                require(was_open == Some(true), PERMISSION, "is about no open request")
            }
            _ if !is_in_turn => Err((SPAN, "does not name the active turn")),
            "item/commandExecution/requestApproval" => {
                let is_new = self.questions.insert(frame.data["id"].to_string(), true).is_none()
                    && !self.permissions.contains(&&params["itemId"]);
                self.permissions.push(&params["itemId"]);
                require(is_new, PERMISSION, "repeats an earlier request or its id")
            }
            "item/started" => self.begin_item(&params["item"]),
            "item/completed" => self.end_item(&params["item"]),
            "item/agentMessage/delta" => {
                let item = self.items.get_mut(text(&params["itemId"])).and_then(Option::as_mut);
                let size = text(&params["delta"]).len();
                *item.ok_or((TEXT, "is about no open item"))? += size;
                require((1..=self.piece_limit).contains(&size), TEXT, "has no text, or too much for a frame")
            }
            _ => require(text(&params["error"]["message"]).len() <= 4 << 10, STATUS, "is not clipped"),
        }
    }

    fn begin_turn(&mut self, turn: &'a Value) -> Result<(), Flaw> {
        let id = &turn["id"];
        require(self.turn.replace(id).is_none(), SPAN, "comes during a turn")?;
        require(self.promised.take().is_none_or(|it| it == id), SPAN, "is not the turn of the reply")?;
        require(!self.past_turns.contains(&id) && turn["status"] == "inProgress", SPAN, "begins no new turn")
    }

    fn end_turn(&mut self, turn: &'a Value) -> Result<(), Flaw> {
        self.past_turns.push(&turn["id"]);
        require(self.turn.take() == Some(&turn["id"]), SPAN, "does not name the active turn")?;
        let is_tidy = std::mem::take(&mut self.items).values().all(Option::is_none);
        require(is_tidy, TEXT, "leaves an item uncompleted")?;
        let is_explained = turn["error"]["message"].as_str().is_some_and(|it| it.len() <= 4 << 10);
        require(is_explained == (turn["status"] == "failed"), STATUS, "has an error that does not fit")
    }

    fn begin_item(&mut self, item: &'a Value) -> Result<(), Flaw> {
        let (id, earlier) = (text(&item["id"]), self.items.insert(text(&item["id"]), Some(0)));
        if item["type"] != "userMessage" {
            return require(earlier.is_none(), TEXT, "begins an item for the second time");
        }
        let is_named = message_id(&item["clientId"]).map_or(id.ends_with("_again"), |its| its == id);
        require(is_named, PARTS, "has the wrong `clientId`")
    }

    fn end_item(&mut self, item: &'a Value) -> Result<(), Flaw> {
        let size = self.items.insert(text(&item["id"]), None).flatten();
        let is_long = size.ok_or((TEXT, "is about no open item"))? > self.piece_limit;
        require(is_long == (item["truncated"] == true), TEXT, "is wrong about `truncated`")
    }

    fn hear_reply(&mut self, exchange: &Exchange<'a>, thread: &str) -> Result<(), Flaw> {
        let (params, result) = (exchange.params, exchange.result);
        if !exchange.is_prompt() && !matches!(exchange.method, "thread/read" | "turn/interrupt") {
            return Ok(());
        }
        require(params["threadId"] == thread, REFUSAL, "accepts a request for another thread")?;
        match exchange.method {
            "turn/start" if self.turn.is_none() => require(
                self.promised.replace(&result["turn"]["id"]).is_none(),
                SPAN,
                "follows no turn/started",
            ),
            "turn/start" => require(self.turn == Some(&result["turn"]["id"]), SPAN, "names another turn"),
            "turn/steer" => {
                require(
                    self.turn == Some(&params["expectedTurnId"]),
                    REFUSAL,
                    "steers a turn that is not active",
                )?;
                require(self.turn == Some(&result["turnId"]), SPAN, "names another turn")
            }
            "turn/interrupt" => {
                require(self.turn == Some(&params["turnId"]), REFUSAL, "interrupts a turn that is not active")
            }
            _ => {
                let shown = &result["thread"];
                let status = if self.turn.is_some() { "active" } else { "idle" };
                let has_turn = items(&shown["turns"]).iter().map(|turn| &turn["id"]).eq(self.turn);
                require(has_turn && shown["status"]["type"] == status, SPAN, "misstates the active turn")
            }
        }
    }
}

impl Proxy<'_> {
    /// Whether the scenario has tampered with the frames themselves.
    pub(super) fn has_forged_frames(&self) -> bool {
        let mut troubles = self.view.troubles(PROXY, self.life.session, self.life.began, self.life.ended);
        !self.life.junk.is_empty() || troubles.any(|it| it.harm == Harm::Forgery && it.to == self.life.ended)
    }

    pub(super) fn judge_frames(&self) {
        let piece_limit = (self.life.size("sessions", "frame_limit", 4 << 20) / 8).max(4);
        let mut caller = Caller { piece_limit, ..Caller::default() };
        for frame in &self.life.output {
            let verdict = match self.life.exchanges.iter().find(|it| it.replied == frame.at) {
                Some(exchange) if exchange.is_accepted() => caller.hear_reply(exchange, self.thread),
                _ if frame.name.is_empty() => Ok(()),
                _ => caller.hear(frame, self.thread),
            };
            // The requests of a server that is lost need no refusal.
            let is_left_open = frame.name == "turn/completed"
                && caller.questions.values().any(|is_open| *is_open)
                && frame.data["params"]["turn"]["status"] == "completed";
            let verdict = verdict.and(require(!is_left_open, PERMISSION, "leaves a request open"));
            if let Err((rule, flaw)) = verdict {
                let complaint = || format!("the proxy sent {}, which {flaw}", show(frame.data));
                return self.view.require(rule, frame.at, false, complaint);
            }
        }
    }

    /// Each message that is taken starts or is given up, once, and by the end of its turn.
    pub(super) fn judge_fates(&self) {
        let (view, life) = (self.view, self.life);
        let taken = Vec::from_iter(life.exchanges.iter().filter(|it| it.is_prompt() && it.is_accepted()));
        for prompt in taken.iter().filter(|it| !it.message().is_empty()) {
            let message = json!(prompt.message());
            let again = taken.iter().find(|it| it.at > prompt.at && it.message() == prompt.message());
            let told = |method, pointer| {
                let its =
                    life.sent(method).filter(|it| *it.data.pointer(pointer).unwrap_or(&NULL) == message);
                let span = prompt.replied..again.map_or(NEVER, |it| it.replied);
                Vec::from_iter(its.map(|it| it.at).filter(|at| span.contains(at)))
            };
            let starts = told("item/started", "/params/item/clientId");
            let reports = told("message/undelivered", "/params/clientUserMessageId");
            // A report that follows the start is about the proxy's own message, which asks for the answer again.
            let is_once = starts.len() <= 1 && reports.len() <= 1 && (reports.is_empty() || starts < reports);
            view.require(PARTS, prompt.replied, is_once, || {
                format!("{message} started {} times, and was given up {} times", starts.len(), reports.len())
            });
            let Some(turn) = self.turns.iter().find(|it| it.ending["id"] == prompt.turn()) else { continue };
            view.require(REFUSAL, prompt.replied, again.is_none_or(|it| it.replied > turn.ended), || {
                format!("the proxy took {message} twice in one turn")
            });
            let is_told = starts.iter().chain(&reports).any(|at| *at < turn.ended);
            let is_excused = || {
                self.has_record_trouble(turn.ended)
                    || self.is_forged(turn.ended)
                    || turn.ending["status"] != "completed" && self.is_last_word(turn)
            };
            view.judge(
                PARTS,
                turn.ended,
                is_told || items(&prompt.params["input"]).is_empty(),
                is_excused,
                || {
                    format!(
                        "the turn of {message} has ended, and the caller has not heard what became of that"
                    )
                },
            );
        }
    }
}
