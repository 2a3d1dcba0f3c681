//! The values in a rule: patterns, generated text, and parts of the message at hand.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use sessim_world::trace::Payload;
use sessim_world::units;

use super::message::Message;
use sessim_wire::pattern;
use sessim_wire::template::{self, Variables, as_text};

const SIZE_MAX: usize = 256 << 20;

/// What `$save` has caught, by name.
pub(super) type Saved = BTreeMap<String, Value>;

pub(super) fn matches(wanted: &Value, actual: &Value, saved: &mut Saved) -> bool {
    let mut caught = Vec::new();
    let wanted = with_saved(wanted, saved);
    let is_match = wanted.is_some_and(|wanted| pattern::check(&wanted, Some(actual), &mut caught).is_ok());
    saved.extend(caught);
    is_match
}

/// Gives `None` if the pattern needs a value that is not saved yet.
fn with_saved(pattern: &Value, saved: &Saved) -> Option<Value> {
    match (pattern, pattern["$saved"].as_str()) {
        (_, Some(name)) => saved.get(name).cloned(),
        (Value::Array(items), _) => items.iter().map(|item| with_saved(item, saved)).collect(),
        (Value::Object(members), _) => {
            members.iter().map(|(key, member)| Some((key.clone(), with_saved(member, saved)?))).collect()
        }
        _ => Some(pattern.clone()),
    }
}

pub(super) fn size(value: &Value) -> Result<usize, String> {
    match units::size_of(value)? {
        size @ ..=SIZE_MAX => Ok(size),
        _ => Err(format!("{value} is over the limit of {} MiB", SIZE_MAX >> 20)),
    }
}

pub(super) fn validate_pointer(pointer: &str) -> Result<(), String> {
    match pointer.is_empty() || pointer.starts_with('/') {
        true => Ok(()),
        false => Err(format!("`{pointer}` is not a JSON pointer; try `/{pointer}`")),
    }
}

pub(super) fn validate_pattern(pattern: &Value) -> Result<(), String> {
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

/// Finds what is wrong with a value without generating anything large.
pub(super) fn validate(value: &Value) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter().try_for_each(validate),
        Value::Object(members) if is_constant_generator(value) => {
            template::generator_problem(members).map_or(Ok(()), Err)
        }
        Value::Object(members) => members.iter().try_for_each(|(key, argument)| match key.as_str() {
            "$at" | "$request" => validate_pointer(&as_text(argument)),
            _ => validate(argument),
        }),
        _ => Ok(()),
    }
}

fn is_constant_generator(value: &Value) -> bool {
    value.get("$repeat").or(value.get("$hex")).is_some()
}

/// Generates the text that a value asks for. Strings are never templates.
pub fn generate(value: &Value) -> Result<Value, String> {
    Scope::new(None, &Saved::new()).fill(value)
}

pub(super) struct Scope<'a> {
    message: Option<&'a Message>,
    saved: &'a Saved,
}

impl<'a> Scope<'a> {
    pub fn new(message: Option<&'a Message>, saved: &'a Saved) -> Self {
        Self { message, saved }
    }

    pub fn fill(&self, value: &Value) -> Result<Value, String> {
        let members = match value {
            Value::Array(items) => return items.iter().map(|item| self.fill(item)).collect(),
            _ if is_constant_generator(value) => return template::expand(value, &Variables::new()),
            Value::Object(members) => members,
            other => return Ok(other.clone()),
        };
        let part = |whole: Option<&Value>, pointer| {
            whole.and_then(|whole| whole.pointer(&as_text(pointer))).cloned()
        };
        Ok(match members.iter().next().map(|(key, argument)| (key.as_str(), argument)) {
            Some(("$at", pointer)) => part(self.message.map(|message| &message.value), pointer).into(),
            Some(("$request", pointer)) => {
                part(self.message.and_then(|message| message.request.as_deref()), pointer).into()
            }
            Some(("$saved", name)) => {
                self.saved.get(&as_text(name)).cloned().ok_or(format!("nothing is saved as {name}"))?
            }
            Some(("$string", inner)) => as_text(&self.fill(inner)?).into(),
            Some(("$json", inner)) => self.fill(inner)?.to_string().into(),
            Some(("$join", Value::Array(parts))) => parts
                .iter()
                .map(|part| Ok(as_text(&self.fill(part)?)))
                .collect::<Result<String, String>>()?
                .into(),
            _ => members
                .iter()
                .map(|(key, value)| Ok((key.clone(), self.fill(value)?)))
                .collect::<Result<_, String>>()?,
        })
    }

    pub fn bytes(&self, value: &Value) -> Result<Vec<u8>, String> {
        let filled = self.fill(value)?;
        match value.get("$hex") {
            Some(_) => Ok(Payload::deserialize(filled).map_err(|error| error.to_string())?.to_vec()),
            None => Ok(as_text(&filled).into_bytes()),
        }
    }
}

/// RFC 7386.
pub(super) fn merge_patch(target: &mut Value, patch: Value) {
    let Value::Object(changes) = patch else { return *target = patch };
    for (key, change) in changes {
        match change {
            Value::Null => drop(target.as_object_mut().and_then(|members| members.shift_remove(&key))),
            change => merge_patch(member(target, &key), change),
        }
    }
}

/// Makes whatever lies on the way. An index past the end of a list appends.
pub(super) fn set(target: &mut Value, pointer: &str, value: Value) {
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

pub(super) fn remove(target: &mut Value, pointer: &str) {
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
