//! The failures and skips that a program is known for.
//!
//! ```yaml
//! format: 1
//! fail:
//!   ACP-EXIT-2: Why, for whoever reads this.
//! flaky:
//!   ACP-CANCEL-6: It rests on a race.
//! skip:
//!   ACP-LOAD-1: the agent does not offer loadSession
//! ```

use sessim_harness::extend::{Outcome, Verdict};
use std::path::Path;

use serde_json::{Map, Value};

use sessim_harness::extend::files::{self, write_atomically};
use sessim_wire::text::{Origin, Problem, flow, nearest};

const LISTS: [&str; 3] = ["fail", "flaky", "skip"];

/// Each listed id with its list and note.
pub(super) struct Baseline(Vec<(String, &'static str, Value)>);

impl Baseline {
    pub fn read(path: &Path, ids: &[&str]) -> Result<Self, String> {
        Self::parse(path, ids).map_err(|problem| problem.to_string())
    }

    fn parse(path: &Path, ids: &[&str]) -> Result<Self, Problem> {
        let source = files::read(path)?;
        let (document, root) = (source.parse()?, Origin::root(&source));
        if document["format"] != 1 {
            return Err(root.problem(
                "a baseline is a map with `format: 1`, `fail` and `skip`; --write-baseline makes one",
            ));
        }
        let mut entries = Vec::<(String, &str, Value)>::new();
        for (key, listed) in document.as_object().into_iter().flatten().filter(|(key, _)| *key != "format") {
            let origin = root.child(key);
            let Some(list) = LISTS.into_iter().find(|name| name == key) else {
                return Err(
                    origin.key_problem(format!("a baseline has no key `{key}`{}", nearest(key, LISTS)))
                );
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
                    return Err(origin.child(&id).key_problem(format!("{id} is in two lists")));
                }
                entries.push((id, list, note));
            }
        }
        Ok(Baseline(entries))
    }

    fn list_of(&self, id: &str) -> Option<&'static str> {
        self.0.iter().find(|(listed, ..)| listed == id).map(|(_, list, _)| *list)
    }

    /// Excuses a known failure, and fails any other change. Nothing excuses an inconclusive check.
    pub fn apply(&self, outcome: &mut Outcome) {
        let surprise = match (self.list_of(&outcome.id), outcome.verdict) {
            (Some("fail" | "flaky"), Verdict::Fail) => return outcome.verdict = Verdict::ExpectedFail,
            (Some(list @ ("fail" | "skip")), Verdict::Pass) => {
                format!("it passes, but the baseline lists it under `{list}`; take it out")
            }
            (list, Verdict::Skip) if list != Some("skip") => {
                format!("it is skipped, which the baseline does not list: {}", outcome.message)
            }
            _ => return,
        };
        (outcome.verdict, outcome.message, outcome.surprise) = (Verdict::Fail, surprise, true);
    }

    /// Replaces the file in one step. From `earlier` it keeps the notes, the flaky checks, and the
    /// entries of checks that gave no verdict this time.
    pub fn write(path: &Path, results: &[Outcome], earlier: Option<&Baseline>) -> Result<(), String> {
        let mut entries = earlier.map(|earlier| earlier.0.clone()).unwrap_or_default();
        for outcome in results {
            let entry = match (earlier.and_then(|earlier| earlier.list_of(&outcome.id)), outcome.verdict) {
                (Some("flaky"), Verdict::Pass | Verdict::Fail)
                | (Some("fail"), Verdict::Fail)
                | (Some("skip"), Verdict::Skip)
                | (_, Verdict::Inconclusive) => continue,
                (_, Verdict::Fail) => Some(("fail", &outcome.summary)),
                (_, Verdict::Skip) => Some(("skip", &outcome.message)),
                _ => None,
            };
            entries.retain(|(id, ..)| *id != outcome.id);
            entries.extend(entry.map(|(list, note)| (outcome.id.clone(), list, note.as_str().into())));
        }
        entries.sort_by_cached_key(|(id, ..)| files::natural_order(id));
        let mut text = "format: 1\n".to_owned();
        for list in LISTS {
            let lines = entries
                .iter()
                .filter(|entry| entry.1 == list)
                .map(|(id, _, note)| format!("  {id}: {}\n", flow(note)));
            text.extend(
                Some(lines.collect::<String>())
                    .filter(|lines| !lines.is_empty())
                    .map(|lines| format!("{list}:\n{lines}")),
            );
        }
        write_atomically(path, text.as_bytes())
            .map_err(|error| format!("cannot write {}: {error}", path.display()))
    }
}
