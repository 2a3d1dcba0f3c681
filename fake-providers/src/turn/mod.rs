//! What the model does in a turn: the part of a script that every fake shares.
//!
//! ```yaml
//! turns:
//!   - [ { say: Hello } ]                                 # the first prompt
//!   - { when: deploy, do: [ { shell: make }, stall ] }   # every prompt that holds "deploy"
//! otherwise: [ { fail: 429 } ]                           # every other prompt
//! ```

mod recorded;
mod span;

pub use recorded::{End, How, Native, Tool};
pub(crate) use recorded::{overlaid, with_ids};
pub use span::Span;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// The model's part of a script.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Script {
    /// A prompt takes the first turn whose `when` it holds, else the next unused turn with no `when`.
    #[serde(default)]
    pub turns: Vec<Turn>,
    /// The turn for a prompt that finds none in `turns`. Without it the model says `OK`.
    #[serde(default)]
    pub otherwise: Option<Turn>,
    /// How many turns of a recorded session earlier launches have played.
    #[serde(default)]
    pub played: usize,
}

impl Script {
    pub(crate) const KEYS: [&str; 3] = ["turns", "otherwise", "played"];

    /// Reads the model's keys out of a fake's script or order.
    pub(crate) fn among(keys: &serde_json::Map<String, Value>) -> serde_json::Result<Self> {
        let own = Self::KEYS.iter().filter_map(|key| Some((*key, keys.get(*key)?.clone())));
        serde_json::from_value(own.collect())
    }
}

/// The model's answer to one prompt, through all its tool calls.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Turn {
    /// Text that selects this turn when the prompt holds it.
    pub when: Option<String>,
    /// The recorded session that it is a turn of, and what the user asked then.
    pub session: Option<String>,
    pub prompt: Option<String>,
    pub acts: Vec<Act>,
}

impl Turn {
    /// Whether it is played once, in its order.
    pub(crate) fn is_plain(&self) -> bool {
        self.when.is_none() && self.session.is_none()
    }

    pub(crate) fn is_chosen_by(&self, prompt: &str) -> bool {
        self.when.as_ref().is_some_and(|when| prompt.contains(when))
    }
}

/// One thing that the model does.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Act {
    /// Says the text in one piece.
    Say(String),
    /// Says the prompt back.
    Echo,
    /// Reasons aloud.
    Think(String),
    /// Says the text `chunk` characters at a time, with a pause of `every` between pieces.
    Stream {
        text: String,
        #[serde(default = "one")]
        chunk: std::num::NonZeroUsize,
        #[serde(default)]
        every: Span,
    },
    /// Calls a tool, which ends this reply. The acts after it answer the tool's result.
    Call {
        name: String,
        #[serde(default)]
        input: Value,
    },
    /// Makes the first of these calls whose tool the provider offers, if there is one.
    CallAny(Vec<Candidate>),
    /// Calls whichever shell tool the provider offers.
    Shell(String),
    /// Starts a command with the provider's tool, and does not wait for it.
    Background(String),
    /// Reads the file at this path with the provider's tool.
    Read(String),
    /// Writes a file with the provider's tool.
    Write { path: String, text: String },
    /// Asks the user with the provider's tool.
    Ask(Question),
    /// Hands a prompt to a subagent, for which the model plays these acts, and waits for its answer.
    Subagent {
        prompt: String,
        #[serde(rename = "do", deserialize_with = "one_or_more")]
        acts: Vec<Act>,
    },
    /// Makes these calls in one reply.
    Parallel(#[serde(deserialize_with = "calls")] Vec<Act>),
    /// Says the results of the latest calls back.
    EchoResult,
    /// Says the type and size of each thing that is attached to the prompt.
    ListAttachments,
    /// Reports with this reply that the context is full, so that the provider compacts the conversation.
    Compact,
    /// Refuses the request once, as one that is too long for the context.
    Overflow,
    /// Pauses for this long.
    Wait(Span),
    /// Sends nothing more until the order `{ go: true }`.
    Stall,
    /// Refuses the request with an HTTP status.
    Fail(Refusal),
    /// Ends the stream without its final event.
    CutOff,
    /// Ends the reply for this reason.
    Stop(Stop),
    /// Shows a tool call and its result, and runs nothing.
    Tool(Box<Tool>),
    /// Has the provider send this message as it is.
    Emit(Box<Native>),
    /// Ends a message, so that the next text begins another.
    Break,
    /// Ends the turn as one that failed or was interrupted.
    End(Box<End>),
}

impl Act {
    /// Whether it calls a tool, and so ends a reply.
    pub fn is_call(&self) -> bool {
        use Act::{Ask, Background, Call, CallAny, Parallel, Read, Shell, Subagent, Tool, Write};
        matches!(self, Call { .. } | CallAny(_) | Parallel(_) | Tool(_))
            || matches!(self, Shell(_) | Background(_) | Read(_) | Write { .. } | Ask(_) | Subagent { .. })
    }
}

/// A question to the user, written `Go on?` or `{ question: Which?, options: [Red, Blue] }`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Question {
    pub question: String,
    pub options: Vec<String>,
}

/// One provider's way to do something that others do with other tools.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Candidate {
    pub name: String,
    #[serde(default)]
    pub input: Value,
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stop {
    End,
    ToolUse,
    MaxTokens,
    Refusal,
}

/// An HTTP error from the model, written `429` or `{ status: 429, message: …, times: 1, retry-after: 2s }`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refusal {
    pub status: u16,
    pub message: String,
    /// How many attempts fail before a retry gets past this act. `None` is all of them.
    pub times: Option<u32>,
    /// How long the provider is told to wait before it retries.
    pub retry_after: Option<Span>,
}

fn one() -> std::num::NonZeroUsize {
    std::num::NonZeroUsize::MIN
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Act>, D::Error> {
    let acts = match Value::deserialize(deserializer)? {
        list @ Value::Array(_) => list,
        one => Value::Array(vec![one]),
    };
    serde_json::from_value(acts).map_err(D::Error::custom)
}

fn calls<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Act>, D::Error> {
    let acts = one_or_more(deserializer)?;
    let is_one_call = |act: &Act| act.is_call() && !matches!(act, Act::Parallel(_) | Act::Tool(_));
    if acts.is_empty() || !acts.iter().all(is_one_call) {
        let known = "shell, background, read, write, ask, subagent, call and call-any";
        return Err(D::Error::custom(format!("`parallel` takes a list of the acts {known}")));
    }
    Ok(acts)
}

impl<'de> Deserialize<'de> for Question {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Written {
            question: String,
            options: Option<Vec<String>>,
        }
        let Written { question, options } = match Value::deserialize(deserializer)? {
            Value::String(question) => Written { question, options: None },
            other => serde_json::from_value(other).map_err(D::Error::custom)?,
        };
        let options = options.unwrap_or_else(|| vec!["Yes".to_owned(), "No".to_owned()]);
        // Claude Code refuses any other number.
        if !(2..=4).contains(&options.len()) {
            return Err(D::Error::custom(format!("`ask` takes 2 to 4 options, not {}", options.len())));
        }
        Ok(Question { question, options })
    }
}

impl<'de> Deserialize<'de> for Turn {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut value = Value::deserialize(deserializer)?;
        let mut texts = [None, None, None];
        if let Value::Object(keys) = &mut value
            && (keys.contains_key("do") || keys.contains_key("when"))
        {
            for (key, text) in ["when", "session", "prompt"].into_iter().zip(&mut texts) {
                *text =
                    serde_json::from_value(keys.remove(key).unwrap_or_default()).map_err(D::Error::custom)?;
            }
            let acts = keys.remove("do").ok_or(D::Error::missing_field("do"))?;
            if let Some(key) = keys.keys().next() {
                return Err(D::Error::unknown_field(key, &["when", "session", "prompt", "do"]));
            }
            value = acts;
        }
        if !value.is_array() {
            value = Value::Array(vec![value]);
        }
        let acts = serde_json::from_value(value).map_err(D::Error::custom)?;
        match texts {
            [_, None, Some(_)] => Err(D::Error::missing_field("session")),
            [when, session, prompt] => Ok(Turn { when, session, prompt, acts }),
        }
    }
}

impl<'de> Deserialize<'de> for Refusal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        struct Written {
            status: u16,
            message: Option<String>,
            times: Option<u32>,
            retry_after: Option<Span>,
        }
        let mut value = Value::deserialize(deserializer)?;
        if value.is_number() {
            value = serde_json::json!({ "status": value });
        }
        let Written { status, message, times, retry_after } =
            serde_json::from_value(value).map_err(D::Error::custom)?;
        if !(400..600).contains(&status) {
            return Err(D::Error::custom(format!("`fail` takes a status from 400 to 599, not {status}")));
        }
        let message = message.unwrap_or_else(|| format!("the model answered {status}"));
        Ok(Refusal { status, message, times, retry_after })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn turn(value: Value) -> Result<Turn, String> {
        serde_json::from_value(value).map_err(|error| error.to_string())
    }

    #[test]
    fn a_turn_is_an_act_a_list_or_a_keyed_list() {
        for written in [json!("stall"), json!(["stall"]), json!({ "when": "x", "do": "stall" })] {
            assert_eq!(turn(written).unwrap().acts, [Act::Stall]);
        }
    }

    #[test]
    fn mistakes_are_named() {
        assert!(turn(json!({ "sya": "x" })).unwrap_err().contains("unknown variant `sya`"));
        assert!(turn(json!({ "when": "x" })).unwrap_err().contains("missing field `do`"));
        assert!(turn(json!({ "fail": 200 })).unwrap_err().contains("400 to 599"));
        assert!(turn(json!({ "wait": "soon" })).unwrap_err().contains("20ms"));
        assert!(turn(json!({ "parallel": [{ "say": "x" }] })).unwrap_err().contains("`parallel` takes"));
        assert!(turn(json!({ "ask": { "question": "x", "options": [] } })).unwrap_err().contains("2 to 4"));
    }
}
