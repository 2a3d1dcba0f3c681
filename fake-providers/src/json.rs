//! JSON as bytes and lines, and fields that a peer may have left out.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// `value` between two texts. `format!` would take twice as long, on the simulator's busiest path.
pub(crate) fn enclosed(before: &str, value: &Value, after: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(512);
    bytes.extend_from_slice(before.as_bytes());
    serde_json::to_writer(&mut bytes, value).expect("a value is JSON, and a vector has room");
    bytes.extend_from_slice(after.as_bytes());
    bytes
}

/// Each line that is not blank, with its number. A damaged one has no value.
pub(crate) fn lines<T: DeserializeOwned>(file: &[u8]) -> impl Iterator<Item = (usize, Option<T>)> {
    let file = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file);
    let ends = memchr::memchr_iter(b'\n', file).chain([file.len()]);
    let lines = ends.scan(0, move |start, end| Some(&file[std::mem::replace(start, end + 1)..end]));
    let filled = (1..).zip(lines).filter(|(_, line)| !line.trim_ascii().is_empty());
    filled.map(|(number, line)| (number, sessim_wire::json_text::parse(line).ok()))
}

/// Whether the last line has no end, so that the next record would be joined to it and lost with it.
pub(crate) fn is_torn(file: &[u8]) -> bool {
    file.last().is_some_and(|last| *last != b'\n')
}

/// A text field, or nothing.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn string(value: &Value) -> String {
    text(value).to_owned()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The texts in a list of content parts, whatever else it holds.
pub(crate) fn part_texts(parts: &Value) -> Vec<&str> {
    items(parts).iter().filter_map(|part| part["text"].as_str()).collect()
}

/// The texts of a content field, which is a string or a list of parts.
pub(crate) fn texts(content: &Value) -> Vec<String> {
    content.as_str().into_iter().chain(part_texts(content)).map(str::to_owned).collect()
}
