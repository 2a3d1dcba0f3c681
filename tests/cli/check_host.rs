//! `sessim check-host`, against the reference host in tests/hosts: sound, and broken in each way.

use std::path::Path;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use serde_json::Value;

const PROTOCOLS: [&str; 5] = ["acp", "claude", "codex", "codex-exec", "opencode"];
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The interpreter itself, since a version manager's shim needs the real HOME and is slow.
static HOST: LazyLock<[String; 3]> = LazyLock::new(|| {
    let python = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    let python = String::from_utf8(python.expect("these tests need python3").stdout).unwrap();
    [python.trim().to_owned(), "-S".to_owned(), format!("{ROOT}/tests/hosts/host.py")]
});

fn check_host(protocol: &str, daemon: bool, options: &[&str]) -> (Option<i32>, Vec<Value>) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    command.args(["check-host", protocol, "--json"]).args(options);
    let host = HOST.iter().map(|word| format!("'{word}'")).collect::<Vec<_>>().join(" ");
    if daemon {
        command.arg(format!("--serve=exec {host} serve {protocol} {{provider}}"));
        command.args([format!("--ready={host} ready"), format!("--cancel={host} cancel")]);
        command.arg("--").args(&*HOST).args(["ask", "{prompt}"]);
    } else {
        command.arg("--").args(&*HOST).args(["once", protocol, "{provider}", "{prompt}"]);
    }
    let output = command.output().unwrap();
    // There is no report if the host was too slow even to start.
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code(), report["results"].as_array().cloned().unwrap_or_default())
}

/// A check, as its file describes it.
struct Check {
    id: String,
    flaw: String,
    needs_daemon: bool,
    is_slow: bool,
}

fn checks() -> Vec<Check> {
    let files = std::fs::read_dir(Path::new(ROOT).join("checks/hosts")).unwrap();
    let mut texts: Vec<_> =
        files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()).collect();
    texts.sort();
    let check = |text: &str| Check {
        id: text.lines().next().unwrap().to_owned(),
        flaw: text.split("exposes: ").nth(1).unwrap().lines().next().unwrap().to_owned(),
        needs_daemon: ["cancel", "restart", "prompt"]
            .iter()
            .any(|what| text.contains(&format!("then: {what}"))),
        is_slow: text.contains("takes: "),
    };
    texts.iter().flat_map(|text| text.split("\n  - id: ").skip(1).map(check)).collect()
}

fn applies(id: &str, protocol: &str) -> bool {
    static LISTS: LazyLock<Value> = LazyLock::new(|| {
        let list = Command::new(env!("CARGO_BIN_EXE_sessim"))
            .args(["list", "host-checks", "--json"])
            .output()
            .unwrap();
        serde_json::from_slice(&list.stdout).unwrap()
    });
    let listed = LISTS["items"].as_array().unwrap().iter().find(|item| item["id"] == id);
    listed.unwrap()["protocols"].as_array().unwrap().iter().any(|known| known == protocol)
}

/// Says what went wrong, unless the check passes on the sound host and fails on the flawed one.
fn tells_them_apart(check: &Check, protocol: &str) -> Option<String> {
    let verdict = |flaw: &str, timeout: &str| {
        let folder = tempfile::tempdir().unwrap();
        let has_run = format!("HOST_HAS_RUN={}/has-run", folder.path().display());
        let flaw = format!("HOST_FLAW={flaw}");
        let options = ["--only", &check.id, "--env", &flaw, "--env", &has_run, "--timeout", timeout];
        let results = check_host(protocol, check.needs_daemon, &options).1;
        results.into_iter().find(|result| result["id"] == check.id).unwrap_or_default()
    };
    let sound = verdict("none", "60s");
    // A flaw that hangs costs a whole timeout. A busy machine may need a longer one to get that far.
    let timeouts: &[&str] = if check.is_slow { &["60s"] } else { &["2s", "20s"] };
    let mut attempts = timeouts.iter().map(|timeout| verdict(&check.flaw, timeout));
    let flawed =
        attempts.find(|result| !result.is_null() && result["verdict"] != "inconclusive").unwrap_or_default();
    let is_right = sound["verdict"] == "pass" && flawed["verdict"] == "fail";
    let show = |result: &Value| format!("{} {}", result["verdict"], result["message"]);
    let story =
        format!("{} on {protocol}: sound: {}; {}: {}", check.id, show(&sound), check.flaw, show(&flawed));
    println!("{story}");
    (!is_right).then_some(story)
}

fn assert_all_tell_apart<'a>(pairs: impl Iterator<Item = (&'a Check, &'a str)> + Send) {
    let (pairs, problems) = (Mutex::new(pairs), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        // They mostly wait.
        for _ in 0..6 {
            scope.spawn(|| {
                while let Some((check, protocol)) = { pairs.lock().unwrap().next() } {
                    let problem = tells_them_apart(check, protocol);
                    problems.lock().unwrap().extend(problem);
                }
            });
        }
    });
    let problems = problems.into_inner().unwrap();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn a_sample_of_checks_tell_a_sound_host_from_a_broken_one() {
    let checks = checks();
    let sample =
        [("FIELD-27", "acp"), ("FIELD-28", "claude"), ("FIELD-3", "opencode"), ("HOST-55", "codex-exec")];
    let sample = sample.into_iter().chain([("FIELD-15", "codex"), ("HOST-40", "codex"), ("FIELD-13", "acp")]);
    assert_all_tell_apart(
        sample.map(|(id, protocol)| (checks.iter().find(|check| check.id == id).unwrap(), protocol)),
    );
}

#[test]
#[ignore = "takes minutes, and needs a quiet machine"]
fn every_check_tells_a_sound_host_from_a_broken_one() {
    let checks = checks();
    let pairs = checks.iter().flat_map(|check| PROTOCOLS.map(|protocol| (check, protocol)));
    assert_all_tell_apart(pairs.filter(|(check, protocol)| applies(&check.id, protocol)));
}

#[test]
fn a_daemon_must_serve_the_next_prompt() {
    let (status, results) =
        check_host("acp", true, &["--only", "FIELD-6", "--env", "HOST_FLAW=keeps-a-dead-session"]);
    let message = results.last().unwrap()["message"].as_str().unwrap();
    assert_eq!(status, Some(1));
    assert!(message.contains("for the next prompt") && message.contains("the session is busy"), "{message}");
}

#[test]
fn a_host_that_never_reaches_the_fake_is_told_how_to() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    let output = command.args(["check-host", "claude", "--", "echo", "{prompt}"]).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("pathToClaudeCodeExecutable"));
}
