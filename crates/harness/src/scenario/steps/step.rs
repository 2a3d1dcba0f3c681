//! What a kind of step declares, one step as it was written, and its keys at run time.

use crate::scenario::event_pattern::EventPattern;
use crate::scenario::fields::{Field, Shape};
use crate::scenario::run::{Failure, Stage};
use serde_json::{Map, Value};
use sessim_wire::pattern;
use sessim_wire::template::as_text;
use sessim_wire::text::{Origin, brief};
use sessim_world::units;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

/// What a step answers, for `ok` and `error` to check.
pub type StepResult = Result<Value, Failure>;

pub(super) type Keys = Map<String, Value>;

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
    /// Which keys of `OUTCOME` mean anything beside it.
    pub beside: fn(&Keys) -> &'static [&'static str],
    /// Why the OS world cannot take this step, if it cannot.
    pub needs_simulator: fn(&Keys) -> Option<&'static str>,
    pub run: for<'a> fn(Args<'a>) -> Pin<Box<dyn Future<Output = StepResult> + 'a>>,
}

impl StepKind {
    /// The defaults, for the fields that a step's declaration leaves out.
    pub const PLAIN: Self = Self {
        name: "",
        summary: "",
        example: "",
        fields: &[],
        short: false,
        open: false,
        check: |_| Ok(()),
        beside: |_| &["ok", "error", "within"],
        needs_simulator: |_| None,
        run: |_| Box::pin(async { Ok(Value::Null) }),
    };

    /// Whether `as` makes it go on without waiting for its outcome.
    pub(crate) fn can_overlap(&self) -> bool {
        self.open || self.name == "request"
    }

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

/// One checked step.
#[derive(Clone)]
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
    /// Whether its first field's value was written alone.
    pub(crate) is_short: bool,
    /// Whether the loader has refused part of it.
    pub(crate) is_refused: bool,
    /// For a request: whether the scenario expects the subject to find it malformed.
    pub(crate) may_be_malformed: bool,
}

impl Step {
    /// Whether it can fail even a best-effort scenario.
    pub(crate) fn is_an_expectation(&self) -> bool {
        !self.outcome.is_empty() || ["expect", "never", "repeat"].contains(&self.kind.name)
    }

    /// Where one of its keys has its value.
    pub(crate) fn origin_of(&self, key: &str) -> Origin {
        if self.is_short { self.origin.clone() } else { self.origin.child(key) }
    }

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

/// For [`StepKind::check`]: exactly one of these keys must be given.
pub fn one_of<'a>(args: &Keys, keys: &[&'a str]) -> Result<&'a str, String> {
    match keys.iter().filter(|key| args.contains_key(**key)).collect::<Vec<_>>()[..] {
        [key] => Ok(key),
        _ => Err(format!("takes exactly one of `{}`", keys.join("`, `"))),
    }
}

/// For [`StepKind::check`]: with `key`, these others would have no effect.
pub(super) fn excludes(args: &Keys, key: &str, others: &[&str]) -> Result<(), String> {
    match others.iter().find(|other| args.contains_key(key) && args.contains_key(**other)) {
        Some(other) => Err(format!("cannot have `{other}` with `{key}`, where it would have no effect")),
        None => Ok(()),
    }
}

/// A step's keys at run time. Each is filled in with the variables as they are when it is read.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub stage: &'a Rc<Stage>,
    pub step: &'a Step,
}

impl Args<'_> {
    pub fn has(&self, key: &str) -> bool {
        self.step.args.contains_key(key)
    }

    pub fn value(&self, key: &str) -> Result<Option<Value>, Failure> {
        self.step.args.get(key).map(|value| self.stage.expand(value)).transpose()
    }

    pub fn required(&self, key: &str) -> Result<Value, Failure> {
        self.value(key)?.ok_or_else(|| format!("`{key}` is missing").into())
    }

    pub fn text(&self, key: &str) -> Result<Option<String>, Failure> {
        Ok(self.value(key)?.as_ref().map(as_text))
    }

    pub fn required_text(&self, key: &str) -> Result<String, Failure> {
        Ok(as_text(&self.required(key)?))
    }

    pub fn texts(&self, key: &str) -> Result<Vec<String>, Failure> {
        Ok(self.value(key)?.iter().filter_map(Value::as_array).flatten().map(as_text).collect())
    }

    pub fn flag(&self, key: &str) -> Result<bool, Failure> {
        Ok(self.value(key)?.is_some_and(|value| value == true))
    }

    /// A count or a size.
    pub fn number(&self, key: &str) -> Result<Option<usize>, Failure> {
        Ok(self.value(key)?.as_ref().map(units::size_of).transpose()?)
    }

    pub fn duration(&self, key: &str) -> Result<Option<Duration>, Failure> {
        Ok(self.value(key)?.as_ref().map(units::duration_of).transpose()?)
    }

    /// One event pattern or a list of them.
    pub fn events(&self, key: &str) -> Result<Vec<EventPattern>, Failure> {
        Ok(self
            .value(key)?
            .iter()
            .flat_map(pattern::list)
            .map(EventPattern::new)
            .collect::<Result<_, _>>()?)
    }

    /// Takes the steps within this one.
    pub async fn take_body(&self) -> StepResult {
        for step in &self.step.body {
            Box::pin(self.stage.take(step)).await?;
        }
        Ok(Value::Null)
    }

    /// The keys that the step's description does not name.
    pub fn rest(&self) -> Result<Value, Failure> {
        let own = |key: &str| self.step.kind.fields.iter().any(|field| field.name == key);
        let rest = self.step.args.iter().filter(|(key, _)| !own(key));
        rest.map(|(key, value)| Ok((key.clone(), self.stage.expand(value)?))).collect()
    }
}
