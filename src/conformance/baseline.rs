//! The failures and skips that a program is known for.
//!
//! ```yaml
//! format: 1
//! fail:
//!   ACP-EXIT-2: Why, for whoever reads this.
//! skip:
//!   ACP-LOAD-1: the agent does not offer loadSession
//! ```

use std::path::Path;

use serde_json::{Map, Value};

use super::suite::Judged;
use crate::scenario::run::Verdict;
use crate::scenario::text::{Origin, Problem, Source, flow, nearest};

const LISTS: [(&str, Verdict); 2] = [("fail", Verdict::Fail), ("skip", Verdict::Skip)];

/// Each listed id with its verdict and note.
pub(super) struct Baseline(Vec<(String, Verdict, Value)>);

impl Baseline {
    pub fn read(path: &Path, ids: &[&str]) -> Result<Self, String> {
        Self::parse(path, ids).map_err(|problem| problem.to_string())
    }

    fn parse(path: &Path, ids: &[&str]) -> Result<Self, Problem> {
        let source = Source::read(path)?;
        let (document, root) = (source.parse()?, Origin::root(&source));
        if document["format"] != 1 {
            return Err(root.problem(
                "a baseline is a map with `format: 1`, `fail` and `skip`; --write-baseline makes one",
            ));
        }
        let mut entries = Vec::<(String, Verdict, Value)>::new();
        for (key, listed) in document.as_object().into_iter().flatten().filter(|(key, _)| *key != "format") {
            let origin = root.child(key);
            let Some((_, verdict)) = LISTS.into_iter().find(|(name, _)| name == key) else {
                return Err(origin.key_problem(format!(
                    "a baseline has no key `{key}`{}",
                    nearest(key, ["fail", "skip"])
                )));
            };
            let listed: Map<String, Value> = match listed {
                Value::Null => Map::new(),
                Value::Object(notes) => notes.clone(),
                Value::Array(ids) if ids.iter().all(Value::is_string) => {
                    ids.iter().filter_map(|id| Some((id.as_str()?.to_owned(), Value::Null))).collect()
                }
                _ => {
                    return Err(
                        origin.problem(format!("`{key}` takes a list of ids, or ids with a note each"))
                    );
                }
            };
            for (id, note) in listed {
                if !ids.contains(&id.as_str()) {
                    return Err(origin.child(&id).key_problem(format!(
                        "no check has the id {id}{}",
                        nearest(&id, ids.iter().copied())
                    )));
                }
                if entries.iter().any(|(other, ..)| *other == id) {
                    return Err(origin
                        .child(&id)
                        .key_problem(format!("{id} is under both `fail` and `skip`")));
                }
                entries.push((id, verdict, note));
            }
        }
        Ok(Baseline(entries))
    }

    /// Excuses a known failure, and fails any other change. Nothing excuses an inconclusive check.
    pub fn apply(&self, Judged { outcome, surprised, .. }: &mut Judged) {
        let known = self.0.iter().find(|(id, ..)| *id == outcome.id).map(|(_, verdict, _)| *verdict);
        let surprise = match (known, outcome.verdict) {
            (Some(Verdict::Fail), Verdict::Fail) => return outcome.verdict = Verdict::ExpectedFail,
            (Some(Verdict::Fail), Verdict::Pass) => {
                "it passes, but the baseline lists it under `fail`; take it out".to_owned()
            }
            (Some(Verdict::Skip), Verdict::Pass) => {
                "it passes, but the baseline lists it under `skip`; take it out".to_owned()
            }
            (None | Some(Verdict::Fail), Verdict::Skip) => {
                format!("it is skipped, which the baseline does not list: {}", outcome.message)
            }
            _ => return,
        };
        (outcome.verdict, outcome.message, *surprised) = (Verdict::Fail, surprise, true);
    }

    /// Replaces the file in one step. The notes of `earlier` are kept, and so are its entries for
    /// checks that did not run.
    pub fn write(path: &Path, results: &[Judged], earlier: Option<&Baseline>) -> Result<(), String> {
        let mut text = "format: 1\n".to_owned();
        for (name, verdict) in LISTS {
            let kept = |id: &str| {
                results
                    .iter()
                    .find(|judged| judged.case.id == id)
                    .is_none_or(|judged| judged.outcome.verdict == verdict)
            };
            let earlier = earlier
                .iter()
                .flat_map(|baseline| &baseline.0)
                .filter(|(id, known, _)| *known == verdict && kept(id));
            let mut notes: Map<String, Value> =
                earlier.map(|(id, _, note)| (id.clone(), note.clone())).collect();
            for Judged { case, outcome, .. } in
                results.iter().filter(|judged| judged.outcome.verdict == verdict)
            {
                let note = if verdict == Verdict::Fail { &case.summary } else { &outcome.message };
                notes.entry(&case.id).or_insert_with(|| note.as_str().into());
            }
            text.push_str(&format!("{name}:\n"));
            text.extend(notes.iter().map(|(id, note)| format!("  {id}: {}\n", flow(note))));
        }
        crate::scenario::snapshot::write_atomically(path, text.as_bytes())
            .map_err(|error| format!("cannot write {}: {error}", path.display()))
    }
}
