//! Reading records whose fields may be missing, or of any type.

use serde_json::{Map, Value};

pub(in crate::import) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(in crate::import) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The first of these that is a text and not empty.
pub(super) fn first<'a>(values: &[&'a Value]) -> &'a str {
    values.iter().copied().map(text).find(|text| !text.is_empty()).unwrap_or_default()
}

/// The texts of a content field, which is a string or a list of parts.
pub(super) fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(items(content).iter().filter_map(|part| part["text"].as_str()))
}

pub(super) fn joined(content: &Value) -> String {
    Vec::from_iter(texts(content)).join("\n")
}

/// How many parts of a content field are not text, such as images.
pub(super) fn attachments(content: &Value) -> usize {
    items(content).iter().filter(|part| !part["text"].is_string() && part["type"] != "tool_result").count()
}

/// Those of these keys that a record has.
pub(super) fn picked(record: &Value, keys: &[&str]) -> Map<String, Value> {
    let present = keys.iter().filter(|key| !record[**key].is_null());
    present.map(|key| ((*key).to_owned(), record[*key].clone())).collect()
}

/// Providers add context of their own in the user's name, wrapped in a tag.
pub(super) fn is_tagged(text: &str) -> bool {
    let text = text.trim();
    text.starts_with('<') && text.ends_with('>')
}

/// A copy in which each of these ids is a placeholder, which the fake fills with its own.
pub(super) fn with_placeholders(record: &Value, ids: &[(&str, &str)]) -> Value {
    match record {
        Value::String(text) if !text.is_empty() => {
            ids.iter().find(|(_, id)| id == text).map_or(text.as_str(), |(name, _)| name).into()
        }
        Value::Array(items) => items.iter().map(|item| with_placeholders(item, ids)).collect(),
        Value::Object(map) => {
            map.iter().map(|(key, value)| (key.clone(), with_placeholders(value, ids))).collect()
        }
        other => other.clone(),
    }
}

/// What to call a record that is left out.
pub(super) fn name_of(record: &Value) -> &str {
    let inner = [&record["params"]["update"]["sessionUpdate"], &record["payload"]["type"]];
    match first(&[inner[0], inner[1], &record["method"], &record["type"], &record["event"]["type"]]) {
        "" if record["id"].is_null() => "records with no type",
        "" => "replies",
        name => name,
    }
}
