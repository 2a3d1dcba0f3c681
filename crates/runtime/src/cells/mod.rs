//! JavaScript cells: scripts that run for a session in a separate server process.
//!
//! `client` is the runtime's side and [`server`] is `sessim cell-host`. They speak Codex's code-mode
//! protocol, so either can be swapped for Codex's own.

mod api;
mod client;
mod framing;
mod script;
pub mod server;
mod wire;

use std::time::Duration;

use crate::settings::section;
use sessim_world::units::{duration, size};

pub(super) use api::{install, parameters};

/// How our server learns its limits. Codex's has the same defaults, and ignores these.
const FRAME_LIMIT_VAR: &str = "SESSIM_CELL_FRAME_LIMIT";
const LIVE_CELLS_VAR: &str = "SESSIM_LIVE_CELLS";

section! {
    /// The settings under `cells`.
    Settings {
        /// Empty for our own server.
        command: Vec<String> = Vec::new(),
        pub frame_limit: usize as "size" = 64 << 20,
        live_cells: usize = 128,
        open_requests: usize = 256,
        yield_time: Duration as "duration" = Duration::from_millis(wire::YIELD_TIME_MS_DEFAULT),
        hello_timeout: Duration as "duration" = Duration::from_secs(30),
        /// Counted from the end of a request's yield time.
        reply_timeout: Duration as "duration" = Duration::from_secs(61),
        exit_timeout: Duration as "duration" = Duration::from_secs(5),
    }
}
