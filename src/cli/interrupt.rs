//! Ctrl-C as a request to stop and keep the results. A second one ends the process at once.

use sessim_harness::command::{Error, on_interrupt};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub(super) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Traps INT and TERM from now on.
    pub fn trap() -> Result<Self, Error> {
        let requested = Arc::new(AtomicBool::new(false));
        let flag = requested.clone();
        let react = move || {
            if flag.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        };
        on_interrupt(react).map_err(|error| Error::CannotRun(format!("cannot trap Ctrl-C: {error}")))?;
        Ok(Self(requested))
    }

    /// Set once a stop is requested.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.0.clone()
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
