//! The one way to pick events from the trace. `expect`, `never` and the checks' `assert` and its
//! kin all declare these keys, and read them through [`Query`].

use super::step::Args;
use crate::scenario::event_pattern::{self, EventPattern};
use crate::scenario::fields::{Field, Shape};
use crate::scenario::run::{Failure, Stage};
use serde_json::Value;
use sessim_wire::pattern::Saved;
use sessim_wire::template::as_text;
use sessim_world::trace::Event;
use sessim_world::units::show_duration;
use std::ops::Range;
use std::time::Duration;

pub struct Query<'a> {
    stage: &'a Stage,
    pub(super) patterns: Vec<EventPattern>,
    /// The places in the trace that count.
    pub(super) span: Range<usize>,
    pointer: String,
    join: bool,
}

/// An event that a query picked.
pub struct Picked {
    /// Its place in the trace.
    pub index: usize,
    pub event: Event,
    /// Its fields, or the part of them that `take` names.
    pub value: Value,
    /// What the pattern saved.
    pub saved: Saved,
}

impl<'a> Query<'a> {
    pub const EVENT: Field =
        Field::optional("event", Shape::Events, "Waits for a matching event that no earlier step has taken.");
    pub const EVENTS: Field = Field::optional("events", Shape::Events, "Picks all matching events so far.");
    pub const SINCE: Field = Field::optional(
        "since",
        Shape::Name,
        "A moment: only later events count, and times are measured from it. `start` is the run's.",
    );
    pub const BEFORE: Field = Field::optional("before", Shape::Name, "A moment: only events up to it count.");
    pub const TAKE: Field = Field::optional(
        "take",
        Shape::Text,
        "Looks only at this JSON pointer in an event's fields. `events` leaves out those that lack it.",
    );
    pub const JOIN: Field =
        Field::optional("join", Shape::Flag, "With `events`: `is` sees the list as one text.");

    /// The query of a step whose patterns are under `key`.
    pub fn of(args: Args<'a>, key: &str) -> Result<Self, Failure> {
        Self::with_patterns(args, args.events(key)?)
    }

    pub(super) fn with_patterns(args: Args<'a>, patterns: Vec<EventPattern>) -> Result<Self, Failure> {
        let bound = |key, open| match args.text(key)? {
            Some(name) => args.stage.moment(&name).map(|moment| moment.next_event),
            None => Ok(open),
        };
        let span = bound("since", 0)?..bound("before", usize::MAX)?;
        let (pointer, join) = (args.text("take")?.unwrap_or_default(), args.flag("join")?);
        Ok(Self { stage: args.stage, patterns, span, pointer, join })
    }

    fn value(&self, event: &Event) -> Option<Value> {
        event_pattern::fields(event).pointer_mut(&self.pointer).map(Value::take)
    }

    /// All matches so far. What their patterns saved is the caller's to keep.
    pub fn all(&self) -> Vec<Picked> {
        let mut searched = self.span.start;
        let is_within = |index| self.span.contains(&index);
        std::iter::from_fn(|| self.stage.search(&self.patterns, &mut searched, is_within))
            .filter_map(|(index, event, saved)| {
                Some(Picked { index, value: self.value(&event)?, event, saved })
            })
            .collect()
    }

    /// What `is` sees of these matches: a list, or one text. Keeps what their patterns saved.
    pub fn whole(&self, picked: &[Picked]) -> Value {
        self.stage.save(picked.iter().flat_map(|picked| picked.saved.clone()));
        let values = picked.iter().map(|picked| &picked.value);
        if self.join { values.map(as_text).collect::<String>().into() } else { values.cloned().collect() }
    }

    /// Takes the first match that no step has taken, and keeps what it saved. It waits for one,
    /// unless `before` rules out all that may still come.
    pub async fn next(&self, wait: Duration) -> Result<Picked, Failure> {
        let is_past = self.span.end <= self.stage.now().next_event;
        let wait = if is_past { Duration::ZERO } else { wait };
        let Some((index, event)) = self.stage.take_event(&self.patterns, &self.span, wait).await else {
            let when = match is_past {
                true => "before that moment".into(),
                false if self.stage.is_deserted() => "before the provider ended".into(),
                false => format!("within {}", show_duration(wait)),
            };
            return Err(self.not_found(format!("no such event came {when}")));
        };
        Ok(Picked { index, value: self.value(&event).unwrap_or_default(), event, saved: Saved::new() })
    }

    /// Waits for a match, taken or not.
    pub(super) async fn any(&self, wait: Duration) -> Option<(usize, Event)> {
        let (mut searched, kinds) =
            (self.span.start, Vec::from_iter(self.patterns.iter().map(EventPattern::trace_kind)));
        let probe = || self.stage.find(&self.patterns, &mut searched, |index| self.span.contains(&index));
        self.stage.until(&kinds, wait, probe).await
    }

    pub(super) fn not_found(&self, message: String) -> Failure {
        self.stage.not_found(message, &self.patterns, &self.span)
    }
}
