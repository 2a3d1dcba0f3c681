//! Checkers over the trace. They see events and nothing else. A few read the runtime's log lines, so
//! rewording one can blind a checker; the test of the planted defects then fails.

pub(crate) mod cells;
pub(crate) mod credentials;
pub(crate) mod ownership;
pub(crate) mod queue;
pub(crate) mod sessions;
