//! Describes a program under test, and runs, explores and reports on its scenarios.
//!
//! Use it through the crate `sessim`. The hidden modules serve sessim's command line and its checks,
//! and may change in any release.

#[doc(hidden)]
pub mod command;
mod describe;
mod error;
mod explore;
#[doc(hidden)]
pub mod extend;
#[doc(hidden)]
pub mod files;
mod flags;
mod invariant;
mod messages;
mod pauses;
mod report;
mod scenario;
mod scratch;
mod signals;
mod subject;

pub use invariant::{Checker, Invariant};
pub use subject::{Form, Framing, Plan, Program, Subject};
