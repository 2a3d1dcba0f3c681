//! What the APIs have in common.

use crate::json::string;
use crate::model::talk::{Ask, Failure, Output};
use serde_json::{Value, json};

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
    pub streamed: bool,
    pub encoder: Box<dyn Encoder>,
}

/// An error body with the fields that each API's clients look for.
pub(in crate::model) fn error_body(failure: &Failure) -> Value {
    let kind = match failure.status {
        Some(401) => "authentication_error",
        Some(429) => "rate_limit_error",
        Some(529) => "overloaded_error",
        Some(400..500) => "invalid_request_error",
        _ => "api_error",
    };
    json!({ "type": "error", "error": { "type": kind, "message": failure.message } })
}

/// One event, named by its `type`.
pub(super) fn typed_event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", string(&data["type"]))
}

/// Tool input that travels as JSON inside a string.
pub(super) fn arguments(text: &Value) -> Value {
    sessim_wire::json_text::parse(text.as_str().unwrap_or_default().as_bytes()).unwrap_or_else(|_| json!({}))
}
