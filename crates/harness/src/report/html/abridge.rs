//! Payloads cut to a size that a page can hold, and still JSON.

use serde_json::Value;
use sessim_wire::text::cut;

const TEXT_MAX: usize = 2 << 10;
const PAYLOAD_MAX: usize = 8 << 10;
/// What each value counts for besides its text, so that long lists are cut too.
const VALUE_SIZE: usize = 16;

pub(super) fn payload(value: &Value) -> Value {
    within(value, &mut { PAYLOAD_MAX })
}

fn within(value: &Value, room: &mut usize) -> Value {
    *room = room.saturating_sub(VALUE_SIZE);
    match value {
        Value::String(whole) => {
            *room = room.saturating_sub(whole.len().min(TEXT_MAX));
            cut(whole, TEXT_MAX).into()
        }
        Value::Array(items) => {
            let mut kept: Vec<Value> =
                items.iter().map_while(|item| (*room > 0).then(|| within(item, room))).collect();
            if kept.len() < items.len() {
                kept.push(format!("… {} more", items.len() - kept.len()).into());
            }
            kept.into()
        }
        Value::Object(map) => {
            let entry = |(key, item): (&String, &Value)| {
                *room = room.checked_sub(key.len().clamp(1, TEXT_MAX))?;
                Some((cut(key, TEXT_MAX), within(item, room)))
            };
            let mut kept: serde_json::Map<String, Value> = map.iter().map_while(entry).collect();
            if kept.len() < map.len() {
                kept.insert("…".to_owned(), format!("{} more", map.len() - kept.len()).into());
            }
            kept.into()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_small_payload_is_whole_and_a_large_one_says_what_it_lost() {
        let small = json!({ "a": [1, null, "é"], "b": { "c": true } });
        assert_eq!(payload(&small), small);
        let large = payload(&json!({ "text": "é".repeat(1 << 20), "list": vec![0; 100_000], "last": 1 }));
        assert!(large.to_string().len() < PAYLOAD_MAX + 2 * TEXT_MAX);
        assert!(large["text"].as_str().unwrap().ends_with("é… (2097152 bytes in all)"));
        assert!(large["list"].as_array().unwrap().last().unwrap().as_str().unwrap().ends_with(" more"));
        assert_eq!(large["…"], "1 more");
    }
}
