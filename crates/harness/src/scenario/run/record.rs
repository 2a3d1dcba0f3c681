//! What a run left.

use super::Coverage;
use super::failure::Failure;
use sessim_world::trace::Event;
use std::collections::BTreeSet;
use std::time::Duration;

pub struct Run {
    pub seed: u64,
    pub events: Vec<Event>,
    pub digest: u64,
    /// The step that failed, or whatever else cut the run short.
    pub failure: Option<Failure>,
    pub violations: Vec<Violation>,
    pub unchecked: Vec<String>,
    /// By rule, or by stock invariant.
    pub judged: std::collections::BTreeMap<String, crate::report::Judged>,
    pub marks: BTreeSet<String>,
    pub coverage: Coverage,
    /// For each `each` rule, how many points it passed.
    pub points: Vec<usize>,
    /// Each choice of `interleave`: the actor that went, then the others that could have.
    pub choices: Vec<Vec<String>>,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.failure.is_none() && self.violations.is_empty()
    }

    pub fn elapsed(&self) -> Duration {
        self.events.last().map_or(Duration::ZERO, |event| event.at)
    }
}

/// An invariant that fired.
#[derive(Clone, Debug)]
pub struct Violation {
    pub id: String,
    /// Which of its rules, if an auditor judged it.
    pub rule: Option<&'static str>,
    pub message: String,
    /// The index of the event at which it did.
    pub event: usize,
}
