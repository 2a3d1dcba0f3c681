//! The verdict on one scenario or check, with all that explains it.

use super::Variant;
use super::run::{Run, Verdict, transcript};
use crate::Subject;
use serde::{Deserialize, Serialize};
use sessim_wire::text::Problem;
use sessim_world::trace::{Event, EventKind};

/// How many events are shown before a failure.
const EVENTS_SHOWN: usize = 12;

/// One entry of a report's `results`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub id: String,
    pub verdict: Verdict,
    /// What the scenario or check is about.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// The seed that failed, or else the first.
    pub seed: Option<u64>,
    /// Of the run that failed, or else of all runs together.
    pub digest: Option<String>,
    pub wall_ms: f64,
    pub message: String,
    /// All that fired.
    pub invariants: Vec<String>,
    pub file: Option<String>,
    pub runs: u64,
    pub simulated_ms: u64,
    /// How many variants its sweeps covered under the first seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points: Option<usize>,
    /// The variant that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// Invariants that this target cannot give the events for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    /// `must` or `should`, for a check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// The length of a shrunk scenario.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
    /// `path:line` of the step that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// Labelled lines, such as what was expected and what was found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<(String, String)>,
    /// The last events that matter before the failure, or a check's exchange.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<String>,
    /// All that passed between a check and the program that it judged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exchange: Vec<Line>,
    /// The command that runs the failure again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
    /// The step that failed, for quoting.
    #[serde(skip)]
    pub problem: Option<Problem>,
    /// The run that failed, or else the first, if a report wants it.
    #[serde(skip)]
    pub trace: Option<Trace>,
}

/// One line of a quoted exchange.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub ms: u64,
    pub from: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub events: Vec<Event>,
    /// What each `Step` event's number stands for.
    pub steps: Vec<String>,
    /// What went wrong, each with the index of the event at which it did.
    pub failures: Vec<(usize, String)>,
    /// The program that takes the requests.
    pub main: String,
    /// The programs that answer callbacks, each after the start of the methods that it answers.
    pub answerers: Vec<(String, String)>,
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
    pub fn new(id: &str, verdict: Verdict, message: impl Into<String>) -> Self {
        Self { id: id.to_owned(), verdict, message: message.into(), ..Self::default() }
    }

    /// Whether it affects the exit status. A check whose level is `should` does only when `strict`.
    pub fn counts(&self, strict: bool) -> bool {
        strict || self.level.as_deref() != Some("should")
    }

    /// Takes on the failure of `run`.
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
        if let Some(failure) = &run.failure {
            self.problem = failure.origin.as_ref().map(|origin| origin.key_problem(&failure.message));
            self.at = self.problem.as_ref().map(Problem::place);
            self.details
                .extend(failure.notes.iter().map(|(label, text)| ((*label).to_owned(), text.clone())));
        }
        for violation in &run.violations {
            let statement = subject.invariants.iter().find(|invariant| invariant.id == violation.id);
            self.details.extend(
                statement.map(|invariant| {
                    ("rule".to_owned(), format!("({}) {}", invariant.id, invariant.statement))
                }),
            );
        }
        self.invariants = run.violations.iter().map(|violation| violation.id.clone()).collect();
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
