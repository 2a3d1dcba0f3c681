//! The smallest scenario so far that fails the same way, and the dropping of its steps.

use super::strands::strands;
use crate::explore::finding::{Finding, comment, id, run_document};
use crate::report::secrets::redact_events;
use crate::report::{Outcome, Trace, Verdict};
use crate::scenario::run::{Run, Setup};
use crate::scenario::thread_pool::Heartbeat;
use serde_json::Value;
use sessim_wire::redact::Redactor;
use sessim_wire::template::parts;
use sessim_wire::text;
use sessim_world::sim::FIXED_SEED;
use sessim_world::trace::{Event, EventKind};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// The name of the hold that takes the place of a seed.
pub(super) const HOLD_NAME: &str = "race";

pub(super) struct Budget {
    runs: usize,
    pub runs_for_a_hold: usize,
    /// A smaller scenario draws different choices from the same seed, so a race is also tried under this many other
    /// seeds.
    seeds_retried: u64,
    seeds_surveyed: u64,
}

const BUDGET: Budget = Budget { runs: 5000, runs_for_a_hold: 1200, seeds_retried: 6, seeds_surveyed: 20 };
/// Each run starts real processes.
const BUDGET_WITH_GUESTS: Budget =
    Budget { runs: 80, runs_for_a_hold: 160, seeds_retried: 1, seeds_surveyed: 5 };

/// What makes two failures the same: the invariant, or else the kind of accident.
pub(in crate::explore) fn signatures(run: &Run) -> impl Iterator<Item = &str> {
    let accident = run.failure.as_ref().and_then(|failure| failure.accident);
    let expectation = run.failure.as_ref().filter(|_| accident.is_none()).map(|_| "expectation");
    accident
        .into_iter()
        .chain(run.violations.iter().map(|violation| violation.rule.unwrap_or(&violation.id)))
        .chain(expectation)
}

/// The events up to a step's failure.
pub(super) fn before_failure(run: &Run) -> &[Event] {
    &run.events[..run.failure.as_ref().and_then(|failure| failure.events_before).unwrap_or(run.events.len())]
}

fn steps_to_failure(run: &Run, document: &Value) -> usize {
    let events =
        run.violations.first().and_then(|it| run.events.get(..it.event)).unwrap_or(before_failure(run));
    let begun = events.iter().filter(|event| matches!(event.kind, EventKind::Step { .. })).count();
    begun.saturating_sub(document["given"].as_object().map_or(0, |given| given.len()))
}

/// How a step failed. `None` if the shrinker's own hold was still on, and so may be to blame.
fn wording(run: &Run) -> Option<String> {
    let is_held = before_failure(run).iter().rev().find_map(|event| match &event.kind {
        EventKind::Hold { name, .. } if name == HOLD_NAME => Some(true),
        EventKind::Release { name } if name == HOLD_NAME => Some(false),
        _ => None,
    });
    let failure = run.failure.as_ref().filter(|_| is_held != Some(true))?;
    let actual = failure.notes.iter().filter(|(label, _)| *label == "actual").map(|(_, text)| text.as_str());
    Some(String::from_iter(actual.chain([failure.message.as_str()])))
}

pub(super) struct Shrinker<'a> {
    pub setup: &'a Setup,
    /// Whether a smaller scenario must also pass without the planted defects.
    pub is_wary: bool,
    heartbeat: &'a Heartbeat,
    signature: String,
    /// The message of the step that fails, if the failure is a written expectation and not an invariant.
    pub wording: Option<String>,
    pub budget: Budget,
    pub best: Value,
    /// How many of its steps had begun when it broke the rule.
    steps_to_failure: usize,
    pub runs_left: usize,
    /// The hashes of the candidates that did not break the rule, since later passes come upon many again.
    refused: BTreeSet<u64>,
}

pub(super) fn steps(document: &Value) -> &[Value] {
    document["steps"].as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn with(document: &Value, key: &str, value: impl Into<Value>) -> Value {
    let mut changed = document.clone();
    changed[key] = value.into();
    changed
}

pub(super) fn passes_when_sound(setup: &Setup, document: &Value) -> bool {
    let sound = Setup { defects: Vec::new(), ..setup.clone() };
    run_document(&sound, document.clone()).is_ok_and(|run| run.passed())
}

impl<'a> Shrinker<'a> {
    /// `None` if `original` does not fail.
    pub fn new(setup: &'a Setup, original: Value, heartbeat: &'a Heartbeat) -> Option<Self> {
        let run = run_document(setup, original.clone()).ok()?;
        let signature = signatures(&run).next()?.to_owned();
        let wording = wording(&run).filter(|_| signature == "expectation" && original["best-effort"] != true);
        let budget = if setup.subject.has_guests() { BUDGET_WITH_GUESTS } else { BUDGET };
        Some(Self {
            setup,
            is_wary: false,
            heartbeat,
            signature,
            wording,
            steps_to_failure: steps_to_failure(&run, &original),
            best: original,
            runs_left: budget.runs,
            refused: BTreeSet::new(),
            budget,
        })
    }

    /// `None` if the scenario is not valid, or the budget is used up.
    pub fn run(&mut self, document: &Value) -> Option<Run> {
        self.runs_left = self.runs_left.checked_sub(1)?;
        self.heartbeat.beat(document["seed"].as_u64().unwrap_or_default(), "");
        run_document(self.setup, document.clone()).ok()
    }

    pub fn is_same_failure(&self, run: &Run) -> bool {
        signatures(run).any(|signature| signature == self.signature)
            && (self.wording.is_none() || self.wording == wording(run) || self.is_its_mirror_image(run))
    }

    /// Whether a new hold that let no time pass has made the same, last step fail in other words. Such a hold
    /// only reorders, and it may be the other side of the race that loses.
    fn is_its_mirror_image(&self, run: &Run) -> bool {
        let events = before_failure(run);
        let is_own = |event: &&Event| matches!(&event.kind, EventKind::Hold { name, .. } | EventKind::Release { name } if name == HOLD_NAME);
        let taken = events.iter().filter(|event| matches!(event.kind, EventKind::Step { .. })).count();
        matches!(Vec::from_iter(events.iter().filter(is_own))[..], [hold, release] if hold.at == release.at)
            && taken == steps(&self.best).len() + 2
    }

    /// Takes `candidate` as the best so far if it fails the same way under one of `seeds`.
    pub fn accept_under(&mut self, mut candidate: Value, seeds: impl IntoIterator<Item = u64>) -> bool {
        for seed in seeds {
            candidate["seed"] = seed.into();
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(candidate.to_string());
            if self.refused.contains(&hash) {
                continue;
            }
            let Some(run) = self.run(&candidate) else { return false };
            if self.is_same_failure(&run) && (!self.is_wary || passes_when_sound(self.setup, &candidate)) {
                self.wording = self.wording.take().and_then(|_| wording(&run));
                self.steps_to_failure = steps_to_failure(&run, &candidate);
                self.best = candidate;
                return true;
            }
            self.refused.extend(self.wording.is_none().then_some(hash));
        }
        false
    }

    fn seed(&self) -> u64 {
        self.best["seed"].as_u64().unwrap_or(FIXED_SEED)
    }

    pub fn accept(&mut self, candidate: Value) -> bool {
        self.accept_under(candidate, [self.seed()])
    }

    /// A race may need another seed once steps have gone.
    pub fn accept_with_retries(&mut self, candidate: Value) -> bool {
        /// A longer scenario is slow to run, and has many other steps that can go.
        const RETRIED_STEPS_MAX: usize = 16;
        if self.seed() == FIXED_SEED || steps(&candidate).len() > RETRIED_STEPS_MAX {
            return self.accept(candidate);
        }
        self.accept_under(
            candidate,
            [FIXED_SEED, self.seed()].into_iter().chain(1..=self.budget.seeds_retried),
        )
    }

    pub fn try_fixed_schedule(&mut self) {
        if self.seed() != FIXED_SEED {
            self.accept_under(self.best.clone(), [FIXED_SEED]);
        }
    }

    /// Drops the steps that began after the rule was broken.
    pub fn drop_tail(&mut self) {
        let needed = self.steps_to_failure;
        if needed < steps(&self.best).len() {
            self.accept(self.without(|index| index >= needed));
        }
    }

    /// Delta debugging (Zeller and Hildebrandt, 2002): drops ever smaller runs of steps, last first.
    pub fn drop_steps(&mut self) -> bool {
        let before = steps(&self.best).len();
        let mut size = before.div_ceil(2);
        while size > 0 {
            self.try_fixed_schedule();
            let count = steps(&self.best).len();
            let mut end = count;
            while end > 0 {
                let start = end.saturating_sub(size);
                self.accept_with_retries(self.without(|index| (start..end).contains(&index)));
                end = start.min(steps(&self.best).len());
            }
            // Single steps are tried until none goes, since one's going can free another.
            size = if size == 1 && steps(&self.best).len() < count { 1 } else { size / 2 };
        }
        self.drop_pairs();
        steps(&self.best).len() < before
    }

    /// Drops all that names one thing, such as a session, for each thing in turn. Workloads that are woven together
    /// leave no long run of steps that can go.
    pub fn drop_strands(&mut self) {
        for strand in strands(steps(&self.best)) {
            let is_dropped = Vec::from_iter(steps(&self.best).iter().map(|step| strand.contains(step)));
            if is_dropped.contains(&true) {
                self.accept(self.without(|index| is_dropped[index]));
            }
        }
    }

    /// Two steps may undo each other, as a start and a stop do, so that neither can go alone.
    fn drop_pairs(&mut self) {
        const STEPS_MAX: usize = 14;
        let count = steps(&self.best).len();
        let mut pairs = (0..count).flat_map(|second| (0..second).map(move |first| [first, second]));
        if count <= STEPS_MAX && pairs.any(|pair| self.accept(self.without(|index| pair.contains(&index)))) {
            self.drop_pairs();
        }
    }

    /// The best scenario without some steps, nor those that use a name which they defined.
    pub fn without(&self, is_dropped: impl Fn(usize) -> bool) -> Value {
        let numbered = || steps(&self.best).iter().enumerate();
        let dropped =
            numbered().filter(|(index, _)| is_dropped(*index)).filter_map(|(_, step)| step.as_object());
        let names: Vec<&str> =
            dropped.flat_map(|step| step.values()).filter_map(|args| args["as"].as_str()).collect();
        let mentions_one = |step| parts(step).filter_map(Value::as_str).any(|text| names.contains(&text));
        let kept = numbered().filter(|(index, step)| !is_dropped(*index) && !mentions_one(step));
        with(&self.best, "steps", kept.map(|(_, step)| step.clone()).collect::<Vec<_>>())
    }

    pub fn conclude(mut self, found_at: u64, steps_before: usize, keep_trace: bool) -> Option<Finding> {
        self.runs_left = usize::MAX;
        let mut run = self.run(&self.best.clone())?;
        // A guest may have read a secret from the real disk.
        let redactor = self.setup.subject.has_guests().then(|| Redactor::shared().clone());
        redactor.iter().for_each(|redactor| redact_events(&mut run.events, redactor));
        let mut failing = 0;
        let surveyed = self.budget.seeds_surveyed;
        for seed in 1..=surveyed {
            failing += u64::from(
                self.run(&with(&self.best, "seed", seed)).is_some_and(|run| self.is_same_failure(&run)),
            );
        }
        let mut outcome = Outcome::new(&id(found_at), Verdict::Fail, "");
        outcome.fail_with(&run, &self.setup.subject);
        redactor.iter().for_each(|redactor| outcome.redact(redactor));
        let count = steps(&self.best).len();
        let schedule = match run.seed {
            FIXED_SEED => "on the fixed schedule".to_owned(),
            _ => "under the seed below, which edits to the code may spoil,".to_owned(),
        };
        let planted =
            self.setup.defects.iter().map(|defect| format!(", with the defect {defect}")).collect::<String>();
        let origin = format!(
            "Shrunk from the {steps_before} steps that exploration made of seed {found_at}{planted}. \
             It failed {schedule} and under {failing} of {surveyed} other seeds."
        );
        let scenario =
            format!("{}#\n{}{}", comment(&outcome.message), comment(&origin), text::document(&self.best));
        let trace = keep_trace
            .then(|| {
                crate::scenario::load::Loader::new(&self.setup.subject).value("", self.best.clone()).ok()
            })
            .flatten();
        let mut trace = trace.map(|scenario| Trace::of(run, &scenario.variants[0], &self.setup.subject));
        trace.iter_mut().zip(&redactor).for_each(|(trace, redactor)| trace.redact(redactor));
        Some(Finding {
            outcome: Outcome {
                seed: Some(found_at),
                steps: Some(count),
                runs: 1,
                problem: None,
                at: None,
                trace,
                ..outcome
            },
            scenario,
        })
    }
}
