//! Scenario files: reading them, running them on either world, and judging the result.

pub(crate) mod event_pattern;
pub(crate) mod judge;
pub(crate) mod load;
pub(crate) mod outcome;
pub(crate) mod pattern;
pub(crate) mod pool;
pub(crate) mod run;
pub(crate) mod save;
pub(crate) mod snapshot;
pub(crate) mod steps;
pub(crate) mod template;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod walk;

use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use steps::Step;
use text::Source;

/// A scenario that has been read and checked.
pub(crate) struct Scenario {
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
pub(crate) struct Variant {
    /// Such as `how=kill,side=host`; empty without a sweep.
    pub label: String,
    /// `given` first, as steps.
    pub steps: Vec<Step>,
    pub best_effort: bool,
    pub pid_pool: Option<u32>,
    pub calm: Option<Duration>,
}
