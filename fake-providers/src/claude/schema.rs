//! Judges structured output by the commonest keywords of JSON Schema, in the words of the real validator.

use serde_json::Value;

use crate::json::{items, text};

pub(super) fn faults(schema: &Value, value: &Value, path: &str) -> Vec<String> {
    let fault = |words: String| format!("{}: {words}", if path.is_empty() { "root" } else { path });
    let types =
        Vec::from_iter(schema["type"].as_str().into_iter().chain(items(&schema["type"]).iter().map(text)));
    if !types.is_empty() && !types.iter().any(|name| is_of_type(value, name)) {
        return vec![fault(format!("must be {}", types.join(",")))];
    }
    let mut found = Vec::new();
    if schema["enum"].as_array().is_some_and(|allowed| !allowed.contains(value)) {
        found.push(fault("must be equal to one of the allowed values".into()));
    }
    if let Some(keys) = value.as_object() {
        let missing = items(&schema["required"]).iter().map(text).filter(|key| !keys.contains_key(*key));
        found.extend(missing.map(|key| fault(format!("must have required property '{key}'"))));
        for (key, member) in keys {
            match schema["properties"].get(key) {
                Some(schema) => found.extend(faults(schema, member, &format!("{path}/{key}"))),
                None if schema["additionalProperties"] == false => {
                    found.push(fault("must NOT have additional properties".into()))
                }
                None => {}
            }
        }
    }
    let listed = items(value).iter().enumerate();
    found.extend(listed.flat_map(|(at, item)| faults(&schema["items"], item, &format!("{path}/{at}"))));
    found
}

fn is_of_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}
