//! Ctrl-C as a request to stop and keep the results. A second one ends the process at once.

use super::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use tokio::signal::unix::{SignalKind, signal};

#[derive(Default)]
pub(super) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Traps INT and TERM from now on.
    pub fn trap() -> Result<Self, Error> {
        Self::watch().map_err(|error| Error::CannotRun(format!("cannot trap Ctrl-C: {error}")))
    }

    fn watch() -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let (mut interrupt, mut terminate) = {
            let _entered = runtime.enter();
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        let requested = Arc::new(AtomicBool::new(false));
        let flag = requested.clone();
        let watch = async move {
            loop {
                tokio::select! { biased; _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
                if flag.swap(true, Ordering::Relaxed) {
                    std::process::exit(130);
                }
            }
        };
        std::thread::Builder::new().spawn(move || runtime.block_on(watch))?;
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
