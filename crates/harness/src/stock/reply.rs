//! Reads what a prompt's caller got, whatever shape the subject gives it.

use serde_json::Value;
use std::collections::BTreeMap;

/// A result may say that its turn did not end well, with one of these in a key or a text of its own.
const SIGNS_OF_TROUBLE: [&str; 14] = [
    "abort",
    "cancel",
    "crash",
    "error",
    "fail",
    "incomplete",
    "interrupt",
    "limit",
    "max_",
    "partial",
    "refus",
    "timeout",
    "truncat",
    "unfinished",
];
const SIGNS_OF_SUCCESS: [&str; 5] = ["complete", "done", "finished", "ok", "success"];

/// A result, and the notices that came while its request was open.
pub(super) struct Reply<'a> {
    /// Each value that holds no other, with its key.
    result: Vec<(&'a str, &'a Value)>,
    notices: Vec<(&'a str, &'a Value)>,
}

fn gather<'a>(key: &'a str, value: &'a Value, leaves: &mut Vec<(&'a str, &'a Value)>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather(key, item, leaves)),
        Value::Object(map) => {
            leaves.push((key, &Value::Bool(true)));
            map.iter().for_each(|(key, value)| gather(key, value, leaves));
        }
        leaf => leaves.push((key, leaf)),
    }
}

/// Whether `text` is among the texts of one key, which may be the pieces of a stream.
fn is_among(leaves: &[(&str, &Value)], text: &str) -> bool {
    let mut joined = BTreeMap::<&str, String>::new();
    for (key, leaf) in leaves {
        joined.entry(key).or_default().push_str(leaf.as_str().unwrap_or_default());
    }
    joined.values().any(|whole| whole.contains(text))
}

impl<'a> Reply<'a> {
    pub fn new(result: &'a Value, notices: impl Iterator<Item = &'a Value>) -> Self {
        let mut reply = Self { result: Vec::new(), notices: Vec::new() };
        gather("", result, &mut reply.result);
        notices.for_each(|params| gather("", params, &mut reply.notices));
        reply
    }

    pub fn has_notices(&self) -> bool {
        !self.notices.is_empty()
    }

    pub fn result_holds(&self, text: &str) -> bool {
        is_among(&self.result, text)
    }

    pub fn holds(&self, text: &str) -> bool {
        self.result_holds(text) || is_among(&self.notices, text)
    }

    /// Whether one text of the result has it more than once.
    pub fn repeats(&self, text: &str) -> bool {
        self.result.iter().filter_map(|(_, leaf)| leaf.as_str()).any(|whole| whole.matches(text).count() > 1)
    }

    pub fn tells_of_trouble(&self) -> bool {
        let has = |signs: &[&str], text: &str| signs.iter().any(|sign| text.to_lowercase().contains(sign));
        self.result.iter().any(|(key, leaf)| match leaf {
            Value::Bool(false) => has(&SIGNS_OF_SUCCESS, key) && !has(&SIGNS_OF_TROUBLE, key),
            Value::Bool(true) => has(&SIGNS_OF_TROUBLE, key),
            Value::String(text) => {
                !text.is_empty() && (has(&SIGNS_OF_TROUBLE, key) || has(&SIGNS_OF_TROUBLE, text))
            }
            _ => false,
        })
    }
}
