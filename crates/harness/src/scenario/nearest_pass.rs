//! Finds a run that passes and is nearly the one that failed, for the report to set beside it.

use super::run::{self, Setup, SweepBranch, Target};
use super::thread_pool::ThreadPool;
use super::{Scenario, Variant};
use crate::report::secrets::redact_events;
use crate::report::{Outcome, Trace, Verdict, html};
use sessim_world::sim::FIXED_SEED;
use std::sync::Arc;

/// How many other seeds are tried.
const SEEDS: u64 = 3;
const HOLDS: &[&str] = &["hold", "reached", "release", "interleave"];
const FAULTS: &[&str] = &["fault", "kill", "freeze", "thaw", "power-loss", "swap"];

#[derive(Clone)]
struct Candidate {
    /// How it differs from the run that failed.
    name: String,
    setup: Setup,
    variant: Variant,
    seed: u64,
    branch: SweepBranch,
}

impl Candidate {
    fn named(&self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self.clone() }
    }

    fn without_steps(&self, name: &str, kinds: &[&str]) -> Option<Self> {
        let mut other = Self { branch: SweepBranch::default(), ..self.named(name) };
        other.variant.steps.retain(|step| !kinds.contains(&step.kind.name));
        (other.variant.steps.len() < self.variant.steps.len()).then_some(other)
    }

    /// The runs that differ from this one in one way, the slightest first.
    fn neighbours(&self) -> Vec<Self> {
        let mut others = Vec::new();
        if !self.setup.defects.is_empty() {
            let setup = Setup { defects: Vec::new(), ..self.setup.clone() };
            others.push(Self { setup, ..self.named("without the planted defect") });
        }
        if self.branch != SweepBranch::default() {
            others.push(Self { branch: SweepBranch::default(), ..self.named("in the sweep's first run") });
        }
        others.extend(self.without_steps("without its holds", HOLDS));
        if self.seed != FIXED_SEED {
            let seeds = [FIXED_SEED].into_iter().chain((1..=SEEDS).map(|step| self.seed.wrapping_add(step)));
            others.extend(seeds.map(|seed| Self { seed, ..self.named(&format!("under seed {seed}")) }));
        }
        if self.variant.steps.iter().any(|step| FAULTS.contains(&step.kind.name)) {
            others.extend(self.without_steps("without its faults", &[HOLDS, FAULTS].concat()));
        }
        others
    }
}

/// Adds such a run to a failure that has a trace. The search changes no verdict, even if a run in it hangs.
pub fn add_nearest_pass(outcome: &mut Outcome, scenario: &Scenario, setup: &Setup, pool: &ThreadPool) {
    let has_failed_in_a_run = outcome.trace.as_ref().is_some_and(|trace| !trace.failures.is_empty());
    if outcome.verdict != Verdict::Fail || !has_failed_in_a_run || !matches!(setup.target, Target::Sim) {
        return;
    }
    let label = outcome.variant.as_deref().unwrap_or_default();
    let failed = scenario.variants.iter().find_map(|variant| {
        let (branch, seed) = (SweepBranch::parse(label, &variant.label)?, outcome.seed?);
        Some(Candidate {
            name: String::new(),
            setup: setup.clone(),
            variant: Variant::clone(variant),
            seed,
            branch,
        })
    });
    let Some(failed) = failed else { return };
    let scenario = scenario.clone();
    let found = pool.run_one(move |heartbeat| {
        failed.neighbours().into_iter().find_map(|Candidate { name, setup, variant, seed, branch }| {
            heartbeat.beat(seed, "");
            let variant = Arc::new(variant);
            let mut run = Some(run::run(&setup, &variant, seed, &branch)).filter(|run| run.passed())?;
            let redactor = scenario.redactor(&setup);
            redactor.iter().for_each(|redactor| redact_events(&mut run.events, redactor));
            let mut trace = Trace::of(run, &variant, &setup.subject);
            redactor.iter().for_each(|redactor| trace.redact(redactor));
            Some(html::passing_run(&name, &trace))
        })
    });
    outcome.other_runs.extend(found.ok().flatten().map(|json| ("passing", json)));
}
