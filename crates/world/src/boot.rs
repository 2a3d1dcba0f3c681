//! Which start of which machine this is, and how that shows in processes' start times.

use crate::World;
use crate::process::ProcessId;

/// One start of a machine. With it, a process can be recognised after the clock has been set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Boot {
    /// New at each start of the machine or container, whose pids then begin afresh.
    pub id: String,
    /// The same after a restart and under another name, if the machine has such an id.
    pub machine: Option<String>,
    /// What this process counts start times from, in milliseconds since 1970. Setting the wall clock
    /// moves it for processes that start later, so only `started - at` is the same for all of them.
    pub at: u64,
}

impl World {
    /// The present start of the machine. `None` where processes cannot be looked up.
    pub fn boot(&self) -> Option<Boot> {
        self.backend.boot()
    }

    /// A process of the trace, as this process sees it.
    pub(crate) fn as_seen(&self, id: ProcessId) -> ProcessId {
        ProcessId { started: id.started.saturating_add_signed(self.backend.boot_shift_ms()), ..id }
    }

    /// The reverse.
    pub(crate) fn as_traced(&self, id: ProcessId) -> ProcessId {
        ProcessId { started: id.started.saturating_add_signed(-self.backend.boot_shift_ms()), ..id }
    }
}
