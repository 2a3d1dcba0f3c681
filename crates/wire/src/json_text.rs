//! JSON as text: what can be learnt without parsing it, and parsing within a limit. No I/O.

use std::fmt::Write;
use std::ops::Range;

use memchr::memmem::Finder;
use memchr::{memchr_iter, memchr2};
use serde_json::Value;

/// The most values that are held parsed at once. Each costs about 150 bytes, however short its text.
pub const VALUES_MAX: usize = 2_000_000;

/// A payload as patterns see it: a string, unless it is JSON of a size that can be held.
pub fn decode(payload: &[u8]) -> Value {
    let fits = payload.len() <= VALUES_MAX || count_values(payload) <= VALUES_MAX;
    let parsed = fits.then(|| serde_json::from_slice(payload).ok()).flatten();
    parsed.unwrap_or_else(|| String::from_utf8_lossy(payload).into())
}

/// How many values parsing would make. An empty list or map counts twice.
pub fn count_values(mut text: &[u8]) -> usize {
    let mut count = 1;
    while let [byte, rest @ ..] = text {
        text = rest;
        match byte {
            b',' | b'[' | b'{' => count += 1,
            b'"' => text = string_length(text).map_or(&[], |length| &text[length + 1..]),
            _ => {}
        }
    }
    count
}

/// How far it is from just inside a string to its closing quote.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr2(b'"', b'\\', text.get(at..)?)?;
        if text[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

/// Finds a key, at any depth.
pub struct Key(Finder<'static>);

impl Key {
    pub fn new(name: &str) -> Self {
        Self(Finder::new(&format!("\"{name}\"")).into_owned())
    }

    /// It may also be a value that is spelt the same.
    pub fn is_in(&self, text: impl AsRef<[u8]>) -> bool {
        self.0.find(text.as_ref()).is_some()
    }

    /// Where its first value that is a string lies, without the quotes.
    pub fn string(&self, text: &str) -> Option<Range<usize>> {
        self.0.find_iter(text.as_bytes()).find_map(|at| {
            let value = text[at + self.0.needle().len()..].trim_ascii_start().strip_prefix(':')?;
            let inside = value.trim_ascii_start().strip_prefix('"')?;
            let start = text.len() - inside.len();
            Some(start..start + string_length(inside.as_bytes())?)
        })
    }
}

/// Whether it may spell an ordinary character as an escape, so that searching it would miss a word.
pub fn may_hide_words(text: &[u8]) -> bool {
    memchr_iter(b'\\', text).any(|at| matches!(text.get(at + 1), Some(b'u' | b'/')))
}

/// The same JSON in ASCII.
pub fn escape_unicode(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => escaped.push(byte.into()),
            _ => drop(write!(escaped, "\\u{unit:04x}")),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_in_strings_is_not_counted() {
        assert_eq!(count_values(br#"{"a,\\": [1, "\",[{"], "b": {"c": null}}"#), 6);
        assert_eq!(count_values(br#""cut, off\"#), 1);
    }

    #[test]
    fn json_with_too_many_values_stays_text() {
        assert!(decode(format!("[{}0]", "0,".repeat(VALUES_MAX)).as_bytes()).is_string());
        assert!(decode(format!("[\"{}\"]", "0,".repeat(VALUES_MAX)).as_bytes()).is_array());
    }
}
