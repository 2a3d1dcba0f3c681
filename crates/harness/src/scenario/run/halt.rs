//! Ends a run early: its trace has grown too large, it has reached outside its folder, or the
//! machine has failed it.

use super::Failure;
use super::weight;
use sessim_world::trace::Event;
use std::cell::{Cell, OnceCell};
use tokio::sync::Notify;

/// A trace is kept whole in memory.
const EVENTS_MAX: usize = 2_000_000;
const BYTES_MAX: usize = 1 << 30;

#[derive(Default)]
pub struct Halt {
    cause: OnceCell<Failure>,
    is_machines_fault: Cell<bool>,
    called: Notify,
    events: Cell<usize>,
    traced_bytes: Cell<usize>,
    sent_bytes: Cell<usize>,
}

impl Halt {
    /// Ends the run. If it has been ended already, the earlier cause is kept.
    pub fn call(&self, cause: Failure) {
        self.cause.get_or_init(|| cause.halted(self.events.get()));
        self.called.notify_one();
    }

    /// Ends the run as inconclusive, and discards whatever failure it has found.
    pub fn blame_machine(&self, cause: String) {
        self.is_machines_fault.set(self.is_machines_fault.get() || self.cause.get().is_none());
        self.call(Failure::blameless(cause));
    }

    pub fn is_machines_fault(&self) -> bool {
        self.is_machines_fault.get()
    }

    pub fn cause(&self) -> Option<&Failure> {
        self.cause.get()
    }

    pub async fn called(&self) {
        self.called.notified().await;
    }

    /// Counts an event, and says whether the trace has room for it.
    pub fn admits(&self, event: &Event) -> bool {
        self.traced_bytes.update(|bytes| bytes + weight::of_event(event));
        if self.events.get() == EVENTS_MAX {
            self.call(Failure::blameless("the trace grows past the limit of 2,000,000 events"));
            return false;
        }
        let has_room = self.has_room_for(0);
        self.events.update(|events| events + usize::from(has_room));
        has_room
    }

    /// Says whether the trace could take `size` more bytes. If not, it takes nothing from now on.
    pub fn has_room_for(&self, size: usize) -> bool {
        let has_room = self.traced_bytes.get() + size <= BYTES_MAX;
        if !has_room {
            self.traced_bytes.set(BYTES_MAX + 1);
            self.call(Failure::blameless("the trace grows past the limit of 1 GiB"));
        }
        has_room
    }

    /// Counts bytes that wait for a process to read them, and so are in no event yet.
    pub fn count_sent(&self, size: usize) {
        self.sent_bytes.update(|bytes| bytes + size);
        if self.sent_bytes.get() > BYTES_MAX {
            self.call(Failure::blameless("the scenario sends more than the limit of 1 GiB"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sessim_world::process::ProcessId;
    use sessim_world::trace::{EventKind, Label};

    #[test]
    fn the_event_after_the_last_that_fits_halts_the_run() {
        let label = Label::new(ProcessId { pid: 2, started: 0 }, "p", None);
        let (halt, event) =
            (Halt::default(), Event::new(Default::default(), label, None, EventKind::PowerLoss {}));
        assert!((0..EVENTS_MAX).all(|_| halt.admits(&event)) && halt.cause().is_none());
        assert!(!halt.admits(&event));
        assert_eq!(halt.cause().unwrap().message, "the trace grows past the limit of 2,000,000 events");
    }
}
