//! The keys of the ACP agent's script.

use crate::turn;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Script {
    #[serde(skip)]
    pub model: turn::Script,
    /// Its `agentCapabilities`. Methods that these leave out are not found.
    #[serde(default = "all_capabilities")]
    pub capabilities: Value,
    /// Whether sessions need `authenticate` with the method `api-key` first.
    #[serde(default)]
    pub require_sign_in: bool,
    /// Whether chunks, live and replayed, carry a `messageId`.
    #[serde(default = "yes")]
    pub message_ids: bool,
}

fn yes() -> bool {
    true
}

fn all_capabilities() -> Value {
    json!({
        "loadSession": true,
        "promptCapabilities": { "image": true, "audio": true, "embeddedContext": true },
        "sessionCapabilities": {
            "list": {}, "delete": {}, "resume": {}, "close": {}, "fork": {}, "archive": {}, "options": {},
            "additionalDirectories": {}, "systemPrompt": {},
        },
        "auth": { "logout": {}, "status": {} },
    })
}
