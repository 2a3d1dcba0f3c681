//! Parsing JSON in bounded memory.

use serde::de::{DeserializeOwned, Error};

/// A parsed value takes up to a hundred times the memory of its text, so a limit on bytes is not enough.
const VALUES_MAX: usize = 2_000_000;

/// Parses JSON that another program sent, unless it has too many values.
pub(crate) fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let starts_value = |byte: &&u8| {
        is_quoted ^= **byte == b'"' && !is_escaped;
        is_escaped = **byte == b'\\' && !is_escaped;
        !is_quoted && matches!(byte, b',' | b'[' | b'{')
    };
    let might_be_over =
        bytes.len() > VALUES_MAX && memchr::memchr3_iter(b',', b'[', b'{', bytes).nth(VALUES_MAX).is_some();
    if might_be_over && bytes.iter().filter(starts_value).nth(VALUES_MAX).is_some() {
        return Err(Error::custom(format!("it has more than the limit of {VALUES_MAX} values")));
    }
    serde_json::from_slice(bytes)
}
