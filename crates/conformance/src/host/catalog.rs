//! The host checks, which are data: checks/hosts/.
//!
//! A check is written once, in words such as `${end}`. Each protocol's file says what the words mean
//! for it, and a check applies to the protocols that know all of its words.

use sessim_harness::extend::Level;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use sessim_world::units;

use sessim_wire::template::{Variables, generate, references, with_words};
use sessim_wire::text::Source;

macro_rules! embedded {
    ($($name:literal),*) => {
        [$((concat!("checks/hosts/", $name, ".yaml"), include_str!(concat!("../../checks/hosts/", $name, ".yaml")))),*]
    };
}

const CHECKS: [(&str, &str); 5] = embedded!("framing", "turns", "requests", "shutdown", "failures");
const PROTOCOLS: [(&str, &str); 5] = embedded!(
    "protocols/acp",
    "protocols/claude",
    "protocols/codex",
    "protocols/codex-exec",
    "protocols/opencode"
);

pub(super) const PROMPT: &str = "Where is the kettle?";
const DEFAULT_REPLY: &str = "The kettle is on the third shelf.";
/// A daemon's second prompt, which is always answered plainly.
pub(super) const LATER_PROMPT: &str = "And where are the cups?";
pub(super) const LATER_REPLY: &str = "The cups hang by the window.";

/// The protocols that a host may speak.
pub const PROTOCOL_NAMES: [&str; 5] = ["acp", "claude", "codex", "codex-exec", "opencode"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Protocol {
    #[serde(rename = "format")]
    _format: u8,
    pub stand_in: String,
    /// Matches a message of the host's that carries a prompt.
    pub prompt: Value,
    /// The provider's requests, and the host's answers to them.
    pub requests: Option<Kind>,
    pub answers: Option<Kind>,
    #[serde(default)]
    unused: BTreeMap<String, String>,
    /// Rules that come before every check's, to save what the words refer to.
    #[serde(default)]
    setup: Vec<Value>,
    pub words: Variables,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Kind {
    pub is: Value,
    /// A JSON pointer to its id, or to a path that holds it.
    pub id: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Conduct {
    WithinItsRights,
    Broken,
}

/// How the host's command must end.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Ending {
    /// Status 0, with the whole reply.
    #[default]
    Reply,
    Failure,
    ReplyOrFailure,
    /// Any way, once the provider has been told to stop or is gone.
    Stopped,
    Any,
}

/// What the check does when the provider reaches `pause: cue`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Intervention {
    Cancel,
    Terminate,
    /// Kills the daemon and starts it again.
    Restart,
    /// Sends the daemon another prompt.
    Prompt,
}

/// By default a rule holds only if the host kept it in the plain exchange.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Strictness {
    Judged,
    Allowed,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Check {
    pub id: String,
    #[serde(default = "must")]
    pub level: Level,
    pub summary: String,
    pub harm: String,
    pub rests_on: Option<String>,
    /// The bug that it finds. The tests give a reference host that bug.
    #[serde(rename = "exposes")]
    _exposes: String,
    /// A word that only limits the protocols it applies to.
    #[serde(default, rename = "needs")]
    _needs: Value,
    /// The least `--timeout` that gives a sound host time to pass.
    #[serde(default, deserialize_with = "units::duration")]
    pub takes: Duration,
    pub reply: String,
    turn: Option<Value>,
    #[serde(default)]
    script: Map<String, Value>,
    pub then: Option<Intervention>,
    #[serde(default)]
    pub outcome: Ending,
    /// Text that the host must print, or must not.
    pub shows: Option<String>,
    pub hides: Option<String>,
    pub leftovers: Option<Strictness>,
    pub resending: Option<Strictness>,
    pub provider: Conduct,
    #[serde(skip)]
    pub faults: Vec<Fault>,
    #[serde(skip)]
    pub file: &'static str,
}

fn must() -> Level {
    Level::Must
}

pub(super) struct Fault {
    rule: Value,
    /// It need not fire for the check to count.
    pub optional: bool,
    /// Why a sound host may give it no chance to fire.
    pub excuse: Option<String>,
}

impl Check {
    /// The fake's script.
    pub fn script(&self, with_faults: bool) -> Value {
        let mut script = Value::Object(self.script.clone());
        script["turns"] = json!([{ "when": LATER_PROMPT, "do": { "say": LATER_REPLY } }]);
        script["otherwise"] = self.turn.clone().unwrap_or_else(|| json!({ "say": self.reply }));
        script["faults"] =
            self.faults.iter().filter(|_| with_faults).map(|fault| fault.rule.clone()).collect();
        script
    }
}

/// A protocol, and the checks that apply to it. The first is the plain exchange.
pub(super) fn load(name: &str) -> (Protocol, Vec<Check>) {
    let read = |(file, text): (&str, &str)| {
        Source::new(file, text).parse().unwrap_or_else(|problem| panic!("{}", problem.render(false)))
    };
    let place =
        PROTOCOL_NAMES.iter().position(|known| *known == name).expect("the command line checks the name");
    let protocol =
        Protocol::deserialize(read(PROTOCOLS[place])).unwrap_or_else(|error| panic!("{name}: {error}"));
    let mut checks = Vec::new();
    for source in CHECKS {
        let group = read(source);
        for written in group["checks"].as_array().into_iter().flatten() {
            let mut written = written.clone();
            written["provider"] = group["provider"].clone();
            checks.extend(protocol.specialise(written).map(|check| Check { file: source.0, ..check }));
        }
    }
    (protocol, checks)
}

impl Protocol {
    fn specialise(&self, mut written: Value) -> Option<Check> {
        let rules = match written.as_object_mut()?.shift_remove("faults") {
            Some(Value::Array(rules)) => rules,
            one => one.into_iter().collect(),
        };
        let mut words = self.words.clone();
        let reply = with_words(written.get("reply").unwrap_or(&DEFAULT_REPLY.into()), &words)?;
        written["reply"] = generate(&reply).expect("the reply is valid");
        words.insert("reply".into(), written["reply"].clone());
        let faults = rules.into_iter().map(|mut rule| {
            let optional = rule.as_object_mut()?.shift_remove("optional").is_some();
            let excuse = ["on", "after"]
                .iter()
                .find_map(|key| self.unused.get(references(rule[key].as_str()?).next()?));
            Some(Fault { optional, excuse: excuse.cloned(), rule: with_words(&rule, &words)? })
        });
        let setup =
            self.setup.iter().map(|rule| Some(Fault { rule: rule.clone(), optional: true, excuse: None }));
        let faults = setup.chain(faults).collect::<Option<_>>()?;
        let check = Check::deserialize(with_words(&written, &words)?);
        Some(Check { faults, ..check.unwrap_or_else(|error| panic!("{}: {error}", written["id"])) })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::interposer::{Faults, Framing};

    #[test]
    fn every_check_is_valid_and_applies_somewhere() {
        let mut applied = BTreeSet::new();
        for name in PROTOCOL_NAMES {
            let checks = load(name).1;
            assert!(checks.len() >= 25, "{name} has {}", checks.len());
            for check in checks {
                let script = check.script(true);
                Faults::from_rules(Framing::Lines, &script["faults"]).expect(&check.id);
                sessim_fakes::turn::Script::deserialize(script).expect(&check.id);
                applied.insert(check.id);
            }
        }
        // A misspelt word would leave a check with no protocol, and a repeated id would hide one.
        let written: usize = CHECKS.iter().map(|(_, text)| text.matches("\n  - id: ").count()).sum();
        assert_eq!(applied.len(), written);
    }
}
