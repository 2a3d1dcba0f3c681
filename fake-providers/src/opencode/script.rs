//! The keys of the OpenCode fake's script.

use crate::turn::{self, Span};
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Script {
    #[serde(skip)]
    pub model: turn::Script,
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
    /// Whether a tool call needs permission. The default comes from `OPENCODE_CONFIG_CONTENT`.
    pub ask: Option<bool>,
    /// The first event stream gets the events from the first prompt on, however late it opens. The real
    /// server is slow enough to hide a host's late subscription.
    pub backlog: bool,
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
