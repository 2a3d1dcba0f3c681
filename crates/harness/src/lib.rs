//! Describes a program under test, and runs, explores and reports on its scenarios.
//!
//! Use it through the crate `sessim`. The hidden modules serve sessim's command line and its checks,
//! and may change in any release.

mod audit;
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
mod host_rule;
mod invariant;
mod library;
mod messages;
mod pauses;
mod report;
mod scenario;
mod scratch;
mod signals;
mod stock;
mod subject;

pub use audit::Audit;
pub use invariant::{Checker, Invariant, Kind as InvariantKind};
pub use library::Library;
pub use subject::{Form, Framing, Plan, Program, Prompt, Provider, Subject};
