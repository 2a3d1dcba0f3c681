//! Turns a log into a session that a fake can play, and into a scenario.
//!
//! `records` cuts a file into JSON values, a reader for its kind builds a `Conversation` from them, and
//! `script` writes that as the turns of a fake's script. All else starts from those turns. Our own
//! recordings also keep each message as it was, which `replay` and `verbatim` play.

mod conversation;
mod launches;
mod literal;
mod log;
mod readers;
mod recording;
mod records;
mod replay;
mod scenario;
mod script;
mod session;
mod steps;
mod timed_events;
mod verbatim;

pub use literal::literal;
pub use log::Log;
pub use recording::Recording;
pub use scenario::Imported;
pub use session::Session;
