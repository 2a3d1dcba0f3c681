//! Keeps the keys that the runtime was given out of what it quotes in errors and logs.

use serde_json::Value;

/// How API keys, signed tokens and refresh tokens begin.
const PREFIXES: [&str; 3] = ["sk-", "eyJ", "rt_"];
/// How the names of secrets end.
const ENDINGS: &str =
    "key key_id token secret password passwd passphrase _pass _pat _auth authorization cookie credentials";
const SIZE_MIN: usize = 8;
const REDACTED: &str = "[redacted]";

/// The secrets in a variable or a setting, each in the ways that a program may spell it.
pub(crate) fn secrets_in(name: &str, value: &Value) -> Vec<String> {
    let text = match value {
        Value::String(text) => text,
        Value::Array(items) => return items.iter().flat_map(|item| secrets_in(name, item)).collect(),
        Value::Object(map) => return map.iter().flat_map(|(name, item)| secrets_in(name, item)).collect(),
        _ => return Vec::new(),
    };
    if let Ok(settings @ Value::Object(_)) = serde_json::from_str(text) {
        return secrets_in(name, &settings);
    }
    let name = name.to_ascii_lowercase();
    let is_path = text.starts_with('/') && text.contains('.');
    let is_named = !is_path && ENDINGS.split(' ').any(|ending| name.ends_with(ending));
    let password =
        || Some(text.split_once("://")?.1.split('/').next()?.rsplit_once('@')?.0.split_once(':')?.1);
    let secret = if is_named { Some(text.strip_prefix("Bearer ").unwrap_or(text)) } else { password() };
    secret.into_iter().flat_map(spellings).collect()
}

fn spellings(secret: &str) -> [String; 4] {
    let escaped = |text: &str| {
        let quoted = Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let in_url = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    [secret.to_owned(), escaped(secret), escaped(&escaped(secret)), secret.bytes().map(in_url).collect()]
}

/// `text` without the secrets that we know, or words that look like ones we never saw.
pub(crate) fn redact(text: &str, known: &[String]) -> String {
    let mut known: Vec<_> = known.iter().filter(|secret| secret.len() >= SIZE_MIN).collect();
    // One secret may be part of another.
    known.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let text = known.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED));
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.');
    let mut redacted = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let is_secret = word.len() >= SIZE_MIN && PREFIXES.iter().any(|prefix| word.starts_with(prefix));
        redacted.extend([if is_secret { REDACTED } else { word }, &piece[word.len()..]]);
    }
    redacted
}

/// The same for every text in a value.
pub(crate) fn redact_all(value: &mut Value, known: &[String]) {
    match value {
        Value::String(text) => *text = redact(text, known),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_all(item, known)),
        Value::Object(map) => map.values_mut().for_each(|item| redact_all(item, known)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_redacted_by_value_and_by_shape() {
        let known = ["hunter2-hunter2".to_owned(), "a".to_owned()];
        assert_eq!(
            redact("bad é key=sk-proj-123456, xhunter2-hunter2x \"eyJhbGc.e30.x\" task-list sk-1", &known),
            "bad é key=[redacted], x[redacted]x \"[redacted]\" task-list sk-1"
        );
    }
}
