//! One run: one variant of a scenario, on one world, under one seed.

mod branch;
mod coverage;
pub(crate) mod determinism;
mod dialect;
mod digest;
mod entropy;
mod failure;
mod frames;
mod halt;
pub mod interleave;
mod ledger;
mod phases;
mod processes;
mod real;
mod record;
mod recorder;
pub(crate) mod responder;
mod review;
pub mod rules;
mod setup;
mod stage;
mod start;
mod story;
pub mod transcript;
mod weight;

pub use branch::{SWEEP_RUNS_MAX, SweepBranch};
pub use coverage::Coverage;
pub use dialect::Dialect;
pub use digest::Digest;
pub use failure::Failure;
pub(crate) use processes::split_ordinal;
pub use real::INTERRUPTED;
pub use record::Run;
pub use recorder::Recorder;
pub use setup::{OsLimits, Setup, Target};
pub use start::run;

pub use stage::{Moment, Stage};
pub use story::story;
