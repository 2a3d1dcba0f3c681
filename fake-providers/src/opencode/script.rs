//! The keys of the OpenCode fake's script.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::turn::{self, Span};

/// A hundredth of the real one, so that tests of retries are quick.
const BACKOFF: Duration = Duration::from_millis(20);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Script {
    #[serde(skip)]
    pub model: turn::Script,
    /// 1 or 2. Both are installed as `opencode`.
    pub opencode_version: Option<u8>,
    /// Every well-known model provider counts as connected, with no key and no login.
    pub signed_in: bool,
    /// The wait before the first retry, where the model names none. The real one is 2s.
    pub backoff: Option<Span>,
    /// Never run: only orders and `events` say what happens.
    pub manual: bool,
    /// The id of the first session, so that recorded events can name it.
    pub session: Option<String>,
    /// Played from the first prompt on.
    pub events: Vec<TimedEvent>,
    /// The gap between two steps of a run.
    pub pause: Option<Span>,
    /// The gap between taking a prompt and beginning its run. An abort in that gap misses the run.
    pub lag: Option<Span>,
    /// What it reports when a run is aborted or fails.
    pub ending: Option<Vec<Ending>>,
    /// The time from an abort's events to its answer.
    pub unwind: Option<Span>,
    pub heartbeat: Option<Span>,
    /// Whether a tool call needs permission. By default OpenCode's settings say.
    pub ask: Option<bool>,
    /// The first event stream gets the events from the first prompt on, however late it opens. The real
    /// server is slow enough to hide a host's late subscription.
    pub backlog: bool,
}

impl Script {
    /// The wait before a retry, numbered from 1. It doubles, up to `growth_max` times the first.
    pub fn backoff(&self, retry: u32, growth_max: u32) -> Duration {
        self.backoff.map_or(BACKOFF, |first| first.0) * (1 << (retry - 1).min(8)).min(growth_max)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Ending {
    Error,
    Idle,
    /// The assistant message, with its error.
    Update,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TimedEvent {
    /// The time since the event before.
    pub after: Option<Span>,
    pub event: Value,
}
