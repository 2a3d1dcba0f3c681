//! All the results of one command, and the exit status that follows from them.

use super::outcome::{Level, Outcome, Verdict};
use super::totals::Totals;
use crate::error::Error;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::time::Duration;

pub(crate) const FORMAT: u32 = 1;
const SHARDS_NAMED: usize = 10;

/// The document that `--json` prints.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// The exit status. [`Self::conclude`] works it out, and every form of the report shows it.
    #[serde(default)]
    pub status: u8,
    /// Why the command is no pass, other than for a result's verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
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
    /// What it could not do, such as start the provider or write a baseline. Any results stand all the same.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    /// One of the errors is in the user's input.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bad_input: bool,
    /// It was made by `merge`, so a missing shard keeps it from passing.
    #[serde(skip)]
    pub is_merged: bool,
    /// What one command adds, such as `isolation` or `orphans`.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
    pub results: Vec<Outcome>,
}

/// What `explore` adds to a report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exploration {
    pub first_seed: u64,
    /// How many seeds all the shards were to run, unless a time bounded them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seeds: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_ms: Option<u64>,
    /// Those that the seeds chose among.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workloads: Vec<String>,
    /// Where whole explorations were merged: the first seed of each, and how many it ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joined: Vec<(u64, u64)>,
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

    /// The report of a command that ended before it had results.
    pub fn of_error(error: &Error) -> Self {
        let (errors, bad_input) = (vec![error.cause()], !matches!(error, Error::CannotRun(_)));
        Self { errors, bad_input, incomplete: true, ..Self::new(Vec::new(), Duration::ZERO) }
    }

    /// Lets each `should` affect the exit status, here and in any merge.
    pub fn make_strict(&mut self) {
        self.results.iter_mut().for_each(|outcome| outcome.strict = outcome.level == Some(Level::Should));
    }

    /// Sets `status` and `doubts`: 1 if something failed, else 2 for bad input, else 3 if something
    /// could not be told or done, else 0.
    pub fn conclude(&mut self) {
        let any = |verdict| self.results.iter().any(|outcome| outcome.verdict == verdict && outcome.counts());
        let (has_failed, is_unsure) = (any(Verdict::Fail), any(Verdict::Inconclusive));
        self.doubts = self.errors.iter().cloned().chain(self.gaps()).collect();
        if self.doubts.is_empty() && !is_unsure && !self.has_judged() {
            let why =
                if self.exploration.is_some() { "no seed ran" } else { "no result is a pass or a failure" };
            self.doubts.push(format!("nothing was judged: {why}"));
        }
        self.status = match is_unsure || !self.doubts.is_empty() {
            _ if has_failed => 1,
            _ if self.bad_input => 2,
            true => 3,
            false => 0,
        };
    }

    fn has_judged(&self) -> bool {
        self.exploration.as_ref().is_some_and(|exploration| exploration.totals.runs > 0)
            || self.results.iter().any(|it| !matches!(it.verdict, Verdict::Skip | Verdict::Inconclusive))
    }

    /// The reasons, other than a result, why the command did not judge all that it should have.
    fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        if self.incomplete && self.errors.is_empty() && !self.results.iter().any(|outcome| outcome.not_run) {
            gaps.push("the command stopped before it had judged everything".to_owned());
        }
        let Some(Exploration { interrupted, shards, shard_count, .. }) = &self.exploration else {
            return gaps;
        };
        if *interrupted {
            gaps.push("the exploration was interrupted before all seeds had run".to_owned());
        }
        let missing = shard_count.saturating_sub(shards.len() as u64);
        if self.is_merged && missing > 0 {
            let absent = (1..=*shard_count).filter(|shard| !shards.contains(shard)).take(SHARDS_NAMED);
            let names = Vec::from_iter(absent.map(|shard| format!("{shard}/{shard_count}"))).join(", ");
            let more = if missing > SHARDS_NAMED as u64 {
                format!(", … ({missing} in all)")
            } else {
                String::new()
            };
            gaps.push(format!("shards are missing: {names}{more}"));
        }
        gaps
    }
}
