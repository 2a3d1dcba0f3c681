//! Everything that has an id, with what it means. `list`, `explain` and `reference` show it.

use crate::Subject;
use crate::files::natural_order;
use crate::invariant::{Invariant, Kind};
use crate::scenario::Scenario;
use crate::scenario::load::Loader;
use crate::scenario::steps;
use crate::subject::{Defect, Entry};
use serde_json::{Map, Value, json};
use sessim_wire::template::as_text;
use sessim_wire::text::Problem;
use std::collections::BTreeSet;
use std::path::PathBuf;

pub struct Item {
    pub id: String,
    pub summary: String,
    /// More fields for `--json`.
    pub extra: Map<String, Value>,
    /// What `explain` adds to the summary.
    pub more: String,
}

impl Item {
    pub fn new(id: &str, summary: &str, more: String) -> Self {
        Self { id: id.to_owned(), summary: summary.to_owned(), extra: Map::new(), more }
    }

    /// One of the extra fields as text.
    pub fn text_of(&self, key: &str) -> String {
        match self.extra.get(key) {
            Some(Value::Array(words)) => Vec::from_iter(words.iter().map(as_text)).join(", "),
            other => other.map(as_text).unwrap_or_default(),
        }
    }

    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.extra.insert(key.to_owned(), value);
        self
    }
}

pub fn by_id(items: impl IntoIterator<Item = Item>) -> Vec<Item> {
    let mut items = Vec::from_iter(items);
    items.sort_by_cached_key(|item| natural_order(&item.id));
    items
}

pub fn scenarios(subject: &Subject, paths: &[PathBuf]) -> Result<Vec<Item>, Vec<Problem>> {
    let item = |Scenario { id, summary, source, .. }: &Scenario| {
        let more = format!("{}\n{}:\n\n{}", catches(subject, id), source.path, source.text);
        Item::new(id, summary, more).with("file", json!(source.path))
    };
    Ok(Loader::new(subject).paths(paths)?.iter().map(item).collect())
}

pub fn defects(subject: &Subject) -> Vec<Item> {
    let item = |Defect { entry: Entry { id, summary }, caught_by }: &Defect| {
        let catchers = caught_by.join(", ");
        let more = format!("A planted defect, caught by {catchers}.\nSee it with: sessim run --defect {id}");
        Item::new(id, summary, more).with("caught_by", json!(caught_by))
    };
    subject.defects.iter().map(item).collect()
}

/// The reference models, or the other invariants.
pub fn invariants(subject: &Subject, models: bool) -> Vec<Item> {
    let chosen = subject.invariants.iter().filter(|invariant| (invariant.kind == Kind::Model) == models);
    let own = chosen.map(|Invariant { id, statement, kind, .. }| (id.clone(), *kind, statement.clone()));
    let stock = subject
        .stock
        .in_force()
        .filter(|_| !models)
        .map(|(id, kind, statement)| (id, kind, statement.to_owned()));
    by_id(own.chain(stock).map(|(id, kind, statement)| {
        let more = format!("{}\n{}", kind.meaning(), catches(subject, &id));
        Item::new(&id, &statement, more).with("kind", json!(kind.name()))
    }))
}

pub fn marks(subject: &Subject) -> Vec<Item> {
    let more = "A mark: a rare situation that exploration should reach.";
    by_id(subject.marks.iter().map(|mark| Item::new(&mark.id, &mark.summary, more.to_owned())))
}

pub fn steps(subject: &Subject) -> Vec<Item> {
    let uses = &Loader::new(subject).paths(&[]).unwrap_or_default();
    let requests = subject.requests.iter().map(|request| {
        let forms = [("Parameters", &subject.declared.params), ("Result", &subject.declared.results)];
        let declared: String = (forms.iter())
            .filter_map(|(title, forms)| Some(format!("{title}: {}\n\n", forms.get(&request.id)?)))
            .collect();
        let more = format!("{}\n\n{declared}{}", steps::REQUEST.summary, examples(&request.id, uses));
        Item::new(&request.id, &request.summary, more)
    });
    let fixtures = subject.programs.iter().flat_map(|program| {
        let summary = format!("Has the fake `{}` set part of the scene, as under `given`.", program.name);
        program.fixtures.iter().map(move |(key, _)| Item::new(key, &summary, examples(key, uses)))
    });
    steps::all().map(step).chain(requests).chain(fixtures).collect()
}

fn step(kind: &steps::StepKind) -> Item {
    let fields: String =
        kind.fields.iter().map(|field| format!("\n  {:<11} {}", field.name, field.summary)).collect();
    let example = format!("- {}: {}", kind.name, kind.example);
    Item::new(kind.name, kind.summary, format!("{}\n{fields}", example.trim_end_matches(": ")))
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

/// The sentence that names the defects which a scenario or invariant catches, if there are any.
fn catches(subject: &Subject, id: &str) -> String {
    let caught = subject.defects.iter().filter(|defect| defect.caught_by.iter().any(|catcher| catcher == id));
    let caught: Vec<&str> = caught.map(|defect| defect.entry.id.as_str()).collect();
    if caught.is_empty() {
        String::new()
    } else {
        format!("It catches these planted defects: {}.\n", caught.join(", "))
    }
}
