//! Matching and editing the JSON of a message.

use serde_json::Value;
use sessim_world::units;

use crate::pattern;
use crate::template::{Variables, with_saved};

const SIZE_MAX: usize = 256 << 20;

pub fn matches(wanted: &Value, actual: &Value, saved: &mut Variables) -> bool {
    let mut caught = Vec::new();
    let wanted = with_saved(wanted, saved);
    let is_match = wanted.is_some_and(|wanted| pattern::check(&wanted, Some(actual), &mut caught).is_ok());
    saved.extend(caught);
    is_match
}

pub fn size(value: &Value) -> Result<usize, String> {
    match units::size_of(value)? {
        size @ ..=SIZE_MAX => Ok(size),
        _ => Err(format!("{value} is over the limit of {} MiB", SIZE_MAX >> 20)),
    }
}

pub fn validate_pattern(pattern: &Value) -> Result<(), String> {
    match pattern {
        Value::Array(items) => items.iter().try_for_each(validate_pattern),
        Value::Object(members) => members.iter().try_for_each(|(key, argument)| {
            let problem = (key.starts_with('$') && key != "$saved")
                .then(|| pattern::matcher_problem(key, argument))
                .flatten();
            problem.map_or_else(|| validate_pattern(argument), Err)
        }),
        _ => Ok(()),
    }
}

/// RFC 7386.
pub fn merge_patch(target: &mut Value, patch: Value) {
    let Value::Object(changes) = patch else { return *target = patch };
    if changes.is_empty() && !target.is_object() {
        return *target = Value::Object(changes);
    }
    for (key, change) in changes {
        match change {
            Value::Null => drop(target.as_object_mut().and_then(|members| members.shift_remove(&key))),
            change => merge_patch(member(target, &key), change),
        }
    }
}

/// Makes whatever lies on the way. An index past the end of a list appends.
pub fn set(target: &mut Value, pointer: &str, value: Value) {
    let place = pointer.split('/').skip(1).fold(target, |parent, key| match parent {
        Value::Array(items) => {
            let index = key.parse().unwrap_or(usize::MAX).min(items.len());
            items.resize(items.len().max(index + 1), Value::Null);
            &mut items[index]
        }
        _ => member(parent, &unescape(key)),
    });
    *place = value;
}

pub fn remove(target: &mut Value, pointer: &str) {
    let Some((parent, key)) = pointer.rsplit_once('/') else { return };
    match (target.pointer_mut(parent), key.parse::<usize>()) {
        (Some(Value::Object(members)), _) => drop(members.shift_remove(&unescape(key))),
        (Some(Value::Array(items)), Ok(index)) if index < items.len() => drop(items.remove(index)),
        _ => {}
    }
}

fn member<'a>(parent: &'a mut Value, key: &str) -> &'a mut Value {
    if !parent.is_object() {
        *parent = Value::Null;
    }
    &mut parent[key]
}

fn unescape(key: &str) -> String {
    key.replace("~1", "/").replace("~0", "~")
}

/// A list, where one item may stand alone.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}
