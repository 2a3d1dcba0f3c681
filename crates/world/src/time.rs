use crate::{Either, World};
use std::time::Duration;
use std::{fmt, io};

pub use tokio::time::Instant;

/// The deadline passed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedOut;

impl fmt::Display for TimedOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("timed out")
    }
}

impl std::error::Error for TimedOut {}

impl From<TimedOut> for io::Error {
    fn from(_: TimedOut) -> Self {
        io::ErrorKind::TimedOut.into()
    }
}

struct RunningTimer<'a>(&'a World);

impl Drop for RunningTimer<'_> {
    fn drop(&mut self) {
        self.0.backend.count_timer(-1);
    }
}

impl World {
    /// The monotonic clock.
    pub fn now(&self) -> Instant {
        Instant::now()
    }

    /// The wall clock, in milliseconds since 1970.
    pub fn unix_ms(&self) -> u64 {
        self.backend.unix_ms()
    }

    /// Waits for `duration`, to the millisecond.
    pub async fn sleep(&self, duration: Duration) {
        self.sleep_until(self.deadline(duration)).await;
    }

    /// Waits until `deadline`.
    pub async fn sleep_until(&self, deadline: Instant) {
        self.backend.count_timer(1);
        let _running = RunningTimer(self);
        tokio::time::sleep_until(deadline).await;
    }

    /// Runs `work` for at most `limit`.
    pub async fn timeout<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Result<T, TimedOut> {
        self.timeout_at(self.deadline(limit), work).await
    }

    /// Runs `work` until `deadline`. If both are ready, the work wins.
    pub async fn timeout_at<T>(
        &self,
        deadline: Instant,
        work: impl Future<Output = T>,
    ) -> Result<T, TimedOut> {
        match crate::task::first_of(work, self.sleep_until(deadline), || true).await {
            Either::Left(value) => Ok(value),
            Either::Right(()) => Err(TimedOut),
        }
    }

    /// Accounts for computation just done. The simulator lets that much time pass, since a busy
    /// loop would otherwise stop its clock; the OS only lets other tasks run.
    pub async fn charge(&self, work: Duration) {
        self.backend.charge(work).await;
    }

    fn deadline(&self, after: Duration) -> Instant {
        // Durations come from settings and peers, and adding a huge one would panic.
        const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        self.now() + after.min(A_YEAR)
    }
}
