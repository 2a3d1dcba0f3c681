//! Values as YAML, and words for a shell, that read back the same.
//!
//! The YAML is safe to print on a terminal.

use super::shorten::shorten;
use super::yaml;
use serde_json::Value;
use std::fmt::Write;

/// YAML looks no further than 1024 characters for the colon that makes a text a key.
const IMPLICIT_KEY_MAX: usize = 1000;

fn push_text(out: &mut String, text: &str) {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphanumeric() || "_$/".contains(c))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_$/.+-*#".contains(c));
    if is_plain && yaml::scalar(text).is_string() {
        return out.push_str(text);
    }
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if c.is_control()
                || matches!(c, '\u{2028}'..='\u{202e}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') =>
            {
                let _ = write!(out, "\\u{:04x}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}

/// Stops adding once `out` is `room` bytes long, and cuts each text at `text_room` characters.
fn push_value(out: &mut String, value: &Value, room: usize, text_room: usize) {
    let mut entries = |open, close, entries: &mut dyn Iterator<Item = (Option<&String>, &Value)>| {
        out.push_str(open);
        for (index, (key, value)) in entries.enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            if out.len() >= room {
                out.push('…');
                break;
            }
            if let Some(key) = key {
                let start = out.len();
                push_text(out, key);
                if out.len() - start > IMPLICIT_KEY_MAX {
                    out.insert_str(start, "? ");
                }
                out.push_str(": ");
            }
            push_value(out, value, room, text_room);
        }
        out.push_str(close);
    };
    match value {
        Value::Array(items) => entries("[", "]", &mut items.iter().map(|item| (None, item))),
        Value::Object(map) if map.is_empty() => out.push_str("{}"),
        Value::Object(map) => entries("{ ", " }", &mut map.iter().map(|(key, value)| (Some(key), value))),
        Value::String(text) => {
            let shown = shorten(text, text_room, 0);
            push_text(out, &shown);
            if text.len() > 1024 && shown != *text {
                let _ = write!(out, " ({} bytes)", text.len());
            }
        }
        other => out.push_str(&other.to_string()),
    }
}

/// The whole value on one line.
pub fn flow(value: &Value) -> String {
    let mut out = String::new();
    push_value(&mut out, value, usize::MAX, usize::MAX);
    out
}

/// The value on one line of roughly `room` bytes.
pub fn brief(value: &Value, room: usize) -> String {
    let mut out = String::new();
    push_value(&mut out, value, room, room * 2 / 3);
    out
}

fn has_long_key(value: &Value, levels: usize) -> bool {
    // An escape takes up to six bytes for one.
    let is_long = |key: &String| key.len() * 6 > IMPLICIT_KEY_MAX;
    match value {
        _ if levels == 0 => false,
        Value::Array(items) => items.iter().any(|item| has_long_key(item, levels - 1)),
        Value::Object(map) => map.iter().any(|(key, item)| is_long(key) || has_long_key(item, levels - 1)),
        _ => false,
    }
}

/// A map as a file: a line for each key, and for each entry or item directly under it.
pub fn document(value: &Value) -> String {
    if has_long_key(value, 3) {
        return flow(value) + "\n";
    }
    let entry = |key: &str, value: &Value| format!("{}: {}", flow(&key.into()), flow(value));
    let mut out = String::new();
    for (key, value) in value.as_object().into_iter().flatten() {
        let lines: Vec<String> = match value {
            Value::Object(map) => map.iter().map(|(key, value)| entry(key, value)).collect(),
            Value::Array(items) => (items.iter())
                .map(|item| match item.as_object().filter(|map| !map.is_empty()) {
                    Some(map) => {
                        map.iter().map(|(key, value)| entry(key, value)).collect::<Vec<_>>().join("\n    ")
                    }
                    None => flow(item),
                })
                .map(|item| format!("- {item}"))
                .collect(),
            _ => Vec::new(),
        };
        let _ = match lines.is_empty() {
            true => writeln!(out, "{}", entry(key, value)),
            false => writeln!(out, "{}:\n  {}", flow(&key.as_str().into()), lines.join("\n  ")),
        };
    }
    out
}

/// A word that a shell reads back as `text`.
pub fn shell_word(text: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(text).expect("only a NUL is refused").into_owned()
}
