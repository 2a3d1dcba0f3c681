//! `sessim explore --host`, against the reference host.

use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::reference_host::{Mode, PROTOCOLS, arguments, name_of};
use crate::support::{list, sessim, shell, text};

#[track_caller]
fn run(folder: &Path, command: &str, protocol: &str, mode: Mode, status: i32) -> Value {
    let mut command = sessim(folder, &format!("{command} --json --timeout 4s"));
    let assert = command.args(arguments(protocol, mode)).assert().code(status);
    serde_json::from_slice(&assert.get_output().stdout).unwrap()
}

#[test]
fn the_sound_host_passes_in_every_protocol() {
    let folder = TempDir::new().unwrap();
    for protocol in PROTOCOLS {
        let mode = if protocol == "codex" { Mode::Daemon } else { Mode::OnceWithSessions };
        let explore = format!("explore --host {} --seeds 8 --strict", name_of(protocol));
        let report = run(folder.path(), &explore, protocol, mode, 0);
        assert_eq!(report["passed"], 8);
        for rule in ["Faithful", "Honest", "Apart", "Lasting", "Live"] {
            assert!(report["exploration"]["judged"][rule]["judged"].as_u64() > Some(0), "{protocol} {rule}");
        }
    }
}

#[test]
fn a_bug_is_shrunk_to_a_file_that_replays_and_that_check_host_runs_from_then_on() {
    let folder = TempDir::new().unwrap();
    let flaw = "--env HOST_FLAW=stops-at-the-first-tool";
    let report =
        run(folder.path(), &format!("explore --host codex {flaw}"), "codex", Mode::OnceWithSessions, 1);
    let found = &report["results"][0];
    assert_eq!((&found["steps"], &found["invariants"][0]), (&1.into(), &"Faithful".into()), "{found:#}");
    let file = std::fs::read_to_string(folder.path().join(text(&found["file"]))).unwrap();
    assert!(file.lines().count() <= 8, "{file}");

    let replay = shell(folder.path(), text(&found["replay"])).assert().code(1).get_output().clone();
    assert!(String::from_utf8_lossy(&replay.stdout).contains(text(&found["message"])));
    let again = format!("check-host codex --only {}", text(&found["id"]));
    run(folder.path(), &format!("{again} {flaw}"), "codex", Mode::OnceWithSessions, 1);
    run(folder.path(), &again, "codex", Mode::OnceWithSessions, 0);
}

#[test]
#[ignore = "shrinks on real processes; .ci/long runs it"]
fn long_a_failure_that_a_baseline_lists_is_passed_over() {
    let folder = TempDir::new().unwrap();
    let flaw = "--env HOST_FLAW=decodes-each-read";
    let write = format!("check-host codex-exec --only FIELD-3 --write-baseline known.yaml {flaw}");
    run(folder.path(), &write, "codex-exec", Mode::Once, 1);
    let explore = format!("explore --host codex-exec {flaw}");
    let report = run(folder.path(), &explore, "codex-exec", Mode::Once, 1);
    let seed = &report["results"][0]["seed"];
    run(
        folder.path(),
        &format!("{explore} --seed {seed} --seeds 12 --baseline known.yaml"),
        "codex-exec",
        Mode::Once,
        0,
    );
}

#[test]
fn shards_run_each_seed_once() {
    let folder = TempDir::new().unwrap();
    for shard in [1, 2] {
        let report = run(
            folder.path(),
            &format!("explore --host acp --seeds 5 --shard {shard}/2"),
            "acp",
            Mode::Once,
            0,
        );
        std::fs::write(folder.path().join(format!("{shard}.json")), report.to_string()).unwrap();
    }
    let merged = crate::support::json(folder.path(), "merge 1.json 2.json", 0);
    assert_eq!((&merged["passed"], list(&merged["exploration"]["shards"]).len()), (&5.into(), 2));
}

#[test]
fn the_flags_of_one_kind_of_exploration_are_refused_in_the_other() {
    for flags in
        ["--timeout 5s", "-- host {prompt}", "--host acp --workload queue -- host {prompt}", "--host acp"]
    {
        sessim(TempDir::new().unwrap().path(), &format!("explore --seeds 1 {flags}")).assert().code(2);
    }
}

#[test]
fn a_failure_that_never_comes_again_is_a_warning() {
    let folder = TempDir::new().unwrap();
    let host = "if [ $CHECK = 2 ]; then echo Hello | claude -p; exit; fi; printf %s \"$0\" | claude -p";
    let mut command = sessim(folder.path(), "explore --host claude --seeds 3 --env CHECK={check} --json");
    let output = command.args(["--", "sh", "-c", host, "{prompt}"]).output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("seed 2 failed once and never again"),
        "{output:?}"
    );
    assert!(output.status.success());
}
