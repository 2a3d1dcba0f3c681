//! OpenCode 2.2.
//!
//! A prompt waits in its session's inbox until an *execution* delivers it: at the next step if it steers, and
//! after the answer if it is queued. An interrupt leaves the inbox as it is. No event is replayed.
//!
//! All its files but `commands` and `session` are one state machine, `Server`.

mod commands;
mod execution;
mod routes;
mod server;
mod session;
mod tool_calls;

pub(super) use commands::{COMMAND, main};
