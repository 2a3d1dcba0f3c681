//! When a rule acts: at a moment of the provider's life, or on a message that matches a pattern.

use std::sync::Arc;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;

use super::message::Side;
use super::values;
use crate::template::Variables;

/// A point in the provider's life that is not a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    Start,
    EndOfInput,
    Term,
    Exit,
}

#[derive(Clone, Copy)]
pub enum Occurrence<'a> {
    Moment(Moment),
    Message { from: Side, value: &'a Value, request: Option<&'a Value> },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub enum Selector {
    Moment(Moment),
    Message(Arc<Wanted>),
}

#[derive(Debug)]
pub struct Wanted {
    from: Side,
    pattern: Option<Value>,
    /// What the request must match, if only answers are meant.
    request: Option<Value>,
    /// Text that every match of the pattern holds.
    clue: Option<Finder<'static>>,
}

impl Selector {
    pub fn selects(&self, occurrence: Occurrence, saved: &mut Variables) -> bool {
        match (self, occurrence) {
            (Self::Moment(wanted), Occurrence::Moment(moment)) => *wanted == moment,
            (Self::Message(wanted), Occurrence::Message { from, value, request }) => {
                let mut holds = |pattern: &Option<Value>, actual: Option<&Value>| match pattern {
                    Some(pattern) => actual.is_some_and(|actual| values::matches(pattern, actual, saved)),
                    None => true,
                };
                wanted.from == from && holds(&wanted.request, request) && holds(&wanted.pattern, Some(value))
            }
            _ => false,
        }
    }

    /// Whether a frame that has no id, and hides no word in escapes, is worth parsing.
    pub fn may_select(&self, from: Side, frame: &[u8]) -> bool {
        let Self::Message(wanted) = self else { return false };
        wanted.from == from
            && wanted.request.is_none()
            && wanted.clue.as_ref().is_none_or(|clue| clue.find(frame).is_some())
    }
}

impl TryFrom<Value> for Selector {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        #[serde(expecting = "a map with `host`, `provider`, `reply-to` or `answer-to`")]
        struct Keys {
            host: Option<Value>,
            provider: Option<Value>,
            reply_to: Option<Value>,
            answer_to: Option<Value>,
        }
        if value.is_string() {
            return Moment::deserialize(value).map(Self::Moment).map_err(|error| error.to_string());
        }
        let Keys { host, provider, reply_to, answer_to } =
            Keys::deserialize(value).map_err(|error| error.to_string())?;
        for pattern in [&host, &provider, &reply_to, &answer_to].into_iter().flatten() {
            values::validate_pattern(pattern)?;
        }
        let (from, pattern, request) = match (
            host.is_some() || answer_to.is_some(),
            provider.is_some() || reply_to.is_some(),
        ) {
            (true, false) => (Side::Host, host, answer_to),
            (false, true) => (Side::Provider, provider, reply_to),
            _ => return Err("select one side: `host` and `answer-to`, or `provider` and `reply-to`".into()),
        };
        let words = pattern.iter().flat_map(required_words);
        let clue = words.max_by_key(|word| word.len()).map(|word| Value::from(word).to_string());
        let clue = clue.map(|clue| Finder::new(&clue).into_owned());
        Ok(Self::Message(Arc::new(Wanted { from, pattern, request, clue })))
    }
}

/// The keys and strings that a message must hold to match. What a matcher accepts is left open.
fn required_words(pattern: &Value) -> Vec<&str> {
    let is_matcher = |word: &str| word.starts_with('$');
    let mut words = Vec::new();
    for (key, wanted) in pattern.as_object().into_iter().flatten() {
        match wanted {
            _ if is_matcher(key) => return Vec::new(),
            Value::Null => continue,
            Value::String(word) if is_matcher(word) => continue,
            Value::Object(members) if members.keys().any(|key| is_matcher(key)) => continue,
            Value::String(word) => words.push(word.as_str()),
            _ => words.extend(required_words(wanted)),
        }
        words.push(key);
    }
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use serde_json::json;

    use super::*;

    fn tree(leaves: Vec<Value>) -> impl Strategy<Value = Value> {
        select(leaves).prop_recursive(2, 6, 2, |inner| {
            proptest::collection::btree_map(select(vec!["a", "bb", "é\n"]), inner, 0..3)
                .prop_map(|map| json!(map))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_frame_that_matches_is_never_passed_over(
            pattern in tree(vec![json!("x\"y"), json!(1), json!("$any"), json!("$absent"), json!({ "$not": 1 }), json!({ "$saved": "null" })]),
            message in tree(vec![json!("x\"y"), json!(1), Value::Null]),
        ) {
            let selector = Selector::try_from(json!({ "host": pattern })).unwrap();
            let is_match = values::matches(&pattern, &message, &mut Variables::from([("null".into(), Value::Null)]));
            prop_assert!(!is_match || selector.may_select(Side::Host, message.to_string().as_bytes()));
        }
    }

    #[test]
    fn a_frame_without_the_longest_word_is_passed_over() {
        let selector = Selector::try_from(json!({ "host": { "method": "turn/start" } })).unwrap();
        assert!(!selector.may_select(Side::Host, br#"{"method":"turn/started"}"#));
    }
}
