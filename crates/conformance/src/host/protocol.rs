//! What the words of host checks, such as `${end}`, mean in each protocol: checks/hosts/protocols/.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value};
use sessim_wire::template::{Variables, parts};
use sessim_wire::text::{Source, is_slip};

/// The protocols that a host may speak.
pub const PROTOCOL_NAMES: [&str; 6] = ["acp", "claude", "codex", "codex-exec", "opencode", "opencode2"];

const FILES: [&str; 6] = [
    include_str!("../../checks/hosts/protocols/acp.yaml"),
    include_str!("../../checks/hosts/protocols/claude.yaml"),
    include_str!("../../checks/hosts/protocols/codex.yaml"),
    include_str!("../../checks/hosts/protocols/codex-exec.yaml"),
    include_str!("../../checks/hosts/protocols/opencode.yaml"),
    include_str!("../../checks/hosts/protocols/opencode2.yaml"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Protocol {
    #[serde(rename = "format")]
    _format: u8,
    #[serde(skip)]
    pub name: &'static str,
    pub stand_in: String,
    /// Other names that the provider's package installs it under.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// The folder, under a home, in which the provider keeps its sessions.
    pub sessions_in: String,
    /// The provider's requests, and the host's answers to them.
    pub requests: Option<MessageKind>,
    pub answers: Option<MessageKind>,
    /// The provider's message that ends a turn, if one launch can hold several conversations.
    pub turn_ends: Option<Value>,
    /// Why a sound host may give a rule on each of these words no chance to fire.
    #[serde(default)]
    pub unused: BTreeMap<String, String>,
    /// Keys for every script.
    #[serde(default)]
    pub script: Map<String, Value>,
    /// Rules for every prompt. They save what the words refer to, and read the host's answers.
    #[serde(default)]
    pub setup: Vec<Value>,
    pub words: Variables,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MessageKind {
    pub is: Value,
    /// A JSON pointer to its id, or to a path that holds it. In a list, the first that leads somewhere counts.
    pub id: Value,
}

impl Protocol {
    pub fn named(name: &str) -> Self {
        let place = PROTOCOL_NAMES.iter().position(|known| *known == name);
        let place = place.expect("the command line checks the name");
        let written = Source::new(name, FILES[place]).parse();
        let written = written.unwrap_or_else(|problem| panic!("{}", problem.render(false)));
        let protocol = Self::deserialize(written).unwrap_or_else(|error| panic!("{name}: {error}"));
        Self { name: PROTOCOL_NAMES[place], ..protocol }
    }

    /// Finds a likely typo: a key or text in `pattern` that is one keystroke from one of the protocol's. Returns both.
    pub fn slip_in(&self, pattern: &Value) -> Option<(String, String)> {
        let known = BTreeSet::from_iter(self.words.values().chain(&self.setup).flat_map(names));
        let slip = |name: &str| {
            Some((name.to_owned(), known.iter().find(|known| is_slip(name, known))?.to_string()))
        };
        names(pattern).filter(|name| !known.contains(name) && !name.starts_with('$')).find_map(slip)
    }
}

fn names(value: &Value) -> impl Iterator<Item = &str> {
    parts(value).flat_map(|part| {
        part.as_object().into_iter().flat_map(Map::keys).map(String::as_str).chain(part.as_str())
    })
}
