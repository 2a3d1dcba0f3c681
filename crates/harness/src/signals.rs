//! The signals that ask sessim itself to stop.

use std::io;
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
