//! The vocabulary. Each step is described once, and checking, running, the JSON Schema and the
//! reference all work from that description.

mod args;
mod expect;
mod fakery;
mod faults;
pub mod files;
mod flow;
mod processes;
mod query;
mod requests;
mod scene;
pub mod wire;

pub use args::Args;
pub use query::Query;
pub use requests::{FIXTURE, REQUEST, collect};

use super::fields::{Field, Shape};
use super::run::Failure;
use serde_json::{Map, Value};
use sessim_wire::text::{Origin, brief};
use std::pin::Pin;

/// What a step answers, for `ok` and `error` to check.
pub type StepResult = Result<Value, Failure>;

type Keys = Map<String, Value>;

/// Variables that every run has.
pub(crate) const PROVIDED_VARIABLES: &[&str] = &["root"];

/// The keys that may stand beside a step's name.
pub const OUTCOME: &[Field] = &[
    Field::optional("ok", Shape::Pattern, "The step must succeed with a value that matches."),
    Field::optional("error", Shape::Pattern, "The step must fail with an error that matches."),
    Field::optional("within", Shape::Duration, "The step must be over by then."),
];

pub struct StepKind {
    pub name: &'static str,
    pub summary: &'static str,
    /// The step's value, as it would follow `name: `.
    pub example: &'static str,
    pub fields: &'static [Field],
    /// Whether the first field's value may stand alone, as in `wait: 1s`.
    pub short: bool,
    /// Whether other keys are passed on rather than refused.
    pub open: bool,
    /// Rules between keys. The error continues a sentence that starts with the step's name.
    pub check: fn(&Keys) -> Result<(), String>,
    /// Why the OS world cannot take this step, if it cannot.
    pub needs_simulator: fn(&Keys) -> Option<&'static str>,
    pub run: for<'a> fn(Args<'a>) -> Pin<Box<dyn Future<Output = StepResult> + 'a>>,
}

impl StepKind {
    /// What a description leaves unsaid.
    pub const PLAIN: Self = Self {
        name: "",
        summary: "",
        example: "",
        fields: &[],
        short: false,
        open: false,
        check: |_| Ok(()),
        needs_simulator: |_| None,
        run: |_| Box::pin(async { Ok(Value::Null) }),
    };

    pub fn short_field(&self) -> Option<&'static Field> {
        self.fields.first().filter(|_| self.short)
    }

    /// Whether `args` is the first field's value rather than a map of fields.
    pub fn is_short(&self, args: &Value) -> bool {
        match self.short_field().map(|field| (field.name, field.shape)) {
            Some((name, Shape::Event | Shape::Events)) => args.get(name).is_none(),
            Some((_, Shape::Map | Shape::Programs | Shape::Scripts | Shape::Files | Shape::Settings)) => true,
            Some(_) => !args.is_object(),
            None => false,
        }
    }
}

/// The steps that every subject has.
pub fn all() -> impl Iterator<Item = &'static StepKind> + Clone {
    [
        expect::STEPS,
        flow::STEPS,
        faults::STEPS,
        processes::STEPS,
        files::STEPS,
        scene::STEPS,
        requests::STEPS,
        wire::STEPS,
    ]
    .into_iter()
    .flatten()
}

/// One checked step.
pub struct Step {
    pub kind: &'static StepKind,
    /// As written: for a request, its method.
    pub name: String,
    pub args: Keys,
    pub outcome: Keys,
    /// The steps within a `repeat`.
    pub body: Vec<Step>,
    pub origin: Origin,
    /// Part of the setting rather than the story, so left out of the transcript.
    pub muted: bool,
}

impl Step {
    /// The step on one line with `args` for its keys, cut to about `room` bytes.
    pub fn brief_with(&self, args: Keys, room: usize) -> String {
        match self.kind.short_field().and_then(|field| args.get(field.name)) {
            _ if args.is_empty() => self.name.clone(),
            Some(value) if args.len() == 1 => format!("{}: {}", self.name, brief(value, room)),
            _ => format!("{}: {}", self.name, brief(&args.into(), room)),
        }
    }

    pub fn needs_simulator(&self) -> Option<String> {
        let own = (self.kind.needs_simulator)(&self.args).map(|reason| format!("`{}` {reason}", self.name));
        own.or_else(|| self.body.iter().find_map(Self::needs_simulator))
    }
}

/// Splits `proxy#2` into the name and the position from 1.
pub(crate) fn split_ordinal(reference: &str) -> (&str, Option<usize>) {
    let split = reference.split_once('#').and_then(|(name, position)| Some((name, position.parse().ok()?)));
    split.map_or((reference, None), |(name, position)| (name, Some(position)))
}

/// For [`StepKind::check`]: exactly one of these keys must be given.
pub fn one_of<'a>(args: &Keys, keys: &[&'a str]) -> Result<&'a str, String> {
    match keys.iter().filter(|key| args.contains_key(**key)).collect::<Vec<_>>()[..] {
        [key] => Ok(key),
        _ => Err(format!("takes exactly one of `{}`", keys.join("`, `"))),
    }
}
