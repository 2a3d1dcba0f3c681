//! Comparing what happened with what a step expects, and saying how the two differ.

use super::Stage;
use super::index::Lookup;
use crate::scenario::event_pattern::EventPattern;
use crate::scenario::run::failure::show_outcome;
use crate::scenario::run::{Failure, transcript};
use serde_json::Value;
use sessim_wire::pattern::{self, Saved};
use sessim_wire::text::brief;
use sessim_world::trace::{Event, Label};
use std::ops::Range;

impl Stage {
    /// Matches, and keeps what the pattern saves.
    pub fn compare(&self, what: &str, wanted: &Value, actual: &Value) -> Result<(), Failure> {
        let mut saved = Saved::new();
        if let Err(mismatch) = pattern::check(wanted, Some(actual), &mut saved) {
            let failure = Failure::from(format!("{what} differs {mismatch}").replacen(" at $: ", ": ", 1));
            return Err(if mismatch.depth() == 0 {
                failure
            } else {
                failure.with("expected", brief(wanted, 500)).with("actual", brief(actual, 500))
            });
        }
        self.save(saved);
        Ok(())
    }

    pub(crate) fn compare_outcome(
        &self,
        what: &str,
        outcome: &Result<Value, Value>,
        ok: Option<&Value>,
        error: Option<&Value>,
    ) -> Result<(), Failure> {
        let wanted = error.map_or_else(|| Ok(ok.unwrap_or(&Value::Null)), Err);
        match (wanted, outcome) {
            (Ok(Value::Null), Ok(_)) | (Err(Value::Null), Err(_)) => Ok(()),
            (Ok(wanted), Ok(actual)) => self.compare(what, wanted, actual),
            // A bare word is the error's code.
            (Err(code @ Value::String(word)), Err(actual @ Value::Object(_))) if !word.starts_with('$') => {
                self.compare(what, &Value::from_iter([("code", code.clone())]), actual)
            }
            (Err(wanted), Err(actual)) => self.compare(what, wanted, actual),
            (_, actual) => {
                let tell = |outcome: Result<&Value, &Value>, room| match outcome {
                    Ok(_) => "a success".to_owned(),
                    Err(error) => format!("the error {}", brief(error, room)),
                };
                let (expected, found) = (tell(wanted, 120), tell(actual.as_ref(), 300));
                Err(Failure::from(format!("{what} should be {expected}, and is {found}"))
                    .with("expected", show_outcome(wanted))
                    .with_outcome(actual))
            }
        }
    }

    /// The first eligible match at or after `searched`, which is advanced past it. Stores what `$save` catches.
    pub fn find(
        &self,
        patterns: &[EventPattern],
        searched: &mut usize,
        eligible: impl Fn(usize) -> bool,
    ) -> Option<(usize, Event)> {
        let (index, event, saved) = self.search(patterns, searched, eligible)?;
        self.save(saved);
        Some((index, event))
    }

    /// As [`Self::find`], but hands over what the match saves.
    pub(crate) fn search(
        &self,
        patterns: &[EventPattern],
        searched: &mut usize,
        eligible: impl Fn(usize) -> bool,
    ) -> Option<(usize, Event, Saved)> {
        let naming = |name: &str, label: &Label| self.recorder.answers_to(name, label);
        let (mut saved, events) = (Saved::new(), self.recorder.events.borrow());
        let lookups: Vec<_> = patterns.iter().map(Lookup::new).collect();
        let next = |from| {
            lookups.iter().filter_map(|lookup| self.index.borrow_mut().next(&events, lookup, from)).min()
        };
        while let Some(index) = next(*searched) {
            let event = &events[index];
            *searched = index + 1;
            if patterns.iter().any(|pattern| {
                pattern.concerns(event, &naming)
                    && eligible(index)
                    && pattern.matches(event, &naming, &mut saved)
            }) {
                return Some((index, event.clone(), saved));
            }
        }
        None
    }

    /// A failure that shows the event that came closest.
    pub(crate) fn not_found(
        &self,
        message: String,
        patterns: &[EventPattern],
        span: &Range<usize>,
    ) -> Failure {
        let naming = |name: &str, label: &Label| self.recorder.answers_to(name, label);
        let events = self.recorder.events.borrow();
        let candidates = events.iter().take(span.end).skip(span.start).flat_map(|event| {
            let concerned = patterns.iter().filter(move |pattern| pattern.concerns(event, &naming));
            concerned.filter_map(move |pattern| Some((pattern.difference(event)?, event)))
        });
        match candidates.max_by_key(|((depth, _), _)| *depth) {
            Some(((_, difference), event)) => {
                Failure::from(format!("{message}; the closest differs {difference}"))
                    .with("closest", transcript::line(event))
            }
            None => format!(
                "{message}; there was no further `{}` event",
                patterns.first().map_or("", |pattern| &pattern.kind)
            )
            .into(),
        }
    }
}
