//! Deterministic simulation and conformance tests for programs that host coding agents.
//!
//! | To test | Start with |
//! |---|---|
//! | Code as it is, from a `#[test]` or `#[tokio::test]` | [`StandIns`] |
//! | A binary or example, against every check of hosts | `host_tests!`, with the feature `checks` |
//! | Code that is ported to [`world::World`] | [`Library`] or [`Subject`], then [`explore`] and [`scenario_tests!`] |

mod before_main;
mod cli;
mod testing;

pub use cli::{command, main};
#[doc(hidden)]
pub use insta as __insta;
pub use serde_json::{Value, json};
pub use sessim_conformance::stand_ins::{Hold, On, Script, StandIns, Turn, Wait, Yaml};
pub use sessim_fakes as fakes;
pub use sessim_harness::{
    Audit, Checker, Form, Framing, Invariant, InvariantKind, Library, Plan, Program, Prompt, Provider,
    Subject,
};
pub use sessim_world as world;
#[cfg(feature = "checks")]
pub use testing::Host;
#[cfg(feature = "checks")]
#[doc(hidden)]
pub use testing::run_host_tests;
#[doc(hidden)]
pub use testing::run_scenario_tests;
pub use testing::{Failed, Passed, explore, run};

/// The session runtime that ships with sessim, with its fakes, invariants and scenarios.
#[cfg(feature = "runtime")]
pub fn runtime_subject() -> Subject {
    static SCENARIOS: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/scenarios");
    sessim_runtime_subject::subject().scenarios(sessim_harness::files::embedded("scenarios", &SCENARIOS))
}
