//! Reading saved reports and adding them up.

use super::document::{Exploration, FORMAT, Report};
use super::outcome::Outcome;
use crate::files;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const FILE_SIZE_MAX: u64 = 256 << 20;

impl Report {
    /// All that these files hold. Refuses what would be counted twice, and shards that do not belong together.
    pub fn merged(paths: &[PathBuf]) -> Result<Self, String> {
        let mut merged = Self { format: FORMAT, is_merged: true, ..Self::default() };
        let (mut documents, mut results) = (BTreeMap::new(), BTreeMap::new());
        for (position, path) in paths.iter().enumerate() {
            let (report, document) = Self::read(path)?;
            let refuse = |cause: String| format!("{}: {cause}", path.display());
            let identities = Vec::from_iter(report.results.iter().filter_map(identity));
            // Two shards that failed to start for one reason have identical reports, and are no duplicates.
            let has_results = report.exploration.is_some() || !report.results.is_empty();
            merged.add(report).map_err(refuse)?;
            if let Some(first) = documents.insert(document, path).filter(|_| has_results) {
                return Err(refuse(format!("it is given twice: {} is the same result", first.display())));
            }
            for (id, identity) in identities {
                if let Some(first) = results.insert(identity, position).filter(|first| *first != position) {
                    let first = paths[first].display();
                    return Err(refuse(format!("{id} is given twice: {first} has the same result")));
                }
            }
        }
        merged.results.sort_by_cached_key(|outcome| files::natural_order(&outcome.id));
        if let Some(exploration) = &mut merged.exploration {
            exploration.shards.sort_unstable();
        }
        Ok(merged)
    }

    /// The report, and a checksum of it however it was saved.
    fn read(path: &Path) -> Result<(Self, String), String> {
        #[derive(Deserialize)]
        struct Header {
            format: Value,
        }
        let source = files::read_up_to(path, FILE_SIZE_MAX).map_err(|problem| problem.to_string())?;
        let refuse = |error: serde_json::Error| {
            format!("{}:{}: this is not a result from --json: {error}", source.path, error.line().max(1))
        };
        let Header { format } = serde_json::from_str(&source.text).map_err(refuse)?;
        if format != FORMAT {
            return Err(format!(
                "{}: this version of sessim reads format {FORMAT}, not {format}",
                source.path
            ));
        }
        let report = serde_json::from_str(&source.text).map_err(refuse)?;
        let checksum = files::checksum(serde_json::to_string(&report).map_err(refuse)?);
        Ok((report, checksum))
    }

    fn add(&mut self, other: Self) -> Result<(), String> {
        match (&mut self.exploration, other.exploration) {
            (Some(ours), Some(theirs)) => ours.add(theirs)?,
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
        self.bad_input |= other.bad_input;
        self.errors.extend(other.errors);
        self.results.extend(other.results);
        for (key, value) in other.extra {
            match (self.extra.get_mut(&key), value) {
                (Some(Value::Array(ours)), Value::Array(theirs)) => ours.extend(theirs),
                // The whole was isolated only if every part was.
                (Some(ours), value) if key == "isolation" && value == "none" => *ours = value,
                (Some(_), _) => {}
                (None, value) => drop(self.extra.insert(key, value)),
            }
        }
        Ok(())
    }
}

/// The key by which a result that is given twice is recognised.
fn identity(outcome: &Outcome) -> Option<(String, String)> {
    let Outcome { id, suite, file, seed, variant, digest, runs, verdict, wall_ms, .. } = outcome;
    // A digest names a run within a suite. Without both, only its exact time tells one run from another.
    let time = (suite.is_none() || digest.is_none()).then_some(*wall_ms);
    let identity = json!([id, suite, file, seed, variant, digest, runs, verdict, time]);
    (*runs > 0 && time != Some(0.0)).then(|| (id.clone(), identity.to_string()))
}

impl Exploration {
    fn add(&mut self, other: Self) -> Result<(), String> {
        let is_sharded = self.shard_count > 1 || other.shard_count > 1;
        let differences = [
            ("--defect", self.defects != other.defects),
            ("--workload", self.workloads != other.workloads),
            ("the number of shards", self.shard_count != other.shard_count),
            ("--seed", is_sharded && self.first_seed != other.first_seed),
            ("--seeds", is_sharded && self.seeds != other.seeds),
            ("--for", is_sharded && self.for_ms != other.for_ms),
        ];
        if let Some((what, _)) = differences.iter().find(|(_, differs)| *differs) {
            return Err(format!("it is of another exploration than the results before it: {what} differs"));
        }
        if is_sharded {
            if let Some(shard) = other.shards.iter().find(|shard| self.shards.contains(shard)) {
                return Err(format!("shard {shard}/{} is given twice", self.shard_count));
            }
            self.shards.extend(&other.shards);
        } else {
            let (mut ours, theirs) = (self.stretches(), other.stretches());
            for &(first, count) in &theirs {
                let shared = ours.iter().find_map(|&(our_first, our_count)| {
                    let later = first.max(our_first);
                    (later - first < count && later - our_first < our_count).then_some(later)
                });
                if let Some(seed) = shared {
                    return Err(format!("seed {seed} is given twice"));
                }
            }
            ours.extend(theirs);
            self.joined = ours;
        }
        self.interrupted |= other.interrupted;
        self.totals.merge(&other.totals);
        Ok(())
    }

    /// The seeds that ran, without shards, each stretch as its first seed and its length.
    fn stretches(&self) -> Vec<(u64, u64)> {
        if self.joined.is_empty() { vec![(self.first_seed, self.totals.runs)] } else { self.joined.clone() }
    }
}
