use std::time::Duration;

use serde::Deserialize;
use sessim_world::units::duration;

/// The `ownership` section of the settings.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "duration")]
    pub(super) lease: Duration,
    #[serde(deserialize_with = "duration")]
    pub(super) renew_every: Duration,
    /// How far two readings of one process's start time may differ.
    #[serde(deserialize_with = "duration")]
    pub(super) start_tolerance: Duration,
    #[serde(deserialize_with = "duration")]
    pub(super) identity_timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub(super) proof_timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub(super) ready_timeout: Duration,
    /// From TERM to KILL.
    #[serde(deserialize_with = "duration")]
    pub(super) kill_after: Duration,
    #[serde(deserialize_with = "duration")]
    pub(super) stop_timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub(super) idle_wait: Duration,
    #[serde(deserialize_with = "duration")]
    pub(super) ui_timeout: Duration,
    /// How long a full pty may block a write.
    #[serde(deserialize_with = "duration")]
    pub(super) input_timeout: Duration,
    pub(super) terminal_command: Vec<String>,
    /// Default arguments. A session's own model and effort replace any that they set.
    pub(super) terminal_args: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lease: Duration::from_secs(30),
            renew_every: Duration::from_secs(10),
            start_tolerance: Duration::from_secs(2),
            identity_timeout: Duration::from_secs(5),
            proof_timeout: Duration::from_secs(15),
            ready_timeout: Duration::from_secs(30),
            kill_after: Duration::from_secs(2),
            stop_timeout: Duration::from_secs(5),
            idle_wait: Duration::from_millis(250),
            ui_timeout: Duration::from_secs(10),
            input_timeout: Duration::from_secs(30),
            terminal_command: vec!["codex".into()],
            terminal_args: Vec::new(),
        }
    }
}
