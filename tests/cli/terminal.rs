//! The loop from failure to fix: `--trace`, `--keep-going`, `--watch`, wildcards, and results as they come.

use crate::support::{json, list, path_with_sessim, scenario, sessim, text, write};
use rustix::process::{Pid, Signal, kill_process};
use sessim_wire::text::Source;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::tempdir;

/// The puppet reads twice. The story is wrong if it is killed there, and right if it is only delayed.
const SWEEP: &str = "
format: 1
id: sweep
sweep: { how: [{ name: slow, do: { delay: 1ms } }, { name: kill, do: kill }] }
steps:
  - start: puppet
  - fault: { by: puppet, after: pipe-read, nth: each, do: $how.do }
  - send: { to: puppet, text: one }
  - wait: 1s
  - expect: { process: puppet, is: { alive: true } }
  - send: { to: puppet, text: two }
  - wait: 1s
  - never: { exit: { signal: KILL } }
";

fn printed(folder: &Path, args: &str, status: i32) -> String {
    String::from_utf8(sessim(folder, args).assert().code(status).get_output().stdout.clone()).unwrap()
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part}\n{text}")).1);
}

#[test]
fn a_trace_shows_a_whole_run_whether_it_passes_or_fails() {
    let folder = tempdir().unwrap();
    write(folder.path(), "s.yaml", SWEEP);
    let passing = printed(folder.path(), "run s.yaml --variant how=slow,point=2 --trace", 0);
    let fault = "FAULT delay";
    assert_in_order(
        &passing,
        &["- start: puppet", "starts puppet", "text: two", fault, "calm phase", "1 passed"],
    );
    assert!(!printed(folder.path(), "run s.yaml --variant how=slow,point=2", 0).contains(fault));
    let failing = printed(folder.path(), "run s.yaml --trace", 1);
    assert_in_order(&failing, &["how=kill,point=1:", "puppet ends with signal KILL", "FAILED", "replay: "]);
    assert!(!failing.contains("--trace"), "{failing}");
    // With --json it stays off stdout.
    json(folder.path(), "run s.yaml --trace", 1);
    let exchange = printed(folder.path(), "check acp --only ACP-TURN-1 --trace -- sessim fake acp", 0);
    assert_in_order(&exchange, &["pass ACP-TURN-1", "host", "session/prompt", "provider", "end_turn"]);
}

#[test]
fn a_trace_gives_one_line_to_an_event_that_repeats() {
    let folder = tempdir().unwrap();
    let steps = "[{ start: puppet }, { send: { from: puppet, text: beat, times: 50 } }, settle, settle]";
    write(folder.path(), "s.yaml", &format!("format: 1\nid: S\nsteps: {steps}"));
    let trace = printed(folder.path(), "run s.yaml --trace", 0);
    assert_in_order(&trace, &["beat  (50 times, the last at 0ms)", "- settle", "- settle"]);
    assert!(trace.lines().count() < 20, "{trace}");
}

#[test]
fn many_failures_are_listed_again_at_the_end_with_the_musts_first() {
    let folder = tempdir().unwrap();
    let results = serde_json::json!([
        { "id": "S-1", "verdict": "fail", "level": "should", "summary": "It is polite." },
        { "id": "M-10", "verdict": "fail", "level": "must", "summary": "It answers." },
        { "id": "M-2", "verdict": "pass", "level": "must" },
        { "id": "M-3", "verdict": "fail", "level": "must", "message": "it hung\nfor long" },
    ]);
    let counts = "passed: 1, failed: 3, skipped: 0, inconclusive: 0, runs: 4, simulated_ms: 0, wall_ms: 0";
    let report = Source::new("", &format!("{{ format: 1, {counts}, results: {results} }}")).parse().unwrap();
    write(folder.path(), "r.json", &report.to_string());
    let said = printed(folder.path(), "merge r.json", 1);
    let (_, recap) = said.split_once("These did not pass:\n").unwrap();
    assert_in_order(recap, &["M-10  must    It answers.\n", "S-1   should  It is polite.\n", "3 failed"]);
    assert!(recap.contains("M-3   must    it hung\n") && !recap.contains("M-2"), "{recap}");
}

#[test]
fn what_npm_installed_suggests_npx_and_completes_its_own_name() {
    let folder = tempdir().unwrap();
    let folder = folder.path().canonicalize().unwrap();
    let installed = folder.join("node_modules/sessim-linux-x64/sessim");
    write(&folder, "node_modules/sessim-linux-x64/package.json", "{}");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_sessim"), &installed).unwrap();
    write(&folder, "s.yaml", &scenario("S", false));
    let printed = |args: [&str; 2]| {
        let output = Command::new(&installed).args(args).current_dir(&folder).env("PATH", "").output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert!(printed(["run", "s.yaml"]).contains(&format!("replay: {} run", installed.display())));
    write(&folder, "node_modules/.bin/sessim", "");
    assert!(printed(["run", "s.yaml"]).contains("replay: npx sessim run s.yaml\n"));
    assert!(printed(["completions", "bash"]).contains(" -o default sessim\n"));
}

#[test]
fn keep_going_lists_every_variant_that_fails_and_replays_the_first() {
    let folder = tempdir().unwrap();
    write(folder.path(), "s.yaml", SWEEP);
    let stopped = &json(folder.path(), "run s.yaml", 1)["results"][0];
    assert!(stopped["runs"] == 5 && stopped.get("failed_runs").is_none(), "{stopped}");
    let whole = &json(folder.path(), "run s.yaml --keep-going", 1)["results"][0];
    // Each value also has a clean run, which is no point.
    assert!(whole["runs"] == 6 && whole["points"] == 4, "{whole}");
    for key in ["message", "variant", "digest", "details", "replay"] {
        assert_eq!(whole[key], stopped[key], "{key}");
    }
    let failed = Vec::from_iter(list(&whole["failed_runs"]).iter().map(|run| text(&run["variant"])));
    assert_eq!(failed, ["how=kill,point=1", "how=kill,point=2"]);
    // A seed cuts reads short, so there are more points.
    let summary = printed(folder.path(), "run s.yaml --keep-going --seeds 2", 1);
    let point = "seed 2 how=kill,point=1  puppet after pipe-read puppet.stdin";
    assert_in_order(
        &summary,
        &["failed in 6 of 16 runs", point, "should never happen", "seed 1 how=kill,point=2"],
    );
    sessim(folder.path(), "run s.yaml --keep-going --update-snapshots").assert().code(1);
    assert!(!folder.path().join("snapshots").exists());
}

#[test]
fn only_and_skip_take_wildcards() {
    let folder = tempdir().unwrap();
    for id in ["A-1", "A-2", "A-12", "B-1"] {
        write(folder.path(), &format!("{id}.yaml"), &scenario(id, true));
    }
    for (flags, ids) in [
        (". --only A-*", "A-1 A-2 A-12"),
        (". --only *-1", "A-1 B-1"),
        (". --only A-* --skip *2", "A-1"),
        ("--only CRED-5* --only FRAME-2", "CRED-5 FRAME-2"),
    ] {
        let report = json(folder.path(), &format!("run {flags}"), 0);
        let ran = Vec::from_iter(list(&report["results"]).iter().map(|result| text(&result["id"]))).join(" ");
        assert_eq!(ran, ids, "{flags}");
    }
    for flags in ["--only C-*", "--skip C-*", "--skip *"] {
        sessim(folder.path(), &format!("run . {flags}")).assert().code(2);
    }
}

/// A command that is still running, and is killed when a test fails.
struct Running(Child, BufReader<ChildStdout>);

impl Running {
    fn start(folder: &Path, args: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
        command.current_dir(folder).env("PATH", path_with_sessim()).args(args.split_whitespace());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        Self(child, stdout)
    }

    /// What it prints, up to the line that holds `end`.
    fn read_to(&mut self, end: &str) -> String {
        let mut text = String::new();
        while !text.contains(end) {
            assert_ne!(self.1.read_line(&mut text).unwrap(), 0, "it ended before `{end}`:\n{text}");
        }
        text
    }

    fn interrupt(&mut self) -> Option<i32> {
        kill_process(Pid::from_child(&self.0), Signal::INT).unwrap();
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn watch_runs_again_after_each_change_and_outlives_a_mistake() {
    let folder = tempdir().unwrap();
    let save = |name: &str, text: &str| {
        write(folder.path(), "draft", text);
        std::fs::rename(folder.path().join("draft"), folder.path().join("scenarios").join(name)).unwrap();
    };
    write(folder.path(), "scenarios/a.yaml", &scenario("A", true));
    let mut watching = Running::start(folder.path(), "run scenarios --watch --report r.html");
    assert_in_order(&watching.read_to("Waiting"), &["pass A"]);
    save("a.yaml", "format: 1\nid: A\nsteps: [wiat]");
    assert_in_order(&watching.read_to("Waiting"), &["scenarios/a.yaml has changed"]);
    save("a.yaml", &scenario("A", true));
    assert_in_order(&watching.read_to("Waiting"), &["pass A"]);
    save("b.yaml", &scenario("B", false));
    let last = watching.read_to("Waiting");
    assert_in_order(
        &last,
        &["scenarios/b.yaml has changed", "FAIL B", "replay: sessim run scenarios/b.yaml\n"],
    );
    assert_eq!(watching.interrupt(), Some(1));
}

#[test]
fn a_check_is_shown_while_later_ones_still_run() {
    let folder = tempdir().unwrap();
    // Each of these commands has a later check that waits for far longer than this test does.
    let late = "{ on: { reply-to: { method: session/list } }, do: hang }";
    write(folder.path(), "script.yaml", &format!("faults: [{late}]"));
    write(folder.path(), "host.sh", "claude -p \"$1\" || sleep 600");
    for (args, first) in [
        (
            "check acp --only ACP-TURN-1 --only ACP-LIST-1 --timeout 10m -- sessim fake acp --script script.yaml",
            "pass ACP-TURN-1",
        ),
        (
            "check-host claude --only HOST-1 --only HOST-50 --timeout 10m -- sh host.sh {prompt}",
            "pass HOST-1",
        ),
    ] {
        let mut running = Running::start(folder.path(), args);
        running.read_to(first);
        assert_eq!(running.interrupt(), Some(3), "{args}");
    }
}
