//! Checkers of the interrupt queue.

pub(crate) mod aborts;
pub(crate) mod delivery;
pub(crate) mod replays;
mod story;
pub(crate) mod timing;
