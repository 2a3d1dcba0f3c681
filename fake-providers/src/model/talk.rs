//! What is said to a model and what comes back, apart from any API's spelling.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::attachment::Attachment;
use super::providers::{self, Need};
use crate::turn::{End, Native, Stop, Tool};

/// The input tokens of a reply that reports a full context. Every provider compacts below this.
pub(crate) const FULL_CONTEXT_TOKENS: u64 = 990_000;

/// One request to the model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ask {
    /// The conversation so far. It is shared, or a long session would copy it at every turn.
    pub messages: Rc<Vec<Message>>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// The JSON schemas of their inputs, where the asker sent any.
    pub(super) schemas: BTreeMap<String, Value>,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Purpose {
    #[default]
    Turn,
    Retry,
    /// With the answer that the asker accepts.
    Summary(&'static str),
}

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message {
    User(String),
    /// It belongs to the user's message that is next to it.
    Attachment(Attachment),
    Assistant(String),
    Call(ToolCall),
    Result {
        id: String,
        text: String,
    },
}

/// The model's request to run a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    pub input: Value,
    /// What came of it, if it is from a recorded session. It must then not be run.
    #[serde(skip)]
    pub recorded: Option<Rc<Tool>>,
}

/// One piece of a reply. `Done` or `Failed` is the last.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Output {
    Text(String),
    Thought(String),
    Call(ToolCall),
    /// The reply has used [`FULL_CONTEXT_TOKENS`]. `Done` follows.
    ContextFull,
    Done(Stop),
    Failed(Failure),
    Recorded(Recorded),
}

/// What a recorded session has the provider do. No model's API can say these.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Recorded {
    Emit(Box<Native>),
    Break,
    /// `Failed` follows.
    End(Box<End>),
}

/// A reply that did not finish.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Failure {
    /// The HTTP status; `None` when the stream was cut off or the model could not be reached.
    pub status: Option<u16>,
    pub message: String,
    /// How long the script tells the asker to wait.
    pub retry_after: Option<Duration>,
    /// The conversation is too long for the context.
    pub is_overflow: bool,
    /// It came after the reply's first piece, and so over HTTP as an event under status 200.
    pub is_mid_stream: bool,
}

/// The message that a request is to answer.
#[derive(Clone, Copy)]
pub(super) struct Prompt<'a> {
    pub text: &'a str,
    pub source: Source,
    /// The messages before it and after it.
    pub earlier: &'a [Message],
    pub later: &'a [Message],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    User,
    /// The provider has started a turn by itself.
    WakeUp,
    /// The provider goes on from a summary.
    Resumption,
}

impl Ask {
    pub fn new(messages: Rc<Vec<Message>>, tools: Vec<String>) -> Self {
        Self { messages, tools, ..Self::default() }
    }

    /// The same request as a retry, which stays in its turn.
    pub fn again(self) -> Self {
        Self { purpose: Purpose::Retry, ..self }
    }

    /// Asks for a summary, to compact a conversation. That is no turn of the script.
    pub fn summary(messages: &[Message]) -> Self {
        let request = Message::User(providers::SUMMARY_REQUEST.to_owned());
        let messages = Rc::new(messages.iter().cloned().chain([request]).collect());
        Self { messages, purpose: Purpose::Summary(super::SUMMARY), ..Self::default() }
    }

    pub(super) fn is_for_summary(&self) -> bool {
        matches!(self.purpose, Purpose::Summary(_))
    }

    pub(super) fn prompt(&self) -> Prompt<'_> {
        Prompt::among(&self.messages, |_| false)
    }

    /// What came with the prompt.
    pub(super) fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        let Prompt { earlier, later, .. } = self.prompt();
        let start = earlier.iter().rposition(|message| !message.is_from_user()).map_or(0, |at| at + 1);
        let beside = earlier[start..].iter().chain(later.iter().take_while(|message| message.is_from_user()));
        beside.filter_map(|message| match message {
            Message::Attachment(attachment) => Some(attachment),
            _ => None,
        })
    }
}

impl<'a> Prompt<'a> {
    /// `is_known` picks the texts that are the user's whatever they look like.
    pub fn among(messages: &'a [Message], is_known: impl Fn(&str) -> bool) -> Self {
        let (mut fallback, mut wake_up) = (None, None);
        for (at, message) in messages.iter().enumerate().rev() {
            let Some(text) = message.users_text() else {
                match (message, wake_up) {
                    (Message::Assistant(_), Some(prompt)) => return prompt,
                    (Message::Attachment(_), _) => {}
                    _ => wake_up = None,
                }
                continue;
            };
            let found = |source| Self { text, source, earlier: &messages[..at], later: &messages[at + 1..] };
            if prompt_at(messages, at).is_some() || is_known(text) {
                return found(Source::User);
            } else if providers::is_resumption(text) {
                return found(Source::Resumption);
            } else if providers::is_wake_up(text) {
                wake_up = Some(found(Source::WakeUp));
            }
            fallback = fallback.or(Some(found(Source::User)));
        }
        fallback.unwrap_or(Self { text: "", source: Source::User, earlier: &[], later: messages })
    }

    /// The id and text of each tool result since.
    pub fn results(self) -> impl DoubleEndedIterator<Item = (&'a str, &'a str)> {
        self.later.iter().filter_map(|message| match message {
            Message::Result { id, text } => Some((id.as_str(), text.as_str())),
            _ => None,
        })
    }
}

/// The text of the message at this place, unless that is not the user's or a provider wrote it in the user's name.
///
/// Providers put their notes in a tag, and some hosts their prompts. So a text in an unknown tag is a prompt
/// only where the model would otherwise have nothing to answer.
pub(super) fn prompt_at(messages: &[Message], at: usize) -> Option<&str> {
    fn is_tagged(text: &str) -> bool {
        text.trim_start().starts_with('<') && text.trim_end().ends_with('>') && text.contains("</")
    }
    let text = messages[at].users_text().filter(|text| !providers::is_providers(text))?;
    if !is_tagged(text) {
        return Some(text);
    }
    let cause = messages[..at].iter().rfind(|message| !message.users_text().is_some_and(is_tagged));
    let start = messages[..at].iter().rposition(|message| !message.is_from_user()).map_or(0, |at| at + 1);
    let mut beside =
        messages[start..].iter().take_while(|it| it.is_from_user()).filter_map(Message::users_text);
    let wants_an_answer = |text: &str| {
        providers::is_resumption(text)
            || providers::is_wake_up(text)
            || !(is_tagged(text) || providers::is_providers(text))
    };
    (!matches!(cause, Some(Message::Result { .. })) && !beside.any(wants_an_answer)).then_some(text)
}

impl Message {
    pub(super) fn users_text(&self) -> Option<&str> {
        match self {
            Self::User(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn is_from_user(&self) -> bool {
        matches!(self, Self::User(_) | Self::Attachment(_))
    }
}

impl ToolCall {
    /// The command line, if this calls a shell tool.
    pub fn command(&self) -> Option<&str> {
        let way = providers::ways(Need::Shell("")).find(|way| way.tool == self.name)?;
        let (key, _) = way.input.as_object()?.iter().find(|(_, value)| *value == "")?;
        self.input[key].as_str()
    }
}

impl Failure {
    pub(super) fn cut_off() -> Self {
        Self { message: "the model's stream ended before its final event".to_owned(), ..Self::default() }
    }

    pub(super) fn refused(status: u16, message: impl Into<String>) -> Self {
        Self { status: Some(status), message: message.into(), ..Self::default() }
    }
}
