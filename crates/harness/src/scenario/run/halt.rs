//! Ends a run before its time: its trace has grown too large, or it has overstepped its bounds.

use super::Failure;
use sessim_world::trace::{Event, EventKind};
use std::cell::{Cell, OnceCell};
use tokio::sync::Notify;

/// A trace is kept whole in memory.
const EVENTS_MAX: usize = 2_000_000;
const BYTES_MAX: usize = 1 << 30;

#[derive(Default)]
pub struct Halt {
    cause: OnceCell<Failure>,
    called: Notify,
    events: Cell<usize>,
    traced_bytes: Cell<usize>,
    sent_bytes: Cell<usize>,
}

impl Halt {
    /// The first cause stands.
    pub fn call(&self, cause: Failure) {
        self.cause.get_or_init(|| cause.halted(self.events.get()));
        self.called.notify_one();
    }

    pub fn cause(&self) -> Option<&Failure> {
        self.cause.get()
    }

    pub async fn called(&self) {
        self.called.notified().await;
    }

    /// Counts an event, and says whether the trace has room for it.
    pub fn admits(&self, event: &Event) -> bool {
        if let EventKind::PipeWrite { text, .. }
        | EventKind::PipeRead { text: Some(text), .. }
        | EventKind::PtyWrite { text, .. }
        | EventKind::PtyOutput { text, .. }
        | EventKind::FileRead { text, .. }
        | EventKind::FileWrite { text, .. }
        | EventKind::TcpWrite { text, .. } = &event.kind
        {
            self.traced_bytes.update(|bytes| bytes + text.len());
        }
        if self.events.get() < EVENTS_MAX && self.traced_bytes.get() <= BYTES_MAX {
            self.events.update(|events| events + 1);
            return true;
        }
        let limit = if self.events.get() < EVENTS_MAX { "1 GiB of payloads" } else { "2,000,000 events" };
        self.call(format!("the trace grows past the limit of {limit}").into());
        false
    }

    /// Counts bytes that wait for a process to read them, and so are in no event yet.
    pub fn count_sent(&self, size: usize) {
        self.sent_bytes.update(|bytes| bytes + size);
        if self.sent_bytes.get() > BYTES_MAX {
            self.call("the scenario sends more than the limit of 1 GiB".into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sessim_world::process::ProcessId;
    use sessim_world::trace::Label;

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
