//! How long this process has been suspended: by STOP, a frozen container or a paused virtual machine.
//!
//! Not all of those send a signal, so a thread looks at the clock often, and a long gap is a pause.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(50);
const GAP_MIN: Duration = Duration::from_millis(300);

/// When the clock was last looked at, and the sum of the pauses until then.
static SEEN: LazyLock<Mutex<(Instant, Duration)>> =
    LazyLock::new(|| Mutex::new((Instant::now(), Duration::ZERO)));

static IS_WATCHED: LazyLock<bool> = LazyLock::new(|| {
    let watch = || loop {
        look();
        std::thread::sleep(TICK);
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn::<_, ()>(watch).is_ok()
});

fn look() -> Duration {
    let (last, paused) = &mut *SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let gap = last.elapsed();
    *last += gap;
    if gap >= GAP_MIN {
        *paused += gap;
    }
    *paused
}

fn paused_so_far() -> Duration {
    // The caller reads the clock too, since after a pause it may wake before the watching thread does.
    if *IS_WATCHED { look() } else { Duration::ZERO }
}

/// Measures time, and keeps pauses apart from the rest.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    paused_before: Duration,
    started: Instant,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { paused_before: paused_so_far(), started: Instant::now() }
    }

    /// The time since the start, without the pauses.
    pub fn awake(&self) -> Duration {
        self.started.elapsed().saturating_sub(paused_so_far() - self.paused_before)
    }

    /// A sentence about the pauses since the start, if there were any.
    pub fn suspension(&self) -> Option<String> {
        let paused = paused_so_far() - self.paused_before;
        (!paused.is_zero()).then(|| format!("sessim was suspended for {:.1}s", paused.as_secs_f64()))
    }
}
