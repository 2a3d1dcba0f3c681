//! Keeps a program from being blamed for a suspension, or for what the machine ran out of.

use crate::suite::Findings;
use sessim_harness::extend::{Stopwatch, Verdict};
use sessim_world::os::shortage;
use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct Blame {
    tried_again: BTreeSet<String>,
}

impl Blame {
    /// What to report of `findings`. A case of the batch that is not reported is run again.
    pub fn review(
        &mut self,
        mut findings: Findings,
        batch: &[String],
        since_batch: Stopwatch,
    ) -> Option<Findings> {
        let outcome = &mut findings.outcome;
        if outcome.verdict == Verdict::Pass {
            return Some(findings);
        }
        // The others were seen in a message, whatever the time.
        let suspension = since_batch.suspension().filter(|_| batch.contains(&outcome.id));
        if suspension.is_some() && self.tried_again.insert(outcome.id.clone()) {
            return None;
        }
        let shortage = || shortage::of_room(&std::env::temp_dir()).or_else(shortage::probe);
        if outcome.verdict != Verdict::Skip
            && let Some(cause) = suspension.or_else(shortage)
        {
            (outcome.verdict, outcome.message) =
                (Verdict::Inconclusive, format!("{cause}; {}", outcome.message));
        }
        Some(findings)
    }
}
