//! What the APIs have in common.

use std::rc::Rc;

use serde_json::{Value, json};

use crate::json::string;
use crate::model::talk::{Ask, FULL_CONTEXT_TOKENS, Message, Output};

pub(super) const OUTPUT_TOKENS: u64 = 5;

pub(super) fn input_tokens(is_full: bool) -> u64 {
    if is_full { FULL_CONTEXT_TOKENS } else { 10 }
}

/// What a decoder gives for the count of input tokens in an event.
pub(super) fn fullness(input_tokens: &Value) -> Option<Output> {
    (*input_tokens == FULL_CONTEXT_TOKENS).then_some(Output::ContextFull)
}

/// Reads the events of one streamed reply.
pub(in crate::model) type Decoder = Box<dyn FnMut(&Value) -> Vec<Output>>;

/// Writes one reply.
pub(in crate::model) trait Encoder {
    /// The server-sent events for one piece, as text.
    fn events(&mut self, output: &Output) -> String;
    /// Everything given to `events`, as the body of a reply that is not streamed.
    fn whole(&self) -> Value;
}

/// A request as the server understands it.
pub(in crate::model) struct ApiRequest {
    pub api: &'static str,
    pub ask: Ask,
    /// The system prompt.
    pub instructions: String,
    /// The JSON schema that the reply's text is to fit, or null.
    pub reply_schema: Value,
    pub streamed: bool,
    pub encoder: Box<dyn Encoder>,
}

/// Each tool is a name and the schema of its input.
pub(super) fn ask<'a>(messages: Vec<Message>, tools: impl Iterator<Item = (&'a Value, &'a Value)>) -> Ask {
    let mut ask = Ask::new(Rc::new(messages), Vec::new());
    for (name, schema) in tools.filter(|(name, _)| name.is_string()) {
        ask.tools.push(string(name));
        ask.schemas.extend(schema.is_object().then(|| (string(name), schema.clone())));
    }
    ask
}

/// One event, named by its `type`.
pub(super) fn typed_event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", string(&data["type"]))
}

/// Tool input that travels as JSON inside a string.
pub(super) fn arguments(text: &Value) -> Value {
    sessim_wire::json_text::parse(text.as_str().unwrap_or_default().as_bytes()).unwrap_or_else(|_| json!({}))
}
