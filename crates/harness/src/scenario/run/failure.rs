use crate::report::Verdict;
use serde_json::Value;
use sessim_wire::text::{Origin, brief};
use sessim_world::sim::Abort;
use sessim_world::trace::DRIVER;
use std::io;

/// Why a step did not go as the scenario says.
#[derive(Clone, Debug)]
pub struct Failure(Box<Details>);

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub verdict: Verdict,
    pub message: String,
    /// Labelled lines, such as what was expected and what was found.
    pub notes: Vec<(&'static str, String)>,
    /// The error that a request or order was answered with.
    pub answer: Option<Value>,
    pub origin: Option<Origin>,
    /// How many events there were by then.
    pub events_before: Option<usize>,
    /// What kind of accident ended the run, if one did.
    pub accident: Option<&'static str>,
    /// All that is wrong is that a hold or a fault never acted.
    pub is_unused_rule: bool,
}

impl std::ops::Deref for Failure {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Failure {
    pub(crate) fn answered(error: Value) -> Self {
        let mut failure = Self::from(format!("the step failed with {}", brief(&error, 400)));
        failure.0.answer = Some(error);
        failure
    }

    /// An inconclusive failure: the machine or sessim itself is the cause, and not the tested program.
    pub(crate) fn blameless(cause: impl Into<String>) -> Self {
        Self::from(cause.into()).judged(Verdict::Inconclusive)
    }

    pub(crate) fn aborted(abort: &Abort) -> Self {
        let mut failure = match abort {
            Abort::Panic { process, .. } if process == DRIVER => Self::blameless(abort.to_string()),
            Abort::TooLong { .. } | Abort::Stuck => Self::blameless(abort.to_string()),
            _ => Self::from(abort.to_string()),
        };
        failure.0.accident = Some(match abort {
            Abort::Panic { .. } => "panic",
            Abort::Spin { .. } => "spin",
            Abort::StrayTask { .. } => "stray-task",
            _ => "stuck",
        });
        failure
    }

    /// Marks it as what ended the run, once there were this many events.
    pub(crate) fn halted(mut self, events_before: usize) -> Self {
        (self.0.accident, self.0.events_before) = (Some("halt"), Some(events_before));
        self
    }

    pub(super) fn of_unused_rule(mut self) -> Self {
        self.0.is_unused_rule = true;
        self
    }

    pub fn judged(mut self, verdict: Verdict) -> Self {
        self.0.verdict = verdict;
        self
    }

    pub(crate) fn with(mut self, label: &'static str, text: String) -> Self {
        self.0.notes.push((label, text));
        self
    }

    pub(crate) fn with_outcome(self, outcome: &Result<Value, Value>) -> Self {
        self.with("actual", show_outcome(outcome.as_ref()))
    }

    /// Places the failure, unless a step nested deeper already has.
    pub(crate) fn at(mut self, origin: &Origin, events_before: usize) -> Self {
        self.0.origin.get_or_insert_with(|| origin.clone());
        self.0.events_before.get_or_insert(events_before);
        self
    }
}

pub(super) fn show_outcome(outcome: Result<&Value, &Value>) -> String {
    outcome.map_or_else(
        |error| format!("error: {}", brief(error, 500)),
        |value| format!("ok: {}", brief(value, 500)),
    )
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self(Box::new(Details { verdict: Verdict::Fail, message, ..Details::default() }))
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        error.to_string().into()
    }
}
