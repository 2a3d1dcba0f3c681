//! A log's values, in a file that has variables and generators.

use serde_json::{Value, json};
use sessim_harness::extend::files::BESIDE;
use sessim_wire::template::{bare_reference, is_generator};

/// Keys that a script's values cannot have, besides the generators.
const RESERVED_KEYS: [&str; 5] = [BESIDE, "$at", "$request", "$saved", "$string"];

/// Writes a value so that a scenario or a host check takes none of it for a variable.
pub fn literal(value: &Value) -> Result<Value, String> {
    Ok(match value {
        Value::String(text) => match text.replace("${", "$${") {
            text if bare_reference(&text).is_some() => {
                json!({ "$join": ["$", text[1..]] })
            }
            text => text.into(),
        },
        Value::Array(items) => items.iter().map(literal).collect::<Result<_, _>>()?,
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| match is_generator(key)
                || RESERVED_KEYS.contains(&key.as_str())
            {
                true => Err(format!("a message has the key `{key}`, which a scenario cannot hold")),
                false => Ok((key.replace("${", "$${"), literal(value)?)),
            };
            members.iter().map(member).collect::<Result<_, _>>()?
        }
        other => other.clone(),
    })
}
