//! A simulated machine for a driver that is no task: it acts, lets some time pass, and looks again.

use super::kernel::Kernel;
use super::machine::SimMachine;
use super::{Abort, Config};
use crate::observe::{Machine, Observer};
use crate::{Either, task};
use std::future::poll_fn;
use std::rc::Rc;
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};

/// Make it outside any tokio runtime. Dropping it ends all its processes.
pub struct Stepped {
    kernel: Rc<Kernel>,
    machine: Rc<SimMachine>,
    runtime: Runtime,
}

impl Stepped {
    pub fn new(config: Config, observer: Rc<dyn Observer>) -> Self {
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build();
        let runtime = runtime.expect("a runtime without I/O needs nothing from the OS");
        let kernel = runtime.block_on(async { Kernel::new(config, observer) });
        Self { machine: Rc::new(SimMachine::new(&kernel)), kernel, runtime }
    }

    /// Does something as the driver, while all else stands still. It must not wait for another process.
    pub fn act<T>(&self, act: impl AsyncFnOnce(Rc<dyn Machine>) -> T) -> T {
        self.runtime.block_on(act(self.machine.clone()))
    }

    /// Runs the processes until `time` has passed and all of them wait.
    pub fn run_for(&self, time: Duration) -> Result<(), Abort> {
        let tasks = tokio::task::unconstrained(poll_fn(|cx| self.kernel.poll_tasks(cx)));
        match self.runtime.block_on(async { task::first_of(tasks, tokio::time::sleep(time), || true).await })
        {
            Either::Left(ended) => ended,
            Either::Right(()) => Ok(()),
        }
    }
}

impl Drop for Stepped {
    fn drop(&mut self) {
        let _entered = self.runtime.enter();
        self.kernel.shut_down();
    }
}
