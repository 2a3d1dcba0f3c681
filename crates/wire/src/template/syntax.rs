//! What stands for something else within a text.

use serde_json::Value;

pub(super) enum Piece<'a> {
    Text(&'a str),
    Reference(&'a str),
}

/// `$name` as a whole string. It is a variable only if one has that name, so `$any` and `$5` are left alone.
pub fn bare_reference(text: &str) -> Option<&str> {
    text.strip_prefix('$')
        .filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)))
}

pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let reference = text.strip_prefix("${").and_then(|rest| rest.split_once('}'));
        let (piece, rest) = match reference {
            _ if text.is_empty() => return None,
            Some((name, rest)) => (Piece::Reference(name), rest),
            None if text.starts_with("$${") => (Piece::Text(&text[..3]), &text[3..]),
            None => {
                let end =
                    text.char_indices().skip(1).find(|(_, c)| *c == '$').map_or(text.len(), |(at, _)| at);
                (Piece::Text(&text[..end]), &text[end..])
            }
        };
        text = rest;
        Some(piece)
    })
}

/// The variables that `text` names in braces.
pub fn references(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Reference(name) => name.split('.').next(),
        Piece::Text(_) => None,
    })
}

/// If `text` holds a variable, the part before it.
pub fn fixed_start(text: &str) -> Option<&str> {
    let has_variable = references(text).next().is_some() || bare_reference(text).is_some();
    text.split('$').next().filter(|_| has_variable)
}

/// A map's value by its key, or a list's item by its index.
pub fn inner<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?))
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Fills in each `{name}` that has a value, in one pass, so that no value is read as a template.
pub fn fill_placeholders(text: &str, values: &[(&str, String)]) -> String {
    let mut parts = text.split('{');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |filled, part| {
        let known = values
            .iter()
            .find_map(|(name, value)| Some((&**value, part.strip_prefix(name)?.strip_prefix('}')?)));
        let (value, rest) = known.unwrap_or(("{", part));
        filled + value + rest
    })
}

pub fn validate_pointer(pointer: &str) -> Result<(), String> {
    match pointer.is_empty() || pointer.starts_with('/') {
        true => Ok(()),
        false => Err(format!("`{pointer}` is not a JSON pointer; try `/{pointer}`")),
    }
}

/// A value and every value within it, in no set order.
pub fn parts(value: &Value) -> impl Iterator<Item = &Value> {
    let mut unread = vec![value];
    std::iter::from_fn(move || {
        let part = unread.pop()?;
        unread.extend(part.as_array().into_iter().flatten());
        unread.extend(part.as_object().into_iter().flat_map(|map| map.values()));
        Some(part)
    })
}
