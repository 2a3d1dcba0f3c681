//! OpenCode 1.19.

use serde_json::json;

use super::{Need, PLAIN, Provider, Way, detached, labelled};

pub(super) const PROVIDER: Provider = Provider {
    ways,
    summary_requests: &["You are a context summarization agent", "Create a new anchored summary"],
    resumptions: &[
        "Continue if you have next steps",
        "The previous request exceeded the provider's size limit",
    ],
    chores: &["You are a title generator"],
    ..PLAIN
};

fn ways(need: Need) -> Vec<Way> {
    vec![match need {
        Need::Shell(command) => Way::new("bash", json!({ "command": command })),
        Need::Background(command) => Way::new("bash", json!({ "command": detached(command) })),
        Need::Read(path) => Way::new("read", json!({ "filePath": path })),
        Need::Write { path, text } => Way::new("write", json!({ "filePath": path, "content": text })),
        Need::Ask(asked) => {
            let question =
                json!({ "question": asked.question, "header": "Question", "options": labelled(asked) });
            Way::new("question", json!({ "questions": [question] }))
        }
        Need::Subagent(prompt) => Way::new(
            "task",
            json!({ "description": "A subtask", "prompt": prompt, "subagent_type": "general" }),
        ),
    }]
}
