//! The signals that ask sessim itself to stop.

use crate::error::Error;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use tokio::signal::unix::{SignalKind, signal};

/// Traps INT and TERM, and calls `react` on another thread at each.
pub fn on_interrupt(react: impl Fn() + Send + 'static) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let (mut interrupt, mut terminate) = {
        let _inside = runtime.enter();
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    let watch = async move {
        loop {
            tokio::select! { biased; _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            react();
        }
    };
    std::thread::Builder::new().spawn(move || runtime.block_on(watch)).map(drop)
}

/// A flag that Ctrl-C sets, as a request to stop and keep the results. A second one ends the process at once.
pub fn interrupt_flag() -> Result<Arc<AtomicBool>, Error> {
    let requested = Arc::new(AtomicBool::new(false));
    let flag = requested.clone();
    let react = move || {
        if flag.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    };
    on_interrupt(react).map_err(|error| Error::CannotRun(format!("cannot trap Ctrl-C: {error}")))?;
    Ok(requested)
}
