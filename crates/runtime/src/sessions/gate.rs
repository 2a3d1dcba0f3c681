//! How the part of the runtime that keeps leases has its say over Codex sessions.

use crate::Result;
use futures_util::future::LocalBoxFuture;
use sessim_world::process::ProcessId;
use std::collections::BTreeMap;

/// The thread that a provider has shown to have open.
#[derive(Clone, Debug)]
pub(crate) struct Opened {
    pub thread: String,
    /// Its rollout, if the provider named one.
    pub rollout: Option<String>,
}

/// Leave to start a provider.
pub(crate) struct Permit {
    pub token: String,
    /// The thread on the session's lease, and the variables with which a provider finds it.
    pub thread: Option<String>,
    pub env: BTreeMap<String, String>,
}

/// Called for the Codex sessions that requests drive. All but `before_request` run under the
/// session's lock, so they must not call `launch`, `prove`, `stop` or `register`.
pub(crate) trait Gate {
    /// May refuse an open, restore or prompt before it has touched the running provider.
    fn before_request<'a>(&'a self, session: &'a str) -> LocalBoxFuture<'a, Result<()>>;

    /// May refuse. The session's previous provider is gone by now.
    fn before_spawn<'a>(&'a self, session: &'a str) -> LocalBoxFuture<'a, Result<Permit>>;

    /// An error stops the process.
    fn spawned<'a>(
        &'a self,
        session: &'a str,
        token: &'a str,
        process: ProcessId,
    ) -> LocalBoxFuture<'a, Result<()>>;

    /// An error stops the process.
    fn opened<'a>(
        &'a self,
        session: &'a str,
        token: &'a str,
        opened: Opened,
    ) -> LocalBoxFuture<'a, Result<()>>;

    /// No process of this spawn is left, or none was started.
    fn gone<'a>(&'a self, session: &'a str, token: &'a str) -> LocalBoxFuture<'a, ()>;
}
