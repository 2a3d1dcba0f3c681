//! Looking for bugs that no scenario describes: generate, run, and shrink the first failure.

mod aim;
mod corpus;
mod finding;
mod generate;
mod providers;
mod shrink;
mod starting_point;

pub use corpus::Corpus;
pub use finding::Finding;
pub use generate::generate;
pub use starting_point::StartingPoint;

use crate::report::{Outcome, Totals, Verdict};
use crate::scenario::run::{Run, Setup, determinism};
use crate::scenario::thread_pool::{Heartbeat, Lost, ThreadPool};
use finding::{comment, id, run_document};

use generate::Draft;
use serde_json::Value;
use sessim_wire::redact::Redactor;
use sessim_wire::text;
use sessim_world::Rng;
use sessim_world::trace::EventKind;
use std::collections::BTreeSet;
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

/// What an exploration does besides looking for the first failure.
#[derive(Default)]
pub struct Search {
    /// Goes on after a failure. The first of each rule is shrunk, and the others are only named.
    pub keeps_going: bool,
    pub corpus: Option<Corpus>,
}

/// How many failures a search that keeps going reports.
const FAILURES_MAX: usize = 200;

/// What one seed did.
struct Sample {
    totals: Totals,
    trouble: Option<Trouble>,
    /// For the corpus: what a run that passed reached, and its scenario.
    novelty: Option<(BTreeSet<String>, Value)>,
}

enum Trouble {
    Failed {
        signature: String,
        message: String,
    },
    /// A failure that cannot be shrunk, since it cannot be run again at will.
    Unshrinkable(Verdict, String),
}

impl Explorer {
    /// Runs seeds until they are used up, one fails, or `progress` breaks. The totals cover the
    /// seeds up to the lowest that failed, so it does not depend on the number of threads.
    pub fn explore(
        &self,
        pool: &ThreadPool,
        progress: impl FnMut(&Totals) -> ControlFlow<()>,
    ) -> (Totals, Option<Finding>) {
        let (totals, mut findings) = self.search(&mut Search::default(), pool, progress);
        (totals, findings.pop())
    }

    /// As [`Self::explore`], with the failures in the order of their seeds.
    pub fn search(
        &self,
        search: &mut Search,
        pool: &ThreadPool,
        mut progress: impl FnMut(&Totals) -> ControlFlow<()>,
    ) -> (Totals, Vec<Finding>) {
        let subject = &self.setup.subject;
        let marks = subject.marks.iter().map(|mark| (mark.id.clone(), 0)).collect();
        let judged = subject.rules().map(|(rule, _)| (rule.to_owned(), Default::default())).collect();
        let mut totals = Totals { marks, judged, ..Totals::default() };
        let (mut failures, explorer, has_corpus) = (Vec::new(), self.clone(), search.corpus.is_some());
        let wanted = if search.keeps_going { FAILURES_MAX } else { 1 };
        let work = move |position, heartbeat: &Heartbeat| {
            explorer.sample(explorer.seeds.nth(position), has_corpus, heartbeat)
        };
        pool.run(self.seeds.count, work, |position, sample| {
            if failures.len() < wanted {
                let sample =
                    sample.unwrap_or_else(|Lost { verdict, cause, .. }| Sample::without_run(verdict, cause));
                totals.merge(&sample.totals);
                failures.extend(sample.trouble.map(|trouble| (self.seeds.nth(position), trouble)));
                if let Some((corpus, (features, document))) = search.corpus.as_mut().zip(sample.novelty) {
                    corpus.offer(features, document);
                }
            }
            if failures.len() < wanted { progress(&totals) } else { ControlFlow::Break(()) }
        });
        // A guest may have read a secret from the real disk.
        for (_, trouble) in failures.iter_mut().filter(|_| subject.has_guests()) {
            let (Trouble::Failed { message, .. } | Trouble::Unshrinkable(_, message)) = trouble;
            *message = Redactor::shared().text(message).into_owned();
        }
        let mut shrunk = BTreeSet::new();
        let examine = |(seed, trouble)| match trouble {
            Trouble::Failed { signature, message } if !shrunk.insert(signature.clone()) => {
                let outcome = Outcome::new(&id(seed), Verdict::Fail, format!("{signature} again: {message}"));
                Finding { outcome: Outcome { seed: Some(seed), runs: 1, ..outcome }, scenario: String::new() }
            }
            trouble => self.examine(seed, trouble, pool),
        };
        (totals, failures.into_iter().map(examine).collect())
    }

    /// The scenario of one seed.
    pub fn document(&self, seed: u64) -> Value {
        self.prepare(seed).0
    }

    /// Also gives the rehearsal, if there was one that passed. One that fails is the seed's scenario.
    fn prepare(&self, seed: u64) -> (Value, Option<Run>) {
        if !self.from.is_empty() {
            return (Rng::new(seed, "starting point").pick(&self.from).vary(&self.setup, seed), None);
        }
        let draft = Draft::new(&self.setup.subject, seed);
        if !draft.is_rehearsed {
            return (draft.with_blind_faults(), None);
        }
        match run_document(&self.setup, draft.without_faults()) {
            Ok(rehearsal) if rehearsal.passed() => {
                (draft.with_aimed_faults(&rehearsal.events), Some(rehearsal))
            }
            _ => (draft.without_faults(), None),
        }
    }

    fn sample(&self, seed: u64, has_corpus: bool, heartbeat: &Heartbeat) -> Sample {
        heartbeat.beat(seed, "");
        let (document, rehearsal) = self.prepare(seed);
        let rehearsed = rehearsal.map(|run| Totals {
            rehearsals: 1,
            steps: run.events.iter().filter(|event| matches!(event.kind, EventKind::Step { .. })).count()
                as u64,
            judged: run.judged,
            ..Totals::default()
        });
        heartbeat.beat(seed, "");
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
        let mut totals = Totals {
            simulated_ms: run.elapsed().as_millis() as u64,
            digest: format!("{:016x}", run.digest),
            rechecked: rechecked.into(),
            mismatches: difference.is_some().into(),
            marks: run.marks.iter().map(|mark| (mark.clone(), 1)).collect(),
            runs_with_faults: (faults > 0).into(),
            judged: run.judged.clone(),
            ..Totals::of_one_run(steps)
        };
        rehearsed.iter().for_each(|rehearsed| totals.merge(rehearsed));
        let trouble =
            difference.map(|it| Trouble::Unshrinkable(it.verdict, it.message.clone())).or_else(|| match &run
                .failure
            {
                Some(failure) if failure.verdict == Verdict::Inconclusive && run.violations.is_empty() => {
                    Some(Trouble::Unshrinkable(failure.verdict, failure.message.clone()))
                }
                _ => shrink::signatures(&run).next().map(|signature| {
                    let accident = run.failure.iter().map(|failure| &failure.message);
                    let mut messages =
                        accident.chain(run.violations.iter().map(|violation| &violation.message));
                    Trouble::Failed {
                        signature: signature.to_owned(),
                        message: messages.next().cloned().unwrap_or_default(),
                    }
                }),
            });
        let novelty = (has_corpus && trouble.is_none())
            .then(|| (corpus::features(&run, &self.setup.subject.main), document));
        Sample { totals, trouble, novelty }
    }

    fn examine(&self, seed: u64, trouble: Trouble, pool: &ThreadPool) -> Finding {
        // On a watched thread, since it may be the rehearsal that spins.
        let explorer = self.clone();
        let prepare = move |heartbeat: &Heartbeat| {
            heartbeat.beat(seed, "");
            explorer.document(seed)
        };
        let document = pool.run_one(prepare).unwrap_or_else(|_| match self.from.is_empty() {
            true => Draft::new(&self.setup.subject, seed).without_faults(),
            false => Value::Null,
        });
        let (verdict, cause) = match trouble {
            Trouble::Unshrinkable(verdict, cause) => (verdict, cause),
            Trouble::Failed { .. } => {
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
        Self {
            totals: Totals::of_one_run(0),
            trouble: Some(Trouble::Unshrinkable(verdict, cause)),
            novelty: None,
        }
    }
}
