//! What a scenario's runs add up to.

use super::Variant;
use super::run::{Coverage, Run, SWEEP_RUNS_MAX, SweepBranch};
use crate::Subject;
use crate::report::html::SavedRuns;
use crate::report::secrets::redact_events;
use crate::report::{Outcome, RunSummary, Trace, Verdict};
use sessim_wire::redact::Redactor;
use sessim_wire::text::cut;
use std::ops::ControlFlow;

/// How much of its message each run in a list keeps.
const MESSAGE_MAX: usize = 300;

pub(super) struct Gathered {
    pub outcome: Outcome,
    pub digests: Vec<u8>,
    pub coverage: Coverage,
    pub transcript: Option<String>,
    /// If its runs may hold a secret.
    redactor: Option<Redactor>,
    /// If traces are kept.
    saved: Option<SavedRuns>,
    keeps_going: bool,
}

impl Gathered {
    pub fn new(outcome: Outcome, redactor: Option<Redactor>, keeps_traces: bool, keeps_going: bool) -> Self {
        let (digests, coverage, transcript) = Default::default();
        let saved = keeps_traces.then(SavedRuns::default);
        Self { outcome, digests, coverage, transcript, redactor, saved, keeps_going }
    }

    /// Ends the runs early, as inconclusive. If a run has already failed, that verdict stays.
    pub fn give_up(&mut self, reason: String) -> ControlFlow<()> {
        match self.outcome.verdict {
            Verdict::Pass => (self.outcome.verdict, self.outcome.message) = (Verdict::Inconclusive, reason),
            _ => self.outcome.notes.push(format!("some runs were left out: {reason}")),
        }
        ControlFlow::Break(())
    }

    /// Counts a run, and says whether to go on. `point` is where its swept fault acted.
    pub fn add(
        &mut self,
        subject: &Subject,
        variant: &Variant,
        branch: &SweepBranch,
        point: Option<String>,
        mut run: Run,
    ) -> ControlFlow<()> {
        self.outcome.runs += 1;
        self.outcome.simulated_ms += run.elapsed().as_millis() as u64;
        for id in &run.unchecked {
            if !self.outcome.unchecked.contains(id) {
                self.outcome.unchecked.push(id.clone());
            }
        }
        self.digests.extend(run.digest.to_be_bytes());
        let passed = run.passed();
        if passed && self.saved.is_none() {
            return ControlFlow::Continue(());
        }
        let is_drawn = self.saved.as_ref().is_some_and(|saved| saved.has_room(passed));
        if let Some(redactor) = self.redactor.as_ref().filter(|_| is_drawn || !passed) {
            redact_events(&mut run.events, redactor);
        }
        let turns = run.choices.iter().map(|choice| choice[0].clone()).collect();
        let label = SweepBranch { point: branch.point, turns }.label(&variant.label);
        let mut summary = summary_of(&run, subject, label, point);
        // The first run that does not pass is the result, but a failure replaces an inconclusive one.
        let is_result = match self.outcome.verdict {
            Verdict::Pass => !passed,
            Verdict::Inconclusive => summary.verdict == Verdict::Fail,
            _ => false,
        };
        if is_result {
            let outcome = &mut self.outcome;
            (outcome.details, outcome.events, outcome.problem, outcome.at) = Default::default();
            outcome.fail_with(&run, subject);
            outcome.variant = Some(summary.variant.clone()).filter(|label| !label.is_empty());
        }
        self.redactor.iter().for_each(|redactor| summary.redact(redactor));
        if let Some(saved) = &mut self.saved {
            // The first run is drawn only now, since most scenarios have no second.
            if let Some(first) = self.outcome.trace.as_ref().filter(|_| self.outcome.runs == 2) {
                saved.draw(first);
            }
            saved.name(&summary, branch.is_clean(&run));
            if is_drawn || is_result {
                let mut trace = Trace::of(run, variant, subject);
                self.redactor.iter().for_each(|redactor| trace.redact(redactor));
                if is_drawn && self.outcome.runs > 1 {
                    saved.draw(&trace);
                }
                if is_result || self.outcome.runs == 1 {
                    self.outcome.trace = Some(trace);
                }
            }
        }
        if passed {
            return ControlFlow::Continue(());
        }
        if !self.keeps_going {
            return ControlFlow::Break(());
        }
        self.outcome.failed_runs.push(summary);
        match self.outcome.failed_runs.len() < SWEEP_RUNS_MAX {
            true => ControlFlow::Continue(()),
            false => self.give_up(format!("{SWEEP_RUNS_MAX} have failed, which is the limit")),
        }
    }

    pub fn finish(self) -> Outcome {
        let Self { mut outcome, saved, redactor, .. } = self;
        let saved = saved.filter(|_| outcome.runs > 1);
        outcome.other_runs.extend(saved.map(|saved| ("runs", saved.into_json())));
        redactor.iter().for_each(|redactor| outcome.redact(redactor));
        outcome
    }
}

fn summary_of(run: &Run, subject: &Subject, variant: String, point: Option<String>) -> RunSummary {
    let mut alone = Outcome::default();
    if !run.passed() {
        alone.fail_with(run, subject);
    }
    let message = cut(alone.message.lines().next().unwrap_or_default(), MESSAGE_MAX);
    RunSummary { verdict: alone.verdict, seed: run.seed, variant, point: point.unwrap_or_default(), message }
}
