//! Each event satisfies one `expect` at most.

use super::Stage;
use crate::scenario::event_pattern::EventPattern;
use sessim_world::process::ProcessId;
use sessim_world::trace::Event;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::time::Duration;

/// What is looked for, among which events, and what the names in it mean.
type Search = (Vec<EventPattern>, Range<usize>, BTreeMap<String, ProcessId>);

#[derive(Default)]
pub(super) struct Taken {
    events: BTreeSet<usize>,
    /// Where each search last ended. Starting over would make a long scenario quadratic.
    ends: HashMap<Search, usize>,
}

impl Taken {
    pub fn forget_from(&mut self, first_event: usize) {
        self.events.retain(|index| *index < first_event);
        self.ends.clear();
    }
}

impl Stage {
    /// Takes the first match within `span` that no step has taken, waiting for one if need be.
    pub(crate) async fn take_event(
        &self,
        patterns: &[EventPattern],
        span: &Range<usize>,
        wait: Duration,
    ) -> Option<(usize, Event)> {
        let search = (patterns.to_vec(), span.clone(), self.recorder.processes.borrow().aliases.clone());
        let mut searched = self.taken.borrow().ends.get(&search).copied().unwrap_or(span.start);
        let kinds: Vec<_> = patterns.iter().map(EventPattern::trace_kind).collect();
        let is_free = |index| index < span.end && !self.taken.borrow().events.contains(&index);
        let (index, event) = self.until(&kinds, wait, || self.find(patterns, &mut searched, is_free)).await?;
        let mut taken = self.taken.borrow_mut();
        taken.events.insert(index);
        taken.ends.insert(search, searched);
        Some((index, event))
    }
}
