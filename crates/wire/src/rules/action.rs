//! What a rule may do, as a file says it.

use std::time::Duration;

use serde::Deserialize;
use serde::de::{Deserializer, Error};
use serde_json::{Map, Value};
use sessim_world::units::duration;

use super::message::Split;
use super::selector::Selector;
use super::values;
use crate::template;
use crate::text::{brief, is_slip};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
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
    SplitStdout(#[serde(deserialize_with = "size")] usize),
    Join,
    Pad(#[serde(deserialize_with = "size")] usize),
    Truncate(#[serde(deserialize_with = "size")] usize),
    Ending(String),
    EscapeUnicode,
    Respell,
    Kill(#[serde(deserialize_with = "signal")] String),
    Exit(u8),
    Hang,
    Close(Close),
    LeaveChild(Orphan),
}

/// An action, with the words that the file has for it.
#[derive(Clone, Debug)]
pub struct Written {
    pub(super) action: Action,
    pub(super) name: String,
    argument: String,
}

impl Written {
    pub(super) fn words(&self) -> String {
        format!("{}{}", self.name, self.argument)
    }

    pub(super) fn needs_message(&self) -> bool {
        use Action::*;
        matches!(self.action, Forward | Duplicate | Hold(_) | Answer(_))
            || matches!(self.action, Patch(_) | Set(_) | Remove(_) | Replace(_))
            || matches!(
                self.action,
                Split(_) | Join | Pad(_) | Truncate(_) | Ending(_) | EscapeUnicode | Respell
            )
    }
}

/// Whichever comes first ends the hold.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `until`, `for` or both")]
pub struct Hold {
    pub until: Option<Selector>,
    #[serde(default, rename = "for", deserialize_with = "some_duration")]
    pub time: Option<Duration>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileToWrite {
    pub file: std::path::PathBuf,
    pub text: Value,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Close {
    Stdout,
    Stdin,
    Connection,
}

/// Where a child that is left behind lives.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Orphan {
    Group,
    Session,
    /// In the group, with none of the host's pipes.
    Quiet,
}

pub fn actions<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Written>, D::Error> {
    let checked = |value: &Value| {
        let action = Action::deserialize(value).map_err(|error| error.to_string())?;
        match &action {
            Action::Set(places) => places.iter().try_for_each(|(pointer, value)| {
                template::validate_pointer(pointer).and_then(|()| template::validate(value))
            }),
            Action::Hold(Hold { until: None, time: None }) => Err("`hold` needs `until` or `for`".into()),
            Action::Remove(pointer) => template::validate_pointer(pointer),
            Action::Answer(value) => misspelt_response(value).map_or_else(|| template::validate(value), Err),
            Action::Patch(value)
            | Action::Replace(value)
            | Action::ToHost(value)
            | Action::ToProvider(value)
            | Action::Raw(value)
            | Action::Stderr(value)
            | Action::Write(FileToWrite { text: value, .. }) => template::validate(value),
            _ => Ok(()),
        }
        .map(|()| {
            let (name, argument) = match value.as_object().and_then(|map| map.iter().next()) {
                Some((name, argument)) => (name.clone(), format!(" {}", brief(argument, 60))),
                None => (template::as_text(value), String::new()),
            };
            Written { action, name, argument }
        })
    };
    let list = Value::deserialize(input)?;
    values::items(&list).iter().map(checked).collect::<Result<_, String>>().map_err(D::Error::custom)
}

/// An HTTP response has no keys but these two, and would do without one that is misspelt.
fn misspelt_response(answer: &Value) -> Option<String> {
    let meant =
        |key: &String| ["status", "body"].into_iter().find(|known| key == known || is_slip(key, known));
    let keys: Option<Vec<_>> = answer.as_object()?.keys().map(|key| Some((key, meant(key)?))).collect();
    let (key, meant) = keys?.into_iter().find(|(key, meant)| key != meant)?;
    Some(format!("a response has no key `{key}`; did you mean `{meant}`?"))
}

fn some_duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    duration(input).map(Some)
}

fn size<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    values::size(&Value::deserialize(input)?).map_err(D::Error::custom)
}

/// The name of a signal that a rule may send, without `SIG`.
pub fn signal_named(name: &str) -> Result<&'static str, String> {
    const NAMES: [&str; 11] =
        ["HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "KILL", "ABRT", "BUS", "PIPE", "SEGV"];
    let known = NAMES.into_iter().find(|known| *known == name.trim_start_matches("SIG"));
    known.ok_or_else(|| format!("unknown signal `{name}`, expected one of {}", NAMES.join(", ")))
}

fn signal<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    signal_named(&String::deserialize(input)?).map(str::to_owned).map_err(D::Error::custom)
}
