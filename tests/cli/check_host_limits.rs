//! `sessim check-host`, against hosts that do their worst. Each is a line of shell.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{side_by_side, text};

/// Plays a plain turn, so that only the rest of a host's line is on trial.
const TURN: &str = "claude -p \"$0\"";

/// Checks the plain exchange, with each process held to 1.5 GB of address space.
fn check_host(folder: &Path, timeout: &str, host: &str) -> Command {
    let mut command = Command::new("sh");
    command.current_dir(folder).args([
        "-c",
        "ulimit -v 1500000; exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_sessim"),
    ]);
    command.args(["check-host", "claude", "--json", "--only", "HOST-1", "--timeout", timeout]);
    command.args(["--", "sh", "-c", host, "{prompt}"]);
    command
}

/// The verdict and its message.
fn judge(folder: &Path, timeout: &str, host: &str) -> String {
    let output = check_host(folder, timeout, host).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{host}: {}", String::from_utf8_lossy(&output.stderr)));
    let result = &report["results"][0];
    format!("{}: {}", text(&result["verdict"]), result["message"].as_str().unwrap_or_default())
}

fn is_alive(pid: &str) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn a_flood_is_cut_short() {
    let folder = TempDir::new().unwrap();
    let provider = "claude --input-format stream-json --output-format stream-json --verbose";
    for (host, limit) in [
        ("yes".to_owned(), "printed more than 32 MiB"),
        (format!("{TURN}; cat /dev/zero >&2 &"), "printed more than 32 MiB"),
        (format!("yes | tr -d '\\n' | {provider}"), "exchange passed"),
        (
            format!("(printf [; yes 0, | head -n 3000000 | tr -d '\\n'; echo 0]; sleep 60) | {provider}"),
            "exchange passed",
        ),
    ] {
        let verdict = judge(folder.path(), "60s", &host);
        assert!(verdict.starts_with("fail") && verdict.contains(limit), "{host}: {verdict}");
    }
}

#[test]
fn a_host_that_never_ends_fails_whether_it_sleeps_spins_or_never_reads() {
    side_by_side(["; trap '' TERM; sleep 600", "; while :; do :; done", " | sleep 600"], |rest| {
        let folder = TempDir::new().unwrap();
        let verdict = judge(folder.path(), "2s", &format!("{TURN}{rest}"));
        assert_eq!(verdict, "fail: the host was still running after 2s", "{rest}");
    });
}

#[test]
fn binary_output_is_quoted_as_text() {
    let folder = TempDir::new().unwrap();
    let verdict = judge(folder.path(), "10s", &format!("{TURN} >/dev/null; printf '\\377\\0\\033[2J'"));
    assert!(verdict.ends_with(r#"got "�\0\u{1b}[2J""#), "{verdict}");
}

#[test]
fn a_daemon_that_the_host_forks_is_ended() {
    let folder = TempDir::new().unwrap();
    let verdict = judge(folder.path(), "2s", &format!("setsid sleep 600 & echo $! >pid; {TURN}"));
    assert!(verdict.starts_with("pass"), "{verdict}");
    assert!(!is_alive(&std::fs::read_to_string(folder.path().join("pid")).unwrap()));
}

#[test]
fn a_host_may_wait_for_an_orphan_to_go() {
    let folder = TempDir::new().unwrap();
    let host = format!("orphan=$(sleep 0.1 & echo $!); while kill -0 $orphan; do sleep 0.05; done; {TURN}");
    assert!(judge(folder.path(), "10s", &host).starts_with("pass"));
}

#[test]
fn no_host_outlives_ctrl_c_or_a_kill() {
    for signal in [Signal::INT, Signal::KILL] {
        let folder = TempDir::new().unwrap();
        assert!(Command::new("mkfifo").arg(folder.path().join("alive")).status().unwrap().success());
        let mut command = check_host(folder.path(), "60s", "exec >alive; setsid sleep 600 & echo; wait");
        let mut sessim = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut alive = BufReader::new(std::fs::File::open(folder.path().join("alive")).unwrap()).lines();
        alive.next().unwrap().unwrap();
        kill_process(Pid::from_child(&sessim), signal).unwrap();
        sessim.wait().unwrap();
        // The pipe ends only once the host and its daemon are gone.
        assert!(alive.next().is_none());
    }
}
