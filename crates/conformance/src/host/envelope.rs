//! OpenCode 1 has a second event stream, `/global/event`, on which each event is the `payload` of an envelope.
//!
//! Checks are written for bare events. For a host that reads that stream, their rules are reworded here.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::interposer::journal::Entry;

/// The kinds of event that a host reads.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Events {
    #[default]
    Bare,
    Enveloped,
    Both,
}

impl Events {
    pub fn in_journal(journal: &[Entry]) -> Self {
        let has = |pointer: &str| journal.iter().any(|entry| entry.json.pointer(pointer).is_some());
        match (has("/event/payload/type"), has("/event/type")) {
            (false, _) => Self::Bare,
            (true, false) => Self::Enveloped,
            (true, true) => Self::Both,
        }
    }
}

/// The rule for enveloped events, if that is another.
pub(super) fn reworded(rule: &Value) -> Option<Value> {
    let mut other = rule.clone();
    reword(&mut other);
    (other != *rule).then_some(other)
}

fn reword(rule: &mut Value) {
    rule.as_array_mut().into_iter().flatten().for_each(reword);
    for (key, value) in rule.as_object_mut().into_iter().flatten() {
        reword(value);
        match (key.as_str(), value) {
            ("provider" | "patch" | "replace", message) => nest(message),
            ("to-host", sent) => {
                let event = sent.get("event").unwrap_or(sent).clone();
                *sent = json!({ "directory": { "$at": "/event/directory" }, "project": "global", "payload": event });
            }
            ("$at" | "remove", Value::String(pointer)) => *pointer = moved(pointer),
            ("set", Value::Object(places)) => {
                let old = std::mem::take(places).into_iter();
                places.extend(old.map(|(pointer, value)| (moved(&pointer), value)));
            }
            ("raw", Value::String(text)) => {
                if let Some(event) = text.strip_prefix("data: ").and_then(|rest| rest.strip_suffix("\n\n")) {
                    *text = format!("data: {{\"payload\":{event}}}\n\n");
                }
            }
            _ => {}
        }
    }
}

/// Moves the event of a message, or of a pattern for one, into an envelope.
fn nest(message: &mut Value) {
    message.as_array_mut().into_iter().flatten().for_each(nest);
    for (key, value) in message.as_object_mut().into_iter().flatten() {
        if key == "event" {
            *value = json!({ "payload": value.take() });
        } else if key.starts_with('$') {
            nest(value);
        }
    }
}

fn moved(pointer: &str) -> String {
    pointer
        .strip_prefix("/event/")
        .map_or_else(|| pointer.to_owned(), |rest| format!("/event/payload/{rest}"))
}
