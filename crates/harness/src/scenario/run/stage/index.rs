//! Where in the trace a pattern may match, so that a search passes over the rest.
//!
//! Without it, a scenario that expects a new id at each step would take quadratic time.

use crate::scenario::event_pattern::{EventPattern, field, kind_of};
use serde_json::Value;
use sessim_world::trace::Event;
use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, HashMap};
use xxhash_rust::xxh3::xxh3_64;

/// A search scans this many events before it builds an index of their values, since most searches end sooner.
const TRIES_MAX: usize = 64;
/// How many of a pattern's literals narrow its search. It may hold thousands.
const LITERALS_MAX: usize = 8;
/// How many paths are indexed for a kind. Each costs memory, and a pass over the events.
const PATHS_MAX: usize = 64;

/// The keys that lead from an event's fields to a value.
type Path = Vec<String>;

/// The events of each kind that has been searched for.
#[derive(Default)]
pub(super) struct Index(BTreeMap<String, OfKind>);

#[derive(Default)]
struct OfKind {
    /// Positions in the trace, ascending.
    places: Vec<usize>,
    /// How many events have been looked at.
    seen: usize,
    by_value: HashMap<Path, ByValue>,
}

#[derive(Default)]
struct ByValue {
    /// Those of the kind's places where the value at one path has each fingerprint.
    places: HashMap<u64, Vec<usize>>,
    /// How many events of the kind have been looked at.
    seen: usize,
}

pub(super) struct Lookup<'a> {
    pattern: &'a EventPattern,
    tries: Cell<usize>,
    /// The fingerprints of texts and numbers that every match has.
    literals: OnceCell<Vec<(Path, u64)>>,
}

impl Index {
    /// The first event at or after `from` that may match. The trace may only have grown since the last call.
    pub fn next(&mut self, events: &[Event], lookup: &Lookup<'_>, from: usize) -> Option<usize> {
        let kind = &lookup.pattern.kind;
        let OfKind { places, seen, by_value } = match self.0.get_mut(kind) {
            Some(of_kind) => of_kind,
            None => self.0.entry(kind.clone()).or_default(),
        };
        places.extend((*seen..events.len()).filter(|place| kind_of(&events[*place]) == kind));
        *seen = events.len();
        let first = *starting_at(from, places).first()?;
        if lookup.tries.replace(lookup.tries.get() + 1) < TRIES_MAX {
            return Some(first);
        }
        // Each literal raises a lower bound, so the event at the last bound may still not match.
        lookup.literals().iter().try_fold(first, |earliest, (path, wanted)| {
            if by_value.len() < PATHS_MAX && !by_value.contains_key(path) {
                by_value.insert(path.clone(), ByValue::default());
            }
            let Some(index) = by_value.get_mut(path) else { return Some(earliest) };
            index.catch_up(events, places, path);
            starting_at(earliest, index.places.get(wanted)?).first().copied()
        })
    }
}

impl ByValue {
    fn catch_up(&mut self, events: &[Event], of_kind: &[usize], path: &Path) {
        for place in &of_kind[self.seen..] {
            let outermost = field(&events[*place], &path[0]);
            let value = path[1..].iter().fold(outermost.as_deref(), |value, key| value?.get(key));
            if let Some(found) = value.and_then(fingerprint) {
                self.places.entry(found).or_default().push(*place);
            }
        }
        self.seen = of_kind.len();
    }
}

impl<'a> Lookup<'a> {
    pub fn new(pattern: &'a EventPattern) -> Self {
        Self { pattern, tries: Cell::new(0), literals: OnceCell::new() }
    }

    fn literals(&self) -> &[(Path, u64)] {
        self.literals.get_or_init(|| {
            let mut literals = Vec::new();
            collect_literals(self.pattern.for_fields(), &[], &mut literals);
            literals
        })
    }
}

/// Collects the texts and numbers in a pattern's maps. A key or text with a `$` may be a matcher, and is skipped.
fn collect_literals(pattern: &Value, path: &[String], literals: &mut Vec<(Path, u64)>) {
    for (key, wanted) in pattern.as_object().into_iter().flatten() {
        let is_matcher = key.starts_with('$') || wanted.as_str().is_some_and(|word| word.starts_with('$'));
        if !is_matcher && literals.len() < LITERALS_MAX {
            let path = [path, std::slice::from_ref(key)].concat();
            collect_literals(wanted, &path, literals);
            literals.extend(fingerprint(wanted).map(|wanted| (path, wanted)));
        }
    }
}

/// The same for values that match each other, such as 1 and 1.0, or 0 and -0.0. Others may share one.
fn fingerprint(value: &Value) -> Option<u64> {
    match value {
        Value::String(text) => Some(xxh3_64(text.as_bytes())),
        number => number.as_f64().map(|number| number.abs().to_bits()),
    }
}

fn starting_at(from: usize, places: &[usize]) -> &[usize] {
    &places[places.partition_point(|place| *place < from)..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use sessim_world::process::ProcessId;
    use sessim_world::trace::{EventKind, Label};
    use std::time::Duration;

    fn events(count: usize) -> Vec<Event> {
        let process = Label::new(ProcessId { pid: 1, started: 1 }, "p", None);
        let event = |number: usize| {
            let id = [json!(number / 3), json!((number / 3) as f64), json!(format!("m{}", number / 3))];
            let data = json!({ "id": id[number % 3], "deep": { "odd": number % 2, "list": [number] } });
            let kind = match number % 7 {
                0 => json!({ "mark": { "name": format!("m{number}") } }),
                _ => json!({ "note": { "name": "said", "data": data } }),
            };
            Event::new(
                Duration::ZERO,
                process.clone(),
                None,
                serde_json::from_value::<EventKind>(kind).unwrap(),
            )
        };
        (0..count).map(event).collect()
    }

    fn candidates(index: &mut Index, events: &[Event], pattern: &EventPattern) -> Vec<usize> {
        let lookup = Lookup::new(pattern);
        std::iter::successors(index.next(events, &lookup, 0), |last| index.next(events, &lookup, last + 1))
            .collect()
    }

    #[test]
    fn no_match_is_passed_over_as_the_trace_grows() {
        let all = events(1400);
        for pattern in [
            json!("said"),
            json!({ "said": { "id": 150 } }),
            json!({ "said": { "id": 301, "deep": { "odd": -0.0 } } }),
            json!({ "said": { "id": "m150", "deep": { "odd": 0 } } }),
            json!({ "said": { "id": "$any", "other": "$absent", "none": null, "deep": { "list": [500] } } }),
            json!({ "said": { "id": { "$not": 3 }, "$or": [{ "id": 100 }, { "id": 200 }] } }),
            json!({ "said": { "id": { "$save": "id" } }, "by": "p" }),
            json!({ "mark": { "name": "m490" } }),
        ] {
            let (parsed, mut index) = (EventPattern::new(&pattern).unwrap(), Index::default());
            let is_match = |place: &usize| parsed.matches(&all[*place], &|_, _| true, &mut Vec::new());
            assert!((0..all.len()).any(|place| is_match(&place)), "{pattern}");
            for length in [10, 300, 1400] {
                let found = candidates(&mut index, &all[..length], &parsed).into_iter().filter(is_match);
                assert_eq!(Vec::from_iter(found), Vec::from_iter((0..length).filter(is_match)), "{pattern}");
            }
        }
    }

    #[test]
    fn a_search_for_one_id_tries_few_events() {
        let pattern = EventPattern::new(&json!({ "said": { "deep": { "odd": 0 }, "id": "m150" } })).unwrap();
        assert_eq!(candidates(&mut Index::default(), &events(1400), &pattern)[TRIES_MAX..], [452]);
    }
}
