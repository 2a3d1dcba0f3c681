//! What one run of a host left to judge it by.

use super::process::Finished;
use crate::interposer::journal::Entry;
use std::time::Duration;

#[derive(Default)]
pub(super) struct Evidence {
    pub client: Finished,
    pub queued: Option<Finished>,
    pub later: Option<Finished>,
    pub daemon: Option<Finished>,
    /// Whether a cancel reached the provider, or it was ended.
    pub stopped: bool,
    /// The journal up to the later prompt.
    pub journal: Vec<Entry>,
    /// The processes that outlived the host.
    pub leftovers: Vec<Leftover>,
    /// Which limit the host passed. The run ended there.
    pub flood: Option<String>,
    /// How long the machine kept the host waiting.
    pub lost: Duration,
}

pub(super) enum Leftover {
    /// Either process of a stand-in: the interposer or the bare fake.
    Provider,
    /// What the fault `orphan` started.
    ProvidersChild,
    /// Something of the host's own, by its command line.
    Other(String),
}
