//! `sessim check`, on our fakes and on small shell programs that misbehave.

use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{json, list, text};

const SESSIM: &str = env!("CARGO_BIN_EXE_sessim");
const PROTOCOLS: [&str; 5] = ["acp", "claude", "code-mode", "codex", "opencode"];

struct Checked {
    status: i32,
    report: Value,
    stderr: String,
}

impl Checked {
    fn of(output: Output) -> Self {
        let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Self {
            status: output.status.code().unwrap(),
            report,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    fn result(&self, id: &str) -> &Value {
        list(&self.report["results"])
            .iter()
            .find(|result| result["id"] == id)
            .unwrap_or_else(|| panic!("{}", self.stderr))
    }

    #[track_caller]
    fn has(&self, id: &str, verdict: &str, message: &str) -> &Self {
        let result = self.result(id);
        assert!(
            result["verdict"] == verdict && text(&result["message"]).contains(message),
            "{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        self
    }

    #[track_caller]
    fn all_pass(&self) {
        assert_eq!(self.exits(0).report["passed"], list(&self.report["results"]).len(), "{}", self.stderr);
    }
}

/// `provider` is a shell command, in which `$0` is sessim.
fn command(folder: &Path, args: &str, provider: &str) -> Command {
    let mut command = Command::new(SESSIM);
    command.current_dir(folder).arg("check").args(args.split_whitespace());
    command.args(["--json", "--", "sh", "-c", provider, SESSIM]);
    command
}

fn check(folder: &Path, args: &str, provider: &str) -> Checked {
    Checked::of(command(folder, args, provider).output().unwrap())
}

fn check_fake(protocol: &str, args: &str) -> Checked {
    let fake = if protocol == "code-mode" { "cell-host".to_owned() } else { format!("fake {protocol}") };
    check(
        TempDir::new().unwrap().path(),
        &format!("{protocol} {args}"),
        &format!("exec \"$0\" {fake} \"$@\""),
    )
}

const FAKE: &str = "exec \"$0\" fake acp";

/// Waits for a provider to write its pid to `file`.
fn pid_in(file: &Path) -> Pid {
    let read = || Pid::from_raw(std::fs::read_to_string(file).ok()?.trim().parse().ok()?);
    (0..3000).find_map(|_| read().or_else(|| pause(None))).unwrap()
}

fn pause<T>(value: T) -> T {
    std::thread::sleep(Duration::from_millis(10));
    value
}

/// All at once, since checks spend most of their time waiting.
fn for_each_protocol(test: fn(&str)) {
    std::thread::scope(|scope| {
        for protocol in PROTOCOLS {
            scope.spawn(move || test(protocol));
        }
    });
}

#[test]
fn every_fake_passes_every_check() {
    for_each_protocol(|protocol| check_fake(protocol, "--strict --timeout 60s --jobs 2").all_pass());
}

#[test]
fn every_check_fails_under_its_fault() {
    for_each_protocol(|protocol| {
        // One of Codex's faults stalls the launch, for which its profile would wait 30 s more.
        let profile = if protocol == "codex" { "--profile none" } else { "" };
        let run = |more: &str| check_fake(protocol, &format!("--strict --with-faults {profile} {more}"));
        let checked = run("--timeout 3s --jobs 6");
        // On a busy machine a check may run out of time before its fault. That is no verdict on it.
        let unsure =
            list(&checked.report["results"]).iter().filter(|result| result["verdict"] == "inconclusive");
        match unsure.map(|result| format!(" --only {}", text(&result["id"]))).collect::<String>() {
            again if again.is_empty() || checked.report["failed"] != 0 => checked.all_pass(),
            again => run(&format!("--timeout 20s --jobs 4{again}")).all_pass(),
        }
    });
}

#[test]
fn the_checks_cover_the_acp_kit_and_every_protocol() {
    // The mandatory and capability requirements of acp-tck for version 1, by area.
    const KIT: &str = "ADDDIRS 1, ARCHIVE 1 2 3 4 5 6, AUTH 2 3 4 6 7, CANCEL 1 2, CLIENTCAP 1 2 3 4 5 6 7 8 9, \
        CLOSE 1 2, CONFIG 1 2 3, CURSOR 1 2 3, DELETE 1 3, EXT 1, INIT 1 2 3, JSONRPC 1 2 3 6 7, LIST 1 2 4, \
        LOAD 1 2, MODES 1 2, OPTIONS 1 2 3 4 5 6 11, PLAN 3 4, PROMPT 1 2 3 4, PROMPTCAP 1 2 3, RESUME 1 2, \
        SCHEMA 1, SESSION 1 2 3, SUBAGENT 1 2 3 4 5 6 7 8 9 15 16 17 19, SUGGEST 1 2 3, SYSPROMPT 1 2 3, TRANSPORT 1 2";
    let listed = json(Path::new("."), "list checks", 0);
    let checks = list(&listed["items"]);
    let covered: Vec<&str> =
        checks.iter().filter_map(|check| check["covers"].as_array()).flatten().map(text).collect();
    for (area, numbers) in KIT.split(", ").filter_map(|area| area.split_once(' ')) {
        for id in numbers.split(' ').map(|number| format!("ACP-{area}-{number:0>3}")) {
            assert!(covered.contains(&id.as_str()), "{id}");
        }
    }
    for protocol in PROTOCOLS {
        let own =
            checks.iter().filter(|check| text(&check["file"]).starts_with(&format!("checks/{protocol}/")));
        assert!(own.count() >= 15, "{protocol}");
    }
}

#[test]
fn a_failure_quotes_the_exchange_and_says_what_it_costs() {
    let folder = TempDir::new().unwrap();
    let checked =
        check(folder.path(), "acp --only ACP-WIRE-1", &format!("printf 'hello \\033[2J\\n'; {FAKE}"));
    checked.exits(1).has("ACP-WIRE-1", "fail", "not JSON");
    assert!(
        list(&checked.result("ACP-WIRE-1")["exchange"]).iter().any(|line| line["text"] == "hello \u{1b}[2J")
    );
    for part in
        ["harm: A host drops the line", "rests on: ACP v1", "hello \\u{1b}[2J", "--only ACP-WIRE-1 -- sh"]
    {
        assert!(checked.stderr.contains(part), "{part}\n{}", checked.stderr);
    }
}

#[test]
fn a_command_that_cannot_start_gets_one_error() {
    let folder = TempDir::new().unwrap();
    let checked = check(folder.path(), "acp", "echo 'no settings in' $HOME >&2; exit 7");
    assert!(checked.exits(3).report.is_null());
    assert_eq!(checked.stderr.matches("error:").count(), 1, "{}", checked.stderr);
    for part in ["exit code 7", "stderr: no settings in /", "throwaway HOME"] {
        assert!(checked.stderr.contains(part), "{}", checked.stderr);
    }
    let missing = Command::new(SESSIM).args(["check", "codex", "--", "./nothing-here"]).output().unwrap();
    assert!(Checked::of(missing).exits(3).stderr.contains("cannot start ./nothing-here"));
}

#[test]
fn what_cannot_be_told_is_no_pass() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("plain.yaml"), "capabilities: {}").unwrap();
    let agent = "unset ANTHROPIC_BASE_URL; exec \"$0\" fake acp --script plain.yaml";
    check(folder.path(), "acp --only ACP-LIST-1 --only ACP-CANCEL-1 --only ACP-INIT-1", agent)
        .exits(3)
        .has("ACP-INIT-1", "pass", "")
        .has("ACP-LIST-1", "skip", "sessionCapabilities.list")
        .has("ACP-CANCEL-1", "inconclusive", "never asked");
}

#[test]
fn a_should_counts_only_when_strict_and_a_baseline_allows_no_surprise() {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write(
        "faults.yaml",
        "faults: { on: { reply-to: { method: initialize } }, do: { remove: /result/agentInfo } }",
    );
    write("plain.yaml", "capabilities: {}");
    let flawed = "exec \"$0\" wrap --faults faults.yaml -- \"$0\" fake acp --script plain.yaml";
    let run = |args: &str, agent| {
        check(folder.path(), &format!("acp --only ACP-INIT-3 --only ACP-CLOSE-1 {args}"), agent)
    };

    run("--write-baseline known.yaml", flawed).exits(0).has("ACP-INIT-3", "fail", "agentInfo");
    run("--strict", flawed).exits(1);
    let known = std::fs::read_to_string(folder.path().join("known.yaml")).unwrap();
    write("known.yaml", &format!("\u{feff}\r\n{}", known.replace('\n', "\r\n\r\n")));
    run("--strict --baseline known.yaml", flawed).exits(0).has("ACP-INIT-3", "expected-fail", "agentInfo");
    run("--baseline known.yaml", FAKE).exits(1).has("ACP-INIT-3", "fail", "it passes").has(
        "ACP-CLOSE-1",
        "fail",
        "it passes",
    );
    write("known.yaml", "format: 1\nfail: [ACP-INIT-3]");
    run("--baseline known.yaml", flawed).exits(1).has("ACP-CLOSE-1", "fail", "it is skipped");
    write("known.yaml", "format: 1\nflaky: [ACP-INIT-3]\nskip: [ACP-CLOSE-1]");
    run("--strict --baseline known.yaml --write-baseline known.yaml", flawed).exits(0);
    run("--baseline known.yaml", FAKE).has("ACP-INIT-3", "pass", "");
    write("known.yaml", "format: 1\nfail:\n  ACP-INIT-33: x");
    assert!(
        run("--baseline known.yaml", flawed)
            .exits(2)
            .stderr
            .contains("known.yaml:3: no check has the id ACP-INIT-33")
    );
}

#[test]
fn a_provider_gets_the_callers_directory_and_path_and_little_else() {
    let folder = TempDir::new().unwrap();
    let profile = "format: 1\nenv: { A: '{model_url}', B: lost }\nfiles: { .agent/settings.json: { root: '{workspace}' } }";
    std::fs::write(folder.path().join("profile.yaml"), profile).unwrap();
    let agent = format!("env > seen; cat $HOME/.agent/settings.json >> seen; {FAKE}");
    let mut command =
        command(folder.path(), "acp --only ACP-TURN-1 --profile profile.yaml --env B={home}", &agent);
    Checked::of(command.env("SECRET", "real").env("OPENAI_API_KEY", "real").output().unwrap()).all_pass();

    let seen = std::fs::read_to_string(folder.path().join("seen")).unwrap();
    let value = |key: &str| seen.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('=')).unwrap();
    assert!(!seen.contains("=real") && !seen.contains("SESSIM"), "{seen}");
    assert_eq!((value("A"), value("B")), (value("ANTHROPIC_BASE_URL"), value("HOME")));
    assert_eq!(value("PATH"), std::env::var("PATH").unwrap());
    assert!(seen.ends_with("/workspace\"}") && !Path::new(value("HOME")).exists(), "{seen}");
}

#[test]
fn an_unruly_provider_fails_the_plain_exchange_and_nothing_more_is_run() {
    let cases = [
        ("exec yes", "30s", "over 50000 lines"),
        ("exec cat /dev/zero", "30s", "over 96 MiB"),
        ("head -c 9000000 /dev/zero >&2; sleep 60", "500ms", "no answer"),
        ("trap '' TERM; printf '\\377\\000\\001\\n'; while :; do sleep 1; done", "500ms", "no answer"),
    ];
    for (provider, timeout, message) in cases {
        let checked = check(TempDir::new().unwrap().path(), &format!("acp --timeout {timeout}"), provider);
        checked.exits(1).has("ACP-TURN-1", "fail", message).has("ACP-INIT-1", "inconclusive", "not run");
        assert_eq!(checked.stderr.matches("not run").count(), 1, "{}", checked.stderr);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_outlives_neither_the_run_nor_an_interrupt_nor_a_kill() {
    let daemon =
        "(setsid sh -c 'trap \"\" TERM; echo $$ > daemon; exec sleep 600' &) </dev/null >/dev/null 2>&1";
    for signal in [None, Some(Signal::INT), Some(Signal::KILL)] {
        let folder = TempDir::new().unwrap();
        let then = if signal.is_some() {
            "exec sleep 600"
        } else {
            "until [ -s daemon ]; do sleep 0.01; done; exec \"$0\" fake acp"
        };
        let mut command =
            command(folder.path(), "acp --only ACP-TURN-1 --timeout 10m", &format!("{daemon}; {then}"));
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let pid = pid_in(&folder.path().join("daemon"));
        signal.into_iter().for_each(|signal| kill_process(Pid::from_child(&child), signal).unwrap());
        // This also waits for the workers, which hold its stderr.
        let output = child.wait_with_output().unwrap();
        assert!(test_kill_process(pid).is_err(), "the daemon survived {signal:?}");
        if signal == Some(Signal::INT) {
            Checked::of(output).exits(3).has("ACP-TURN-1", "inconclusive", "interrupted");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_provider_sees_only_loopback_or_the_user_is_warned() {
    let folder = TempDir::new().unwrap();
    let agent = format!("readlink /proc/self/ns/net > namespace; {FAKE}");
    let checked = check(folder.path(), "acp --only ACP-TURN-1", &agent);
    let theirs = std::fs::read_to_string(folder.path().join("namespace")).unwrap();
    let is_apart = Path::new(theirs.trim()) != std::fs::read_link("/proc/self/ns/net").unwrap();
    assert_eq!(checked.exits(0).report["isolation"], if is_apart { "namespace" } else { "none" });

    // A user that its own namespace does not map has no privilege, and cannot make another namespace.
    let unprivileged = |args: &str| {
        let plain = command(folder.path(), args, "exec \"$0\" fake opencode");
        let mut command = Command::new(if is_apart { "unshare" } else { "env" });
        command.args(is_apart.then_some("--user")).arg(SESSIM).args(plain.get_args()).current_dir(&folder);
        Checked::of(command.output().unwrap())
    };
    let listed = json(folder.path(), "list checks", 0);
    let ids =
        list(&listed["items"]).iter().filter(|check| text(&check["file"]).starts_with("checks/opencode/"));
    let only: String = ids.take(3).map(|check| format!(" --only {}", text(&check["id"]))).collect();
    let warned = unprivileged(&format!("opencode{only}"));
    warned.all_pass();
    assert!(
        warned.report["isolation"] == "none"
            && warned.stderr.starts_with("warning: there is no network namespace")
    );
    assert!(unprivileged("opencode --require-isolation").exits(3).report.is_null());
}

#[test]
fn a_scenario_runs_on_a_substitute_unless_it_needs_the_fake() {
    let run = |provider: &str, only: &str| {
        let mut command = Command::new(SESSIM);
        Checked::of(
            command
                .args(["run", "--world", "os", "--json", "--provider", provider, "--only", only])
                .output()
                .unwrap(),
        )
    };
    // The script reaches this copy of the fake only through the model server.
    run(&format!("codex={SESSIM} fake codex"), "SESSION-1").all_pass();
    run(&format!("opencode={SESSIM} fake opencode"), "QUEUE-2").exits(0).has(
        "QUEUE-2",
        "skip",
        "needs the fake opencode",
    );
    run("codex=false", "SESSION-1").exits(1);
    run("codex=./nothing-here", "SESSION-1").exits(3);
    assert!(run("codx=codex", "SESSION-1").exits(2).stderr.contains("did you mean `codex`?"));
}

#[test]
fn the_examples_in_the_manual_work() {
    let (folder, manual) = (TempDir::new().unwrap(), include_str!("../../docs/check.md"));
    let blocks =
        |language: &'static str| manual.split("```").filter_map(move |block| block.strip_prefix(language));
    let path =
        format!("{}:{}", Path::new(SESSIM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    std::fs::create_dir(folder.path().join("mine")).unwrap();
    for (file, example) in
        ["profile.yaml", "baseline.yaml", "script.yaml", "mine/check.yaml"].iter().zip(blocks("yaml\n"))
    {
        std::fs::write(folder.path().join(file), example).unwrap();
    }
    let with_those_files = "cp -r \"$CHECKS\"/protocol.yaml \"$CHECKS\"/setup \"$CHECKS\"/ACP-TURN-1-* mine
        sessim check acp --checks mine --with-faults -- sessim fake acp
        sessim check acp --only ACP-TURN-1 --profile profile.yaml --baseline baseline.yaml -- sessim fake acp --script script.yaml";
    for script in blocks("sh\n").chain([with_those_files]) {
        let mut shell = assert_cmd::Command::new("sh");
        shell.env("PATH", &path).env("CHECKS", concat!(env!("CARGO_MANIFEST_DIR"), "/checks/acp"));
        shell.args(["-ec", script]).current_dir(&folder).assert().success();
    }
}
