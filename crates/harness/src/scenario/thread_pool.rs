//! Runs numbered jobs on threads, under a watchdog.
//!
//! The step budget catches a task that spins through awaits. One that never awaits cannot be
//! stopped, so its thread is abandoned, its job is reported as hung, and a new thread takes over.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Debug builds of nested futures need far more than a thread's default.
const STACK_SIZE: usize = 32 << 20;

/// A job's sign of life.
#[derive(Default)]
pub struct Heartbeat(Mutex<Option<(u64, Instant, Lost)>>);

impl Heartbeat {
    /// Restarts the watchdog's time. Called before each run.
    pub fn beat(&self, seed: u64, variant: &str) {
        if let Some((_, since, lost)) = &mut *self.state() {
            (*since, lost.seed, lost.variant) = (Instant::now(), seed, variant.to_owned());
        }
    }

    fn state(&self) -> MutexGuard<'_, Option<(u64, Instant, Lost)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A job that gave no result, and why.
#[derive(Default)]
pub struct Lost {
    /// The seed and variant of the last heartbeat.
    pub seed: u64,
    pub variant: String,
    pub cause: String,
}

pub struct ThreadPool {
    pub threads: usize,
    pub watchdog: Duration,
}

impl ThreadPool {
    pub fn run_one<T: Send + 'static>(
        &self,
        work: impl Fn(&Heartbeat) -> T + Send + Sync + 'static,
    ) -> Result<T, Lost> {
        let mut received = None;
        self.run(
            1,
            move |_, heartbeat| work(heartbeat),
            |_, result| {
                received = Some(result);
                ControlFlow::Continue(())
            },
        );
        received.expect("every job is received")
    }

    /// Runs jobs `0..count`, and hands their results over in that order. Once `receive` breaks, no
    /// more are started, and those under way are still received.
    pub fn run<T: Send + 'static>(
        &self,
        count: u64,
        work: impl Fn(u64, &Heartbeat) -> T + Send + Sync + 'static,
        mut receive: impl FnMut(u64, Result<T, Lost>) -> ControlFlow<()>,
    ) {
        let (work, next, (sender, results)) =
            (Arc::new(work), Arc::new(AtomicU64::new(0)), mpsc::sync_channel(1024));
        let hire = || {
            let (work, next, sender, heartbeat) =
                (work.clone(), next.clone(), sender.clone(), Arc::new(Heartbeat::default()));
            let own = heartbeat.clone();
            let serve = move || {
                while let Ok(job) = next
                    .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |job| (job < count).then(|| job + 1))
                {
                    *own.state() = Some((job, Instant::now(), Lost::default()));
                    let result = catch_unwind(AssertUnwindSafe(|| work(job, &own)));
                    let Some((_, _, position)) = own.state().take() else { return };
                    let lost = |_| Lost {
                        cause: "the run panicked outside any simulated task".to_owned(),
                        ..position
                    };
                    let _ = sender.send(Some((job, result.map_err(lost))));
                }
                let _ = sender.send(None);
            };
            std::thread::Builder::new().stack_size(STACK_SIZE).spawn(serve).expect("cannot start a thread");
            heartbeat
        };
        let mut heartbeats: Vec<Arc<Heartbeat>> =
            (0..count.min(self.threads.max(1) as u64)).map(|_| hire()).collect();
        let (mut early, mut due) = (BTreeMap::new(), 0);
        let mut deliver = |job, result| {
            early.insert(job, result);
            while let Some(result) = early.remove(&due) {
                if receive(due, result).is_break() {
                    next.store(count, Ordering::SeqCst);
                }
                due += 1;
            }
        };
        let mut working = heartbeats.len();
        while working > 0 {
            match results.recv_timeout(self.watchdog / 10) {
                Ok(Some((job, result))) => deliver(job, result),
                Ok(None) => working -= 1,
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
            }
            for heartbeat in &mut heartbeats {
                let hung = heartbeat.state().take_if(|(_, since, _)| since.elapsed() > self.watchdog);
                if let Some((job, _, position)) = hung {
                    let cause = format!(
                        "the run was still going after {:?} of real time: a task spins or blocks without awaiting",
                        self.watchdog
                    );
                    deliver(job, Err(Lost { cause, ..position }));
                    *heartbeat = hire();
                }
            }
        }
    }
}
