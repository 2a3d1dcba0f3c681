//! What is known while one scenario is checked.

use crate::Subject;
use crate::scenario::steps::StepKind;
use serde_json::Value;
use sessim_wire::template::Variables;
use sessim_wire::text::Problem;
use std::collections::BTreeSet;

/// Steps, variables and top-level keys that a caller's scenarios have beside those of every subject.
#[derive(Clone, Copy, Default)]
pub struct Extension {
    pub steps: &'static [&'static [StepKind]],
    pub variables: &'static [&'static str],
    pub keys: &'static [&'static str],
}

/// Nobody reads more than this many problems of one file.
pub(super) const PROBLEMS_MAX: usize = 100;

/// The names that a scenario has, and what has been found wrong so far.
pub(super) struct Scope<'a> {
    pub subject: &'a Subject,
    pub extension: Extension,
    /// From `as` and `moment`. A hold may name an actor before its request does.
    pub names: BTreeSet<String>,
    pub executables: BTreeSet<String>,
    /// Each name that a fixture defines, with that fixture's key.
    pub fixtures: BTreeSet<(String, String)>,
    pub variables: BTreeSet<String>,
    pub problems: Vec<Problem>,
    /// The variables that have been filled in already, to suggest.
    pub filled: Option<&'a Variables>,
    /// False if its sweep or an ancestor failed to load. That might have defined any name, so none is refused.
    pub knows_all_names: bool,
    /// Requests may be wrong on purpose.
    pub best_effort: bool,
}

impl<'a> Scope<'a> {
    pub fn new(subject: &'a Subject, extension: Extension) -> Self {
        let (names, executables, fixtures) = Default::default();
        Self {
            subject,
            extension,
            names,
            executables,
            fixtures,
            variables: BTreeSet::new(),
            problems: Vec::new(),
            filled: None,
            knows_all_names: true,
            best_effort: false,
        }
    }

    pub fn is_full(&self) -> bool {
        self.problems.len() >= PROBLEMS_MAX
    }

    pub fn refuse(&mut self, problem: impl FnOnce() -> Problem) {
        if !self.is_full() {
            self.problems.push(problem());
        }
    }
}

/// A map's entries. Anything else has none.
pub(super) fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}
