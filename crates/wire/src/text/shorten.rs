//! Text and JSON, made short enough for a message or a report.

use crate::redact::Redactor;
use serde_json::{Map, Value};
use std::borrow::Cow;

/// The first `head` and last `tail` characters, with `…` for any between.
pub fn shorten(text: &str, head: usize, tail: usize) -> Cow<'_, str> {
    match middle(text, head, tail) {
        Some((stops, resumes)) => format!("{}…{}", &text[..stops], &text[resumes..]).into(),
        None => text.into(),
    }
}

fn middle(text: &str, head: usize, tail: usize) -> Option<(usize, usize)> {
    let starts = || text.char_indices().map(|(at, _)| at);
    let resumes = starts().rev().take(tail).last().unwrap_or(text.len());
    starts().nth(head).filter(|stops| *stops < resumes).map(|stops| (stops, resumes))
}

/// The start, end and size of a text that has more than `room` characters. Secrets go now, since
/// half of one cannot be recognised later.
pub fn cut(text: &str, room: usize) -> String {
    let Some((stops, resumes)) = middle(text, room - room / 3, room / 3) else { return text.to_owned() };
    let [head, tail] = [0..stops, resumes..text.len()].map(|part| Redactor::shared().excerpt(text, part));
    format!("{head}…{tail} ({} bytes)", text.len())
}

/// How much of a value to keep.
#[derive(Clone, Copy)]
pub struct Room {
    /// Characters of each text.
    pub text: usize,
    /// Items of each list.
    pub items: usize,
    /// Bytes in all, roughly.
    pub total: usize,
}

/// What each value counts for besides its text, so that long lists are cut too.
const VALUE_SIZE: usize = 16;

/// The value with its texts, lists and maps cut, so that it is still JSON.
pub fn abridge(value: &Value, mut room: Room) -> Value {
    room.fit(value)
}

impl Room {
    fn fit_text(&mut self, text: &str) -> String {
        let shown = cut(text, self.text);
        self.total = self.total.saturating_sub(shown.len());
        shown
    }

    fn fit(&mut self, value: &Value) -> Value {
        self.total = self.total.saturating_sub(VALUE_SIZE);
        let more = |all: usize, kept| (all > kept).then(|| format!("{} more", all - kept));
        match value {
            Value::String(text) => self.fit_text(text).into(),
            Value::Array(items) => {
                let first = items.iter().take(self.items);
                let mut kept =
                    Vec::from_iter(first.map_while(|item| (self.total > 0).then(|| self.fit(item))));
                kept.extend(more(items.len(), kept.len()).map(|more| format!("… {more}").into()));
                kept.into()
            }
            Value::Object(map) => {
                let entry = |(key, item): (&String, _)| {
                    (self.total > 0).then(|| (self.fit_text(key), self.fit(item)))
                };
                let mut kept = Map::from_iter(map.iter().map_while(entry));
                kept.extend(more(map.len(), kept.len()).map(|more| ("…".to_owned(), more.into())));
                kept.into()
            }
            other => other.clone(),
        }
    }
}
