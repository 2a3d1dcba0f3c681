//! OpenCode 1.19.
//!
//! Like the real server, it queues a prompt that comes during a run, answers only the newest at the next step,
//! forgets the queue on an abort, reports idle twice after an abort or an error, and replays no event.
//!
//! All its files but `commands`, `agents`, `failure`, `session` and `store` are one state machine, `Server`.

mod agent;
mod agents;
mod commands;
mod compaction;
mod failure;
mod listings;
mod ordered;
mod prompt;
mod requests;
mod routes;
mod server;
mod session;
mod store;
mod subagents;
mod tool_calls;

pub(super) use commands::{COMMAND, main};
