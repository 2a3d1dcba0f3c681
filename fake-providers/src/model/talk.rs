//! What is said to a model and what comes back, apart from any API's spelling.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::turn::{End, Native, Stop, Tool};

/// One request to the model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ask {
    /// The conversation so far. It is shared, or a long session would copy it at every turn.
    pub messages: Rc<Vec<Message>>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
}

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message {
    User(String),
    Assistant(String),
    Call(ToolCall),
    Result { id: String, text: String },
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
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    /// The HTTP status; `None` when the stream was cut off or the model could not be reached.
    pub status: Option<u16>,
    pub message: String,
}

/// The shell tools of known providers, each with the key that holds its command.
const SHELL_TOOLS: [(&str, &str); 6] = [
    ("exec_command", "cmd"),
    ("shell_command", "command"),
    ("bash", "command"),
    ("Bash", "command"),
    ("run_shell_command", "command"),
    ("shell", "command"),
];

impl Ask {
    /// The user's latest words and the number of tool results that came after them.
    pub(super) fn prompt(&self) -> (&str, usize) {
        self.prompt_among(|_| false)
    }

    /// The same, given the texts that are the user's whatever they look like.
    pub(super) fn prompt_among(&self, is_known: impl Fn(&str) -> bool) -> (&str, usize) {
        let latest = |wanted: &dyn Fn(&str) -> bool| {
            let mut messages = self.messages.iter().enumerate().rev();
            messages.find_map(|(at, message)| match message {
                Message::User(text) if wanted(text) => Some((at, text.as_str())),
                _ => None,
            })
        };
        let (at, text) = latest(&|text| !is_injected(text) || is_known(text))
            .or_else(|| latest(&|_| true))
            .unwrap_or((0, ""));
        let later = self.messages[at..].iter();
        (text, later.filter(|message| matches!(message, Message::Result { .. })).count())
    }

    /// The name and input of a call that runs `command` in the shell tool on offer.
    pub(super) fn shell_call(&self, command: &str) -> (String, Value) {
        let offered = |(name, _): &(&str, &str)| self.tools.iter().any(|tool| tool == name);
        let (name, key) = SHELL_TOOLS.into_iter().find(offered).unwrap_or(("shell", "command"));
        let mut input = json!({ key: command });
        if name == "bash" {
            input["description"] = json!("Run a command");
        }
        (name.to_owned(), input)
    }
}

/// Providers add context of their own as user messages, wrapped in a tag such as `<system-reminder>`.
fn is_injected(text: &str) -> bool {
    let text = text.trim();
    text.starts_with('<') && text.ends_with('>') && text.contains("</")
}

impl ToolCall {
    /// The command line, if this calls a shell tool.
    pub fn command(&self) -> Option<&str> {
        let (_, key) = SHELL_TOOLS.into_iter().find(|(name, _)| *name == self.name)?;
        self.input[key].as_str()
    }
}

impl Failure {
    pub(super) fn cut_off() -> Self {
        Failure { status: None, message: "the model's stream ended before its final event".to_owned() }
    }
}
