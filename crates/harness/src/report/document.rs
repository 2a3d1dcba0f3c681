//! All the results of one command, and the exit status that follows from them.

use super::outcome::{Outcome, Verdict};
use super::totals::Totals;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::time::Duration;

pub(crate) const FORMAT: u32 = 1;

/// The document that `--json` prints.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub inconclusive: u64,
    #[serde(default)]
    pub expected_failures: u64,
    pub runs: u64,
    pub simulated_ms: u64,
    pub wall_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exploration: Option<Exploration>,
    /// The command stopped before it had judged all that it was asked to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    /// What it could not write, such as a baseline. The results stand all the same.
    #[serde(skip)]
    pub errors: Vec<String>,
    /// What one command adds, such as `isolation` or `orphans`.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
    pub results: Vec<Outcome>,
}

/// What `explore` adds to a report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exploration {
    pub first_seed: u64,
    /// Which of the `shard_count` shards this covers.
    pub shards: Vec<u64>,
    pub shard_count: u64,
    pub defects: Vec<String>,
    pub interrupted: bool,
    #[serde(flatten)]
    pub totals: Totals,
}

impl Report {
    /// `failures` are the only results; the seeds that passed are just counted.
    pub fn of_exploration(exploration: Exploration, failures: Vec<Outcome>, wall: Duration) -> Self {
        let Totals { runs, simulated_ms, .. } = exploration.totals;
        let passed = runs - failures.len() as u64;
        Self { passed, runs, simulated_ms, exploration: Some(exploration), ..Self::new(failures, wall) }
    }

    pub fn new(results: Vec<Outcome>, wall: Duration) -> Self {
        let count = |verdict| results.iter().filter(|outcome| outcome.verdict == verdict).count() as u64;
        Self {
            format: FORMAT,
            passed: count(Verdict::Pass),
            failed: count(Verdict::Fail),
            skipped: count(Verdict::Skip),
            inconclusive: count(Verdict::Inconclusive),
            expected_failures: count(Verdict::ExpectedFail),
            runs: results.iter().map(|outcome| outcome.runs).sum(),
            simulated_ms: results.iter().map(|outcome| outcome.simulated_ms).sum(),
            wall_ms: wall.as_millis() as u64,
            results,
            ..Self::default()
        }
    }

    /// 1 if something failed, else 3 if something could not be told or done, else 0.
    pub fn exit_status(&self, strict: bool) -> u8 {
        let any =
            |verdict| self.results.iter().any(|outcome| outcome.verdict == verdict && outcome.counts(strict));
        let was_interrupted = self.exploration.as_ref().is_some_and(|exploration| exploration.interrupted);
        match any(Verdict::Inconclusive) || was_interrupted || self.incomplete || !self.errors.is_empty() {
            _ if any(Verdict::Fail) => 1,
            true => 3,
            false => 0,
        }
    }
}
