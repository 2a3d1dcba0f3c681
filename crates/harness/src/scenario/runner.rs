//! One scenario over all its variants, points, orders and seeds.

use super::gathered::Gathered;
use super::run::{self, INTERRUPTED, Run, SWEEP_RUNS_MAX, Setup, SweepBranch, Target, determinism};
use super::snapshot::Snapshots;
use super::thread_pool::{Heartbeat, Lost, ThreadPool};
use super::{Scenario, Variant};
use crate::report::{Outcome, Verdict};
use sessim_world::sim::FIXED_SEED;
use std::fmt::Write;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// How many variants of a sweep over values a snapshot shows.
const VARIANTS_TRANSCRIBED: usize = 4;

/// How scenarios are to be run.
#[derive(Clone)]
pub struct ScenarioRunner {
    pub setup: Setup,
    /// `None` is each scenario's own seed.
    pub seeds: Option<RangeInclusive<u64>>,
    /// Runs only the variant with this label.
    pub variant: Option<String>,
    pub snapshots: Snapshots,
    pub keep_traces: bool,
    /// Goes on past a run that does not pass, and lists all such runs.
    pub keep_going: bool,
    /// Runs the first variant twice, to catch randomness that the seed does not control.
    pub recheck: bool,
    /// Once it is set, no further run starts.
    pub interrupted: Arc<AtomicBool>,
}

/// The seeds that a first seed and a count ask for. With neither, each scenario has its own.
pub fn seed_range(first: Option<u64>, count: Option<u64>) -> Result<Option<RangeInclusive<u64>>, String> {
    let Some(first) = first.or(count.map(|_| 1)) else { return Ok(None) };
    let last = first.checked_add(count.unwrap_or(1).max(1) - 1);
    Ok(Some(first..=last.ok_or("the seeds run past the largest there is")?))
}

impl ScenarioRunner {
    pub fn has_variant(&self, scenario: &Scenario) -> bool {
        self.variant.as_ref().is_none_or(|wanted| {
            scenario.variants.iter().any(|variant| SweepBranch::parse(wanted, &variant.label).is_some())
        })
    }

    /// Hands over the outcomes in the order of the scenarios.
    pub fn run_all(&self, scenarios: Vec<Scenario>, pool: &ThreadPool, mut receive: impl FnMut(Outcome)) {
        let scenarios = Arc::new(scenarios);
        let (runner, shared) = (self.clone(), scenarios.clone());
        let work = move |job, heartbeat: &_| runner.run(&shared[job as usize], heartbeat);
        pool.run(scenarios.len() as u64, work, |job, result| {
            receive(result.unwrap_or_else(|lost| self.lost(&scenarios[job as usize], lost)));
            ControlFlow::Continue(())
        });
    }

    pub(super) fn run(&self, scenario: &Scenario, heartbeat: &Heartbeat) -> Outcome {
        if self.interrupted.load(Ordering::Relaxed) {
            return Outcome::not_run(&scenario.id, INTERRUPTED);
        }
        let started = Instant::now();
        let own_seed = scenario.seed.unwrap_or(FIXED_SEED);
        let seeds = self.seeds.clone().unwrap_or(own_seed..=own_seed);
        let is_plain = self.seeds.is_none()
            && self.variant.is_none()
            && self.setup.defects.is_empty()
            && matches!(self.setup.target, Target::Sim);
        let outcome = Outcome { seed: Some(*seeds.start()), ..self.blank(scenario) };
        let redactor = scenario.redactor(&self.setup);
        let mut gathered = Gathered::new(outcome, redactor, self.keep_traces, self.keep_going);
        gathered.transcript = (is_plain && self.snapshots.wants(&scenario.source)).then(String::new);
        match scenario.needs_fake(&self.setup.subject).or_else(|| self.reason_to_skip(scenario)) {
            Some(reason) => (gathered.outcome.verdict, gathered.outcome.message) = (Verdict::Skip, reason),
            None if seeds
                .into_iter()
                .try_for_each(|seed| self.sweep(scenario, seed, heartbeat, &mut gathered))
                .is_break()
                || gathered.outcome.verdict != Verdict::Pass => {}
            None => {
                let digest = <[u8; 8]>::try_from(&gathered.digests[..])
                    .map_or_else(|_| xxhash_rust::xxh3::xxh3_64(&gathered.digests), u64::from_be_bytes);
                gathered.outcome.digest = Some(format!("{digest:016x}"));
                // A sweep must cover some point, unless `--variant` asked for one run of it alone.
                if let Some(gap) =
                    std::mem::take(&mut gathered.coverage).gap().filter(|_| self.variant.is_none())
                {
                    let outcome = &mut gathered.outcome;
                    (outcome.verdict, outcome.message) = (gap.verdict, gap.message.clone());
                    outcome.point_at(&gap);
                } else if let Some(transcript) = &gathered.transcript {
                    self.snapshots.check(&scenario.source, transcript, &mut gathered.outcome);
                }
            }
        }
        Outcome { wall_ms: started.elapsed().as_micros() as f64 / 1000.0, ..gathered.finish() }
    }

    /// The outcome of a scenario whose thread never came back.
    fn lost(&self, scenario: &Scenario, lost: Lost) -> Outcome {
        let variant = Some(lost.variant).filter(|variant| !variant.is_empty());
        Outcome {
            verdict: lost.verdict,
            message: lost.cause,
            seed: Some(lost.seed),
            variant,
            runs: 1,
            ..self.blank(scenario)
        }
    }

    fn blank(&self, scenario: &Scenario) -> Outcome {
        Outcome {
            file: Some(scenario.source.path.clone()),
            summary: scenario.summary.clone(),
            ..Outcome::new(&scenario.id, Verdict::Pass, "")
        }
    }

    fn reason_to_skip(&self, scenario: &Scenario) -> Option<String> {
        let Target::Os { .. } = self.setup.target else { return None };
        let reason = |variant: &Arc<Variant>| {
            let pids = variant.pid_pool.map(|_| "`pid-pool` chooses pids".to_owned());
            pids.or_else(|| variant.steps.iter().find_map(|step| step.needs_simulator()))
        };
        Some(format!("only the simulator can run it: {}", scenario.variants.iter().find_map(reason)?))
    }

    /// Runs all variants under one seed, and breaks if no more are to run.
    fn sweep(
        &self,
        scenario: &Scenario,
        seed: u64,
        heartbeat: &Heartbeat,
        gathered: &mut Gathered,
    ) -> ControlFlow<()> {
        let (mut runs, mut clean_runs) = (0, 0);
        for (position, variant) in scenario.variants.iter().enumerate() {
            let first = self
                .variant
                .as_ref()
                .map_or(Some(SweepBranch::default()), |wanted| SweepBranch::parse(wanted, &variant.label));
            let mut pending = Vec::from_iter(first);
            while let Some(branch) = pending.pop() {
                if self.interrupted.load(Ordering::Relaxed) {
                    return gathered.give_up(INTERRUPTED.to_owned());
                }
                heartbeat.beat(seed, &branch.label(&variant.label));
                let mut run = run::run(&self.setup, variant, seed, &branch);
                if self.recheck && runs == 0 && matches!(self.setup.target, Target::Sim) {
                    let difference = determinism::difference(
                        &self.setup.subject,
                        &run,
                        &run::run(&self.setup, variant, seed, &branch),
                    );
                    run.failure = difference.or(run.failure);
                }
                if self.variant.is_none() {
                    pending.extend(branch.further(&run).into_iter().rev());
                } else if run.failure.is_none() {
                    run.failure = run.coverage.missed_point.take();
                }
                let point = run.coverage.point.take();
                if !variant.best_effort {
                    gathered.coverage.add(std::mem::take(&mut run.coverage));
                }
                if let Some(transcript) = gathered
                    .transcript
                    .as_mut()
                    .filter(|_| branch == SweepBranch::default() && position < VARIANTS_TRANSCRIBED)
                {
                    if !variant.label.is_empty() {
                        let _ = writeln!(transcript, "== {}", variant.label);
                    }
                    transcript.push_str(&run::story(variant, &run.events, &self.setup.subject.main));
                }
                runs += 1;
                clean_runs += usize::from(branch.is_clean(&run));
                if gathered.outcome.runs == 0 && self.judges_nothing(variant, &run) {
                    let note = "nothing judged this run: it expects nothing, and no invariant had a case";
                    gathered.outcome.notes.push(note.into());
                }
                gathered.add(&self.setup.subject, variant, &branch, point, run)?;
                if runs + pending.len() > SWEEP_RUNS_MAX {
                    return gathered.give_up(format!(
                        "the sweep needs more than the limit of {SWEEP_RUNS_MAX} runs; narrow it"
                    ));
                }
            }
        }
        if runs > 1 {
            gathered.outcome.points.get_or_insert(runs - clean_runs);
        }
        ControlFlow::Continue(())
    }

    /// Whether a run checked nothing at all. Only a best-effort one can, since elsewhere each step must succeed.
    fn judges_nothing(&self, variant: &Variant, run: &Run) -> bool {
        let totals = crate::report::Totals { judged: run.judged.clone(), runs: 1, ..Default::default() };
        variant.best_effort
            && !variant.steps.iter().any(|step| step.is_an_expectation())
            && crate::stock::why_unjudged(&self.setup.subject, &totals).is_some()
    }
}
