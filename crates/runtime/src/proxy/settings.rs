//! The proxy's timeouts and limits.

use std::time::Duration;

use serde::Deserialize;
use sessim_world::units::duration;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QueueSettings {
    /// How long a message may stay pending before its recovery begins.
    #[serde(deserialize_with = "duration")]
    pub interrupt_timeout: Duration,
    /// How long after an abort to wait for the aborted update.
    #[serde(deserialize_with = "duration")]
    pub aborted_update_timeout: Duration,
    /// How long after an abort to wait for idle.
    #[serde(deserialize_with = "duration")]
    pub idle_timeout: Duration,
    /// The time from one recovery's end to the next one's beginning.
    #[serde(deserialize_with = "duration")]
    pub next_recovery_delay: Duration,
    /// How long an accepted replay may take to start.
    #[serde(deserialize_with = "duration")]
    pub start_timeout: Duration,
    /// How long after an error to wait for idle before asking for the status.
    #[serde(deserialize_with = "duration")]
    pub error_grace: Duration,
    #[serde(deserialize_with = "duration")]
    pub retry_delay: Duration,
    pub call_tries: u32,
    pub pending_limit: usize,
}

impl Default for QueueSettings {
    fn default() -> Self {
        Self {
            interrupt_timeout: Duration::from_secs(3),
            aborted_update_timeout: Duration::from_secs(5),
            idle_timeout: Duration::from_secs(10),
            next_recovery_delay: Duration::from_millis(50),
            start_timeout: Duration::from_secs(30),
            error_grace: Duration::from_secs(1),
            retry_delay: Duration::from_millis(200),
            call_tries: 3,
            pending_limit: 64,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProxySettings {
    /// The server's command line, up to `serve`.
    pub command: Vec<String>,
    /// How long the server may take to listen, and how long it may be out of reach later.
    #[serde(deserialize_with = "duration")]
    pub connect_timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub call_timeout: Duration,
    /// How long the event stream may carry no bytes. The server's heartbeat comes every 10 s.
    #[serde(deserialize_with = "duration")]
    pub silence_timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub reconnect_delay: Duration,
}

impl Default for ProxySettings {
    fn default() -> Self {
        Self {
            command: vec!["opencode".to_owned()],
            connect_timeout: Duration::from_secs(25),
            call_timeout: Duration::from_secs(10),
            silence_timeout: Duration::from_secs(45),
            reconnect_delay: Duration::from_millis(200),
        }
    }
}
