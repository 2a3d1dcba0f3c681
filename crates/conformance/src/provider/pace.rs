//! How much time a provider gets. A slow provider is no broken one, so the plain exchange is timed, and the
//! other checks get more time in proportion.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sessim_world::trace::{Event, EventKind, Stream};

/// How many times as long as in the plain exchange a start or a turn may take, on top of `--timeout`.
const MARGIN: u32 = 3;
/// How many times `--timeout` the very first start may take, unless a profile says.
const FIRST_START: u32 = 2;

/// What the plain exchange took.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Pace {
    /// Until the provider's first output on stdout.
    start: Duration,
    rest: Duration,
}

#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub check: Duration,
    /// What each launch adds.
    pub launch: Duration,
}

impl Pace {
    pub fn of(events: &[Event]) -> Self {
        let is_output = |event: &&Event| matches!(&event.kind, EventKind::Frame { frame } if frame.pipe.stream == Stream::Stdout);
        let start = events.iter().find(is_output).map_or(Duration::ZERO, |event| event.at);
        Pace { start, rest: events.last().map_or(start, |event| event.at).saturating_sub(start) }
    }
}

impl Allowance {
    /// There is no `pace` until the plain exchange is over.
    pub fn new(timeout: Duration, start_timeout: Option<Duration>, pace: Option<Pace>) -> Self {
        match pace {
            None => Allowance { check: timeout, launch: start_timeout.unwrap_or(timeout * FIRST_START) },
            Some(Pace { start, rest }) => Allowance {
                check: timeout + rest * MARGIN,
                launch: start_timeout.unwrap_or_default().max(start * MARGIN),
            },
        }
    }
}
