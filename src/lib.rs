//! Deterministic simulation and conformance tests for programs that host coding agents.
//!
//! What these pages leave out is for the built-in subject alone, and may change in any release.

mod builtin;
mod cli;
mod conformance;
mod explore;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod harness;
mod invariants;
mod report;
mod runtime;
mod scenario;
mod signals;
mod subject;

pub use builtin::subject as runtime_subject;
pub use cli::{command, main};
#[doc(hidden)]
pub use harness::run_scenario_tests;
pub use invariants::{Checker, Invariant};
pub use sessim_fakes as fakes;
pub use sessim_world as world;
pub use subject::{Framing, Plan, Program, Subject};
