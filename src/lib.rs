//! Deterministic simulation and conformance tests for programs that host coding agents.

mod builtin;
mod invariants;
mod runtime;
mod subject;

pub use builtin::subject as runtime_subject;
pub use invariants::{Checker, Invariant};
pub use sessim_fakes as fakes;
pub use sessim_world as world;
pub use subject::{Framing, Plan, Program, Subject};
