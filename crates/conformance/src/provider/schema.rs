//! The schemas that protocols publish, by the name of a message.

use std::collections::BTreeMap;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sessim_wire::template::parts;

/// One file of `schemas/`. Names are like `session/new result`, `session/update params`,
/// `session.idle event` and `GET /session/* 200`.
#[derive(Default, Deserialize)]
pub(super) struct Schemas {
    /// Whose they are, as a message says it.
    #[serde(default)]
    pub source: String,
    /// Whether the provider has been asked for its own.
    #[serde(skip)]
    pub has_asked: bool,
    messages: Map<String, Value>,
    #[serde(rename = "$defs")]
    definitions: Map<String, Value>,
    #[serde(skip)]
    compiled: BTreeMap<String, Option<Validator>>,
}

impl Schemas {
    pub fn parse(text: &str) -> Self {
        serde_json::from_str(text).expect("the embedded schemas are valid")
    }

    /// Those that a provider gave.
    pub fn own(source: &str, messages: Map<String, Value>, definitions: Map<String, Value>) -> Self {
        Schemas { source: source.to_owned(), has_asked: true, messages, definitions, ..Self::default() }
    }

    /// Where and how `value` departs from the schema called `name`. A message with no usable schema cannot.
    pub fn problem(&mut self, name: &str, value: &Value) -> Option<String> {
        let name = self
            .messages
            .get_key_value(name)
            .map(|(name, _)| name)
            .or_else(|| self.messages.keys().find(|known| fits(known, name)))?;
        let validator = self
            .compiled
            .entry(name.clone())
            .or_insert_with(|| compile(&self.messages[name], &self.definitions));
        let error = validator.as_ref()?.validate(value).err()?;
        let cause = cause(&error);
        Some(format!("at `{}`, {}", cause.instance_path(), cause.masked_with(abridged(cause.instance()))))
    }
}

/// Whether `name` is `known` with something in place of each `*`.
fn fits(known: &str, name: &str) -> bool {
    let (mut known, mut name) = (known.split(['/', ' ']), name.split(['/', ' ']));
    known.all(|part| name.next().is_some_and(|given| part == given || part == "*")) && name.next().is_none()
}

fn compile(schema: &Value, definitions: &Map<String, Value>) -> Option<Validator> {
    // Compiling only what this message needs is many times quicker.
    let mut needed = Map::new();
    let mut unread = vec![schema];
    while let Some(value) = unread.pop() {
        for name in parts(value).filter_map(|part| part.as_str()?.strip_prefix("#/$defs/")) {
            if let Some(definition) = definitions.get(name).filter(|_| !needed.contains_key(name)) {
                needed.insert(name.to_owned(), definition.clone());
                unread.push(definition);
            }
        }
    }
    let mut whole = json!({ "allOf": [schema], "$defs": needed });
    allow_more_fields(&mut whole);
    jsonschema::validator_for(&whole).ok()
}

/// A field that the schema does not name harms no host, though some generators forbid it in every object.
fn allow_more_fields(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(allow_more_fields),
        Value::Object(keys) => {
            keys.retain(|key, value| key != "additionalProperties" || *value != false);
            // A value may now fit several variants.
            if keys.get("oneOf").is_some_and(Value::is_array) && !keys.contains_key("anyOf") {
                let variants = keys.shift_remove("oneOf");
                keys.insert("anyOf".to_owned(), variants.into());
            }
            keys.values_mut().for_each(allow_more_fields);
        }
        _ => {}
    }
}

/// Follows a failed union into the branch that the value was meant for: one whose tag matches.
fn cause<'e, 'v>(error: &'e ValidationError<'v>) -> &'e ValidationError<'v> {
    let (ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }) =
        error.kind()
    else {
        return error;
    };
    let depth = |error: &ValidationError| error.instance_path().as_str().matches('/').count();
    let is_other_variant = |inner: &ValidationError| match inner.kind() {
        ValidationErrorKind::Constant { .. } => depth(inner) <= depth(error) + 1,
        ValidationErrorKind::Enum { options } => {
            depth(inner) <= depth(error) + 1 && options.as_array().is_some_and(|all| all.len() == 1)
        }
        ValidationErrorKind::Type { .. } => depth(inner) == depth(error),
        _ => false,
    };
    let meant = context
        .iter()
        .filter(|branch| !branch.iter().any(is_other_variant))
        .min_by_key(|branch| branch.len());
    meant.and_then(|branch| branch.first()).map_or(error, |inner| cause(inner))
}

fn abridged(value: &Value) -> String {
    sessim_wire::text::shorten(&value.to_string(), 120, 0).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_in_a_union_is_traced_to_its_field() {
        let mut schemas = Schemas::parse(include_str!("../../schemas/acp.json"));
        let update = |status| json!({ "sessionId": "s", "update": { "sessionUpdate": "tool_call_update", "toolCallId": "c", "status": status } });
        assert_eq!(schemas.problem("session/update params", &update("failed")), None);
        let problem = schemas.problem("session/update params", &update("done")).unwrap();
        assert!(problem.starts_with("at `/update/status`, \"done\""), "{problem}");
        assert_eq!(schemas.problem("_custom params", &json!(1)), None);
    }

    #[test]
    fn every_embedded_schema_compiles() {
        use crate::provider::Protocol;
        let protocols = <Protocol as clap::ValueEnum>::value_variants().iter();
        for schemas in protocols.filter_map(|protocol| protocol.published_schemas()).map(Schemas::parse) {
            let all = json!({ "anyOf": Vec::from_iter(schemas.messages.values()) });
            assert!(compile(&all, &schemas.definitions).is_some(), "{}", schemas.source);
        }
    }

    #[test]
    fn paths_match_by_segment() {
        assert!(fits("GET /session/* 200", "GET /session/ses_1 200"));
        assert!(!fits("GET /session/* 200", "GET /session/ses_1/message 200"));
    }
}
