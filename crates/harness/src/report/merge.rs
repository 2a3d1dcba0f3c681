//! Reading saved reports and adding them up.

use super::document::{FORMAT, Report};
use crate::files;
use std::path::Path;

const FILE_SIZE_MAX: u64 = 256 << 20;

impl Report {
    pub fn read(path: &Path) -> Result<Self, String> {
        let source = files::read_up_to(path, FILE_SIZE_MAX).map_err(|problem| problem.to_string())?;
        let refuse = |error: serde_json::Error| {
            format!("{}:{}: this is not a result from --json: {error}", source.path, error.line().max(1))
        };
        match serde_json::from_str::<serde_json::Value>(&source.text).map_err(refuse)?.get("format") {
            Some(format) if *format != FORMAT => {
                Err(format!("{}: this version of sessim reads format {FORMAT}, not {format}", source.path))
            }
            _ => serde_json::from_str(&source.text).map_err(refuse),
        }
    }

    /// Adds `other`. Refuses a shard that is in already, which would count its seeds twice.
    pub fn merge(&mut self, other: Self) -> Result<(), String> {
        match (&mut self.exploration, other.exploration) {
            (Some(ours), Some(theirs)) => {
                if ours.defects != theirs.defects {
                    return Err("it was run with other defects than the results before it".to_owned());
                }
                if (ours.first_seed, ours.shard_count) == (theirs.first_seed, theirs.shard_count) {
                    if let Some(shard) = theirs.shards.iter().find(|shard| ours.shards.contains(shard)) {
                        return Err(format!("shard {shard}/{} is given twice", ours.shard_count));
                    }
                    ours.shards.extend(theirs.shards);
                    ours.shards.sort_unstable();
                } else if ours.shard_count > 1 || theirs.shard_count > 1 {
                    return Err(
                        "it is a shard of another exploration: its first seed or number of shards differs"
                            .to_owned(),
                    );
                }
                ours.interrupted |= theirs.interrupted;
                ours.totals.merge(&theirs.totals);
            }
            (ours, theirs) => *ours = ours.take().or(theirs),
        }
        let sums = [
            (&mut self.passed, other.passed),
            (&mut self.failed, other.failed),
            (&mut self.skipped, other.skipped),
            (&mut self.inconclusive, other.inconclusive),
            (&mut self.expected_failures, other.expected_failures),
            (&mut self.runs, other.runs),
            (&mut self.simulated_ms, other.simulated_ms),
        ];
        sums.into_iter().for_each(|(sum, more)| *sum = sum.saturating_add(more));
        // Shards run side by side.
        self.wall_ms = self.wall_ms.max(other.wall_ms);
        self.incomplete |= other.incomplete;
        self.results.extend(other.results);
        self.results.sort_by_cached_key(|outcome| files::natural_order(&outcome.id));
        for (key, value) in other.extra {
            self.extra.entry(key).or_insert(value);
        }
        Ok(())
    }
}
