//! Recordings and OpenCode event exports: as scenarios, and as scripts for a fake.

mod opencode;
mod recording;
mod replay;
mod scenario;

pub use recording::Recording;
