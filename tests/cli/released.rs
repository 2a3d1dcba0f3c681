//! What a release stored still opens, whole. See tests/released/README.md.

use crate::support::{json, list, sessim, text};
use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

const SESSIM: &str = env!("CARGO_BIN_EXE_sessim");
const PROMPT: &str = "Remember the kettle.";

/// A copy, since opening may write.
fn released() -> TempDir {
    let folder = TempDir::new().unwrap();
    assert!(
        Command::new("cp")
            .args(["-R", "tests/released/0.1.0/."])
            .arg(folder.path())
            .status()
            .unwrap()
            .success()
    );
    folder
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn stdout(assert: assert_cmd::assert::Assert) -> String {
    String::from_utf8(assert.get_output().stdout.clone()).unwrap()
}

/// All that a fake says to these requests, each sent once the one before has its reply.
fn converse(folder: &Path, args: &str, requests: &[(&str, Value)]) -> String {
    let mut command = Command::new(SESSIM);
    command.args(args.split(' ')).current_dir(folder).env_clear().env("HOME", folder.join("home"));
    let mut fake = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut said) = (fake.stdin.take().unwrap(), String::new());
    let mut lines = BufReader::new(fake.stdout.take().unwrap()).lines().map(Result::unwrap);
    for (method, params) in requests {
        writeln!(stdin, "{}", json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }))
            .unwrap();
        for line in lines.by_ref() {
            said += &line;
            if serde_json::from_str::<Value>(&line).unwrap()["id"] == *method {
                break;
            }
        }
    }
    drop(stdin);
    assert!(fake.wait().unwrap().success(), "{said}");
    said
}

#[test]
fn scenarios_pass_and_match_their_snapshots() {
    let folder = released();
    assert_eq!(json(folder.path(), "run scenarios", 0)["passed"], 3);
    let found = json(folder.path(), "run scenarios/found.yaml --defect identity-read-once", 1);
    assert_eq!(found["results"][0]["invariants"][0], "INV-5");

    // The snapshots were compared, and not passed over.
    for snapshot in files(&folder.path().join("snapshots")) {
        fs::write(&snapshot, fs::read_to_string(&snapshot).unwrap() + "one more event\n").unwrap();
    }
    assert_eq!(json(folder.path(), "run scenarios", 1)["failed"], 3);
}

#[test]
fn a_script_and_a_file_of_faults_do_what_they_say() {
    let folder = released();
    let ask = |prompt| {
        sessim(folder.path(), "fake claude --script script.yaml -p")
            .arg(prompt)
            .env("HOME", folder.path())
            .assert()
    };
    ask("first").code(3);
    assert_eq!(stdout(ask("second").success()), "From the script.\n");
    assert_eq!(stdout(ask("a long one").success()), "word word word \n");

    let wrapped = sessim(folder.path(), "wrap --faults faults.yaml -- cat")
        .write_stdin("{\"n\":1}\n{\"n\":2}\n")
        .assert();
    assert_eq!(stdout(wrapped.success()), "{\"n\":1}\n{\"n\":2,\"saved\":2}\n{\"n\":2,\"saved\":2}\n");
}

#[test]
fn a_baseline_excuses_its_failure_and_a_profile_sets_the_scene() {
    let folder = released();
    let provider = format!(
        "case $MY_AGENT_URL in http://*/v1) grep -q trusted ~/.my-agent/settings.json && \
         exec {SESSIM} fake acp --script wrong-stop-reason.yaml;; esac"
    );
    let args =
        "check acp --only ACP-CANCEL-1 --baseline baseline.yaml --profile profile.yaml --json -- sh -c";
    let report: Value =
        serde_json::from_str(&stdout(sessim(folder.path(), args).arg(provider).assert().success())).unwrap();
    assert_eq!(report["expected_failures"], 1);
}

#[test]
fn a_recording_is_imported_and_played() {
    let folder = released();
    sessim(folder.path(), "import recording.jsonl -o again.yaml").assert().success();
    assert!(fs::read_to_string(folder.path().join("again.yaml")).unwrap().contains("codexHome"));
    sessim(folder.path(), "run again.yaml").assert().success();
    let said = converse(folder.path(), "fake codex --script recording.jsonl", &[("initialize", json!({}))]);
    assert!(said.contains(r#""codexHome":"~/.codex""#), "{said}");
}

#[test]
fn results_merge_with_every_field_kept() {
    fn assert_holds(merged: &Value, stored: &Value, place: &str) {
        match stored {
            Value::Object(fields) => {
                fields.iter().for_each(|(key, field)| assert_holds(&merged[key], field, key))
            }
            Value::Array(items) => {
                assert_eq!(list(merged).len(), items.len(), "{place}");
                list(merged).iter().zip(items).for_each(|(merged, item)| assert_holds(merged, item, place));
            }
            _ => assert_eq!(merged, stored, "{place}"),
        }
    }
    let folder = released();
    for name in ["run-result.json", "explore-result.json", "check-result.json"] {
        let stored: Value = serde_json::from_slice(&fs::read(folder.path().join(name)).unwrap()).unwrap();
        assert_holds(&json(folder.path(), &format!("merge {name}"), 1), &stored, name);
    }
}

#[test]
fn the_session_store_gives_back_its_sessions_leases_and_runs() {
    let folder = released();
    let read = |path: &Path| fs::read_to_string(folder.path().join(path)).unwrap();
    let record = |path: &str| serde_json::from_str::<Value>(&read(path.as_ref())).unwrap()["record"].take();
    let (chat, lease) =
        (record("runtime/store/sessions/chat.json"), record("runtime/store/leases/terminal.json"));
    let stored = files(&folder.path().join("runtime")).into_iter().map(|path| {
        let name = path.strip_prefix(folder.path()).unwrap().display().to_string();
        (name, read(&path).replace(text(&chat["options"]["workspace"]), "${root}"))
    });
    let scenario = json!({
        "format": 1,
        "id": "store",
        "given": { "files": Value::from_iter(stored), "sandboxes": { "box": { "agent": [] } }, "panes": { "p": { "runs": "codex" } } },
        "steps": [
            { "restore": { "session": "chat" }, "ok": { "thread": chat["thread"] } },
            { "session-status": { "session": "chat" }, "ok": { "prompts": chat["prompts"] } },
            { "get-owner": { "session": "terminal" }, "ok": { "link": { "thread": lease["link"]["thread"], "origin": "adopted" } } },
            { "run": { "sandbox": "box" }, "ok": { "status": "succeeded" } },
            { "session-status": { "session": "terminal" }, "ok": { "thread": lease["link"]["thread"] } },
            { "adopt": { "session": "new", "pane": "p" } },
        ],
    });
    fs::write(folder.path().join("store.yaml"), scenario.to_string()).unwrap();
    sessim(folder.path(), "run store.yaml").assert().success();
}

#[test]
fn each_fake_resumes_its_session() {
    let folder = released();
    let home = folder.path().join("home");
    let file_in = |place: &str| files(&home.join(place)).remove(0);
    let stem = |place: &str| file_in(place).file_stem().unwrap().to_str().unwrap().to_owned();

    let load = json!({ "sessionId": stem(".acp-agent"), "cwd": "/", "mcpServers": [] });
    let said = converse(
        folder.path(),
        "fake acp",
        &[("initialize", json!({ "protocolVersion": 1 })), ("session/load", load)],
    );
    assert!(said.contains(PROMPT) && said.contains("And the cups."), "{said}");

    let rollout = stem(".codex/sessions");
    let hello = json!({ "clientInfo": { "name": "host", "version": "1" } });
    let resume = json!({ "threadId": rollout[rollout.len() - 36..] });
    let said = converse(folder.path(), "fake codex", &[("initialize", hello), ("thread/resume", resume)]);
    assert!(said.contains(PROMPT), "{said}");

    let session: Value =
        serde_json::from_str(fs::read_to_string(file_in(".local")).unwrap().lines().next().unwrap()).unwrap();
    for (place, args) in [
        (".claude", format!("fake claude --resume {} -p Again", stem(".claude"))),
        (
            ".local",
            format!("fake opencode run --session {} Again", text(&session["properties"]["sessionID"])),
        ),
    ] {
        let before = fs::read_to_string(file_in(place)).unwrap();
        sessim(Path::new("/"), &args).env_clear().env("HOME", &home).assert().success();
        let after = fs::read_to_string(file_in(place)).unwrap();
        assert!(before.contains(PROMPT) && after.strip_prefix(&before).unwrap().contains("Again"), "{after}");
    }
}
