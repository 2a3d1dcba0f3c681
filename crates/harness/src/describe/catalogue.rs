//! Everything that has an id, with what it means. `list`, `explain` and `reference` show it.

pub use super::explain::Explainer;
pub use super::item::{Item, by_id};
pub use super::vocabulary::*;

use crate::Subject;
use crate::invariant::{Invariant, Kind};
use crate::scenario::Scenario;
use crate::scenario::load::Loader;
use crate::subject::{Defect, Entry};
use serde_json::json;
use sessim_wire::text::Problem;
use std::path::PathBuf;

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
        let rules =
            Vec::from_iter(subject.rules().filter(|(rule, _)| crate::audit::invariant_of(rule) == id));
        let listed = String::from_iter(rules.iter().map(|(name, rule)| format!("\n{name}: {rule}")));
        let more = format!("{}\n{}{listed}", kind.meaning(), catches(subject, &id));
        Item::new(&id, &statement, more).with("kind", json!(kind.name()))
    }))
}

pub fn marks(subject: &Subject) -> Vec<Item> {
    let more = "A mark: a rare situation that exploration should reach.";
    by_id(subject.marks.iter().map(|mark| Item::new(&mark.id, &mark.summary, more.to_owned())))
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
