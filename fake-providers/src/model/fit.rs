//! Makes a value fit the JSON schema that a provider sent for it.

use std::cell::Cell;

use serde_json::{Map, Value, json};

use crate::json::{items, text};

/// Names that providers give to one and the same parameter.
const SYNONYMS: [&[&str]; 5] = [
    &["command", "cmd", "script", "command_line"],
    &["file_path", "filePath", "path", "absolute_path", "file", "filename"],
    &["content", "text", "contents", "file_text"],
    &["prompt", "message", "task"],
    &["run_in_background", "is_background", "background"],
];

/// A schema may refer to itself.
const DEPTH_MAX: usize = 12;
const STEPS_MAX: usize = 10_000;

/// Renames keys to the schema's, drops those that it lacks, and adds those that it requires.
pub(super) fn fit(input: Value, schema: &Value) -> Value {
    // A number that a tool requires is most often a timeout, in seconds or milliseconds.
    Fitter { root: schema, text: "As the script says", number: 10_000, steps: Cell::new(0) }
        .fit(input, schema, 0)
}

/// The least value that fits, with `text` for each text in it.
pub(super) fn sample(schema: &Value, text: &str) -> Value {
    Fitter { root: schema, text, number: 1, steps: Cell::new(0) }.fit(Value::Null, schema, 0)
}

struct Fitter<'a> {
    root: &'a Value,
    /// For the values that have to be made up.
    text: &'a str,
    number: i64,
    steps: Cell<usize>,
}

impl Fitter<'_> {
    fn fit(&self, value: Value, schema: &Value, depth: usize) -> Value {
        if depth > DEPTH_MAX || self.steps.replace(self.steps.get() + 1) > STEPS_MAX {
            return value;
        }
        if let Some(named) = text(&schema["$ref"]).strip_prefix('#').and_then(|path| self.root.pointer(path))
        {
            return self.fit(value, named, depth + 1);
        }
        let choices = Vec::from_iter(["anyOf", "oneOf"].iter().flat_map(|key| items(&schema[key])));
        if let Some(first) = choices.first().filter(|_| schema["properties"].is_null()) {
            let same = choices.iter().find(|choice| allows(choice, type_of(&value)));
            return self.fit(value, same.unwrap_or(first), depth + 1);
        }
        match value {
            Value::Null => self.least(schema, depth),
            Value::Object(given) => self.object(given, schema, depth),
            Value::Array(given) => {
                given.into_iter().map(|item| self.fit(item, &schema["items"], depth + 1)).collect()
            }
            Value::String(command) if allows(schema, "array") && !allows(schema, "string") => {
                json!(["sh", "-c", command])
            }
            given if schema["enum"].as_array().is_some_and(|words| !words.contains(&given)) => {
                schema["enum"][0].clone()
            }
            given => given,
        }
    }

    fn object(&self, given: Map<String, Value>, schema: &Value, depth: usize) -> Value {
        let Some(properties) = schema["properties"].as_object().filter(|named| !named.is_empty()) else {
            return given.into();
        };
        let known_as = |key: &str| {
            let synonyms = SYNONYMS.iter().filter(|names| names.contains(&key)).copied().flatten();
            std::iter::once(key).chain(synonyms.copied()).find_map(|name| properties.get_key_value(name))
        };
        // A shell's tool may have any name for the command. It is then the first parameter that nothing else fills.
        let taken = Vec::from_iter(given.keys().filter_map(|key| known_as(key)).map(|(name, _)| name));
        let required =
            items(&schema["required"]).iter().filter_map(|name| properties.get_key_value(text(name)));
        let unfilled = required.chain(properties).find(|(name, property)| {
            !taken.contains(name) && (allows(property, "string") || allows(property, "array"))
        });
        let mut fitted = Map::new();
        for (key, value) in given {
            if let Some((name, property)) =
                known_as(&key).or(unfilled.filter(|_| SYNONYMS[0].contains(&&*key)))
            {
                fitted.insert(name.clone(), self.fit(value, property, depth + 1));
            }
        }
        for name in items(&schema["required"]).iter().map(text) {
            let least = || self.fit(Value::Null, &schema["properties"][name], depth + 1);
            fitted.entry(name).or_insert_with(least);
        }
        fitted.into()
    }

    fn least(&self, schema: &Value, depth: usize) -> Value {
        let stated = [&schema["const"], &schema["default"], &schema["enum"][0]];
        match stated.into_iter().find(|value| !value.is_null()) {
            Some(value) => value.clone(),
            None if allows(schema, "null") => Value::Null,
            None if allows(schema, "boolean") => false.into(),
            None if allows(schema, "integer") || allows(schema, "number") => {
                let bound = |key: &str| schema[key].as_f64().map(|bound| bound as i64);
                bound("maximum")
                    .unwrap_or(i64::MAX)
                    .min(self.number)
                    .max(bound("minimum").unwrap_or(i64::MIN))
                    .into()
            }
            None if allows(schema, "array") => {
                let count = schema["minItems"].as_u64().unwrap_or(0).min(4);
                (0..count).map(|_| self.fit(Value::Null, &schema["items"], depth + 1)).collect()
            }
            None if allows(schema, "object") || schema["properties"].is_object() => {
                self.object(Map::new(), schema, depth)
            }
            None => self.text.into(),
        }
    }
}

/// The Gemini API writes types in capitals.
fn allows(schema: &Value, kind: &str) -> bool {
    items(&schema["type"]).iter().chain([&schema["type"]]).any(|name| text(name).eq_ignore_ascii_case(kind))
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
