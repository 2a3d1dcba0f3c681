//! The fault format: rules that say when to act and what to do. See docs/recording.md.

mod action;
mod engine;
mod instruction;
mod matcher;
mod message;
mod passage;
mod selector;
mod values;
pub mod vocabulary;

pub use action::{Close, Orphan, Written, actions, signal_named};
pub use engine::Engine;
pub use instruction::Instruction;
pub use matcher::{ID_POINTERS, is_request};
pub use message::{Delivery, Message, Side, gap};
pub use passage::{Effect, Ending, Passage};
pub use selector::Moment;
pub use values::{items, merge_patch};

use serde::Deserialize;
use serde::de::{Deserializer, Error};
use serde_json::Value;

use crate::framing::Framing;
use crate::text::{Origin, Problem, Source};
use selector::Selector;

#[derive(Debug, Default)]
pub struct Faults {
    pub framing: Framing,
    pub rules: Vec<Rule>,
}

impl Faults {
    pub fn parse(source: &std::sync::Arc<Source>) -> Result<Self, Problem> {
        let (file, root) = (source.parse()?, Origin::root(source));
        Self::check_rules(&file["faults"], &root.child("faults"), &|_| false)?;
        if let Some(Err(error)) = file.get("framing").map(Framing::deserialize) {
            return Err(root.child("framing").problem(error.to_string()));
        }
        Self::from_value(&file).map_err(|cause| root.problem(cause))
    }

    /// Reads `{ format, framing, faults }`. An error names the rule and the cause.
    pub fn from_value(file: &Value) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a map with `faults`")]
        struct File {
            format: Option<u64>,
            #[serde(default)]
            framing: Framing,
            #[serde(default)]
            faults: Value,
        }
        let file = File::deserialize(file).map_err(|error| error.to_string())?;
        match file.format {
            None | Some(1) => Self::from_rules(file.framing, &file.faults),
            Some(other) => Err(format!("this sessim reads format 1, not {other}")),
        }
    }

    /// Reads a list of rules, or a single one.
    pub fn from_rules(framing: Framing, rules: &Value) -> Result<Self, String> {
        let rules = items(rules).iter().enumerate().map(|(index, rule)| {
            <Rule as Deserialize>::deserialize(rule).map_err(|error| format!("fault {}: {error}", index + 1))
        });
        Ok(Self { framing, rules: rules.collect::<Result<_, _>>()? })
    }

    /// Points at the first rule that is wrong, in the file that `origin` belongs to.
    pub fn check_rules(
        rules: &Value,
        origin: &Origin,
        is_pending: &dyn Fn(&Value) -> bool,
    ) -> Result<(), Problem> {
        items(rules).iter().enumerate().try_for_each(
            |(index, rule)| match <Rule as Deserialize>::deserialize(rule) {
                Err(error) if !is_pending(rule) => Err(origin.child(index).problem(error.to_string())),
                _ => Ok(()),
            },
        )
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether a rule depends on which launch this is.
    pub fn count_launches(&self) -> bool {
        self.rules.iter().any(|rule| rule.launch.is_some())
    }
}

#[derive(Debug, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields, expecting = "a map with `on` and `do`")]
pub struct Rule {
    /// What a journal calls it.
    pub name: Option<String>,
    pub on: Selector,
    pub after: Option<Selector>,
    pub nth: Option<std::num::NonZeroU64>,
    pub times: Option<Times>,
    #[serde(default, deserialize_with = "chance")]
    pub chance: Option<f64>,
    pub launch: Option<u64>,
    #[serde(rename = "do", deserialize_with = "actions")]
    pub actions: Vec<Written>,
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let rule = Self::deserialize(input)?;
        let misplaced = rule.actions.iter().find(|action| action.needs_message());
        match (&rule.on, misplaced) {
            (Selector::Moment(_), Some(action)) => Err(D::Error::custom(format!(
                "`{}` acts on a message, and `on` names a moment, which has none",
                action.name
            ))),
            _ => Ok(rule),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Times(pub u64);

impl TryFrom<Value> for Times {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value.as_u64() {
            Some(times @ 1..) => Ok(Self(times)),
            _ if value == "always" => Ok(Self(u64::MAX)),
            _ => Err(format!("`times` is a number from 1 or `always`, not {value}")),
        }
    }
}

fn chance<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(input)? {
        chance @ 0.0..=1.0 => Ok(Some(chance)),
        other => Err(D::Error::custom(format!("`chance` lies between 0 and 1, not {other}"))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_rule_is_refused_with_its_number_and_cause() {
        for (rule, cause) in [
            (json!({ "on": "start", "do": "explode" }), "unknown variant `explode`"),
            (json!({ "on": { "host": {}, "provider": {} }, "do": "drop" }), "select one side"),
            (json!({ "on": "start", "do": { "split": 0 } }), "`split` is a size"),
            (json!({ "on": "start", "do": { "kill": "NOPE" } }), "NOPE"),
            (json!({ "on": "start", "do": { "pad": "9999MiB" } }), "limit"),
            (json!({ "on": "start", "do": { "remove": "id" } }), "JSON pointer"),
            (json!({ "on": "start", "do": { "raw": { "$hex": "f" } } }), "hex"),
            (json!({ "on": "start", "do": { "hold": {} } }), "needs `until` or `for`"),
            (json!({ "on": "exit", "do": "join" }), "`join` acts on a message"),
            (json!({ "on": "start", "chance": 2, "do": "drop" }), "between 0 and 1"),
        ] {
            let file = json!({ "faults": [{ "on": "exit", "do": "hang" }, rule] });
            let error = Faults::from_value(&file).unwrap_err();
            assert!(error.starts_with("fault 2: ") && error.contains(cause), "{error}");
        }
    }
}
