//! Finds the steps that only a fake can serve. A scenario with one is skipped when a real provider replaces that fake.

use super::step::Step;
use crate::Subject;
use crate::scenario::Scenario;
use crate::scenario::run::split_ordinal;
use serde_json::Value;

/// All that a real provider can be told: these go to its model.
const MODEL_KEYS: [&str; 3] = ["turns", "otherwise", "go"];

impl Scenario {
    /// Why this cannot run with the subject's substitutes, if it cannot.
    pub fn needs_fake(&self, subject: &Subject) -> Option<String> {
        subject.programs.iter().filter(|program| program.substitute.is_some()).find_map(|program| {
            let mut steps = self.variants.iter().flat_map(|variant| &variant.steps);
            let reason = steps.find_map(|step| step.needs_fake(&program.name, subject))?;
            Some(format!("it needs the fake {}: {reason}", program.name))
        })
    }
}

impl Step {
    /// Why this step needs the fake called `program`, if it does.
    fn needs_fake(&self, program: &str, subject: &Subject) -> Option<String> {
        let is_for_model =
            |key: &&String| MODEL_KEYS.contains(&key.as_str()) || ["to", "as"].contains(&key.as_str());
        let names_it = |key: &str| {
            self.args.get(key).and_then(Value::as_str).is_some_and(|name| split_ordinal(name).0 == program)
        };
        let script = self
            .args
            .values()
            .find_map(|scripts| scripts.get(program)?.as_object())
            .filter(|_| self.name == "scripts");
        let orders = script.or(Some(&self.args).filter(|_| self.name == "tell" && names_it("to")));
        let is_its_note = |key: &str| {
            key.strip_prefix(program).is_some_and(|rest| rest.starts_with('.'))
                && subject.notes.iter().any(|note| note.id == key)
        };
        let own = if let Some(key) = orders.and_then(|orders| orders.keys().find(|key| !is_for_model(key))) {
            Some(format!("gives it `{key}`"))
        } else if ["hold", "fault"].contains(&self.kind.name) && names_it("by") {
            Some("acts on its operations".to_owned())
        } else {
            self.args
                .values()
                .find_map(|value| find_key(value, &is_its_note))
                .map(|note| format!("looks for its note `{note}`"))
        };
        own.map(|reason| format!("`{}` {reason}", self.name))
            .or_else(|| self.body.iter().find_map(|step| step.needs_fake(program, subject)))
    }
}

fn find_key<'v>(value: &'v Value, wanted: &dyn Fn(&str) -> bool) -> Option<&'v str> {
    match value {
        Value::String(bare) => Some(bare.as_str()).filter(|key| wanted(key)),
        Value::Array(items) => items.iter().find_map(|item| find_key(item, wanted)),
        Value::Object(map) => map
            .iter()
            .find_map(|(key, inner)| if wanted(key) { Some(key.as_str()) } else { find_key(inner, wanted) }),
        _ => None,
    }
}
