//! Codex 0.177, and the shell tool of earlier releases.

use serde_json::{Value, json};
use sessim_wire::text::shell_word;

use super::{Need, PLAIN, Provider, Way, labelled};

pub(super) const PROVIDER: Provider = Provider {
    ways,
    asides: &[
        "<image name=",
        "</image>",
        "<image>",
        "<environment_context>",
        "<turn_aborted>",
        "<subagent_notification>",
        "<skill>",
    ],
    summary_requests: &["You are performing a CONTEXT CHECKPOINT COMPACTION"],
    resumptions: &["Another language model started to solve this problem"],
    chores: &["Generate a concise, single-line task title"],
    ..PLAIN
};

fn ways(need: Need) -> Vec<Way> {
    let run = |command: &str| {
        vec![
            Way::new("exec_command", json!({ "cmd": command })),
            Way::new("shell_command", json!({ "command": command })),
        ]
    };
    match need {
        Need::Shell(command) => run(command),
        Need::Background(command) => {
            vec![Way::new("exec_command", json!({ "cmd": command, "yield_time_ms": 250 }))]
        }
        Need::Read(path) => run(&format!("cat {}", shell_word(path))),
        Need::Write { path, text } => {
            let lines = String::from_iter(text.lines().map(|line| format!("+{line}\n")));
            let patch = format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch");
            // Codex takes this command for a call of the tool.
            let mut ways = run(&format!("apply_patch <<'EOF'\n{patch}\nEOF"));
            ways.insert(0, Way::new("apply_patch", json!({ "input": patch })));
            ways
        }
        Need::Ask(asked) => {
            let question = json!({
                "id": "question", "header": "Question", "question": asked.question, "options": labelled(asked),
            });
            vec![Way::new("request_user_input", json!({ "questions": [question] }))]
        }
        Need::Subagent(prompt) => {
            let spawn = Way::new("spawn_agent", json!({ "message": prompt }));
            vec![Way { then: Some(("wait_agent", await_spawned)), ..spawn }]
        }
    }
}

fn await_spawned(result: &str) -> Value {
    let spawned: Value = serde_json::from_str(result).unwrap_or_default();
    json!({ "targets": [spawned["agent_id"].as_str().unwrap_or_default()] })
}
