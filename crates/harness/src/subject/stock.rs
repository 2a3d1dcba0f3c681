//! The stock invariants and workload, which every subject gets by default, and the prompts that they judge.

use crate::host_rule::HostRule;
use crate::invariant::Kind;
use serde_json::{Map, Value};
use std::collections::BTreeSet;

pub(crate) const ANSWERED: &str = "Answered";
pub(crate) const NO_PANIC: &str = "NoPanic";
pub(crate) const NOTHING_LEFT: &str = "NothingLeft";

/// Each stock invariant's name, kind and statement, and whether it is about prompts.
pub(crate) fn invariants() -> impl Iterator<Item = (String, Kind, &'static str, bool)> {
    let general = [
        (ANSWERED, Kind::Liveness, "every request is answered, and only once"),
        (NO_PANIC, Kind::Safety, "no task panics"),
        (
            NOTHING_LEFT,
            Kind::Liveness,
            "the subject exits when its stdin closes, leaves no process running, and keeps no task for each prompt",
        ),
    ];
    let kind = |rule| if rule == HostRule::Live { Kind::Liveness } else { Kind::Model };
    let of_prompts = HostRule::ALL.map(|rule| (rule.to_string(), kind(rule), rule.meaning(), true));
    general
        .into_iter()
        .map(|(name, kind, statement)| (name.to_owned(), kind, statement, false))
        .chain(of_prompts)
}

/// A request that runs one turn of a provider. Its result holds the model's reply, anywhere within it, and
/// it is answered with an error if the turn fails.
#[derive(Clone)]
#[must_use]
pub struct Prompt {
    pub(crate) method: String,
    pub(crate) text: String,
    pub(crate) session: Option<String>,
    pub(crate) opener: Option<String>,
    pub(crate) more: Map<String, Value>,
    pub(crate) is_stored: bool,
}

impl Prompt {
    /// The request `method`, whose parameter `text` is what the user wrote.
    pub fn new(method: &str, text: &str) -> Self {
        let (method, text) = (method.to_owned(), text.to_owned());
        Self { method, text, session: None, opener: None, more: Map::new(), is_stored: false }
    }

    /// Names the parameter that holds the session's name. Prompts with one name are one conversation.
    pub fn session(mut self, parameter: &str) -> Self {
        self.session = Some(parameter.to_owned());
        self
    }

    /// Names the request that opens a session, and takes its name in the same parameter.
    pub fn opened_by(mut self, method: &str) -> Self {
        self.opener = Some(method.to_owned());
        self
    }

    /// Says that the subject stores its sessions, so that they must also outlast its own restart.
    pub fn stored(mut self) -> Self {
        self.is_stored = true;
        self
    }

    /// Gives another parameter, which exploration sends with every prompt.
    pub fn with(mut self, parameter: &str, value: impl Into<Value>) -> Self {
        self.more.insert(parameter.to_owned(), value.into());
        self
    }
}

#[derive(Clone, Default)]
pub(crate) struct Stock {
    /// The subject has called `without_stock`.
    pub is_declined: bool,
    pub turned_off: BTreeSet<String>,
    pub prompts: Vec<Prompt>,
    /// Other requests for exploration to send, each with its parameters.
    pub samples: Vec<(String, Value)>,
}

impl Stock {
    pub fn prompt(&self, method: &str) -> Option<&Prompt> {
        self.prompts.iter().find(|prompt| prompt.method == method)
    }

    /// The name, kind and statement of each invariant that judges this subject.
    pub fn in_force(&self) -> impl Iterator<Item = (String, Kind, &'static str)> {
        let applies = |name: &String, needs_prompts: bool| {
            !(self.is_declined
                || self.turned_off.contains(name)
                || (needs_prompts && self.prompts.is_empty()))
        };
        let chosen = invariants().filter(move |(name, .., needs_prompts)| applies(name, *needs_prompts));
        chosen.map(|(name, kind, statement, _)| (name, kind, statement))
    }
}
