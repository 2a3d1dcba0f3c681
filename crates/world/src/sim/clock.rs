//! The wall clock, which can be set, and the time since the boot, which cannot.

use super::config::EPOCH_MS;
use super::kernel::Kernel;
use rustix::io::Errno;
use std::cell::Cell;
use std::io;
use std::time::Duration;

/// About 50 years, which keeps the wall clock after 1970.
const OFFSET_MS_MAX: u64 = 50 * 365 * 24 * 3_600_000;

#[derive(Default)]
pub(super) struct Clock {
    /// How far the local wall clock has been set, in all.
    stepped_ms: Cell<i64>,
    suspended_ms: Cell<u64>,
}

impl Clock {
    pub fn step(&self, by_ms: i64) -> io::Result<()> {
        let sum = self.stepped_ms.get().saturating_add(by_ms);
        (sum.unsigned_abs() <= OFFSET_MS_MAX).then(|| self.stepped_ms.set(sum)).ok_or(Errno::INVAL.into())
    }

    pub fn suspend(&self, time: Duration) -> io::Result<()> {
        let sum = self.suspended_ms.get().saturating_add(time.as_millis() as u64);
        (sum <= OFFSET_MS_MAX).then(|| self.suspended_ms.set(sum)).ok_or(Errno::INVAL.into())
    }

    /// How far the boot time has moved. Linux gives it in whole seconds.
    pub fn boot_shift_ms(&self) -> i64 {
        self.stepped_ms.get().div_euclid(1000) * 1000
    }
}

impl Kernel {
    /// The time on a wall clock that nobody has set. Start times in the trace go by it.
    pub fn true_ms(&self) -> u64 {
        EPOCH_MS + self.elapsed.get().as_millis() as u64 + self.clock.suspended_ms.get()
    }

    pub fn unix_ms(&self, remote: bool) -> u64 {
        self.true_ms().saturating_add_signed(if remote { 0 } else { self.clock.stepped_ms.get() })
    }
}
