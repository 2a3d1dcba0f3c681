//! INV-3: one request, one answer.

use super::{Follower, Judging};
use sessim_world::trace::{Event, EventKind, Phase};
use sessim_world::units::show_duration;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

rules! {
    Liveness "INV-3" "Unless the runtime crashes, it answers each request exactly once, by the time every timeout has passed.";
    ONCE "once" "No request is answered twice.",
    ANSWERED "answered" "Every request is answered.",
}

#[derive(Default)]
pub(super) struct RequestsAnswered {
    /// Each open request's method, and when it was made.
    open: BTreeMap<Arc<str>, (String, Duration)>,
    answered: BTreeSet<Arc<str>>,
}

impl Follower<()> for RequestsAnswered {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Request { id, method, .. } => {
                self.answered.remove(id);
                self.open.insert(id.clone(), (method.clone(), event.at));
            }
            // Each line that is no request is refused with a null id.
            EventKind::Reply { id, method, .. } if &**id != "null" => {
                self.open.remove(id);
                cx.case(ONCE);
                if !self.answered.insert(id.clone()) {
                    return Err(format!(
                        "{method} ({id}) was answered twice, so its caller cannot tell which outcome holds"
                    ));
                }
            }
            EventKind::Exit { status } if event.process.runs("runtime") && status.code.is_none() => {
                self.open.clear()
            }
            EventKind::Phase { phase: Phase::Shutdown } => {
                cx.case(ANSWERED);
                if let Some((id, (method, since))) = self.open.first_key_value() {
                    let waited = show_duration(event.at - *since);
                    return Err(format!(
                        "{method} ({id}) has no answer after {waited}, though faults have stopped and every timeout has passed"
                    ));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
