//! A file's top level: its header, what it builds on, and its sweep.

use super::check::Scope;
use super::{Document, Field, Loader, Shape};
use crate::scenario::template::{self, Variables, as_text};
use crate::scenario::text::{Origin, Problem, brief, nearest};
use crate::scenario::{Scenario, Variant};
use crate::subject::merge;
use serde_json::{Map, Value};
use sessim_world::units;
use std::rc::Rc;
use std::sync::Arc;

const FORMAT: u64 = 1;
const VARIANTS_MAX: usize = 10_000;
const ANCESTORS_MAX: usize = 32;

pub(crate) const HEADER: &[Field] = &[
    Field::required("format", Shape::Count, "The version of the file format: 1."),
    Field::required("id", Shape::Text, "A name that no other scenario has."),
    Field::optional("summary", Shape::Text, "One line for `sessim list`."),
    Field::optional(
        "like",
        Shape::Text,
        "The id of a scenario whose `given` and `vars` this one starts from.",
    ),
    Field::optional("after", Shape::Text, "The same, and its steps run first, left out of the transcript."),
    Field::optional("vars", Shape::Map, "Values to use as `$name`, or within text as `${name}`."),
    Field::optional("sweep", Shape::Map, "Variables, each with a list of values. Every combination is run."),
    Field::optional("given", Shape::Map, "The scene before the first step."),
    Field::required("steps", Shape::Any, "What happens, and what is expected, in order."),
    Field::optional(
        "seed",
        Shape::Count,
        "The seed to use unless the command line gives one. By default 0, the fixed schedule.",
    ),
    Field::optional(
        "pid-pool",
        Shape::Count,
        "How many pids the simulator cycles through. A few make reuse common.",
    ),
    Field::optional(
        "calm",
        Shape::Duration,
        "How much time passes after the last reply, before liveness is judged.",
    ),
    Field::optional(
        "best-effort",
        Shape::Flag,
        "Passes over steps that cannot be carried out, so that only expectations and invariants judge.",
    ),
];

/// The steps that `given` may hold besides the subject's fixtures, in the order they are taken.
pub(crate) const GIVEN_KEYS: &[&str] = &["settings", "env", "programs", "scripts", "files"];

/// A step as written, before it is checked.
pub(super) struct Written {
    pub value: Value,
    pub origin: Origin,
    pub muted: bool,
}

impl Loader<'_> {
    pub(super) fn build(&self, document: &Document) -> Result<Scenario, Vec<Problem>> {
        let (value, root) = (&document.value, Origin::root(&document.source));
        if !value.is_object() {
            return Err(vec![root.problem("a scenario is a map with `format: 1`, an `id` and `steps`")]);
        }
        if let Some(format) = value.get("format").filter(|format| **format != FORMAT) {
            return Err(vec![
                root.child("format")
                    .problem(format!("this version of sessim reads format {FORMAT}, not {format}")),
            ]);
        }
        let mut scope = Scope::new(self.subject, self.extension);
        scope.header(value, &root, HEADER, self.extra_keys);
        let mut problems = scope.problems;
        let variants = self.variants(document, &mut problems).unwrap_or_else(|problem| {
            problems.push(problem);
            Vec::new()
        });
        if !problems.is_empty() {
            return Err(problems);
        }
        let comment =
            || document.source.text.lines().next()?.strip_prefix('#').map(|line| line.trim().to_owned());
        Ok(Scenario {
            id: as_text(&value["id"]),
            summary: value.get("summary").map(as_text).or_else(comment).unwrap_or_default(),
            source: document.source.clone(),
            seed: value["seed"].as_u64(),
            variants,
            document: value.clone(),
        })
    }

    /// What a document builds on, farthest first, each with whether its steps are taken.
    fn ancestors(&self, document: &Document) -> Result<Vec<(Rc<Document>, bool)>, Problem> {
        let mut chain: Vec<(Rc<Document>, bool)> = Vec::new();
        loop {
            let (child, with_steps) =
                chain.last().map_or((document, true), |(child, with_steps)| (child, *with_steps));
            let root = Origin::root(&child.source);
            let (key, id) = match (child.value.get("like"), child.value.get("after")) {
                (None, None) => return Ok(chain.into_iter().rev().collect()),
                (Some(id), None) => ("like", as_text(id)),
                (None, Some(id)) => ("after", as_text(id)),
                _ => return Err(root.child("after").key_problem("give `like` or `after`, not both")),
            };
            if chain.len() == ANCESTORS_MAX {
                return Err(root.child(key).problem("scenarios build on each other in a circle"));
            }
            let unknown = || {
                let shelves = self.shelves.borrow();
                let known = self.loading.keys().chain(shelves.values().flat_map(|shelf| shelf.keys()));
                format!("no scenario has the id {id}{}", nearest(&id, known.map(String::as_str)))
            };
            let parent = self.find(&id, &child.source).ok_or_else(|| root.child(key).problem(unknown()))?;
            chain.push((parent, with_steps && key == "after"));
        }
    }

    fn variants(
        &self,
        document: &Document,
        problems: &mut Vec<Problem>,
    ) -> Result<Vec<Arc<Variant>>, Problem> {
        let ancestors = self.ancestors(document)?;
        let lineage: Vec<(&Document, bool)> =
            ancestors.iter().map(|(parent, steps)| (&**parent, *steps)).chain([(document, true)]).collect();
        let (mut variables, mut given) = (Variables::new(), Value::Object(Map::new()));
        for (member, _) in &lineage {
            // An ancestor's sweep is not repeated: its first values stand.
            let first_values =
                entries(&member.value["sweep"]).filter_map(|(name, values)| Some((name, values.get(0)?)));
            variables.extend(
                entries(&member.value["vars"])
                    .chain(first_values)
                    .map(|(name, value)| (name.clone(), value.clone())),
            );
            if member.value["given"].is_object() {
                merge(&mut given, member.value["given"].clone());
            }
        }
        let root = Origin::root(&document.source);
        let (mut variants, best_effort) = (Vec::new(), document.value["best-effort"] == true);
        for (label, swept) in combinations(&document.value["sweep"], &root.child("sweep"))? {
            variables.extend(swept);
            let mut written = self.given_steps(&given, &root.child("given"), &variables, problems)?;
            for (member, _) in lineage.iter().filter(|(_, with_steps)| *with_steps) {
                let origin = Origin::root(&member.source).child("steps");
                let steps =
                    member.value.get("steps").map_or(Ok(&[][..]), |steps| match steps.as_array() {
                        Some(steps) if !steps.is_empty() => Ok(steps),
                        _ => Err(origin.problem("`steps` must be a list of at least one step")),
                    })?;
                for (index, step) in steps.iter().enumerate() {
                    let origin = origin.child(index);
                    match template::substitute(step, &variables) {
                        Ok(value) => {
                            written.push(Written { value, origin, muted: !std::ptr::eq(*member, document) })
                        }
                        Err(cause) => problems.push(origin.problem(cause)),
                    }
                }
            }
            let mut scope = Scope::new(self.subject, self.extension);
            (scope.best_effort, scope.filled) = (best_effort, variables.keys().cloned().collect());
            let steps = scope.scenario_steps(written);
            problems.extend(scope.problems);
            if !problems.is_empty() {
                break;
            }
            let setting = |key: &str| lineage.iter().rev().find_map(|(member, _)| member.value.get(key));
            variants.push(Arc::new(Variant {
                label,
                steps,
                best_effort,
                pid_pool: setting("pid-pool").and_then(Value::as_u64).map(|pool| pool.min(1 << 22) as u32),
                calm: setting("calm").and_then(|calm| units::duration_of(calm).ok()),
            }));
        }
        Ok(variants)
    }

    fn given_steps(
        &self,
        given: &Value,
        origin: &Origin,
        variables: &Variables,
        problems: &mut Vec<Problem>,
    ) -> Result<Vec<Written>, Problem> {
        let fixtures =
            self.subject.programs.iter().flat_map(|program| &program.fixtures).map(|(key, _)| key.as_str());
        let keys: Vec<&str> = GIVEN_KEYS.iter().copied().chain(fixtures).collect();
        for (key, _) in entries(given).filter(|(key, _)| !keys.contains(&key.as_str())) {
            problems.push(
                origin
                    .child(key)
                    .key_problem(format!("`given` has no key `{key}`{}", nearest(key, keys.iter().copied()))),
            );
        }
        let step = |(key, value): (&str, &Value)| {
            let value =
                template::substitute(value, variables).map_err(|cause| origin.child(key).problem(cause))?;
            Ok(Written { value: Value::from_iter([(key, value)]), origin: origin.clone(), muted: true })
        };
        keys.iter()
            .filter_map(|key| Some((*key, given.get(key).filter(|value| !value.is_null())?)))
            .map(step)
            .collect()
    }
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// Every combination of swept values, with its label.
fn combinations(sweep: &Value, origin: &Origin) -> Result<Vec<(String, Variables)>, Problem> {
    let mut all = vec![(String::new(), Variables::new())];
    for (name, values) in entries(sweep) {
        let refuse = |cause: String| origin.child(name).problem(cause);
        let values = values.as_array().filter(|values| !values.is_empty());
        let values =
            values.ok_or_else(|| refuse("a swept variable needs a list of at least one value".into()))?;
        if all.len() * values.len() > VARIANTS_MAX {
            return Err(refuse(format!("the sweep has more than the limit of {VARIANTS_MAX} combinations")));
        }
        let labels = labels(values);
        let extend = |(label, variables): &(String, Variables), (value, own): (&Value, &String)| {
            let mut variables = variables.clone();
            variables.insert(name.clone(), value.clone());
            (format!("{label}{}{name}={own}", if label.is_empty() { "" } else { "," }), variables)
        };
        all = all
            .iter()
            .flat_map(|before| values.iter().zip(&labels).map(move |next| extend(before, next)))
            .collect();
    }
    Ok(all)
}

/// Labels that need no quoting in a shell: each value's `name` or its own text, or else its position.
fn labels(values: &[Value]) -> Vec<String> {
    let label = |(index, value): (usize, &Value)| {
        let text = brief(value.get("name").unwrap_or(value), 60).trim_matches('"').replace(' ', "-");
        let is_plain =
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.+-:/".contains(c));
        if is_plain { text } else { (index + 1).to_string() }
    };
    let labels: Vec<String> = values.iter().enumerate().map(label).collect();
    let distinct = labels.iter().collect::<std::collections::BTreeSet<_>>().len() == labels.len();
    if distinct { labels } else { (1..=values.len()).map(|position| position.to_string()).collect() }
}
