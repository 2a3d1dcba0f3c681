//! OpenCode 2.2.

use serde_json::json;

use super::{Need, PLAIN, Provider, Way};

pub(super) const PROVIDER: Provider = Provider {
    ways,
    asides: &["The previous response was interrupted.", "Your last response hit the output token limit"],
    summary_requests: &["You MUST summarize the conversation above", "Update the existing checkpoint"],
    summary: "## Objective\nA summary of the conversation so far.",
    resumptions: &["<conversation-checkpoint>"],
    wake_ups: &["<shell id="],
    ..PLAIN
};

/// Some of its tools have the names of others' and another input. Only it has `execute` beside them.
fn ways(need: Need) -> Vec<Way> {
    let way = match need {
        Need::Background(command) => Way::new("shell", json!({ "command": command, "background": true })),
        Need::Read(path) => Way::new("read", json!({ "path": path })),
        Need::Write { path, text } => Way::new("write", json!({ "path": path, "content": text })),
        Need::Subagent(prompt) => {
            Way::new("subagent", json!({ "agent": "general", "description": "A subtask", "prompt": prompt }))
        }
        Need::Shell(_) | Need::Ask(_) => return Vec::new(),
    };
    vec![Way { beside: Some("execute"), ..way }]
}
