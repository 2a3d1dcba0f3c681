//! The totals of an exploration, in a form that adds up across shards.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub runs: u64,
    pub simulated_ms: u64,
    /// The sum of every run's digest, so the same however the seeds were divided.
    pub digest: String,
    pub rechecked: u64,
    pub mismatches: u64,
    /// How many runs reached each mark.
    pub marks: BTreeMap<String, u64>,
    /// How many runs had each number of steps.
    pub runs_by_steps: BTreeMap<String, u64>,
    /// How many runs had at least one fault, hold or signal take effect.
    pub runs_with_faults: u64,
    /// How many seeds first ran without faults, to see where to put them. Those runs are judged too.
    #[serde(default)]
    pub rehearsals: u64,
    /// How many steps were taken in all, those of rehearsals included.
    #[serde(default)]
    pub steps: u64,
    /// By rule.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub judged: BTreeMap<String, Judged>,
}

/// How many cases a rule judged, and how many it let off because of a fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judged {
    pub judged: u64,
    pub excused: u64,
}

impl Totals {
    pub fn of_one_run(steps: usize) -> Self {
        Self {
            runs: 1,
            steps: steps as u64,
            runs_by_steps: [(format!("{:03}", steps.min(999)), 1)].into(),
            ..Self::default()
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        let number = |digest: &str| u64::from_str_radix(digest, 16).unwrap_or(0);
        self.digest = format!("{:016x}", number(&self.digest).wrapping_add(number(&other.digest)));
        add(&mut self.runs, other.runs);
        add(&mut self.rehearsals, other.rehearsals);
        add(&mut self.steps, other.steps);
        add(&mut self.simulated_ms, other.simulated_ms);
        add(&mut self.rechecked, other.rechecked);
        add(&mut self.mismatches, other.mismatches);
        add(&mut self.runs_with_faults, other.runs_with_faults);
        for (rule, more) in &other.judged {
            let counts = self.judged.entry(rule.clone()).or_default();
            add(&mut counts.judged, more.judged);
            add(&mut counts.excused, more.excused);
        }
        for (counts, more) in
            [(&mut self.marks, &other.marks), (&mut self.runs_by_steps, &other.runs_by_steps)]
        {
            more.iter().for_each(|(key, count)| add(counts.entry(key.clone()).or_default(), *count));
        }
    }

    pub fn unreached(&self) -> Vec<&str> {
        self.marks.iter().filter(|(_, runs)| **runs == 0).map(|(mark, _)| mark.as_str()).collect()
    }

    pub fn median_steps(&self) -> u64 {
        let mut below = 0u64;
        let median = self.runs_by_steps.iter().find(|(_, runs)| {
            below = below.saturating_add(**runs);
            below >= self.runs.div_ceil(2)
        });
        median.and_then(|(steps, _)| steps.parse().ok()).unwrap_or(0)
    }
}
