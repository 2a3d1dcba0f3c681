//! Deterministic simulation and conformance tests for programs that host coding agents.

mod cli;
mod scenario_tests;

pub use cli::{command, main};
#[doc(hidden)]
pub use scenario_tests::run_scenario_tests;
pub use sessim_fakes as fakes;
pub use sessim_harness::{Checker, Form, Framing, Invariant, Plan, Program, Subject};
pub use sessim_world as world;

/// The session runtime that ships with sessim, with its fakes, invariants and scenarios.
#[cfg(feature = "runtime")]
pub fn runtime_subject() -> Subject {
    static SCENARIOS: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/scenarios");
    sessim_runtime_subject::subject().scenarios(sessim_harness::files::embedded("scenarios", &SCENARIOS))
}
