//! Deterministic simulation and conformance tests for programs that host coding agents.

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
mod subject;

pub use builtin::subject as runtime_subject;
pub use cli::{command, main};
#[doc(hidden)]
pub use harness::run_scenario_tests;
pub use invariants::{Checker, Invariant};
pub use sessim_fakes as fakes;
pub use sessim_world as world;
pub use subject::{Framing, Plan, Program, Subject};
