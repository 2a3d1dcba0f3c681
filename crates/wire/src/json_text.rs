//! JSON as text: what can be learnt without parsing it, and parsing within a limit. No I/O.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use memchr::memmem::Finder;
use memchr::{memchr_iter, memchr2};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The most values that are held parsed at once. Each costs about 150 bytes, however short its text.
pub const VALUES_MAX: usize = 2_000_000;

/// A payload as patterns see it: a string, unless it is JSON of a size that can be held.
pub fn decode(payload: &[u8]) -> Value {
    let fits = payload.len() <= VALUES_MAX || count_values(payload) <= VALUES_MAX;
    let parsed = fits.then(|| parse(payload).ok()).flatten();
    parsed.unwrap_or_else(|| String::from_utf8_lossy(payload).into())
}

/// Parses what another program wrote. Half a surrogate pair, which JavaScript writes for a cut emoji, is U+FFFD.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(json).or_else(|error| match mend(json) {
        Cow::Owned(mended) => serde_json::from_slice(&mended),
        Cow::Borrowed(_) => Err(error),
    })
}

/// The strings under each key, joined, since a text may be streamed as a message for each piece.
pub fn joined_by_key<'a>(values: impl IntoIterator<Item = &'a Value>) -> BTreeMap<&'a str, String> {
    fn gather<'a>(key: &'a str, value: &'a Value, texts: &mut BTreeMap<&'a str, String>) {
        match value {
            Value::String(text) => texts.entry(key).or_default().push_str(text),
            Value::Array(items) => items.iter().for_each(|item| gather(key, item, texts)),
            Value::Object(map) => map.iter().for_each(|(key, value)| gather(key, value, texts)),
            _ => {}
        }
    }
    let mut texts = BTreeMap::new();
    values.into_iter().for_each(|value| gather("", value, &mut texts));
    texts
}

/// The same JSON, of the same length, with U+FFFD for each escape of a lone surrogate.
pub fn mend(json: &[u8]) -> Cow<'_, [u8]> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut next) = (Cow::Borrowed(json), 0);
    for at in memchr_iter(b'\\', json) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xd800..0xdc00) if matches!(unit(at + 6), Some(0xdc00..0xe000)) => next = at + 12,
            Some(0xd800..0xe000) => mended.to_mut()[at + 2..at + 6].copy_from_slice(b"fffd"),
            _ => {}
        }
    }
    mended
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

    /// Whether it has a value that is no map.
    pub fn has_scalar(&self, text: &str) -> bool {
        self.values(text).any(|value| !value.starts_with('{'))
    }

    /// Where its first value that is a string lies, without the quotes.
    pub fn string(&self, text: &str) -> Option<Range<usize>> {
        self.values(text).find_map(|value| {
            let inside = value.strip_prefix('"')?;
            let start = text.len() - inside.len();
            Some(start..start + string_length(inside.as_bytes())?)
        })
    }

    /// The rest of the text, from the start of each of its values.
    fn values<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.find_iter(text.as_bytes()).filter_map(|at| {
            Some(text[at + self.0.needle().len()..].trim_ascii_start().strip_prefix(':')?.trim_ascii_start())
        })
    }
}

/// Whether it may spell an ordinary character as an escape, so that searching it would miss a word.
pub fn may_hide_words(text: &[u8]) -> bool {
    memchr_iter(b'\\', text).any(|at| matches!(text.get(at + 1), Some(b'u' | b'/')))
}

/// The same JSON as another writer might spell it: with spaces, slashes escaped, and keys in reverse.
pub fn respell(value: &Value) -> String {
    let member =
        |(key, value): (&String, &Value)| format!("{} : {}", Value::from(key.as_str()), respell(value));
    match value {
        Value::Object(map) => format!("{{ {} }}", Vec::from_iter(map.iter().rev().map(member)).join(" , ")),
        Value::Array(items) => format!("[ {} ]", Vec::from_iter(items.iter().map(respell)).join(" , ")),
        scalar => scalar.to_string().replace('/', "\\/"),
    }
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
