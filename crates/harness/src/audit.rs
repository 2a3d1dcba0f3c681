//! Judging a whole trace at once, rule by rule, with a count of the cases.

use crate::report::Judged;
use sessim_world::trace::Event;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// The trace of a finished run, and the verdicts on it so far. See [`Subject::auditor`](crate::Subject::auditor).
///
/// A rule is named `INVARIANT/RULE`, as it was given to [`Invariant::of_rules`](crate::Invariant::of_rules).
/// `at` is the index of the last event that a verdict rests on.
pub struct Audit<'a> {
    events: &'a [Event],
    /// Invariants that the trace cannot be held to, each from an event on.
    blinded: Vec<(&'a str, usize)>,
    counts: RefCell<BTreeMap<&'static str, Judged>>,
    broken: RefCell<BTreeMap<&'static str, (usize, String)>>,
}

pub(crate) fn invariant_of(rule: &str) -> &str {
    rule.split_once('/').map_or(rule, |(invariant, _)| invariant)
}

impl<'a> Audit<'a> {
    pub(crate) fn new(events: &'a [Event], blinded: Vec<(&'a str, usize)>) -> Self {
        Self { events, blinded, counts: RefCell::default(), broken: RefCell::default() }
    }

    /// The whole trace.
    pub fn events(&self) -> &'a [Event] {
        self.events
    }

    /// Counts a case of `rule` as judged. Unless it `holds`, the run fails with the complaint.
    pub fn require(&self, rule: &'static str, at: usize, holds: bool, complaint: impl FnOnce() -> String) {
        if self.blinded.iter().any(|(invariant, from)| at >= *from && *invariant == invariant_of(rule)) {
            return self.excuse(rule);
        }
        self.counts.borrow_mut().entry(rule).or_default().judged += 1;
        if !holds && self.broken.borrow().get(rule).is_none_or(|(first, _)| at < *first) {
            let at = at.min(self.events.len().saturating_sub(1));
            self.broken.borrow_mut().insert(rule, (at, complaint()));
        }
    }

    /// Counts a case of `rule` that a fault kept from being judged.
    pub fn excuse(&self, rule: &'static str) {
        self.counts.borrow_mut().entry(rule).or_default().excused += 1;
    }

    pub(crate) fn counts(&self) -> impl Iterator<Item = (String, Judged)> + use<> {
        self.counts.take().into_iter().map(|(rule, counts)| (rule.to_owned(), counts))
    }

    /// Each broken rule's first complaint, earliest first.
    pub(crate) fn complaints(&self) -> Vec<(&'static str, usize, String)> {
        let mut all =
            Vec::from_iter(self.broken.take().into_iter().map(|(rule, (at, text))| (rule, at, text)));
        all.sort_by_key(|(_, at, _)| *at);
        all
    }
}
