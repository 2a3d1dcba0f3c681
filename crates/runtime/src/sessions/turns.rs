//! What is known of a provider's turns. It does no I/O.

use serde_json::Value;
use sessim_world::Instant;
use std::collections::BTreeMap;

pub(super) struct Turns {
    /// More than one only while the end of an earlier turn is still held back, or one has joined another.
    pub open: Vec<String>,
    /// The turn of the latest `turn/started`.
    pub announced: Option<String>,
    /// Prompts that the provider has accepted and has not echoed yet.
    pub accepted: Vec<Accepted>,
    /// Each turn that a reply named but that never began, with the turn that took its prompt.
    pub joined: BTreeMap<String, String>,
    /// By turn and item, the text that the caller has been given.
    texts: BTreeMap<(String, String), String>,
    /// The provider's last sign of work.
    pub heard_at: Instant,
    /// When it said that the thread is idle, unless it has been asked about that since.
    pub idle_at: Option<Instant>,
    /// The turn whose interrupt it accepted, and when.
    pub interrupted: Option<(String, Instant)>,
}

pub(super) struct Accepted {
    pub message: String,
    pub turn: String,
    /// Its first text, for a Codex whose echo has no message id.
    pub text: Value,
    pub way: Way,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Start,
    /// Codex forgets it if the turn ends first.
    CodexSteer,
    /// The proxy sends it or reports it. If the proxy ends first, its successor does.
    ProxySteer,
    /// It waited in an earlier proxy. This one replays it in its first turn, unless it finds it answered.
    Inherited,
}

impl Turns {
    pub fn new(now: Instant, inherited: Vec<String>) -> Self {
        let inherit =
            |message| Accepted { message, turn: String::new(), text: "".into(), way: Way::Inherited };
        Self {
            open: Vec::new(),
            announced: None,
            accepted: inherited.into_iter().map(inherit).collect(),
            joined: BTreeMap::new(),
            texts: BTreeMap::new(),
            heard_at: now,
            idle_at: None,
            interrupted: None,
        }
    }

    pub fn is_open(&self, turn: &str) -> bool {
        self.open.iter().any(|open| open == turn)
    }

    pub fn is_announced(&self, turn: &str) -> bool {
        self.is_open(turn) && self.announced.as_deref() == Some(turn)
    }

    /// Takes the echo of a user message in `turn`, and returns the prompt that it shows taken up.
    pub fn echoed(&mut self, turn: &str, item: &Value) -> Option<Accepted> {
        let is_it = |prompt: &Accepted| match item["clientId"].as_str() {
            Some(message) => prompt.message == message,
            None => prompt.text == item["content"][0]["text"],
        };
        let prompt = self.accepted.remove(self.accepted.iter().position(is_it)?);
        if prompt.way == Way::Start && prompt.turn != turn && self.is_announced(turn) {
            self.joined.insert(prompt.turn.clone(), turn.to_owned());
        }
        Some(prompt)
    }

    /// Notes a piece of an item's text. Past `limit`, the whole item could not come in one frame.
    pub fn streamed(&mut self, turn: &str, item: &str, piece: &str, limit: usize) {
        let given = self.texts.entry((turn.to_owned(), item.to_owned())).or_default();
        if given.len() <= limit {
            given.push_str(piece);
        }
    }

    /// Takes an item's whole text, and returns the part that the caller lacks.
    pub fn completed<'a>(&mut self, turn: &str, item: &str, whole: &'a str) -> &'a str {
        let given = self.texts.entry((turn.to_owned(), item.to_owned())).or_default();
        if whole.len() <= given.len() {
            return "";
        }
        let shared = given.bytes().zip(whole.bytes()).take_while(|(given, whole)| given == whole).count();
        whole.clone_into(given);
        &whole[whole.floor_char_boundary(shared)..]
    }

    /// The messages that wait in the proxy's queue.
    pub fn with_proxy(&self) -> Vec<String> {
        self.accepted
            .iter()
            .filter(|prompt| matches!(prompt.way, Way::ProxySteer | Way::Inherited))
            .map(|prompt| prompt.message.clone())
            .collect()
    }

    pub fn take_inherited(&mut self) -> Vec<String> {
        self.accepted
            .extract_if(.., |prompt| prompt.way == Way::Inherited)
            .map(|prompt| prompt.message)
            .collect()
    }

    pub fn has_text(&self, turn: &str) -> bool {
        self.texts.keys().any(|(of, _)| of == turn)
    }

    /// Ends an open turn, and returns the prompts that it accepted and never took up, but for the proxy's.
    pub fn close(&mut self, turn: &str) -> Vec<Accepted> {
        assert!(self.is_open(turn), "a turn ends once");
        // Its texts stay until the next end, in case an item completes late.
        self.texts.retain(|(of, _), _| self.open.contains(of));
        self.open.retain(|open| open != turn);
        self.joined.remove(turn);
        self.take_inherited();
        self.interrupted.take_if(|(interrupted, _)| interrupted == turn);
        self.accepted.extract_if(.., |prompt| prompt.turn == turn && prompt.way != Way::ProxySteer).collect()
    }
}
