//! Sits between a host and a provider, keeps a journal, and injects faults.
//!
//! `sessim wrap`, the installed stand-ins, the breaking fault of each provider check and the
//! faults of `check-host` are all this one program. `sessim_wire::rules` says what the rules
//! do, `relay` performs that, and `pump` and `http` move the bytes.

mod http;
pub mod journal;
mod pump;
mod redact;
mod relay;
mod signals;
mod stdio;
mod steering;
mod supervise;

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

pub use framing::{Carrier, Decoder, Framing};
pub use journal::Journal;
pub use redact::{Redactor, Streams};
use sessim_wire::framing;
pub(crate) use sessim_wire::json_text;
pub use sessim_wire::rules::{Faults, ID_POINTERS, Side, is_request};
pub use signals::ORPHAN_COMMAND;

/// What to do around one launch of a provider.
#[derive(Default)]
pub struct Interposer {
    pub faults: Faults,
    pub seed: u64,
    /// Which launch this is, from 1, for rules that name one.
    pub launch: u64,
    pub journal: Option<Journal>,
    /// A Unix socket on which a test waits to steer this launch.
    pub steering: Option<PathBuf>,
}

impl Interposer {
    /// Runs `provider` and ends this process the way the provider ended.
    /// Returns only if it could not be started.
    pub fn run(self, mut provider: Command) -> io::Error {
        if self.faults.rules.is_empty() && self.journal.is_none() && self.steering.is_none() {
            // With nothing to do, the surest way to change nothing is to become the provider.
            return provider.exec();
        }
        match supervise::run(self, provider) {
            Err(error) => error,
        }
    }
}

/// Locks a mutex whose data stays usable even if a thread panicked while holding it.
fn lock<T: ?Sized>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
