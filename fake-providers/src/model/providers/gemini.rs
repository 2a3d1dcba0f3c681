//! Gemini CLI 0.72.

use serde_json::json;

use super::{Need, PLAIN, Provider, Way, labelled};

pub(super) const PROVIDER: Provider = Provider {
    ways,
    asides: &["<session_context>"],
    summary_requests: &["responsible for distilling chat history into a structured XML <state_snapshot>"],
    summary: "<state_snapshot>A summary of the conversation so far.</state_snapshot>",
    resumptions: &["<state_snapshot>"],
    chores: &[
        "Summarize the user's primary intent or goal in this conversation",
        "You are a specialized Task Routing AI",
        "determine who should logically speak next",
    ],
    ..PLAIN
};

fn ways(need: Need) -> Vec<Way> {
    vec![match need {
        Need::Shell(command) => Way::new("run_shell_command", json!({ "command": command })),
        Need::Background(command) => {
            Way::new("run_shell_command", json!({ "command": command, "is_background": true }))
        }
        Need::Read(path) => Way::new("read_file", json!({ "file_path": path })),
        Need::Write { path, text } => Way::new("write_file", json!({ "file_path": path, "content": text })),
        Need::Ask(asked) => {
            let question = json!({
                "question": asked.question, "header": "Question", "type": "choice", "options": labelled(asked),
            });
            Way::new("ask_user", json!({ "questions": [question] }))
        }
        Need::Subagent(prompt) => {
            Way::new("invoke_agent", json!({ "agent_name": "generalist", "prompt": prompt }))
        }
    }]
}
