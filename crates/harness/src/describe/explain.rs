//! The pages that `explain` prints.

use super::item::Item;
use crate::Subject;
use crate::scenario::Scenario;
use crate::scenario::load::Loader;
use crate::scenario::steps::Step;
use serde_json::{Map, Value};
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// How many places are listed for a key that many declarations have.
const MENTIONS_MAX: usize = 20;

pub struct Explainer<'a> {
    subject: &'a Subject,
    /// They are loaded only if a page quotes them.
    scenarios: OnceCell<Vec<Scenario>>,
}

impl<'a> Explainer<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        Self { subject, scenarios: OnceCell::new() }
    }

    /// A page for each item that `wanted` names. One word may name several: `kill` is a step and an action.
    pub fn pages(&self, items: &[Item], wanted: &str) -> Vec<String> {
        items.iter().filter(|item| item.is_named(wanted)).map(|item| self.page(item)).collect()
    }

    /// A page that says which items have `name` as a key or a value, if any do.
    pub fn mentions(items: &[Item], name: &str) -> Option<String> {
        // The name of a request or a program is a value in many places, which says nothing new.
        let with_values = !items.iter().any(|item| item.is_named(name));
        let lines = Vec::from_iter(items.iter().flat_map(|item| item.mentions(name, with_values)));
        let mut page = String::from_iter(lines.iter().take(MENTIONS_MAX).map(|line| format!("  {line}\n")));
        if lines.len() > MENTIONS_MAX {
            page += &format!("  and in {} more places\n", lines.len() - MENTIONS_MAX);
        }
        (!lines.is_empty()).then(|| format!("`{name}` is{}\n{page}", if with_values { "" } else { " also" }))
    }

    fn page(&self, item: &Item) -> String {
        let mut parts =
            vec![format!("{}: {}", item.id, item.summary), item.more.trim_matches('\n').to_owned()];
        if item.is_subjects_step {
            let scenarios =
                self.scenarios.get_or_init(|| Loader::new(self.subject).paths(&[]).unwrap_or_default());
            parts.extend([expected_errors(&item.id, scenarios), examples(&item.id, scenarios)]);
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n") + "\n"
    }
}

/// The codes that the subject's own scenarios expect of a request, each with one of those scenarios.
fn expected_errors(method: &str, scenarios: &[Scenario]) -> String {
    let (mut codes, mut lines) = (BTreeSet::new(), String::new());
    for scenario in scenarios {
        for steps in scenario.variants.iter().map(|variant| &variant.steps) {
            let requests = || steps.iter().filter(|step| step.name == method);
            let collects = |step: &&Step| {
                let actor = step.args.get("result").filter(|_| step.name == "expect");
                actor.is_some() && requests().any(|request| request.args.get("as") == actor)
            };
            let collected = steps.iter().filter(collects).flat_map(|step| [&step.args, &step.outcome]);
            for error in
                requests().map(|step| &step.outcome).chain(collected).filter_map(|keys| keys.get("error"))
            {
                let code = error.as_str().or(error["code"].as_str()).filter(|code| !code.starts_with('$'));
                if let Some(code) = code.filter(|code| codes.insert(*code)) {
                    lines += &format!("\n  {code:<20} {}: {}", scenario.id, scenario.summary);
                }
            }
        }
    }
    if lines.is_empty() {
        lines
    } else {
        format!("Errors that the built-in scenarios expect of it:\n{lines}")
    }
}

/// The shortest steps of the subject's own scenarios that between them have every key in use.
fn examples(name: &str, scenarios: &[Scenario]) -> String {
    let steps = scenarios.iter().flat_map(|scenario| &scenario.variants[0].steps);
    // One that should fail may have a wrong key.
    let sound = steps.filter(|step| step.name == name && !step.outcome.contains_key("error"));
    let mut uses = Vec::from_iter(sound.map(|step| (step.brief_with(step.args.clone(), 160), step)));
    uses.sort_by_key(|(line, _)| line.len());
    let mut shown = BTreeSet::new();
    uses.retain(|(_, step)| {
        let entries = step.args.get("entries").and_then(Value::as_object).into_iter().flatten();
        let keys = entries.filter_map(|(_, entry)| entry.as_object()).chain([&step.args]).flat_map(Map::keys);
        keys.filter(|key| *key != "as")
            .map(String::as_str)
            .chain([""])
            .filter(|key| shown.insert(*key))
            .count()
            > 0
    });
    let lines: String = uses.iter().map(|(line, _)| format!("\n  - {line}")).collect();
    if lines.is_empty() { lines } else { format!("As the built-in scenarios use it:\n{lines}") }
}
