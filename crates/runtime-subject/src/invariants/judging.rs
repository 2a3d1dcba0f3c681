//! What a rule that follows the events one by one is given with each.

use super::view::View;
use std::cell::Cell;

pub(super) struct Judging<'a, S> {
    pub view: &'a View<'a>,
    /// What the rules of one area have worked out together, this event included.
    pub seen: &'a S,
    /// The index of the event.
    pub at: usize,
    rule: Cell<&'static str>,
}

impl<'a, S> Judging<'a, S> {
    pub fn new(view: &'a View<'a>, seen: &'a S, at: usize) -> Self {
        Self { view, seen, at, rule: Cell::new("") }
    }

    /// Counts a case of `rule`. An error that follows is a complaint under that rule.
    pub fn case(&self, rule: &'static str) {
        self.rule.set(rule);
        self.view.require(rule, self.at, true, String::new);
    }

    pub fn conclude(&self, verdict: Result<(), String>) {
        let rule = self.rule.take();
        if let Err(complaint) = verdict {
            assert!(!rule.is_empty(), "a complaint belongs to no rule: {complaint}");
            self.view.require(rule, self.at, false, || complaint);
        }
    }
}
