//! Time as the host would feel it on a machine of its own, so that load does not look like a hang.
//!
//! It samples the threads under this process. While all of them sleep, time passes. While one wants
//! a core or the disk, only the processor time that they get counts. Without Linux's /proc no thread
//! is found, and this is the wall clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use sessim_world::os::descendants::{Thread, threads_below};

const SAMPLE_INTERVAL: Duration = Duration::from_millis(50);
/// The most time that one sample may stand for. In a longer gap this process was held up too, and saw nothing.
const SAMPLE_WEIGHT_MAX: Duration = Duration::from_millis(200);

pub(super) struct Clock {
    /// The time in which the host slept or ran.
    pub spent: Duration,
    /// The part of that in which it slept.
    pub idle: Duration,
    /// The rest, in which the machine kept it waiting.
    pub lost: Duration,
    /// `None` in the simulator.
    began: Option<Instant>,
    sampled: Instant,
    /// Each thread's processor time at the last sample.
    ticks: BTreeMap<u32, u64>,
}

impl Clock {
    pub fn start() -> Self {
        let [spent, idle, lost] = [Duration::ZERO; 3];
        Self {
            spent,
            idle,
            lost,
            began: Some(Instant::now()),
            sampled: Instant::now(),
            ticks: BTreeMap::new(),
        }
    }

    /// In the simulator computing takes no time, and nobody waits for the machine.
    pub fn simulated(elapsed: Duration) -> Self {
        Self { spent: elapsed, idle: elapsed, began: None, ..Self::start() }
    }

    /// All the time since the start.
    pub fn elapsed(&self) -> Duration {
        self.began.map_or(self.spent, |began| began.elapsed())
    }

    /// Call it often.
    pub fn advance(&mut self) {
        let elapsed = self.sampled.elapsed();
        if elapsed >= SAMPLE_INTERVAL {
            self.sampled += elapsed;
            self.account(elapsed, &threads_below());
        }
    }

    fn account(&mut self, elapsed: Duration, threads: &[Thread]) {
        let before = std::mem::take(&mut self.ticks);
        self.ticks.extend(threads.iter().map(|thread| (thread.id, thread.ticks)));
        let gained = |thread: &Thread| thread.ticks.saturating_sub(*before.get(&thread.id).unwrap_or(&0));
        let mut spent = elapsed.min(SAMPLE_WEIGHT_MAX);
        if threads.iter().any(|thread| thread.is_busy) {
            let ticks: u64 = threads.iter().map(gained).sum();
            spent = spent.min(Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()));
        } else {
            self.idle += spent;
        }
        self.spent += spent;
        self.lost += elapsed - spent;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sleeping_and_running_count_and_waiting_for_a_core_does_not() {
        let tenth = rustix::param::clock_ticks_per_second() / 10;
        let mut clock = Clock::start();
        let mut sample = |is_busy, ticks| {
            clock.account(Duration::from_millis(200), &[Thread { id: 7, is_busy, ticks }]);
            [clock.spent, clock.idle, clock.lost].map(|time| time.as_millis())
        };
        assert_eq!(sample(false, 0), [200, 200, 0]);
        assert_eq!(sample(true, 0), [200, 200, 200]);
        assert_eq!(sample(true, tenth), [300, 200, 300]);
        assert_eq!(sample(true, 9 * tenth), [500, 200, 300]);
    }
}
