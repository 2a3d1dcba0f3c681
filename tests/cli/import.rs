//! `sessim import`, and recordings as scripts.

use std::path::Path;

use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

const KEY: &str = "sk-ant-planted-0123456789";

fn sessim(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    command.current_dir(folder).env("HOME", folder).env_remove("ANTHROPIC_BASE_URL").args(line.split(' '));
    command
}

fn stdout(command: &mut Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}

/// Imports the text, runs the scenario, and gives it.
fn import_and_run(folder: &Path, text: &str) -> String {
    std::fs::write(folder.join("input.jsonl"), text).unwrap();
    let scenario = stdout(&mut sessim(folder, "import input.jsonl"));
    std::fs::write(folder.join("bug.yaml"), &scenario).unwrap();
    sessim(folder, "run bug.yaml").assert().success();
    scenario
}

fn claude_input(id: &str) -> String {
    let initialize =
        json!({ "type": "control_request", "request_id": id, "request": { "subtype": "initialize" } });
    let prompt = json!({ "type": "user", "message": { "content": [{ "text": format!("${{root}} {KEY}") }, { "text": "$root" }] } });
    format!("{initialize}\n{prompt}\n")
}

#[test]
fn a_recorded_session_imports_and_replays_without_its_key() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("script.yaml"), "otherwise: [{ wait: 30ms }, echo]").unwrap();
    let mut wrap = sessim(folder, "wrap --record session.jsonl --");
    wrap.args([env!("CARGO_BIN_EXE_sessim"), "fake", "claude", "--script", "script.yaml"]);
    let live = stdout(wrap.write_stdin(claude_input("first")));
    assert!(live.contains(KEY));

    let scenario = import_and_run(folder, &std::fs::read_to_string(folder.join("session.jsonl")).unwrap());
    assert!(!scenario.contains("planted") && scenario.contains("wait:"), "{scenario}");

    let replayed =
        stdout(sessim(folder, "fake claude --script session.jsonl").write_stdin(claude_input("second")));
    let home = folder.canonicalize().unwrap();
    let expected = live
        .replace(KEY, "[redacted]")
        .replace("\"first\"", "\"second\"")
        .replace(home.to_str().unwrap(), "~");
    assert_eq!(replayed, expected);
}

fn export() -> Vec<Value> {
    let user = json!({ "id": "msg_1", "sessionID": "ses_1", "role": "user" });
    let answer = json!({ "id": "msg_2", "sessionID": "ses_1", "role": "assistant", "parentID": "msg_1" });
    let part = |message, text| json!({ "id": format!("prt_{message}"), "sessionID": "ses_1", "messageID": message, "type": "text", "text": text });
    let events = [
        (0, "message.updated", json!({ "info": user })),
        (0, "message.part.updated", json!({ "part": part("msg_1", "Grüß dich") })),
        (10, "session.status", json!({ "sessionID": "ses_1", "status": { "type": "busy" } })),
        (10, "message.updated", json!({ "info": answer })),
        (2510, "message.part.updated", json!({ "part": part("msg_2", KEY) })),
        (2510, "session.idle", json!({ "sessionID": "ses_1" })),
    ];
    let line = |(ms, kind, about): (u64, _, _)| json!({ "timestamp": 1_900_000_000_000 + ms, "event": { "type": kind, "properties": about } });
    events.map(line).into()
}

#[test]
fn an_opencode_export_keeps_its_timing_however_the_file_was_saved() {
    let folder = TempDir::new().unwrap();
    let lines: Vec<_> = export().iter().map(Value::to_string).collect();
    let scenario = import_and_run(folder.path(), &lines.join("\n"));
    assert!(
        scenario.contains("wait: 2500ms") && scenario.contains("Grüß dich") && !scenario.contains("planted")
    );
    assert_eq!(import_and_run(folder.path(), &format!("\u{feff}{}\r\n", lines.join("\r\n\r\n"))), scenario);
}

#[test]
fn a_bad_line_is_named() {
    let folder = TempDir::new().unwrap();
    for (line, cause) in [
        ("{\"timestamp\": 1,", "not JSON"),
        ("{\"timestamp\": \"2030-01-01 09:00\", \"event\": {}}", "with a zone"),
        ("{\"timestamp\": 1, \"event\": {}}", "needs a `type`"),
        ("{\"at\": 0, \"event\": \"launch\", \"format\": 2}", "format 1"),
    ] {
        std::fs::write(folder.path().join("input.jsonl"), format!("{}\n\n{line}", export()[0])).unwrap();
        let refused = sessim(folder.path(), "import input.jsonl").assert().code(2).stdout("");
        let complaint = String::from_utf8_lossy(&refused.get_output().stderr);
        assert!(complaint.contains("input.jsonl:3: ") && complaint.contains(cause), "{complaint}");
    }
}
