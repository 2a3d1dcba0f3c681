//! Everything that has an id, with what it means. `list`, `explain` and `reference` show it.

#[cfg(feature = "checks")]
mod checks;

use super::Error;
use serde_json::{Map, Value, json};
use sessim_harness::Subject;
use sessim_harness::scenario::Scenario;
use sessim_harness::scenario::load::{Loader, natural_order};
use sessim_harness::scenario::steps;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Catalogue {
    Scenarios,
    Defects,
    Invariants,
    Models,
    #[cfg(feature = "checks")]
    Checks,
    #[cfg(feature = "checks")]
    HostChecks,
    Marks,
    Steps,
}

pub(super) struct Item {
    pub id: String,
    pub summary: String,
    /// More fields for `--json`.
    pub extra: Map<String, Value>,
    /// What `explain` adds to the summary.
    pub more: String,
}

impl Item {
    fn new(id: &str, summary: &str, more: String) -> Self {
        Self { id: id.to_owned(), summary: summary.to_owned(), extra: Map::new(), more }
    }

    fn with(mut self, key: &str, value: Value) -> Self {
        self.extra.insert(key.to_owned(), value);
        self
    }
}

pub(super) fn items(what: Catalogue, subject: &Subject, paths: &[PathBuf]) -> Result<Vec<Item>, Error> {
    let mut items: Vec<Item> = match what {
        Catalogue::Scenarios => (Loader::new(subject).paths(paths)?.iter())
            .map(|scenario| {
                let more = format!(
                    "{}\n{}:\n\n{}",
                    catches(subject, &scenario.id),
                    scenario.source.path,
                    scenario.source.text
                );
                Item::new(&scenario.id, &scenario.summary, more).with("file", json!(scenario.source.path))
            })
            .collect(),
        Catalogue::Defects => (subject.defects.iter())
            .map(|defect| {
                let id = &defect.entry.id;
                let more = format!(
                    "A planted defect, caught by {}.\nSee it with: sessim run --defect {id}",
                    defect.caught_by.join(", ")
                );
                Item::new(id, &defect.entry.summary, more).with("caught_by", json!(defect.caught_by))
            })
            .collect(),
        Catalogue::Invariants | Catalogue::Models => (subject.invariants.iter())
            .filter(|invariant| {
                (invariant.kind == sessim_harness::invariant::Kind::Model)
                    == matches!(what, Catalogue::Models)
            })
            .map(|invariant| {
                let more = format!("{}\n{}", invariant.kind.meaning(), catches(subject, &invariant.id));
                Item::new(&invariant.id, &invariant.statement, more)
                    .with("kind", json!(invariant.kind.name()))
            })
            .collect(),
        #[cfg(feature = "checks")]
        Catalogue::Checks => checks::of_providers()?,
        #[cfg(feature = "checks")]
        Catalogue::HostChecks => checks::of_hosts(),
        Catalogue::Marks => (subject.marks.iter())
            .map(|mark| {
                Item::new(
                    &mark.id,
                    &mark.summary,
                    "A mark: a rare situation that exploration should reach.".to_owned(),
                )
            })
            .collect(),
        Catalogue::Steps => {
            let uses = Loader::new(subject).paths(&[]).unwrap_or_default();
            let requests = subject.requests.iter().map(|request| {
                let more = format!("{}\n\n{}", steps::REQUEST.summary, examples(&request.id, &uses));
                Item::new(&request.id, &request.summary, more)
            });
            let fixtures = subject.programs.iter().flat_map(|program| {
                let summary =
                    format!("Has the fake `{}` set part of the scene, as under `given`.", program.name);
                let uses = &uses;
                program.fixtures.iter().map(move |(key, _)| Item::new(key, &summary, examples(key, uses)))
            });
            return Ok(steps::all().map(step).chain(requests).chain(fixtures).collect());
        }
    };
    if !matches!(what, Catalogue::Defects) {
        items.sort_by_cached_key(|item| natural_order(&item.id));
    }
    Ok(items)
}

fn step(kind: &steps::StepKind) -> Item {
    let fields: String =
        kind.fields.iter().map(|field| format!("\n  {:<11} {}", field.name, field.summary)).collect();
    let example = format!("- {}: {}", kind.name, kind.example);
    Item::new(kind.name, kind.summary, format!("{}\n{fields}", example.trim_end_matches(": ")))
}

/// A subject does not describe the keys of its requests and fixtures, so its own scenarios show
/// them: the shortest steps that between them have every key in use.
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
