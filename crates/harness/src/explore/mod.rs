//! Looking for bugs that no scenario describes: generate, run, and shrink the first failure.

mod generate;
mod shrink;
mod totals;

pub use generate::generate;
pub use totals::Totals;

use crate::scenario::load::Loader;
use crate::scenario::outcome::Outcome;
use crate::scenario::run::{self, Run, Setup, SweepBranch, Verdict, determinism};
use crate::scenario::thread_pool::{Heartbeat, Lost, ThreadPool};
use serde_json::Value;
use sessim_wire::text;
use sessim_world::trace::EventKind;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::time::Duration;

/// The seeds `first`, `first + stride` and so on, `count` of them.
#[derive(Clone, Copy)]
pub struct Seeds {
    pub first: u64,
    pub stride: u64,
    pub count: u64,
}

impl Seeds {
    fn nth(self, position: u64) -> u64 {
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
}

/// What one seed did.
struct Sample {
    digest: u64,
    simulated: Duration,
    operations: usize,
    faults: usize,
    marks: BTreeSet<String>,
    rechecked: bool,
    trouble: Option<Trouble>,
}

enum Trouble {
    Failed,
    /// A failure that cannot be shrunk, since it cannot be run again at will.
    Unshrinkable(String),
    Nondeterministic(String),
}

/// The first failure, and the scenario file that shows it.
pub struct Finding {
    pub outcome: Outcome,
    pub scenario: String,
}

/// Runs a generated scenario under its own seed. Fails if it does not pass the checks of a file.
fn run_document(setup: &Setup, document: Value) -> Result<Run, String> {
    let scenario = Loader::new(&setup.subject)
        .value("generated", document)
        .map_err(|problems| problems[0].cause.clone())?;
    Ok(run::run(setup, &scenario.variants[0], scenario.seed.unwrap_or_default(), &SweepBranch::default()))
}

impl Explorer {
    /// Runs seeds until they are used up, one fails, or `progress` breaks. The totals cover the
    /// seeds up to the lowest that failed, so it does not depend on the number of threads.
    pub fn explore(
        &self,
        pool: &ThreadPool,
        mut progress: impl FnMut(&Totals) -> ControlFlow<()>,
    ) -> (Totals, Option<Finding>) {
        let mut totals = Totals::new(&self.setup.subject);
        let (mut early, mut failure, explorer) = (BTreeMap::new(), None, self.clone());
        let work =
            move |position, heartbeat: &Heartbeat| explorer.sample(explorer.seeds.nth(position), heartbeat);
        pool.run(self.seeds.count, work, |position, sample| {
            early.insert(position, sample.unwrap_or_else(|Lost { cause, .. }| Sample::without_run(cause)));
            while failure.is_none()
                && let Some(sample) = early.remove(&totals.runs)
            {
                let seed = self.seeds.nth(totals.runs);
                totals.add(&sample);
                failure = sample.trouble.map(|trouble| (seed, trouble));
            }
            if failure.is_some() { ControlFlow::Break(()) } else { progress(&totals) }
        });
        (totals, failure.map(|(seed, trouble)| self.examine(seed, trouble, pool)))
    }

    fn sample(&self, seed: u64, heartbeat: &Heartbeat) -> Sample {
        heartbeat.beat(seed, "");
        let attempt = || run_document(&self.setup, generate(&self.setup.subject, seed));
        let run = match attempt() {
            Ok(run) => run,
            Err(cause) => {
                return Sample::without_run(format!(
                    "a workload generated a scenario that is not valid: {cause}"
                ));
            }
        };
        let rechecked = seed.checked_rem(self.recheck) == Some(0);
        let difference =
            (rechecked || !run.passed()).then(|| determinism::difference(&run, &attempt().ok()?)).flatten();
        let count =
            |wanted: fn(&EventKind) -> bool| run.events.iter().filter(|event| wanted(&event.kind)).count();
        let by_step = run.events.iter().filter(|event| event.process.runs(sessim_world::trace::DRIVER));
        Sample {
            digest: run.digest,
            simulated: run.elapsed(),
            operations: count(|kind| matches!(kind, EventKind::Step { .. })),
            faults: count(|kind| {
                matches!(kind, EventKind::Fault { .. } | EventKind::Hold { .. } | EventKind::PowerLoss {})
            }) + by_step.filter(|event| matches!(event.kind, EventKind::Signal { .. })).count(),
            rechecked,
            trouble: difference.map(Trouble::Nondeterministic).or((!run.passed()).then_some(Trouble::Failed)),
            marks: run.marks,
        }
    }

    fn examine(&self, seed: u64, trouble: Trouble, pool: &ThreadPool) -> Finding {
        let document = generate(&self.setup.subject, seed);
        let cause = match trouble {
            Trouble::Unshrinkable(cause) | Trouble::Nondeterministic(cause) => cause,
            Trouble::Failed => {
                // On the pool, since a smaller scenario may spin where this one did not.
                let (explorer, original, mut shrunk) = (self.clone(), document.clone(), None);
                pool.run(
                    1,
                    move |_, heartbeat| shrink::shrink(&explorer, seed, original.clone(), heartbeat),
                    |_, result| {
                        shrunk = Some(result);
                        ControlFlow::Continue(())
                    },
                );
                match shrunk {
                    Some(Ok(Some(finding))) => return finding,
                    Some(Err(lost)) => {
                        format!("this seed fails, and while it was being shrunk {}", lost.cause)
                    }
                    _ => "this seed failed, but not when it was run again".to_owned(),
                }
            }
        };
        let scenario = format!("{}{}", comment(&cause), text::document(&document));
        let steps = document["steps"].as_array().map(Vec::len);
        Finding {
            outcome: Outcome {
                seed: Some(seed),
                steps,
                runs: 1,
                ..Outcome::new(&id(seed), Verdict::Fail, cause)
            },
            scenario,
        }
    }
}

impl Sample {
    fn without_run(cause: String) -> Self {
        let trouble = Some(Trouble::Unshrinkable(cause));
        Self {
            digest: 0,
            simulated: Duration::ZERO,
            operations: 0,
            faults: 0,
            marks: BTreeSet::new(),
            rechecked: false,
            trouble,
        }
    }
}

fn id(seed: u64) -> String {
    format!("EXPLORE-{seed}")
}

/// Text as YAML comment lines of about 100 columns.
fn comment(text: &str) -> String {
    let mut out = String::new();
    for paragraph in text.lines() {
        let mut line = String::from("#");
        for word in paragraph
            .split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty())
            .take(120)
        {
            if line.len() + word.len() >= 100 && line.len() > 1 {
                out += &(std::mem::replace(&mut line, "#".into()) + "\n");
            }
            line += &format!(" {word}");
        }
        out += &(line + "\n");
    }
    out
}
