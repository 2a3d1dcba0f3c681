//! Sorts a scenario's steps by what they are about.

use serde_json::Value;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Fewer steps than this are left to delta debugging.
const STEPS_MIN: usize = 4;

/// A step's first text, which mostly names a session or a process, or else its kind.
fn topic(step: &Value) -> Option<&str> {
    let (kind, args) = step.as_object()?.iter().next()?;
    let mut texts = args.as_object().into_iter().flatten().filter(|(key, _)| *key != "as");
    Some(texts.find_map(|(_, value)| value.as_str()).unwrap_or(kind))
}

/// The steps of each topic, the largest first.
pub(super) fn strands(steps: &[Value]) -> Vec<Vec<Value>> {
    let mut by_topic = BTreeMap::<_, Vec<Value>>::new();
    for (topic, step) in steps.iter().filter_map(|step| Some((topic(step)?, step))) {
        by_topic.entry(topic).or_default().push(step.clone());
    }
    let mut strands = Vec::from_iter(by_topic.into_values().filter(|strand| strand.len() >= STEPS_MIN));
    strands.sort_by_key(|strand| Reverse(strand.len()));
    strands
}
