//! A file's top level: its header and what it builds on.

use super::library::{Document, Library};
use super::overrides::misspelt_override;
use super::scope::{Extension, PROBLEMS_MAX, Scope, entries};
use super::steps::Written;
use super::sweep::Sweep;
use crate::Subject;
use crate::scenario::fields::GIVEN_KEYS;
use crate::scenario::{Scenario, Variant};
use crate::subject::merge;
use serde_json::{Map, Value};
use sessim_wire::template::{self, Growth, Variables, as_text};
use sessim_wire::text::{Origin, Problem, nearest};
use sessim_world::units;
use std::sync::Arc;

const FORMAT: u64 = 1;

/// A step before its variables are filled in.
#[derive(Clone)]
struct Unfilled<'a> {
    /// Under `given`, the key that names the step. `value` is then its argument.
    given_key: Option<&'a str>,
    value: &'a Value,
    origin: Origin,
    muted: bool,
}

impl Unfilled<'_> {
    fn fill(&self, variables: &Variables, growth: &mut Growth) -> Result<Written, String> {
        let mut value = template::substitute(self.value, variables, growth)?;
        if let Some(key) = self.given_key {
            value = Value::from_iter([(key, value)]);
        }
        Ok(Written { value, origin: self.origin.clone(), muted: self.muted })
    }

    fn place(&self) -> Origin {
        self.given_key.map_or_else(|| self.origin.clone(), |key| self.origin.child(key))
    }
}

pub(super) struct Builder<'a> {
    pub subject: &'a Subject,
    pub extension: Extension,
    pub library: Library<'a>,
}

impl Builder<'_> {
    pub fn build(&self, document: &Document) -> Result<Scenario, Vec<Problem>> {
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
        scope.header(value, &root);
        let mut problems = scope.problems;
        let variants = self.variants(document, &mut problems);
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

    /// Stops at the first variant that has problems, since the rest would repeat them.
    fn variants(&self, document: &Document, problems: &mut Vec<Problem>) -> Vec<Arc<Variant>> {
        let ancestors = self.library.ancestors(document).map_err(|problem| problems.push(problem)).ok();
        let lineage = ancestors.iter().flatten().map(|(parent, with_steps)| (&**parent, *with_steps));
        let lineage: Vec<(&Document, bool)> = lineage.chain([(document, true)]).collect();
        let (mut variables, given) = inherit(&lineage);
        let root = Origin::root(&document.source);
        problems.extend(misspelt_override(self.subject, &lineage, &root));
        let sweep = Sweep::read(&document.value["sweep"], &root.child("sweep"), problems);
        let given = self.given_steps(&given, &root.child("given"), problems);
        let written = [given, listed_steps(&lineage, problems)].concat();
        let setting = |key: &str| lineage.iter().rev().find_map(|(member, _)| member.value.get(key));
        let best_effort = document.value["best-effort"] == true;
        let (mut variants, mut growth) = (Vec::new(), Growth::default());
        for position in 0..sweep.combinations() {
            let label = sweep.assign(position, &mut variables, &mut growth);
            let label = label.map_err(|problem| problems.push(problem)).unwrap_or_default();
            let mut scope = Scope::new(self.subject, self.extension);
            (scope.best_effort, scope.filled) = (best_effort, Some(&variables));
            scope.knows_all_names = ancestors.is_some() && sweep.is_whole;
            let mut filled = Vec::new();
            for step in &written {
                if growth.is_over() {
                    break;
                }
                match step.fill(&variables, &mut growth) {
                    Ok(step) => filled.push(step),
                    Err(cause) => scope.refuse(|| step.place().problem(cause)),
                }
            }
            let steps = if growth.is_over() { Vec::new() } else { scope.scenario_steps(filled) };
            problems.extend(scope.problems);
            if !problems.is_empty() {
                break;
            }
            variants.push(Arc::new(Variant {
                read_size: None,
                label,
                steps,
                best_effort,
                pid_pool: setting("pid-pool").and_then(Value::as_u64).map(|pool| pool.min(1 << 22) as u32),
                calm: setting("calm").and_then(|calm| units::duration_of(calm).ok()),
            }));
        }
        variants
    }

    fn given_steps<'a>(
        &self,
        given: &'a Value,
        origin: &Origin,
        problems: &mut Vec<Problem>,
    ) -> Vec<Unfilled<'a>> {
        let keys: Vec<&str> = GIVEN_KEYS.iter().copied().chain(self.subject.fixture_keys()).collect();
        for (key, _) in entries(given).filter(|(key, _)| !keys.contains(&key.as_str())).take(PROBLEMS_MAX) {
            let cause = format!("`given` has no key `{key}`{}", nearest(key, keys.iter().copied()));
            problems.push(origin.child(key).key_problem(cause));
        }
        let present = keys.iter().filter_map(|key| given.as_object()?.get_key_value(*key));
        present
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| Unfilled {
                given_key: Some(key.as_str()),
                value,
                origin: origin.clone(),
                muted: true,
            })
            .collect()
    }
}

/// Merges the variables and the `given` of a scenario and its ancestors. A later one overrides an earlier.
fn inherit(lineage: &[(&Document, bool)]) -> (Variables, Value) {
    let (mut variables, mut given) = (Variables::new(), Value::Object(Map::new()));
    for (member, _) in lineage {
        // An ancestor's sweep is not repeated: each of its variables takes its first value.
        let first_values =
            entries(&member.value["sweep"]).filter_map(|(name, values)| Some((name, values.get(0)?)));
        let own = entries(&member.value["vars"]).chain(first_values);
        variables.extend(own.map(|(name, value)| (name.clone(), value.clone())));
        if member.value["given"].is_object() {
            merge(&mut given, member.value["given"].clone());
        }
    }
    (variables, given)
}

/// The steps of a scenario and its ancestors. The ancestors' are muted, so they stay out of the transcript.
fn listed_steps<'a>(lineage: &[(&'a Document, bool)], problems: &mut Vec<Problem>) -> Vec<Unfilled<'a>> {
    let mut all = Vec::new();
    for (generation, (member, _)) in lineage.iter().enumerate().filter(|(_, (_, with_steps))| *with_steps) {
        let (origin, muted) = (Origin::root(&member.source).child("steps"), generation + 1 < lineage.len());
        let step = |(index, value)| Unfilled { given_key: None, value, origin: origin.child(index), muted };
        match member.value.get("steps") {
            Some(Value::Array(steps)) if !steps.is_empty() => all.extend(steps.iter().enumerate().map(step)),
            Some(_) => problems.push(origin.problem("`steps` must be a list of at least one step")),
            None => {}
        }
    }
    all
}
