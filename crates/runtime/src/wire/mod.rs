//! JSON-RPC over a child's pipes, one frame a line, with a bound on every buffer and every wait.
//!
//! `connection` and `reading` are one state machine.

mod connection;
mod lines;
mod message;
mod reading;

pub(crate) use connection::{Connection, Junk, Limits, Unsent};
pub(crate) use message::Message;
