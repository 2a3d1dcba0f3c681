//! Reads what a prompt's caller got, whatever shape the subject gives it.

use serde_json::Value;
use sessim_wire::json_text::joined_by_key;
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
    result_texts: BTreeMap<&'a str, String>,
    notice_texts: BTreeMap<&'a str, String>,
    has_notices: bool,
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

fn is_among(texts: &BTreeMap<&str, String>, text: &str) -> bool {
    texts.values().any(|whole| whole.contains(text))
}

impl<'a> Reply<'a> {
    pub fn new(result: &'a Value, notices: impl Iterator<Item = &'a Value>) -> Self {
        let (mut leaves, mut notices) = (Vec::new(), notices.peekable());
        gather("", result, &mut leaves);
        let has_notices = notices.peek().is_some();
        Self {
            result: leaves,
            result_texts: joined_by_key([result]),
            notice_texts: joined_by_key(notices),
            has_notices,
        }
    }

    pub fn has_notices(&self) -> bool {
        self.has_notices
    }

    pub fn result_holds(&self, text: &str) -> bool {
        is_among(&self.result_texts, text)
    }

    pub fn holds(&self, text: &str) -> bool {
        self.result_holds(text) || is_among(&self.notice_texts, text)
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
