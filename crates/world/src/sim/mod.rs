//! The simulated world: a seeded scheduler, a clock that jumps, and a small model of Linux.
//!
//! A run is one future in a paused tokio runtime. That future owns every simulated task, polls one
//! ready task at a time as the seed directs, and lets tokio jump to the next timer when none is
//! ready. So `tokio::time` and `tokio::sync` work unchanged, and waiting costs nothing.
//!
//! The kernel, its scheduler and its processes, pipes, ptys, sockets and disk are one state machine.

mod backend;
mod clock;
mod config;
mod descriptors;
mod front;
mod fs;
mod kernel;
mod machine;
mod mount;
mod net;
mod panics;
mod pipe;
mod process;
mod pty;
mod pulse;
mod scheduler;
mod stepped;
mod strangers;

pub use config::{Config, FIXED_SEED};
#[doc(hidden)]
pub use descriptors::Channel;
#[doc(hidden)]
pub use front::Front;
#[doc(hidden)]
pub use fs::{Change, Watch};
pub use mount::mount;
pub use pulse::Pulse;
pub use scheduler::Abort;
#[doc(hidden)]
pub use stepped::Stepped;

use crate::observe::{Machine, Observer};
use kernel::Kernel;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

/// Runs `driver` as the first process of a new machine, and ends all the others when it returns.
///
/// Call it outside any tokio runtime. Runs on different threads are independent.
#[doc(hidden)]
pub fn run<T: 'static, F: Future<Output = T> + 'static>(
    config: Config,
    observer: Rc<dyn Observer>,
    driver: impl FnOnce(Rc<dyn Machine>) -> F,
) -> Result<T, Abort> {
    const HORIZON: Duration = Duration::from_secs(24 * 3600);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let runtime = runtime.expect("a runtime without I/O needs nothing from the OS");
    let _entered = runtime.enter();
    let kernel = Kernel::new(config, observer);
    kernel.config.read_size.into_iter().for_each(|size| kernel.scheduler.keep_reads_to(size));
    let machine = Rc::new(machine::SimMachine::new(&kernel));
    let value = Rc::new(Cell::new(None));
    let (work, slot, finished) = (driver(machine.clone()), value.clone(), kernel.clone());
    machine.world().spawn(async move {
        slot.set(Some(work.await));
        finished.scheduler.finish();
    });
    let tasks = tokio::task::unconstrained(std::future::poll_fn(|cx| kernel.poll_tasks(cx)));
    let ended = runtime.block_on(async { tokio::time::timeout(HORIZON, tasks).await });
    kernel.shut_down();
    ended.unwrap_or(Err(Abort::Stuck))?;
    value.take().ok_or(Abort::Stuck)
}
