//! `sessim check-host`, against the reference host in tests/hosts: sound, and broken in each way.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use serde_json::Value;

use crate::reference_host::{Mode, PROTOCOLS, arguments, name_of};
use crate::support::{json, list, text};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Each run has four hosts, which mostly wait. With every run at once, a check that moves megabytes
/// gets so little processor time that sessim gives up: "the machine is too busy".
const RUNS_PER_CORE: usize = 2;

/// Flaws that break a plain turn too, always or when the timing falls that way.
const BLATANT_FLAWS: [&str; 7] = [
    "loses-the-reply",
    "is-impatient",
    "takes-silence-for-the-end",
    "takes-a-read-for-a-message",
    "takes-one-message-a-read",
    "lets-the-exit-overtake",
    "listens-only-after-the-reply",
];

/// How the reference host is run for a check.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Setup {
    protocol: &'static str,
    mode: Mode,
    timeout: &'static str,
}

impl Setup {
    /// The results of these checks, with the host broken for each in the way that `flaws` says.
    fn run(self, ids: &[&str], flaws: &[(&str, &str)]) -> Vec<Value> {
        let Self { protocol, mode, timeout } = self;
        let flaws: Vec<_> = flaws.iter().map(|(id, flaw)| format!("{id}={flaw}")).collect();
        let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
        command.args([
            "check-host",
            name_of(protocol),
            "--json",
            "--jobs",
            "4",
            "--timeout",
            timeout,
            "--grace",
            "1s",
        ]);
        command.args(["--env", "HOST_CHECK={check}", "--env", &format!("HOST_FLAWS={}", flaws.join(" "))]);
        command.args(ids.iter().flat_map(|id| ["--only", id]));
        command.args(arguments(protocol, mode));
        let output = command.output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{protocol}: {}", String::from_utf8_lossy(&output.stderr)));
        list(&report["results"]).to_vec()
    }

    /// Says where the sound host does not pass.
    fn accusations(self, checks: &[&Check]) -> Vec<String> {
        let results = self.run(&Vec::from_iter(checks.iter().map(|check| &*check.id)), &[]);
        assert!(results.len() >= checks.len());
        let accusations = results.iter().filter(|result| result["verdict"] != "pass");
        accusations.map(|result| self.describe("sound", result)).collect()
    }

    /// Says where the host that has the check's flaw does not fail.
    fn misses(self, checks: &[&Check]) -> Vec<String> {
        let flaws: Vec<_> = checks.iter().map(|check| (&*check.id, &*check.flaw)).collect();
        let results = self.run(&Vec::from_iter(flaws.iter().map(|(id, _)| *id)), &flaws);
        assert!(results.len() >= checks.len());
        let misses = results.iter().filter(|result| result["verdict"] != "fail");
        misses.map(|result| self.describe("flawed", result)).collect()
    }

    fn describe(self, host: &str, result: &Value) -> String {
        let [id, verdict, message] =
            ["id", "verdict", "message"].map(|key| result[key].as_str().unwrap_or(""));
        format!("{id} on {}, {host}: {verdict}: {message}", self.protocol)
    }
}

/// A check, as its file describes it.
struct Check {
    id: String,
    flaw: String,
    protocols: Vec<&'static str>,
    mode: Mode,
    is_slow: bool,
}

impl Check {
    fn setup(&self, protocol: &'static str) -> Setup {
        Setup { protocol, mode: self.mode, timeout: if self.is_slow { "60s" } else { "4s" } }
    }
}

fn checks() -> Vec<Check> {
    let files = std::fs::read_dir(Path::new(ROOT).join("crates/conformance/checks/hosts")).unwrap();
    let written: String = files
        .filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok())
        .collect::<Vec<_>>()
        .join("\n  - id: ");
    let check = |listed: &Value| {
        let id = text(&listed["id"]);
        let entry = written.split("\n  - id: ").find(|entry| entry.lines().next() == Some(id)).unwrap();
        let field = |name: &str| entry.lines().find_map(|line| line.trim().strip_prefix(name));
        let applies = |protocol: &&str| list(&listed["protocols"]).contains(&Value::from(name_of(protocol)));
        Check {
            id: id.to_owned(),
            flaw: field("exposes: ").unwrap().to_owned(),
            protocols: PROTOCOLS.into_iter().filter(applies).collect(),
            mode: match field("host: ") {
                Some("daemon") => Mode::Daemon,
                _ if field("- cancel").is_some()
                    || field("steps: ").is_some_and(|it| it.contains("cancel")) =>
                {
                    Mode::Daemon
                }
                // Only a daemon can have this flaw.
                _ if field("exposes: fails-everything").is_some() => Mode::Daemon,
                _ if text(&listed["file"]).ends_with("sessions.yaml") => Mode::OnceWithSessions,
                _ => Mode::Once,
            },
            is_slow: field("takes: ").is_some(),
        }
    };
    list(&json(Path::new(ROOT), "list host-checks", 0)["items"]).iter().map(check).collect()
}

fn wrong_verdicts<'a>(pairs: impl Iterator<Item = (&'a Check, &'static str)>) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (check, protocol) in pairs {
        // No other check runs once the plain exchange has failed.
        groups.entry((check.setup(protocol), check.id == "HOST-1")).or_default().push(check);
    }
    let mut runs = Vec::from_iter(groups.iter().flat_map(|((setup, _), checks)| {
        [Setup::misses, Setup::accusations].map(|run| (run, *setup, checks))
    }));
    // The longest start first, so that the end does not wait for one of them.
    runs.sort_by_key(|(_, _, checks)| Reverse((checks[0].is_slow, checks.len())));
    let runs = Mutex::new(runs.into_iter());
    let work = || {
        let taken = std::iter::from_fn(|| runs.lock().unwrap().next());
        Vec::from_iter(taken.flat_map(|(run, setup, checks)| run(setup, checks)))
    };
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().unwrap().get();
        let workers = Vec::from_iter((0..RUNS_PER_CORE * cores).map(|_| scope.spawn(work)));
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

#[test]
fn a_sample_of_checks_tell_a_sound_host_from_a_broken_one() {
    let checks = checks();
    let sample = [
        ("FIELD-28", "claude"),
        ("HOST-21", "opencode/global"),
        ("HOST-23", "opencode2"),
        ("HOST-55", "codex-exec"),
        ("HOST-45", "acp"),
    ];
    let problems = wrong_verdicts(
        sample
            .into_iter()
            .map(|(id, protocol)| (checks.iter().find(|check| check.id == id).unwrap(), protocol)),
    );
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

/// Each check is tried in one of its protocols, and they take turns. `HOST_CHECK_ROUNDS=N` tries it N times,
/// so seven rounds reach every protocol.
#[test]
#[ignore = "takes minutes; .ci/long runs it"]
fn long_every_check_tells_a_sound_host_from_a_broken_one() {
    let (checks, rounds) =
        (checks(), std::env::var("HOST_CHECK_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap()));
    let mut problems = Vec::new();
    for round in 0..rounds {
        let protocol = |at: usize, check: &Check| check.protocols[(at + round) % check.protocols.len()];
        let found = wrong_verdicts(checks.iter().enumerate().map(|(at, check)| (check, protocol(at, check))));
        println!("round {}: {found:#?}", round + 1);
        problems.extend(found);
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

/// So it is the check's fault that brings the flaw out.
#[test]
#[ignore = "takes minutes; .ci/long runs it"]
fn long_every_check_tells_of_a_flaw_that_a_plain_turn_hides() {
    let checks = checks();
    let setups: BTreeMap<_, _> =
        checks.iter().map(|check| (&*check.flaw, check.setup(check.protocols[0]))).collect();
    let hidden = Vec::from_iter(setups.into_iter().filter(|(flaw, _)| !BLATANT_FLAWS.contains(flaw)));
    std::thread::scope(|scope| {
        for share in hidden.chunks(hidden.len().div_ceil(4)) {
            scope.spawn(move || {
                for (flaw, setup) in share {
                    let result = &setup.run(&["HOST-1"], &[("HOST-1", flaw)])[0];
                    assert!(result["verdict"] == "pass", "{}", setup.describe(flaw, result));
                }
            });
        }
    });
}

#[test]
fn a_daemon_must_serve_the_next_prompt() {
    let setup = Setup { protocol: "acp", mode: Mode::Daemon, timeout: "10s" };
    let result = &setup.run(&["FIELD-6"], &[("FIELD-6", "keeps-a-dead-session")])[0];
    let message = text(&result["message"]);
    assert!(message.contains("for the next prompt") && message.contains("the session is busy"), "{message}");
}

#[test]
fn signals_reach_a_daemon_behind_its_shell() {
    let setup = Setup { protocol: "acp", mode: Mode::Daemon, timeout: "10s" };
    let results = setup.run(&["HOST-40"], &[]);
    assert!(!results.is_empty() && results.iter().all(|result| result["verdict"] == "pass"), "{results:?}");
}

#[test]
fn a_host_that_never_reaches_the_fake_is_told_how_to() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    let output = command.args(["check-host", "claude", "--", "echo", "{prompt}"]).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("pathToClaudeCodeExecutable"));
}
