//! A run's sign of life, for a watchdog on another thread.

use std::sync::atomic::{AtomicU64, Ordering};

/// Tells a slow run from a tested program that never yields. One thread runs, and any may read.
#[derive(Default)]
pub struct Pulse(AtomicU64);

impl Pulse {
    /// The number of the poll in which a tested program's task is running now. `None` while the simulator,
    /// the driver or the checkers are at work.
    pub fn turn(&self) -> Option<u64> {
        Some(self.0.load(Ordering::Relaxed)).filter(|count| count % 2 == 1)
    }

    /// Calls `poll`, and counts it as a tested program's.
    pub(super) fn take_turn<T>(&self, poll: impl FnOnce() -> T) -> T {
        let count = self.0.load(Ordering::Relaxed);
        self.0.store(count + 1, Ordering::Relaxed);
        let polled = poll();
        self.0.store(count + 2, Ordering::Relaxed);
        polled
    }
}
