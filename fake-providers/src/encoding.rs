//! JSON as bytes.

use serde_json::Value;

/// `value` between two texts. `format!` would take twice as long, on the simulator's busiest path.
pub(crate) fn enclosed(before: &str, value: &Value, after: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(512);
    bytes.extend_from_slice(before.as_bytes());
    serde_json::to_writer(&mut bytes, value).expect("a value is JSON, and a vector has room");
    bytes.extend_from_slice(after.as_bytes());
    bytes
}
