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
    sessim(folder, "import input.jsonl -o bug.yaml").assert().success().stdout("");
    sessim(folder, "run bug.yaml").assert().success();
    std::fs::read_to_string(folder.join("bug.yaml")).unwrap()
}

fn claude_input(id: &str) -> String {
    let initialize =
        json!({ "type": "control_request", "request_id": id, "request": { "subtype": "initialize" } });
    let prompt = json!({ "type": "user", "message": { "role": "user", "content": [{ "text": format!("${{root}} {KEY}") }, { "text": "$root" }] } });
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
    for scale in [1e-3, 1e3, 1e6] {
        let rescale = |mut line: Value| {
            line["timestamp"] = (line["timestamp"].as_f64().unwrap() * scale).into();
            format!("{line}\n")
        };
        assert_eq!(
            import_and_run(folder.path(), &String::from_iter(export().into_iter().map(rescale))),
            scenario
        );
    }
}

#[test]
fn a_bad_line_is_named() {
    let folder = TempDir::new().unwrap();
    for (line, cause) in [
        ("{\"timestamp\": 1,}", "not JSON"),
        ("[", "this is a list"),
        ("{\"at\": 0.5}", "`at` is a whole number"),
        ("{\"timestamp\": \"2030-01-01 09:00\", \"event\": {}}", "with a zone"),
        ("{\"timestamp\": 1, \"event\": {}}", "needs a `type`"),
        ("{\"at\": 0, \"event\": \"launch\", \"format\": 2}", "format 1"),
        ("{\"at\": 0, \"event\": \"launch\", \"format\": 1, \"framing\": \"lines\"}", "import them apart"),
    ] {
        std::fs::write(folder.path().join("input.jsonl"), format!("{}\n\n{line}", export()[0])).unwrap();
        let refused = sessim(folder.path(), "import input.jsonl").assert().code(2).stdout("");
        let complaint = String::from_utf8_lossy(&refused.get_output().stderr);
        assert!(complaint.contains("input.jsonl:3: ") && complaint.contains(cause), "{complaint}");
    }
}

/// Runs a shell line in which `$0` is sessim, and gives its status and stderr.
fn shell(folder: &Path, line: &str) -> (Option<i32>, String) {
    let output =
        Command::new("sh").current_dir(folder).args(["-c", line, env!("CARGO_BIN_EXE_sessim")]).output();
    let output = output.unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
#[cfg(target_os = "linux")]
fn input_past_a_limit_is_refused_in_little_memory() {
    let folder = TempDir::new().unwrap();
    let event =
        |text: &str| format!("{{\"timestamp\":1,\"event\":{{\"type\":\"x\",\"properties\":{text}}}}}\n");
    std::fs::File::create(folder.path().join("huge")).unwrap().set_len(1 << 30).unwrap();
    for (name, text) in [
        ("dense", event(&format!("[{}0]", "0,".repeat(3_000_000)))),
        ("deep", event(&"[".repeat(100_000))),
        (
            "long",
            format!(
                "{{\"type\":\"user\",\"sessionId\":\"s\",\"message\":{{\"content\":\"{}\"}}}}\n",
                "x".repeat(16_000)
            )
            .repeat(300),
        ),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    for (input, limit) in [
        ("huge", "limit of 256 MiB"),
        ("/dev/zero", "limit of 64 MiB"),
        ("dense", "limit of 2000000 JSON values"),
        ("deep", "recursion limit"),
        ("long", "limit of 4 MiB"),
    ] {
        let (status, said) = shell(folder.path(), &format!("ulimit -v 400000; \"$0\" import {input}"));
        assert!(status == Some(2) && said.contains(limit), "{input}: {status:?} {said}");
    }
}

#[test]
fn a_full_disk_or_a_slip_leaves_the_output_file_as_it_was() {
    let folder = TempDir::new().unwrap();
    let input: String = export().iter().map(|line| format!("{line}\n")).collect();
    std::fs::write(folder.path().join("input.jsonl"), &input).unwrap();
    std::fs::write(folder.path().join("bug.yaml"), "before").unwrap();
    let (status, said) =
        shell(folder.path(), "trap '' XFSZ; ulimit -f 1; \"$0\" import input.jsonl --force -o bug.yaml");
    assert!(status == Some(3) && said.contains("cannot write bug.yaml"), "{status:?} {said}");
    sessim(folder.path(), "import input.jsonl -o ./input.jsonl").assert().code(2);
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!((read("bug.yaml"), read("input.jsonl")), ("before".into(), input));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn half_an_emoji_is_read_as_a_replacement_character() {
    let lines = Vec::from_iter(export().iter().map(Value::to_string)).join("\n");
    let folder = TempDir::new().unwrap();
    let scenario = import_and_run(folder.path(), &lines.replace("dich", r"\ud83d\ud83d\ude00\ude00 \\ud83d"));
    assert!(scenario.contains("Grüß \u{fffd}😀\u{fffd} \\"), "{scenario}");
}
