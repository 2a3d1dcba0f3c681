//! Where in the trace the events of each kind are, so that a search passes over the other kinds.

use crate::scenario::event_pattern::kind_of;
use sessim_world::trace::Event;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Index(BTreeMap<String, Places>);

#[derive(Default)]
struct Places {
    found: Vec<usize>,
    /// How many events have been looked at.
    seen: usize,
}

impl Index {
    /// The first event of this kind at or after `from`. The trace may only have grown since the last call.
    pub fn next(&mut self, events: &[Event], kind: &str, from: usize) -> Option<usize> {
        let Places { found, seen } = match self.0.get_mut(kind) {
            Some(places) => places,
            None => self.0.entry(kind.to_owned()).or_default(),
        };
        found.extend((*seen..events.len()).filter(|place| kind_of(&events[*place]) == kind));
        *seen = events.len();
        found.get(found.partition_point(|place| *place < from)).copied()
    }
}
