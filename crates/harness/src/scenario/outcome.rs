//! What a run puts in its scenario's outcome.

use super::run::{Failure, Run, Setup, Target, transcript};
use super::{Scenario, Variant};
use crate::Subject;
use crate::report::{Outcome, Trace, Verdict};
use sessim_wire::redact::Redactor;
use sessim_wire::text::Problem;
use sessim_world::trace::{Event, EventKind};

/// How many events are shown before a failure.
const EVENTS_SHOWN: usize = 12;

impl Scenario {
    /// The redactor for its runs, if they need one. Unless a guest reads one from the real disk, a secret can enter a
    /// simulated run only through its scenario. The tokens that such a run makes up are kept, to explain a failure.
    pub(super) fn redactor(&self, setup: &Setup) -> Option<Redactor> {
        let is_sealed = matches!(setup.target, Target::Sim) && !setup.subject.has_guests();
        let redactor = if is_sealed { Redactor::default() } else { Redactor::shared().clone() };
        redactor.learn("", &self.document);
        // It may have inherited steps through `like` or `after`, which its own document does not hold.
        for step in self.variants.iter().take(1).flat_map(|variant| &variant.steps) {
            redactor.learn("", &serde_json::json!(step.args));
        }
        (!is_sealed || redactor.knows_a_secret()).then_some(redactor)
    }
}

impl Trace {
    pub fn of(run: Run, variant: &Variant, subject: &Subject) -> Self {
        let steps = variant.steps.iter().map(|step| step.brief_with(step.args.clone(), 200)).collect();
        let missed = step_failed_at(&run).zip(run.failure.as_ref().map(|failure| failure.message.clone()));
        let violations =
            run.violations.iter().map(|broken| (broken.event, format!("{}: {}", broken.id, broken.message)));
        let answerers = (subject.programs.iter())
            .filter_map(|program| Some((program.callback_prefix.clone()?, program.name.clone())));
        Self {
            failures: violations.chain(missed).collect(),
            events: run.events,
            steps,
            main: subject.main.clone(),
            answerers: answerers.collect(),
        }
    }
}

/// The index of the last event before a step failed.
fn step_failed_at(run: &Run) -> Option<usize> {
    Some(run.failure.as_ref()?.events_before.unwrap_or(run.events.len()).saturating_sub(1))
}

/// The index of the event at which a run first went wrong.
fn failed_at(run: &Run) -> Option<usize> {
    run.violations.iter().map(|violation| violation.event).chain(step_failed_at(run)).min()
}

impl Outcome {
    /// Copies the place and the notes of `failure` into this outcome.
    pub(super) fn point_at(&mut self, failure: &Failure) {
        self.problem = failure.origin.as_ref().map(|origin| origin.key_problem(&failure.message));
        self.at = self.problem.as_ref().map(Problem::place);
        self.details.extend(failure.notes.iter().map(|(label, text)| ((*label).to_owned(), text.clone())));
    }

    /// Makes this outcome describe the failure of `run`.
    pub fn fail_with(&mut self, run: &Run, subject: &Subject) {
        let violations =
            run.violations.iter().map(|violation| format!("{}: {}", violation.id, violation.message));
        let lines: Vec<String> =
            run.failure.iter().map(|failure| failure.message.clone()).chain(violations).collect();
        self.verdict = run
            .failure
            .as_ref()
            .filter(|_| run.violations.is_empty())
            .map_or(Verdict::Fail, |failure| failure.verdict);
        (self.seed, self.digest) = (Some(run.seed), Some(format!("{:016x}", run.digest)));
        run.failure.iter().for_each(|failure| self.point_at(failure));
        for violation in &run.violations {
            let stock = subject.stock.in_force().find(|(name, ..)| *name == violation.id);
            self.details.extend(stock.map(|(name, _, rule)| ("rule".to_owned(), format!("({name}) {rule}"))));
            if let Some((name, rule)) = subject.rules().find(|(name, _)| Some(*name) == violation.rule) {
                self.details.push(("rule".to_owned(), format!("({name}) {rule}")));
                continue;
            }
            let statement = subject.invariants.iter().find(|invariant| invariant.id == violation.id);
            self.details.extend(
                statement.map(|invariant| {
                    ("rule".to_owned(), format!("({}) {}", invariant.id, invariant.statement))
                }),
            );
        }
        self.invariants = run.violations.iter().map(|violation| violation.id.clone()).collect();
        let has_panicked = |it: &Failure| it.accident == Some("panic") && it.verdict == Verdict::Fail;
        if run.failure.as_ref().is_some_and(has_panicked) && !subject.stock.is_declined {
            self.invariants.push(crate::subject::stock::NO_PANIC.to_owned());
        }
        self.message = lines.join("\n");
        let Some(last) = failed_at(run).filter(|last| *last < run.events.len()) else { return };
        let is_shown = |(index, event): &(usize, &Event)| {
            transcript::matters(event, &subject.main)
                || matches!(event.kind, EventKind::Request { .. })
                || run.violations.iter().any(|violation| violation.event == *index)
        };
        let shown = run.events[..=last].iter().enumerate().rev().filter(is_shown).take(EVENTS_SHOWN);
        self.events = shown.map(|(_, event)| transcript::line(event)).collect();
        self.events.reverse();
    }
}
