//! The signals that ask sessim itself to stop.

use crate::error::Error;
use sessim_world::os;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio::signal::unix::{SignalKind, signal};

/// How long the command has to end by itself after TERM.
const TERM_GRACE: Duration = Duration::from_secs(8);

/// Traps INT and TERM, and calls `react` on another thread at each. TERM ends the process in any case.
pub fn on_interrupt(react: impl Fn() + Send + 'static) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut interrupt, mut terminate) = {
        let _inside = runtime.enter();
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    let watch = async move {
        loop {
            tokio::select! {
                biased;
                _ = interrupt.recv() => {}
                _ = terminate.recv() => drop(tokio::spawn(end_after_grace())),
            }
            react();
        }
    };
    std::thread::Builder::new().spawn(move || runtime.block_on(watch)).map(drop)
}

async fn end_after_grace() {
    tokio::time::sleep(TERM_GRACE).await;
    os::descendants::kill_descendants();
    os::die_by("TERM")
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
