//! Decides which rules an occurrence fires. No I/O.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Rule;
use super::action::Written;
use super::message::Side;
use super::selector::Occurrence;
use crate::json_text::{Key, may_hide_words};
use crate::template::Variables;

/// Where the id that ties a request to its answer is, in the protocols we know.
pub const ID_POINTERS: [&str; 3] = ["/id", "/request_id", "/response/request_id"];

/// The keys that those pointers end in.
static ID_KEYS: LazyLock<[Key; 2]> = LazyLock::new(|| ["id", "request_id"].map(Key::new));

/// Requests that are never answered are forgotten past this many.
const OPEN_REQUESTS_MAX: usize = 4096;

pub struct Firing {
    /// The rule's place in its list, from 1.
    pub rule: usize,
    pub name: Option<String>,
    /// `None` if its `chance` spared the occurrence.
    pub actions: Option<Vec<Written>>,
    /// Whether this is the first time that its turn has come.
    pub is_first: bool,
    /// A seeded number for the actions' own choices.
    pub draw: u64,
}

struct Tracked {
    rule: Rule,
    armed: bool,
    matches: u64,
    firings: u64,
}

pub struct Matcher {
    rules: Vec<Tracked>,
    seed: u64,
    launch: u64,
    pub saved: Variables,
    open_requests: BTreeMap<(Side, String), Arc<Value>>,
}

impl Matcher {
    pub fn new(rules: Vec<Rule>, seed: u64, launch: u64) -> Self {
        let mut matcher =
            Self { rules: Vec::new(), seed, launch, saved: Variables::new(), open_requests: BTreeMap::new() };
        rules.into_iter().for_each(|rule| matcher.add(rule));
        matcher
    }

    pub fn add(&mut self, rule: Rule) {
        self.rules.push(Tracked { armed: rule.after.is_none(), rule, matches: 0, firings: 0 });
    }

    pub fn clear(&mut self) {
        self.rules.clear();
    }

    /// Whether a frame must be parsed: to pair it, or since a rule might select it.
    pub fn must_read(&self, from: Side, frame: &[u8]) -> bool {
        let mut awaited = self.rules.iter().map(|tracked| match &tracked.rule.after {
            Some(after) if !tracked.armed => after,
            _ => &tracked.rule.on,
        });
        awaited.any(|selector| selector.may_select(from, frame))
            || ID_KEYS.iter().any(|key| key.is_in(frame))
            || may_hide_words(frame)
    }

    /// Remembers a request, or gives the request that this message answers.
    pub fn pair(&mut self, from: Side, value: &Value) -> Option<Arc<Value>> {
        if let Some(request) = self.close(from, value) {
            return Some(request);
        }
        let key = id_of(value)?;
        if self.open_requests.len() == OPEN_REQUESTS_MAX {
            self.open_requests.pop_first();
        }
        self.open_requests.entry((from, key)).or_insert_with(|| Arc::new(value.clone()));
        None
    }

    /// Forgets and gives the request that this message answers, if it does.
    pub fn close(&mut self, from: Side, value: &Value) -> Option<Arc<Value>> {
        if is_request(value) {
            return None;
        }
        self.open_requests.remove(&(from.other(), id_of(value)?))
    }

    pub fn fire(&mut self, occurrence: Occurrence) -> Vec<Firing> {
        let mut firings = Vec::new();
        for (index, tracked) in self.rules.iter_mut().enumerate() {
            let rule = &tracked.rule;
            if rule.launch.is_some_and(|launch| launch != self.launch) {
                continue;
            }
            if !tracked.armed {
                tracked.armed =
                    rule.after.as_ref().is_some_and(|after| after.selects(occurrence, &mut self.saved));
                continue;
            }
            let default_times = if rule.nth.is_some() { 1 } else { u64::MAX };
            if tracked.firings == rule.times.map_or(default_times, |times| times.0)
                || !rule.on.selects(occurrence, &mut self.saved)
            {
                continue;
            }
            tracked.matches += 1;
            // A random draw depends only on the rule and its own count of matches, so a race between the directions
            // cannot change it.
            let place = [index as u64, tracked.matches].map(u64::to_le_bytes);
            let draw = xxh3_64_with_seed(place.as_flattened(), self.seed);
            let lucky = rule.chance.is_none_or(|chance| (draw as f64) < chance * u64::MAX as f64);
            let first = rule.nth.map_or(1, std::num::NonZeroU64::get);
            let is_first = tracked.matches == first;
            if is_first || (lucky && tracked.matches > first) {
                tracked.firings += u64::from(lucky);
                let actions = lucky.then(|| rule.actions.clone());
                firings.push(Firing { rule: index + 1, name: rule.name.clone(), actions, is_first, draw });
            }
        }
        firings
    }
}

fn id_of(value: &Value) -> Option<String> {
    ID_POINTERS.iter().find_map(|pointer| value.pointer(pointer)).map(Value::to_string)
}

/// Whether a message that has an id asks, rather than answers.
pub fn is_request(value: &Value) -> bool {
    value.get("method").or(value.get("request")).is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::selector::Moment;
    use super::super::{Faults, Framing};
    use super::*;

    fn firings(rule: Value, seed: u64) -> Vec<usize> {
        let rules = Faults::from_rules(Framing::Lines, &rule).unwrap().rules;
        let mut matcher = Matcher::new(rules, seed, 1);
        (1..=40)
            .filter(|_| matcher.fire(Occurrence::Moment(Moment::Term)).iter().any(|it| it.actions.is_some()))
            .collect()
    }

    #[test]
    fn nth_times_and_launch_limit_a_rule() {
        assert_eq!(firings(json!({ "on": "term", "nth": 3, "do": "drop" }), 0), [3]);
        assert_eq!(firings(json!({ "on": "term", "nth": 3, "times": 2, "do": "drop" }), 0), [3, 4]);
        assert_eq!(firings(json!({ "on": "term", "after": "term", "times": 1, "do": "drop" }), 0), [2]);
        assert!(firings(json!({ "on": "term", "launch": 2, "do": "drop" }), 0).is_empty());
    }

    #[test]
    fn chance_follows_the_seed() {
        let rule = || json!({ "on": "term", "chance": 0.5, "do": "drop" });
        assert_eq!(firings(rule(), 1), firings(rule(), 1));
        assert_ne!(firings(rule(), 1), firings(rule(), 2));
        assert!((10..30).contains(&firings(rule(), 1).len()));
    }

    #[test]
    fn both_sides_may_use_the_same_id() {
        let mut matcher = Matcher::new(Vec::new(), 0, 1);
        let (prompt, ask) = (json!({ "id": 1, "method": "prompt" }), json!({ "id": 1, "method": "ask" }));
        assert_eq!(matcher.pair(Side::Host, &prompt), None);
        assert_eq!(matcher.pair(Side::Provider, &ask), None);
        let answer = json!({ "id": 1, "result": {} });
        assert_eq!(matcher.pair(Side::Host, &answer).as_deref(), Some(&ask));
        assert_eq!(matcher.pair(Side::Provider, &answer).as_deref(), Some(&prompt));
    }
}
