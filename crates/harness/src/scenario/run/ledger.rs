//! The scenario's requests to the subject, and what became of them.

use serde_json::{Value, json};
use sessim_wire::text::Origin;
use sessim_world::process::{ExitStatus, ProcessId};
use sessim_world::trace::{EventKind, Label};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

/// A result or an error, and when it came.
pub type Answer = (Result<Value, Value>, Duration);

#[derive(Clone)]
struct Entry {
    method: String,
    served_by: ProcessId,
    outcome: Option<Answer>,
    /// Where it is written, and the error codes that fail the run even if no step collects them.
    fatal: Option<(Origin, &'static [&'static str])>,
}

impl Entry {
    fn misunderstanding(&self) -> Option<(Origin, Value)> {
        let ((origin, codes), (outcome, _)) = self.fatal.as_ref().zip(self.outcome.as_ref())?;
        let error = outcome.as_ref().err().filter(|error| codes.iter().any(|code| error["code"] == *code))?;
        Some((origin.clone(), error.clone()))
    }
}

#[derive(Clone, Default)]
pub struct Ledger {
    entries: BTreeMap<String, Entry>,
    /// The actors with no outcome yet, by who serves them.
    pending: BTreeMap<ProcessId, BTreeSet<String>>,
    unnamed: usize,
    /// The first forbidden error among requests whose name a later request has taken over.
    misunderstanding: Option<(Origin, Value)>,
}

impl Ledger {
    /// Returns the actor: `name`, or else a number.
    pub fn open(&mut self, name: Option<&str>, method: &str, served_by: ProcessId) -> Result<String, String> {
        self.unnamed += usize::from(name.is_none());
        let actor = name.map_or_else(|| format!("#{}", self.unnamed), str::to_owned);
        if self.is_pending(&actor) {
            return Err(format!("an earlier step called {actor} is still pending"));
        }
        let entry = Entry { method: method.to_owned(), served_by, outcome: None, fatal: None };
        let earlier = self.entries.insert(actor.clone(), entry);
        self.misunderstanding = self.misunderstanding.take().or_else(|| earlier?.misunderstanding());
        self.pending.entry(served_by).or_default().insert(actor.clone());
        Ok(actor)
    }

    pub fn forbid(&mut self, actor: &str, origin: &Origin, codes: &'static [&'static str]) {
        self.entries.get_mut(actor).into_iter().for_each(|entry| entry.fatal = Some((origin.clone(), codes)));
    }

    /// The first request that the subject rejected as malformed, although its step did not expect that.
    pub fn misunderstanding(&self) -> Option<(Origin, Value)> {
        self.misunderstanding.clone().or_else(|| self.entries.values().find_map(Entry::misunderstanding))
    }

    /// Only the first outcome counts. A second one is still in the trace, for the invariants.
    pub fn conclude(&mut self, actor: &str, outcome: Answer) {
        if let Some(entry) = self.entries.get_mut(actor) {
            entry.outcome.get_or_insert(outcome);
            self.pending.entry(entry.served_by).or_default().remove(actor);
        }
    }

    pub fn outcome(&self, actor: &str) -> Option<Answer> {
        self.entries.get(actor)?.outcome.clone()
    }

    pub fn is_open(&self, actor: &str) -> bool {
        self.entries.contains_key(actor)
    }

    pub fn is_pending(&self, actor: &str) -> bool {
        self.entries.get(actor).is_some_and(|entry| entry.outcome.is_none())
    }

    pub fn any_pending_at(&self, process: ProcessId) -> bool {
        self.pending.get(&process).is_some_and(|actors| !actors.is_empty())
    }

    pub fn process_ended(&mut self, process: &Label, status: &ExitStatus, at: Duration) {
        for actor in self.pending.remove(&process.id).into_iter().flatten() {
            let message = format!("{} ended with {status} before it answered", process.name);
            self.conclude(&actor, (Err(json!({ "code": "lost", "message": message })), at));
        }
    }

    /// What a message from the subject means.
    pub fn interpret(&self, message: &Value) -> EventKind {
        let part = |key: &str| message.get(key).cloned().map(Arc::new);
        match (message.get("id"), message["method"].as_str().map(str::to_owned)) {
            (Some(id), Some(method)) => {
                EventKind::Callback { id: id.clone(), method, params: part("params").unwrap_or_default() }
            }
            (None, Some(method)) => EventKind::Notice { method, params: part("params").unwrap_or_default() },
            (_, None) => {
                let id = sessim_wire::template::as_text(&message["id"]);
                let method = self.entries.get(&id).map(|entry| entry.method.clone()).unwrap_or_default();
                EventKind::Reply {
                    id: id.into(),
                    method,
                    result: part("result"),
                    error: part("error").filter(|error| !error.is_null()),
                }
            }
        }
    }
}
