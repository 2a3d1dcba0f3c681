//! Removes secrets that a streamed reply cuts into pieces, none of which looks like one.
//!
//! Messages are not held back, so the start of a secret stays: as much as it takes to recognise it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{REMOVED, Redactor, in_json};
use crate::interposer::json_text::Key;

const STREAMS_MAX: usize = 64;
/// How much of a stream is remembered: enough for a label, and at most for a private key.
const TAIL_SIZE_MIN: usize = 64;
const TAIL_SIZE_MAX: usize = 16 << 10;

/// Codex and OpenCode put a piece under `delta`.
static DELTA: LazyLock<Key> = LazyLock::new(|| Key::new("delta"));
/// Claude puts it in a map there, and ACP in an update whose kind ends in `_chunk`.
static UPDATE: LazyLock<Key> = LazyLock::new(|| Key::new("sessionUpdate"));
static PIECES: LazyLock<[Key; 3]> = LazyLock::new(|| ["text", "thinking", "partial_json"].map(Key::new));
/// What tells streams apart that run at once.
static NAMES: LazyLock<[Key; 4]> =
    LazyLock::new(|| ["itemId", "partID", "sessionId", "parent_tool_use_id"].map(Key::new));

#[derive(Default)]
pub struct Streams(BTreeMap<String, Tail>);

#[derive(Default)]
struct Tail {
    text: String,
    ends_in_a_secret: bool,
}

impl Streams {
    /// Takes each of the provider's messages in turn. Gives it anew if it goes on with a secret.
    pub(crate) fn mask(&mut self, redactor: &Redactor, json: &str) -> Option<String> {
        let is_chunk = || UPDATE.string(json).is_some_and(|kind| json[kind].ends_with("_chunk"));
        let inner = || PIECES.iter().find_map(|key| key.string(json));
        let place = DELTA.string(json).or_else(|| (DELTA.is_in(json) || is_chunk()).then(inner).flatten())?;
        let piece = match &json[place.clone()] {
            plain if !plain.contains('\\') => Cow::Borrowed(plain),
            _ => Cow::Owned(serde_json::from_str(&json[place.start - 1..=place.end]).ok()?),
        };
        let name = NAMES.iter().find_map(|key| key.string(json)).map_or("", |name| &json[name]);
        if self.0.len() == STREAMS_MAX && !self.0.contains_key(name) {
            self.0.pop_first();
        }
        let masked = self.0.entry(name.to_owned()).or_default().extend(redactor, &piece)?;
        Some([&json[..place.start], &in_json(&masked), &json[place.end..]].concat())
    }
}

impl Tail {
    /// Gives the piece anew if a secret reaches into it from before.
    fn extend(&mut self, redactor: &Redactor, piece: &str) -> Option<String> {
        let (seam, text) = (self.text.len(), &mut self.text);
        text.push_str(piece);
        let last_word = text.rfind([' ', '\n']).unwrap_or(0);
        let mut kept_from = last_word.min(text.len().saturating_sub(TAIL_SIZE_MIN));
        let around_the_seam = &text[..text.floor_char_boundary(seam + TAIL_SIZE_MIN)];
        // A private key is the one secret that holds white space, and it starts with dashes.
        let is_suspect = redactor.has_clue(around_the_seam) || piece.contains("-----");
        let secrets = if is_suspect { redactor.secrets_in(text) } else { Vec::new() };
        let reach = secrets.iter().filter(|secret| secret.start < seam).map(|secret| secret.end).max();
        let mark = if self.ends_in_a_secret { "" } else { REMOVED };
        let masked = reach.filter(|end| *end > seam).map(|end| [mark, &text[end..]].concat());
        let open = secrets.iter().filter(|secret| secret.end == text.len()).map(|secret| secret.start).min();
        self.ends_in_a_secret = open.is_some();
        kept_from = kept_from.min(open.unwrap_or(usize::MAX)).max(text.len().saturating_sub(TAIL_SIZE_MAX));
        text.drain(..text.floor_char_boundary(kept_from));
        masked
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::tests::redactor;
    use super::*;

    /// What is left of `text` when it is streamed beside another stream, `size` characters at a time.
    fn streamed(text: &str, size: usize, form: &Value, pointer: &str) -> String {
        let (redactor, mut streams, mut left) = (redactor(), Streams::default(), String::new());
        for piece in Vec::from_iter(text.chars()).chunks(size) {
            let mut message = form.clone();
            *message.pointer_mut(pointer).unwrap() = String::from_iter(piece).into();
            let json = message.to_string();
            message = serde_json::from_str(&streams.mask(&redactor, &json).unwrap_or(json)).unwrap();
            redactor.value(&mut message);
            left += message.pointer(pointer).unwrap().as_str().unwrap();
            streams.mask(&redactor, r#"{"itemId":"other","delta":"é "}"#);
        }
        left
    }

    #[test]
    fn only_the_start_of_a_streamed_secret_stays() {
        let key =
            format!("-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----", "plantedAAAA\n".repeat(40));
        let text = format!(
            "«sk-0123456789abcplanted» 0000planted-1111-planted2222, \"TOKEN=01234567planted\" /home/planted/x\n{key} end"
        );
        for (size, form, pointer) in [
            (1, json!({ "params": { "itemId": "i", "delta": "" } }), "/params/delta"),
            (3, json!({ "event": { "delta": { "type": "text_delta", "text": "" } } }), "/event/delta/text"),
            (
                7,
                json!({ "sessionUpdate": "agent_message_chunk", "content": { "text": "" } }),
                "/content/text",
            ),
            (40, json!({ "properties": { "partID": "p", "delta": "" } }), "/properties/delta"),
        ] {
            let left = streamed(&text, size, &form, pointer);
            assert!(!left.contains("anted") && left.starts_with('«') && left.ends_with(" end"), "{left}");
        }
    }

    #[test]
    fn other_text_is_kept() {
        let text = "The key to the task-0123456789abcdef is at http://127.0.0.1:4096/tokens, 世界.";
        assert_eq!(streamed(text, 2, &json!({ "delta": "" }), "/delta"), text);
    }
}
