//! The runs of a sweep, or of several seeds, as the page opens them.
//!
//! Such runs have most of their events in common, so each row is saved once and a run lists its rows' numbers.

use super::timeline::{Timeline, inert};
use crate::report::{RunSummary, Trace, Verdict};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Past this many bytes, the events of passing runs are not saved. Failing runs may use twice as much.
const SIZE_MAX: usize = 4 << 20;
/// Past this many, runs that passed are only counted.
const NAMED_MAX: usize = 10_000;

#[derive(Default)]
pub struct SavedRuns {
    runs: Vec<Value>,
    /// Each row as JSON, with its number.
    rows: BTreeMap<String, usize>,
    size: usize,
}

impl SavedRuns {
    /// Whether the next run's events would be saved.
    pub fn has_room(&self, has_passed: bool) -> bool {
        match has_passed {
            true => self.size < SIZE_MAX && self.runs.len() < NAMED_MAX,
            false => self.size < 2 * SIZE_MAX,
        }
    }

    pub fn name(&mut self, run: &RunSummary, is_clean: bool) {
        if self.runs.len() < NAMED_MAX || run.verdict != Verdict::Pass {
            let mut named = json!(run);
            named["is_clean"] = is_clean.into();
            self.runs.push(named);
        }
    }

    /// Saves the events of the run that was named last.
    pub fn draw(&mut self, trace: &Trace) {
        let Timeline { lanes, rows, events } = Timeline::of(trace, false);
        let (mut numbers, mut times) = (Vec::new(), Vec::new());
        for mut row in rows {
            times.push(std::mem::take(&mut row.ms));
            let (json, next) = (inert(&row), self.rows.len());
            let size = json.len();
            let number = *self.rows.entry(json).or_insert(next);
            self.size += if number == next { size } else { 0 };
            numbers.push(number);
        }
        let timeline = json!({ "lanes": lanes, "rows": numbers, "times": times, "events": events });
        self.size += timeline.to_string().len();
        if let Some(run) = self.runs.last_mut() {
            run["timeline"] = timeline;
        }
    }

    pub fn into_json(self) -> String {
        let mut rows = Vec::from_iter(self.rows);
        rows.sort_by_key(|(_, number)| *number);
        let rows = Vec::from_iter(rows.into_iter().map(|(json, _)| json)).join(",");
        format!(r#"{{"runs":{},"rows":[{rows}]}}"#, inert(&self.runs))
    }
}

/// A run that passed, to set beside a failure. `name` says how it differs, as in "under seed 0".
pub fn passing_run(name: &str, trace: &Trace) -> String {
    inert(&json!({ "name": name, "timeline": Timeline::of(trace, false) }))
}
