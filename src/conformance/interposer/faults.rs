//! The fault format: rules that say when to act and what to do. See docs/recording.md.

use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error};
use serde_json::{Map, Value};
use sessim_world::units::duration;

use super::values;
use crate::scenario::text::{Origin, Problem, Source};

/// How a protocol's messages are delimited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Framing {
    /// JSON lines on stdin and stdout.
    #[default]
    Lines,
    /// JSON after a four-byte little-endian length, on stdin and stdout.
    LengthPrefixed,
    /// A server: JSON bodies and server-sent events.
    Http,
}

#[derive(Debug, Default)]
pub(crate) struct Faults {
    pub(crate) framing: Framing,
    pub(super) rules: Vec<Rule>,
}

impl Faults {
    pub(crate) fn read(path: &std::path::Path) -> Result<Self, Problem> {
        let source = Source::read(path)?;
        let (file, root) = (source.parse()?, Origin::root(&source));
        Self::check_rules(&file["faults"], &root.child("faults"))?;
        Self::from_value(&file).map_err(|cause| root.problem(cause))
    }

    /// Reads `{ format, framing, faults }`. An error names the rule and the cause.
    pub(crate) fn from_value(file: &Value) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a map with `faults`")]
        struct File {
            format: Option<u64>,
            #[serde(default)]
            framing: Framing,
            #[serde(default)]
            faults: Value,
        }
        let file = File::deserialize(file).map_err(|error| error.to_string())?;
        match file.format {
            None | Some(1) => Self::from_rules(file.framing, &file.faults),
            Some(other) => Err(format!("this sessim reads format 1, not {other}")),
        }
    }

    /// Reads a list of rules, or a single one.
    pub(crate) fn from_rules(framing: Framing, rules: &Value) -> Result<Self, String> {
        let rules = items(rules).iter().enumerate().map(|(index, rule)| {
            Rule::deserialize(rule).map_err(|error| format!("fault {}: {error}", index + 1))
        });
        Ok(Self { framing, rules: rules.collect::<Result<_, _>>()? })
    }

    /// Points at the first rule that is wrong, in the file that `origin` belongs to.
    pub(crate) fn check_rules(rules: &Value, origin: &Origin) -> Result<(), Problem> {
        items(rules).iter().enumerate().try_for_each(|(index, rule)| {
            Rule::deserialize(rule).map(drop).map_err(|error| origin.child(index).problem(error.to_string()))
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether a rule depends on which launch this is.
    pub(crate) fn count_launches(&self) -> bool {
        self.rules.iter().any(|rule| rule.launch.is_some())
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `on` and `do`")]
pub(super) struct Rule {
    pub on: Selector,
    pub after: Option<Selector>,
    pub nth: Option<std::num::NonZeroU64>,
    pub times: Option<Times>,
    #[serde(default, deserialize_with = "chance")]
    pub chance: Option<f64>,
    pub launch: Option<u64>,
    #[serde(rename = "do", deserialize_with = "actions")]
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Times(pub u64);

impl TryFrom<Value> for Times {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value.as_u64() {
            Some(times @ 1..) => Ok(Self(times)),
            _ if value == "always" => Ok(Self(u64::MAX)),
            _ => Err(format!("`times` is a number from 1 or `always`, not {value}")),
        }
    }
}

/// A point in the provider's life that is not a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Moment {
    Start,
    EndOfInput,
    Term,
    Exit,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(super) enum Selector {
    Moment(Moment),
    Message {
        from: super::Side,
        pattern: Option<Value>,
        /// What the request must match, if only answers are meant.
        request: Option<Value>,
    },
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
            return parse(&value).map(Self::Moment);
        }
        let Keys { host, provider, reply_to, answer_to } = parse(&value)?;
        for pattern in [&host, &provider, &reply_to, &answer_to].into_iter().flatten() {
            values::validate_pattern(pattern)?;
        }
        match (host.is_some() || answer_to.is_some(), provider.is_some() || reply_to.is_some()) {
            (true, false) => Ok(Self::Message { from: super::Side::Host, pattern: host, request: answer_to }),
            (false, true) => {
                Ok(Self::Message { from: super::Side::Provider, pattern: provider, request: reply_to })
            }
            _ => Err("select one side: `host` and `answer-to`, or `provider` and `reply-to`".into()),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Action {
    Drop,
    Forward,
    Duplicate,
    Delay(#[serde(deserialize_with = "duration")] Duration),
    Hold(Hold),
    Pause(String),
    Release(String),
    Patch(Value),
    Set(Map<String, Value>),
    Remove(String),
    Replace(Value),
    Answer(Value),
    ToHost(Value),
    ToProvider(Value),
    Raw(Value),
    Stderr(Value),
    Write(FileToWrite),
    Split(Split),
    Join,
    Pad(#[serde(deserialize_with = "size")] usize),
    Truncate(#[serde(deserialize_with = "size")] usize),
    Ending(String),
    EscapeUnicode,
    Kill(#[serde(deserialize_with = "signal")] i32),
    Exit(u8),
    Hang,
    Close(Close),
    LeaveChild(Orphan),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Hold {
    Until(Box<Selector>),
    For(#[serde(deserialize_with = "duration")] Duration),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FileToWrite {
    pub file: std::path::PathBuf,
    pub text: Value,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(super) enum Split {
    Every(usize),
    InsideCharacters,
    Random,
}

impl TryFrom<Value> for Split {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value.as_str() {
            Some("characters") => Ok(Self::InsideCharacters),
            Some("random") => Ok(Self::Random),
            _ => match values::size(&value) {
                Ok(bytes @ 1..) => Ok(Self::Every(bytes)),
                _ => Err(format!("`split` is a size from 1, `characters` or `random`, not {value}")),
            },
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Close {
    Stdout,
    Stdin,
    Connection,
}

/// Where a child that is left behind lives.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Orphan {
    Group,
    Session,
}

fn parse<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    T::deserialize(value).map_err(|error| error.to_string())
}

/// A list, where one item may stand alone.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

pub(super) fn actions<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Action>, D::Error> {
    let checked = |value: &Value| {
        let action = parse::<Action>(value)?;
        match &action {
            Action::Set(places) => places.iter().try_for_each(|(pointer, value)| {
                values::validate_pointer(pointer).and_then(|()| values::validate(value))
            }),
            Action::Remove(pointer) => values::validate_pointer(pointer),
            Action::Patch(value)
            | Action::Replace(value)
            | Action::Answer(value)
            | Action::ToHost(value)
            | Action::ToProvider(value)
            | Action::Raw(value)
            | Action::Stderr(value)
            | Action::Write(FileToWrite { text: value, .. }) => values::validate(value),
            _ => Ok(()),
        }
        .map(|()| action)
    };
    let list = Value::deserialize(input)?;
    items(&list).iter().map(checked).collect::<Result<_, String>>().map_err(D::Error::custom)
}

fn size<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    values::size(&Value::deserialize(input)?).map_err(D::Error::custom)
}

fn signal<'de, D: Deserializer<'de>>(input: D) -> Result<i32, D::Error> {
    super::signals::by_name(&String::deserialize(input)?).map_err(D::Error::custom)
}

fn chance<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(input)? {
        chance @ 0.0..=1.0 => Ok(Some(chance)),
        other => Err(D::Error::custom(format!("`chance` lies between 0 and 1, not {other}"))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_rule_is_refused_with_its_number_and_cause() {
        for (rule, cause) in [
            (json!({ "on": "start", "do": "explode" }), "unknown variant `explode`"),
            (json!({ "on": { "host": {}, "provider": {} }, "do": "drop" }), "select one side"),
            (json!({ "on": "start", "do": { "split": 0 } }), "`split` is a size"),
            (json!({ "on": "start", "do": { "kill": "NOPE" } }), "NOPE"),
            (json!({ "on": "start", "do": { "pad": "9999MiB" } }), "limit"),
            (json!({ "on": "start", "do": { "remove": "id" } }), "JSON pointer"),
            (json!({ "on": "start", "do": { "raw": { "$hex": "f" } } }), "hex"),
            (json!({ "on": "start", "chance": 2, "do": "drop" }), "between 0 and 1"),
        ] {
            let file = json!({ "faults": [{ "on": "exit", "do": "hang" }, rule] });
            let error = Faults::from_value(&file).unwrap_err();
            assert!(error.starts_with("fault 2: ") && error.contains(cause), "{error}");
        }
    }
}
