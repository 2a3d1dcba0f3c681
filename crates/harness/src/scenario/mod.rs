//! Scenario files: reading them, running them on either world, and judging the result.

pub mod event_pattern;
pub mod fields;
mod gathered;
pub mod load;
pub mod nearest_pass;
mod outcome;
pub mod run;
pub mod runner;
pub mod snapshot;
pub mod steps;
#[cfg(test)]
mod tests;
pub mod thread_pool;

use serde_json::Value;
use sessim_wire::text::Source;
use std::sync::Arc;
use std::time::Duration;
use steps::Step;

/// A scenario that has been read and checked.
#[derive(Clone)]
pub struct Scenario {
    pub id: String,
    pub summary: String,
    pub source: Arc<Source>,
    /// The seed to use when the command line gives none.
    pub seed: Option<u64>,
    /// One for each combination of swept values.
    pub variants: Vec<Arc<Variant>>,
    /// The document as written, for those who keep keys of their own in it.
    pub document: Arc<Value>,
}

/// A scenario with its swept values filled in.
#[derive(Clone)]
pub struct Variant {
    /// Such as `how=kill,side=host`; empty without a sweep.
    pub label: String,
    /// `given` first, as steps.
    pub steps: Vec<Step>,
    pub best_effort: bool,
    pub pid_pool: Option<u32>,
    pub calm: Option<Duration>,
    /// The most that each of a run's first reads gets. No file sets it.
    pub read_size: Option<usize>,
}
