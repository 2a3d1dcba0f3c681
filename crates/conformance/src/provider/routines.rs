//! Named lists of steps that a protocol's checks share. A check uses one as a step.

use serde_json::{Map, Value};

use sessim_wire::template::{Variables, with_parameters};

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
    let mut parameters = Variables::from_iter(routine["with"].as_object().cloned().unwrap_or_default());
    if parameters.is_empty() {
        parameters.insert("it".to_owned(), argument.clone());
    } else if !argument.is_null() {
        for (key, value) in argument.as_object().ok_or_else(|| format!("`{name}` takes a map"))? {
            *parameters.get_mut(key).ok_or_else(|| format!("`{name}` has no parameter `{key}`"))? =
                value.clone();
        }
    }
    expand(&with_parameters(&routine["steps"], &parameters)?, routines, depth + 1)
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
