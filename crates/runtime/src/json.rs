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
        .or_else(|error| mended(bytes).map_or(Err(error), |mended| serde_json::from_slice(&mended)))
}

/// The same JSON with U+FFFD for half a surrogate pair, which JavaScript writes for a cut emoji.
fn mended(json: &[u8]) -> Option<Vec<u8>> {
    let half = |at: usize| match json.get(at..at + 6)? {
        [b'\\', b'u', b'd' | b'D', third, ..] => char::from(*third).to_digit(16).filter(|digit| *digit >= 8),
        _ => None,
    };
    let (mut mended, mut at) = (None::<Vec<u8>>, 0);
    while let Some(gap) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += gap;
        match (half(at), half(at + 6)) {
            (Some(..12), Some(12..)) => at += 6,
            (Some(_), _) => {
                mended.get_or_insert_with(|| json.into())[at + 2..at + 6].copy_from_slice(b"fffd")
            }
            _ => {}
        }
        at += 2;
    }
    mended
}
