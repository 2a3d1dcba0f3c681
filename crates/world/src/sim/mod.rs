//! The simulated world: a seeded scheduler, a clock that jumps, and a small model of Linux.
//!
//! A run is one future in a paused tokio runtime. That future owns every simulated task, polls one
//! ready task at a time as the seed directs, and lets tokio jump to the next timer when none is
//! ready. So `tokio::time` and `tokio::sync` work unchanged, and waiting costs nothing.

mod backend;
mod fs;
mod kernel;
mod machine;
mod mount;
mod net;
mod panics;
mod pipe;
mod process;
mod pty;
mod scheduler;

pub use mount::mount;

use crate::Main;
use crate::observe::{Machine, Observer};
use kernel::Kernel;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// The folder that a simulated run lives in.
const ROOT: &str = "/sim";

/// The wall clock when a run begins: 2026-01-01T00:00:00Z.
const EPOCH_MS: u64 = 1_767_225_600_000;

/// The seed of the one schedule with no choices in it: tasks run until they block, oldest first,
/// reads are never cut short, and a power loss drops all that it may.
#[doc(hidden)]
pub const FIXED_SEED: u64 = 0;

/// What a run depends on. The same configuration and driver give the same trace.
#[doc(hidden)]
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// The source of every choice.
    pub seed: u64,
    /// What [launchers](crate::launcher) can name.
    pub programs: Arc<BTreeMap<String, Main>>,
    /// The defects for which [`World::planted`](crate::World::planted) is true.
    pub defects: Vec<String>,
    /// How many pids are cycled through. A small pool makes reuse common.
    pub pid_pool: u32,
}

impl Config {
    /// A run with no defects and a large pool of pids.
    pub fn new(seed: u64, programs: Arc<BTreeMap<String, Main>>) -> Self {
        Self { seed, programs, defects: Vec::new(), pid_pool: 32_000 }
    }
}

/// Why a run was cut short.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Abort {
    /// A task panicked.
    Panic { process: String, message: String },
    /// Tasks kept running and used up the step budget.
    Spin { process: String, steps: u64 },
    /// A task was started behind the scheduler's back.
    StrayTask { process: String },
    /// The driver was still waiting after a simulated day.
    Stuck,
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Panic { process, message } => write!(f, "a task of {process} panicked: {message}"),
            Self::Spin { process, steps } => {
                write!(f, "{process} spins: it was still busy when the budget of {steps} steps ran out")
            }
            Self::StrayTask { process } => write!(
                f,
                "{process} called tokio::spawn, so the seed no longer decides the order of tasks; use World::spawn"
            ),
            Self::Stuck => f.write_str("the run was still waiting after a simulated day"),
        }
    }
}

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
