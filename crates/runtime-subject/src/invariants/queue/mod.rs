//! Checkers of the interrupt queue.

pub(crate) mod aborts;
pub(crate) mod delivery;
mod reader;
pub(crate) mod replays;
pub(crate) mod timing;
