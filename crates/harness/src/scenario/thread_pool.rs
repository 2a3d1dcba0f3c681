//! Runs numbered jobs on threads, under a watchdog.
//!
//! The step budget catches a task that spins through awaits. One that never awaits cannot be
//! stopped, so its thread is abandoned, its job is reported as hung, and a new thread takes over.

use crate::pauses::Stopwatch;
use crate::report::Verdict;
use sessim_world::os::shortage;
use sessim_world::sim::Pulse;
use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Debug builds of nested futures need far more than a thread's default.
pub(super) const STACK_SIZE: usize = 32 << 20;
/// However short the watchdog's time, a task that has not yielded for less than this is not blamed.
const STILLNESS_MIN: Duration = Duration::from_secs(1);
/// A result may hold a whole trace, so the threads wait for a receiver that falls further behind than this.
const BACKLOG_MAX: usize = 16;

thread_local! {
    static PULSE: Arc<Pulse> = Arc::default();
}

/// The pulse of the simulated runs on this thread.
pub(super) fn pulse() -> Arc<Pulse> {
    PULSE.with(Arc::clone)
}

/// A job's sign of life.
#[derive(Default)]
pub struct Heartbeat(Mutex<Option<Watched>>);

struct Watched {
    job: u64,
    position: Lost,
    since_beat: Stopwatch,
    pulse: Arc<Pulse>,
    /// The task poll that was last seen running, and the time at which it was first seen.
    seen: (Option<u64>, Duration),
}

impl Watched {
    fn new(job: u64, position: Lost) -> Self {
        Self { job, position, since_beat: Stopwatch::start(), pulse: pulse(), seen: (None, Duration::ZERO) }
    }

    /// Says whether to give the job up, and if so notes why.
    fn is_lost(&mut self, watchdog: Duration) -> bool {
        let (now, turn) = (self.since_beat.awake(), self.pulse.turn());
        let was_in_overtime = self.seen.0.is_some() && self.seen.1 > watchdog;
        let has_moved = turn != self.seen.0;
        if has_moved {
            self.seen = (turn, now);
        }
        let is_still = now.saturating_sub(self.seen.1) >= STILLNESS_MIN.max(watchdog / 2);
        let (verdict, cause) = match now > watchdog {
            // If a poll is running, it is watched a little longer, to tell a stuck task from a slow run.
            true if turn.is_none() || has_moved && was_in_overtime => {
                (Verdict::Inconclusive, "the tested program is not stuck, and --watchdog gives it longer")
            }
            true if is_still => (Verdict::Fail, "a task spins or blocks without awaiting"),
            _ => return false,
        };
        self.position.verdict = verdict;
        self.position.cause = format!("the run was still going after {watchdog:?} of real time: {cause}");
        true
    }
}

impl Heartbeat {
    /// Restarts the watchdog's time. Called before each run.
    pub fn beat(&self, seed: u64, variant: &str) {
        if let Some(watched) = &mut *self.state() {
            *watched =
                Watched::new(watched.job, Lost { seed, variant: variant.to_owned(), ..Lost::default() });
        }
    }

    fn state(&self) -> MutexGuard<'_, Option<Watched>> {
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
    /// A failure only if the tested program is to blame.
    pub verdict: Verdict,
}

impl Lost {
    fn blameless(self, cause: String) -> Self {
        Self { cause, verdict: Verdict::Inconclusive, ..self }
    }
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
            (Arc::new(work), Arc::new(AtomicU64::new(0)), mpsc::sync_channel(BACKLOG_MAX));
        let hire = || -> io::Result<Arc<Heartbeat>> {
            let (work, next, sender, heartbeat) =
                (work.clone(), next.clone(), sender.clone(), Arc::new(Heartbeat::default()));
            let own = heartbeat.clone();
            let serve = move || {
                while let Some(job) = take_job(&next, count) {
                    *own.state() = Some(Watched::new(job, Lost::default()));
                    let result = catch_unwind(AssertUnwindSafe(|| work(job, &own)));
                    let Some(Watched { position, .. }) = own.state().take() else { return };
                    let lost =
                        |_| position.blameless("the run panicked outside the tested program".to_owned());
                    let _ = sender.send(Some((job, result.map_err(lost))));
                }
                let _ = sender.send(None);
            };
            std::thread::Builder::new().stack_size(STACK_SIZE).spawn(serve).map(|_| heartbeat)
        };
        // If the machine refuses a thread, the others do its share.
        let mut refusal = None;
        let mut hire = || hire().map_err(|error| refusal = Some(error)).ok();
        let mut heartbeats = Vec::from_iter((0..count.min(self.threads.max(1) as u64)).map_while(|_| hire()));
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
            match results.recv_timeout((self.watchdog / 10).min(STILLNESS_MIN)) {
                Ok(Some((job, result))) => deliver(job, result),
                Ok(None) => working -= 1,
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
            }
            for heartbeat in &mut heartbeats {
                let hung = heartbeat.state().take_if(|watched| watched.is_lost(self.watchdog));
                if let Some(Watched { job, position, .. }) = hung {
                    deliver(job, Err(position));
                    match hire() {
                        Some(successor) => *heartbeat = successor,
                        None => working -= 1,
                    }
                }
            }
        }
        let Some(error) = refusal else { return };
        let cause = shortage::describe(&error).unwrap_or_else(|| error.to_string());
        while let Some(job) = take_job(&next, count) {
            deliver(job, Err(Lost::default().blameless(format!("cannot start a thread: {cause}"))));
        }
    }
}

fn take_job(next: &AtomicU64, count: u64) -> Option<u64> {
    next.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |job| (job < count).then(|| job + 1)).ok()
}
