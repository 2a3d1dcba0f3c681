//! JavaScript cells: scripts that run for a session in a separate server process.
//!
//! [`client`] is the runtime's side and [`server`] is `sessim cell-host`. They speak Codex's code-mode
//! protocol, so either can be swapped for Codex's own.

mod api;
mod client;
mod framing;
mod script;
pub mod server;
mod wire;

use std::time::Duration;

use serde::Deserialize;
use sessim_world::units;

pub(super) use api::install;

/// How our server learns its limits. Codex's has the same defaults, and ignores these.
const FRAME_LIMIT_VAR: &str = "SESSIM_CELL_FRAME_LIMIT";
const LIVE_CELLS_VAR: &str = "SESSIM_LIVE_CELLS";

/// The settings under `cells`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Empty for our own server.
    command: Vec<String>,
    #[serde(deserialize_with = "units::size")]
    pub frame_limit: usize,
    live_cells: usize,
    open_requests: usize,
    #[serde(deserialize_with = "units::duration")]
    yield_time: Duration,
    #[serde(deserialize_with = "units::duration")]
    hello_timeout: Duration,
    /// Counted from the end of a request's yield time.
    #[serde(deserialize_with = "units::duration")]
    reply_timeout: Duration,
    #[serde(deserialize_with = "units::duration")]
    exit_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            frame_limit: 64 << 20,
            live_cells: 128,
            open_requests: 256,
            yield_time: Duration::from_millis(wire::YIELD_TIME_MS_DEFAULT),
            hello_timeout: Duration::from_secs(30),
            reply_timeout: Duration::from_secs(61),
            exit_timeout: Duration::from_secs(5),
        }
    }
}
