//! `sessim fake install`, and the stand-ins' one-shot modes.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

fn install(folder: &Path, script: &str) -> Output {
    std::fs::write(folder.join("given.yaml"), script).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    command
        .current_dir(folder)
        .args(["fake", "install", "it's here", "--script", "given.yaml"])
        .output()
        .unwrap()
}

struct StandIns(TempDir);

impl StandIns {
    fn new(script: &str) -> Self {
        let folder = TempDir::new().unwrap();
        assert!(install(folder.path(), script).status.success());
        Self(folder)
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join("it's here").join(name)
    }

    /// With no environment, and under another name.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let link = self.0.path().join("agent");
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(self.path(words.next().unwrap()), &link).unwrap();
        let mut command = Command::new(link);
        command.args(words).env_clear().current_dir(&self.0);
        command
    }

    fn say(&self, line: &str) -> String {
        String::from_utf8(self.command(line).output().unwrap().stdout).unwrap()
    }

    fn events(&self, line: &str) -> Vec<Value> {
        self.say(line).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn types(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["type"].as_str().unwrap()).collect()
}

#[test]
fn version_queries_are_answered_and_use_up_no_launch() {
    let fakes = StandIns::new("launches: [{ otherwise: { say: first } }, { otherwise: { say: later } }]");
    assert_eq!(fakes.say("codex --version"), "codex-cli 0.177.3\n");
    assert_eq!(fakes.say("opencode --version"), "1.19.5\n");
    assert_eq!(fakes.say("claude -v"), "2.1.358 (Claude Code)\n");
    assert_eq!(["claude -p hi"; 3].map(|line| fakes.say(line)), ["first\n", "later\n", "later\n"]);
}

#[test]
fn the_one_shot_modes_give_the_real_events() {
    let fakes = StandIns::new("\u{feff}otherwise: [{ shell: make }, echo]\r\n\r\n");
    let codex = fakes.events("codex exec --json -m gpt déjà");
    let turn = [
        "thread.started",
        "turn.started",
        "item.started",
        "item.completed",
        "item.completed",
        "turn.completed",
    ];
    assert_eq!((types(&codex), &codex[4]["item"]["text"]), (turn.into(), &json!("déjà")));
    let claude = fakes.events("claude -p déjà --output-format stream-json --verbose");
    assert_eq!(types(&claude), ["system", "assistant", "system", "user", "assistant", "result"]);
    assert_eq!(
        (&claude[5]["result"], &claude[5]["permission_denials"][0]["tool_name"]),
        (&json!("déjà"), &json!("Bash"))
    );
    let opencode = fakes.events("opencode run --format json déjà");
    assert_eq!(
        types(&opencode),
        ["step_start", "tool_use", "step_finish", "step_start", "text", "step_finish"]
    );
}

#[test]
fn a_server_that_is_asked_to_listen_everywhere_keeps_to_loopback() {
    let fakes = StandIns::new("");
    let mut serve = fakes.command("opencode serve --hostname 0.0.0.0 --port 0");
    let mut server = serve.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let announced = lines.find(|line| line.contains("listening"));
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(announced.unwrap().contains("http://127.0.0.1:"));
}

#[test]
fn the_value_of_a_codex_flag_is_not_taken_for_the_mode() {
    let fakes = StandIns::new("");
    for line in ["codex -s read-only exec --json hi", "codex --add-dir resume exec --json hi"] {
        assert_eq!(fakes.events(line)[0]["type"], "thread.started", "{line}");
    }
}

#[test]
fn a_failed_turn_exits_1() {
    let fakes = StandIns::new("otherwise: { fail: 400 }");
    for line in ["codex exec --json hi", "claude -p hi", "opencode run --format json hi"] {
        assert_eq!(fakes.command(line).output().unwrap().status.code(), Some(1), "{line}");
    }
}

#[test]
fn only_a_session_with_a_file_can_be_resumed() {
    let fakes = StandIns::new("");
    let session = fakes.events("claude -p hi --output-format json")[0]["session_id"].clone();
    let resume = format!(
        "claude -p again --output-format stream-json --verbose --resume {}",
        session.as_str().unwrap()
    );
    assert_eq!(fakes.events(&resume)[0]["session_id"], session);
    let thread = fakes.events("codex exec --json hi")[0]["thread_id"].clone();
    assert_eq!(fakes.events("codex exec --json resume --last again")[0]["thread_id"], thread);

    std::fs::remove_dir_all(fakes.path("home")).unwrap();
    let result = &fakes.events(&resume)[0];
    assert_eq!((&result["is_error"], &result["num_turns"]), (&json!(true), &json!(0)));
    assert_eq!(fakes.say(&format!("codex exec --json resume {} again", thread.as_str().unwrap())), "");
}

#[test]
fn a_test_steers_a_running_fake_and_the_journal_keeps_what_the_host_sent() {
    let fakes = StandIns::new("");
    let listener = UnixListener::bind(fakes.path("steer.sock")).unwrap();
    let mut agent = fakes.command("acp-agent").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let steering = listener.accept().unwrap().0;
    let order = |order: Value| writeln!(&steering, "{order}").unwrap();
    let mut replies = BufReader::new(agent.stdout.take().unwrap()).lines().map(Result::unwrap);
    let request =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": { "protocolVersion": 1 } });

    order(json!({ "faults": [{ "on": { "reply-to": {} }, "do": { "pause": "p" } }], "start": true }));
    writeln!(agent.stdin.as_ref().unwrap(), "{request}").unwrap();
    BufReader::new(&steering)
        .lines()
        .find(|report| report.as_ref().unwrap().contains("\"paused\""))
        .unwrap()
        .unwrap();
    order(
        json!({ "do": [{ "write": { "file": "note", "text": "hi" } }, { "to-host": [] }, { "release": "p" }] }),
    );
    assert_eq!(replies.next().unwrap(), "[]");
    assert!(replies.next().unwrap().contains("agentCapabilities"));
    assert_eq!(std::fs::read(fakes.0.path().join("note")).unwrap(), b"hi");
    order(json!({ "do": { "kill": "KILL" } }));

    let _open_until_it_is_gone = agent.stdin.take();
    assert_eq!(agent.wait().unwrap().signal(), Some(9));
    let journal = std::fs::read_to_string(fakes.path("acp-agent.journal.jsonl")).unwrap();
    assert!(journal.contains(&format!("\"from\":\"host\",\"json\":{request}")), "{journal}");
}

#[test]
fn a_bad_script_or_a_real_program_in_the_way_stops_the_install() {
    let folder = TempDir::new().unwrap();
    let complaint = |script| {
        let output = install(folder.path(), script);
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(complaint("turns:\n  - echo\n  - { sya: hi }").contains("given.yaml:3"));
    assert!(complaint("turn: []").contains("did you mean `turns`"));
    std::fs::create_dir(folder.path().join("it's here")).unwrap();
    std::fs::write(folder.path().join("it's here/claude"), "mine").unwrap();
    assert!(complaint("").contains("`claude` that is not a stand-in"));
    assert_eq!(std::fs::read(folder.path().join("it's here/claude")).unwrap(), b"mine");
}

#[test]
fn a_server_refuses_an_address_that_is_not_loopback() {
    let output = StandIns::new("").command("opencode serve --hostname 192.0.2.1 --port 0").output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && complaint.contains("listens on loopback only"), "{output:?}");
}

/// The first block in this language on a page of the manual.
fn example(page: &str, language: &str) -> String {
    let text = std::fs::read_to_string(format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap().to_owned()
}

#[test]
fn the_manuals_recording_plays() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("session.jsonl"), example("recording.md", "json")).unwrap();
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_sessim"));
    command.current_dir(&folder).args(["fake", "codex", "--script", "session.jsonl"]);
    command.write_stdin("{\"id\":9,\"method\":\"initialize\"}\n");
    command.assert().success().stdout("{\"id\":9,\"result\":{}}\n");
}
