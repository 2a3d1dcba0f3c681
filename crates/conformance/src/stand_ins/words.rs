//! Scripts, selectors and patterns as Rust values. Each stands for the YAML that a script file would hold.

use std::time::Duration;

use serde_json::{Value, json};
use sessim_harness::Provider;
use sessim_wire::text::Source;

/// A value as a file would have it: YAML in a `&str`, or a `serde_json::Value`.
pub trait Yaml {
    /// # Panics
    ///
    /// If it is text that is not YAML.
    #[track_caller]
    fn value(self) -> Value;
}

impl Yaml for &str {
    fn value(self) -> Value {
        match Source::new("the text", self).parse() {
            Ok(value) => value,
            Err(problem) => panic!("{}", problem.render(false)),
        }
    }
}

impl Yaml for Value {
    fn value(self) -> Value {
        self
    }
}

/// What the model does with one prompt, act by act.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Turn(Vec<Value>);

impl Turn {
    /// A turn with no act yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says `text` in one piece.
    pub fn say(self, text: &str) -> Self {
        self.act(json!({ "say": text }))
    }

    /// Says `text`, `chunk` characters at a time.
    pub fn stream(self, text: &str, chunk: usize) -> Self {
        self.act(json!({ "stream": { "text": text, "chunk": chunk } }))
    }

    /// Reasons aloud.
    pub fn think(self, text: &str) -> Self {
        self.act(json!({ "think": text }))
    }

    /// Calls the provider's shell tool, for which the provider may ask permission.
    pub fn shell(self, command: &str) -> Self {
        self.act(json!({ "shell": command }))
    }

    /// Pauses.
    pub fn wait(self, time: Duration) -> Self {
        self.act(json!({ "wait": format!("{}ms", time.as_millis()) }))
    }

    /// Says nothing more, and never ends.
    pub fn stall(self) -> Self {
        self.act("stall")
    }

    /// Fails with this HTTP status.
    pub fn fail(self, status: u16) -> Self {
        self.act(json!({ "fail": status }))
    }

    /// Any act that a script may have, such as `"stop: max-tokens"`.
    #[track_caller]
    pub fn act(mut self, act: impl Yaml) -> Self {
        self.0.push(act.value());
        self
    }
}

/// What the stand-ins do. With no turn for a prompt, the model says `OK`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Script(pub(super) Value);

impl Default for Script {
    fn default() -> Self {
        Self(json!({}))
    }
}

impl Script {
    /// A script with no turn yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A script with any of the keys that a script file may have.
    #[track_caller]
    pub fn of(keys: impl Yaml) -> Self {
        let keys = keys.value();
        assert!(keys.is_object(), "a script is a map, with keys such as `turns`, not {keys}");
        Self(keys)
    }

    /// Adds the turn for the next prompt.
    pub fn turn(self, turn: Turn) -> Self {
        self.with_turn(turn.0.into())
    }

    /// Adds the turn for every prompt that holds `text`.
    pub fn when(self, text: &str, turn: Turn) -> Self {
        self.with_turn(json!({ "when": text, "do": turn.0 }))
    }

    /// Sets the turn for all other prompts.
    pub fn otherwise(mut self, turn: Turn) -> Self {
        self.0["otherwise"] = turn.0.into();
        self
    }

    fn with_turn(mut self, turn: Value) -> Self {
        self.0["turns"] = sessim_wire::rules::items(&self.0["turns"]).iter().cloned().chain([turn]).collect();
        self
    }
}

/// The same turn for every prompt.
impl From<Turn> for Script {
    fn from(turn: Turn) -> Self {
        Self::new().otherwise(turn)
    }
}

/// Selects messages. A pattern is a map that matches when the keys that it names do.
#[derive(Clone, Debug)]
#[must_use]
pub struct On(pub(super) Value);

impl On {
    /// A message from the host, as in `On::host("method: turn/start")`.
    #[track_caller]
    pub fn host(pattern: impl Yaml) -> Self {
        Self(json!({ "host": pattern.value() }))
    }

    /// A message from the provider.
    #[track_caller]
    pub fn provider(pattern: impl Yaml) -> Self {
        Self(json!({ "provider": pattern.value() }))
    }

    /// The provider's reply to a request that matches.
    #[track_caller]
    pub fn reply_to(pattern: impl Yaml) -> Self {
        Self(json!({ "reply-to": pattern.value() }))
    }

    /// The host's answer to a request of the provider's that matches.
    #[track_caller]
    pub fn answer_to(pattern: impl Yaml) -> Self {
        Self(json!({ "answer-to": pattern.value() }))
    }

    /// A message in which this provider gives what the model says, in the middle of a turn.
    pub fn text(provider: Provider) -> Self {
        Self::provider(match provider {
            Provider::Acp => "params: { update: { sessionUpdate: agent_message_chunk } }",
            Provider::Claude => "type: assistant",
            Provider::CodexExec => "item: { type: agent_message }",
            Provider::OpenCode => "event: { type: message.part.delta }",
            _ => "method: item/agentMessage/delta",
        })
    }
}
