//! About how much memory a run holds for each part of its trace.

use serde_json::Value;
use sessim_wire::json_text::count_values;
use sessim_world::trace::{Event, EventKind, Frame};

/// What a map spends on an entry besides its key's text and its value.
const ENTRY_SIZE: usize = 64;

pub(super) fn of_event(event: &Event) -> usize {
    let held = match &event.kind {
        EventKind::PipeWrite { text, .. }
        | EventKind::PipeRead { text: Some(text), .. }
        | EventKind::PtyWrite { text, .. }
        | EventKind::FileRead { text, .. }
        | EventKind::Disk { text: Some(text), .. }
        | EventKind::TcpWrite { text, .. } => text.len(),
        // The simulated disk or terminal has a copy.
        EventKind::FileWrite { text, .. } | EventKind::PtyOutput { text, .. } => 2 * text.len(),
        EventKind::Frame { frame: Frame { json: Some(value), .. } }
        | EventKind::Request { params: value, .. }
        | EventKind::Callback { params: value, .. }
        | EventKind::Notice { params: value, .. }
        | EventKind::Settings { settings: value } => of_value(value),
        EventKind::Frame { frame } => frame.text.as_ref().map_or(0, String::len),
        // The ledger has a copy of a reply.
        EventKind::Reply { result, error, .. } | EventKind::Answer { result, error, .. } => {
            2 * result.iter().chain(error).map(|value| of_value(value)).sum::<usize>()
        }
        EventKind::Log { message: text, fields: value, .. } | EventKind::Note { name: text, data: value } => {
            text.len() + of_value(value)
        }
        EventKind::Spawn { args, env, .. } => {
            args.iter().chain(env.keys()).chain(env.values()).map(|text| ENTRY_SIZE + text.len()).sum()
        }
        EventKind::ProcessList { found, .. } => size_of_val(&found[..]),
        _ => 0,
    };
    size_of::<Event>() + held
}

fn of_value(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => {
                (items.capacity() - items.len()) * size_of::<Value>()
                    + items.iter().map(of_value).sum::<usize>()
            }
            Value::Object(map) => {
                map.iter().map(|(key, value)| ENTRY_SIZE + key.len() + of_value(value)).sum()
            }
            _ => 0,
        }
}

/// An estimate of the memory that parsing `json` would take. A short text counts as its length until it is parsed.
pub(super) fn of_parsing(json: &[u8]) -> usize {
    const SHORT: usize = 64 << 10;
    json.len() + if json.len() > SHORT { count_values(json) * (size_of::<Value>() + ENTRY_SIZE) } else { 0 }
}
