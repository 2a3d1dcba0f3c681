//! Looking for bugs that no scenario describes: generate, run, and shrink the first failure.

mod finding;
mod generate;
mod providers;
mod shrink;
mod starting_point;

pub use finding::Finding;
pub use generate::generate;
pub use starting_point::StartingPoint;

use crate::report::{Outcome, Totals, Verdict};
use crate::scenario::run::{Setup, determinism};
use crate::scenario::thread_pool::{Heartbeat, Lost, ThreadPool};
use finding::{comment, id, run_document};

use serde_json::Value;
use sessim_wire::text;
use sessim_world::Rng;
use sessim_world::trace::EventKind;
use std::ops::ControlFlow;
use std::sync::Arc;

/// The seeds `first`, `first + stride` and so on, `count` of them.
#[derive(Clone, Copy)]
pub struct Seeds {
    pub first: u64,
    pub stride: u64,
    pub count: u64,
}

impl Seeds {
    pub fn nth(self, position: u64) -> u64 {
        self.first.wrapping_add(position.wrapping_mul(self.stride))
    }
}

#[derive(Clone)]
pub struct Explorer {
    pub setup: Setup,
    pub seeds: Seeds,
    /// One seed in this many is run twice, and the two traces compared.
    pub recheck: u64,
    pub keep_traces: bool,
    /// The scenarios to vary. With none, the workloads make them up.
    pub from: Arc<[StartingPoint]>,
}

/// What one seed did.
struct Sample {
    totals: Totals,
    trouble: Option<Trouble>,
}

enum Trouble {
    Failed,
    /// A failure that cannot be shrunk, since it cannot be run again at will.
    Unshrinkable(Verdict, String),
}

impl Explorer {
    /// Runs seeds until they are used up, one fails, or `progress` breaks. The totals cover the
    /// seeds up to the lowest that failed, so it does not depend on the number of threads.
    pub fn explore(
        &self,
        pool: &ThreadPool,
        mut progress: impl FnMut(&Totals) -> ControlFlow<()>,
    ) -> (Totals, Option<Finding>) {
        let marks = self.setup.subject.marks.iter().map(|mark| (mark.id.clone(), 0)).collect();
        let mut totals = Totals { marks, ..Totals::default() };
        let (mut failure, explorer) = (None, self.clone());
        let work =
            move |position, heartbeat: &Heartbeat| explorer.sample(explorer.seeds.nth(position), heartbeat);
        pool.run(self.seeds.count, work, |position, sample| {
            if failure.is_none() {
                let sample =
                    sample.unwrap_or_else(|Lost { verdict, cause, .. }| Sample::without_run(verdict, cause));
                totals.merge(&sample.totals);
                failure = sample.trouble.map(|trouble| (self.seeds.nth(position), trouble));
            }
            if failure.is_some() { ControlFlow::Break(()) } else { progress(&totals) }
        });
        (totals, failure.map(|(seed, trouble)| self.examine(seed, trouble, pool)))
    }

    /// The scenario of one seed.
    pub fn document(&self, seed: u64) -> Value {
        match &self.from[..] {
            [] => generate(&self.setup.subject, seed),
            from => Rng::new(seed, "starting point").pick(from).vary(&self.setup, seed),
        }
    }

    fn sample(&self, seed: u64, heartbeat: &Heartbeat) -> Sample {
        heartbeat.beat(seed, "");
        let document = self.document(seed);
        let attempt = || {
            let mut run = run_document(&self.setup, document.clone())?;
            // Another schedule need not lead to where a written fault or hold waits.
            run.failure.take_if(|failure| !self.from.is_empty() && failure.is_unused_rule);
            Ok::<_, String>(run)
        };
        let run = match attempt() {
            Ok(run) => run,
            Err(cause) => {
                return Sample::without_run(
                    Verdict::Fail,
                    format!("a workload generated a scenario that is not valid: {cause}"),
                );
            }
        };
        let rechecked = seed.checked_rem(self.recheck) == Some(0);
        let difference = (rechecked || !run.passed())
            .then(|| determinism::difference(&self.setup.subject, &run, &attempt().ok()?))
            .flatten();
        let count =
            |wanted: fn(&EventKind) -> bool| run.events.iter().filter(|event| wanted(&event.kind)).count();
        let by_step = run.events.iter().filter(|event| event.process.runs(sessim_world::trace::DRIVER));
        let steps = count(|kind| matches!(kind, EventKind::Step { .. }));
        let faults = count(|kind| {
            matches!(kind, EventKind::Fault { .. } | EventKind::Hold { .. } | EventKind::PowerLoss {})
        }) + by_step.filter(|event| matches!(event.kind, EventKind::Signal { .. })).count();
        let totals = Totals {
            simulated_ms: run.elapsed().as_millis() as u64,
            digest: format!("{:016x}", run.digest),
            rechecked: rechecked.into(),
            mismatches: difference.is_some().into(),
            marks: run.marks.iter().map(|mark| (mark.clone(), 1)).collect(),
            runs_with_faults: (faults > 0).into(),
            judged: run.judged.clone(),
            ..Totals::of_one_run(steps)
        };
        let trouble =
            difference.map(|it| Trouble::Unshrinkable(it.verdict, it.message.clone())).or_else(|| match &run
                .failure
            {
                Some(failure) if failure.verdict == Verdict::Inconclusive && run.violations.is_empty() => {
                    Some(Trouble::Unshrinkable(failure.verdict, failure.message.clone()))
                }
                _ => (!run.passed()).then_some(Trouble::Failed),
            });
        Sample { totals, trouble }
    }

    fn examine(&self, seed: u64, trouble: Trouble, pool: &ThreadPool) -> Finding {
        let document = self.document(seed);
        let (verdict, cause) = match trouble {
            Trouble::Unshrinkable(verdict, cause) => (verdict, cause),
            Trouble::Failed => {
                // On a watched thread, since a smaller scenario may spin where this one did not.
                let (setup, keep_traces, original) = (self.setup.clone(), self.keep_traces, document.clone());
                let work = move |heartbeat: &_| {
                    shrink::shrink(&setup, keep_traces, seed, original.clone(), heartbeat)
                };
                let cause = match pool.run_one(work) {
                    Ok(Some(finding)) => return finding,
                    Err(lost) => format!("this seed fails, and while it was being shrunk {}", lost.cause),
                    Ok(None) => "this seed failed, but not when it was run again".to_owned(),
                };
                (Verdict::Fail, cause)
            }
        };
        let scenario = format!("{}{}", comment(&cause), text::document(&document));
        let steps = document["steps"].as_array().map(Vec::len);
        Finding {
            outcome: Outcome { seed: Some(seed), steps, runs: 1, ..Outcome::new(&id(seed), verdict, cause) },
            scenario,
        }
    }
}

impl Sample {
    fn without_run(verdict: Verdict, cause: String) -> Self {
        Self { totals: Totals::of_one_run(0), trouble: Some(Trouble::Unshrinkable(verdict, cause)) }
    }
}
