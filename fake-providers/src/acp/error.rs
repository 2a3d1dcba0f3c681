//! How the agent refuses a request.

use serde_json::{Value, json};

/// A JSON-RPC error object.
pub(super) struct Error(pub Value);

pub(super) type Answer = Result<Value, Error>;

impl Error {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Error(json!({ "code": code, "message": message.into() }))
    }

    pub fn params(message: impl Into<String>) -> Self {
        Error::new(-32602, message)
    }

    pub fn no_session(id: &str) -> Self {
        Error(json!({ "code": -32002, "message": "Session not found", "data": { "sessionId": id } }))
    }
}
