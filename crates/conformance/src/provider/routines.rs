//! Named lists of steps that a protocol's checks share. A check uses one as a step.

use serde_json::{Map, Value};

use sessim_wire::template::as_text;

const NESTING_MAX: usize = 16;

/// `steps` with each routine replaced by its own steps, at any depth.
///
/// A routine's parameters are the keys of its `with`, which gives their defaults. One with no `with`
/// has the single parameter `it`.
pub(super) fn expand(steps: &Value, routines: &Map<String, Value>, depth: usize) -> Result<Value, String> {
    if depth > NESTING_MAX {
        return Err("routines use each other without end".to_owned());
    }
    let (name, argument) = match steps {
        Value::Array(steps) => return steps.iter().map(|step| expand(step, routines, depth)).collect(),
        Value::String(name) => (name, &Value::Null),
        Value::Object(step) if step.len() == 1 => step.iter().next().expect("it has one key"),
        other => return Ok(other.clone()),
    };
    let Some(routine) = routines.get(name) else {
        let mut step = steps.clone();
        if let Some(body) = argument.get("steps") {
            step[name]["steps"] = expand(body, routines, depth)?;
        }
        return Ok(step);
    };
    let mut parameters = routine["with"].as_object().cloned().unwrap_or_default();
    if parameters.is_empty() {
        parameters.insert("it".to_owned(), argument.clone());
    } else if !argument.is_null() {
        for (key, value) in argument.as_object().ok_or_else(|| format!("`{name}` takes a map"))? {
            *parameters.get_mut(key).ok_or_else(|| format!("`{name}` has no parameter `{key}`"))? =
                value.clone();
        }
    }
    expand(&fill(&routine["steps"], &parameters), routines, depth + 1)
}

/// One pass, unlike a scenario's variables, so that a default such as `session: $session` can name
/// the run's variable.
fn fill(value: &Value, parameters: &Map<String, Value>) -> Value {
    let within = |text: &str| {
        parameters.iter().fold(text.to_owned(), |text, (name, value)| {
            let value = as_text(value);
            let braced =
                value.strip_prefix('$').filter(|name| !name.contains('{')).map(|name| format!("${{{name}}}"));
            text.replace(&format!("${{{name}}}"), &braced.unwrap_or(value))
        })
    };
    match value {
        Value::String(text) if text.contains('$') => {
            let whole = text.strip_prefix('$').and_then(|name| {
                parameters.get(name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name))
            });
            whole.cloned().unwrap_or_else(|| within(text).into())
        }
        Value::Array(items) => items.iter().map(|item| fill(item, parameters)).collect(),
        Value::Object(map) => map
            .iter()
            .map(|(key, item)| {
                (if key.contains("${") { within(key) } else { key.clone() }, fill(item, parameters))
            })
            .collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn parameters_reach_values_keys_and_nested_routines() {
        let routines = json!({
            "inner": { "steps": [{ "send": { "${it}": "$it", "text": "to ${it}" } }] },
            "outer": { "with": { "to": "$session" }, "steps": [{ "when": { "steps": [{ "inner": "$to" }] } }] },
            "endless": { "steps": ["endless"] },
        });
        let expand = |steps| expand(&steps, routines.as_object().unwrap(), 0);
        let sent = json!({ "send": { "${session}": "$session", "text": "to ${session}" } });
        assert_eq!(expand(json!("outer")), Ok(json!([{ "when": { "steps": [[sent]] } }])));
        assert_eq!(expand(json!({ "outer": { "ot": 1 } })), Err("`outer` has no parameter `ot`".to_owned()));
        assert!(expand(json!("endless")).unwrap_err().contains("without end"));
    }
}
