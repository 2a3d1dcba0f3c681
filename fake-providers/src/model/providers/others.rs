//! Any other agent. Its tools may have the names of the acts, or other common ones.

use serde_json::json;

use super::{Need, PLAIN, Provider, SUMMARY_REQUEST, Way, detached, labelled};

pub(super) const PROVIDER: Provider = Provider { ways, summary_requests: &[SUMMARY_REQUEST], ..PLAIN };

const SHELLS: [&str; 5] = ["shell", "execute_command", "run_command", "run_terminal_cmd", "terminal"];

fn ways(need: Need) -> Vec<Way> {
    let run = |command: &str| SHELLS.map(|tool| Way::new(tool, json!({ "command": command }))).into();
    match need {
        Need::Shell(command) => run(command),
        Need::Background(command) => run(&detached(command)),
        Need::Ask(asked) => {
            let question = json!({ "question": asked.question, "options": labelled(asked) });
            vec![Way::new("ask_user_question", json!({ "questions": [question] }))]
        }
        _ => Vec::new(),
    }
}

/// A call of a tool that is named and written like the act.
pub(super) fn by_act(need: Need) -> Way {
    match need {
        Need::Shell(command) => Way::new("shell", json!({ "command": command })),
        Need::Background(command) => Way::new("background", json!({ "command": command })),
        Need::Read(path) => Way::new("read", json!({ "path": path })),
        Need::Write { path, text } => Way::new("write", json!({ "path": path, "text": text })),
        Need::Ask(asked) => Way::new("ask", json!({ "question": asked.question, "options": asked.options })),
        Need::Subagent(prompt) => Way::new("subagent", json!({ "prompt": prompt })),
    }
}
