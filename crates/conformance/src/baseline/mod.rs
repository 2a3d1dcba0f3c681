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

mod comments;

use comments::Comments;
use sessim_harness::extend::{Level, Outcome, Verdict};
use std::path::Path;

use serde_json::{Map, Value};

use sessim_harness::extend::files::{self, Readers};
use sessim_wire::text::{Origin, Problem, flow, nearest};

const LISTS: [&str; 3] = ["fail", "flaky", "skip"];

#[derive(Clone, Default)]
pub(super) struct Baseline {
    /// Each listed id with its list and note.
    entries: Vec<(String, &'static str, Value)>,
    comments: Comments,
}

impl Baseline {
    pub fn read(path: &Path, ids: &[&str]) -> Result<Self, String> {
        Self::parse(path, ids).map_err(|problem| problem.to_string())
    }

    /// What `--write-baseline` starts from: the file that it replaces, and any other entries of `applied`.
    /// With `force`, a file that is no baseline of these checks is replaced too.
    pub fn to_replace(
        path: &Path,
        ids: &[&str],
        applied: Option<&Self>,
        force: bool,
    ) -> Result<Self, String> {
        let folder = path.parent().unwrap_or(path);
        if !Path::new(".").join(folder).is_dir() || path.is_dir() {
            return Err(format!("{} is not a file in a folder that exists", path.display()));
        }
        let is_held = !files::is_stream(path) && path.metadata().is_ok_and(|found| found.len() > 0);
        let mut earlier = match is_held.then(|| Self::read(path, ids)) {
            Some(Ok(held)) => held,
            Some(Err(cause)) if !force => {
                return Err(format!(
                    "{} is not a baseline of these checks, so it is kept; --force replaces it\n{cause}",
                    path.display()
                ));
            }
            _ => return Ok(applied.cloned().unwrap_or_default()),
        };
        for entry in applied.iter().flat_map(|applied| &applied.entries) {
            if earlier.list_of(&entry.0).is_none() {
                earlier.entries.push(entry.clone());
            }
        }
        Ok(earlier)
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
        Ok(Baseline { entries, comments: Comments::of(&source.text) })
    }

    fn list_of(&self, id: &str) -> Option<&'static str> {
        self.entries.iter().find(|(listed, ..)| listed == id).map(|(_, list, _)| *list)
    }

    pub fn excuses(&self, id: &str) -> bool {
        matches!(self.list_of(id), Some("fail" | "flaky"))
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
            (_, Verdict::Fail) => return outcome.strict |= outcome.level == Some(Level::Should),
            _ => return,
        };
        (outcome.verdict, outcome.message, outcome.surprise) = (Verdict::Fail, surprise, true);
    }

    /// Replaces the file in one step. It keeps the notes and comments, the flaky checks, and the
    /// entries of checks that gave no verdict this time.
    pub fn write(&self, path: &Path, results: &[Outcome]) -> Result<(), String> {
        let mut entries = self.entries.clone();
        for outcome in results {
            let entry = match (self.list_of(&outcome.id), outcome.verdict) {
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
        let mut text = self.comments.around("format", "format: 1");
        for list in LISTS {
            let listed = entries.iter().filter(|entry| entry.1 == list);
            let lines: String = listed
                .map(|(id, _, note)| self.comments.around(id, &format!("  {id}: {}", flow(note))))
                .collect();
            if !lines.is_empty() || self.comments.has(list) {
                text += &(self.comments.around(list, &format!("{list}:")) + &lines);
            }
        }
        files::save(path, &(text + &self.comments.at_end), Readers::Anyone)
    }
}
