//! The one walk over a value, and each way in which it is used.

use super::generators::{GENERATORS, Growth, PART_SIZE, generator_problem, is_deferred};
use super::syntax::{Piece, as_text, bare_reference, fill_placeholders, inner, pieces, validate_pointer};
use crate::text::is_slip;
use serde::Deserialize;
use serde_json::{Map, Value};
use sessim_world::trace::Payload;
use std::collections::BTreeMap;

pub type Variables = BTreeMap<String, Value>;

const NESTING_MAX: usize = 128;

/// Fills in the variables that are known when a file is read, and leaves the rest for [`expand`].
pub fn substitute(value: &Value, variables: &Variables, growth: &mut Growth) -> Result<Value, String> {
    Filler { pass: Pass::Load, variables, growth }.fill(value, 0)
}

/// Fills in all variables and generates payloads.
pub fn expand(value: &Value, variables: &Variables) -> Result<Value, String> {
    Pass::Run.fill(value, variables)
}

/// Fills in a routine's parameters once, so that a default such as `session: $session` can name the
/// run's variable.
pub fn with_parameters(value: &Value, parameters: &Variables) -> Result<Value, String> {
    Pass::Parameters.fill(value, parameters)
}

/// Fills in a protocol's words, and generates nothing. Gives `None` if one is unknown.
pub fn with_words(value: &Value, words: &Variables) -> Option<Value> {
    Pass::Words.fill(value, words).ok()
}

/// Fills in `{name}` in every string and key.
pub fn with_placeholders(value: &Value, values: &[(&str, String)]) -> Result<Value, String> {
    Pass::Placeholders(values).fill(value, &Variables::new())
}

/// Fills in `$saved` in a rule's pattern. Gives `None` if it needs a value that is not saved yet.
pub fn with_saved(pattern: &Value, saved: &Variables) -> Option<Value> {
    Pass::Pattern.fill(pattern, saved).ok()
}

/// Generates the payloads in a script. Its strings are never templates.
pub fn generate(value: &Value) -> Result<Value, String> {
    Scope::new(None, None, &Variables::new()).fill(value)
}

/// What the values of a message rule can draw on. Their strings are never templates.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    message: Option<&'a Value>,
    request: Option<&'a Value>,
    saved: &'a Variables,
}

impl<'a> Scope<'a> {
    pub fn new(message: Option<&'a Value>, request: Option<&'a Value>, saved: &'a Variables) -> Self {
        Self { message, request, saved }
    }

    pub fn fill(&self, value: &Value) -> Result<Value, String> {
        Pass::Rule(*self).fill(value, self.saved)
    }

    pub fn bytes(&self, value: &Value) -> Result<Vec<u8>, String> {
        let filled = self.fill(value)?;
        match value.get("$hex") {
            Some(_) => Ok(Payload::deserialize(filled).map_err(|error| error.to_string())?.to_vec()),
            None => Ok(as_text(&filled).into_bytes()),
        }
    }
}

/// Finds what is wrong with a rule's value, without generating anything large.
pub fn validate(value: &Value) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter().try_for_each(validate),
        Value::Object(map) => {
            generator_problem(map).map_or(Ok(()), Err)?;
            map.iter().try_for_each(|(key, argument)| match key.as_str() {
                "$at" | "$request" => validate_pointer(&as_text(argument)),
                _ => misspelt_word(key).map_or_else(|| validate(argument), Err),
            })
        }
        _ => Ok(()),
    }
}

/// Any other key that starts with `$` is plain data, so a slip would be sent as it stands.
fn misspelt_word(key: &str) -> Option<String> {
    let mut words = GENERATORS.iter().map(|(name, _)| *name).chain(["$at", "$request", "$saved", "$string"]);
    let meant = words.find(|word| key.starts_with('$') && is_slip(key, word))?;
    Some(format!("there is no {key}; did you mean `{meant}`?"))
}

#[derive(Clone, Copy)]
enum Pass<'a> {
    Load,
    Run,
    Parameters,
    Words,
    Placeholders(&'a [(&'a str, String)]),
    Pattern,
    Rule(Scope<'a>),
}

impl Pass<'_> {
    fn fill(self, value: &Value, variables: &Variables) -> Result<Value, String> {
        Filler { pass: self, variables, growth: &mut Growth::default() }.fill(value, 0)
    }
}

struct Filler<'a> {
    pass: Pass<'a>,
    variables: &'a Variables,
    growth: &'a mut Growth,
}

impl Filler<'_> {
    fn fill(&mut self, value: &Value, depth: usize) -> Result<Value, String> {
        if depth > NESTING_MAX {
            return Err("variables refer to each other without end".to_owned());
        }
        self.growth.add(PART_SIZE + value.as_str().map_or(0, str::len))?;
        match value {
            Value::String(text) => self.fill_text(text, false, depth),
            Value::Array(items) => items.iter().map(|item| self.fill(item, depth + 1)).collect(),
            Value::Object(map) => {
                let mut filled = Map::with_capacity(map.len());
                for (key, value) in map {
                    self.growth.add(key.len())?;
                    let key = if key.contains('{') {
                        as_text(&self.fill_text(key, true, depth)?)
                    } else {
                        key.clone()
                    };
                    filled.insert(key, self.fill(value, depth + 1)?);
                }
                self.generate(filled)
            }
            other => Ok(other.clone()),
        }
    }

    fn generate(&mut self, map: Map<String, Value>) -> Result<Value, String> {
        let part = |whole: Option<&Value>, pointer| whole?.pointer(&as_text(pointer)).cloned();
        match (self.pass, map.iter().next().map(|(key, argument)| (key.as_str(), argument))) {
            (Pass::Rule(_) | Pass::Pattern, Some(("$saved", name))) => self
                .variables
                .get(&as_text(name))
                .cloned()
                .ok_or_else(|| format!("nothing is saved as {name}")),
            (Pass::Rule(scope), Some(("$at", pointer))) => Ok(part(scope.message, pointer).into()),
            (Pass::Rule(scope), Some(("$request", pointer))) => Ok(part(scope.request, pointer).into()),
            (Pass::Rule(_), Some(("$string", value))) => Ok(as_text(value).into()),
            (Pass::Rule(_) | Pass::Run, _) => self.growth.generate(map),
            _ => Ok(map.into()),
        }
    }

    fn look_up(&mut self, reference: &str, depth: usize) -> Result<Option<Value>, String> {
        if let Pass::Parameters = self.pass {
            // `$session.id` is a part of the run's variable, even in a routine that has a `session`.
            return self.variables.get(reference).map(|value| self.growth.copy(value)).transpose();
        }
        let mut path = reference.split('.');
        let Some(mut value) = path.next().and_then(|name| self.variables.get(name)) else { return Ok(None) };
        for key in path {
            value = inner(value, key)
                .ok_or_else(|| format!("${{{reference}}} names a key, `{key}`, that is not there"))?;
        }
        // What a run has saved is data from outside, and must not be read as a template.
        if let Pass::Load = self.pass { self.fill(value, depth + 1) } else { self.growth.copy(value) }
            .map(Some)
    }

    fn fill_text(&mut self, text: &str, is_key: bool, depth: usize) -> Result<Value, String> {
        let is_last = match self.pass {
            Pass::Placeholders(values) => return Ok(fill_placeholders(text, values).into()),
            Pass::Pattern | Pass::Rule(_) => return Ok(text.into()),
            _ if !text.contains('$') => return Ok(text.into()),
            Pass::Load | Pass::Parameters => false,
            Pass::Run | Pass::Words => true,
        };
        if let Some(name) = bare_reference(text)
            && let Some(value) = self.look_up(name, depth)?
        {
            return Ok(value);
        }
        let is_within = is_key || pieces(text).nth(1).is_some();
        let mut parts = Vec::new();
        for piece in pieces(text) {
            parts.push(match piece {
                Piece::Text("$${") if is_last => "${".into(),
                Piece::Text(text) => text.into(),
                Piece::Reference(name) => match self.look_up(name, depth)? {
                    // An argument such as `$session` needs braces once it is within a text.
                    Some(value) => match (self.pass, value.as_str().and_then(bare_reference)) {
                        (Pass::Parameters, Some(name)) if is_within => format!("${{{name}}}").into(),
                        _ => value,
                    },
                    None if is_last => return Err(format!("${{{name}}} has no value yet")),
                    None => format!("${{{name}}}").into(),
                },
            });
        }
        Ok(match parts.len() {
            1 => parts.remove(0),
            _ if !is_last && parts.iter().any(|part| part.is_object() && is_deferred(part)) => {
                Value::from_iter([("$join", parts)])
            }
            _ => parts.iter().map(as_text).collect::<String>().into(),
        })
    }
}
