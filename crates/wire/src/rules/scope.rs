//! The values in a rule: generated text, saved values, and parts of the message at hand.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use sessim_world::trace::Payload;

use crate::template::{self, Variables, as_text};

/// What `$save` has caught, by name.
pub type Saved = BTreeMap<String, Value>;

/// Gives `None` if the pattern needs a value that is not saved yet.
pub fn with_saved(pattern: &Value, saved: &Saved) -> Option<Value> {
    match (pattern, pattern["$saved"].as_str()) {
        (_, Some(name)) => saved.get(name).cloned(),
        (Value::Array(items), _) => items.iter().map(|item| with_saved(item, saved)).collect(),
        (Value::Object(members), _) => {
            members.iter().map(|(key, member)| Some((key.clone(), with_saved(member, saved)?))).collect()
        }
        _ => Some(pattern.clone()),
    }
}

pub fn validate_pointer(pointer: &str) -> Result<(), String> {
    match pointer.is_empty() || pointer.starts_with('/') {
        true => Ok(()),
        false => Err(format!("`{pointer}` is not a JSON pointer; try `/{pointer}`")),
    }
}

/// Finds what is wrong with a value without generating anything large.
pub fn validate(value: &Value) -> Result<(), String> {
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
    Scope::new(None, None, &Saved::new()).fill(value)
}

pub struct Scope<'a> {
    message: Option<&'a Value>,
    request: Option<&'a Value>,
    saved: &'a Saved,
}

impl<'a> Scope<'a> {
    pub fn new(message: Option<&'a Value>, request: Option<&'a Value>, saved: &'a Saved) -> Self {
        Self { message, request, saved }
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
            Some(("$at", pointer)) => part(self.message, pointer).into(),
            Some(("$request", pointer)) => part(self.request, pointer).into(),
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
