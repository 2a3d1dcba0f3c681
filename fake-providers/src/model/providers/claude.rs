//! Claude Code 2.1. The fake ACP agent's tools have the same names.

use serde_json::json;

use super::{Need, PLAIN, Provider, Way, labelled};

pub(super) const PROVIDER: Provider = Provider {
    ways,
    asides: &[
        "<system-reminder>",
        "<local-command-",
        "<command-name>",
        "[Request interrupted",
        "Output token limit hit",
        "[Image: source:",
        "[SYSTEM NOTIFICATION",
        "[earlier conversation truncated",
        "Your response above was",
        "Stop hook feedback:",
        "[Your previous response had no visible output",
        "[structured-output-enforce]",
        "The previous response failed to produce",
    ],
    summary_requests: &["Your task is to create a detailed summary of"],
    summary: "<summary>A summary of the conversation so far.</summary>",
    resumptions: &["This session is being continued from a previous conversation"],
    wake_ups: &["<task-notification>"],
    ..PLAIN
};

fn ways(need: Need) -> Vec<Way> {
    vec![match need {
        Need::Shell(command) => Way::new("Bash", json!({ "command": command })),
        Need::Background(command) => {
            Way::new("Bash", json!({ "command": command, "run_in_background": true }))
        }
        Need::Read(path) => Way::new("Read", json!({ "file_path": path })),
        Need::Write { path, text } => Way::new("Write", json!({ "file_path": path, "content": text })),
        Need::Ask(asked) => {
            let question = json!({
                "question": asked.question, "header": "Question", "options": labelled(asked), "multiSelect": false,
            });
            Way::new("AskUserQuestion", json!({ "questions": [question] }))
        }
        Need::Subagent(prompt) => {
            let input = json!({
                "description": "A subtask", "prompt": prompt, "subagent_type": "general-purpose",
                "run_in_background": false,
            });
            return vec![Way::new("Agent", input.clone()), Way::new("Task", input)];
        }
    }]
}
